#include "parameters.h"

#include <string.h>

const char *const COMPANIONS[COMPANION_COUNT] = {"se", "lo", "hi"};

/* Adds the block when it is new. */
static size_t find_block(parameter_set *set, const invocation *run, const char *name) {
    for (size_t i = 0; i < set->block_count; i++)
        if (strcmp(set->blocks[i].name, name) == 0)
            return i;
    parameter_block *blocks = lasting_zeros(set->block_count + 1, sizeof *blocks);
    for (size_t i = 0; i < set->block_count; i++)
        blocks[i] = set->blocks[i];
    parameter_block *block = &blocks[set->block_count];
    *block = (parameter_block){lasting_copy(name), {.size = sizeof(emfit_array)}, 1};
    check(run, emfit_plan_describe(run->plan, block->name, &block->whole));
    for (int axis = 1; axis < block->whole.rank; axis++)
        block->size *= (size_t)block->whole.shape[axis];
    set->blocks = blocks;
    return set->block_count++;
}

parameter_set describe_parameters(const invocation *run) {
    int64_t count = 0;
    check(run, emfit_plan_column_count(run->plan, &count));
    parameter_set set = {.columns = lasting_zeros((size_t)count, sizeof(parameter_column)),
                         .column_count = (size_t)count};
    for (int64_t i = 0; i < count; i++) {
        emfit_column column;
        check(run, emfit_plan_column(run->plan, i, &column));
        const char *name = lasting_copy(column.name);
        set.columns[i] =
            (parameter_column){name, find_block(&set, run, column.block), (size_t)column.offset,
                               (size_t)column.mirror, column.derived != 0};
    }
    return set;
}
