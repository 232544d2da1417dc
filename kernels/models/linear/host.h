/* The host's algebra for the linear model, which serves fits, bounds and rates. Everything lives in
 * the setup's scratch. Square matrices are stored as layout.h says, but by position both ways. */
#ifndef EMFIT_LINEAR_HOST_H
#define EMFIT_LINEAR_HOST_H

#include "kernels/models/description.h"
#include "kernels/models/linear/layout.h"

enum { LINEAR_MOST_COLUMNS = 4096, LINEAR_MOST_FULL_ROWS = 16384, LINEAR_MOST_ENTRIES = 1 << 28 };

typedef struct {
    int count, free, stride;
    int *order;
    int blocks, widest;
    int *firsts;
    double *shares;
} linear_columns;

typedef struct {
    bool is_full;
    int step; /* between the entries of the diagonal */
    size_t size;
    double *whitening, mean_log;
} linear_noise;

/* Column after column, by position. Its stride has room for as many rows as columns. */
typedef struct {
    int rows, stride;
    double *values;
} linear_matrix;

typedef struct {
    linear_columns columns;
    double *factor, *lengths;
} linear_design;

static inline emfit_error take_numbers(model_setup *setup, size_t count, double **numbers) {
    *numbers = emfit_setup_scratch(setup, count, sizeof **numbers);
    return *numbers ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}

static inline size_t square_size(const linear_columns *columns) {
    return (size_t)columns->stride * columns->stride;
}

static inline emfit_error take_square(model_setup *setup, const linear_columns *columns,
                                      double **matrix) {
    return take_numbers(setup, square_size(columns), matrix);
}

/* The length of a workspace that lets LAPACK use its blocked routines on that many columns. */
static inline int lapack_work_size(int columns) {
    return 64 * (columns + 80);
}

/* inputs.c */

/* Checks the shapes of the design and the noise. It is the model's find_shape. */
emfit_error emfit_linear_find_shape(model_setup *setup);
/* Reads the options `blocks` and `split`, for shape.unknowns columns. `held` may be NULL. */
emfit_error emfit_linear_read_columns(model_setup *setup, const unsigned char *held,
                                      linear_columns *columns);
/* Reads a covariance for that many rows. One that is not bound is the identity. */
emfit_error emfit_linear_read_noise(model_setup *setup, const char *name, int rows,
                                    linear_noise *noise);
/* Reads a design, and whitens it unless `noise` is NULL. */
emfit_error emfit_linear_read_matrix(model_setup *setup, const char *name,
                                     const linear_columns *columns, const linear_noise *noise,
                                     linear_matrix *matrix);
/* Reads a matrix that must be symmetric, with that many rows, into the lower triangle of `to`. */
emfit_error emfit_linear_read_symmetric(model_setup *setup, const char *name, int rows, int stride,
                                        double *to);

/* factor.c */

/* Factors the shared design, whose columns are read already, or refuses it for its rank. `basis`
 * receives Q unless it is NULL. */
emfit_error emfit_linear_factor(model_setup *setup, const linear_noise *noise,
                                linear_design *design, linear_matrix *basis);
/* Replaces a lower triangle by its Cholesky factor. False unless it is positive definite by more
 * than rounding. `diagonal` is room for that many numbers. */
bool emfit_linear_cholesky(double *matrix, int size, int stride, double *diagonal);

/* gain.c: each works on the free columns, and takes matrices that are all zeros. */

void emfit_linear_invert(const linear_design *design, double *inverse);
/* Each block's P_k, and the T_k with which its columns are Q_k T_k, on the diagonal of T. */
emfit_error emfit_linear_invert_blocks(model_setup *setup, const linear_design *design,
                                       double *inverses, double *triangles);
/* These two turn the blocks' inverses into G, in place. The second leaves junk in `spare`. */
void emfit_linear_split_gain(const linear_columns *columns, const double *shares, double *gain);
void emfit_linear_cyclic_gain(const linear_design *design, double *gain, double *spare);
void emfit_linear_multiply(const linear_columns *columns, const double *left, const double *right,
                           double *product);

/* space.c */

typedef struct {
    const char *name;    /* of the input that gave it; NULL if none did */
    double *information; /* the lower triangle, in the caller's units and order of columns */
} linear_space;

/* Reads a space that the input of that name gives as its information. */
emfit_error emfit_linear_read_information(model_setup *setup, const char *name,
                                          linear_space *space);
/* Reads the supplied space, in either form. */
emfit_error emfit_linear_read_space(model_setup *setup, linear_space *space);
/* Replaces `matrix` by F_X^-1 times it, for columns that have been divided by `lengths`, if that is
 * not NULL. */
emfit_error emfit_linear_divide_by_space(model_setup *setup, const linear_columns *columns,
                                         const linear_space *space, const double *lengths,
                                         double *matrix);
/* Makes G, or refuses a space that is not admissible. */
emfit_error emfit_linear_space_gain(model_setup *setup, const linear_design *design,
                                    const linear_space *space, double *gain);
/* The least and the greatest eigenvalue of F_X^-1 F_Y, for the space whose G this is. */
emfit_error emfit_linear_information_shares(model_setup *setup, const linear_design *design,
                                            const double *gain, double *least, double *greatest);

/* prepare.c: these are the description's. */

emfit_error emfit_linear_prepare(model_setup *setup);
emfit_error emfit_linear_prepare_noise(model_setup *setup);
emfit_error emfit_linear_prepare_draws(model_setup *setup);
emfit_error emfit_linear_bound_variances(model_setup *setup, const unsigned char *held,
                                         double *variances);

#endif
