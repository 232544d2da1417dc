/* One problem's rows, in the domain where a source's steering vector is a_n = g_n exp(2 pi j w
 * x_n):
 *
 *   tones       g = 1, x = n, and w is the frequency
 *   delays      g is the pulse's spectrum, -x the frequency, and w the delay
 *   directions  g = 1, x is the position, and w the sine of the angle
 *
 * A source of amplitude s adds s_re u + s_im v, with u = a and v = j a. A row that is real keeps
 * only the real part of that: every row of real tones, and the Nyquist row of real echoes.
 *
 * The host uses this too, for the truth of a simulation. */
#ifndef EMFIT_SIGNALS_SCENE_H
#define EMFIT_SIGNALS_SCENE_H

#include "kernels/math/fourier.h"
#include "kernels/models/signals/layout.h"

typedef struct {
    model_shape shape;
    real *memory; /* signals_row_reals for each row */
    int rows;
} signal_scene;

/* What scene_begin finds. */
typedef struct {
    double energy;     /* of a steering vector */
    double resolution; /* the change in w that turns the rows by a radian among themselves */
    double speed;      /* the most that a steering vector can move for each unit of w */
} scene_measures;

TEAM_INLINE complex_column scene_column(const signal_scene *scene, int index) {
    const complex_column first = {scene->memory, (scene->rows + TEAM_LANES - 1) & -TEAM_LANES};
    return column_after(first, index);
}

TEAM_INLINE real *scene_places(const signal_scene *scene) {
    return scene->memory;
}

/* 1 for a row that is complex, and 0 for one that is real. */
TEAM_INLINE real *scene_mask(const signal_scene *scene) {
    return scene->memory + scene_column(scene, SCENE_GEOMETRY).stride;
}

TEAM_INLINE complex_column steering_of(const signal_scene *scene, int source) {
    return scene_column(scene, SCENE_STEERING + source);
}

TEAM_INLINE complex_column scene_matrix(const signal_scene *scene, int which) {
    return steering_of(scene, scene->shape.components + which * count_columns(scene->shape));
}

/* Four points to a row or more. Real tones and echoes also use half of them. */
TEAM_INLINE fourier_plan scene_fourier(const signal_scene *scene) {
    fourier_plan plan = {scene_matrix(scene, SCENE_MATRICES).re,
                         is_array(scene->shape) ? MOST_LANES : 2 * MOST_LANES};
    while (plan.size < 4 * scene->rows)
        plan.size *= 2;
    return plan;
}

/* It follows the grid's power. */
TEAM_INLINE chirp_plan scene_chirp(const signal_scene *scene) {
    const fourier_plan grid = scene_fourier(scene);
    const chirp_plan chirp = {{grid.memory + fourier_reals(grid.size) + grid.size, grid.size / 2},
                              scene->rows};
    return chirp;
}

/* The row of an echo's spectrum that has frequency 0. */
TEAM_INLINE int middle_row(const signal_scene *scene) {
    return (scene->rows - 1) / 2;
}

/* Takes columns of echoes to their spectra, or back. */
TEAM_FUNCTION void transform_echoes(const signal_scene *scene, complex_column first, int columns,
                                    bool inverse) {
    TEAM_ROLLED
    for (int t = 0; t < columns; t++)
        chirp_transform(scene_chirp(scene), column_after(first, t), middle_row(scene), inverse);
}

/* `geometry` is the shared part. The rows that pad a vector have no gain. */
TEAM_FUNCTION scene_measures scene_begin(const signal_scene *scene, const double *geometry) {
    const model_shape shape = scene->shape;
    const bool echoes = shape.form == SIGNALS_DELAYS;
    const complex_column gain = scene_column(scene, SCENE_GAIN);
    const int origin = echoes ? middle_row(scene) : 0;
    const double step = echoes ? 1.0 / scene->rows : is_array(shape) ? 0.5 : 1;
    TEAM_FOR (n, (int)gain.stride) {
        const bool is_row = n < scene->rows, in_pulse = echoes && n < shape.unknowns;
        const complex_number g = {in_pulse ? geometry[2 * n] : is_row && !echoes,
                                  in_pulse ? geometry[2 * n + 1] : 0};
        set_number(gain, n, g);
        scene_places(scene)[n] =
            shape.form == SIGNALS_GIVEN_ARRAY && is_row ? geometry[n] : (n - origin) * step;
        scene_mask(scene)[n] = shape.is_complex || (echoes && 2 * (n - origin) != scene->rows);
    }
    if (echoes) {
        chirp_prepare(scene_chirp(scene));
        transform_echoes(scene, gain, 1, false);
    }
    team_sync();
    const double first_place = scene_places(scene)[0];
    lanes energy = lanes_of(0), first = energy, second = energy;
    LANES_FOR (i, scene->rows) {
        const lanes power = phasor_power(phasor_load(gain, i));
        const lanes x = lanes_load(scene_places(scene) + i) - first_place;
        energy += power;
        first += power * x;
        second += power * x * x;
    }
    const double total = lanes_sum(energy), mean = lanes_sum(first) / total;
    const double variance =
        max_double(lanes_sum(second) / total - mean * mean, DBL_EPSILON * step * step);
    const double square = variance + (first_place + mean) * (first_place + mean);
    const scene_measures measures = {total, 1 / (FULL_TURN * sqrt(variance)),
                                     FULL_TURN * sqrt(total * square)};
    return measures;
}

