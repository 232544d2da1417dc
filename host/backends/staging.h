/* Packs a chunk's share of the host arrays into one dense buffer, inputs first, so that one copy
 * takes it to a device and one brings the outputs back. */
#ifndef EMFIT_BACKENDS_STAGING_H
#define EMFIT_BACKENDS_STAGING_H

#include "host/backends/batch.h"

typedef struct {
    size_t input_bytes, total_bytes;
} staged_size;

staged_size emfit_staged_size(const fit_batch *batch, problem_range chunk);
/* The longest chunk from `first` that fits in `bytes`; at least one problem, if any is left. */
problem_range emfit_next_chunk(const fit_batch *batch, int64_t first, size_t bytes);

void emfit_pack_inputs(const fit_batch *batch, problem_range chunk, char *buffer);
void emfit_unpack_outputs(const fit_batch *batch, problem_range chunk, char *buffer);
/* Points the chunk's job at a copy of the buffer. */
void emfit_use_staged(const fit_batch *batch, problem_range chunk, char *buffer, fit_job *job);

#endif
