#include "checks.h"

#include "reference.h"

#include <cmath>

using testing::AssertionFailure;
using testing::AssertionSuccess;

namespace {

Verdict within(const char *what, size_t index, double actual, double expected, double bound) {
    if (std::abs(actual - expected) <= bound)
        return AssertionSuccess();
    return AssertionFailure() << what << "[" << index << "] is " << actual << ", not " << expected
                              << " within " << bound;
}

Numbers parameters_of(const Mixture &mixture) {
    Numbers all = mixture.weight;
    all.insert(all.end(), mixture.mean.begin(), mixture.mean.end());
    all.insert(all.end(), mixture.spread.begin(), mixture.spread.end());
    return all;
}

Numbers summary_of(const Fit &fit) {
    Numbers all = {fit.n, fit.loglik, fit.bic};
    all.insert(all.end(), {1.0 * fit.status, 1.0 * fit.reason, 1.0 * fit.reason_feature,
                           1.0 * fit.iterations, 1.0 * fit.passes});
    return all;
}

double spread_unit(const Mixture &mixture, int element) {
    if (!is_matrix(mixture.covariance))
        return mixture.spread[element];
    const int d = mixture.d, component = element / (d * d);
    return std::sqrt(mixture.variance(component, element / d % d)) *
           std::sqrt(mixture.variance(component, element % d));
}

Verdict every_parameter(const Mixture &mixture, bool (*holds)(double)) {
    for (const double parameter : parameters_of(mixture))
        if (!holds(parameter))
            return AssertionFailure() << "a parameter is " << parameter;
    return AssertionSuccess();
}

} // namespace

Verdict close_to(const Numbers &actual, const Numbers &expected, double tolerance) {
    if (actual.size() != expected.size())
        return AssertionFailure() << actual.size() << " numbers, not " << expected.size();
    Verdict verdict = AssertionSuccess();
    for (size_t e = 0; verdict && e < expected.size(); e++)
        verdict = within("number", e, actual[e], expected[e],
                         tolerance * std::max(1.0, std::abs(expected[e])));
    return verdict;
}

Verdict close_to(const Mixture &actual, const Mixture &expected, double tolerance) {
    if (actual.k != expected.k || actual.d != expected.d ||
        actual.covariance != expected.covariance)
        return AssertionFailure() << "the mixtures differ in shape";
    const int k = expected.k, d = expected.d;
    Verdict verdict = AssertionSuccess();
    for (int j = 0; verdict && j < k; j++)
        verdict = within("weight", j, actual.weight[j], expected.weight[j], tolerance);
    for (int e = 0; verdict && e < k * d; e++)
        verdict = within("mean", e, actual.mean[e], expected.mean[e],
                         tolerance * std::sqrt(expected.variance(e / d, e % d)));
    for (int e = 0; verdict && e < k * expected.spread_size(); e++)
        verdict = within("spread", e, actual.spread[e], expected.spread[e],
                         tolerance * spread_unit(expected, e));
    return verdict;
}

Verdict close_to(const Fit &actual, const Fit &expected, double tolerance) {
    if (Verdict verdict = close_to(actual.mixture, expected.mixture, tolerance); !verdict)
        return verdict;
    return within("loglik", 0, actual.loglik, expected.loglik, tolerance * expected.n);
}

Verdict fits_as(const Fit &fit, const Data &data, const Mixture &expected, double tolerance) {
    Fit wanted = fit;
    wanted.mixture = expected;
    wanted.loglik = reference::loglik(data, expected);
    return close_to(fit, wanted, tolerance)
           << " (status " << fit.status << ", reason " << fit.reason << ", " << fit.iterations
           << " iterations)";
}

Verdict self_consistent(const Fit &fit, const Data &data, double tolerance) {
    return fits_as(fit, data, fit.mixture, tolerance);
}

Verdict same_bits(const Numbers &actual, const Numbers &expected) {
    if (actual.size() != expected.size())
        return AssertionFailure() << actual.size() << " numbers, not " << expected.size();
    for (size_t e = 0; e < actual.size(); e++) {
        const double a = actual[e], b = expected[e];
        if (!(a == b && std::signbit(a) == std::signbit(b)) && !(std::isnan(a) && std::isnan(b)))
            return AssertionFailure() << "number " << e << " is " << a << ", not " << b;
    }
    return AssertionSuccess();
}

Verdict same_bits(const Mixture &actual, const Mixture &expected) {
    return same_bits(parameters_of(actual), parameters_of(expected)) << " among the parameters";
}

Verdict same_bits(const Fit &actual, const Fit &expected) {
    Verdict verdict = same_bits(summary_of(actual), summary_of(expected))
                      << " among n, loglik, bic, status, reason, feature, iterations, passes";
    if (verdict)
        verdict = same_bits(actual.mixture, expected.mixture);
    if (verdict)
        verdict = same_bits(actual.trace_loglik, expected.trace_loglik) << " of trace_loglik";
    for (size_t row = 0; verdict && row < expected.trace.size(); row++)
        verdict = same_bits(actual.trace[row], expected.trace[row]) << " of trace row " << row;
    return verdict;
}

Verdict same_bits(const Fits &actual, const Fits &expected) {
    if (actual.size() != expected.size())
        return AssertionFailure() << actual.size() << " fits, not " << expected.size();
    Verdict verdict = AssertionSuccess();
    for (size_t p = 0; verdict && p < actual.size(); p++)
        verdict = same_bits(actual[p], expected[p]) << " of problem " << p;
    return verdict;
}

Verdict each_as_if_alone(Plan &plan, const Batch &batch) {
    Fits alone;
    for (const Data &data : batch)
        alone.push_back(plan.first_problem(static_cast<int64_t>(alone.size())).fit(data));
    return same_bits(plan.first_problem(0).fit(batch), alone);
}

Verdict ended(const Fit &fit, emfit_status status, emfit_reason reason, int feature) {
    if (fit.status == status && fit.reason == reason && fit.reason_feature == feature)
        return AssertionSuccess();
    return AssertionFailure() << "status, reason and feature are " << fit.status << ", "
                              << fit.reason << ", " << fit.reason_feature << ", not " << status
                              << ", " << reason << ", " << feature << ", after " << fit.iterations
                              << " iterations";
}

Verdict converged(const Fit &fit) {
    return ended(fit, EMFIT_CONVERGED, EMFIT_REASON_NONE);
}

Verdict all_finite(const Mixture &mixture) {
    return every_parameter(mixture, [](double value) { return std::isfinite(value); });
}

Verdict all_nan(const Mixture &mixture) {
    return every_parameter(mixture, [](double value) { return std::isnan(value); });
}

Verdict has_no_result(const Fit &fit) {
    if (!std::isnan(fit.loglik) || !std::isnan(fit.bic))
        return AssertionFailure() << "loglik is " << fit.loglik << " and bic " << fit.bic;
    return all_nan(fit.mixture);
}

Verdict contains(const std::string &text, const std::string &part) {
    if (text.find(part) != std::string::npos)
        return AssertionSuccess();
    return AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

Verdict refused(const Plan &plan, emfit_error error, const std::string &part) {
    if (error != EMFIT_ERROR_ARGUMENT)
        return AssertionFailure() << "the call gave " << error << ", not an error about " << part;
    return contains(plan.message(), part);
}

Verdict fit_refused(const Plan &plan, const std::string &part) {
    return refused(plan, emfit_fit(plan.get(), 0), part);
}
