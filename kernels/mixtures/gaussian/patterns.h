/* Lists a tile's incomplete rows so that those with the same holes, a pattern, come together. */
#ifndef EMFIT_GAUSSIAN_PATTERNS_H
#define EMFIT_GAUSSIAN_PATTERNS_H

#include "kernels/engine/holes.h"

/* The list is its length, and then each row's place in the tile, with NEW_PATTERN added unless the
 * row before has the same holes. */
enum { NEW_PATTERN = TILE_POINTS };

TEAM_INLINE uint16_t *incomplete_rows(const fit_slot *slot, const data_tile *tile) {
    return (uint16_t *)(row_memory(slot, slot_state(slot)->rows) + tile->first_place);
}

/* 0 for a complete row. The others' keys differ, and are exact in single precision. Patterns that
 * hash alike only get interleaved. */
TEAM_INLINE real pattern_key(const fit_slot *slot, const data_tile *tile, int place) {
    const int prime = 8191, most_holes = 7;
    int hash = 0, holes = 0;
    TEAM_ROLLED
    for (int a = 0; a < slot->shape.features; a++) {
        const int is_hole = isnan(tile->x[a * TILE_STRIDE + place]) ? 1 : 0;
        hash = 2 * hash + is_hole;
        hash -= hash >= prime ? prime : 0;
        holes += is_hole;
    }
    return (real)(holes ? (min_int(holes, most_holes) * prime + hash) * TILE_POINTS + place : 0);
}

TEAM_INLINE bool have_same_holes(const fit_slot *slot, const real *point, const real *other) {
    bool same = true;
    TEAM_ROLLED
    for (int at = 0; same && at < slot->shape.features * TILE_STRIDE; at += TILE_STRIDE)
        same = !isnan(point[at]) == !isnan(other[at]);
    return same;
}

/* A row's rank is the number of larger keys. */
TEAM_SELDOM void list_incomplete_rows(const fit_slot *slot, const data_tile *tile) {
    real *keys = tile->distance, *ranks = scratch_column(slot, 0),
         *places = scratch_column(slot, 1);
    TEAM_FOR (i, tile->count)
        keys[i] = pattern_key(slot, tile, i);
    team_sync();
    TEAM_ROLLED
    LANES_FOR (i, tile->count) {
        lanes rank = lanes_of(0);
        TEAM_ROLLED
        for (int other = 0; other < tile->count; other++)
            rank += lanes_select(lanes_load(keys + i) < keys[other], lanes_of(1), lanes_of(0));
        lanes_store(ranks + i, rank);
    }
    int length = 0;
    TEAM_FOR (i, tile->count) {
        if (keys[i] > 0) {
            places[(int)ranks[i]] = (real)i;
            length = max_int(length, (int)ranks[i] + 1);
        }
    }
    length = team_max_int(length);
    team_sync();
    uint16_t *list = incomplete_rows(slot, tile);
    TEAM_FOR (i, length) {
        const int place = (int)places[i];
        const bool same =
            i > 0 && have_same_holes(slot, tile->x + place, tile->x + (int)places[i - 1]);
        list[1 + i] = (uint16_t)(place + (same ? 0 : NEW_PATTERN));
    }
    if (team_leads())
        list[0] = (uint16_t)length;
    team_sync();
}

#endif
