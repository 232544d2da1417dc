#include "results.h"

#include "table_writer.h"

#include <string.h>

static const double *companion_of(const fit_results *results, int kind, size_t block) {
    return results->companions[kind] ? results->companions[kind][block] : NULL;
}

/* `missing` depends on the data, so it follows the parameters, whose places depend only on the
 * options. */
static void declare_columns(table_writer *writer, const parameter_set *set,
                            const fit_results *results) {
    declare_column(writer, "id", COLUMN_TEXT);
    declare_column(writer, "status", COLUMN_TEXT);
    declare_column(writer, "n", COLUMN_REAL);
    declare_column(writer, "iterations", COLUMN_WHOLE);
    declare_column(writer, "loglik", COLUMN_REAL);
    declare_column(writer, "bic", COLUMN_REAL);
    for (size_t i = 0; i < results->reports.names.count; i++) {
        const char *name = results->reports.names.items[i];
        declare_column(writer, name,
                       strcmp(name, "se_status") == 0 ? COLUMN_TEXT : kind_of_report(name));
    }
    for (const parameter_column *column = set->columns; column < set->columns + set->column_count;
         column++) {
        const char *block = set->blocks[column->block].name;
        declare_in_block(writer, block, column->name, COLUMN_REAL);
        for (int kind = 0; kind < COMPANION_COUNT; kind++)
            if (companion_of(results, kind, column->block))
                declare_in_block(writer, lasting_text("%s_%s", block, COMPANIONS[kind]),
                                 lasting_text("%s_%s", column->name, COMPANIONS[kind]),
                                 COLUMN_REAL);
    }
    if (results->convergence_rate)
        declare_column(writer, "convergence_rate", COLUMN_REAL);
    if (results->missing)
        declare_column(writer, "missing", COLUMN_WHOLE);
    declare_column(writer, "model", COLUMN_TEXT);
    declare_column(writer, "reason", COLUMN_TEXT);
}

static void write_estimates(table_writer *writer, const parameter_set *set,
                            const fit_results *results, size_t problem) {
    for (const parameter_column *column = set->columns; column < set->columns + set->column_count;
         column++) {
        const size_t place = problem * set->blocks[column->block].size + column->offset;
        write_number(writer, results->blocks[column->block][place]);
        for (int kind = 0; kind < COMPANION_COUNT; kind++)
            if (companion_of(results, kind, column->block))
                write_number(writer, companion_of(results, kind, column->block)[place]);
    }
}

void write_results(const output_file *output, const fit_job *job, const fit_results *results) {
    const double *se_status = find_output(&results->reports, "se_status");
    const name_list se_statuses = plan_lines(job->run, "se_statuses");
    table_writer *writer = table_writer_open(output);
    declare_columns(writer, &job->parameters, results);
    for (size_t problem = 0; problem < results->count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        write_text(writer, batch_id(&job->problems, problem, room));
        write_text(writer, emfit_status_name(results->status[problem]));
        write_number(writer, results->n[problem]);
        write_number(writer, results->iterations[problem]);
        write_number(writer, results->loglik[problem]);
        write_number(writer, results->bic[problem]);
        for (size_t i = 0; i < results->reports.names.count; i++) {
            const double *values = results->reports.values[i];
            if (values == se_status)
                write_text(writer, se_statuses.items[(size_t)values[problem]]);
            else
                write_number(writer, values[problem]);
        }
        write_estimates(writer, &job->parameters, results, problem);
        if (results->convergence_rate)
            write_number(writer, results->convergence_rate[problem]);
        if (results->missing)
            write_number(writer, results->missing[problem]);
        const int candidate = results->candidate ? results->candidate[problem] : 0;
        write_text(writer, results->models.items[candidate > 0 ? candidate : 0]);
        write_text(writer, reason_of(job, results, problem));
        write_row_end(writer);
    }
    table_writer_finish(writer);
}
