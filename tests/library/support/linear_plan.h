// A plan of the model `linear` that keeps copies of its matrices.
#pragma once

#include "devices.h"
#include "linear_reference.h"
#include "study.h"

enum DesignKind { SharedDesign, OwnDesign };
constexpr std::array<DesignKind, 2> both_designs = {SharedDesign, OwnDesign};

class LinearPlan : public Plan {
  public:
    explicit LinearPlan(const std::string &options = "");

    LinearPlan &matrix(const std::string &name, const Matrix &value);
    // An own design is bound once, for every problem to factor.
    LinearPlan &design(const Matrix &value, DesignKind kind = SharedDesign);
    LinearPlan &system(const LinearSystem &value, DesignKind kind = SharedDesign);
    // One for each problem, and ragged if their lengths differ.
    LinearPlan &designs(const std::vector<Matrix> &values);
    LinearPlan &data(const std::vector<Matrix> &batch);

    // `theta`, `loglik`, and how each fit ended.
    std::vector<Outputs> solve(const std::vector<Matrix> &batch);
    Outputs solve(const Matrix &y);
    // From the start, for that many updates.
    std::vector<Matrix> iterates(const Matrix &y, int updates);
    double observed_rate(const Matrix &y);
    Rows rates();
    std::map<std::string, Row> rates_by_name();
    Numbers rate_output(const std::string &name);

  private:
    std::map<std::string, Numbers> matrices;
};

class LinearTest : public DeviceTest {
  protected:
    static LinearPlan linear(const std::string &options = "");
};

Verdict ends_as(const Outputs &fit, emfit_status status, emfit_reason reason = EMFIT_REASON_NONE,
                int feature = -1);
