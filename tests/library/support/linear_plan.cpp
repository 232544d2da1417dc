#include "linear_plan.h"

LinearPlan::LinearPlan(const std::string &options) : Plan(options, "linear") {}

LinearPlan &LinearPlan::matrix(const std::string &name, const Matrix &value) {
    const Numbers &kept = matrices[name] = value.numbers();
    input(name, emfit_dense_2d(kept.data(), EMFIT_FLOAT64, value.rows, value.columns));
    return *this;
}

LinearPlan &LinearPlan::design(const Matrix &value, DesignKind kind) {
    return kind == SharedDesign ? matrix("design", value) : designs({value});
}

LinearPlan &LinearPlan::system(const LinearSystem &value, DesignKind kind) {
    set("blocks", text_of(Numbers(value.blocks.begin(), value.blocks.end())));
    return design(value.design, kind).matrix("noise_covariance", value.covariance);
}

LinearPlan &LinearPlan::designs(const std::vector<Matrix> &values) {
    Numbers &kept = matrices["design"] = {};
    bool dense = true;
    for (const Matrix &value : values) {
        kept.insert(kept.end(), value.entries.begin(), value.entries.end());
        dense = dense && value.rows == values[0].rows;
    }
    const int64_t sets = dense ? static_cast<int64_t>(values.size()) : 1;
    const int64_t columns = values[0].columns, rows = static_cast<int64_t>(kept.size()) / columns;
    input("design", emfit_dense_3d(kept.data(), EMFIT_FLOAT64, sets, rows / sets, columns));
    return *this;
}

LinearPlan &LinearPlan::data(const std::vector<Matrix> &batch) {
    Batch problems;
    for (const Matrix &y : batch)
        problems.push_back({y.numbers()});
    bind(problems);
    return *this;
}

std::vector<Outputs> LinearPlan::solve(const std::vector<Matrix> &batch) {
    return data(batch).collect(
        {"theta", "loglik", "bic", "iterations", "status", "reason", "reason_feature"});
}

Outputs LinearPlan::solve(const Matrix &y) {
    return solve(std::vector{y}).front();
}

std::vector<Matrix> LinearPlan::iterates(const Matrix &y, int updates) {
    set("tol=0").set("max_iter", updates);
    const Matrix trace =
        matrix_of(updates + 1, data({y}).collect({"trace_theta"})[0]["trace_theta"]).transposed();
    std::vector<Matrix> thetas;
    for (int update = 0; update <= updates; update++)
        thetas.push_back(trace.columns_from(update, 1));
    return thetas;
}

double LinearPlan::observed_rate(const Matrix &y) {
    return data({y}).collect({"convergence_rate"})[0]["convergence_rate"][0];
}

Rows LinearPlan::rates() {
    const emfit_table *table = nullptr;
    require(emfit_rate(get(), &table));
    return rows_of(table);
}

std::map<std::string, Row> LinearPlan::rates_by_name() {
    std::map<std::string, Row> named;
    for (const Row &row : rates())
        named[row.texts.at("algorithm")] = row;
    return named;
}

Numbers LinearPlan::rate_output(const std::string &name) {
    emfit_array array = describe(name);
    Numbers values(elements_of(array), unwritten);
    array.data = values.data();
    require(emfit_plan_output(get(), name.c_str(), &array));
    rates();
    require(emfit_plan_output(get(), name.c_str(), nullptr));
    return values;
}

LinearPlan LinearTest::linear(const std::string &options) {
    return LinearPlan("device=" + GetParam().name + " " + options);
}

Verdict ends_as(const Outputs &fit, emfit_status status, emfit_reason reason, int feature) {
    Fit outcome;
    outcome.status = static_cast<int>(fit.at("status")[0]);
    outcome.reason = static_cast<int>(fit.at("reason")[0]);
    outcome.reason_feature = static_cast<int>(fit.at("reason_feature")[0]);
    return ended(outcome, status, reason, feature);
}
