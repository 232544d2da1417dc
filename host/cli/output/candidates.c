#include "candidates.h"

#include "csv_writer.h"

void write_candidates(const output_file *output, const fit_job *job, const fit_results *results) {
    const output_list *columns = &results->table;
    const double *status = find_output(columns, "status");
    const name_list models = plan_lines(job->run, "candidates");
    csv_writer writer = {.output = output};
    write_text(&writer, "id");
    for (size_t i = 0; i < columns->names.count; i++)
        write_text(&writer, columns->names.items[i]);
    write_text(&writer, "chosen");
    write_text(&writer, "model");
    write_text(&writer, "reason");
    write_row_end(&writer);

    for (size_t row = 0; row < results->count * models.count; row++) {
        const size_t problem = row / models.count, candidate = row % models.count;
        char room[NUMBER_TEXT_SIZE];
        write_text(&writer, batch_id(&job->problems, problem, room));
        for (size_t i = 0; i < columns->names.count; i++) {
            if (columns->values[i] == status)
                write_text(&writer, emfit_status_name((int)status[row]));
            else
                write_number(&writer, columns->values[i][row]);
        }
        write_number(&writer, results->candidate[problem] == (int32_t)candidate);
        write_text(&writer, models.items[candidate]);
        write_text(&writer, emfit_plan_reason(job->run->plan, results->table_reason[row],
                                              results->table_reason_feature[row]));
        write_row_end(&writer);
    }
}
