/* The outcome of every problem, and the table that shows it. */
#ifndef EMFIT_CLI_RESULTS_H
#define EMFIT_CLI_RESULTS_H

#include "job.h"
#include "output_file.h"

/* Beside the library's statuses: a prediction whose fit had failed. */
enum { STATUS_NO_PARAMETERS = -1 };

/* Each array has an element, or a whole block, for each problem. All last until exit. */
typedef struct {
    size_t count;
    int32_t *status, *reason, *reason_feature, *iterations;
    double *n, *loglik, *bic;
    double *convergence_rate; /* NULL without --rate */
    double **blocks;
    const char *device;
    const char *model; /* the library's text, then how the data was laid out */
} fit_results;

/* Leaves no output bound to the plan. */
fit_results fit_all(const fit_job *job);
size_t count_status(const fit_results *results, int status);
/* Lasts until the next call on the plan. */
const char *reason_of(const fit_job *job, const fit_results *results, size_t problem);
void write_results(const output_file *output, const fit_job *job, const fit_results *results);

#endif
