#include "findings.h"

#include "results.h"
#include "summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double FALSE_DISCOVERY_RATE = 0.05;
/* With fewer valid replicates than this share, those that failed may bias the rest. */
static const double SHARE_OF_VALID = 0.9;

/* The problems with a sound fit whose value of a field is from `low` to `high`. */
typedef struct {
    int field;
    double low, high;
    problem_group problems;
} sound_range;

enum {
    WITH_ERROR_STATUS, /* a range for each, up to the last that has a remark */
    WITH_LARGEST_K = WITH_ERROR_STATUS + EMFIT_SE_INDEFINITE + 1,
    WITH_FEW_VALID,
    TESTED,
    REJECTED,
    UNTESTED,
    WITH_LEAST_P,
    RANGE_COUNT
};

struct findings {
    const fit_job *job;
    const result_form *form;
    sound_range ranges[RANGE_COUNT];
    size_t *choices; /* how many problems chose each candidate */
    double missing_values;
    size_t problems_with_missing;
};

static double plan_number(const invocation *run, const char *name) {
    const char *text = emfit_plan_get(run->plan, name);
    double number = NAN;
    return text && number_parse(text, &number) ? number : NAN;
}

static double k_of(const result_form *form, size_t candidate) {
    const char *mark = strchr(form->candidates.items[candidate], '=');
    return mark ? strtod(mark + 1, NULL) : NAN;
}

static sound_range range_of(const result_form *form, const char *name, double low, double high) {
    return (sound_range){find_field(form, name), .low = low, .high = high};
}

findings *findings_open(const fit_job *job, const result_form *form) {
    findings *found = lasting_zeros(1, sizeof *found);
    *found =
        (findings){job, form, .choices = lasting_zeros(form->candidates.count, sizeof(size_t))};
    const double replicates = plan_number(job->run, "bootstrap"),
                 largest = k_of(form, form->candidates.count - 1);
    sound_range *ranges = found->ranges;
    for (int code = 0; code <= EMFIT_SE_INDEFINITE; code++)
        ranges[WITH_ERROR_STATUS + code] = range_of(form, "se_status", code, code);
    ranges[WITH_LARGEST_K] = range_of(form, "k", largest, largest);
    ranges[WITH_FEW_VALID] = range_of(form, "valid_replicates", 0, SHARE_OF_VALID * replicates);
    ranges[TESTED] = range_of(form, "q_value", 0, 1);
    ranges[REJECTED] = range_of(form, "q_value", 0, FALSE_DISCOVERY_RATE);
    ranges[UNTESTED] = range_of(form, "test_replicates", 0, 0);
    ranges[WITH_LEAST_P] = range_of(form, "p_value", 0, 1 / (1 + replicates));
    return found;
}

static void add_to_range(sound_range *range, const piece *results) {
    const double *values = piece_field(results, range->field);
    for (size_t i = 0; values && i < results->head.count; i++) {
        char room[NUMBER_TEXT_SIZE];
        if (results->fields[FIELD_STATUS][i] <= EMFIT_MAX_ITER && values[i] >= range->low &&
            values[i] <= range->high)
            group_add(&range->problems, piece_id(results, i, room));
    }
}

void findings_add(findings *found, const piece *results) {
    for (int i = 0; i < RANGE_COUNT; i++)
        add_to_range(&found->ranges[i], results);
    const double *candidates = piece_field(results, found->form->candidate);
    for (size_t i = 0; i < results->head.count; i++) {
        if (candidates && candidates[i] >= 0)
            found->choices[(size_t)candidates[i]]++;
        if (has_missing_values(results, i)) {
            found->missing_values += results->fields[FIELD_MISSING][i];
            found->problems_with_missing++;
        }
    }
}

static void print_missing(const findings *found) {
    const char *first = found->job->facts->first_missing;
    const size_t problems = found->problems_with_missing;
    print_line("missing", lasting_text("%.15g value%s in %zu problem%s, marginalised%s%s",
                                       found->missing_values, found->missing_values == 1 ? "" : "s",
                                       problems, plural((int64_t)problems),
                                       first ? "; the first is in " : "", first ? first : ""));
}

static void print_choices(const findings *found) {
    const name_list models = found->form->candidates;
    for (size_t i = 0, shown = 0; i < models.count; i++)
        if (found->choices[i])
            print_line(shown++ ? "" : "chosen",
                       lasting_text("%s: %zu", models.items[i], found->choices[i]));
    const sound_range *largest = &found->ranges[WITH_LARGEST_K];
    if (largest->low > k_of(found->form, 0) && largest->low > 2 && !found->job->starts.width)
        print_group(largest->problems,
                    "the largest k won, so a wider range of -k may hold a better one");
}

static void print_errors(const findings *found) {
    static const char *const remarks[] = {
        [EMFIT_SE_BOUNDARY] = "a parameter at its bound has no error; the other errors hold",
        [EMFIT_SE_SINGULAR] = "the information matrix is singular: the data do not determine every "
                              "parameter. Use a simpler model, or hold some with --fix",
        [EMFIT_SE_INDEFINITE] = "the fit is not at a maximum. Lower --tol or raise --max-iter"};
    for (size_t code = 0, shown = 0; code < LENGTH(remarks); code++) {
        const problem_group group = found->ranges[WITH_ERROR_STATUS + code].problems;
        if (group.count)
            print_line(shown++ ? "" : "errors",
                       lasting_text("%s: %zu", found->form->se_statuses.items[code], group.count));
        if (remarks[code])
            print_group(group, remarks[code]);
    }
}

static void print_intervals(const findings *found) {
    const invocation *run = found->job->run;
    const sound_range *few_valid = &found->ranges[WITH_FEW_VALID];
    const char *origin = few_valid->field == NO_FIELD ? ""
                                                      : lasting_text(", from %.0f replicates each",
                                                                     plan_number(run, "bootstrap"));
    print_line("intervals", lasting_text("%g%%, %s%s", 100 * plan_number(run, "level"),
                                         emfit_plan_get(run->plan, "intervals"), origin));
    print_group(few_valid->problems, "many replicates had no sound fit (see valid_replicates), so "
                                     "the intervals may be too narrow");
}

static void print_test(const findings *found) {
    const sound_range *ranges = found->ranges;
    const size_t rejected = ranges[REJECTED].problems.count;
    print_line("test", lasting_text("%zu of %zu need%s k + 1, at a false discovery rate of %g%%",
                                    rejected, ranges[TESTED].problems.count,
                                    rejected == 1 ? "s" : "", 100 * FALSE_DISCOVERY_RATE));
    print_group(ranges[UNTESTED].problems,
                "no p-value, since k + 1 had no sound fit to the data or to any replicate");
    if (rejected == 0)
        print_group(ranges[WITH_LEAST_P].problems,
                    "the smallest p-value that these replicates allow. Raise --bootstrap");
}

void print_findings(const findings *found) {
    if (found->problems_with_missing)
        print_missing(found);
    if (found->ranges[WITH_LARGEST_K].field != NO_FIELD)
        print_choices(found);
    print_errors(found);
    if (!plan_has(found->job->run, "intervals", "none"))
        print_intervals(found);
    if (found->ranges[TESTED].field != NO_FIELD)
        print_test(found);
}
