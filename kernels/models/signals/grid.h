/* The grid on which a source is first sought: the energy that it could explain at each point.
 * Evenly spaced rows have an FFT, and an array with given positions has a table that the batch
 * shares. */
#ifndef EMFIT_SIGNALS_GRID_H
#define EMFIT_SIGNALS_GRID_H

#include "kernels/models/signals/scene.h"

/* The values that w can take, and the grid's among them. */
typedef struct {
    double low, high;
    double period; /* 0 if the range has ends */
    double first, spacing;
    int points;
} w_range;

typedef struct {
    real *power;
    int points;
    const w_range *range;
} search_grid;

/* Where a real tone is taken to have met its mirror image, in bins from 0 or 1/2. */
#define MIRROR_BINS 2e-3

TEAM_INLINE w_range range_of(const signal_scene *scene) {
    const model_shape shape = scene->shape;
    if (shape.form == SIGNALS_GIVEN_ARRAY) {
        const double spacing = 2.0 / shape.unknowns;
        const w_range sines = {-1, 1, 0, spacing / 2 - 1, spacing, shape.unknowns};
        return sines;
    }
    const int size = scene_fourier(scene).size;
    if (is_real_tones(shape)) {
        const double margin = MIRROR_BINS / scene->rows;
        const w_range half = {margin, 0.5 - margin, 0, 0, 1.0 / size, size / 2};
        return half;
    }
    const double period = shape.form == SIGNALS_DELAYS ? scene->rows : is_array(shape) ? 2 : 1;
    const double low = is_array(shape) ? -1 : -0.5;
    const w_range circle = {low, low + period, period, 0, period / size, size};
    return circle;
}

TEAM_INLINE double into_range(const search_grid *grid, double w) {
    const w_range *range = grid->range;
    if (range->period > 0 && !(w >= range->low && w < range->high))
        w -= range->period * floor((w - range->low) / range->period);
    return max_double(min_double(w, range->high), range->low);
}

TEAM_INLINE double w_of_point(const search_grid *grid, int point) {
    return into_range(grid, grid->range->first + point * grid->range->spacing);
}

/* The short way round, if there is a period. */
TEAM_INLINE double separation(double one, double other, double period) {
    const double gap = fabs(one - other);
    return period > 0 ? fabs(gap - period * floor(gap / period + 0.5)) : gap;
}

/* A real tone's u and v are neither orthogonal nor of one length. After the power, each point has
 * the inverse of their Gram matrix, which follows from the sum over n of exp(4 pi j w n). */
TEAM_FUNCTION void weigh_real_grid(const signal_scene *scene, const search_grid *grid) {
    const double rows = scene->rows;
    TEAM_FOR (g, TEAM_LANES)
        grid->power[g] = g;
    const lanes lane = lanes_load(grid->power), zero = lanes_of(0);
    TEAM_ROLLED
    LANES_FOR (g, grid->points) {
        const lanes point = lane + (real)g;
        const lanes w = lanes_max(point, lanes_of(1)) * grid->range->spacing;
        const phasor one = phasor_at(w), all = phasor_at(w * rows);
        const phasor sum = phasor_scaled(phasor_times(all, conjugate(one)), all.im / one.im);
        const lanes determinant = rows * rows - phasor_power(sum);
        const lanes scale = lanes_select(point > 0, 2 / determinant, zero);
        real *weights = grid->power + grid->points + g;
        lanes_store(weights, scale * (rows - sum.re));
        lanes_store(weights + grid->points, 2 * scale * sum.im);
        lanes_store(weights + 2 * grid->points, scale * (rows + sum.re));
    }
    team_sync();
}

TEAM_FUNCTION void grid_prepare(const signal_scene *scene, const search_grid *grid) {
    if (scene->shape.form != SIGNALS_GIVEN_ARRAY)
        fourier_prepare(scene_fourier(scene));
    if (is_real_tones(scene->shape))
        weigh_real_grid(scene, grid);
}

TEAM_INLINE void add_power(real *power, int column, lanes more) {
    lanes_store(power, column ? lanes_load(power) + more : more);
}

/* Each scan takes `columns` columns, and the reciprocal of a steering vector's energy. */
TEAM_FUNCTION void scan_by_fourier(const signal_scene *scene, search_grid grid,
                                   complex_column matrix, int columns, double shrink) {
    const fourier_plan plan = scene_fourier(scene);
    const bool echoes = scene->shape.form == SIGNALS_DELAYS, is_real = is_real_tones(scene->shape);
    const complex_column gain = scene_column(scene, SCENE_GAIN);
    const complex_column matched = scene_column(scene, SCENE_SPARE);
    TEAM_ROLLED
    for (int t = 0; t < columns; t++) {
        const complex_column column = column_after(matrix, t);
        LANES_FOR (i, echoes ? scene->rows : 0)
            phasor_store(matched, i,
                         phasor_times(conjugate(phasor_load(gain, i)), phasor_load(column, i)));
        fourier_transform(plan, echoes ? matched : column, scene->rows);
        TEAM_ROLLED
        LANES_FOR (g, grid.points) {
            const phasor c = fourier_lanes(plan, g);
            const real *weights = grid.power + grid.points + g;
            add_power(grid.power + g, t,
                      is_real ? c.re * (c.re * lanes_load(weights) +
                                        c.im * lanes_load(weights + grid.points)) +
                                    c.im * c.im * lanes_load(weights + 2 * grid.points)
                              : phasor_power(c) * shrink);
        }
    }
    team_sync();
}

