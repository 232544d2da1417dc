/* Makes G for a problem's own design, a row at a time. gain.c does it for a shared one. */
#ifndef EMFIT_LINEAR_OWN_GAIN_H
#define EMFIT_LINEAR_OWN_GAIN_H

#include "kernels/math/cholesky.h"
#include "kernels/models/linear/arrays.h"

/* Takes from `row` its part along a unit vector, and returns that part. */
TEAM_INLINE double remove_overlap(double *row, const double *unit, int length) {
    const double overlap = dot_product(unit, row, length);
    add_multiple(row, unit, -overlap, length);
    return overlap;
}

/* A step of Gram-Schmidt on the block Q T: row j becomes a column of Q, and the block's later rows
 * lose their part along it. If little was left of it, it is cleaned once more, which keeps Q
 * orthogonal. T borrows G's memory, and the block's columns of R are 0 from `end` down. */
TEAM_INLINE void orthogonalise(const fit_slot *slot, int first, int j, int end) {
    const int stride = stride_of(slot), length = linear_stride(end);
    const double little = 0.01;
    double *rows = LINEAR_WORK(slot, rows), *triangle = LINEAR_WORK(slot, gain);
    double *row = rows + j * stride, shrink = 1;
    if (j > first) {
        double square = dot_product(row, row, length);
        if (square < little) {
            for (int i = first; i < j; i++) {
                const double overlap = remove_overlap(row, rows + i * stride, length);
                if (team_leads())
                    triangle[i * stride + j] += overlap;
            }
            square = dot_product(row, row, length);
        }
        shrink = 1 / sqrt(square);
        scale_vector(row, row, shrink, length);
    }
    if (team_leads())
        triangle[j * stride + j] = shrink;
    for (int later = j + 1; later < end; later++) {
        const double overlap = remove_overlap(rows + later * stride, row, length);
        if (team_leads())
            triangle[j * stride + later] = overlap;
    }
}

/* Each block's rows become its pseudo-inverse T^-1 Q', times its share under EM. The blocks take
 * turns, so that a processor can overlap their chains of sums. */
TEAM_FUNCTION void invert_blocks(const fit_slot *slot) {
    const linear_rules *rules = rules_of(slot);
    const int stride = stride_of(slot), *firsts = shared_indices(slot, LINEAR_FIRSTS);
    const double *triangle = LINEAR_WORK(slot, gain), *shares = shared_numbers(slot, LINEAR_SHARES);
    double *rows = LINEAR_WORK(slot, rows);
    for (int j = 0; j < rules->free; j++)
        scale_vector(rows + j * stride,
                     LINEAR_WORK(slot, factor) + shared_indices(slot, LINEAR_ORDER)[j] * stride, 1,
                     stride);
    for (int place = 0; place < rules->band; place++) {
        for (int k = 0; k < rules->blocks; k++) {
            if (firsts[k] + place < firsts[k + 1])
                orthogonalise(slot, firsts[k], firsts[k] + place, firsts[k + 1]);
        }
    }
    team_sync();
    for (int k = 0; k < rules->blocks; k++) {
        const double share = rules->method == LINEAR_SPLIT ? shares[k] : 1;
        for (int j = firsts[k + 1] - 1; j >= firsts[k]; j--) {
            VECTOR_FOR (i, linear_stride(firsts[k + 1])) {
                lanes row = share * lanes_load(rows + j * stride + i);
                for (int later = firsts[k + 1] - 1; later > j; later--)
                    row -= triangle[j * stride + later] * lanes_load(rows + later * stride + i);
                lanes_store(rows + j * stride + i, row * triangle[j * stride + j]);
            }
        }
    }
    team_sync();
}

/* In a cycle, a block sees the residual that the earlier ones left. */
TEAM_FUNCTION void follow_earlier_blocks(const fit_slot *slot, int first, int end) {
    const int stride = stride_of(slot), wider = linear_stride(slot->shape.unknowns + 1);
    double *rows = LINEAR_WORK(slot, rows), *overlaps = LINEAR_WORK(slot, sums);
    for (int j = first; j < end; j++) {
        double *row = rows + j * stride;
        VECTOR_FOR (i, first)
            lanes_store(overlaps + i, combine_columns(LINEAR_WORK(slot, triangle) + i, wider, row,
                                                      0, min_int(first, i + TEAM_LANES)));
        team_sync();
        TEAM_FOR (i, whole_columns(first) - first)
            overlaps[first + i] = 0;
        team_sync();
        VECTOR_FOR (i, first)
            lanes_store(row + i, lanes_load(row + i) -
                                     combine_columns(rows + i, stride, overlaps, 0, first));
        team_sync();
    }
}

