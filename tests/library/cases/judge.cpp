#include "judge.h"

#include <algorithm>
#include <numeric>

namespace cases {
namespace {

bool are_finite(const Numbers &numbers) {
    return std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); });
}

bool is_in_range(const Block &block, const Numbers &values) {
    for (size_t first = 0; block.range == Shares && first < values.size(); first += block.run)
        if (std::abs(std::accumulate(&values[first], &values[first] + block.run, -1.0)) > 1e-9)
            return false;
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    switch (block.range) {
    case Positive:
        return *low > 0;
    case Fractions:
        return *low >= 0 && *high <= 1;
    case NotNegative:
    case Shares:
    case Derived:
        return *low >= 0;
    default:
        return true;
    }
}

// A step that keeps the block within its range, but for a matrix, whose likelihood may become NaN.
void nudge(Numbers &values, const Block &block, int d, int e, double step) {
    if (block.range == Shares) {
        double *run = &values[e - e % block.run];
        const double total = 1 + std::max(step, -values[e] / 2);
        values[e] += total - 1;
        std::for_each(run, run + block.run, [&](double &share) { share /= total; });
    } else if (block.range == Matrices || block.range == TiedMatrices) {
        const int a = e / d % d, b = e % d, own = e - e % (d * d);
        const double value = values[e] + step * std::sqrt(values[own + a * (d + 1)]) *
                                             std::sqrt(values[own + b * (d + 1)]);
        for (int first = 0; first < static_cast<int>(values.size()); first += d * d)
            if (first == own || block.range == TiedMatrices)
                values[first + a * d + b] = values[first + b * d + a] = value;
    } else if (block.range == Positive) {
        values[e] *= 1 + step;
    } else {
        values[e] = std::clamp(values[e] + step, block.range == Anywhere ? -HUGE_VAL : 0,
                               block.range == Fractions ? 1 : HUGE_VAL);
    }
}

// The most that ever longer steps gain, either way, before one loses. Where the step against a gain
// loses far less, as at a saddle or a tie of k-means, an unbounded parameter has no slope to
// follow.
double climb(const std::function<double(double)> &gain_by, bool is_unbounded) {
    const double up = gain_by(1e-5), down = gain_by(-1e-5);
    double most = 0;
    if (is_unbounded && std::min(up, down) > -std::max(up, down) / 2)
        return most;
    for (const double sign : {1, -1}) {
        double last = 0;
        for (const double length : {1e-5, 1e-4, 1e-3, 1e-2, 1e-1}) {
            const double gain = gain_by(sign * length);
            if (!(gain > last))
                break;
            last = gain;
        }
        most = std::max(most, last);
    }
    return most;
}

} // namespace

std::string malformation(const Case &of, const Outputs &fit) {
    const int status = status_of(fit);
    const double reason = fit.at("reason")[0];
    if (status < 0 || status > EMFIT_FAILED || (status == EMFIT_CONVERGED) != (reason == 0))
        return "the status and the reason disagree";
    for (const char *name : {"loglik", "objective", "bic"}) {
        const double value = fit.at(name)[0];
        if (is_sound(fit) ? !std::isfinite(value) : status == EMFIT_BAD_INPUT && !std::isnan(value))
            return std::string("the status does not fit ") + name;
    }
    for (const Block &block : of.blocks) {
        const Numbers &values = fit.at(block.name);
        if (std::count(values.begin(), values.end(), Plan::unwritten))
            return block.name + " was not written";
        const bool is_promised =
            is_sound(fit) || (status == EMFIT_DEGENERATE && block.range != Derived);
        if (is_promised && !are_finite(values))
            return block.name + " is not finite";
        if (status == EMFIT_BAD_INPUT && !std::isnan(values[0]))
            return block.name + " is not NaN";
        if (is_sound(fit) && fit.at("iterations")[0] > 0 && !is_in_range(block, values))
            return block.name + " is out of its range";
    }
    return "";
}

std::string wrong_loglik(const Case &of, const Sample &sample, const Outputs &fit,
                         double tolerance) {
    const double expected = of.loglik(of, sample, fit);
    const double bound = tolerance * (fit.at("n")[0] + std::abs(expected));
    if (std::isfinite(expected) && std::abs(fit.at("loglik")[0] - expected) <= bound)
        return "";
    return "the parameters have the loglik " + text_of(expected);
}

std::string room_to_climb(const Case &of, const Sample &sample, const Outputs &fit,
                          double tolerance, const std::string &held) {
    if (status_of(fit) != EMFIT_CONVERGED)
        return "";
    const double height = of.objective(sample, fit);
    Outputs moved = fit;
    for (const Block &block : of.blocks) {
        const Numbers &values = fit.at(block.name);
        const bool is_free = block.range != Derived && block.name != held;
        for (int e = 0; is_free && e < static_cast<int>(values.size()); e++) {
            // A zero in a start is how to forbid a move, or to fit excess zeros.
            if (values[e] == 0 && sample.start.at(block.name)[e] == 0)
                continue;
            const auto gain_by = [&](double step) {
                nudge(moved[block.name], block, sample.data.d, e, step);
                const double reached = of.objective(sample, moved);
                moved[block.name] = values;
                return reached - height;
            };
            const double gain = climb(gain_by, block.range == Anywhere);
            if (gain > tolerance * fit.at("n")[0] + 1e-12 * std::abs(height))
                return block.name + "[" + std::to_string(e) + "] can gain " + text_of(gain);
        }
    }
    return "";
}

bool rests_on_rounding(const Case &of, Sample sample, const Outputs &fit, double tolerance) {
    const double before = of.loglik(of, sample, fit);
    Random random(1);
    for (size_t e = 0; e < sample.data.values.size() && !sample.columns.count("upper"); e++)
        sample.data.values[e] *= 1 + 1e-14 * random.normal();
    return std::abs(of.loglik(of, sample, fit) - before) >
           tolerance * (fit.at("n")[0] + std::abs(before));
}

std::string describe(const Outputs &outputs) {
    std::string text;
    for (const auto &[name, numbers] : outputs)
        text += numbers.empty() ? "" : "\n  " + name + "=" + text_of(numbers);
    return text;
}

std::string describe(const Sample &sample) {
    Outputs all = {{"values", sample.data.values}, {"sample_weight", sample.data.weights}};
    for (const auto &[name, column] : sample.columns)
        all[name] = column.values;
    for (const auto &[name, block] : sample.start)
        all["start_" + name] = block;
    return describe(all);
}

} // namespace cases
