// Binding arrays: what is accepted, and how the rest is refused.
#include "support/checks.h"
#include "support/generate.h"

#include <algorithm>

namespace {

// Three problems of 20 x 2, with every output bound.
class Arrays : public testing::Test {
  protected:
    void SetUp() override {
        plan.bind(batch).bind_outputs();
    }

    emfit_array zeros(const std::vector<int64_t> &shape, emfit_type type = EMFIT_FLOAT64) {
        return emfit_dense(spare.data(), type, static_cast<int>(shape.size()), shape.data());
    }

    // Either the binding or the fit may refuse. The plan is put back as it was.
    Verdict array_refused(const std::string &name, const emfit_array &array, bool is_input) {
        const auto bind = is_input ? emfit_plan_input : emfit_plan_output;
        const emfit_error error = bind(plan.get(), name.c_str(), &array);
        const Verdict verdict = error ? refused(plan, error, name) : fit_refused(plan, name);
        EXPECT_EQ(plan.results()[0].loglik, Plan::unwritten);
        const auto &bound = is_input ? plan.inputs : plan.outputs;
        bind(plan.get(), name.c_str(), bound.count(name) ? &bound.at(name) : nullptr);
        return verdict;
    }
    Verdict input_refused(const std::string &name, const emfit_array &array) {
        return array_refused(name, array, true);
    }
    Verdict output_refused(const std::string &name, const emfit_array &array) {
        return array_refused(name, array, false);
    }

