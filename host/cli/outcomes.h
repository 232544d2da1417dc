/* The outcome of every problem. All of it lasts until the command exits. */
#ifndef EMFIT_CLI_OUTCOMES_H
#define EMFIT_CLI_OUTCOMES_H

#include "job.h"

/* Beside the library's statuses: a prediction whose fit had failed. */
enum { STATUS_NO_PARAMETERS = -1 };

/* Outputs that the library names. */
typedef struct {
    name_list names;
    double **values;
} output_list;

/* Each array has an element, or a whole block, for each problem. */
typedef struct {
    size_t count;
    int32_t *status, *reason, *reason_feature, *iterations;
    double *n, *loglik, *bic;
    double *missing;          /* NULL unless a problem was fitted with missing values */
    double *convergence_rate; /* NULL without --rate */
    output_list reports;      /* what the options call for, such as `k` */
    double **blocks;
    double **companions[COMPANION_COUNT]; /* for each block; NULL where there is none */
    const char *device;
    const char *model; /* the library's text, then how the data was laid out */

    name_list models;   /* the same for each candidate */
    int32_t *candidate; /* the chosen one, or -1; NULL if there was no choice and no table */
    /* With --candidates. These have an element for each candidate of each problem. */
    output_list table;
    int32_t *table_reason, *table_reason_feature;
} fit_results;

/* Leaves no output bound to the plan. */
fit_results fit_all(const fit_job *job);
/* NULL unless the list has that output. */
const double *find_output(const output_list *list, const char *name);
size_t count_status(const fit_results *results, int status);
/* Lasts until the next call on the plan. */
const char *reason_of(const fit_job *job, const fit_results *results, size_t problem);

#endif
