/* NIST's Matrix Market format. */
#ifndef EMFIT_CLI_MATRIX_MARKET_H
#define EMFIT_CLI_MATRIX_MARKET_H

#include "source.h"

#include <emfit.h>

/* Entries at one place add up. */
typedef struct {
    int64_t shape[2];
    size_t count;
    int32_t *rows, *columns; /* from 0 */
    double *values;          /* a complex one is two */
    bool is_complex;
} sparse_matrix;

bool is_matrix_market(const source *file);
/* A symmetric matrix comes with both its triangles. */
sparse_matrix market_read_sparse(const source *file);
/* Rows x columns. The caller frees its data. */
emfit_array market_read_dense(const source *file);
void sparse_free(sparse_matrix *matrix);

#endif
