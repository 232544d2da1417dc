#include <gmock/gmock.h>

#include <cmath>
#include <set>
#include <vector>

#include "kernels/team/cpu.h"

#include "kernels/algorithms/nem.h"
#include "kernels/math/cholesky.h"

using testing::ElementsAre;

// The known answers published with Random123.
TEST(Philox, GivesThePublishedValues) {
    EXPECT_THAT(philox({{0, 0, 0, 0}}, 0).word,
                ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
    EXPECT_THAT(philox({{~0U, ~0U, ~0U, ~0U}}, ~0ULL).word,
                ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
    EXPECT_THAT(philox({{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822).word,
                ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(RandomUniform, NoTwoPartsOfTheKeyShareABit) {
    std::multiset<double> draws;
    const auto draw = [&](random_stream stream, int observation = 0, int feature = 0) {
        draws.insert(random_uniform(&stream, observation, feature));
    };
    draw({});
    draw({0, PURPOSE_NOISE, 0, 0, 0});
    for (int bit = 0; bit < 53; bit++)
        draw({1ULL << bit, 0, 0, 0, 0});
    for (int bit = 0; bit < 40; bit++)
        draw({0, 0, 1LL << bit, 0, 0});
    for (int bit = 0; bit < 24; bit++)
        draw({0, 0, 0, 0, 1 << bit});
    for (int bit = 0; bit < 30; bit++)
        draw({}, 1 << bit);
    for (int bit = 0; bit < 12; bit++) {
        draw({0, 0, 0, 1 << bit, 0});
        draw({}, 0, 1 << bit);
    }
    EXPECT_EQ(std::set<double>(draws.begin(), draws.end()).size(), draws.size());
}

TEST(NormalQuantile, InvertsTheDistributionFromCentreToTail) {
    for (int power = 0; power < 2000; power++) {
        const double mass = 0.5 - 0.499 * std::pow(0.982, power), tail = 0.5 - mass;
        const double z = normal_quantile_from_zero(mass);
        EXPECT_NEAR(0.5 * std::erfc(z / std::sqrt(2.0)) / tail, 1, 1e-13) << mass;
        EXPECT_EQ(normal_quantile_from_zero(-mass), -z);
    }
}

TEST(Noise, TruncatedDrawsHaveTheMeanOfATruncatedNormal) {
    const random_stream stream = {7, PURPOSE_NOISE, 0, 0, 0};
    const double scale = 2, draws = 100000;
    for (const double bound : {-0.5, 3.0, 100.0}) {
        double sum = 0;
        for (int i = 0; i < draws; i++)
            sum += nem_draw(random_uniform(&stream, i, 0), scale, true, bound);
        const double b = bound / scale;
        const double mean =
            scale * std::sqrt(2 / M_PI) * (1 - std::exp(-b * b / 2)) / std::erf(b / std::sqrt(2.0));
        EXPECT_NEAR(sum / draws, mean, 0.01 * std::fabs(mean));
    }
}

TEST(Noise, TruncatedDrawsMeetTheConditionForEveryMean) {
    const random_stream stream = {8, PURPOSE_NOISE, 0, 0, 0};
    for (int i = 0; i < 20000; i++) {
        const auto uniform = [&](int which) { return random_uniform(&stream, i, which); };
        const double value = 20 * uniform(0) - 10, low = 4 * uniform(1) - 4, high = 4 * uniform(2);
        const double noise =
            nem_draw(uniform(3), 10 * uniform(4), true, nem_bound(value, low, high));
        for (const double mean : {low, (low + high) / 2, high})
            EXPECT_LE(noise * noise, 2 * noise * (mean - value) + 1e-12);
    }
}

TEST(Cholesky, TheInverseFactorWhitensTheMatrix) {
    const int size = 9;
    std::vector<double> matrix(packed_size(size)), factor(matrix.size());
    for (int a = 0; a < size; a++) {
        for (int b = 0; b <= a; b++)
            matrix[packed_index(a, b)] = (1 + a) * (1 + b) * std::pow(-0.9, a - b);
    }
    for (int a = 0; a < size; a++)
        factor[packed_index(a, a)] = 1 / std::sqrt(cholesky_row(factor.data(), matrix.data(), a));
    cholesky_invert(factor.data(), size);

    for (int a = 0; a < size; a++) {
        for (int b = 0; b <= a; b++) {
            double entry = 0;
            for (int i = 0; i <= a; i++) {
                for (int j = 0; j <= b; j++)
                    entry += factor[packed_index(a, i)] * matrix[packed_index(i, j)] *
                             factor[packed_index(b, j)];
            }
            EXPECT_NEAR(entry, a == b, 1e-13);
        }
    }
}
