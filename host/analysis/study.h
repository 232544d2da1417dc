/* A study in progress. One half draws replicates, fits them at each point of the sweep through one
 * plan of its own, and reduces each to a few numbers. The other adds those to each point's tallies.
 */
#ifndef EMFIT_ANALYSIS_STUDY_H
#define EMFIT_ANALYSIS_STUDY_H

#include "host/analysis/sweep.h"
#include "host/analysis/table.h"
#include "host/analysis/tally.h"

/* A replicate's numbers are its index, and then these for each point. Those that were not asked for
 * are NaN. Checkpoints hold them, so a change needs a new version in tally_state.c. */
enum {
    NUMBER_STATUS,
    NUMBER_ITERATIONS,
    NUMBER_LOGLIK,
    NUMBER_NOISE_MISSES,
    NUMBER_REACH,
    NUMBER_DISTANCE,
    NUMBER_MAXIMUM,
    NUMBER_EM_STATUS,
    NUMBER_EM_ITERATIONS,
    NUMBER_EM_REACH,
    NUMBER_EM_MAXIMUM,
    NUMBER_SECONDS,
    NUMBER_PARAMETERS,                  /* the first of them */
    NUMBER_CHOSEN_K = NUMBER_PARAMETERS /* in their place; 0 if no candidate was sound */
};

/* Each parameter has the first emfit_numbers_per_parameter of these. */
enum { PARAMETER_ESTIMATE, PARAMETER_COVERED, PARAMETER_WIDTH, PARAMETER_ERROR };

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
    int first_number; /* its place among a replicate's numbers */
    int samples, features, max_iter;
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

static inline int emfit_numbers_per_parameter(const study_point *point) {
    return point->intervals == INTERVALS_NONE   ? PARAMETER_COVERED
           : point->intervals == INTERVALS_WALD ? PARAMETER_ERROR + 1
                                                : PARAMETER_ERROR;
}

static inline int emfit_numbers_of_point(const study_point *point) {
    return NUMBER_PARAMETERS +
           (point->choices ? 1 : point->parameter_count * emfit_numbers_per_parameter(point));
}

/* How many of the study's first `replicates` the point has. */
static inline int64_t emfit_replicates_at(const study_point *point, int64_t replicates) {
    return point->replicates < replicates ? point->replicates : replicates;
}

typedef struct {
    /* The caller's plan, and the study's own. A study that only tallies lets go of them. */
    emfit_plan *plan;
    emfit_context *context;
    emfit_plan *worker;
    option_sweep sweep;
    study_point *points;
    /* The parameters of all points, which may differ in `k` or covariance. */
    char **names;
    int name_count;
    bool chooses; /* at some point */
    bool has_bounds;
    int64_t replicates; /* the most of any point */
    int numbers;        /* for each replicate */
    int64_t tallied;    /* replicates */
} study_state;

/* points.c */

/* Reads the sweep, checks every point and describes it, with its bounds if the study `tallies`.
 * Free the study whatever the outcome. */
emfit_error emfit_study_begin(study_state *study, emfit_plan *plan, bool tallies);
void emfit_study_leave_plan(study_state *study);
void emfit_study_free(study_state *study);
/* Gives the caller's context the message of an error in the study's own. */
emfit_error emfit_study_pass_on(const study_state *study, emfit_error error);
/* The replicates of all points among the study's first `replicates`. */
int64_t emfit_study_fits(const study_state *study, int64_t replicates);
/* Gives the worker a point's options, or with `plain_em` those of its baseline, and no arrays
 * but the shared inputs. */
emfit_error emfit_study_configure(study_state *study, int point, bool plain_em);
/* Binds the data, and the blocks of the start that come from the truth. */
emfit_error emfit_study_bind_inputs(study_state *study, const emfit_array *values);

/* adding.c. Errors go to `context`, and leave the tallies as they were. */

/* Adds the numbers of the next `count` replicates. */
emfit_error emfit_study_add(study_state *study, emfit_context *context, int64_t count,
                            const double *numbers);

/* replicate_rows.c */

/* Room for the rows of `count` replicates. The table borrows the study's texts. */
table_builder emfit_study_begin_rows(const study_state *study, int64_t count);
/* The numbers must be ones that emfit_study_add has taken. */
void emfit_study_fill_rows(const study_state *study, int64_t count, const double *numbers,
                           const table_builder *builder);
/* Of one replicate's rows. */
size_t emfit_study_row_bytes(const study_state *study);

/* tally_state.c */

/* Returns how many numbers there are. `state` may be NULL. */
int64_t emfit_study_save(study_state *study, double *state);
emfit_error emfit_study_restore(study_state *study, emfit_context *context, const double *state,
                                int64_t length);

/* summary.c */

/* NULL when memory runs out. */
emfit_table *emfit_study_summary(const study_state *study);

#endif
