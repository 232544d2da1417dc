/* Every model, with the narrowest precision that it works in. Each is a folder here: model.h and
 * simulate.h for the kernels, and describe.c for the host. The build reads this list too. */
#ifndef EMFIT_MODELS_LIST_H
#define EMFIT_MODELS_LIST_H

// clang-format off
#define FOR_EACH_MODEL(MODEL, argument) \
    MODEL(gmm, 32, argument) \
    MODEL(poisson, 64, argument) \
    MODEL(gamma, 64, argument) \
    MODEL(kmeans, 32, argument) \
    MODEL(hmm, 64, argument) \
    MODEL(linear, 64, argument) \
    MODEL(signals, 64, argument) \
    MODEL(tomography, 64, argument)
// clang-format on

#define MODEL_ID(name, precision, unused) MODEL_##name,
enum { FOR_EACH_MODEL(MODEL_ID, 0) MODEL_COUNT };

#endif
