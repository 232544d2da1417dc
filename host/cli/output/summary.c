#include "summary.h"

static void print_line(const char *label, const char *text) {
    fprintf(stderr, "  %-11s %s\n", label, text);
}

static void print_data(const batch *problems) {
    if (problems->columns.count)
        print_line("columns", list_names(problems->columns));
    if (problems->keys.count)
        print_line("ids from", list_names(problems->keys));
    if (problems->request.weight.count)
        print_line("weights", list_names(problems->request.weight));
    if (problems->left_out.count)
        print_line("left out",
                   lasting_text("%s (text, row numbers or empty)", list_names(problems->left_out)));
    if (problems->skipped)
        print_line("skipped", lasting_text("%s (titles or comments)", problems->skipped));
}

static const char *advice_for(const batch *problems, int reason) {
    switch (reason) {
    case EMFIT_REASON_MAX_ITER:
        return "Raise --max-iter or --tol, or go on from these results with --start FILE.";
    case EMFIT_REASON_SPIKE:
    case EMFIT_REASON_SMALL_COMPONENT:
        return "Try a smaller -k, more --restarts, or --regularize.";
    case EMFIT_REASON_SINGULAR:
    case EMFIT_REASON_CONSTANT:
        return problems->feature_count > 1
                   ? "Leave the column out with --columns, or try --regularize."
                   : "Check the data, or try --regularize.";
    case EMFIT_REASON_BAD_START:
        return "Check the values that --start gives.";
    case EMFIT_REASON_TOO_FEW:
        return "Try a smaller -k, or check how the data is split into problems.";
    case EMFIT_REASON_OVERFLOW:
    case EMFIT_REASON_RANGE:
        return "Rescale the data, and look for extreme values.";
    case EMFIT_REASON_MISSING:
        return problems->first_missing
                   ? lasting_text("Fill or remove missing values. The first is in %s.",
                                  problems->first_missing)
                   : "Fill or remove missing values.";
    default:
        return NULL;
    }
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
        const char *advice = advice_for(&job->problems, reason);
        if (advice)
            fprintf(stderr, "      %s\n", advice);
    }
}

void print_summary(const fit_job *job, const fit_results *results, double seconds) {
    fprintf(stderr, "Fitted %zu problem%s (%s) on %s in %.3f s\n", results->count,
            plural((int64_t)results->count), emfit_plan_model(job->plan), results->device, seconds);
    print_data(&job->problems);
    for (int status = 0; emfit_status_name(status); status++) {
        const size_t count = count_status(results, status);
        if (count == 0)
            continue;
        print_line(emfit_status_name(status), lasting_text("%zu", count));
        print_reasons(job, results, status);
    }
}
