#include "summary.h"

#include "advice.h"
#include "array.h"
#include "progress.h"

#include <stdio.h>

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

static void print_data(const input_facts *facts) {
    if (facts->columns.count)
        print_line("columns", list_names(facts->columns));
    if (facts->keys.count)
        print_line("ids from", list_names(facts->keys));
    for (size_t i = 0; i < facts->request.input_count; i++)
        print_line("also read", lasting_text("%s (%s)", list_names(facts->input_columns[i]),
                                             option_spelling(facts->request.inputs[i].info->name)));
    if (facts->not_found.count)
        print_line("not found", lasting_text("%s, so not used", list_names(facts->not_found)));
    if (facts->left_out.count)
        print_line("left out", lasting_text("%s (text, row numbers, empty, or beside `values`)",
                                            list_names(facts->left_out)));
    if (facts->skipped)
        print_line("skipped", lasting_text("%s (titles or comments)", facts->skipped));
}

/* A mixture is the same without an empty row, but a sequence closes up. */
static void print_empty_lines(const fit_job *job) {
    const size_t count = job->facts->request.by_rows ? 0 : job->facts->empty_lines;
    const emfit_input_info *input = NULL;
    for (int i = 0; count && (input = emfit_input_at(job->run->given.model, i)); i++)
        if (input->is_label)
            print_line("skipped", lasting_text("%zu line%s without data; a gap in a sequence must "
                                               "be written as NA",
                                               count, plural((int64_t)count)));
}

/* One line for each distinct reason, with its first problem. */
static void print_reasons(const fit_job *job, const reason_tally *reasons) {
    for (int reason = EMFIT_REASON_NONE + 1; reason < REASON_LIMIT; reason++) {
        if (reasons[reason].problems.count == 0)
            continue;
        print_group(reasons[reason].problems, reasons[reason].text);
        const char *advice = advice_for(job, reason);
        if (advice)
            fprintf(stderr, "      %s\n", advice);
    }
}

void print_summary(const fit_job *job, const outcome_tally *outcomes, const char *device) {
    const bool predicts = job->run->given.call == EMFIT_FOR_PREDICT;
    fprintf(stderr, "%s %zu problem%s (%s) on %s in %.3f s\n", predicts ? "Evaluated" : "Fitted",
            outcomes->problems, plural((int64_t)outcomes->problems), describe_plan(job->run),
            device, seconds_now() - job->run->started);
    print_data(job->facts);
    print_empty_lines(job);
    print_arrays(job->run);
    for (int status = 0; status < STATUS_LIMIT; status++) {
        if (outcomes->statuses[status] == 0)
            continue;
        print_line(predicts && status == EMFIT_CONVERGED ? "predicted" : emfit_status_name(status),
                   lasting_text("%zu", outcomes->statuses[status]));
        print_reasons(job, outcomes->reasons[status]);
    }
    if (outcomes->unfitted.count)
        print_line("no fit", lasting_text("%zu", outcomes->unfitted.count));
    print_group(outcomes->unfitted, "the result has no parameters, so the cells are empty");
}
