#include "candidates.h"

static void declare_columns(table_writer *writer, const field_list *columns, int status) {
    declare_column(writer, "id", COLUMN_TEXT);
    for (size_t i = 0; i < columns->names.count; i++) {
        const char *name = columns->names.items[i];
        declare_column(writer, name,
                       columns->first + (int)i == status ? COLUMN_TEXT : kind_of_report(name));
    }
    declare_column(writer, "chosen", COLUMN_WHOLE);
    declare_column(writer, "model", COLUMN_TEXT);
    declare_column(writer, "reason", COLUMN_TEXT);
}

void write_candidates(table_writer *writer, const piece *results) {
    const result_form *form = results->form;
    const field_list *columns = &form->table;
    const int status = find_field(form, "candidate_status");
    const name_list models = form->candidates;
    if (!has_columns(writer))
        declare_columns(writer, columns, status);
    for (size_t row = 0; row < results->head.count * models.count; row++) {
        const size_t problem = row / models.count, candidate = row % models.count;
        char room[NUMBER_TEXT_SIZE];
        write_text(writer, piece_id(results, problem, room));
        for (size_t i = 0; i < columns->names.count; i++) {
            const int field = columns->first + (int)i;
            if (field == status)
                write_text(writer, emfit_status_name((int)results->fields[field][row]));
            else
                write_number(writer, results->fields[field][row]);
        }
        write_number(writer, results->fields[form->candidate][problem] == (double)candidate);
        write_text(writer, models.items[candidate]);
        write_text(writer, results->candidate_reasons.items[row]);
        write_row_end(writer);
    }
}
