/* A plan's parameters: the columns of a result, and the arrays that hold them. */
#ifndef EMFIT_CLI_PARAMETERS_H
#define EMFIT_CLI_PARAMETERS_H

#include "invocation.h"

typedef struct {
    const char *name;
    emfit_array whole; /* as the plan describes it for the whole batch */
    size_t size;       /* its elements in one problem */
} parameter_block;

typedef struct {
    const char *name;
    size_t block, offset, mirror;
    bool derived; /* it follows from the others, so no start has it */
} parameter_column;

typedef struct {
    parameter_block *blocks;
    parameter_column *columns;
    size_t block_count, column_count;
} parameter_set;

/* Columns that go with a parameter's: mean_1_se is from the output se_mean. */
enum { COMPANION_SE, COMPANION_LOW, COMPANION_HIGH, COMPANION_COUNT };
extern const char *const COMPANIONS[COMPANION_COUNT];

/* The plan must have its values bound. The result lasts until the command exits. */
parameter_set describe_parameters(const invocation *run);

#endif
