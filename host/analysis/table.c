#include "host/analysis/table.h"

#include <stdlib.h>
#include <string.h>

table_builder emfit_table_begin(int64_t rows, int text_columns, int number_columns,
                                size_t text_bytes) {
    const size_t names = text_columns + number_columns, texts = rows * text_columns,
                 numbers = rows * number_columns;
    table_builder builder = {.table = calloc(1, sizeof(emfit_table) + numbers * sizeof(double) +
                                                    (names + texts) * sizeof(char *) + text_bytes)};
    if (!builder.table)
        return builder;
    builder.numbers = (double *)(builder.table + 1);
    builder.names = (const char **)(builder.numbers + numbers);
    builder.texts = builder.names + names;
    builder.spare = (char *)(builder.texts + texts);
    *builder.table = (emfit_table){rows,          text_columns,  number_columns,
                                   builder.names, builder.texts, builder.numbers};
    return builder;
}

const char *emfit_table_copy(table_builder *builder, const char *text, const char *suffix) {
    const char *copy = builder->spare;
    builder->spare = stpcpy(stpcpy(builder->spare, text), suffix) + 1;
    return copy;
}
