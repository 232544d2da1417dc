/* What the panel drivers of both back ends share. */
#ifndef EMFIT_BACKENDS_PANELS_H
#define EMFIT_BACKENDS_PANELS_H

#include "host/backends/slots.h"

bool emfit_has_panels(const fit_batch *batch);
bool emfit_has_move(const fit_batch *batch, int kind);

/* Makes the pool one or more whole panels, of `most_slots` in all if that is more than one. A BLAS
 * may round by the width, so it depends on the problem's shape alone: `widest`, halved until the
 * panel's work fits in `bytes`. */
void emfit_size_panels(const fit_batch *batch, tile_format tiles, int widest, size_t bytes,
                       int64_t most_slots, slot_pool *pool);

/* Where the panel that holds the job's first problem begins: at 0 or before. */
int64_t emfit_panel_origin(const fit_job *job);
/* Gives the job's idle slots the problems from `first` on, up to `turns` for each slot if the model
 * lets slots refill. Returns their number. */
int64_t emfit_open_panels(const fit_batch *batch, fit_job *job, int64_t first, int turns);
/* The slots from here up have no problem. */
int emfit_slots_in_use(const fit_job *job);

/* The arguments of BLAS's dgemm, column-major, where B is not transposed. */
typedef struct {
    bool transposes_a;
    int m, n, k;
    double alpha, beta;
    const double *a, *b;
    double *c;
    int lda, ldb, ldc;
} gemm_call;

/* A product for the panel that begins at that slot. Its slots' work is B and C as it lies. */
gemm_call emfit_gemm_for(const fit_job *job, const panel_move *move, int slot);

#endif
