/* Parameters that a choice has padded with NaN, given back as a start or for a prediction. */
#ifndef EMFIT_ANALYSIS_PADDING_H
#define EMFIT_ANALYSIS_PADDING_H

#include "host/analysis/chunks.h"

/* Raises the zeroed `counts` to each problem's `k`, or leaves 0 where it has no number at all. */
emfit_error emfit_count_components(const chunked_call *call, int *counts, bool *is_padded);
/* For a choice: the `k` at which each problem starts, which is a candidate's. NULL if the start
 * says nothing of components. The caller frees it, whatever the outcome. */
emfit_error emfit_find_starting_k(const chunked_call *call, int **ks);
/* Gives the configured worker its candidate's part of the chunk's starts. */
emfit_error emfit_bind_padded_starts(const chunked_call *call);
emfit_array emfit_array_of(const batch_array *matched);

#endif
