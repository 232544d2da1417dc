/* Makes an emfit_table that holds its own names, texts and numbers, and that free() releases. */
#ifndef EMFIT_ANALYSIS_TABLE_H
#define EMFIT_ANALYSIS_TABLE_H

#include "emfit.h"

typedef struct {
    emfit_table *table;
    const char **names, **texts;
    double *numbers;
    char *spare; /* for the copies of texts */
} table_builder;

/* `text_bytes` is room for all that emfit_table_copy will be given. `table` is NULL when memory
 * runs out. */
table_builder emfit_table_begin(int64_t rows, int text_columns, int number_columns,
                                size_t text_bytes);
/* The two texts joined, in the table's memory. */
const char *emfit_table_copy(table_builder *builder, const char *text, const char *suffix);

#endif
