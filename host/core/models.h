/* The models, in the order of kernels/models/list.h. */
#ifndef EMFIT_CORE_MODELS_H
#define EMFIT_CORE_MODELS_H

#include "kernels/models/description.h"
#include "kernels/models/list.h"

extern const model_description *const emfit_models[MODEL_COUNT];

/* The model's place in the list, or -1. */
int emfit_model_find(const char *name);

#endif
