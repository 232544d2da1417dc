/* The missing values of a row, given the others and a component with a covariance matrix. With
 * P = W'W for its whitener W, M the row's holes and O the rest, they have
 *
 *   mean        mean_M - inverse(P_MM) P_MO (y_O - mean_O)
 *   covariance  inverse(P_MM) / 2
 *
 * The density of y_O is that of the row with this mean filled in, over sqrt(det P_MM). So the
 * matrix to factor is only as large as the holes are many, and a pattern's rows share it. The
 * products with P_MO are taken for all features at once, by lanes. For the rest, threads take turns
 * at the rows. */
#ifndef EMFIT_GAUSSIAN_CONDITIONAL_H
#define EMFIT_GAUSSIAN_CONDITIONAL_H

#include "kernels/mixtures/gaussian/arrays.h"
#include "kernels/mixtures/gaussian/patterns.h"

/* One thread's memory, of gaussian_filler_size. The sums are by the rows' shares: of inverse(P_MM),
 * as a packed matrix of all features, and then of 1 for each hole. */
typedef struct {
    double *sums;
    double *factor; /* of P_MM */
    double *spare;
    int *holes;
} filler;

/* One component's work on a tile. It has either `shares` or `corrections`. */
typedef struct {
    int features, count;
    const listed_row *list;
    const double *precision;
    const real *x, *mean, *shares;
    real *filled, *corrections;
} fill_task;

TEAM_INLINE int count_fillers(const gaussian_sizes *sizes) {
    return min_int(TEAM_THREADS, gaussian_most_fillers(sizes));
}

TEAM_INLINE filler filler_at(const fit_slot *slot, const gaussian_sizes *sizes, int slice,
                             int index) {
    filler own;
    own.sums = hole_room(slot, slice) + index * gaussian_filler_size(sizes);
    own.factor = own.sums + sizes->moments + sizes->features;
    own.spare = own.factor + sizes->moments;
    own.holes = (int *)(own.spare + sizes->features);
    return own;
}

/* Copies a block of features to `filled`, with P_MO (y_O - mean_O) in their holes. A last block
 * that is not whole repeats a feature. */
TEAM_INLINE void pull_block(const fill_task *task, const real *square, int first) {
    const int features = task->features;
    TEAM_ROLLED
    for (int i = 0; i < task->count; i += TEAM_ROW_GROUP * TEAM_LANES) {
        lanes pulls[TEAM_ROW_GROUP][FEATURE_BLOCK] = {{lanes_of(0)}};
        ROLLED_FOR (b, features) {
            UNROLLED_FOR (row, TEAM_ROW_GROUP) {
                const lanes value = lanes_load(task->x + b * TILE_STRIDE + i + row * TEAM_LANES);
                const lanes deviation =
                    lanes_select(are_holes(value), lanes_of(0), value - task->mean[b]);
                UNROLLED_FOR (a, FEATURE_BLOCK)
                    pulls[row][a] +=
                        square[min_int(first + a, features - 1) * features + b] * deviation;
            }
        }
        UNROLLED_FOR (a, FEATURE_BLOCK) {
            UNROLLED_FOR (row, first + a < features ? TEAM_ROW_GROUP : 0) {
                const int at = (first + a) * TILE_STRIDE + i + row * TEAM_LANES;
                const lanes value = lanes_load(task->x + at);
                lanes_store(task->filled + at,
                            lanes_select(are_holes(value), pulls[row][a], value));
            }
        }
    }
}

TEAM_INLINE int find_holes(const real *point, int features, int *holes) {
    int count = 0;
    ROLLED_FOR (a, features) {
        holes[count] = a;
        count += isnan(point[a * TILE_STRIDE]) ? 1 : 0;
    }
    return count;
}

/* Leaves L and the inverse of D, where P_MM = L D L': unlike Cholesky's factor, they need no square
 * roots. For the corrections it returns -log(det P_MM) / 2. */
