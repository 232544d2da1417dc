#include "results.h"

#include <string.h>

bool has_missing_values(const piece *results, size_t problem) {
    return results->fields[FIELD_MISSING][problem] > 0 &&
           results->fields[FIELD_STATUS][problem] != EMFIT_BAD_INPUT;
}

/* `missing` depends on the data, so it follows the parameters, whose places depend only on the
 * options. */
static void declare_columns(table_writer *writer, const result_form *form, bool shows_missing) {
    const parameter_set *set = form->parameters;
    declare_column(writer, "id", COLUMN_TEXT);
    declare_column(writer, "status", COLUMN_TEXT);
    declare_column(writer, "n", COLUMN_REAL);
    declare_column(writer, "iterations", COLUMN_WHOLE);
    declare_column(writer, "loglik", COLUMN_REAL);
    declare_column(writer, "bic", COLUMN_REAL);
    for (size_t i = 0; i < form->reports.names.count; i++) {
        const char *name = form->reports.names.items[i];
        declare_column(writer, name,
                       strcmp(name, "se_status") == 0 ? COLUMN_TEXT : kind_of_report(name));
    }
    for (const parameter_column *column = set->columns; column < set->columns + set->column_count;
         column++) {
        const char *block = set->blocks[column->block].name;
        declare_in_block(writer, block, column->name, COLUMN_REAL);
        for (int kind = 0; kind < COMPANION_COUNT; kind++)
            if (form->companions[kind][column->block] != NO_FIELD)
                declare_in_block(writer, lasting_text("%s_%s", block, COMPANIONS[kind]),
                                 lasting_text("%s_%s", column->name, COMPANIONS[kind]),
                                 COLUMN_REAL);
    }
    if (form->convergence_rate != NO_FIELD)
        declare_column(writer, "convergence_rate", COLUMN_REAL);
    if (shows_missing)
        declare_column(writer, "missing", COLUMN_WHOLE);
    declare_column(writer, "model", COLUMN_TEXT);
    declare_column(writer, "reason", COLUMN_TEXT);
}

static void write_field(table_writer *writer, const piece *results, int field, size_t place) {
    if (field != NO_FIELD)
        write_number(writer, results->fields[field][place]);
}

static void write_estimates(table_writer *writer, const piece *results, size_t problem) {
    const result_form *form = results->form;
    const parameter_set *set = form->parameters;
    for (const parameter_column *column = set->columns; column < set->columns + set->column_count;
         column++) {
        const size_t place = problem * set->blocks[column->block].size + column->offset;
        write_field(writer, results, form->blocks[column->block], place);
        for (int kind = 0; kind < COMPANION_COUNT; kind++)
            write_field(writer, results, form->companions[kind][column->block], place);
    }
}

void write_results(table_writer *writer, const piece *results, bool shows_missing) {
    const result_form *form = results->form;
    const int se_status = find_field(form, "se_status");
    const double *candidates = piece_field(results, form->candidate);
    if (!has_columns(writer))
        declare_columns(writer, form, shows_missing);
    for (size_t problem = 0; problem < results->head.count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        write_text(writer, piece_id(results, problem, room));
        write_text(writer, emfit_status_name((int)results->fields[FIELD_STATUS][problem]));
        for (int field = FIELD_N; field <= FIELD_BIC; field++)
            write_field(writer, results, field, problem);
        for (size_t i = 0; i < form->reports.names.count; i++) {
            const int field = form->reports.first + (int)i;
            const double value = results->fields[field][problem];
            if (field == se_status)
                write_text(writer, form->se_statuses.items[(size_t)value]);
            else
                write_number(writer, value);
        }
        write_estimates(writer, results, problem);
        write_field(writer, results, form->convergence_rate, problem);
        write_field(writer, results, shows_missing ? FIELD_MISSING : NO_FIELD, problem);
        const double candidate = candidates ? candidates[problem] : 0;
        write_text(writer, form->models.items[candidate > 0 ? (size_t)candidate : 0]);
        write_text(writer, results->reasons.items[problem]);
        write_row_end(writer);
    }
}
