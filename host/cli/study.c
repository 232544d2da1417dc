#include "commands.h"
#include "input/parameter_text.h"
#include "output/digest.h"
#include "output/library_table.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/run_outputs.h"
#include "study_table.h"

exit_code run_study(const invocation *run) {
    const run_outputs outputs = open_outputs(run);
    invocation_read_arrays(run);
    load_parameter_texts(run);

    table_writer *saved = outputs.details ? table_writer_open(outputs.details) : NULL;
    const emfit_table *summary = NULL;
    progress_configure(shows_bar_beside(run, outputs.details) ? "Studying" : NULL, 0);
    progress_begin(run->context, 0);
    const emfit_error error =
        emfit_study(run->plan, saved ? write_table_rows : NULL, saved, &summary);
    progress_end();
    check(run, error);
    if (saved)
        table_writer_finish(saved);
    write_whole_table(outputs.results, summary);

    const int64_t fits = sum_of_column(summary, "replicates");
    const run_facts facts = {describe_plan(run), emfit_plan_device(run->plan), .problems = fits};
    if (outputs.record)
        write_record(outputs.record, run, facts);
    output_commit_all();

    if (!is_quiet(run)) {
        print_digest(run, summary);
        output_report_all();
    }
    return judge_fits(run, fits - sum_of_column(summary, "converged"), fits, "fit");
}
