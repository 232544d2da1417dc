/* emfit study. A unit of work is a replicate, and each rank claims a part of them at a time. */
#include "commands.h"
#include "input/parameter_text.h"
#include "output/digest.h"
#include "output/library_table.h"
#include "output/progress.h"
#include "output/record.h"
#include "ranks/placement.h"
#include "ranks/units.h"
#include "study_ledger.h"
#include "study_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A short part is little to lose or to wait for. But one that leaves the device idle is slow, so a
 * part may take longer in order to fill it. */
static const double USUAL_SECONDS = 1, MOST_SECONDS = 30, MOST_BYTES = 32 << 20;
/* In parts that just fill the device. The first is short, since the speed is unknown. A long one
 * loses less while its slowest fits finish. */
static const double FIRST_LENGTH = 1.0 / 64, LONGEST_LENGTH = 64;

/* `speed` is in replicates a second, or 0 at first. About `left` are unclaimed. */
static int64_t part_length(emfit_study_size size, double speed, int64_t left) {
    const double ranks = this_rank()->count, filling = (double)size.least_part;
    const double affordable = MOST_BYTES / sizeof(double) / (double)size.numbers;
    double length = fmin(speed * USUAL_SECONDS, fmin(LONGEST_LENGTH * filling, affordable));
    /* Parts shrink towards the end, so that the ranks finish together. */
    if (ranks > 1)
        length = fmin(length, (double)left / (3 * ranks));
    length = fmax(length, fmax(fmin(filling, speed * MOST_SECONDS), FIRST_LENGTH * filling));
    return (int64_t)ceil(fmin(length, (double)size.replicates / ranks));
}

static void fit_parts(const invocation *run) {
    emfit_study_size size;
    check(run, emfit_study_measure(run->plan, &size));
    int64_t left = size.replicates;
    for (double speed = 0;;) {
        const int64_t length = part_length(size, speed, left), first = units_claim(length);
        if (first >= size.replicates)
            return;
        const int64_t count = length < size.replicates - first ? length : size.replicates - first;
        const size_t total = (size_t)(count * size.numbers);
        double *numbers = allocate_zeros(total, sizeof *numbers);
        const double began = seconds_now();
        progress_begin(run->context, 0);
        const emfit_error error = emfit_study_part(run->plan, first, count, numbers);
        progress_end();
        check(run, error);
        speed = (double)count / (seconds_now() - began);
        left = size.replicates - first - count;
        units_submit(first, numbers, total * sizeof *numbers);
    }
}

static emfit_table without_seconds(emfit_table summary) {
    const size_t columns = (size_t)summary.number_columns, cells = (size_t)summary.rows * columns;
    double *numbers =
        memcpy(lasting_zeros(cells, sizeof(double)), summary.numbers, cells * sizeof(double));
    for (size_t cell = (size_t)number_column(&summary, "seconds"); cell < cells; cell += columns)
        numbers[cell] = NAN;
    summary.numbers = numbers;
    return summary;
}

static exit_code report(const invocation *run, const run_outputs *outputs, study_ledger *ledger) {
    emfit_table summary = *ledger_summary(ledger);
    if (run->given.own[OPTION_NO_SECONDS])
        summary = without_seconds(summary);
    write_whole_table(outputs->results, &summary);

    const int64_t fits = sum_of_column(&summary, "replicates");
    const run_facts facts = {describe_plan(run), emfit_plan_device(run->plan), .problems = fits};
    if (outputs->record)
        write_record(outputs->record, run, facts);
    output_commit_all();
    checkpoint_finish(ledger->kept);

    if (!is_quiet(run)) {
        print_digest(run, &summary);
        output_report_all();
    }
    return judge_fits(run, fits - sum_of_column(&summary, "converged"), fits, "fit");
}

exit_code run_study(const invocation *run) {
    require_shareable_inputs(run);
    const run_outputs outputs = is_first_rank() ? open_outputs(run) : (run_outputs){0};
    invocation_read_arrays(run);
    load_parameter_texts(run);
    require_same_inputs(run);

    study_ledger ledger = outputs.results ? ledger_open(run, &outputs) : (study_ledger){0};
    use_job_device(run, ledger.kept ? checkpoint_device(ledger.kept) : NULL);
    progress_configure(shows_bar_beside(run, outputs.details) ? "Studying" : NULL, 0);
    units_begin(emfit_tally_count(ledger.tally), ledger_add, &ledger);
    fit_parts(run);
    units_end();
    leave_job_device(run);

    const exit_code code = outputs.results ? report(run, &outputs, &ledger) : EXIT_RAN;
    ledger_close(&ledger);
    return code;
}
