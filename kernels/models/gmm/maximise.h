/* The M-step: from the moments of one pass to new values in `trial`. Threads share it by
 * component. */
#ifndef EMFIT_GMM_MAXIMISE_H
#define EMFIT_GMM_MAXIMISE_H

#include "kernels/models/gmm/arrays.h"

typedef struct {
    const fit_slot *slot;
    gmm_arrays gmm;
    gmm_step step;
    double *parameters;
    /* A start gives each group one more point, with the pooled covariance, so that a group too
     * small to have a covariance still yields a component. */
    double prior_count;
} m_step;

TEAM_INLINE bool is_free(const m_step *m, int parameter) {
    return m->step.sets_held || !is_held(m->slot->job, parameter);
}

TEAM_INLINE double *moments_of(const m_step *m, int k) {
    return SLOT_ARRAY(m->slot, statistics) + gmm_moments_at(&m->gmm.sizes, k);
}

TEAM_INLINE int count_free_coordinates(const fit_job *job, const gmm_sizes *sizes, int k) {
    int count = sizes->features;
    for (int a = 0; job->held && a < sizes->features; a++)
        count -= job->held[gmm_mean_at(sizes, k) + a];
    return count;
}

/* A matrix is held whole, but diagonal variances may be held one by one. */
TEAM_INLINE bool spread_is_held(const fit_job *job, const gmm_sizes *sizes, int k) {
    bool held = true;
    for (int a = 0; held && a < sizes->features; a++)
        held = is_held(job, gmm_variance_at(sizes, k, a));
    return held;
}

/* The free weights share what the held ones leave. */
TEAM_INLINE void maximise_weights(const m_step *m) {
    double held = 0, free_count = 0;
    TEAM_FOR (k, m->gmm.sizes.components) {
        if (is_free(m, k))
            free_count += *moments_of(m, k) + m->prior_count;
        else
            held += m->parameters[k];
    }
    const double share = (1 - team_sum(held)) / team_sum(free_count);
    TEAM_FOR (k, m->gmm.sizes.components) {
        if (is_free(m, k))
            m->parameters[k] = share * (*moments_of(m, k) + m->prior_count);
    }
}

/* With part of a mean held and the features correlated, the sample mean is not the best value for
 * the rest. This is the best for coordinate `a`, given the others. */
TEAM_FUNCTION double conditional_mean(const m_step *m, int k, int a, const double *shift) {
    const int features = m->gmm.sizes.features;
    const double *mean = m->parameters + gmm_mean_at(&m->gmm.sizes, k);
    const real *centre = m->step.centres + k * features;
    double slope = 0, curvature = 0;
    for (int r = a; r < features; r++) {
        const real *row = whitener_of(&m->gmm, k) + packed_size(r);
        double white_gap = 0;
        for (int b = 0; b <= r; b++)
            white_gap += row[b] * (mean[b] - centre[b] - shift[b]);
        slope += row[a] * white_gap;
        curvature += (double)row[a] * row[a];
    }
    return mean[a] - slope / curvature;
}

TEAM_INLINE void maximise_mean(const m_step *m, int k, const double *shift) {
    const gmm_sizes *sizes = &m->gmm.sizes;
    const bool conditional = sizes->full && !m->step.starting &&
                             count_free_coordinates(m->slot->job, sizes, k) < sizes->features;
    for (int a = 0; a < sizes->features; a++) {
        const int parameter = gmm_mean_at(sizes, k) + a;
        if (is_free(m, parameter))
            m->parameters[parameter] = conditional
                                           ? conditional_mean(m, k, a, shift)
                                           : m->step.centres[k * sizes->features + a] + shift[a];
    }
}

/* Turns second moments about the centre into sums of squares about the new mean. */
TEAM_INLINE void recentre_moments(const m_step *m, int k, double *moments) {
    const gmm_sizes *sizes = &m->gmm.sizes;
    const double count = moments[0], *shift = moments + 1;
    const double *mean = m->parameters + gmm_mean_at(sizes, k);
    const real *centre = m->step.centres + k * sizes->features;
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

TEAM_INLINE fit_fault maximise_means(const m_step *m, double observations) {
    const gmm_sizes *sizes = &m->gmm.sizes;
    bool emptied = false;
    TEAM_FOR (i, m->step.end - m->step.first) {
        const int k = m->step.first + i;
        double *moments = moments_of(m, k);
        if (!m->step.starting && !(moments[0] > REAL_TINY * observations))
            emptied = emptied || count_free_coordinates(m->slot->job, sizes, k) > 0 ||
                      (!sizes->tied && !spread_is_held(m->slot->job, sizes, k));
        const double share = moments[0] > 0 ? 1 / moments[0] : 0;
        for (int a = 0; a < sizes->features; a++)
            moments[1 + a] *= share;
        if (m->step.means)
            maximise_mean(m, k, moments + 1);
        if (m->step.spreads)
            recentre_moments(m, k, moments);
    }
    team_sync();
    return team_any(emptied) ? fault_of(EMFIT_REASON_SMALL_COMPONENT, -1) : 0;
}

TEAM_INLINE void pool_sums_of_squares(const m_step *m, double observations) {
    const gmm_sizes *sizes = &m->gmm.sizes;
    TEAM_FOR (i, sizes->moments) {
        double sum = 0;
        for (int k = 0; k < sizes->components; k++)
            sum += moments_of(m, k)[1 + sizes->features + i];
        m->gmm.pooled[i] = sum / observations;
    }
    team_sync();
}

TEAM_INLINE void maximise_spread(const m_step *m, int k) {
    const gmm_sizes *sizes = &m->gmm.sizes;
    const double *moments = moments_of(m, k), *squares = moments + 1 + sizes->features;
    const double share = 1 / (moments[0] + m->prior_count);
    const int first = gmm_spread_at(sizes, k);
    double mean_variance = 0;
    for (int i = 0; i < sizes->moments; i++) {
        const double prior = m->step.starting ? m->prior_count * m->gmm.pooled[i] : 0;
        const double value = sizes->tied ? m->gmm.pooled[i] : (squares[i] + prior) * share;
        if (sizes->spherical)
            mean_variance += value / sizes->features;
        else if (is_free(m, first + i))
            m->parameters[first + i] = value;
    }
    if (sizes->spherical && is_free(m, first))
        m->parameters[first] = mean_variance;

    const double ridge = m->slot->job->settings.regularize, *scale = SLOT_ARRAY(m->slot, scale);
    for (int a = 0; ridge > 0 && a < (sizes->spherical ? 1 : sizes->features); a++) {
        if (is_free(m, gmm_variance_at(sizes, k, a)))
            m->parameters[gmm_variance_at(sizes, k, a)] += ridge / scale[a] / scale[a];
    }
}

TEAM_FUNCTION fit_fault maximise(const fit_slot *slot, const gmm_step *step, double observations) {
    const m_step m = {slot, gmm_arrays_of(slot), *step, SLOT_ARRAY(slot, trial),
                      step->starting ? 1.0 : 0.0};
    const gmm_sizes *sizes = &m.gmm.sizes;
    if (step->weights)
        maximise_weights(&m);
    const fit_fault fault = maximise_means(&m, observations);
    if (fault || !step->spreads)
        return fault;
    if (sizes->tied || step->starting)
        pool_sums_of_squares(&m, observations);
    TEAM_FOR (i, min_int(step->end, sizes->spreads) - step->first)
        maximise_spread(&m, step->first + i);
    team_sync();
    return 0;
}

#endif
