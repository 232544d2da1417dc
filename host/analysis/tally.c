#include "host/analysis/tally.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/team/cpu.h"

#include "kernels/math/samplers.h"

static const estimate no_estimate = {NAN, NAN, NAN};

void emfit_moments_add(moments *tally, double value) {
    const double before = value - tally->mean;
    tally->mean += before / ++tally->count;
    tally->squares += before * (value - tally->mean);
}

double emfit_moments_mean(const moments *tally) {
    return tally->count > 0 ? tally->mean : NAN;
}

double emfit_moments_sd(const moments *tally) {
    return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1)) : NAN;
}

double emfit_moments_rmse(const moments *tally, double truth) {
    const double bias = emfit_moments_mean(tally) - truth;
    return sqrt(bias * bias + tally->squares / tally->count);
}

bool emfit_histogram_reserve(histogram *tally, int value) {
    if (value >= tally->length) {
        const int length = value + value / 2 + 16;
        int64_t *counts = realloc(tally->counts, length * sizeof *counts);
        if (!counts)
            return false;
        memset(counts + tally->length, 0, (length - tally->length) * sizeof *counts);
        *tally = (histogram){counts, length};
    }
    return true;
}

static int by_size(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* A Poisson bootstrap takes each value a Poisson(1) number of times, so a value that was seen c
 * times appears Poisson(c) times, and the histogram is all that it needs. */
estimate emfit_histogram_mean(const histogram *tally, uint64_t seed) {
    enum { RESAMPLES = 2000 };
    double sums[RESAMPLES] = {0}, sizes[RESAMPLES] = {0}, sum = 0, size = 0;
    for (int value = 0; value < tally->length; value++) {
        const double count = (double)tally->counts[value];
        sum += count * value;
        size += count;
        for (int resample = 0; count > 0 && resample < RESAMPLES; resample++) {
            const random_stream stream = {seed, PURPOSE_BOOTSTRAP, resample, 0, 0};
            const double taken = draw_poisson(stream, value, 0, count);
            sums[resample] += taken * value;
            sizes[resample] += taken;
        }
    }
    int kept = 0;
    for (int resample = 0; resample < RESAMPLES; resample++) {
        if (sizes[resample] > 0)
            sums[kept++] = sums[resample] / sizes[resample];
    }
    if (kept == 0)
        return no_estimate;
    qsort(sums, kept, sizeof *sums, by_size);
    const int tail = kept / 40;
    return (estimate){sum / size, sums[tail], sums[kept - 1 - tail]};
}

void emfit_pairs_add(paired_costs *tally, double own, double base) {
    tally->count++;
    tally->own += own;
    tally->base += base;
    tally->own_squares += own * own;
    tally->base_squares += base * base;
    tally->products += own * base;
}

estimate emfit_pairs_saving(const paired_costs *tally) {
    const double normal_975 = 1.959963984540054;
    if (tally->base == 0)
        return no_estimate;
    const double ratio = tally->own / tally->base;
    const double residual_squares =
        tally->own_squares - 2 * ratio * tally->products + ratio * ratio * tally->base_squares;
    const double margin =
        tally->count > 1
            ? normal_975 * sqrt(fmax(residual_squares, 0) * tally->count / (tally->count - 1)) /
                  tally->base
            : NAN;
    return (estimate){1 - ratio, 1 - ratio - margin, 1 - ratio + margin};
}