TEAM_INLINE double factor_for_holes(const fill_task *task, const filler *own, int count) {
    double *unscaled = own->spare, sum = 0, product = 1;
    ROLLED_FOR (s, count) {
        const double *given = task->precision + packed_size(own->holes[s]);
        double *row = own->factor + packed_size(s), pivot = given[own->holes[s]];
        ROLLED_FOR (t, s) {
            const double *above = own->factor + packed_size(t);
            double entry = given[own->holes[t]];
            ROLLED_FOR (r, t)
                entry -= unscaled[r] * above[r];
            unscaled[t] = entry;
            row[t] = entry * above[t];
            pivot -= row[t] * entry;
        }
        row[s] = 1 / max_double(pivot, DBL_EPSILON * given[own->holes[s]]);
        if (task->corrections && s > 0 &&
            !(product * row[s] > 1e-300 && product * row[s] < 1e300)) {
            sum += log(product);
            product = 1;
        }
        product *= row[s];
    }
    return task->corrections ? (sum + log(product)) / 2 : 0;
}

/* The inverse would be quicker to apply, but loses too much where features are nearly dependent. */
TEAM_INLINE void fill_point(const fill_task *task, const filler *own, int count, real *point) {
    double *gaps = own->spare;
    ROLLED_FOR (s, count) {
        double rest = point[own->holes[s] * TILE_STRIDE];
        ROLLED_FOR (t, s)
            rest -= own->factor[packed_size(s) + t] * gaps[t];
        gaps[s] = rest;
    }
    ROLLED_FOR (later, count) {
        const int s = count - 1 - later;
        double gap = gaps[s] * own->factor[packed_size(s) + s];
        ROLLED_FOR (t, later)
            gap -= own->factor[packed_size(count - 1 - t) + s] * gaps[count - 1 - t];
        gaps[s] = gap;
        point[own->holes[s] * TILE_STRIDE] = (real)(task->mean[own->holes[s]] - gap);
    }
}

/* Turns the factors into the inverse, from its last column back, and adds that to the sums. */
TEAM_INLINE void add_pattern(const fill_task *task, const filler *own, int count, double share) {
    double *matrix = own->factor, *column = own->spare;
    ROLLED_FOR (later, count) {
        const int t = count - 1 - later;
        ROLLED_FOR (s, later)
            column[s] = matrix[packed_size(t + 1 + s) + t];
        double diagonal = matrix[packed_size(t) + t];
        ROLLED_FOR (s, later) {
            double entry = 0;
            ROLLED_FOR (r, later)
                entry -= matrix[packed_index(t + 1 + s, t + 1 + r)] * column[r];
            matrix[packed_size(t + 1 + s) + t] = entry;
            diagonal -= entry * column[s];
            own->sums[packed_size(own->holes[t + 1 + s]) + own->holes[t]] += share * entry;
        }
        matrix[packed_size(t) + t] = diagonal;
        own->sums[diagonal_index(true, own->holes[t])] += share * diagonal;
        own->sums[packed_size(task->features) + own->holes[t]] += share;
    }
}

/* Does the list's row i and, if `step` is 1, the rest of its pattern. Returns the next. */
TEAM_INLINE int fill_pattern(const fill_task *task, const filler *own, int count, int i, int step) {
    const double correction = factor_for_holes(task, own, count);
    double share = 0;
    TEAM_ROLLED
    do {
        const int place = task->list[i].place;
        fill_point(task, own, count, task->filled + place);
        if (task->corrections)
            task->corrections[place] = (real)correction;
        else
            share += task->shares[place];
        i += step;
    } while (step == 1 && i < task->count && task->list[i].repeats);
    if (!task->corrections)
        add_pattern(task, own, count, share);
    return i;
}

/* On the CPU, short loops of unknown length cost more than the arithmetic in them. So this is
 * compiled apart for each count of listed holes, with arrays that can stay in registers. */
TEAM_INLINE int fill_few(const fill_task *task, const filler *own, int count, int i) {
    double factor[LISTED_HOLES * (LISTED_HOLES + 1) / 2], spare[LISTED_HOLES];
    int holes[LISTED_HOLES];
    const filler local = {own->sums, factor, spare, holes};
    while (i < task->count && task->list[i].count == count) {
        ROLLED_FOR (s, count)
            holes[s] = task->list[i].holes[s];
        i = fill_pattern(task, &local, count, i, 1);
    }
    return i;
}

