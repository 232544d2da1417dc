#include "gamma_reference.h"

#include <algorithm>
#include <array>
#include <map>

namespace gamma_reference {
namespace {

struct Node {
    double place, weight;
};

// Gauss-Legendre on [0, 1], from the roots of the Legendre polynomial.
std::vector<Node> legendre_nodes(int count) {
    std::vector<Node> nodes;
    for (int i = 0; i < count; i++) {
        long double x = std::cos(M_PI * (i + 0.75) / (count + 0.5)), slope = 0;
        for (int step = 0; step < 8; step++) {
            long double before = 1, value = x;
            for (int n = 2; n <= count; n++) {
                const long double next = ((2 * n - 1) * x * value - (n - 1) * before) / n;
                before = value;
                value = next;
            }
            slope = count * (x * value - before) / (x * x - 1);
            x -= value / slope;
        }
        nodes.push_back({double((1 + x) / 2), double(1 / ((1 - x * x) * slope * slope))});
    }
    return nodes;
}

struct Integrals {
    double mass = 0, growth = 0, log_growth = 0;
};

// Integrates the density of d = log(t / peak), relative to its value at 0, from there to `end`.
void integrate(double shape, double peak, double end, Integrals &sums) {
    static const std::vector<Node> nodes = legendre_nodes(12);
    const auto log_density = [&](double d) { return shape * d - peak * std::expm1(d); };
    for (double from = 0; from != end && log_density(from) > -45;) {
        const double t = peak * std::exp(from);
        const double step = std::min(3 / (std::abs(shape - t) + 2 * std::sqrt(t)),
                                     end > 0 ? 1 : 2 + std::abs(from));
        const double to = end > 0 ? std::min(from + step, end) : std::max(from - step, end);
        for (const Node node : nodes) {
            const double d = from + node.place * (to - from);
            const double share = node.weight * std::abs(to - from) * std::exp(log_density(d));
            sums.mass += share;
            sums.growth += share * std::exp(d);
            sums.log_growth += share * d;
        }
        from = to;
    }
}

double log_quotient(double a, double b) {
    return a > b / 2 ? std::log1p((a - b) / b) : std::log(a / b);
}

// Weighted sums over the rows.
Moments total(Law law, const Rows &rows) {
    std::map<std::pair<double, double>, double> distinct;
    for (const Row &row : rows)
        distinct[{row.lower, row.upper}] += row.weight;
    Moments sums = {0, 0, 0};
    for (const auto &[ends, weight] : distinct) {
        const Moments each = moments(law, ends.first, ends.second);
        sums.log_mass += weight * each.log_mass;
        sums.mean += weight * each.mean;
        sums.mean_log += weight * each.mean_log;
    }
    return sums;
}

} // namespace

Moments moments(Law law, double lower, double upper) {
    const double peak = std::clamp(law.shape * law.scale, lower, upper);
    const long double t = static_cast<long double>(peak) / law.scale;
    const auto height = double(law.shape * std::log(t) - t - lgammal(law.shape));
    if (lower == upper)
        return {height - std::log(peak), peak, std::log(peak)};
    Integrals sums;
    for (const double end : {lower, upper})
        integrate(law.shape, double(t), log_quotient(end, peak), sums);
    return {height + std::log(sums.mass), peak * sums.growth / sums.mass,
            std::log(peak) + sums.log_growth / sums.mass};
}

double loglik(Law law, const Rows &rows) {
    return total(law, rows).log_mass;
}

// Bisects for the law whose own means of y and log y are those of the completed data.
Law em_update(Law law, const Rows &rows, Held held) {
    double n = 0;
    for (const Row &row : rows)
        n += row.weight;
    const Moments sums = total(law, rows);
    const auto with_shape = [&](double shape) {
        return Law{shape, held == Scale ? law.scale : sums.mean / n / shape};
    };
    double low = 1e-4, high = 1e8;
    for (int step = 0; step < 60; step++) {
        const double middle = std::sqrt(low * high);
        (moments(with_shape(middle), 0, INFINITY).mean_log < sums.mean_log / n ? low : high) =
            middle;
    }
    return with_shape(held == Shape ? law.shape : low);
}

Law maximise(Law start, const Rows &rows, Held held) {
    struct Vertex {
        double u, v, height;
    };
    const auto law_at = [&](double u, double v) {
        return Law{start.shape * std::exp(held == Shape ? 0 : u),
                   start.scale * std::exp(held == Scale ? 0 : v)};
    };
    const auto vertex = [&](double u, double v) {
        return Vertex{u, v, loglik(law_at(u, v), rows)};
    };
    std::array simplex = {vertex(0, 0), vertex(0.2, -0.2), vertex(0, 0.2 / std::sqrt(start.shape))};
    Vertex &best = simplex[0], &second = simplex[1], &worst = simplex[2];
    for (int step = 0; step < 300; step++) {
        std::sort(simplex.begin(), simplex.end(),
                  [](const Vertex &a, const Vertex &b) { return a.height > b.height; });
        if (best.height - worst.height < 1e-9)
            break;
        const auto beyond = [&](double share) {
            const double u = (best.u + second.u) / 2, v = (best.v + second.v) / 2;
            return vertex(u + share * (u - worst.u), v + share * (v - worst.v));
        };
        const Vertex mirrored = beyond(1);
        if (mirrored.height > second.height) {
            const Vertex further = mirrored.height > best.height ? beyond(2) : mirrored;
            worst = further.height > mirrored.height ? further : mirrored;
        } else if (const Vertex nearer = beyond(-0.5); nearer.height > worst.height) {
            worst = nearer;
        } else {
            for (Vertex *other : {&second, &worst})
                *other = vertex((best.u + other->u) / 2, (best.v + other->v) / 2);
        }
    }
    return law_at(best.u, best.v);
}

// Cheng's rejection from the log-logistic (1977), at shape + 1.
double draw(Law law, Random &random) {
    const double a = law.shape + 1, root = std::sqrt(2 * a - 1);
    for (;;) {
        const double u = random.uniform(), v = std::log(u / (1 - u)) / root, y = a * std::exp(v);
        if (a - std::log(4) + (a + root) * v - y >= std::log(u * u * random.uniform()))
            return std::max(law.scale * y * std::pow(random.uniform(), 1 / law.shape), 1e-300);
    }
}

} // namespace gamma_reference
