/* The Poisson mixture p(y) = sum_k weight_k prod_a Poisson(y_a; rate_ka). */
#ifndef EMFIT_POISSON_MODEL_H
#define EMFIT_POISSON_MODEL_H

#define MODEL_MARGINALISES 1
#define MODEL_HAS_SCORE 1
#define MODEL_CAN_STALL 1

#include "kernels/mixtures/poisson/family.h"

#define FAMILY(name) poisson_##name
#include "kernels/mixtures/mixture.h"

#endif
