/* The split of the noise at which the linear model's EM converges fastest. */
#ifndef EMFIT_ANALYSIS_BEST_SPLIT_H
#define EMFIT_ANALYSIS_BEST_SPLIT_H

#include "kernels/models/linear/host.h"

/* `duals` is T R^-1: its rows are the basis that is dual to the blocks' orthonormal ones. */
emfit_error emfit_best_split(model_setup *setup, const linear_columns *columns, const double *duals,
                             double *shares);

#endif
