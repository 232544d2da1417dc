#include "candidates.h"

#include "table_writer.h"

void write_candidates(const output_file *output, const fit_job *job, const fit_results *results) {
    const output_list *columns = &results->table;
    const double *status = find_output(columns, "status");
    const name_list models = plan_lines(job->run, "candidates");
    table_writer *writer = table_writer_open(output);
    declare_column(writer, "id", COLUMN_TEXT);
    for (size_t i = 0; i < columns->names.count; i++) {
        const char *name = columns->names.items[i];
        declare_column(writer, name,
                       columns->values[i] == status ? COLUMN_TEXT : kind_of_report(name));
    }
    declare_column(writer, "chosen", COLUMN_WHOLE);
    declare_column(writer, "model", COLUMN_TEXT);
    declare_column(writer, "reason", COLUMN_TEXT);

    for (size_t row = 0; row < results->count * models.count; row++) {
        const size_t problem = row / models.count, candidate = row % models.count;
        char room[NUMBER_TEXT_SIZE];
        write_text(writer, batch_id(&job->problems, problem, room));
        for (size_t i = 0; i < columns->names.count; i++) {
            if (columns->values[i] == status)
                write_text(writer, emfit_status_name((int)status[row]));
            else
                write_number(writer, columns->values[i][row]);
        }
        write_number(writer, results->candidate[problem] == (int32_t)candidate);
        write_text(writer, models.items[candidate]);
        write_text(writer, emfit_plan_reason(job->run->plan, results->table_reason[row],
                                             results->table_reason_feature[row]));
        write_row_end(writer);
    }
    table_writer_finish(writer);
}
