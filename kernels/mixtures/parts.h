/* A family of components, Gaussian or Poisson, serves both a mixture and the emissions of a hidden
 * Markov model. Its parameters come first in the parameter vector, in these parts, and its
 * statistics come after the first, which is the objective. */
#ifndef EMFIT_MIXTURES_PARTS_H
#define EMFIT_MIXTURES_PARTS_H

#include "kernels/job.h"

/* A location is a mean or a rate. A spread is a covariance of any kind. */
enum { PART_WEIGHT, PART_LOCATION, PART_SPREAD };

#endif
