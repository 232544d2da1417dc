/* Missing values in a slot, for a model that marginalises them. A hole is a NaN in a tile's
 * features. Code for complete data reads a copy of the tile in which the holes have been filled.
 *
 * A fit gives a row with no values the weight 0 in place of holes, so one feature never has any. */
#ifndef EMFIT_ENGINE_HOLES_H
#define EMFIT_ENGINE_HOLES_H

#include "kernels/engine/prediction.h"

/* The last test is implied, but lets a kernel for one feature leave the code out. */
TEAM_INLINE bool has_holes(const fit_slot *slot) {
    return MODEL_MARGINALISES && __builtin_expect(missing_in(slot)->in_tiles > 0, false) &&
           (slot->shape.features > 1 || is_predicting(slot));
}

/* A copy of the slot for code that only holes need. The GPU's compiler would otherwise work out
 * that code's sizes ahead of the loop over tiles, and every fit would spill to keep them. */
TEAM_INLINE fit_slot slot_apart(const fit_slot *slot) {
    fit_slot copy = *slot;
    copy.shape.features = slot->shape.features == 1 ? 1 : team_here(slot->shape.features);
    return copy;
}

TEAM_INLINE lane_mask are_holes(lanes values) {
    return values != values; // NOLINT(misc-redundant-expression)
}

/* `point` is a row of a tile. */
TEAM_INLINE int count_holes(const fit_slot *slot, const real *point) {
    int holes = 0;
    ROLLED_FOR (a, slot->shape.features)
        holes += isnan(point[a * TILE_STRIDE]) ? 1 : 0;
    return holes;
}

/* Each slice has the layout's hole_columns, of which the first are for the filled copy, and then
 * doubles: the tallies of a pass, those of `current` if it is the first slice, and the model's own.
 */
TEAM_INLINE real *hole_column(const fit_slot *slot, int slice, int column) {
    return slice_memory(slot, team_here(slice)) + slot->job->layout.holes + column * TILE_STRIDE;
}

TEAM_INLINE double *hole_tallies(const fit_slot *slot, int slice) {
    return (double *)hole_column(slot, slice, slot->job->layout.hole_columns);
}

TEAM_INLINE double *remembered_tallies(const fit_slot *slot) {
    return hole_tallies(slot, 0) + count_hole_tallies(slot->shape);
}

TEAM_INLINE double *hole_room(const fit_slot *slot, int slice) {
    return hole_tallies(slot, slice) + 2 * count_hole_tallies(slot->shape);
}

TEAM_INLINE int tally_at(const fit_slot *slot, int tally, int component, int feature) {
    return (tally * slot->shape.components + component) * slot->shape.features + feature;
}

TEAM_INLINE void clear_tallies(const fit_slot *slot, int slice) {
    TEAM_FOR (i, has_holes(slot) ? count_hole_tallies(slot->shape) : 0)
        hole_tallies(slot, slice)[i] = 0;
}

/* Adds up the tallies that go with one statistic, in the first slice's own. */
TEAM_INLINE void merge_tallies(const fit_slot *slot, int statistic) {
    TEAM_ROLLED
    for (int i = statistic; has_holes(slot) && i < count_hole_tallies(slot->shape);
         i += slot->job->layout.statistic_count) {
        double sum = 0;
        TEAM_FOR (slice, slot_state(slot)->slices)
            sum += hole_tallies(slot, slice)[i];
        sum = team_sum(sum);
        if (team_leads())
            hole_tallies(slot, 0)[i] = sum;
    }
}

TEAM_INLINE void remember_tallies(const fit_slot *slot) {
    TEAM_FOR (i, has_holes(slot) ? count_hole_tallies(slot->shape) : 0)
        remembered_tallies(slot)[i] = hole_tallies(slot, 0)[i];
}

/* A component's count, from the last pass that was remembered, less what a tally takes from it. */
TEAM_INLINE double count_without(const fit_slot *slot, double count, int tally, int component,
                                 int feature) {
    return has_holes(slot)
               ? count - remembered_tallies(slot)[tally_at(slot, tally, component, feature)]
               : count;
}

/* Adds up a component's shares of the rows that lack the feature, and tallies and returns the sum.
 */
TEAM_INLINE double tally_missed(const fit_slot *slot, const data_tile *tile, int component,
                                int feature) {
    const real *x = tile->x + feature * TILE_STRIDE, *share = scratch_column(slot, component);
    lanes sum = lanes_of(0);
    TEAM_ROLLED
    LANES_FOR (i, tile->count)
        sum += lanes_select(are_holes(lanes_load(x + i)), lanes_load(share + i), lanes_of(0));
    const double missed = lanes_sum(sum);
    if (team_leads())
        hole_tallies(slot, tile->slice.index)[tally_at(slot, TALLY_MISSED, component, feature)] +=
            missed;
    return missed;
}

/* The feature's mean, in the form that a tile holds. */
TEAM_INLINE real typical_value(const fit_slot *slot, int feature) {
    const bool are_roots = slot->job->settings.scaling == SCALING_COUNTS;
    return are_roots ? (real)sqrt(SLOT_ARRAY(slot, mean)[feature]) : 0;
}

/* Returns the filled copy of `x`, with a point's values in the holes, or with the typical ones if
 * that is NULL. Each lane writes its own rows. */
TEAM_SELDOM real *fill_holes(const fit_slot *slot, const data_tile *tile, const real *x,
                             const real *point) {
    real *filled = hole_column(slot, tile->slice.index, 0);
    const int count = tile->count;
    ROLLED_FOR (a, slot->shape.features) {
        const lanes fill = lanes_of(point ? point[a] : typical_value(slot, a));
        TEAM_ROLLED
        LANES_FOR (i, count) {
            const lanes values = lanes_load(x + a * TILE_STRIDE + i);
            lanes_store(filled + a * TILE_STRIDE + i,
                        lanes_select(are_holes(values), fill, values));
        }
    }
    return filled;
}

/* The tile's features, filled as fill_holes does if the problem has holes. */
TEAM_INLINE real *without_holes(const fit_slot *slot, const data_tile *tile, const real *point) {
    return has_holes(slot) ? fill_holes(slot, tile, tile->x, point) : tile->x;
}

#endif
