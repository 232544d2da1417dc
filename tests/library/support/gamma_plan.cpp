#include "gamma_plan.h"

#include <algorithm>

using gamma_reference::Rows;
using testing::AssertionFailure;
using testing::AssertionSuccess;

Plan GammaTest::gamma_plan(const std::string &options) {
    return Plan("device=" + GetParam().name + " " + options, "gamma");
}

std::vector<GammaFit> GammaTest::fit_each(Plan plan, const std::vector<Columns> &batch, int trace) {
    Columns inputs, outputs;
    std::vector<int64_t> offsets = {0};
    for (const Columns &columns : batch) {
        for (const auto &[name, numbers] : columns)
            inputs[name].insert(inputs[name].end(), numbers.begin(), numbers.end());
        offsets.push_back(static_cast<int64_t>(inputs["values"].size()));
    }
    const auto problems = static_cast<int64_t>(batch.size());
    plan.input("offsets", emfit_dense_1d(offsets.data(), EMFIT_INT64, problems + 1));
    for (const auto &[name, numbers] : inputs)
        plan.input(name, emfit_dense_1d(numbers.data(), EMFIT_FLOAT64, offsets.back()));
    const auto bind = [&](const char *name, int64_t each) {
        const std::array shape = {problems, each};
        outputs[name].assign(problems * each, Plan::unwritten);
        plan.output(name, emfit_dense(outputs[name].data(), EMFIT_FLOAT64, 2, shape.data()));
    };
    for (const char *name : {"status", "reason", "reason_feature", "n", "iterations", "loglik",
                             "bic", "shape", "scale", "noise_misses"})
        bind(name, 1);
    if (trace > 0)
        bind("trace_loglik", trace);
    EXPECT_EQ(emfit_fit(plan.get(), 0), EMFIT_OK) << plan.message();

    std::vector<GammaFit> fits(problems);
    for (int64_t p = 0; p < problems; p++) {
        GammaFit &each = fits[p];
        each.status = static_cast<int>(outputs["status"][p]);
        each.reason = static_cast<int>(outputs["reason"][p]);
        each.reason_feature = static_cast<int>(outputs["reason_feature"][p]);
        each.iterations = static_cast<int>(outputs["iterations"][p]);
        each.n = outputs["n"][p];
        each.loglik = outputs["loglik"][p];
        each.bic = outputs["bic"][p];
        each.law = {outputs["shape"][p], outputs["scale"][p]};
        each.noise_misses = outputs["noise_misses"][p];
        for (int row = 0; row < trace && row <= each.iterations; row++)
            each.trace_loglik.push_back(outputs["trace_loglik"][p * trace + row]);
    }
    return fits;
}

GammaFit GammaTest::fit(const Columns &columns, const std::string &options) {
    return fit_each(gamma_plan(options), {columns}).front();
}

GammaFit GammaTest::fit(const Rows &rows, const std::string &options) {
    return fit(columns_of(rows), options);
}

GammaFit GammaTest::fit_from(Law start, const Rows &rows, const std::string &options) {
    Plan plan = gamma_plan(options);
    plan.set("start", "shape=" + text_of(start.shape) + " scale=" + text_of(start.scale));
    return fit_each(std::move(plan), {columns_of(rows)}).front();
}

Columns columns_of(const Rows &rows) {
    Columns columns;
    for (const auto &row : rows) {
        columns["values"].push_back(row.lower);
        columns["upper"].push_back(row.upper);
        columns["sample_weight"].push_back(row.weight);
    }
    return columns;
}

static gamma_reference::Row censor(double y, double other, double bin, int censoring) {
    using Row = gamma_reference::Row;
    const Row exact = {y, y}, right = {other, INFINITY}, left = {0, other};
    switch (censoring) {
    case Right:
        return y > other ? right : exact;
    case Left:
        return y < other ? left : exact;
    case Binned:
        return {std::floor(y / bin) * bin, (std::floor(y / bin) + 1) * bin};
    case Narrow:
        return {y, y * (1 + 1e-11)};
    case Inspected:
        return y > other ? right : left;
    default:
        return exact;
    }
}

Rows censored_sample(Law law, Censoring censoring, int n, uint64_t seed) {
    if (censoring == AtOneLimit)
        return sample_with_limit(law, 0.3, n, seed);
    Random random(seed);
    Rows rows;
    for (int i = 0; i < n; i++) {
        const double y = draw(law, random), other = draw(law, random);
        rows.push_back(censor(y, other, 0.5 * std::sqrt(law.shape) * law.scale,
                              censoring == Mixed ? random.integer(0, Mixed) : censoring));
    }
    return rows;
}

Rows sample_with_limit(Law law, double share, int n, uint64_t seed) {
    Rows rows = censored_sample(law, Uncensored, n, seed);
    Numbers sorted = columns_of(rows)["values"];
    std::sort(sorted.begin(), sorted.end());
    const double limit = sorted[static_cast<int>(n * (1 - share))];
    for (auto &row : rows)
        if (row.lower >= limit)
            row = {limit, INFINITY};
    return rows;
}

Verdict close_to(Law actual, Law expected, double tolerance) {
    if (std::abs(actual.shape / expected.shape - 1) <= tolerance &&
        std::abs(actual.scale / expected.scale - 1) <= tolerance)
        return AssertionSuccess();
    return AssertionFailure() << "the shape and scale are " << actual.shape << " and "
                              << actual.scale << ", not " << expected.shape << " and "
                              << expected.scale;
}

Verdict same_bits(const GammaFit &actual, const GammaFit &expected) {
    const auto numbers = [](const GammaFit &of) {
        return Numbers{of.law.shape, of.law.scale, of.loglik, 1.0 * of.reason, 1.0 * of.iterations};
    };
    return same_bits(numbers(actual), numbers(expected));
}

Verdict at_maximum(const GammaFit &fit, const Rows &rows, Law search_from,
                   gamma_reference::Held held) {
    if (!converged(fit))
        return converged(fit);
    const Law found = maximise(search_from, rows, held);
    const double own = loglik(fit.law, rows), highest = loglik(found, rows);
    if (!(std::abs(fit.loglik - own) <= 1e-9 * fit.n))
        return AssertionFailure() << "it reports " << fit.loglik << " for " << own;
    if (!(own >= highest - 1e-7 * fit.n))
        return AssertionFailure() << "it ends " << highest - own << " below the maximum";
    return close_to(fit.law, found, 0.02);
}
