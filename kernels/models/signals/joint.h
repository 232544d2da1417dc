/* The equations for all sources at once. Half the residual's energy has the Hessian
 *
 *   | M    B^T |   M  among a column's amplitudes, which is the same for every column
 *   | B    H   |   H  among the w, summed over the columns
 *
 * and eliminating the amplitudes leaves the system H - sum over the columns of B M^-1 B^T. It
 * serves Newton's method and, with no residual, is Fisher's information times the noise's variance.
 *
 * A factor has its diagonal inverted, and a 0 there leaves that unknown out. */
#ifndef EMFIT_SIGNALS_JOINT_H
#define EMFIT_SIGNALS_JOINT_H

#include "kernels/math/cholesky.h"
#include "kernels/models/signals/scene.h"

#define JOINT_ARRAY(scene, memory, name)                                                           \
    ((memory) + joint_layout_for((scene)->shape.components).name)

TEAM_INLINE void solve_forwards(const double *factor, int size, double *x) {
    TEAM_ROLLED
    for (int a = 0; a < size; a++) {
        const double *row = factor + packed_size(a);
        double rest = x[a];
        for (int b = 0; b < a; b++)
            rest -= row[b] * x[b];
        x[a] = rest * row[a];
    }
}

TEAM_INLINE void solve_by_factor(const double *factor, int size, double *x) {
    solve_forwards(factor, size, x);
    TEAM_ROLLED
    for (int a = size - 1; a >= 0; a--) {
        const double *row = factor + packed_size(a), own = x[a] * row[a];
        x[a] = own;
        for (int b = 0; b < a; b++)
            x[b] -= row[b] * own;
    }
}

