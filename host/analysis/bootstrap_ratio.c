/* The likelihood-ratio test of K against K + 1. The statistic is 2 (loglik_K+1 - loglik_K), or 0 if
 * that is less, and the data get the same fits as each replicate. If g of m sound replicates reach
 * the data's statistic,
 *
 *   p = (1 + g) / (1 + m)   after all the replicates,
 *   p = g / m               if it stops when g reaches a set number (Besag and Clifford, 1991).
 *
 * Where the data plainly need K + 1, no replicate comes near, and fitting each to its maximum would
 * change nothing. So a statistic from rough fits is tried first, for the data and the replicates
 * alike. It settles the problem only if every replicate is far below. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "host/analysis/bootstrap.h"
#include "host/analysis/bootstrap_rounds.h"

/* Statistics that differ by less are equal, as far as the fits can tell. */
#define TIE 0.01
#define ROUGH_MARGIN 20.0

typedef struct {
    double statistic;
    double bar; /* a replicate exceeds from here up; NaN if the problem takes no more */
    int exceedances, valid;
} test_tally;

typedef struct {
    const bootstrap_run *run;
    original_set *set;
    replicate_rounds rounds;
    bool is_rough;
    int replicates, enough; /* exceedances to stop at */
    test_tally *tallies;
    double *statuses, *logliks, *statistics; /* of a round, or of the originals */
} ratio_test;

/* The option `tol` is for each observation, and a statistic needs its digits whatever their number.
 * The set's problems have the same power of ten. */
static emfit_error set_effort(const ratio_test *test, int k) {
    emfit_plan *worker = test->set->call->worker;
    const option_values *options = &worker->options;
    if (test->is_rough) {
        RETURN_IF_ERROR(emfit_plan_set(worker, "restarts", "1"));
        return emfit_plan_set(worker, "max_iter", k > 1 ? "6" : "1");
    }
    if (options->text[OPTION_TOL] || options->text[OPTION_STOP])
        return EMFIT_OK;
    char tolerance[16];
    snprintf(tolerance, sizeof tolerance, "1e-%d", 3 + test->set->digits);
    return emfit_plan_set(worker, "tol", tolerance);
}

/* NaN where either fit is not sound. */
static emfit_error find_statistics(const ratio_test *test, const row_batch *batch, int64_t index,
                                   double *statistics) {
    emfit_plan *worker = test->set->call->worker;
    for (int more = 0; more < 2; more++) {
        RETURN_IF_ERROR(emfit_bind_rows(test->set, test->set->candidate.k + more, batch));
        RETURN_IF_ERROR(set_effort(test, test->set->candidate.k + more));
        RETURN_IF_ERROR(emfit_bind_result(worker, "status", test->statuses));
        RETURN_IF_ERROR(emfit_bind_result(worker, "loglik", test->logliks));
        RETURN_IF_ERROR(emfit_plan_run(worker, index, false));
        for (int64_t i = 0; i < batch->count; i++) {
            const double loglik = test->statuses[i] <= EMFIT_MAX_ITER ? test->logliks[i] : NAN;
            const double gain = more ? 2 * (loglik - statistics[i]) : loglik;
            statistics[i] = more && gain < 0 ? 0 : gain;
        }
    }
    return EMFIT_OK;
}

static emfit_error fit_originals(const ratio_test *test) {
    for (int64_t first = 0; first < test->set->count;) {
        const row_batch batch = emfit_originals_from(test->set, (int)first);
        RETURN_IF_ERROR(find_statistics(test, &batch, 0, test->statistics + first));
        first += batch.count;
    }
    return EMFIT_OK;
}

static void conclude(const ratio_test *test, int original) {
    const test_tally *tally = &test->tallies[original];
    const int64_t member = test->set->members[original];
    const int all_ran = tally->exceedances < test->enough;
    test->run->statistic->values[member] = tally->statistic;
    test->run->test_replicates->values[member] = tally->valid;
    if (tally->valid > 0)
        test->run->p_value->values[member] =
            (double)(all_ran + tally->exceedances) / (all_ran + tally->valid);
}

/* A replicate without two sound fits is replaced, within reason. */
static int most_drawn(const ratio_test *test) {
    return 2 * test->replicates;
}

/* Asks for about half the replicates that it should take to stop, and no fewer than it must. Few
 * are then wasted, in few rounds. */
static void ask_for_more(const ratio_test *test, int original) {
    const double fewest_for_gpu = 8192.0 / test->set->count;
    const test_tally *tally = &test->tallies[original];
    const double drawn = test->rounds.drawn[original], missing = test->enough - tally->exceedances;
    const double most = fmin(drawn + test->replicates - tally->valid, most_drawn(test));
    const double fewest =
        test->rounds.on_gpu ? fewest_for_gpu : 8.0 * test->set->call->batch.threads;
    const double likely = missing * drawn / (tally->exceedances + 1);
    const double more = fmax(fmax(missing, fewest), test->is_rough ? 4 * drawn : likely / 2);
    test->rounds.wanted[original] = isnan(tally->bar) ? 0 : (int)fmin(drawn + more, most);
}

