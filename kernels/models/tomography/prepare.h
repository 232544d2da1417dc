/* What the host works out for the kernels, as description.h asks. */
#ifndef EMFIT_TOMOGRAPHY_PREPARE_H
#define EMFIT_TOMOGRAPHY_PREPARE_H

#include "kernels/models/description.h"

extern const model_description emfit_model_tomography;

emfit_error emfit_tomography_prepare(model_setup *setup);
emfit_error emfit_tomography_prepare_draws(model_setup *setup);

#endif
