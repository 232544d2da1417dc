/* Reads the options `fix` and `weights` into a flag for each parameter, and counts the free ones.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"

static unsigned char *flag_of(const emfit_plan *plan, int block, int column) {
    const resolved_plan *resolved = &plan->resolved;
    const block_index index = emfit_column_index(&resolved->blocks[block], column);
    return resolved->held + plan->model->locate(resolved->shape, block, index);
}

static int count_held(const emfit_plan *plan, int block, int first, int count) {
    int held = 0;
    for (int column = first; column < first + count; column++)
        held += *flag_of(plan, block, column);
    return held;
}

bool emfit_block_is_held(const emfit_plan *plan, int block) {
    return plan->resolved.held &&
           count_held(plan, block, 0, emfit_block_columns(&plan->resolved.blocks[block])) > 0;
}

bool emfit_holds_labels(const emfit_plan *plan) {
    for (int block = 0; plan->resolved.holds_by_name && block < plan->resolved.block_count;
         block++) {
        if (plan->resolved.blocks[block].shape.component_axes && emfit_block_is_held(plan, block))
            return true;
    }
    return false;
}

typedef struct {
    int block, first, count;
} column_range;

/* The columns that `name` means: "mean", "mean_2" or "mean_2_cd4". None if it is not a name, and a
 * negative count when memory runs out. Long lists come in order, so it looks past `last` first. */
static column_range find_columns(emfit_plan *plan, text_span name, column_range last) {
    const char *end = name.start + name.length, *joint = name.start;
    while (joint + 1 < end && !(joint[0] == '_' && isdigit((unsigned char)joint[1])))
        joint++;
    joint = joint + 1 < end ? joint : NULL;
    const text_span stem = {name.start, (int)((joint ? joint : end) - name.start)};
    const column_range none = {0, 0, 0};
    const int found = emfit_block_find(&plan->resolved, stem);
    if (found < 0 || plan->resolved.blocks[found].derived)
        return none;
    const block_description *block = &plan->resolved.blocks[found];
    const int components = block->shape.length[0], each = emfit_columns_per_component(block);
    if (!joint)
        return (column_range){found, 0, emfit_block_columns(block)};

    const int group = block->shape.group > 1 ? block->shape.group : 1;
    char *after;
    const long number = strtol(joint + 1, &after, 10);
    if (block->rank == 0 || number < 1 || number > components / group)
        return none;
    const int first = (int)(number - 1) * group * each;
    if (after == end)
        return (column_range){found, first, group * each};
    const long member = group > 1 && *after == '_' ? strtol(after + 1, &after, 10) : 0;
    if (after == end && member >= 1 && member <= group)
        return (column_range){found, first + (int)(member - 1) * each, each};
    for (int tried = 0; tried < group * each; tried++) {
        const int column = first + (last.first + last.count + tried) % (group * each);
        const char *own = emfit_column_name(plan, block, emfit_column_index(block, column));
        if (!own || emfit_span_is(name, own))
            return (column_range){found, column, own ? 1 : -1};
    }
    return none;
}

static emfit_error refuse_name(emfit_plan *plan, text_span name) {
    suggestion best = emfit_suggestion_for(name);
    for (int block = 0; block < plan->resolved.block_count; block++)
        emfit_consider(&best, emfit_span(plan->resolved.blocks[block].name));
    return REFUSE(plan->context, "option fix: '%.*s' is no block or parameter of this model%s",
                  name.length, name.start, best.advice);
}

static emfit_error check_matrices(emfit_plan *plan, int index) {
    const block_description *block = &plan->resolved.blocks[index];
    const int each = emfit_columns_per_component(block);
    for (int k = 0; block->symmetric && k < block->shape.length[0]; k++) {
        if (count_held(plan, index, k * each, each) % each != 0)
            return REFUSE(plan->context, "option fix: a matrix is held only as a whole, as %s_%d",
                          block->name, k + 1);
    }
    return EMFIT_OK;
}

static void count_free_parameters(emfit_plan *plan) {
    resolved_plan *resolved = &plan->resolved;
    for (int i = 0; resolved->held && i < resolved->parameter_count; i++)
        resolved->free_parameters -= resolved->held[i];
    for (int block = 0; block < resolved->block_count; block++) {
        const block_shape *shape = &resolved->blocks[block].shape;
        for (int first = 0; shape->simplex && first < block_size(shape); first += shape->simplex) {
            if (!resolved->held || count_held(plan, block, first, shape->simplex) < shape->simplex)
                resolved->free_parameters--;
        }
    }
}

static emfit_error hold_equal_weights(emfit_plan *plan) {
    const int block = emfit_block_find(&plan->resolved, emfit_span("weight"));
    if (emfit_block_is_held(plan, block))
        return REFUSE(plan->context, "option fix: the weights are equal, so none can be held");
    for (int k = 0; k < plan->resolved.shape.components; k++)
        *flag_of(plan, block, k) = 1;
    return EMFIT_OK;
}

emfit_error emfit_held_read(emfit_plan *plan) {
    resolved_plan *resolved = &plan->resolved;
    const char *rest = emfit_option_text(&plan->options, OPTION_FIX);
    const bool equal_weights = plan->options.number[OPTION_WEIGHTS] == WEIGHTS_EQUAL;
    resolved->holds_by_name = *rest;
    if (*rest || equal_weights) {
        resolved->held = calloc(resolved->parameter_count, 1);
        if (!resolved->held)
            return emfit_out_of_memory(plan->context);
    }
    column_range range = {0};
    for (text_span name; resolved->holds_by_name && emfit_next_item(&rest, ',', &name);) {
        range = find_columns(plan, name, range);
        if (range.count <= 0)
            return range.count ? EMFIT_ERROR_MEMORY : refuse_name(plan, name);
        for (int column = range.first; column < range.first + range.count; column++)
            *flag_of(plan, range.block, column) = 1;
    }
    for (int block = 0; resolved->held && block < resolved->block_count; block++)
        RETURN_IF_ERROR(check_matrices(plan, block));
    if (equal_weights)
        RETURN_IF_ERROR(hold_equal_weights(plan));
    count_free_parameters(plan);
    return EMFIT_OK;
}
