/* Lists a tile's rows so that those with the same holes, a pattern, come together. */
#ifndef EMFIT_GAUSSIAN_PATTERNS_H
#define EMFIT_GAUSSIAN_PATTERNS_H

#include "kernels/engine/holes.h"

enum { LISTED_HOLES = 5 };

/* The list has an entry for each row of the tile, and those with the most holes come first. */
typedef struct {
    uint8_t place;
    uint8_t repeats; /* the row before has the same holes */
    uint8_t count;   /* of the holes, or more than LISTED_HOLES if they are not listed */
    uint8_t holes[LISTED_HOLES];
} listed_row;

TEAM_INLINE listed_row *rows_by_pattern(const fit_slot *slot, const data_tile *tile) {
    return (listed_row *)row_memory(slot, slot_state(slot)->rows) + tile->first_place;
}

/* The rows' keys differ, and are exact in single precision. Patterns that hash alike only get
 * interleaved. */
TEAM_INLINE real pattern_key(const fit_slot *slot, const data_tile *tile, int place) {
    const int prime = 8191, most_holes = 7;
    int hash = 0, holes = 0;
    ROLLED_FOR (a, slot->shape.features) {
        const int is_hole = isnan(tile->x[a * TILE_STRIDE + place]) ? 1 : 0;
        hash = 2 * hash + is_hole;
        hash -= hash >= prime ? prime : 0;
        holes += is_hole;
    }
    return (real)((min_int(holes, most_holes) * prime + hash) * TILE_POINTS + place);
}

TEAM_INLINE bool have_same_holes(const fit_slot *slot, const real *point, const real *other) {
    bool same = true;
    TEAM_ROLLED
    for (int at = 0; same && at < slot->shape.features * TILE_STRIDE; at += TILE_STRIDE)
        same = !isnan(point[at]) == !isnan(other[at]);
    return same;
}

TEAM_INLINE void list_holes(const fit_slot *slot, const real *point, listed_row *row) {
    int count = 0;
    TEAM_ROLLED
    for (int a = 0; a < slot->shape.features && count <= LISTED_HOLES; a++) {
        if (!isnan(point[a * TILE_STRIDE]))
            continue;
        if (count < LISTED_HOLES)
            row->holes[count] = (uint8_t)a;
        count = a <= UINT8_MAX ? count + 1 : LISTED_HOLES + 1;
    }
    row->count = (uint8_t)count;
}

/* A row's rank is the number of larger keys. */
TEAM_SELDOM void sort_by_pattern(const fit_slot *given, const data_tile *tile) {
    const fit_slot copy = slot_apart(given), *slot = &copy;
    real *keys = tile->distance, *ranks = slot->scratch;
    TEAM_FOR (i, tile->count)
        keys[i] = pattern_key(slot, tile, i);
    team_sync();
    TEAM_ROLLED
    LANES_FOR (i, tile->count) {
        lanes rank = lanes_of(0);
        ROLLED_FOR (other, tile->count)
            rank += lanes_select(lanes_load(keys + i) < keys[other], lanes_of(1), lanes_of(0));
        lanes_store(ranks + i, rank);
    }
    listed_row *list = rows_by_pattern(slot, tile);
    TEAM_FOR (i, tile->count)
        list[(int)ranks[i]].place = (uint8_t)i;
    team_sync();
    TEAM_FOR (i, tile->count) {
        const real *point = tile->x + list[i].place;
        list[i].repeats = i > 0 && have_same_holes(slot, point, tile->x + list[i - 1].place);
        list_holes(slot, point, list + i);
    }
    team_sync();
}

#endif
