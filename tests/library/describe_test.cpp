// What a plan says about its outputs: shapes, table columns, and texts.
#include "support/checks.h"
#include "support/generate.h"

#include <set>

namespace {

using Extents = std::vector<int64_t>;

Plan bound_plan(Covariance covariance, int k, int d) {
    Plan plan("max_iter=9");
    plan.shape(covariance, k).bind(batch_of({covariance, k, d, 30}, 5));
    return plan;
}

Extents shape_of(Plan &plan, const std::string &output) {
    const emfit_array array = plan.describe(output);
    const emfit_array dense = emfit_dense(nullptr, EMFIT_FLOAT64, array.rank, array.shape);
    EXPECT_EQ(array.data, nullptr);
    EXPECT_EQ(array.memory, EMFIT_HOST);
    EXPECT_EQ(Extents(array.strides, array.strides + array.rank),
              Extents(dense.strides, dense.strides + array.rank));
    return {array.shape, array.shape + array.rank};
}

// Each as name@block:offset, with /mirror when that differs.
std::string columns_of(const Plan &plan) {
    int64_t count = 0;
    EXPECT_EQ(emfit_plan_column_count(plan.get(), &count), EMFIT_OK);
    std::string text;
    emfit_column column;
    for (int64_t index = 0; index < count && !emfit_plan_column(plan.get(), index, &column);
         index++) {
        text += std::string(column.name) + "@" + column.block + ":" + std::to_string(column.offset);
        text += column.mirror == column.offset ? " " : "/" + std::to_string(column.mirror) + " ";
    }
    EXPECT_EQ(emfit_plan_column(plan.get(), count, &column), EMFIT_ERROR_ARGUMENT);
    EXPECT_EQ(emfit_plan_column(plan.get(), -1, &column), EMFIT_ERROR_ARGUMENT);
    return text;
}

TEST(Describe, Shapes) {
    Plan plan = bound_plan(Full, 3, 2);
    EXPECT_EQ(shape_of(plan, "bic"), (Extents{5}));
    EXPECT_EQ(shape_of(plan, "weight"), (Extents{5, 3}));
    EXPECT_EQ(shape_of(plan, "mean"), (Extents{5, 3, 2}));
    EXPECT_EQ(shape_of(plan, "covariance"), (Extents{5, 3, 2, 2}));
    EXPECT_EQ(shape_of(plan, "trace_loglik"), (Extents{5, 10}));
    EXPECT_EQ(shape_of(plan, "trace_covariance"), (Extents{5, 10, 3, 2, 2}));
    EXPECT_EQ(shape_of(plan.set("covariance=tied"), "covariance"), (Extents{5, 3, 2, 2}));
    EXPECT_EQ(shape_of(plan.set("covariance=diag"), "variance"), (Extents{5, 3, 2}));
    EXPECT_EQ(shape_of(plan.set("covariance=spherical"), "variance"), (Extents{5, 3}));
}

TEST(Describe, Types) {
    Plan plan = bound_plan(Full, 2, 1);
    for (const char *name : {"status", "reason", "reason_feature", "iterations", "passes"}) {
        const int type = plan.describe(name).type;
        EXPECT_TRUE(type == EMFIT_INT32 || type == EMFIT_INT64) << name;
    }
    for (const char *name : {"n", "loglik", "bic", "mean", "variance", "trace_weight"})
        EXPECT_EQ(plan.describe(name).type, EMFIT_FLOAT64) << name;
}

TEST(Describe, NeedsValuesAKnownNameAndTheStructsSize) {
    emfit_array array = {};
    const Plan plan = bound_plan(Diag, 2, 2), unbound;
    EXPECT_TRUE(refused(plan, emfit_plan_describe(plan.get(), "mean", &array), "size"));
    array.size = sizeof array;
    EXPECT_TRUE(refused(plan, emfit_plan_describe(plan.get(), "covariance", &array), "covariance"));
    EXPECT_TRUE(refused(unbound, emfit_plan_describe(unbound.get(), "mean", &array), "values"));
    EXPECT_EQ(emfit_plan_model(unbound.get()), nullptr);
}

TEST(Columns, OneFeatureGoesUnnamed) {
    const std::string columns = columns_of(bound_plan(Diag, 2, 1));
    EXPECT_EQ(columns, "weight_1@weight:0 weight_2@weight:1 mean_1@mean:0 mean_2@mean:1 "
                       "variance_1@variance:0 variance_2@variance:1 ");
    EXPECT_TRUE(contains(columns_of(bound_plan(Full, 2, 1)), " variance_2@"));
}

TEST(Columns, AMatrixGivesItsUpperTriangle) {
    EXPECT_TRUE(contains(columns_of(bound_plan(Full, 2, 2).name_features({"cd4", "cd8"})),
                         "mean_2_cd4@mean:2 mean_2_cd8@mean:3 "
                         "covariance_1_cd4_cd4@covariance:0 covariance_1_cd4_cd8@covariance:1/2 "
                         "covariance_1_cd8_cd8@covariance:3 covariance_2_cd4_cd4@covariance:4 "
                         "covariance_2_cd4_cd8@covariance:5/6 covariance_2_cd8_cd8@covariance:7 "));
}

TEST(Columns, VariancesFollowTheCovarianceType) {
    EXPECT_TRUE(contains(columns_of(bound_plan(Diag, 2, 3)), " variance_2_x3@variance:5 "));
    EXPECT_TRUE(contains(columns_of(bound_plan(Spherical, 2, 3)), " variance_2@variance:1 "));
}

TEST(Columns, FeatureNamesAreCopiedAndMustMatchTheData) {
    Plan plan = bound_plan(Diag, 1, 2);
    std::string long_name(3000, 'n');
    plan.name_features({"a", long_name.c_str()});
    long_name[0] = 'm';
    EXPECT_TRUE(contains(columns_of(plan), "mean_1_" + std::string(3000, 'n') + "@"));
    EXPECT_TRUE(fit_refused(plan.name_features({"a", "b", "c"}), "feature"));
}

TEST(Texts, TheModelHasTheOptionsThatShapeIt) {
    EXPECT_STREQ(emfit_plan_model(bound_plan(Full, 2, 1).get()), "gmm k=2 covariance=full");
    EXPECT_STREQ(emfit_plan_model(bound_plan(Tied, 3, 2).set("algorithm=sage").get()),
                 "gmm k=3 covariance=tied");
}

TEST(Texts, EveryReasonHasItsOwnWords) {
    const Plan plan = bound_plan(Full, 2, 2);
    EXPECT_STREQ(emfit_plan_reason(plan.get(), EMFIT_REASON_NONE, -1), "");
    std::set<std::string> texts = {""};
    for (int reason = EMFIT_REASON_MAX_ITER; reason <= EMFIT_REASON_EMPTY; reason++)
        EXPECT_TRUE(texts.insert(emfit_plan_reason(plan.get(), reason, -1)).second) << reason;
}

TEST(Texts, AReasonNamesItsFeature) {
    Plan plan = bound_plan(Full, 2, 2);
    EXPECT_TRUE(contains(emfit_plan_reason(plan.get(), EMFIT_REASON_CONSTANT, 1), "x2"));
    plan.name_features({"cd4", "cd8"});
    for (const int reason : {EMFIT_REASON_SINGULAR, EMFIT_REASON_CONSTANT, EMFIT_REASON_RANGE,
                             EMFIT_REASON_INFINITE, EMFIT_REASON_MISSING})
        EXPECT_TRUE(contains(emfit_plan_reason(plan.get(), reason, 1), "cd8"));
}

} // namespace
