/* Newton's method in all the w at once, with the amplitudes at their least-squares values for each
 * (variable projection). Sources within a bin of each other take SAGE hundreds of cycles, and this
 * a few steps. A step is kept only if it lowers the residual's energy. */
#ifndef EMFIT_SIGNALS_NEWTON_H
#define EMFIT_SIGNALS_NEWTON_H

#include "kernels/models/signals/grid.h"
#include "kernels/models/signals/joint.h"

typedef struct {
    const signal_scene *scene;
    const search_grid *grid;
    double *parameters;
    double *kept; /* the best locations and amplitudes so far */
    double *memory;
    const unsigned char *held; /* it holds no amplitude */
    double resolution;
} joint_fit;

/* Fits the amplitudes at the locations, and returns the residual's energy: infinite if the sources
 * are too nearly dependent. */
TEAM_FUNCTION double project(const joint_fit *fit, double least_independence) {
    const signal_scene *scene = fit->scene;
    const model_shape shape = scene->shape;
    steer_all(scene, fit->parameters);
    joint_gram(scene, fit->memory);
    if (team_any(team_leads() &&
                 !factor_amplitudes(scene, fit->memory, NULL, 0, least_independence)))
        return INFINITY;
    double *s = JOINT_ARRAY(scene, fit->memory, overlaps);
    TEAM_ROLLED
    for (int t = 0; t < count_columns(shape); t++) {
        const complex_column values = column_after(scene_matrix(scene, SCENE_VALUES), t);
        TEAM_ROLLED
        for (int k = 0; k < shape.components; k++) {
            const complex_number c = inner_product(scene, steering_of(scene, k), values);
            if (team_leads())
                ((complex_number *)s)[k] = c;
        }
        if (team_leads()) {
            solve_by_factor(JOINT_ARRAY(scene, fit->memory, factor), 2 * shape.components, s);
            TEAM_ROLLED
            for (int a = 0; a < 2 * shape.components; a += 3 - amplitude_parts(shape))
                fit->parameters[amplitude_place(shape, a % 2, a / 2, t)] = s[a];
        }
    }
    team_sync();
    find_residual(scene, fit->parameters, shape.components);
    return matrix_energy(scene, SCENE_RESIDUAL);
}

/* Leaves the step in w, and returns the fall in energy that it promises. Where the curvature is
 * negative its size serves, so that the step still goes downhill. */
TEAM_FUNCTION double find_step(const joint_fit *fit) {
    const signal_scene *scene = fit->scene;
    const int sources = scene->shape.components;
    TEAM_ROLLED
    for (int t = 0; t < count_columns(scene->shape); t++) {
        couple_column(scene, fit->memory, fit->parameters, t);
        add_column(scene, fit->memory, fit->parameters, t);
    }
    double *system = JOINT_ARRAY(scene, fit->memory, system),
           *step = JOINT_ARRAY(scene, fit->memory, step);
    double *side = JOINT_ARRAY(scene, fit->memory, overlaps), promise = 0,
           longest = fit->resolution;
    if (team_leads()) {
        TEAM_ROLLED
        for (int k = 0; k < sources; k++) {
            const double pivot = fabs(cholesky_row(system, system, k)),
                         location = fit->parameters[k];
            const bool at_end = is_array(scene->shape) ? fabs(location) == 90
                                                       : location == fit->grid->range->low ||
                                                             location == fit->grid->range->high;
            const bool stays =
                (fit->held && fit->held[k]) || (at_end && fit->grid->range->period == 0);
            system[packed_index(k, k)] = stays || !(pivot > DBL_MIN) ? 0 : 1 / sqrt(pivot);
            side[k] = step[k];
        }
        solve_by_factor(system, sources, step);
        TEAM_ROLLED
        for (int k = 0; k < sources; k++) {
            promise += side[k] * step[k];
            longest = max_double(longest, fabs(step[k]));
        }
        TEAM_ROLLED
        for (int k = 0; k < sources; k++)
            step[k] *= fit->resolution / longest;
    }
    team_sync();
    return team_sum(promise);
}