/* The w of a location, and back. All the team's threads call the first together. */
TEAM_INLINE double w_of_location(model_shape shape, double location) {
    return is_array(shape) ? lanes_sum(phasor_at(lanes_of(location / 360)).im) / TEAM_LANES
                           : location;
}

TEAM_INLINE double location_of_w(model_shape shape, double w) {
    return is_array(shape) ? max_double(min_double(asin(w) * (360 / FULL_TURN), 90), -90) : w;
}

TEAM_FUNCTION void steer(const signal_scene *scene, int source, double w) {
    const complex_column gain = scene_column(scene, SCENE_GAIN), a = steering_of(scene, source);
    const real *places = scene_places(scene);
    const int rows = scene->rows;
    TEAM_ROLLED
    LANES_FOR (i, rows)
        phasor_store(a, i,
                     phasor_times(phasor_load(gain, i), phasor_at(lanes_load(places + i) * w)));
}

TEAM_FUNCTION void steer_all(const signal_scene *scene, const double *parameters) {
    TEAM_ROLLED
    for (int k = 0; k < scene->shape.components; k++)
        steer(scene, k, w_of_location(scene->shape, parameters[k]));
}

TEAM_INLINE complex_number amplitude_of(model_shape shape, const double *parameters, int source,
                                        int column) {
    const complex_number s = {
        parameters[amplitude_place(shape, 0, source, column)],
        amplitude_parts(shape) > 1 ? parameters[amplitude_place(shape, 1, source, column)] : 0};
    return s;
}

/* to = share from + sign (the source's signal), in every column. */
TEAM_FUNCTION void add_source(const signal_scene *scene, const double *parameters, int source,
                              double sign, double share, int from, int to) {
    const model_shape shape = scene->shape;
    const complex_column a = steering_of(scene, source);
    const complex_column inputs = scene_matrix(scene, from), outputs = scene_matrix(scene, to);
    const real *mask = scene_mask(scene);
    const int rows = scene->rows;
    TEAM_ROLLED
    for (int t = 0; t < count_columns(shape); t++) {
        const complex_number s = amplitude_of(shape, parameters, source, t);
        const phasor amplitude = phasor_of(sign * s.re, sign * s.im);
        TEAM_ROLLED
        LANES_FOR (i, rows) {
            const phasor base =
                phasor_scaled(phasor_load(column_after(inputs, t), i), lanes_of(share));
            phasor sum = plus_product(base, phasor_load(a, i), amplitude);
            sum.im *= lanes_load(mask + i);
            phasor_store(column_after(outputs, t), i, sum);
        }
    }
}

/* From the steering vectors as they stand. */
TEAM_FUNCTION void find_residual(const signal_scene *scene, const double *parameters, int sources) {
    TEAM_ROLLED
    for (int k = 0; k < sources; k++)
        add_source(scene, parameters, k, -1, 1, k ? SCENE_RESIDUAL : SCENE_VALUES, SCENE_RESIDUAL);
}

TEAM_FUNCTION double matrix_energy(const signal_scene *scene, int which) {
    const complex_column matrix = scene_matrix(scene, which);
    const real *end = scene_matrix(scene, which + 1).re;
    lanes first = lanes_of(0), second = first;
    TEAM_ROLLED
    for (const real *at = matrix.re; at < end; at += 2 * TEAM_LANES) {
        first += lanes_load(at) * lanes_load(at);
        second += lanes_load(at + TEAM_LANES) * lanes_load(at + TEAM_LANES);
    }
    return lanes_sum(first + second);
}

