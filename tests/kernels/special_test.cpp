// The gamma function's relatives, against the C library and quadrature.
#include <gtest/gtest.h>

#include <cmath>

#include "kernels/team/cpu.h"

#include "kernels/math/incomplete_gamma.h"
#include "tests/library/support/gamma_reference.h"

namespace {

const std::vector<double> shapes = {0.01, 0.1, 0.65, 1, 2, 3.5, 11.9, 12, 40, 1800, 1e5};

double digamma(double a) {
    return gamma_reference::moments({a, 1}, 0, INFINITY).mean_log;
}

TEST(LogGamma, AgreesWithTheLibrary) {
    for (const double a : shapes) {
        EXPECT_NEAR(log_gamma(a), std::lgamma(a), 1e-14 * (1 + std::abs(std::lgamma(a))));
        EXPECT_NEAR(log_gamma_peak(a), double(a * logl(a) - a - lgammal(a)), 2e-13) << a;
    }
}

TEST(Digamma, ItsGapAndInversesAgreeWithQuadrature) {
    for (const double a : shapes) {
        const sloped_value gap = digamma_gap(a);
        EXPECT_NEAR(gap.value, std::log(a) - digamma(a), 1e-14 * (1 + gap.value)) << a;
        const double rise = digamma_gap(a * (1 + 1e-5)).value - digamma_gap(a * (1 - 1e-5)).value;
        EXPECT_NEAR(rise / (2e-5 * a) / gap.slope, 1, 1e-8) << a;
        EXPECT_NEAR(invert_digamma_gap(gap.value) / a, 1, 1e-13) << a;
        EXPECT_NEAR(invert_digamma(digamma(a)) / a, 1, 1e-13) << a;
    }
}

// The interval goes in one lane, and the others hold intervals that take other paths.
gamma_moments moments_of(const gamma_law &law, double lower, double upper) {
    gamma_interval interval = {};
    for (int lane = 0; lane < TEAM_LANES; lane++) {
        const double from = lane ? law.divide * law.scale : lower, to = lane ? INFINITY : upper;
        interval.lower[lane] = from;
        interval.upper[lane] = to;
        interval.log_lower[lane] = from > 0 ? std::log(from) : 0;
        interval.log_upper[lane] = std::isfinite(to) ? std::log(to) : 0;
        interval.log_width[lane] = std::log1p((to - from) / from);
    }
    return gamma_moments_in(&law, &interval);
}

// The mean is 1, as it nearly is in a fit.
void expect_as_quadrature(double shape, double lower, double upper) {
    SCOPED_TRACE(testing::Message() << "shape " << shape << " in " << lower << ", " << upper);
    const auto expected = gamma_reference::moments({shape, 1 / shape}, lower, upper);
    for (const bool wants_logs : {false, true}) {
        const gamma_moments actual =
            moments_of(gamma_law_of(shape, 1 / shape, wants_logs), lower, upper);
        EXPECT_NEAR(actual.log_mass[0], expected.log_mass,
                    1e-10 + 1e-13 * std::abs(expected.log_mass));
        EXPECT_NEAR(actual.mean[0] / expected.mean, 1, 1e-10);
        if (wants_logs) {
            EXPECT_NEAR(actual.mean_log[0], expected.mean_log, 1e-9 + 1e-9 / shape);
        }
    }
}

// Far into both tails, through the bulk, and on both sides of each change of method.
std::vector<double> ends_for(double shape) {
    std::vector<double> ends = {1e-200, 1e-8, 0.3, 1e3, 1e7};
    for (const double divide : {shape + 1.2, gamma_law_of(shape, 1, false).divide})
        for (const double side : {1 - 1e-9, 1 + 1e-9})
            ends.push_back(side * divide / shape);
    for (const double z : {-9.0, -2.0, -0.5, 0.0, 0.05, 1.0, 4.0, 30.0})
        if (z > -std::sqrt(shape))
            ends.push_back(1 + z / std::sqrt(shape));
    return ends;
}

TEST(IncompleteGamma, TailsAgreeWithQuadrature) {
    for (const double shape : shapes) {
        expect_as_quadrature(shape, 0, INFINITY);
        for (const double end : ends_for(shape)) {
            expect_as_quadrature(shape, 0, end);
            expect_as_quadrature(shape, end, INFINITY);
        }
    }
}

TEST(IncompleteGamma, IntervalsOfEveryWidthAgreeWithQuadrature) {
    for (const double shape : shapes)
        for (const double end : ends_for(shape))
            for (int halvings = -12; halvings <= 48; halvings += halvings < 14 ? 1 : 4)
                expect_as_quadrature(shape, end, end * (1 + std::ldexp(1, -halvings)));
}

} // namespace
