/* emfit_study, and the calls that measure a study and fit a part of it. */
#include <math.h>
#include <stdlib.h>

#include "host/analysis/batches.h"
#include "host/backends/slots.h"

/* `numbers` and `rows` have room for a batch. */
static emfit_error fit_and_add(study_run *run, double *numbers, const table_builder *rows,
                               emfit_row_sink sink, void *user) {
    study_state *study = &run->study;
    emfit_plan *plan = study->plan;
    while (study->tallied < study->replicates) {
        const int64_t count = min_int64(run->batch, study->replicates - study->tallied);
        RETURN_IF_ERROR(emfit_batches_fit(run, (problem_range){study->tallied, count}, numbers));
        RETURN_IF_ERROR(emfit_study_add(study, plan->context, count, numbers));
        if (!sink)
            continue;
        emfit_study_fill_rows(study, count, numbers, rows);
        if (sink(user, rows->table))
            return FAIL(plan->context, EMFIT_ERROR_CANCELLED, "the call was cancelled");
    }
    plan->summary = emfit_study_summary(study);
    return plan->summary ? emfit_batch_end(&run->progress) : emfit_out_of_memory(plan->context);
}

static emfit_error run_study(emfit_plan *plan, emfit_row_sink sink, void *user) {
    free(plan->summary);
    plan->summary = NULL;
    study_run run;
    emfit_error error = emfit_batches_begin(&run, plan, true, INT64_MAX);
    if (!error) {
        double *numbers = malloc(sizeof *numbers * run.batch * run.study.numbers);
        const table_builder rows = emfit_study_begin_rows(&run.study, sink ? run.batch : 0);
        error = numbers && rows.table ? fit_and_add(&run, numbers, &rows, sink, user)
                                      : emfit_out_of_memory(plan->context);
        free(numbers);
        free(rows.table);
    }
    emfit_batches_free(&run);
    return error;
}

emfit_error emfit_study(emfit_plan *plan, emfit_row_sink sink, void *user,
                        const emfit_table **summary) {
    if (!summary)
        return plan ? REFUSE(plan->context, "emfit_study: the summary is NULL")
                    : EMFIT_ERROR_ARGUMENT;
    *summary = NULL;
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_STUDY));
    emfit_relay_sink(plan->context, &sink, &user);
    RETURN_IF_ERROR(emfit_leave(plan, run_study(plan, sink, user)));
    *summary = plan->summary;
    return EMFIT_OK;
}

emfit_error emfit_study_measure(emfit_plan *plan, emfit_study_size *size) {
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_STUDY));
    if (!size)
        return emfit_leave(plan, REFUSE(plan->context, "emfit_study_measure: the size is NULL"));
    study_run run;
    const emfit_error error = emfit_batches_begin(&run, plan, false, INT64_MAX);
    if (!error)
        *size = (emfit_study_size){run.study.replicates, run.study.numbers, run.least_batch};
    emfit_batches_free(&run);
    return emfit_leave(plan, error);
}

static emfit_error fit_part(study_run *run, problem_range part, double *numbers) {
    emfit_context *context = run->study.plan->context;
    const long long replicates = run->study.replicates;
    if (part.first < 0 || part.count < 0 || part.count > replicates - part.first)
        return REFUSE(
            context,
            "emfit_study_part: %lld replicates from %lld on are not among the study's %lld",
            (long long)part.count, (long long)part.first, replicates);
    if (part.count > 0 && !numbers)
        return REFUSE(context, "emfit_study_part: the numbers are NULL");
    const emfit_error error = emfit_batches_fit(run, part, numbers);
    /* So that no tally takes a part that was not finished. */
    for (int64_t i = 0; error && i < part.count * run->study.numbers; i++)
        numbers[i] = NAN;
    RETURN_IF_ERROR(error);
    if (context->progress)
        context->progress(context->progress_user, run->done, run->progress.problems);
    return EMFIT_OK;
}

emfit_error emfit_study_part(emfit_plan *plan, int64_t first_replicate, int64_t count,
                             double *numbers) {
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_STUDY));
    study_run run;
    emfit_error error = emfit_batches_begin(&run, plan, false, count > 0 ? count : 1);
    if (!error)
        error = fit_part(&run, (problem_range){first_replicate, count}, numbers);
    emfit_batches_free(&run);
    return emfit_leave(plan, error);
}
