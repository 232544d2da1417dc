/* What the host offers a model that has arrays of its own, such as a design: the caller's options
 * and inputs, and memory for what the model derives from them. */
#ifndef EMFIT_MODELS_SETUP_H
#define EMFIT_MODELS_SETUP_H

#include "kernels/panel.h"
#include "kernels/simulation.h"

typedef struct {
    model_shape shape;
    int64_t rows; /* of each problem, or the option `samples`; -1 if they differ or it is not set */
    bool drawing; /* there are no values: they are to be drawn */

    /* For `prepare`. */
    fit_settings *settings;
    const slot_layout *layout;
    const unsigned char *held; /* a flag per parameter; NULL when none is held */
    bool finds_errors;
    panel_plan panel;
    /* For `prepare_draws` and `bound_variances`: the parameter vector. `supply_truth` finds the
     * earlier blocks there. */
    const double *truth;
    bool draws_in_turn; /* one task must draw all of a problem's rows */

    /* The host's own. */
    emfit_plan *plan;
    shared_parts parts;
    struct scratch_block *scratch;
} model_setup;

/* One of the model's inputs of the kinds EMFIT_INPUT_ARRAY and EMFIT_INPUT_SPARSE. */
typedef struct {
    bool is_bound, is_complex;
    bool per_problem; /* the kernels find it at ARRAY_ROW_INPUT plus its place among the inputs */
    int rank;         /* at most 3 */
    int64_t shape[3]; /* 1 past the rank */
    int64_t count;
    double *values; /* set by emfit_setup_read; row-major, with a complex number as two */
} setup_input;

setup_input emfit_setup_input(const model_setup *setup, const char *name);
/* Copies a shared input, from either memory, into scratch. It refuses values that are not finite.
 * `values` stays NULL if the input is not bound, or is per problem. */
emfit_error emfit_setup_read(model_setup *setup, const char *name, setup_input *input);

/* An option's number, a choice's place among its words, or -1 for a number's word. */
double emfit_setup_number(const model_setup *setup, const char *option);
/* NULL unless the caller set the option. */
const char *emfit_setup_text(const model_setup *setup, const char *option);
/* Reads an option's numbers into scratch. `*count` is 0 unless the caller set it. */
emfit_error emfit_setup_list(model_setup *setup, const char *option, char separator,
                             double **numbers, int *count);

/* Both give zeros that last until the call ends, or NULL after setting the message for
 * EMFIT_ERROR_MEMORY. The kernels find a part as the job's shared[part], on any device. */
void *emfit_setup_scratch(model_setup *setup, size_t count, size_t size);
void *emfit_setup_share(model_setup *setup, int part, size_t count, size_t size);

/* Sets the message, which begins with the input's name or with "option NAME:". */
__attribute__((format(printf, 2, 3))) void emfit_setup_complain(const model_setup *setup,
                                                                const char *format, ...);
#define SETUP_REFUSE(setup, ...) (emfit_setup_complain(setup, __VA_ARGS__), EMFIT_ERROR_ARGUMENT)

#define RETURN_IF_ERROR(call)                                                                      \
    do {                                                                                           \
        const emfit_error error_of_call = (call);                                                  \
        if (error_of_call)                                                                         \
            return error_of_call;                                                                  \
    } while (0)

#endif
