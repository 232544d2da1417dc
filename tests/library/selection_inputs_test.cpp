// What a plan with several candidates says of itself, and what it refuses.
#include "support/devices.h"

namespace {

DEVICE_SUITE(ChoiceInputs, first_cpu());

Batch two_problems() {
    return batch_of({Full, 2, 2, 40}, 2);
}

std::vector<int64_t> shape_of(const emfit_array &array) {
    return {array.shape, array.shape + array.rank};
}

TEST_P(ChoiceInputs, ListsAreSortedAndThePlanHoldsTheLargest) {
    Plan chooser;
    chooser.set("k", "4, 1..2,2").set("covariance", "spherical, tied,spherical");
    chooser.bind(two_problems());
    EXPECT_STREQ(emfit_plan_get(chooser.get(), "candidates"),
                 "gmm k=1 covariance=spherical\ngmm k=1 covariance=tied\n"
                 "gmm k=2 covariance=spherical\ngmm k=2 covariance=tied\n"
                 "gmm k=4 covariance=spherical\ngmm k=4 covariance=tied");
    EXPECT_STREQ(emfit_plan_model(chooser.get()),
                 "gmm k=4,1..2,2 covariance=spherical,tied,spherical");
    EXPECT_EQ(shape_of(chooser.describe("covariance")), (std::vector<int64_t>{2, 4, 2, 2}));
    EXPECT_EQ(shape_of(chooser.describe("candidate_aic")), (std::vector<int64_t>{2, 6}));
    EXPECT_EQ(chooser.describe("candidate_status").type, EMFIT_INT32);
    chooser.set("k=3..3 covariance=diag");
    EXPECT_STREQ(emfit_plan_get(chooser.get(), "candidates"), "gmm k=3 covariance=diag");
}

TEST_P(ChoiceInputs, AMalformedListIsRefused) {
    const Plan chooser;
    for (const char *k : {"0..3", "3..1", "1..", "..3", "1...3", "1..2..3", "1,,2", ",", "1..4097",
                          "1.5..3", "1-3", "1..1e99"})
        EXPECT_TRUE(refused(chooser, emfit_plan_set(chooser.get(), "k", k), "a range (1..5)")) << k;
    EXPECT_TRUE(refused(chooser, emfit_plan_set(chooser.get(), "covariance", "full,dig"),
                        "not one of full|diag"));
}

TEST_P(ChoiceInputs, WhatBelongsToOneModelIsRefused) {
    const auto refusal = [](const char *model, const char *options, const char *part) {
        Plan chooser(options, model);
        return fit_refused(chooser.bind(two_problems()), part);
    };
    EXPECT_TRUE(refusal("gmm", "k=1..2 start=mean=0,0", "option start: it names"));
    EXPECT_TRUE(refusal("gmm", "covariance=full,tied fix=weight", "option fix: it names"));
    EXPECT_TRUE(refusal("kmeans", "k=1..3", "kmeans cannot choose it"));
    EXPECT_TRUE(refusal("signals", "k=1..2 criterion=icl", "icl needs a label"));
    EXPECT_TRUE(refusal("gmm", "k=1..2 criterion=map", "map is for signals"));
    EXPECT_TRUE(refusal("hmm", "k=1..65", "at most 64 states"));
    EXPECT_TRUE(refusal("hmm", "emission=poisson covariance=full,diag", "no use for it"));
}

TEST_P(ChoiceInputs, AWrongArrayIsRefusedBeforeAnythingIsWritten) {
    Plan chooser("k=1..3 chunk=1");
    Numbers table(6);
    chooser.bind(two_problems()).bind_outputs();
    chooser.output("candidate_bic", emfit_dense_2d(table.data(), EMFIT_FLOAT64, 3, 2));
    EXPECT_TRUE(fit_refused(chooser, "candidate_bic: the shape is 3 x 2; it must be 2 x 3"));
    chooser.output("candidate_bic", emfit_dense_2d(table.data(), EMFIT_INT64, 2, 3));
    EXPECT_TRUE(fit_refused(chooser, "candidate_bic: the type must be float64"));
    EXPECT_EQ(chooser.results()[0].loglik, Plan::unwritten);
}

TEST_P(ChoiceInputs, ArraysOfAnyTypeAndStridesServe) {
    const Batch batch = two_problems();
    const std::vector<Outputs> expected = Plan("k=1..3").bind(batch).collect({"k", "mean"});
    Plan chooser("k=1..3 chunk=1");
    emfit_array backwards = chooser.bind(batch).inputs.at("values");
    backwards.data = static_cast<double *>(backwards.data) + backwards.strides[0];
    backwards.strides[0] *= -1;
    std::array<int32_t, 2> k = {};
    std::array<float, 12> mean = {};
    emfit_array by_columns = emfit_dense_3d(mean.data(), EMFIT_FLOAT32, 2, 3, 2);
    std::swap(by_columns.strides[0], by_columns.strides[2]);
    chooser.input("values", backwards).output("mean", by_columns);
    chooser.output("k", emfit_dense_1d(k.data(), EMFIT_INT32, 2));
    chooser.require(emfit_fit(chooser.get(), 0));
    for (int p = 0; p < 2; p++) {
        EXPECT_EQ(k[p], expected[1 - p].at("k")[0]);
        for (int i = 0; i < 6; i++)
            EXPECT_TRUE(same_bits(Numbers{mean[p + i / 2 * 2 + i % 2 * 6]},
                                  {static_cast<float>(expected[1 - p].at("mean")[i])}));
    }
}

TEST_P(ChoiceInputs, AnEmptyBatchAndASingleModelWithAStartHaveTheseOutputsToo) {
    Plan empty("k=1..3 criterion=icl");
    empty.input("values", emfit_dense_3d(nullptr, EMFIT_FLOAT64, 0, 5, 1));
    EXPECT_TRUE(empty.collect({"k", "mean", "candidate_bic"}).empty());

    Plan single("algorithm=nem chunk=1 fix=weight");
    single.set("start", "weight=1,3 mean=normal(0,1),0,normal(5,1),5").first_problem(7);
    Outputs plain = single.bind(two_problems()).collect({"mean", "loglik"})[1];
    Outputs got = single.collect({"mean", "aic", "k"})[1];
    EXPECT_EQ(got["mean"], plain["mean"]);
    EXPECT_EQ(got["aic"][0], -2 * plain["loglik"][0] + 2 * 10);
    EXPECT_EQ(got["k"][0], 2);
}

} // namespace
