#include "summary.h"

#include "advice.h"
#include "array.h"
#include "findings.h"
#include "progress.h"

void print_line(const char *label, const char *text) {
    fprintf(stderr, "  %-11s %s\n", label, text);
}

void print_arrays(const invocation *run) {
    for (size_t i = 0; i < run->array_count; i++) {
        const model_array *array = &run->arrays[i];
        const size_t entries = array->sparse.count;
        if (array->is_file)
            print_line("also read",
                       lasting_text("%s (%s, %s%s%s)", array->given,
                                    option_spelling(array->info->name),
                                    array_shape_text(&array->view),
                                    entries ? lasting_text(", %zu entries", entries) : "",
                                    is_per_problem(array) ? ", one for each problem" : ""));
    }
}

static void print_data(const batch *problems) {
    if (problems->columns.count)
        print_line("columns", list_names(problems->columns));
    if (problems->keys.count)
        print_line("ids from", list_names(problems->keys));
    for (size_t i = 0; i < problems->request.input_count; i++)
        print_line("also read",
                   lasting_text("%s (%s)", list_names(problems->inputs[i].columns),
                                option_spelling(problems->request.inputs[i].info->name)));
    if (problems->not_found.count)
        print_line("not found", lasting_text("%s, so not used", list_names(problems->not_found)));
    if (problems->left_out.count)
        print_line("left out",
                   lasting_text("%s (text, row numbers or empty)", list_names(problems->left_out)));
    if (problems->skipped)
        print_line("skipped", lasting_text("%s (titles or comments)", problems->skipped));
}

/* A mixture is the same without an empty row, but a sequence closes up. */
static void print_empty_lines(const fit_job *job) {
    const size_t count = job->problems.request.by_rows ? 0 : job->problems.empty_lines;
    const emfit_input_info *input = NULL;
    for (int i = 0; count && (input = emfit_input_at(job->run->given.model, i)); i++)
        if (input->is_label)
            print_line("skipped", lasting_text("%zu line%s without data; a gap in a sequence must "
                                               "be written as NA",
                                               count, plural((int64_t)count)));
}

const char *name_problems(const fit_job *job, size_t first, size_t count) {
    char room[NUMBER_TEXT_SIZE];
    return lasting_text("%s%s", excerpt(batch_id(&job->problems, first, room)),
                        count > 1 ? lasting_text(" and %zu more", count - 1) : "");
}

/* One line for each distinct reason, with its first problem. */
static void print_reasons(const fit_job *job, const fit_results *results, int status) {
    enum { REASON_LIMIT = 256 };
    size_t counts[REASON_LIMIT] = {0}, firsts[REASON_LIMIT] = {0};
    for (size_t problem = 0; problem < results->count; problem++) {
        const int reason = results->reason[problem] % REASON_LIMIT;
        if (results->status[problem] == status && counts[reason]++ == 0)
            firsts[reason] = problem;
    }
    for (int reason = EMFIT_REASON_NONE + 1; reason < REASON_LIMIT; reason++) {
        if (counts[reason] == 0)
            continue;
        fprintf(stderr, "    %s: %s\n", name_problems(job, firsts[reason], counts[reason]),
                reason_of(job, results, firsts[reason]));
        const char *advice = advice_for(job, reason);
        if (advice)
            fprintf(stderr, "      %s\n", advice);
    }
}

static void print_unfitted(const fit_job *job, const fit_results *results) {
    const size_t count = count_status(results, STATUS_NO_PARAMETERS);
    if (count == 0)
        return;
    size_t first = 0;
    while (results->status[first] != STATUS_NO_PARAMETERS)
        first++;
    print_line("no fit", lasting_text("%zu", count));
    fprintf(stderr, "    %s: the result has no parameters, so the cells are empty\n",
            name_problems(job, first, count));
}

void print_summary(const fit_job *job, const fit_results *results) {
    const bool predicts = job->run->given.call == EMFIT_FOR_PREDICT;
    fprintf(stderr, "%s %zu problem%s (%s) on %s in %.3f s\n", predicts ? "Evaluated" : "Fitted",
            results->count, plural((int64_t)results->count), describe_plan(job->run),
            results->device, seconds_now() - job->run->started);
    print_data(&job->problems);
    print_empty_lines(job);
    print_arrays(job->run);
    for (int status = 0; emfit_status_name(status); status++) {
        const size_t count = count_status(results, status);
        if (count == 0)
            continue;
        print_line(predicts && status == EMFIT_CONVERGED ? "predicted" : emfit_status_name(status),
                   lasting_text("%zu", count));
        print_reasons(job, results, status);
    }
    print_unfitted(job, results);
    print_findings(job, results);
}
