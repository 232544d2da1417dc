#include "findings.h"

#include "summary.h"

#include <stdlib.h>
#include <string.h>

static const double FALSE_DISCOVERY_RATE = 0.05;
/* With fewer valid replicates than this share, those that failed may bias the rest. */
static const double SHARE_OF_VALID = 0.9;

typedef struct {
    size_t count, first;
} problem_group;

/* The problems with a sound fit whose value is from `low` to `high`. */
static problem_group sound_with(const fit_results *results, const double *values, double low,
                                double high) {
    problem_group group = {0};
    for (size_t problem = 0; problem < results->count; problem++)
        if (results->status[problem] <= EMFIT_MAX_ITER && values[problem] >= low &&
            values[problem] <= high && group.count++ == 0)
            group.first = problem;
    return group;
}

static void print_group(const fit_job *job, problem_group group, const char *remark) {
    if (group.count)
        fprintf(stderr, "    %s: %s\n", name_problems(job, group.first, group.count), remark);
}

static void print_missing(const fit_job *job, const fit_results *results) {
    double values = 0;
    size_t problems = 0;
    for (size_t problem = 0; problem < results->count; problem++) {
        if (results->status[problem] == EMFIT_BAD_INPUT || !(results->missing[problem] > 0))
            continue;
        values += results->missing[problem];
        problems++;
    }
    const char *first = job->problems.first_missing;
    print_line("missing", lasting_text("%.15g value%s in %zu problem%s, marginalised%s%s", values,
                                       values == 1 ? "" : "s", problems, plural((int64_t)problems),
                                       first ? "; the first is in " : "", first ? first : ""));
}

static void print_choices(const fit_job *job, const fit_results *results, const double *k) {
    const name_list models = plan_lines(job->run, "candidates");
    size_t *counts = lasting_zeros(models.count, sizeof *counts);
    for (size_t problem = 0; problem < results->count; problem++)
        if (results->candidate[problem] >= 0)
            counts[results->candidate[problem]]++;
    for (size_t i = 0, shown = 0; i < models.count; i++)
        if (counts[i])
            print_line(shown++ ? "" : "chosen",
                       lasting_text("%s: %zu", models.items[i], counts[i]));
    const double smallest = strtod(strchr(models.items[0], '=') + 1, NULL),
                 largest = strtod(strchr(models.items[models.count - 1], '=') + 1, NULL);
    if (largest > smallest && largest > 2 && !job->starts)
        print_group(job, sound_with(results, k, largest, largest),
                    "the largest k won, so a wider range of -k may hold a better one");
}

static void print_errors(const fit_job *job, const fit_results *results, const double *status) {
    static const char *const remarks[] = {
        [EMFIT_SE_BOUNDARY] = "a parameter at its bound has no error; the other errors hold",
        [EMFIT_SE_SINGULAR] = "the information matrix is singular: the data do not determine every "
                              "parameter. Use a simpler model, or hold some with --fix",
        [EMFIT_SE_INDEFINITE] = "the fit is not at a maximum. Lower --tol or raise --max-iter"};
    const name_list words = plan_lines(job->run, "se_statuses");
    for (size_t code = 0, shown = 0; code < LENGTH(remarks); code++) {
        const problem_group group = sound_with(results, status, (double)code, (double)code);
        if (group.count)
            print_line(shown++ ? "" : "errors",
                       lasting_text("%s: %zu", words.items[code], group.count));
        if (remarks[code])
            print_group(job, group, remarks[code]);
    }
}

static double plan_number(const invocation *run, const char *name) {
    double number = NAN;
    number_parse(emfit_plan_get(run->plan, name), &number);
    return number;
}

static void print_intervals(const fit_job *job, const fit_results *results) {
    const invocation *run = job->run;
    const double *valid = find_output(&results->reports, "valid_replicates");
    const double replicates = plan_number(run, "bootstrap");
    print_line("intervals",
               lasting_text("%g%%, %s%s", 100 * plan_number(run, "level"),
                            emfit_plan_get(run->plan, "intervals"),
                            valid ? lasting_text(", from %.0f replicates each", replicates) : ""));
    if (valid)
        print_group(job, sound_with(results, valid, 0, SHARE_OF_VALID * replicates),
                    "many replicates had no sound fit (see valid_replicates), so the intervals may "
                    "be too narrow");
}

static void print_test(const fit_job *job, const fit_results *results, const double *q_value) {
    const size_t tested = sound_with(results, q_value, 0, 1).count,
                 rejected = sound_with(results, q_value, 0, FALSE_DISCOVERY_RATE).count;
    print_line("test",
               lasting_text("%zu of %zu need%s k + 1, at a false discovery rate of %g%%", rejected,
                            tested, rejected == 1 ? "s" : "", 100 * FALSE_DISCOVERY_RATE));
    print_group(job, sound_with(results, find_output(&results->reports, "test_replicates"), 0, 0),
                "no p-value, since k + 1 had no sound fit to the data or to any replicate");
    const double least = 1 / (1 + plan_number(job->run, "bootstrap"));
    if (rejected == 0)
        print_group(job, sound_with(results, find_output(&results->reports, "p_value"), 0, least),
                    "the smallest p-value that these replicates allow. Raise --bootstrap");
}

void print_findings(const fit_job *job, const fit_results *results) {
    const double *k = find_output(&results->reports, "k"),
                 *se_status = find_output(&results->reports, "se_status"),
                 *q_value = find_output(&results->reports, "q_value");
    if (results->missing)
        print_missing(job, results);
    if (k)
        print_choices(job, results, k);
    if (se_status)
        print_errors(job, results, se_status);
    if (results->companions[COMPANION_LOW])
        print_intervals(job, results);
    if (q_value)
        print_test(job, results, q_value);
}
