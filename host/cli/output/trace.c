#include "trace.h"

static void declare_columns(table_writer *writer, const result_form *form) {
    declare_column(writer, "id", COLUMN_TEXT);
    declare_column(writer, "iteration", COLUMN_WHOLE);
    declare_column(writer, "loglik", COLUMN_REAL);
    if (find_field(form, "objective") != NO_FIELD)
        declare_column(writer, "objective", COLUMN_REAL);
    declare_parameters(writer, form->parameters);
}

void write_trace(table_writer *writer, const piece *results) {
    if (!has_columns(writer))
        declare_columns(writer, results->form);
    const double *next = results->trace;
    for (size_t problem = 0; problem < results->head.count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        const char *id = piece_id(results, problem, room);
        const size_t rows = count_trace_rows(results->fields[FIELD_STATUS][problem],
                                             results->fields[FIELD_ITERATIONS][problem]);
        for (size_t step = 0; step < rows; step++) {
            write_text(writer, id);
            write_number(writer, (double)step);
            for (size_t i = 0; i < results->form->trace_width; i++)
                write_number(writer, *next++);
            write_row_end(writer);
        }
    }
}
