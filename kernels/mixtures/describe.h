/* The host's side of the families, for the models that are built on them. */
#ifndef EMFIT_MIXTURES_DESCRIBE_H
#define EMFIT_MIXTURES_DESCRIBE_H

#include "kernels/mixtures/gaussian/layout.h"
#include "kernels/mixtures/poisson/layout.h"
#include "kernels/models/description.h"

#define GAUSSIAN_OPTIONS                                                                           \
    "covariance|regularize|prior|prior_shrinkage|prior_dof|prior_scale|noise|cooling|noise_steps|" \
    "noise_kind"

/* These have the forms of model_description's functions. The blocks are the family's parts. */

int emfit_gaussian_blocks(model_shape shape, block_description *blocks);
model_sizes emfit_gaussian_measure(model_shape shape, const fit_settings *settings);
void emfit_gaussian_settings(model_shape shape, fit_settings *settings);
const char *emfit_gaussian_truth(model_shape shape, double *parameters);

int emfit_poisson_blocks(model_shape shape, block_description *blocks);
model_sizes emfit_poisson_measure(model_shape shape, const fit_settings *settings);
void emfit_poisson_settings(model_shape shape, fit_settings *settings);
const char *emfit_poisson_truth(model_shape shape, double *parameters);

/* Sets the default numbers of starts, unless the caller has chosen. */
void emfit_choose_starts(model_shape shape, fit_settings *settings);

#endif
