#include "table_writer.h"

#include "study_table.h"

int write_table_rows(void *user, const emfit_table *rows) {
    table_writer *to = user;
    const int columns = rows->text_columns + rows->number_columns;
    if (!to->has_header) {
        for (int column = 0; column < columns; column++)
            write_text(&to->csv, rows->names[column]);
        write_row_end(&to->csv);
        to->has_header = true;
    }
    /* The library counts replicates from 0, and the command from 1. */
    const int replicate = number_column(rows, "replicate");
    for (int64_t row = 0; row < rows->rows; row++) {
        for (int column = 0; column < rows->text_columns; column++)
            write_text(&to->csv, text_at(rows, row, column));
        for (int column = 0; column < rows->number_columns; column++) {
            const double value = number_at(rows, row, column);
            write_number(&to->csv, column == replicate ? value + 1 : value);
        }
        write_row_end(&to->csv);
    }
    return 0;
}
