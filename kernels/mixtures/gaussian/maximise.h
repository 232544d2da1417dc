/* The M-step: from the moments of one pass to new values in `trial`. Threads share it by
 * component. */
#ifndef EMFIT_GAUSSIAN_MAXIMISE_H
#define EMFIT_GAUSSIAN_MAXIMISE_H

#include "kernels/mixtures/gaussian/prior.h"

typedef struct {
    const fit_slot *slot;
    gaussian_arrays arrays;
    component_step step;
    double *parameters;
    const real *centres;
} m_step;

TEAM_INLINE bool is_free(const m_step *m, int parameter) {
    return step_may_set(m->slot, &m->step, parameter);
}

TEAM_INLINE double *moments_of(const m_step *m, int k) {
    return SLOT_ARRAY(m->slot, statistics) + gaussian_moments_at(&m->arrays.sizes, k);
}

TEAM_INLINE int count_free_coordinates(const fit_job *job, const gaussian_sizes *sizes, int k) {
    int count = sizes->features;
    for (int a = 0; job->held && a < sizes->features; a++)
        count -= job->held[gaussian_mean_at(sizes, k) + a];
    return count;
}

/* A matrix is held whole, but diagonal variances may be held one by one. */
TEAM_INLINE bool spread_is_held(const fit_job *job, const gaussian_sizes *sizes, int k) {
    bool held = true;
    for (int a = 0; held && a < sizes->features; a++)
        held = is_held(job, gaussian_variance_at(sizes, k, a));
    return held;
}

/* How far the best mean lies from the centre, when the sample mean lies `shift` from it. A prior
 * draws it towards 0. */
TEAM_INLINE double best_shift(const m_step *m, int k, int a, const double *shift) {
    if (!has_prior(m->slot))
        return shift[a];
    const double shrinkage = m->slot->job->settings.prior.shrinkage, count = *moments_of(m, k);
    return (count * shift[a] - shrinkage * m->centres[k * m->arrays.sizes.features + a]) /
           (count + shrinkage);
}

/* With part of a mean held and the features correlated, the sample mean is not the best value for
 * the rest. This is the best for coordinate `a`, given the others. */
TEAM_FUNCTION double conditional_mean(const m_step *m, int k, int a, const double *shift) {
    const int features = m->arrays.sizes.features;
    const double *mean = m->parameters + gaussian_mean_at(&m->arrays.sizes, k);
    const real *centre = m->centres + k * features;
    double slope = 0, curvature = 0;
    for (int r = a; r < features; r++) {
        const real *row = whitener_of(&m->arrays, k) + packed_size(r);
        double white_gap = 0;
        for (int b = 0; b <= r; b++)
            white_gap += row[b] * (mean[b] - centre[b] - best_shift(m, k, b, shift));
        slope += row[a] * white_gap;
        curvature += (double)row[a] * row[a];
    }
    return mean[a] - slope / curvature;
}

TEAM_INLINE void maximise_mean(const m_step *m, int k, const double *shift) {
    const gaussian_sizes *sizes = &m->arrays.sizes;
    const bool conditional = sizes->full && !m->step.starting &&
                             count_free_coordinates(m->slot->job, sizes, k) < sizes->features;
    for (int a = 0; a < sizes->features; a++) {
        const int parameter = gaussian_mean_at(sizes, k) + a;
        if (is_free(m, parameter))
            m->parameters[parameter] =
                conditional ? conditional_mean(m, k, a, shift)
                            : m->centres[k * sizes->features + a] + best_shift(m, k, a, shift);
    }
}

/* Turns second moments about the centre into sums of squares about the new mean. */
TEAM_INLINE void recentre_moments(const m_step *m, int k, double *moments) {
    const gaussian_sizes *sizes = &m->arrays.sizes;
    const double count = moments[0], *shift = moments + 1;
    const double *mean = m->parameters + gaussian_mean_at(sizes, k);
    const real *centre = m->centres + k * sizes->features;
    /* After a long move the subtraction can leave less than nothing. Keeping its possible error in
     * the variance prevents that, and changes no fixed point, where the move is 0. */
    const double doubt = 8.0 * REAL_EPSILON * (sizes->full ? sizes->features : 1);
    double *second = moments + 1 + sizes->features;
    for (int a = 0; a < sizes->features; a++) {
        const double move = mean[a] - centre[a];
        for (int b = sizes->full ? 0 : a; b <= a; b++)
            *second++ += count * ((move - shift[a]) * (mean[b] - centre[b] - shift[b]) -
                                  shift[a] * shift[b]);
        second[-1] += count * doubt * move * move;
    }
}

