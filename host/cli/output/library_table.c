#include "library_table.h"

#include "study_table.h"

#include <stdlib.h>
#include <string.h>

/* The name without its indices: mean_2_x1_bias is in mean_bias. The caller frees the result. */
static char *block_of(const char *name) {
    char *const block = allocate_zeros(strlen(name) + 1, 1), *end = block;
    while (*name) {
        const size_t length = 1 + strcspn(name + 1, "_"), prefix = name[1] == 'x' ? 2 : 1;
        const bool is_index = *name == '_' && length > prefix &&
                              prefix + strspn(name + prefix, "0123456789") == length;
        if (!is_index)
            end = mempcpy(end, name, length);
        name += length;
    }
    return block;
}

static void declare_columns(table_writer *writer, const emfit_table *rows) {
    for (int column = 0; column < rows->text_columns; column++)
        declare_column(writer, rows->names[column], COLUMN_TEXT);
    for (int column = 0; column < rows->number_columns; column++) {
        const char *name = rows->names[rows->text_columns + column];
        char *block = block_of(name);
        declare_in_block(writer, block, name, kind_of_report(name));
        free(block);
    }
}

int write_table_rows(void *user, const emfit_table *rows) {
    table_writer *writer = user;
    if (!has_columns(writer))
        declare_columns(writer, rows);
    /* The library counts replicates from 0, and the command from 1. */
    const int replicate = number_column(rows, "replicate");
    for (int64_t row = 0; row < rows->rows; row++) {
        for (int column = 0; column < rows->text_columns; column++)
            write_text(writer, text_at(rows, row, column));
        for (int column = 0; column < rows->number_columns; column++) {
            const double value = number_at(rows, row, column);
            write_number(writer, column == replicate ? value + 1 : value);
        }
        write_row_end(writer);
    }
    return 0;
}

void write_whole_table(const output_file *output, const emfit_table *rows) {
    table_writer *writer = table_writer_open(output);
    write_table_rows(writer, rows);
    table_writer_finish(writer);
}