TEAM_INLINE double dot_product(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* An entry on the diagonal of the inverse of a matrix, from its factor. Leaves that column of the
 * factor's inverse in x. */
TEAM_INLINE double inverse_diagonal(const double *factor, int size, int entry, double *x) {
    for (int i = 0; i < size; i++)
        x[i] = i == entry;
    solve_forwards(factor, size, x);
    return dot_product(x, x, size);
}

TEAM_FUNCTION void joint_gram(const signal_scene *scene, double *memory) {
    team_sync();
    TEAM_ROLLED
    for (int i = 0; i < scene->shape.components; i++) {
        TEAM_ROLLED
        for (int j = 0; j <= i; j++) {
            double sums[SIGNALS_GRAM_SUMS];
            gram_of(scene, i, j, sums);
            double *stored =
                JOINT_ARRAY(scene, memory, gram) + SIGNALS_GRAM_SUMS * packed_index(i, j);
            TEAM_UNROLL
            for (int term = 0; term < 4; term++) {
                UNROLLED_FOR (p, team_leads() ? 3 : 0)
                    stored[4 * p + term] = sums[4 * p + term];
            }
        }
    }
    team_sync();
}

/* Between vectors a and b, where source k has the vectors 2 k and 2 k + 1. */
TEAM_INLINE double gram_entry(const double *gram, int power, int a, int b) {
    const int later = max_int(a, b), earlier = min_int(a, b);
    return gram[SIGNALS_GRAM_SUMS * (packed_size(later / 2) + earlier / 2) + 4 * power +
                2 * (later & 1) + (earlier & 1)];
}

/* Factors M, without the amplitudes that `held` holds in that column, if it is not NULL. One thread
 * does it. False if the sources are linearly dependent, to within `least` of their energy. */
TEAM_FUNCTION bool factor_amplitudes(const signal_scene *scene, double *memory,
                                     const unsigned char *held, int column, double least) {
    const model_shape shape = scene->shape;
    const double *gram = JOINT_ARRAY(scene, memory, gram);
    double *factor = JOINT_ARRAY(scene, memory, factor);
    TEAM_ROLLED
    for (int a = 0; a < 2 * shape.components; a++) {
        double *row = factor + packed_size(a);
        for (int b = 0; b <= a; b++)
            row[b] = gram_entry(gram, 0, a, b);
        const bool is_free = a % 2 < amplitude_parts(shape) &&
                             !(held && held[amplitude_place(shape, a % 2, a / 2, column)]) &&
                             has_second_vector(gram_entry(gram, 0, a ^ 1, a ^ 1), row[a]);
        const double pivot = cholesky_row(factor, factor, a);
        if (is_free && !(pivot > least * row[a]))
            return false;
        row[a] = is_free ? 1 / sqrt(pivot) : 0;
    }
    return true;
}

/* The derivative of source k's signal in w is 2 pi x (s_re v - s_im u). This is its inner product
 * with vector b, or for a power of 2 with 2 pi x times that. */
TEAM_INLINE double derivative_against(const double *gram, int power, complex_number s, int k,
                                      int b) {
    return s.re * gram_entry(gram, power, 2 * k + 1, b) - s.im * gram_entry(gram, power, 2 * k, b);
}

/* Leaves a column's B, times the factor's inverse, and its residual's overlaps. */
TEAM_FUNCTION void couple_column(const signal_scene *scene, double *memory,
                                 const double *parameters, int column) {
    const int sources = scene->shape.components;
    const complex_column residual = column_after(scene_matrix(scene, SCENE_RESIDUAL), column);
    complex_number *overlaps = (complex_number *)JOINT_ARRAY(scene, memory, overlaps);
    TEAM_ROLLED
    for (int k = 0; k < sources; k++) {
        const overlap c = overlap_of(scene, steering_of(scene, k), residual);
        if (team_leads()) {
            overlaps[2 * k] = c.slope;
            overlaps[2 * k + 1] = c.curvature;
        }
    }
    team_sync();
    TEAM_FOR (k, sources) {
        const complex_number s = amplitude_of(scene->shape, parameters, k, column);
        double *row = JOINT_ARRAY(scene, memory, coupling) + 2 * sources * k;
        for (int b = 0; b < 2 * sources; b++)
            row[b] = derivative_against(JOINT_ARRAY(scene, memory, gram), 1, s, k, b);
        row[2 * k] -= overlaps[2 * k].re;
        row[2 * k + 1] -= overlaps[2 * k].im;
        solve_forwards(JOINT_ARRAY(scene, memory, factor), 2 * sources, row);
    }
    team_sync();
}

/* Adds the column that was last coupled to the system, and to the step's right-hand side. */
TEAM_FUNCTION void add_column(const signal_scene *scene, double *memory, const double *parameters,
                              int column) {
    const int sources = scene->shape.components;
    const double *gram = JOINT_ARRAY(scene, memory, gram),
                 *coupling = JOINT_ARRAY(scene, memory, coupling);
    const complex_number *overlaps = (const complex_number *)JOINT_ARRAY(scene, memory, overlaps);
    TEAM_FOR (k, sources) {
        const complex_number s = amplitude_of(scene->shape, parameters, k, column);
        double *row = JOINT_ARRAY(scene, memory, system) + packed_size(k),
               *side = JOINT_ARRAY(scene, memory, step) + k;
        TEAM_ROLLED
        for (int j = 0; j <= k; j++) {
            const complex_number other = amplitude_of(scene->shape, parameters, j, column);
            double entry = other.re * derivative_against(gram, 2, s, k, 2 * j + 1) -
                           other.im * derivative_against(gram, 2, s, k, 2 * j);
            for (int b = 0; b < 2 * sources; b++)
                entry -= coupling[2 * sources * k + b] * coupling[2 * sources * j + b];
            row[j] = (column ? row[j] : 0) + entry;
        }
        row[k] -= s.re * overlaps[2 * k + 1].re + s.im * overlaps[2 * k + 1].im;
        *side = (column ? *side : 0) + s.re * overlaps[2 * k].re + s.im * overlaps[2 * k].im;
    }
    team_sync();
}

#endif
