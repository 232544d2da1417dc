/* Includes the model that the build names in EMFIT_MODEL. */
#ifndef EMFIT_MODELS_CHOSEN_H
#define EMFIT_MODELS_CHOSEN_H

#define QUOTED(path) #path
// clang-format off
#define MODEL_HEADER(name) QUOTED(kernels/models/name/model.h) // NOLINT(bugprone-macro-parentheses)
// clang-format on

#include MODEL_HEADER(EMFIT_MODEL)

#endif