/* Leaves the sum of the sources in SCENE_HIDDEN, as the caller's rows. SCENE_VALUES must be finite.
 */
TEAM_FUNCTION void synthesise(const signal_scene *scene, const double *parameters) {
    const model_shape shape = scene->shape;
    steer_all(scene, parameters);
    TEAM_ROLLED
    for (int k = 0; k < shape.components; k++)
        add_source(scene, parameters, k, 1, k > 0, k ? SCENE_HIDDEN : SCENE_VALUES, SCENE_HIDDEN);
    if (shape.form == SIGNALS_DELAYS)
        transform_echoes(scene, scene_matrix(scene, SCENE_HIDDEN), count_columns(shape), true);
    team_sync();
}

TEAM_INLINE double synthesised(const signal_scene *scene, int row, int feature) {
    const complex_column first = scene_matrix(scene, SCENE_HIDDEN);
    return first.re[first.stride * (feature << !scene->shape.is_complex) + row];
}

/* A column's inner products with u and v, as one complex number, and its derivatives in w. */
typedef struct {
    complex_number value, slope, curvature;
} overlap;

/* Each lane's part of the sum of x^p conj(a) times the column, for p up to 2. */
TEAM_INLINE void sum_moments(const signal_scene *scene, complex_column a, complex_column column,
                             phasor *sums) {
    const real *places = scene_places(scene);
    TEAM_ROLLED
    LANES_FOR (i, scene->rows) {
        const lanes x = lanes_load(places + i);
        const phasor term = phasor_times(conjugate(phasor_load(a, i)), phasor_load(column, i));
        sums[0] = plus_scaled(sums[0], term, lanes_of(1));
        sums[1] = plus_scaled(sums[1], term, x);
        sums[2] = plus_scaled(sums[2], term, x * x);
    }
}

TEAM_INLINE overlap overlap_of(const signal_scene *scene, complex_column a, complex_column column) {
    phasor sums[3] = ALL_ZEROS;
    sum_moments(scene, a, column, sums);
    const complex_number first = phasor_sum(sums[1]), second = phasor_sum(sums[2]);
    const overlap found = {
        phasor_sum(sums[0]),
        {FULL_TURN * first.im, -FULL_TURN * first.re},
        {-FULL_TURN * FULL_TURN * second.re, -FULL_TURN * FULL_TURN * second.im}};
    return found;
}

/* An overlap's value alone. */
TEAM_INLINE complex_number inner_product(const signal_scene *scene, complex_column a,
                                         complex_column column) {
    phasor sum = phasor_of(0, 0);
    TEAM_ROLLED
    LANES_FOR (i, scene->rows)
        sum = plus_product(sum, conjugate(phasor_load(a, i)), phasor_load(column, i));
    return phasor_sum(sum);
}

/* sums[4 p + 2 b + c] is the inner product of one source's vector b, which is u or v, with
 * another's vector c, weighted by (2 pi x)^p. */
TEAM_INLINE void gram_of(const signal_scene *scene, int one, int other, double *sums) {
    lanes totals[SIGNALS_GRAM_SUMS] = ALL_ZEROS;
    TEAM_ROLLED
    LANES_FOR (i, scene->rows) {
        const phasor a = phasor_load(steering_of(scene, one), i);
        const phasor b = phasor_load(steering_of(scene, other), i);
        const phasor kept = phasor_scaled(b, lanes_load(scene_mask(scene) + i));
        const lanes x = FULL_TURN * lanes_load(scene_places(scene) + i);
        const lanes terms[4] = {a.re * b.re + a.im * kept.im, a.im * kept.re - a.re * b.im,
                                a.re * kept.im - a.im * b.re, a.im * b.im + a.re * kept.re};
        UNROLLED_FOR (term, 4) {
            totals[term] += terms[term];
            totals[4 + term] += x * terms[term];
            totals[8 + term] += x * x * terms[term];
        }
    }
    TEAM_UNROLL
    for (int term = 0; term < 4; term++) {
        UNROLLED_FOR (p, 3)
            sums[4 * p + term] = lanes_sum(totals[4 * p + term]);
    }
}

/* At frequencies 0 and 1/2 a real tone has no sine, so v is only rounding. */
TEAM_INLINE bool has_second_vector(double uu, double vv) {
    return vv > 1e-20 * uu;
}

#endif
