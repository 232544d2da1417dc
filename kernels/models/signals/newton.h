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
TEAM_FUNCTION double project(const joint_fit *fit) {
    const signal_scene *scene = fit->scene;
    const model_shape shape = scene->shape;
    const double least_independence = 1e-7;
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
            const bool at_end = is_array(scene->shape)
                                    ? fabs(location) == 90
                                    : location == fit->grid->low || location == fit->grid->high;
            const bool stays = (fit->held && fit->held[k]) || (at_end && fit->grid->period == 0);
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
        if (team_leads() && step[k] != 0)
            fit->parameters[k] = location_of_w(shape, w);
    }
    team_sync();
}

/* `energy` is the residual's now. It stops when a step promises under the share `negligible` of
 * that, and leaves the residual and the steering vectors in no certain state. Returns false if the
 * way down leads to sources that are linearly dependent. */
TEAM_FUNCTION bool joint_newton(const joint_fit *fit, double energy, double negligible) {
    const int most_trials = 24, most_blocked = 4, count = noise_place(fit->scene->shape);
    const double least_share = 1e-3;
    team_copy(fit->kept, fit->parameters, count);
    double share = 0;
    int blocked = 0; /* trials at which the sources were dependent */
    TEAM_ROLLED
    for (int trial = 0; trial < most_trials; trial++) {
        const double found = project(fit);
        const bool fell = found < energy;
        blocked += is_finite(found) ? 0 : trial ? 1 : most_blocked;
        if (fell) {
            energy = found;
            team_copy(fit->kept, fit->parameters, count);
        }
        /* The amplitudes may have been at their best already. */
        if (fell || (trial == 0 && is_finite(found))) {
            const double promise = find_step(fit);
            share = promise > negligible * energy && is_finite(promise) ? 1 : 0;
            blocked = share > 0 ? blocked : 0;
        } else {
            share /= 3;
        }
        if (share < least_share)
            break;
        take_step(fit, share);
    }
    team_sync();
    team_copy(fit->parameters, fit->kept, count);
    return blocked < most_blocked;
}

#endif