/* A table serves the points above 0 and, by symmetry, those below. `cosines` and `sines` are a
 * column's sums with each. The points below are gathered in falling order, and turned round at the
 * end. */
TEAM_INLINE void add_mirrored(search_grid grid, int g, int column, phasor cosines, phasor sines,
                              double shrink) {
    const phasor above = {cosines.re + sines.im, cosines.im - sines.re};
    const phasor below = {cosines.re - sines.im, cosines.im + sines.re};
    add_power(grid.power + grid.points / 2 + g, column, phasor_power(above) * shrink);
    add_power(grid.power + g, column, phasor_power(below) * shrink);
}

TEAM_FUNCTION void turn_lower_half(search_grid grid) {
    team_sync();
    TEAM_FOR (g, grid.points / 4) {
        real *other = grid.power + grid.points / 2 - 1 - g;
        const real own = grid.power[g];
        grid.power[g] = *other;
        *other = own;
    }
    team_sync();
}

/* The table has a_n at the points above 0, for one sensor after another. */
TEAM_FUNCTION void scan_by_table(const signal_scene *scene, search_grid grid, const double *table,
                                 complex_column matrix, int columns, double shrink) {
    const complex_column sensors = {(real *)table, grid.points / 2};
    team_sync();
    TEAM_ROLLED
    for (int g = 0; g < grid.points / 2; g += TEAM_ROW_GROUP * TEAM_LANES) {
        TEAM_ROLLED
        for (int t = 0; t < columns; t++) {
            phasor cosines[TEAM_ROW_GROUP] = ALL_ZEROS, sines[TEAM_ROW_GROUP] = ALL_ZEROS;
            for (int n = 0; n < scene->rows; n++) {
                const phasor value = phasor_spread(column_after(matrix, t), n);
                UNROLLED_FOR (v, TEAM_ROW_GROUP) {
                    const phasor a = phasor_load(column_after(sensors, n), g + v * TEAM_LANES);
                    cosines[v] = plus_scaled(cosines[v], value, a.re);
                    sines[v] = plus_scaled(sines[v], value, a.im);
                }
            }
            UNROLLED_FOR (v, TEAM_ROW_GROUP)
                add_mirrored(grid, g + v * TEAM_LANES, t, cosines[v], sines[v], shrink);
        }
    }
    turn_lower_half(grid);
}

/* The panel has multiplied each part of each column by the table. */
TEAM_FUNCTION void scan_products(search_grid grid, real *products, int columns, double shrink) {
    const complex_column first = {products, grid.points};
    TEAM_ROLLED
    for (int t = 0; t < columns; t++) {
        const complex_column sums = column_after(first, t);
        LANES_FOR (g, grid.points / 2)
            add_mirrored(grid, g, t, phasor_load(sums, g), phasor_load(sums, grid.points / 2 + g),
                         shrink);
    }
    turn_lower_half(grid);
}

typedef struct {
    double height;
    int point; /* -1 if there is none */
} grid_peak;

/* The highest local maximum strictly between `lowest` and `ceiling`; of equal ones, the first. */
TEAM_FUNCTION grid_peak highest_peak(const search_grid *grid, double lowest, double ceiling) {
    const real *power = grid->power;
    const int last = grid->points - 1;
    grid_peak mine = {lowest, -1};
    TEAM_ROLLED
    LANES_FOR (first, grid->points) {
        if (!lanes_any(lanes_load(power + first) > mine.height))
            continue;
        TEAM_FOR (lane, TEAM_LANES) {
            const int g = first + lane;
            if (power[g] > mine.height && power[g] < ceiling &&
                power[g] >= power[g < last ? g + 1 : 0] && power[g] >= power[g ? g - 1 : last]) {
                mine.height = power[g];
                mine.point = g;
            }
        }
    }
    const double height = team_max(mine.height);
    const int from_end =
        team_max_int(mine.height == height && mine.point >= 0 ? last - mine.point : -1);
    const grid_peak peak = {height, from_end < 0 ? -1 : last - from_end};
    return peak;
}

/* The greatest power further than `radius` from w, or `lowest` if that is more. It spoils the grid.
 */
TEAM_FUNCTION double highest_rival(const search_grid *grid, double w, double radius,
                                   double lowest) {
    const int points = grid->points,
              reach = (int)min_double(radius / grid->range->spacing, points / 2.0 - 1);
    const int first = (int)floor((w - grid->range->first) / grid->range->spacing + 0.5) - reach;
    team_sync();
    TEAM_FOR (i, 2 * reach + 1) {
        const int g = grid->range->period > 0 ? (first + i) & (points - 1) : first + i;
        if (g >= 0 && g < points)
            grid->power[g] = 0;
    }
    team_sync();
    return highest_peak(grid, lowest, INFINITY).height;
}

#endif
