/* The one table of options, and the values that a context or a plan holds. */
#ifndef EMFIT_CORE_OPTIONS_H
#define EMFIT_CORE_OPTIONS_H

#include <stdbool.h>

#include "emfit.h"
#include "kernels/models/description.h"

typedef enum {
    OPTION_K,
    OPTION_COVARIANCE,
    OPTION_CRITERION,
    OPTION_SEARCH,
    OPTION_REGULARIZE,
    OPTION_WEIGHTS,
    OPTION_PRIOR,
    OPTION_PRIOR_SHRINKAGE,
    OPTION_PRIOR_DOF,
    OPTION_PRIOR_SCALE,
    OPTION_EMISSION,
    OPTION_MIXTURES,
    OPTION_LIMIT,
    OPTION_BLOCKS,
    OPTION_ANGLE,
    OPTION_KIND,
    OPTION_SAMPLING,
    OPTION_SNR,
    OPTION_SHAPE,
    OPTION_ANGLES,
    OPTION_PENALTY,
    OPTION_ALGORITHM,
    OPTION_ACCELERATE,
    OPTION_SPLIT,
    OPTION_ORDER,
    OPTION_HIDDEN,
    OPTION_NOISE,
    OPTION_COOLING,
    OPTION_NOISE_STEPS,
    OPTION_NOISE_KIND,
    OPTION_START,
    OPTION_FIX,
    OPTION_RESTARTS,
    OPTION_SEED,
    OPTION_STOP,
    OPTION_TOL,
    OPTION_MAX_ITER,
    OPTION_PRECISION,
    OPTION_INTERVALS,
    OPTION_LEVEL,
    OPTION_TEST,
    OPTION_BOOTSTRAP,
    OPTION_EXCEEDANCES,
    OPTION_TRUTH,
    OPTION_SAMPLES,
    OPTION_FEATURES,
    OPTION_REPLICATES,
    OPTION_SWEEP,
    OPTION_REACH,
    OPTION_DEVICE,
    OPTION_THREADS,
    OPTION_CHUNK,
    OPTION_DEVICE_MEMORY,
    OPTION_COUNT
} option_id;

enum { ACCELERATE_AUTO, ACCELERATE_SQUAREM, ACCELERATE_NONE };
enum { CRITERION_AUTO, CRITERION_BIC, CRITERION_AIC, CRITERION_ICL, CRITERION_MAP };
enum { MOST_K = 4096, COVARIANCE_FORMS = COVARIANCE_SPHERICAL + 1 };
enum { LONGEST_OPTION = 64 << 20 };
enum { WEIGHTS_FREE, WEIGHTS_EQUAL };
enum { PRIOR_NONE, PRIOR_CONJUGATE };
enum { TEST_NONE, TEST_BOOTSTRAP };
enum { INTERVALS_NONE, INTERVALS_WALD, INTERVALS_PARAMETRIC, INTERVALS_NONPARAMETRIC };
enum { PRECISION_FLOAT64, PRECISION_FLOAT32, PRECISION_COUNT };

/* The number that stands for a numeric option's word, such as "auto". */
#define OPTION_WORD (-1)

typedef struct {
    char *text[OPTION_COUNT];    /* NULL until set */
    double number[OPTION_COUNT]; /* of a list: the value whose parameters can hold any other's */
} option_values;

typedef struct {
    char text[24];
} option_word;

extern const emfit_option_info emfit_options[OPTION_COUNT];

/* Whether the model can use the option. */
bool emfit_option_applies(const model_description *model, option_id option);
/* The option's id, or -1. */
int emfit_option_find(const char *name);

void emfit_options_init(option_values *values);
void emfit_options_free(option_values *values);
/* Sets an option of a plan for `model`, or of a context when that is NULL. */
emfit_error emfit_options_set(emfit_context *context, option_values *values,
                              const model_description *model, const char *name, const char *text);
const char *emfit_option_text(const option_values *values, option_id option);
/* Whether `k` or `covariance` is written as a list or a range. */
bool emfit_option_is_list(option_id option, const char *text);
/* Reads such a list, without repeats, into room for MOST_K values: numbers in rising order, and
 * words in the order given. Returns their count, or 0 if the text is wrong. */
int emfit_option_read_list(option_id option, const char *text, int *values);
/* The word for a value of a choice. */
option_word emfit_option_word(option_id option, int value);
/* The option `limit`; infinite when it is "none". */
double emfit_option_limit(const option_values *values);

/* The one algorithm that has a use for the option, or NULL. */
static inline const char *algorithm_needed_by(option_id option) {
    if (option >= OPTION_NOISE && option <= OPTION_NOISE_KIND)
        return "nem";
    if (option == OPTION_ORDER || option == OPTION_HIDDEN)
        return "sage";
    return option == OPTION_SPLIT ? "em" : NULL;
}

#endif
