/* A model's distinct parameters as the named columns of a table. */
#include "host/core/plan.h"
#include "kernels/math/packed.h"

int emfit_columns_per_component(const block_description *block) {
    const int *length = block->shape.length;
    return block->symmetric ? packed_size(length[1]) : length[1] * length[2];
}

int emfit_block_columns(const block_description *block) {
    return block->shape.length[0] * emfit_columns_per_component(block);
}

block_index emfit_column_index(const block_description *block, int column) {
    if (!block->symmetric)
        return block_unravel(&block->shape, column);
    const int per_component = emfit_columns_per_component(block), side = block->shape.length[1];
    block_index index = {column / per_component, 0, column % per_component};
    while (index.l >= side) {
        index.j++;
        index.l -= side - index.j;
    }
    return index;
}

emfit_column emfit_column_place(const block_description *block, block_index index) {
    const int *length = block->shape.length;
    emfit_column column = {.block = block->name, .derived = block->derived};
    column.offset = (index.i * length[1] + index.j) * length[2] + index.l;
    column.mirror =
        block->symmetric ? (index.i * length[1] + index.l) * length[2] + index.j : column.offset;
    return column;
}

const char *emfit_column_name(emfit_plan *plan, const block_description *block, block_index index) {
    const int along[BLOCK_RANK] = {index.i, index.j, index.l};
    const char *name = emfit_plan_print(plan, "%s", block->name);
    for (int axis = 0; name && axis < block->rank && axis < BLOCK_RANK; axis++) {
        feature_label label;
        const int group = axis == 0 ? block->shape.group : 0;
        if (group > 1)
            name =
                emfit_plan_print(plan, "%s_%d_%d", name, index.i / group + 1, index.i % group + 1);
        else if (!(block->feature_axes & 1 << axis))
            name = emfit_plan_print(plan, "%s_%d", name, along[axis] + 1);
        else if (count_columns(plan->resolved.shape) > 1)
            name = emfit_plan_print(plan, "%s_%s", name,
                                    emfit_feature_name(plan, along[axis], &label));
    }
    return name;
}

emfit_error emfit_plan_column_count(emfit_plan *plan, int64_t *count) {
    USE_OWN_MODE;
    if (!plan)
        return EMFIT_ERROR_ARGUMENT;
    if (!count)
        return REFUSE(plan->context, "emfit_plan_column_count: the count is NULL");
    RETURN_IF_ERROR(emfit_plan_resolve(plan));
    *count = 0;
    for (int block = 0; block < plan->resolved.block_count; block++)
        *count += emfit_block_columns(&plan->resolved.blocks[block]);
    return EMFIT_OK;
}

emfit_error emfit_plan_column(emfit_plan *plan, int64_t index, emfit_column *column) {
    USE_OWN_MODE;
    int64_t count;
    RETURN_IF_ERROR(emfit_plan_column_count(plan, &count));
    if (!column)
        return REFUSE(plan->context, "emfit_plan_column: the column is NULL");
    if (index < 0 || index >= count)
        return REFUSE(plan->context, "there is no column %lld among %lld", (long long)index,
                      (long long)count);
    const block_description *block = plan->resolved.blocks;
    for (; index >= emfit_block_columns(block); block++)
        index -= emfit_block_columns(block);
    const block_index place = emfit_column_index(block, (int)index);
    *column = emfit_column_place(block, place);
    column->name = emfit_column_name(plan, block, place);
    return column->name ? EMFIT_OK : EMFIT_ERROR_MEMORY;
}