TEAM_INLINE void add_squares_of_mean(const m_step *m, int k, double *squares) {
    const gaussian_sizes *sizes = &m->arrays.sizes;
    const double *mean = m->parameters + gaussian_mean_at(sizes, k);
    ROLLED_FOR (a, sizes->features) {
        TEAM_ROLLED
        for (int b = sizes->full ? 0 : a; b <= a; b++)
            *squares++ += m->slot->job->settings.prior.shrinkage * mean[a] * mean[b];
    }
}

TEAM_INLINE fit_fault maximise_means(const m_step *m, double observations) {
    const gaussian_sizes *sizes = &m->arrays.sizes;
    bool emptied = false;
    TEAM_FOR (i, m->step.end - m->step.first) {
        const int k = m->step.first + i;
        double *moments = moments_of(m, k);
        if (!m->step.starting && !has_prior(m->slot) && !(moments[0] > REAL_TINY * observations))
            emptied = emptied || count_free_coordinates(m->slot->job, sizes, k) > 0 ||
                      (!sizes->tied && !spread_is_held(m->slot->job, sizes, k));
        const double share = moments[0] > DBL_MIN ? 1 / moments[0] : 0;
        for (int a = 0; a < sizes->features; a++)
            moments[1 + a] *= share;
        if (m->step.locations)
            maximise_mean(m, k, moments + 1);
        if (m->step.spreads)
            recentre_moments(m, k, moments);
        if (m->step.spreads && has_prior(m->slot))
            add_squares_of_mean(m, k, moments + 1 + sizes->features);
    }
    team_sync();
    return team_any(emptied) ? fault_of(EMFIT_REASON_SMALL_COMPONENT, -1) : 0;
}

TEAM_INLINE void pool_sums_of_squares(const m_step *m, double observations) {
    const gaussian_sizes *sizes = &m->arrays.sizes;
    TEAM_FOR (i, sizes->moments) {
        double sum = 0;
        for (int k = 0; k < sizes->components; k++)
            sum += moments_of(m, k)[1 + sizes->features + i];
        m->arrays.pooled[i] = sum / observations;
    }
    team_sync();
}

/* At a start, the extra point has the pooled covariance, so that a group too small to have one of
 * its own still yields a component. */
TEAM_INLINE void maximise_spread(const m_step *m, int k, double observations) {
    const gaussian_sizes *sizes = &m->arrays.sizes;
    const double *moments = moments_of(m, k), *squares = moments + 1 + sizes->features;
    const double count = sizes->tied ? observations : moments[0] + prior_count(&m->step);
    const double points = has_prior(m->slot) ? prior_points(m->slot, sizes) : 0;
    const double share = 1 / (count + points);
    const int first = gaussian_spread_at(sizes, k);
    double mean_variance = 0;
    for (int i = 0; i < sizes->moments; i++) {
        const double prior = m->step.starting ? prior_count(&m->step) * m->arrays.pooled[i] : 0;
        double value = sizes->tied ? m->arrays.pooled[i] : (squares[i] + prior) * share;
        if (has_prior(m->slot))
            value = value * (sizes->tied ? count * share : 1) +
                    prior_arrays_of(m->slot, sizes).scale[i] * share;
        if (sizes->spherical)
            mean_variance += value / sizes->features;
        else if (is_free(m, first + i))
            m->parameters[first + i] = value;
    }
    if (sizes->spherical && is_free(m, first))
        m->parameters[first] = mean_variance;

    const double ridge = m->slot->job->settings.regularize, *scale = SLOT_ARRAY(m->slot, scale);
    for (int a = 0; ridge > 0 && a < (sizes->spherical ? 1 : sizes->features); a++) {
        if (is_free(m, gaussian_variance_at(sizes, k, a)))
            m->parameters[gaussian_variance_at(sizes, k, a)] += ridge / scale[a] / scale[a];
    }
}

TEAM_FUNCTION fit_fault gaussian_maximise(const fit_slot *slot, const component_step *step,
                                          double observations) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const m_step m = {slot, arrays, *step, SLOT_ARRAY(slot, trial),
                      centres_for(slot, &arrays, step)};
    const gaussian_sizes *sizes = &m.arrays.sizes;
    if (step->weights)
        maximise_weights(slot, step, moments_of(&m, 0), 1 + sizes->features + sizes->moments);
    const fit_fault fault = maximise_means(&m, observations);
    if (fault || !step->spreads)
        return fault;
    if (sizes->tied || step->starting)
        pool_sums_of_squares(&m, observations);
    TEAM_FOR (i, min_int(step->end, sizes->spreads) - step->first)
        maximise_spread(&m, step->first + i, observations);
    team_sync();
    return 0;
}

#endif
