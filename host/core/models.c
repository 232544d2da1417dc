#include "host/core/models.h"

#include <string.h>

#include "host/core/words.h"

#define DECLARE(name, precision, unused) extern const model_description emfit_model_##name;
FOR_EACH_MODEL(DECLARE, 0)

#define ADDRESS(name, precision, unused) &emfit_model_##name,
const model_description *const emfit_models[MODEL_COUNT] = {FOR_EACH_MODEL(ADDRESS, 0)};

int emfit_model_find(const char *name) {
    for (int model = 0; name && model < MODEL_COUNT; model++) {
        if (strcmp(name, emfit_models[model]->info.name) == 0)
            return model;
    }
    return -1;
}

const emfit_model_info *emfit_model_at(int index) {
    return index >= 0 && index < MODEL_COUNT ? &emfit_models[index]->info : NULL;
}

const emfit_input_info *emfit_input_at(const char *model, int index) {
    static const emfit_input_info weights = {
        .name = "sample_weight", .help = "frequency weights", .calls = EMFIT_FOR_FIT};
    const int found = emfit_model_find(model);
    if (found < 0 || index < 0)
        return NULL;
    const model_description *description = emfit_models[found];
    if (description->weighted && index-- == 0)
        return &weights;
    return index < MAX_MODEL_INPUTS && description->inputs[index].name ? &description->inputs[index]
                                                                       : NULL;
}

const char *emfit_prediction_at(const char *model, int index) {
    static const char *const names[] = {"label", "responsibility", "log_density", "fitted"};
    const int found = emfit_model_find(model);
    for (size_t i = 0; found >= 0 && index >= 0 && i < sizeof names / sizeof *names; i++) {
        if (emfit_word_index(emfit_models[found]->predictions, emfit_span(names[i])) >= 0 &&
            index-- == 0)
            return names[i];
    }
    return NULL;
}