TEAM_INLINE void fill_rows(const fill_task *task, const filler *own, int i, int step) {
    TEAM_ROLLED
    while (i < task->count && task->list[i].count > 0) {
        const int listed = TEAM_THREADS == 1 ? task->list[i].count : 0;
        if (listed == 1)
            i = fill_few(task, own, 1, i);
        else if (listed == 2)
            i = fill_few(task, own, 2, i);
        else if (listed == 3)
            i = fill_few(task, own, 3, i);
        else if (listed == 4)
            i = fill_few(task, own, 4, i);
        else if (listed == LISTED_HOLES)
            i = fill_few(task, own, LISTED_HOLES, i);
        else
            i = fill_pattern(task, own,
                             find_holes(task->x + task->list[i].place, task->features, own->holes),
                             i, step);
    }
}

/* Makes the filled copy of `x` with component k's conditional means. With `corrections` it sets the
 * incomplete rows' entries to their densities' term in P_MM. Without, it makes the fillers' sums.
 */
TEAM_SELDOM void fill_conditionally(const fit_slot *slot, const data_tile *tile, const real *x,
                                    int k, real *corrections) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    const int features = sizes->features, slice = tile->slice.index;
    const fill_task task = {features,
                            tile->count,
                            rows_by_pattern(slot, tile),
                            factor_of(&arrays, k),
                            x,
                            arrays.means + k * features,
                            scratch_column(slot, k),
                            hole_column(slot, slice, 0),
                            corrections};
    real *square = (real *)filler_at(slot, sizes, slice, gaussian_most_fillers(sizes)).sums;
    TEAM_FOR (a, features) {
        ROLLED_FOR (b, a + 1)
            square[a * features + b] = square[b * features + a] =
                (real)task.precision[packed_size(a) + b];
    }
    team_sync();
    TEAM_ROLLED
    for (int first = 0; first < features; first += FEATURE_BLOCK)
        pull_block(&task, square, first);
    team_sync();
    TEAM_FOR (index, count_fillers(sizes)) {
        const filler own = filler_at(slot, sizes, slice, index);
        ROLLED_FOR (i, corrections ? 0 : sizes->moments + features)
            own.sums[i] = 0;
        fill_rows(&task, &own, index, count_fillers(sizes));
    }
    team_sync();
}

/* Adds the conditional covariances in the fillers' sums to component k's second moments. Each row
 * of the whitener is a direction, and the part of its variance that they make up is tallied. */
TEAM_SELDOM void add_conditional_covariances(const fit_slot *slot, int slice, int k,
                                             double *second) {
    const gaussian_arrays arrays = gaussian_arrays_of(slot);
    const gaussian_sizes *sizes = &arrays.sizes;
    double *sums = filler_at(slot, sizes, slice, 0).sums;
    TEAM_FOR (i, sizes->moments + sizes->features) {
        TEAM_ROLLED
        for (int index = 1; index < count_fillers(sizes); index++)
            sums[i] += filler_at(slot, sizes, slice, index).sums[i];
        if (i < sizes->moments)
            second[i] += sums[i] / 2;
        else
            hole_tallies(slot, slice)[tally_at(slot, TALLY_MISSED, k, i - sizes->moments)] +=
                sums[i];
    }
    team_sync();
    TEAM_FOR (a, sizes->features) {
        const real *direction = whitener_of(&arrays, k) + packed_size(a);
        double unseen = 0;
        TEAM_ROLLED
        for (int b = 0; b <= a; b++) {
            const double *row = sums + packed_size(b);
            double image = row[b] * direction[b] / 2;
            ROLLED_FOR (c, b)
                image += row[c] * direction[c];
            unseen += 2 * image * direction[b];
        }
        hole_tallies(slot, slice)[tally_at(slot, TALLY_UNSEEN, k, a)] += unseen;
    }
    team_sync();
}

#endif
