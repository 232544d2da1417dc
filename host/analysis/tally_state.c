/* A study's tallies as a list of numbers. One walk over the fields serves to save, check and
 * restore them. Stored states must always open, so a change to the walk needs a new version. */
#include <math.h>

#include "host/analysis/study.h"

enum { STATE_VERSION = 1 };

typedef struct {
    enum { SAVING, CHECKING, RESTORING } purpose;
    double *to; /* may be NULL */
    const double *from;
    int64_t place, length;
    double replicates; /* that the state holds */
    bool is_wrong, lacks_memory;
} state_walk;

/* Returns what the state has in the value's place. */
static double exchange(state_walk *walk, double value) {
    const int64_t place = walk->place++;
    if (walk->to)
        walk->to[place] = value;
    if (walk->purpose == SAVING)
        return value;
    walk->is_wrong |= place >= walk->length;
    return place < walk->length ? walk->from[place] : 0;
}

static double exchange_whole(state_walk *walk, double value, double most) {
    const double found = exchange(walk, value);
    const bool is_whole = found >= 0 && found <= most && found == floor(found);
    walk->is_wrong |= !is_whole;
    return is_whole ? found : 0;
}

/* For what tells one study from another. */
static void visit_constant(state_walk *walk, double value) {
    walk->is_wrong |= exchange(walk, value) != value;
}

static void visit_real(state_walk *walk, double *field) {
    const double found = exchange(walk, *field);
    *field = walk->purpose == RESTORING ? found : *field;
}

static double visit_count(state_walk *walk, double *field) {
    const double found = exchange_whole(walk, *field, walk->replicates);
    *field = walk->purpose == RESTORING ? found : *field;
    return found;
}

static void visit_moments(state_walk *walk, moments *tally) {
    visit_count(walk, &tally->count);
    visit_real(walk, &tally->mean);
    visit_real(walk, &tally->squares);
}

static void visit_pairs(state_walk *walk, paired_costs *tally) {
    visit_count(walk, &tally->count);
    visit_real(walk, &tally->own);
    visit_real(walk, &tally->base);
    visit_real(walk, &tally->own_squares);
    visit_real(walk, &tally->base_squares);
    visit_real(walk, &tally->products);
}

/* Its length without the zeros at its end, and then its counts. */
static void visit_histogram(state_walk *walk, histogram *tally, int largest) {
    int length = tally->length;
    while (length > 0 && tally->counts[length - 1] == 0)
        length--;
    length = (int)exchange_whole(walk, length, largest + 1);
    walk->is_wrong |= walk->purpose == CHECKING && length > walk->length - walk->place;
    if (walk->is_wrong || walk->lacks_memory)
        return;
    if (!emfit_histogram_reserve(tally, length - 1)) {
        walk->lacks_memory = true;
        return;
    }
    for (int value = 0; value < length; value++) {
        double count = (double)tally->counts[value];
        visit_count(walk, &count);
        tally->counts[value] = (int64_t)count;
    }
    for (int value = length; walk->purpose == RESTORING && value < tally->length; value++)
        tally->counts[value] = 0;
}

static void visit_estimates(state_walk *walk, study_point *point) {
    for (int i = 0; i < point->parameter_count; i++) {
        studied_parameter *parameter = &point->parameters[i];
        visit_moments(walk, &parameter->estimates);
        if (point->intervals == INTERVALS_NONE)
            continue;
        visit_count(walk, &parameter->covered);
        visit_moments(walk, &parameter->widths);
        visit_moments(walk, &parameter->errors);
    }
    for (int k = 0; point->choices && k <= point->largest_k; k++) {
        if (!isnan(point->choices[k]))
            visit_count(walk, &point->choices[k]);
    }
}

static void visit_point(state_walk *walk, study_point *point) {
    visit_constant(walk, (double)point->replicates);
    visit_constant(walk, point->samples);
    visit_constant(walk, (double)point->seed);
    double fits = 0;
    for (int status = 0; status < EMFIT_CANCELLED; status++)
        fits += visit_count(walk, &point->statuses[status]);
    walk->is_wrong |= fits != fmin(walk->replicates, (double)point->replicates);
    visit_real(walk, &point->seconds);
    visit_histogram(walk, &point->iterations, point->max_iter);
    visit_histogram(walk, &point->reach, point->max_iter + 1);
    visit_pairs(walk, &point->iterations_against_em);
    visit_pairs(walk, &point->reach_against_em);
    visit_moments(walk, &point->distance);
    visit_moments(walk, &point->draws_met);
    visit_moments(walk, &point->samples_met);
    visit_real(walk, &point->longest_distance);
    visit_count(walk, &point->unreached);
    visit_count(walk, &point->lower_maximum);
    visit_count(walk, &point->higher_maximum);
    visit_estimates(walk, point);
}

static void visit_study(state_walk *walk, study_state *study) {
    visit_constant(walk, STATE_VERSION);
    visit_constant(walk, study->sweep.points);
    visit_constant(walk, study->numbers);
    walk->replicates = exchange_whole(walk, (double)study->tallied, (double)study->replicates);
    for (int point = 0; point < study->sweep.points; point++)
        visit_point(walk, &study->points[point]);
}

int64_t emfit_study_save(study_state *study, double *state) {
    state_walk walk = {SAVING, .to = state};
    visit_study(&walk, study);
    return walk.place;
}

emfit_error emfit_study_restore(study_state *study, emfit_context *context, const double *state,
                                int64_t length) {
    if (length > 0 && state[0] > STATE_VERSION)
        return REFUSE(context, "state: it is from a later version of emfit, or is no tally");
    state_walk walk = {CHECKING, .from = state, .length = length};
    visit_study(&walk, study);
    if (walk.lacks_memory)
        return emfit_out_of_memory(context);
    if (walk.is_wrong || walk.place != length)
        return REFUSE(context, "state: it is damaged, or is the tally of another study");
    walk = (state_walk){RESTORING, .from = state, .length = length};
    visit_study(&walk, study);
    study->tallied = (int64_t)walk.replicates;
    return EMFIT_OK;
}
