/* The host's side of kernels/models/setup.h. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"

struct scratch_block {
    struct scratch_block *next;
    void *memory;
};

model_setup emfit_setup_begin(emfit_plan *plan) {
    return (model_setup){.shape = plan->resolved.shape,
                         .rows = plan->resolved.ragged ? -1 : plan->resolved.rows,
                         .drawing = !emfit_bound(plan, "values"),
                         .plan = plan};
}

void emfit_setup_rewind(model_setup *setup, const struct scratch_block *kept) {
    while (setup->scratch != kept) {
        struct scratch_block *block = setup->scratch;
        setup->scratch = block->next;
        free(block->memory);
        free(block);
    }
}

void emfit_setup_end(model_setup *setup) {
    emfit_setup_rewind(setup, NULL);
}

void emfit_setup_complain(const model_setup *setup, const char *format, ...) {
    emfit_context *context = setup->plan->context;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
}

/* A model that prepares may call the BLAS on any scratch. Small ones come out of the margin. */
static bool leaves_room_for_blas(const model_setup *setup, size_t bytes) {
    const bool is_small = setup->scratch && bytes < 1 << 20;
    return !setup->plan->model->prepare || is_small || emfit_threads_for_blas(1) > 0;
}

void *emfit_setup_scratch(model_setup *setup, size_t count, size_t size) {
    struct scratch_block *block = malloc(sizeof *block);
    char *memory = count < (PTRDIFF_MAX - MEMORY_ALIGNMENT) / size
                       ? calloc(count * size + MEMORY_ALIGNMENT, 1)
                       : NULL;
    if (!block || !memory || !leaves_room_for_blas(setup, count * size)) {
        free(block);
        free(memory);
        emfit_out_of_memory(setup->plan->context);
        return NULL;
    }
    *block = (struct scratch_block){setup->scratch, memory};
    setup->scratch = block;
    return memory + (align_up((uintptr_t)memory) - (uintptr_t)memory);
}

void *emfit_setup_share(model_setup *setup, int part, size_t count, size_t size) {
    setup->parts.bytes[part] = count * size;
    return setup->parts.data[part] = emfit_setup_scratch(setup, count, size);
}

double emfit_setup_number(const model_setup *setup, const char *option) {
    return setup->plan->options.number[emfit_option_find(option)];
}

const char *emfit_setup_text(const model_setup *setup, const char *option) {
    return setup->plan->options.text[emfit_option_find(option)];
}

emfit_error emfit_setup_list(model_setup *setup, const char *option, char separator,
                             double **numbers, int *count) {
    const char *rest = emfit_setup_text(setup, option);
    *count = 0;
    *numbers = emfit_setup_scratch(setup, rest ? strlen(rest) : 0, sizeof **numbers);
    if (!*numbers)
        return EMFIT_ERROR_MEMORY;
    for (text_span item; rest && emfit_next_item(&rest, separator, &item); ++*count) {
        /* Read alone, so that "0x5" is two numbers where x is the separator. */
        char text[64];
        snprintf(text, sizeof text, "%.*s", item.length, item.start);
        const char *end = emfit_read_number(text, *numbers + *count);
        if (!end || end - text != item.length)
            return SETUP_REFUSE(setup, "option %s: '%s' is not a number", option, text);
    }
    return EMFIT_OK;
}

setup_input emfit_setup_input(const model_setup *setup, const char *name) {
    const emfit_array *array = emfit_bound(setup->plan, name);
    setup_input input = {.shape = {1, 1, 1}};
    if (!array)
        return input;
    input.is_bound = true;
    input.is_complex = is_complex_type(array->type);
    input.per_problem = emfit_is_per_problem(emfit_model_input(setup->plan->model, name), array);
    input.rank = array->rank;
    memcpy(input.shape, array->shape, array->rank * sizeof *input.shape);
    input.count = input.shape[0] * input.shape[1] * input.shape[2];
    return input;
}

static emfit_error copy_part(const model_setup *setup, const batch_array *array, int part,
                             const setup_input *input) {
    const array_view view = input->is_complex ? view_of_part(array->view, part) : array->view;
    double *value = input->values + part;
    for (long long row = 0; row < input->shape[0]; row++) {
        for (long long column = 0; column < input->shape[1]; column++) {
            *value = view_read(&view, row * view.stride[0] + column * view.stride[1]);
            if (!isfinite(*value))
                return SETUP_REFUSE(setup, "%s: row %lld, column %lld is %s", array->name, row + 1,
                                    column + 1, isnan(*value) ? "missing" : "infinite");
            value += 1 + input->is_complex;
        }
    }
    return EMFIT_OK;
}

emfit_error emfit_setup_read(model_setup *setup, const char *name, setup_input *input) {
    *input = emfit_setup_input(setup, name);
    if (!input->is_bound || input->per_problem)
        return EMFIT_OK;
    input->values = emfit_setup_scratch(setup, input->count << input->is_complex, sizeof(double));
    if (!input->values)
        return EMFIT_ERROR_MEMORY;
    const emfit_array *bound = emfit_bound(setup->plan, name);
    batch_array array = {.name = name,
                         .view = {.data = bound->data, .type = bound->type},
                         .length = {input->shape[0], input->shape[1], 1, 1, 1},
                         .on_device = bound->memory == EMFIT_DEVICE && input->count > 0};
    memcpy(array.view.stride, bound->strides, bound->rank * sizeof *bound->strides);
    void *fetched = NULL;
    emfit_error error =
        array.on_device ? emfit_cuda_fetch(setup->plan->context, &array, &fetched) : EMFIT_OK;
    for (int part = 0; !error && part <= input->is_complex; part++)
        error = copy_part(setup, &array, part, input);
    free(fetched);
    return error;
}
