#include "commands.h"
#include "input/parameter_text.h"
#include "output/csv_writer.h"
#include "output/digest.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/run_outputs.h"
#include "study_table.h"

#include <unistd.h>

typedef struct {
    csv_writer writer;
    bool has_header;
} table_writer;

static int write_rows(void *user, const emfit_table *rows) {
    table_writer *to = user;
    const int columns = rows->text_columns + rows->number_columns;
    if (!to->has_header) {
        for (int column = 0; column < columns; column++)
            write_text(&to->writer, rows->names[column]);
        write_row_end(&to->writer);
        to->has_header = true;
    }
    /* The library counts replicates from 0, and the command from 1. */
    const int replicate = number_column(rows, "replicate");
    for (int64_t row = 0; row < rows->rows; row++) {
        for (int column = 0; column < rows->text_columns; column++)
            write_text(&to->writer, text_at(rows, row, column));
        for (int column = 0; column < rows->number_columns; column++) {
            const double value = number_at(rows, row, column);
            write_number(&to->writer, column == replicate ? value + 1 : value);
        }
        write_row_end(&to->writer);
    }
    return 0;
}

exit_code run_study(const invocation *run) {
    const run_outputs outputs = open_outputs(run);
    load_parameter_texts(run);

    table_writer saved = {.writer.output = outputs.details},
                 results = {.writer.output = outputs.results};
    const emfit_table *summary = NULL;
    const bool rows_on_screen = outputs.details && isatty(fileno(outputs.details->stream));
    progress_configure(is_quiet(run) || rows_on_screen ? NULL : "Studying", 0);
    progress_begin(run->context, 0);
    const emfit_error error =
        emfit_study(run->plan, outputs.details ? write_rows : NULL, &saved, &summary);
    progress_end();
    check(run, error);

    const int64_t fits = sum_of_column(summary, "replicates");
    const run_facts facts = {describe_plan(run), emfit_plan_device(run->plan), .problems = fits};
    if (outputs.record)
        write_record(outputs.record, run, facts);
    write_rows(&results, summary);
    output_commit_all();

    if (!is_quiet(run)) {
        print_digest(run, summary);
        output_report_all();
    }
    return judge_fits(run, fits - sum_of_column(summary, "converged"), fits, "fit");
}