TEAM_FUNCTION void make_supplied_rows(const fit_slot *slot) {
    const int stride = stride_of(slot), columns = slot->shape.unknowns;
    const double *lengths = LINEAR_WORK(slot, lengths);
    double *scaled = LINEAR_WORK(slot, sums);
    for (int j = 0; j < rules_of(slot)->free; j++) {
        const int column = shared_indices(slot, LINEAR_ORDER)[j];
        const double *inverse = shared_numbers(slot, LINEAR_SPACE) + column * stride;
        TEAM_FOR (k, stride)
            scaled[k] = k < columns ? lengths[column] * inverse[k] * lengths[k] : 0;
        team_sync();
        VECTOR_FOR (i, stride)
            lanes_store(LINEAR_WORK(slot, rows) + j * stride + i,
                        combine_columns(LINEAR_WORK(slot, factor) + i, stride, scaled, 0, columns));
        team_sync();
    }
}

/* G R for shuffled SAGE, and otherwise R G, takes the place of G's rows. Unless columns are held,
 * the zeros of both factors lie where R G can skip them. */
TEAM_FUNCTION void multiply_into_rows(const fit_slot *slot) {
    const int stride = stride_of(slot), columns = slot->shape.unknowns, band = rules_of(slot)->band;
    const bool is_shuffled = rules_of(slot)->method == LINEAR_SHUFFLED;
    const bool skips = !is_shuffled && !slot->job->held;
    const double *factor = LINEAR_WORK(slot, factor), *gain = LINEAR_WORK(slot, gain);
    const double *left = is_shuffled ? gain : factor, *right = is_shuffled ? factor : gain;
    double *rows = LINEAR_WORK(slot, rows);
    for (int j = 0; j < columns; j++) {
        VECTOR_FOR (i, stride)
            lanes_store(rows + j * stride + i,
                        combine_columns(left + i, stride, right + j * stride,
                                        skips ? max_int(i, j + 1 - band) : 0, columns));
    }
    team_sync();
}

/* F_X >= F_Y exactly when R G = R F_X^-1 R' has no eigenvalue above 1. */
TEAM_FUNCTION bool is_admissible(const fit_slot *slot) {
    const double *product = LINEAR_WORK(slot, rows);
    double *slack = LINEAR_WORK(slot, triangle);
    bool fails = false;
    for (int a = 0; team_leads() && !fails && a < rules_of(slot)->free; a++) {
        for (int b = 0; b <= a; b++)
            slack[packed_size(a) + b] =
                (a == b) * (1 + LINEAR_ADMISSIBLE_EXCESS) - product[a * stride_of(slot) + b];
        const double pivot = cholesky_row(slack, slack, a);
        fails = !(pivot > 0);
        slack[packed_index(a, a)] = 1 / sqrt(pivot);
    }
    team_sync();
    return !team_any(fails);
}

TEAM_FUNCTION fit_fault make_own_gain(const fit_slot *slot) {
    const linear_rules *rules = rules_of(slot);
    const int stride = stride_of(slot), method = rules->method;
    const int *firsts = shared_indices(slot, LINEAR_FIRSTS);
    double *rows = LINEAR_WORK(slot, rows), *gain = LINEAR_WORK(slot, gain);
    clear_vector(rows, stride * stride);
    team_sync();
    if (method == LINEAR_SUPPLIED)
        make_supplied_rows(slot);
    else
        invert_blocks(slot);
    for (int k = 1; method == LINEAR_CYCLIC && k < rules->blocks; k++)
        follow_earlier_blocks(slot, firsts[k], firsts[k + 1]);
    clear_vector(gain, stride * stride);
    team_sync();
    TEAM_FOR (j, rules->free) {
        double *across = gain + shared_indices(slot, LINEAR_ORDER)[j];
        for (int i = 0, end = min_int(rules->free, j + rules->band); i < end; i++)
            across[i * stride] = rows[j * stride + i];
    }
    team_sync();
    multiply_into_rows(slot);
    return method == LINEAR_SUPPLIED && !is_admissible(slot)
               ? fault_of(EMFIT_REASON_INADMISSIBLE, -1)
               : 0;
}

#endif
