#include "summary.h"

#include "advice.h"
#include "progress.h"

static void print_line(const char *label, const char *text) {
    fprintf(stderr, "  %-11s %s\n", label, text);
}

static void print_data(const batch *problems) {
    if (problems->columns.count)
        print_line("columns", list_names(problems->columns));
    if (problems->keys.count)
        print_line("ids from", list_names(problems->keys));
    for (size_t i = 0; i < problems->input_columns.count; i++)
        print_line("also read",
                   lasting_text("%s (%s)", excerpt(problems->input_columns.items[i]),
                                option_spelling(problems->request.inputs[i].info->name)));
    if (problems->left_out.count)
        print_line("left out",
                   lasting_text("%s (text, row numbers or empty)", list_names(problems->left_out)));
    if (problems->skipped)
        print_line("skipped", lasting_text("%s (titles or comments)", problems->skipped));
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
        char room[NUMBER_TEXT_SIZE];
        const size_t first = firsts[reason], others = counts[reason] - 1;
        fprintf(stderr, "    %s%s: %s\n", excerpt(batch_id(&job->problems, first, room)),
                others ? lasting_text(" and %zu more", others) : "",
                reason_of(job, results, first));
        const char *advice = advice_for(job, reason);
        if (advice)
            fprintf(stderr, "      %s\n", advice);
    }
}

void print_summary(const fit_job *job, const fit_results *results) {
    fprintf(stderr, "Fitted %zu problem%s (%s) on %s in %.3f s\n", results->count,
            plural((int64_t)results->count), describe_plan(job->run), results->device,
            seconds_now() - job->run->started);
    print_data(&job->problems);
    for (int status = 0; emfit_status_name(status); status++) {
        const size_t count = count_status(results, status);
        if (count == 0)
            continue;
        print_line(emfit_status_name(status), lasting_text("%zu", count));
        print_reasons(job, results, status);
    }
}
