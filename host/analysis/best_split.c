/* With each block given orthonormal columns, let M be the inverse of the data's information. EM's
 * rate is at most 1 - t exactly when diag(beta) >= t M. So the best split is in proportion to the g
 * that solves the semidefinite programme
 *
 *   minimise the sum of g_k, subject to S = diag(g) - M >= 0,
 *
 * which Newton's method follows along the barrier sum(g) / mu - log det S as mu falls. */
#include "host/analysis/best_split.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

typedef struct {
    const linear_columns *columns;
    int *block_of;
    double *bound, *slack; /* M; and S, its factor or its inverse. Only the lower triangles */
    double *hessian, *gradient, *step;
    double *weights, log_determinant;
} barrier;

static double sum_of(const double *numbers, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += numbers[i];
    return sum;
}

/* Factors S that far along the step. Returns its log determinant, or minus infinity. */
static double factor_slack(const barrier *path, double length) {
    const int size = path->columns->count, stride = path->columns->stride;
    for (int a = 0; a < size; a++) {
        const int k = path->block_of[a];
        for (int b = a; b < size; b++)
            path->slack[a * stride + b] = -path->bound[a * stride + b];
        path->slack[a * (stride + 1)] += path->weights[k] + length * path->step[k];
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, path->slack, stride) != 0)
        return -INFINITY;
    double log_determinant = 0;
    for (int a = 0; a < size; a++)
        log_determinant += 2 * log(path->slack[a * (stride + 1)]);
    return log_determinant;
}

/* From the factor of S. Returns the squared Newton decrement, or NaN if rounding has won. */
static double find_step(const barrier *path, double mu) {
    const int size = path->columns->count, stride = path->columns->stride;
    const int blocks = path->columns->blocks;
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', size, path->slack, stride);
    memset(path->hessian, 0, sizeof(double) * blocks * blocks);
    for (int k = 0; k < blocks; k++)
        path->gradient[k] = 1 / mu;
    for (int a = 0; a < size; a++) {
        const int k = path->block_of[a];
        path->gradient[k] -= path->slack[a * (stride + 1)];
        for (int b = a; b < size; b++) {
            const int l = path->block_of[b];
            const double entry = path->slack[a * stride + b];
            path->hessian[k * blocks + l] += (k == l && a != b ? 2 : 1) * entry * entry;
        }
    }
    for (int k = 0; k < blocks; k++)
        path->step[k] = -path->gradient[k];
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', blocks, 1, path->hessian, blocks, path->step,
                           blocks) != 0)
        return NAN;
    return -cblas_ddot(blocks, path->gradient, 1, path->step, 1);
}

/* Takes as much of the step as lowers the barrier well. False if none does. */
static bool take_step(barrier *path, double mu, double decrement) {
    const int blocks = path->columns->blocks, most_halvings = 30;
    const double rise = sum_of(path->step, blocks) / mu, enough = 0.1;
    for (int halvings = 0; halvings < most_halvings; halvings++) {
        const double length = ldexp(1, -halvings), reached = factor_slack(path, length);
        if (length * rise - (reached - path->log_determinant) <= -enough * length * decrement) {
            cblas_daxpy(blocks, length, path->step, 1, path->weights, 1);
            path->log_determinant = reached;
            return true;
        }
    }
    return false;
}

/* At the centre for mu, the sum is within mu times the columns of its least. */
static void follow(barrier *path) {
    const int size = path->columns->count, blocks = path->columns->blocks, most_steps = 400;
    const double closest = 1e-9, fall = 8, near_centre = 0.5;
    path->log_determinant = factor_slack(path, 0);
    double mu = sum_of(path->weights, blocks) / size;
    for (int steps = 0; steps < most_steps; steps++) {
        const double decrement = find_step(path, mu);
        if (isnan(decrement) || (decrement > closest && !take_step(path, mu, decrement)))
            return;
        if (decrement <= closest)
            factor_slack(path, 0);
        if (decrement < near_centre && mu * size < closest * sum_of(path->weights, blocks))
            return;
        mu /= decrement < near_centre ? fall : 1;
    }
}

emfit_error emfit_best_split(model_setup *setup, const linear_columns *columns, const double *duals,
                             double *shares) {
    const int size = columns->count, stride = columns->stride, blocks = columns->blocks;
    for (int k = 0; k < blocks; k++)
        shares[k] = 1.0 / blocks;
    /* For two blocks, the paper shows that halves are best. */
    if (blocks <= 2)
        return EMFIT_OK;
    barrier path = {.columns = columns, .weights = shares};
    RETURN_IF_ERROR(take_square(setup, columns, &path.bound));
    RETURN_IF_ERROR(take_square(setup, columns, &path.slack));
    RETURN_IF_ERROR(take_numbers(setup, (size_t)blocks * (blocks + 2), &path.hessian));
    path.gradient = path.hessian + blocks * blocks;
    path.step = path.gradient + blocks;
    path.block_of = emfit_setup_scratch(setup, size, sizeof(int));
    if (!path.block_of)
        return EMFIT_ERROR_MEMORY;
    for (int k = 0; k < blocks; k++) {
        for (int a = columns->firsts[k]; a < columns->firsts[k + 1]; a++)
            path.block_of[a] = k;
    }
    /* M is scaled so that its trace leaves the equal split inside the constraint. */
    const double norm = cblas_dnrm2(size * stride, duals, 1);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, size, 0.5 / (blocks * norm * norm),
                duals, stride, 0, path.bound, stride);
    follow(&path);
    cblas_dscal(blocks, 1 / sum_of(shares, blocks), shares, 1);
    return EMFIT_OK;
}
