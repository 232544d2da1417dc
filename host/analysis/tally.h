/* Running summaries whose memory does not grow with the number of values. All start as zeros. */
#ifndef EMFIT_ANALYSIS_TALLY_H
#define EMFIT_ANALYSIS_TALLY_H

#include <stdbool.h>
#include <stdint.h>

/* With the ends of its 95% interval. All three are NaN when there are no values. */
typedef struct {
    double value, low, high;
} estimate;

typedef struct {
    double count, mean, squares; /* about the mean */
} moments;

void emfit_moments_add(moments *tally, double value);
double emfit_moments_mean(const moments *tally);
double emfit_moments_sd(const moments *tally);
/* The root mean square of the values' differences from `truth`. */
double emfit_moments_rmse(const moments *tally, double truth);

/* Of whole numbers from 0 up, such as iterations. Free `counts` when done. */
typedef struct {
    int64_t *counts;
    int length;
} histogram;

/* Makes room to count the value. False when memory runs out. */
bool emfit_histogram_reserve(histogram *tally, int value);
/* The interval is a percentile bootstrap's. */
estimate emfit_histogram_mean(const histogram *tally, uint64_t seed);

/* Pairs of a method's cost and a baseline's on the same replicate. */
typedef struct {
    double count, own, base, own_squares, base_squares, products;
} paired_costs;

void emfit_pairs_add(paired_costs *tally, double own, double base);
/* 1 - mean(own) / mean(base). */
estimate emfit_pairs_saving(const paired_costs *tally);

#endif