TEAM_FUNCTION void take_step(const joint_fit *fit, double share) {
    const model_shape shape = fit->scene->shape;
    const double *step = JOINT_ARRAY(fit->scene, fit->memory, step);
    TEAM_ROLLED
    for (int k = 0; k < shape.components; k++) {
        const double w =
            into_range(fit->grid, w_of_location(shape, fit->kept[k]) + share * step[k]);
        if (team_leads())
            fit->parameters[k] = share > 0 && step[k] != 0 ? location_of_w(shape, w) : fit->kept[k];
    }
    team_sync();
}

typedef struct {
    double energy; /* of the residual; if it is finite, the factor and the residual are in place */
    bool is_cornered; /* the way down leads to sources that are linearly dependent */
} newton_result;

/* Goes on from the parameters until a step promises under the share `negligible` of the energy. */
TEAM_FUNCTION newton_result joint_newton(const joint_fit *fit, double negligible) {
    const int most_trials = 24, most_blocked = 4, count = noise_place(fit->scene->shape);
    const double least_share = 1e-3;
    double share = 0, found = 0, energy = INFINITY;
    int blocked = 0; /* trials at which the sources were dependent */
    TEAM_ROLLED
    for (int trial = 0;; trial++) {
        /* No step may come near dependence, but the start may be nearer. */
        found = project(fit, share > 0 ? 1e-7 : 1e-13);
        const bool stands = found < energy;
        if (stands) {
            energy = found;
            team_copy(fit->kept, fit->parameters, count);
        }
        blocked += is_finite(found) ? 0 : share > 0 ? 1 : most_blocked;
        if (share == 0 && (trial > 0 || !stands))
            break;
        const double promise = stands ? find_step(fit) : INFINITY;
        if (!(promise > negligible * energy)) {
            blocked = 0;
            break;
        }
        share = stands ? 1 : share / 3;
        /* A last trial goes back to the best. */
        share = share < least_share || trial >= most_trials ? 0 : share;
        take_step(fit, share);
    }
    const newton_result result = {found, blocked >= most_blocked};
    return result;
}

typedef struct {
    double loss;
    int source; /* -1 if every location is held */
} spare_source;

/* The source that the others could best do without, and what the residual's energy would then gain:
 * s^T C^-1 s over the columns, with C the source's own part of M^-1. */
TEAM_FUNCTION spare_source least_needed(const joint_fit *fit) {
    const model_shape shape = fit->scene->shape;
    const int size = 2 * shape.components;
    const double *factor = JOINT_ARRAY(fit->scene, fit->memory, factor);
    double *unit = JOINT_ARRAY(fit->scene, fit->memory, overlaps);
    spare_source least = {DBL_MAX, -1};
    TEAM_ROLLED
    for (int k = 0; k < shape.components && team_leads(); k++) {
        TEAM_ROLLED
        for (int part = 0; part < 2; part++)
            inverse_diagonal(factor, size, 2 * k + part, unit + part * size);
        const double uu = dot_product(unit, unit, size), uv = dot_product(unit, unit + size, size);
        const double vv = dot_product(unit + size, unit + size, size), rest = vv - uv * uv / uu;
        double loss = 0;
        TEAM_ROLLED
        for (int t = 0; t < count_columns(shape); t++) {
            const complex_number s = amplitude_of(shape, fit->parameters, k, t);
            const double other = s.im - s.re * uv / uu;
            loss += s.re * s.re / uu + (rest > 0 ? other * other / rest : 0);
        }
        if (loss < least.loss && !(fit->held && fit->held[k])) {
            least.loss = loss;
            least.source = k;
        }
    }
    const spare_source agreed = {team_sum(team_leads() ? least.loss : 0),
                                 team_max_int(least.source)};
    return agreed;
}

#endif
