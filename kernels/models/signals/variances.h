/* The diagonal of the inverse of joint.h's Hessian. With a fit's residual that gives standard
 * errors, and with none the Cramer-Rao bound. */
#ifndef EMFIT_SIGNALS_VARIANCES_H
#define EMFIT_SIGNALS_VARIANCES_H

#include "kernels/models/signals/joint.h"

#define LEAST_JOINT_PIVOT 1e-12

/* Factors the information about the w, in one thread. Returns an emfit_se_status. */
TEAM_INLINE int factor_locations(double *system, int sources, const unsigned char *held) {
    TEAM_ROLLED
    for (int k = 0; k < sources; k++) {
        const double pivot = cholesky_row(system, system, k);
        const double least = LEAST_JOINT_PIVOT * fabs(system[packed_index(k, k)]);
        const bool is_free = !(held && held[k]);
        if (is_free && !(pivot > least))
            return pivot < -least ? EMFIT_SE_INDEFINITE : EMFIT_SE_SINGULAR;
        system[packed_index(k, k)] = is_free ? 1 / sqrt(pivot) : 0;
    }
    return EMFIT_SE_OK;
}

/* An amplitude's variance with the w known, and what their errors add to it. One thread does the
 * column that was last coupled. */
TEAM_INLINE void find_amplitude_variances(const signal_scene *scene, double *memory, int column,
                                          double *variances) {
    const int sources = scene->shape.components, size = 2 * sources;
    double *own = JOINT_ARRAY(scene, memory, overlaps), *through = JOINT_ARRAY(scene, memory, step);
    TEAM_ROLLED
    for (int a = 0; a < size; a += 3 - amplitude_parts(scene->shape)) {
        const double alone = inverse_diagonal(JOINT_ARRAY(scene, memory, factor), size, a, own);
        TEAM_ROLLED
        for (int k = 0; k < sources; k++)
            through[k] = dot_product(JOINT_ARRAY(scene, memory, coupling) + size * k, own, size);
        solve_forwards(JOINT_ARRAY(scene, memory, system), sources, through);
        variances[amplitude_place(scene->shape, a % 2, a / 2, column)] =
            alone > 0 ? alone + dot_product(through, through, sources) : NAN;
    }
}

TEAM_INLINE void find_location_variances(const signal_scene *scene, double *memory,
                                         const double *parameters, double *variances) {
    const int sources = scene->shape.components;
    const bool is_angle = is_array(scene->shape);
    TEAM_ROLLED
    for (int k = 0; k < sources; k++) {
        /* The cosine of the angle, as the sine of its complement. */
        const double slope =
            is_angle ? w_of_location(scene->shape, 90 - fabs(parameters[k])) * (FULL_TURN / 360)
                     : 1;
        if (!team_leads())
            continue;
        const double in_w = inverse_diagonal(JOINT_ARRAY(scene, memory, system), sources, k,
                                             JOINT_ARRAY(scene, memory, step));
        variances[k] = in_w > 0 && slope > 0 ? in_w / (slope * slope) : NAN;
    }
    team_sync();
}

/* For noise of variance 1 in each real number, and a scene that is steered and has its residual.
 * What is held, or has no effect, gets NaN. Returns an emfit_se_status. */
TEAM_FUNCTION int find_variances(const signal_scene *scene, double *memory,
                                 const double *parameters, const unsigned char *held,
                                 double *variances) {
    const int columns = count_columns(scene->shape);
    joint_gram(scene, memory);
    /* The columns are coupled once to build the system, and again when it has been factored. */
    TEAM_ROLLED
    for (int turn = 0; turn < 2 * columns; turn++) {
        const int column = turn < columns ? turn : turn - columns;
        int status = EMFIT_SE_OK;
        if (team_leads() && turn == columns)
            status =
                factor_locations(JOINT_ARRAY(scene, memory, system), scene->shape.components, held);
        if (team_leads() && !factor_amplitudes(scene, memory, held, column, LEAST_JOINT_PIVOT))
            status = EMFIT_SE_SINGULAR;
        team_sync();
        status = team_max_int(status);
        if (status != EMFIT_SE_OK)
            return status;
        couple_column(scene, memory, parameters, column);
        if (turn < columns)
            add_column(scene, memory, parameters, column);
        else if (team_leads())
            find_amplitude_variances(scene, memory, column, variances);
    }
    find_location_variances(scene, memory, parameters, variances);
    return EMFIT_SE_OK;
}

#endif
