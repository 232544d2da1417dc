/* Every model: a folder here, with model.h for the kernels and describe.c for the host. The build
 * reads this list too. */
#ifndef EMFIT_MODELS_LIST_H
#define EMFIT_MODELS_LIST_H

// clang-format off
#define FOR_EACH_MODEL(MODEL, argument) \
    MODEL(gmm, argument)
// clang-format on

#endif
