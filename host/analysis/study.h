/* A study in progress. It draws a batch of replicates, fits them at each point of the sweep through
 * one plan of its own, and adds the results to each point's tallies. */
#ifndef EMFIT_ANALYSIS_STUDY_H
#define EMFIT_ANALYSIS_STUDY_H

#include "host/analysis/sweep.h"
#include "host/analysis/table.h"
#include "host/analysis/tally.h"

/* One of a point's parameters. */
typedef struct {
    int block, name; /* `name` is a place among the study's parameter names */
    block_index index;
    double truth; /* NaN if there is none */
    double bound; /* Cramer and Rao's, as a standard deviation; NaN if there is none */
    moments estimates, errors, widths;
    double covered; /* replicates whose interval holds the truth */
} studied_parameter;

typedef struct {
    int index;
    /* Points with the same key share their data, or their fits by plain EM. */
    int data_key, baseline_key;
    device_choice device;
    size_t gpu_room; /* the bytes that it may use there, if that is a GPU */
    int64_t replicates;
    int samples, features;
    uint64_t seed;
    bool compares, accelerated;
    int intervals; /* their kind */
    double noise;  /* 0 unless the algorithm is NEM */
    int parameter_count;
    studied_parameter *parameters;

    /* If it chooses a model: for each `k` up to its largest, the replicates that chose it, or NaN
     * if it is not listed. Such a point has no parameters. */
    double *choices;
    int largest_k;

    double statuses[EMFIT_CANCELLED], seconds;
    histogram iterations, reach;
    paired_costs iterations_against_em, reach_against_em;
    moments distance, draws_met, samples_met;
    double longest_distance, unreached, lower_maximum, higher_maximum;
} study_point;

static inline size_t emfit_replicate_bytes(const study_point *point) {
    return sizeof(double) * point->samples * point->features;
}

typedef struct {
    emfit_plan *plan; /* the caller's */
    emfit_context *context;
    emfit_plan *worker;
    option_sweep sweep;
    study_point *points;
    /* The parameters of all points, which may differ in `k` or covariance. */
    char **names;
    int name_count;
    bool chooses; /* at some point */
} study_state;

/* points.c */

/* Reads the sweep, checks every point and describes it. Free the study whatever the outcome. */
emfit_error emfit_study_begin(study_state *study, emfit_plan *plan);
void emfit_study_free(study_state *study);
/* Gives the worker a point's options, or with `plain_em` those of its baseline, and no arrays
 * but the shared inputs. */
emfit_error emfit_study_configure(study_state *study, int point, bool plain_em);
/* Binds the data, and the blocks of the start that come from the truth. */
emfit_error emfit_study_bind_inputs(study_state *study, const emfit_array *values);

/* summary.c */

/* NULL when memory runs out. */
emfit_table *emfit_study_summary(const study_state *study);

#endif
