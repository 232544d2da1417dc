/* The Gaussian mixture p(y) = sum_k weight_k N(y; mean_k, covariance_k). */
#ifndef EMFIT_GMM_MODEL_H
#define EMFIT_GMM_MODEL_H

#define MODEL_MARGINALISES 1
#define MODEL_IS_PENALISED 1
#define MODEL_CAN_STALL 1
#define MODEL_HAS_SCORE (EMFIT_PRECISION == 64)

#include "kernels/mixtures/gaussian/family.h"

#define FAMILY(name) gaussian_##name
#include "kernels/mixtures/mixture.h"

#endif
