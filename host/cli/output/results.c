#include "results.h"

#include "csv_writer.h"

static const double *companion_of(const fit_results *results, int kind, size_t block) {
    return results->companions[kind] ? results->companions[kind][block] : NULL;
}

/* `missing` depends on the data, so it follows the parameters, whose places depend only on the
 * options. */
static void write_header(csv_writer *writer, const parameter_set *set, const fit_results *results) {
    static const char *const leading[] = {"id", "status", "n", "iterations", "loglik", "bic"};
    for (size_t i = 0; i < LENGTH(leading); i++)
        write_text(writer, leading[i]);
    for (size_t i = 0; i < results->reports.names.count; i++)
        write_text(writer, results->reports.names.items[i]);
    for (const parameter_column *column = set->columns; column < set->columns + set->column_count;
         column++) {
        write_text(writer, column->name);
        for (int kind = 0; kind < COMPANION_COUNT; kind++)
            if (companion_of(results, kind, column->block))
                write_text(writer, lasting_text("%s_%s", column->name, COMPANIONS[kind]));
    }
    if (results->convergence_rate)
        write_text(writer, "convergence_rate");
    if (results->missing)
        write_text(writer, "missing");
    write_text(writer, "model");
    write_text(writer, "reason");
    write_row_end(writer);
}

static void write_estimates(csv_writer *writer, const parameter_set *set,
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
    csv_writer writer = {.output = output};
    write_header(&writer, &job->parameters, results);
    for (size_t problem = 0; problem < results->count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        write_text(&writer, batch_id(&job->problems, problem, room));
        write_text(&writer, emfit_status_name(results->status[problem]));
        write_number(&writer, results->n[problem]);
        write_number(&writer, results->iterations[problem]);
        write_number(&writer, results->loglik[problem]);
        write_number(&writer, results->bic[problem]);
        for (size_t i = 0; i < results->reports.names.count; i++) {
            const double *values = results->reports.values[i];
            if (values == se_status)
                write_text(&writer, se_statuses.items[(size_t)values[problem]]);
            else
                write_number(&writer, values[problem]);
        }
        write_estimates(&writer, &job->parameters, results, problem);
        if (results->convergence_rate)
            write_number(&writer, results->convergence_rate[problem]);
        if (results->missing)
            write_number(&writer, results->missing[problem]);
        const int candidate = results->candidate ? results->candidate[problem] : 0;
        write_text(&writer, results->models.items[candidate > 0 ? candidate : 0]);
        write_text(&writer, reason_of(job, results, problem));
        write_row_end(&writer);
    }
}
