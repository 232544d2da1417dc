#ifndef EMFIT_CLI_TRACER_H
#define EMFIT_CLI_TRACER_H

#include "piece.h"
#include "portion.h"

typedef struct {
    const fit_job *job;
    const result_form *form;
    const portion *problems;
    size_t first, count;               /* within the portion */
    const double *status, *iterations; /* of those problems */
} fitted_problems;

/* Fits them again, and adds a section with each one's iterations. No output may be bound. */
void add_trace(record_buffer *record, fitted_problems fitted);

#endif