static void take_replicate(const ratio_test *test, const replicate_place *place, double statistic) {
    test_tally *tally = &test->tallies[place->original];
    if (isnan(tally->bar))
        return;
    tally->valid += !isnan(statistic);
    tally->exceedances += statistic >= tally->bar;
    if (tally->exceedances < test->enough && tally->valid < test->replicates &&
        place->index < most_drawn(test) - 1)
        return;
    tally->bar = NAN;
    if (!test->is_rough || (tally->exceedances == 0 && tally->valid == test->replicates))
        conclude(test, place->original);
}

/* The tallies have their bars. */
static emfit_error run_rounds(ratio_test *test) {
    replicate_rounds *rounds = &test->rounds;
    rounds->first_open = 0;
    for (int i = 0; i < test->set->count; i++) {
        rounds->drawn[i] = test->tallies[i].exceedances = test->tallies[i].valid = 0;
        ask_for_more(test, i);
    }
    while (emfit_round_plan(rounds)) {
        RETURN_IF_ERROR(emfit_round_draw(rounds));
        RETURN_IF_ERROR(
            find_statistics(test, &rounds->batch, rounds->places[0].index, test->statistics));
        for (int64_t i = 0; i < rounds->batch.count; i++) {
            const replicate_place *place = &rounds->places[i];
            take_replicate(test, place, test->statistics[i]);
            if (place->index + 1 == rounds->drawn[place->original])
                ask_for_more(test, place->original);
        }
    }
    return EMFIT_OK;
}

static bool is_open(const ratio_test *test, int original) {
    return isnan(test->run->test_replicates->values[test->set->members[original]]);
}

/* A caller who has said how to fit, or to run everything, gets just that. */
static bool may_try_roughly(const ratio_test *test) {
    static const option_id efforts[] = {OPTION_RESTARTS, OPTION_STOP, OPTION_TOL, OPTION_MAX_ITER};
    const option_values *options = &test->set->call->plan->options;
    for (size_t i = 0; i < sizeof efforts / sizeof *efforts; i++) {
        if (options->text[efforts[i]])
            return false;
    }
    for (int i = 0; test->enough <= test->replicates && i < test->set->count; i++) {
        if (is_open(test, i) && test->tallies[i].statistic > ROUGH_MARGIN)
            return true;
    }
    return false;
}

static emfit_error try_roughly(ratio_test test) {
    test.is_rough = true;
    test.enough = 1;
    RETURN_IF_ERROR(fit_originals(&test));
    for (int i = 0; i < test.set->count; i++) {
        const double least = fmin(test.tallies[i].statistic, test.statistics[i]);
        const bool is_plain = is_open(&test, i) && test.statistics[i] >= 0 && least > ROUGH_MARGIN;
        test.tallies[i].bar = is_plain ? (least - ROUGH_MARGIN) / 2 : NAN;
    }
    /* The problems that it leaves will take far longer. */
    test.rounds.progress_to = test.rounds.progress_from;
    return run_rounds(&test);
}

static emfit_error run_test(ratio_test *test) {
    original_set *set = test->set;
    const size_t most = max_size(test->rounds.most_replicates, set->count);
    test->tallies = emfit_originals_scratch(set, set->count, sizeof *test->tallies);
    test->statuses = emfit_originals_scratch(set, 3 * most, sizeof(double));
    if (!test->tallies || !test->statuses)
        return EMFIT_ERROR_MEMORY;
    test->logliks = test->statuses + most;
    test->statistics = test->logliks + most;
    RETURN_IF_ERROR(fit_originals(test));
    for (int i = 0; i < set->count; i++) {
        test->tallies[i].statistic = test->statistics[i];
        if (isnan(test->statistics[i]) || set->problems[i].drawn_rows == 0)
            conclude(test, i);
    }
    if (may_try_roughly(test))
        RETURN_IF_ERROR(try_roughly(*test));
    for (int i = 0; i < set->count; i++)
        test->tallies[i].bar = is_open(test, i) ? test->tallies[i].statistic - TIE : NAN;
    return run_rounds(test);
}

/* By default it stops only once the p-value of all the replicates is sure to be above 0.05. */
static int enough_exceedances(const option_values *options) {
    const int fewest = 10, replicates = (int)options->number[OPTION_BOOTSTRAP];
    if (options->number[OPTION_EXCEEDANCES] != OPTION_WORD)
        return (int)options->number[OPTION_EXCEEDANCES];
    if (strcmp(emfit_option_text(options, OPTION_EXCEEDANCES), "all") == 0)
        return replicates + 1;
    return replicates / 20 < fewest ? fewest : replicates / 20 + 1;
}

emfit_error emfit_bootstrap_test(const bootstrap_run *run, original_set *set) {
    const option_values *options = &set->call->plan->options;
    ratio_test test = {.run = run,
                       .set = set,
                       .replicates = (int)options->number[OPTION_BOOTSTRAP],
                       .enough = enough_exceedances(options)};
    emfit_error error = emfit_rounds_begin(&test.rounds, set, 3);
    if (!error)
        error = run_test(&test);
    emfit_rounds_end(&test.rounds);
    return error;
}
