/* With free amplitudes, the search sees the columns X only through X X^H. So where they are many,
 * the Cholesky factor of that matrix stands for them, with as many columns as rows. A ridge keeps
 * it sound, and adds the same energy at every w. */
#ifndef EMFIT_SIGNALS_COMPRESS_H
#define EMFIT_SIGNALS_COMPRESS_H

#include "kernels/models/signals/scene.h"

enum { OUTER_BLOCK = 4 };

/* A real echo's amplitudes are real, and the factor would mix them. */
TEAM_INLINE bool is_worth_compressing(const signal_scene *scene) {
    return 2 * count_columns(scene->shape) > 3 * scene->rows && amplitude_parts(scene->shape) > 1;
}

/* Adds the lanes from row i on of X X^H's columns from m on. Rows that pad a vector are 0. */
TEAM_INLINE void add_outer(phasor *sums, int count, complex_column matrix, int columns, int i,
                           int m) {
    TEAM_ROLLED
    for (int t = 0; t < columns; t++) {
        const complex_column column = column_after(matrix, t);
        const phasor own = phasor_load(column, i);
        UNROLLED_FOR (j, count)
            sums[j] = plus_product(sums[j], own, conjugate(phasor_spread(column, m + j)));
    }
}

TEAM_FUNCTION void compress(const signal_scene *scene, int which) {
    enum { BLOCK = (int)TEAM_LANES < OUTER_BLOCK ? (int)TEAM_LANES : OUTER_BLOCK };
    const complex_column matrix = scene_matrix(scene, which),
                         factor = scene_matrix(scene, SCENE_FACTOR);
    const int rows = scene->rows;
    team_sync();
    TEAM_ROLLED
    for (int m = 0; m < rows; m += BLOCK) {
        TEAM_ROLLED
        LANES_FOR (i, rows) {
            phasor sums[BLOCK] = ALL_ZEROS;
            add_outer(sums, BLOCK, matrix, i + TEAM_LANES > m ? count_columns(scene->shape) : 0, i,
                      m);
            UNROLLED_FOR (j, BLOCK) {
                if (m + j < rows)
                    phasor_store(column_after(factor, m + j), i, sums[j]);
            }
        }
    }
    team_sync();
    double trace = 0;
    TEAM_FOR (m, rows)
        trace += column_after(factor, m).re[m];
    const double ridge = 1e-8 * team_sum(trace) + 1e-200;
    real *row_numbers = scene_column(scene, SCENE_SPARE).re;
    TEAM_FOR (n, (int)factor.stride)
        row_numbers[n] = n;
    TEAM_ROLLED
    for (int m = 0; m < rows; m++) {
        const complex_column column = column_after(factor, m);
        const int first = m & -TEAM_LANES;
        team_sync();
        TEAM_ROLLED
        for (int i = first; i < rows; i += TEAM_LANES) {
            phasor known = phasor_of(0, 0), rest = phasor_load(column, i);
            add_outer(&known, 1, factor, m, i, m);
            rest.re +=
                lanes_select(lanes_load(row_numbers + i) == m, lanes_of(ridge), lanes_of(0)) -
                known.re;
            rest.im -= known.im;
            phasor_store(column, i, rest);
        }
        team_sync();
        const lanes shrink = lanes_of(1 / sqrt(max_double(column.re[m], ridge)));
        team_sync();
        TEAM_ROLLED
        for (int i = first; i < rows; i += TEAM_LANES) {
            const lanes scale = lanes_select(lanes_load(row_numbers + i) >= m, shrink, lanes_of(0));
            phasor_store(column, i, phasor_scaled(phasor_load(column, i), scale));
        }
    }
    team_sync();
}

#endif