    Batch batch = batch_of({Full, 2, 2, 20}, 3);
    Plan plan{"device=cpu"};
    Numbers spare = Numbers(1000);
};

TEST_F(Arrays, UnknownNamesGetTheNearestOne) {
    const emfit_array array = zeros({3});
    EXPECT_TRUE(refused(plan, emfit_plan_input(plan.get(), "valeus", &array), "values"));
    EXPECT_TRUE(refused(plan, emfit_plan_output(plan.get(), "loglike", &array), "loglik"));
    EXPECT_TRUE(input_refused("loglik", array));
    EXPECT_TRUE(output_refused("values", array));
}

TEST_F(Arrays, MalformedDescriptionsAreRefused) {
    std::vector<emfit_array> faulty(9, zeros({3, 20, 2}));
    faulty[0].size = 0;
    faulty[1].size -= 8;
    faulty[2].data = nullptr;
    faulty[3].type = 17;
    faulty[4].type = EMFIT_COMPLEX128;
    faulty[5].memory = 2;
    faulty[6].rank = EMFIT_MAX_RANK + 1;
    faulty[7].rank = -1;
    faulty[8].shape[1] = -20;
    for (size_t index = 0; index < faulty.size(); index++)
        EXPECT_TRUE(input_refused("values", faulty[index])) << "fault " << index;
}

TEST_F(Arrays, InputsOfTheWrongShapeAreRefused) {
    EXPECT_TRUE(input_refused("values", zeros({3, 20, 2, 2})));
    EXPECT_TRUE(input_refused("values", zeros({3, 20, 0})));
    EXPECT_TRUE(input_refused("values", zeros({})));
    EXPECT_TRUE(input_refused("sample_weight", zeros({19})));
    EXPECT_TRUE(input_refused("sample_weight", zeros({20, 3})));
    EXPECT_TRUE(input_refused("start_mean", zeros({2, 3})));
    EXPECT_TRUE(input_refused("start_mean", zeros({4, 2, 2})));
    EXPECT_TRUE(input_refused("start_variance", zeros({2, 2})));
}

TEST_F(Arrays, OutputsOfTheWrongShapeOrTypeAreRefused) {
    EXPECT_TRUE(output_refused("loglik", zeros({2})));
    EXPECT_TRUE(output_refused("loglik", zeros({4})));
    EXPECT_TRUE(output_refused("loglik", zeros({3}, EMFIT_INT64)));
    EXPECT_TRUE(output_refused("status", zeros({3}, EMFIT_COMPLEX64)));
    EXPECT_TRUE(output_refused("mean", zeros({3, 4})));
    EXPECT_TRUE(output_refused("variance", zeros({3, 2, 2})));
    EXPECT_TRUE(output_refused("trace_mean", zeros({3, 5, 2, 3})));
    emfit_array overlapping_itself = zeros({3});
    overlapping_itself.strides[0] = 0;
    EXPECT_TRUE(output_refused("loglik", overlapping_itself));
}

TEST_F(Arrays, BadOffsetsAreRefused) {
    const std::vector<int32_t> good = {0, 20, 40, 60};
    EXPECT_TRUE(input_refused("offsets", emfit_dense_1d(good.data(), EMFIT_INT32, 4)));
    plan.ragged().bind(batch);
    using Offsets = std::array<int64_t, 4>;
    for (const Offsets offsets : {Offsets{0, 40, 20, 60}, Offsets{-1, 20, 40, 60},
                                  Offsets{0, 20, 40, 61}, Offsets{0, INT64_MAX, INT64_MIN, 60}})
        EXPECT_TRUE(input_refused("offsets", emfit_dense_1d(offsets.data(), EMFIT_INT64, 4)))
            << offsets[0] << " " << offsets[1];
    const Numbers fractional = {0, 20.5, 40, 60};
    EXPECT_TRUE(input_refused("offsets", emfit_dense_1d(fractional.data(), EMFIT_FLOAT64, 4)));
    EXPECT_TRUE(input_refused("offsets", zeros({0}, EMFIT_INT64)));
}

TEST_F(Arrays, OffsetsMayCoverAPartOfTheRows) {
    const Fits whole = plan.run();
    const std::vector<int32_t> offsets = {20, 40};
    plan.ragged().bind(batch).input("offsets", emfit_dense_1d(offsets.data(), EMFIT_INT32, 2));
    EXPECT_TRUE(same_bits(plan.bind_outputs().run(), {whole[1]}));
}

TEST_F(Arrays, TheLimitsAreErrorsThatNameThem) {
    Plan bare;
    const auto bind_zeros = [&](const std::vector<int64_t> &shape) -> Plan & {
        emfit_array values = zeros(shape);
        std::fill_n(values.strides, values.rank, 0);
        return bare.input("values", values);
    };
    EXPECT_TRUE(fit_refused(bind_zeros({10, 4097}), "features"));
    EXPECT_TRUE(fit_refused(bind_zeros({(1 << 30) + 1, 1}), "observations"));
    EXPECT_TRUE(fit_refused(bind_zeros({(int64_t{1} << 40) + 1, 5, 1}), "problems"));
    EXPECT_TRUE(fit_refused(bind_zeros({5000, 4096}).set("k=4096"), "parameters"));
    for (const int64_t first : {int64_t{-1}, (int64_t{1} << 40) - 2, INT64_MAX})
        EXPECT_TRUE(refused(plan, emfit_fit(plan.get(), first), "problem")) << first;
}

TEST_F(Arrays, AFitNeedsValuesAndNoOutputs) {
    Plan bare;
    EXPECT_TRUE(fit_refused(bare, "values"));
    EXPECT_EQ(emfit_fit(bare.bind(batch).get(), 0), EMFIT_OK);
    EXPECT_EQ(emfit_plan_input(bare.get(), "values", nullptr), EMFIT_OK);
    EXPECT_TRUE(fit_refused(bare, "values"));
}

TEST_F(Arrays, ABatchMayHaveNoProblems) {
    plan.input("values", emfit_dense_3d(nullptr, EMFIT_FLOAT64, 0, 20, 2));
    EXPECT_TRUE(plan.bind_outputs().run().empty());
}

TEST_F(Arrays, NullPointersAreErrors) {
    const emfit_array array = zeros({3});
    emfit_plan *other = nullptr;
    for (const emfit_error error :
         {emfit_plan_create(nullptr, "gmm", &other),
          emfit_plan_create(plan.context(), nullptr, &other),
          emfit_plan_create(plan.context(), "gmm", nullptr),
          emfit_context_set(nullptr, "threads", "1"),
          emfit_context_set(plan.context(), nullptr, "1"), emfit_plan_set(nullptr, "k", "2"),
          emfit_plan_set(plan.get(), nullptr, "2"), emfit_plan_input(nullptr, "values", &array),
          emfit_plan_input(plan.get(), nullptr, &array),
          emfit_plan_output(plan.get(), nullptr, &array),
          emfit_plan_name_features(plan.get(), nullptr, 2),
          emfit_plan_describe(plan.get(), "mean", nullptr),
          emfit_plan_column_count(plan.get(), nullptr), emfit_plan_column(plan.get(), 0, nullptr),
          emfit_fit(nullptr, 0)})
        EXPECT_EQ(error, EMFIT_ERROR_ARGUMENT);
    emfit_plan_destroy(nullptr);
    emfit_context_destroy(nullptr);
    EXPECT_TRUE(converged(plan.run()[0]));
}

TEST_F(Arrays, OutputsTakeOtherTypesAndStrides) {
    const Fits expected = plan.run();
    std::vector<int32_t> iterations(3);
    std::vector<int64_t> passes(3);
    std::vector<float> weight(9, -1);
    emfit_array transposed_and_reversed = emfit_dense_2d(&weight[2], EMFIT_FLOAT32, 3, 2);
    transposed_and_reversed.strides[0] = -1;
    transposed_and_reversed.strides[1] = 6;
    plan.output("iterations", emfit_dense_1d(iterations.data(), EMFIT_INT32, 3));
    plan.output("passes", emfit_dense_1d(passes.data(), EMFIT_INT64, 3));
    plan.output("weight", transposed_and_reversed).run();
    for (int p = 0; p < 3; p++) {
        EXPECT_EQ(iterations[p], expected[p].iterations);
        EXPECT_EQ(passes[p], expected[p].passes);
        EXPECT_EQ(weight[2 - p], static_cast<float>(expected[p].mixture.weight[0]));
        EXPECT_EQ(weight[8 - p], static_cast<float>(expected[p].mixture.weight[1]));
        EXPECT_EQ(weight[3 + p], -1);
    }
}

TEST_F(Arrays, AxesOfLengthOneMayBeLeftOut) {
    const Data data = separated({Full, 2, 1, 30}).data;
    const Mixture start = {Full, 2, 1, {}, {-9, 2}, {3, 4}};
    const Fit expected = Plan("device=cpu").start(start).fit(data);
    Numbers variance(2);
    double loglik = 0;
    Plan bare("device=cpu");
    bare.input("values", emfit_dense_1d(data.values.data(), EMFIT_FLOAT64, 30));
    bare.input("start_mean", emfit_dense_1d(start.mean.data(), EMFIT_FLOAT64, 2));
    bare.input("start_variance", emfit_dense_1d(start.spread.data(), EMFIT_FLOAT64, 2));
    bare.output("variance", emfit_dense_1d(variance.data(), EMFIT_FLOAT64, 2));
    bare.output("loglik", emfit_dense(&loglik, EMFIT_FLOAT64, 0, nullptr));
    ASSERT_EQ(emfit_fit(bare.get(), 0), EMFIT_OK) << bare.message();
    EXPECT_TRUE(same_bits(variance, expected.mixture.spread));
    EXPECT_EQ(loglik, expected.loglik);
}

TEST_F(Arrays, OneRowOfIntegerWeightsServesEveryProblem) {
    std::vector<int32_t> counts(20, 1);
    counts[4] = 3;
    plan.input("sample_weight", emfit_dense_1d(counts.data(), EMFIT_INT32, 20));
    const Fits shared = plan.run();
    for (Data &data : batch)
        data.weights.assign(counts.begin(), counts.end());
    EXPECT_EQ(shared[2].n, 22);
    EXPECT_TRUE(same_bits(shared, plan.fit(batch)));
}

} // namespace
