// Every conditioned draw must make its point more probable under every component.
#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "kernels/team/cpu.h"

#include "kernels/models/gmm/model.h"
#include "tests/library/support/random.h"

namespace {

using Numbers = std::vector<double>;

// By Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
Numbers inverse_of(Numbers matrix, int d) {
    for (int pivot = 0; pivot < d; pivot++) {
        const double scale = 1 / std::exchange(matrix[pivot * d + pivot], 1);
        for (int b = 0; b < d; b++)
            matrix[pivot * d + b] *= scale;
        for (int a = 0; a < d; a++) {
            const double factor = a == pivot ? 0 : std::exchange(matrix[a * d + pivot], 0);
            for (int b = 0; b < d; b++)
                matrix[a * d + b] -= factor * matrix[pivot * d + b];
        }
    }
    return matrix;
}

struct Count {
    int points = 0, moved = 0, failed = 0;
};

// A slot that holds a random mixture and one tile of points, ready for a noisy pass.
class NoisySlot {
  public:
    NoisySlot(int covariance, int kind, double correlation, uint64_t seed)
        : random(seed), k(random.integer(1, 4)), d(random.integer(2, 5)), work(1024),
          points(d * TILE_STRIDE), weights(TILE_STRIDE, 1) {
        job.shape = {d, covariance, 0, k, 1, k, 0, 0, 0, 0};
        job.settings.noise_kind = kind;
        job.settings.noise = random.uniform(0.2, 3);
        job.settings.seed = seed;
        job.layout.centre = 0;
        job.layout.scale = 8;
        job.layout.trial = 16;
        job.layout.model = 256;
        slot = {&job, job.shape, 0, work.data(), nullptr, nullptr, false};
        std::fill_n(SLOT_ARRAY(&slot, scale), d, 1);
        state.run.noise_cooling = 1;
        tile.x = points.data();
        tile.weight = weights.data();
        tile.count = TILE_POINTS;
        for (double &value : points)
            value = 3 * random.normal();
        Numbers matrix;
        for (int j = 0; j < k; j++) {
            if (j == 0 || covariance != COVARIANCE_TIED)
                matrix = draw_covariance(correlation);
            add_component(j, matrix);
        }
        EXPECT_EQ(prepare_densities(&slot, 0, k, true), 0);
        prepare_noise(&slot);
    }

    void count_kernels_noise(Count &count) const {
        Numbers noise(points.size());
        add_noise(&slot, &state, &tile, noise.data(), nullptr);
        for (int i = 0; i < tile.count; i++) {
            for (int at = i; at < d * TILE_STRIDE; at += TILE_STRIDE)
                noise[at] -= points[at];
            judge(i, noise, count);
        }
    }

    void count_noise_by_feature(Count &count) const {
        const gaussian_arrays arrays = gaussian_arrays_of(&slot);
        Numbers noise(points.size());
        for (int i = 0; i < tile.count; i++) {
            nem_draw_point(&slot, &state, arrays.lowest_mean, arrays.highest_mean, true, i,
                           &points[i], &noise[i]);
            judge(i, noise, count);
        }
    }

  private:
    // Every pair of features has that correlation, of either sign.
    Numbers draw_covariance(double correlation) {
        Numbers signed_sd(d), matrix(d * d);
        for (int a = 0; a < d; a++)
            signed_sd[a] = a > 0 && job.shape.covariance == COVARIANCE_SPHERICAL
                               ? signed_sd[0]
                               : std::copysign(random.uniform(0.3, 3), random.normal());
        for (int at = 0; at < d * d; at++)
            matrix[at] =
                signed_sd[at / d] * signed_sd[at % d] * (at / d == at % d ? 1 : correlation);
        return matrix;
    }

    void add_component(int j, const Numbers &matrix) {
        const gaussian_sizes sizes = gaussian_sizes_of(job.shape);
        double *parameters = SLOT_ARRAY(&slot, trial);
        parameters[j] = 1.0 / k;
        for (int a = 0; a < d; a++) {
            means.push_back(parameters[gaussian_mean_at(&sizes, j) + a] = random.normal());
            parameters[gaussian_variance_at(&sizes, j, a)] = matrix[a * d + a];
            for (int b = 0; sizes.full && b < a; b++)
                parameters[gaussian_locate(job.shape, PART_SPREAD, {j, a, b})] = matrix[a * d + b];
        }
        precisions.push_back(inverse_of(matrix, d));
    }

    // n'Pn <= 2 n'P(mean - y), but for rounding.
    void judge(int i, const Numbers &noise, Count &count) const {
        bool moved = false, failed = false;
        for (int j = 0; j < k; j++) {
            double length = 0, approach = 0;
            for (int at = 0; at < d * d; at++) {
                const int a = at / d, b = at % d;
                const double left = noise[a * TILE_STRIDE + i] * precisions[j][at];
                length += left * noise[b * TILE_STRIDE + i];
                approach += left * (means[j * d + b] - points[b * TILE_STRIDE + i]);
            }
            moved = moved || length > 0;
            failed = failed || !(length <= 2 * approach + 1e-10 * (1 + length));
        }
        count.points++;
        count.moved += moved;
        count.failed += failed;
    }

    Random random;
    int k, d;
    Numbers work, points, weights, means;
    std::vector<Numbers> precisions;
    fit_job job = {};
    fit_slot slot = {};
    fit_state state = {};
    data_tile tile = {};
};

constexpr int mixtures = 40;

TEST(Noise, EveryConditionedDrawMeetsTheCondition) {
    const std::pair<int, double> spreads[] = {{COVARIANCE_DIAG, 0},   {COVARIANCE_SPHERICAL, 0},
                                              {COVARIANCE_FULL, 0},   {COVARIANCE_FULL, 0.5},
                                              {COVARIANCE_FULL, 0.9}, {COVARIANCE_FULL, 0.99},
                                              {COVARIANCE_TIED, 0.5}, {COVARIANCE_TIED, 0.99}};
    for (const auto &[covariance, correlation] : spreads)
        for (const int kind : {NOISE_TRUNCATED, NOISE_SCREENED, NOISE_MULTIPLICATIVE}) {
            SCOPED_TRACE(testing::Message() << "covariance " << covariance << ", correlation "
                                            << correlation << ", kind " << kind);
            Count count;
            for (int seed = 0; seed < mixtures; seed++)
                NoisySlot(covariance, kind, correlation, seed).count_kernels_noise(count);
            EXPECT_EQ(count.failed, 0);
            EXPECT_GT(count.moved, count.points * (kind == NOISE_SCREENED ? 0.1 : 0.5));
        }
}

TEST(Noise, TheRuleForEachFeatureIsNotEnoughUnderCorrelation) {
    for (const int covariance : {COVARIANCE_FULL, COVARIANCE_TIED}) {
        Count count;
        for (int seed = 0; seed < mixtures; seed++)
            NoisySlot(covariance, NOISE_TRUNCATED, 0.9, seed).count_noise_by_feature(count);
        EXPECT_GT(count.failed, 0.1 * count.moved);
    }
}

} // namespace
