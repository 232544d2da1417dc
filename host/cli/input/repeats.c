/* Equal hashes agree in every digit. So a list too long for one table is dealt into piles by a
 * digit, and each pile is searched alone. */
#include "repeats.h"

#include <stdlib.h>

enum { TABLE_HASHES = 1 << 16, DIGIT_BITS = 4, PILES = 1 << DIGIT_BITS };

static uint64_t hash_at(spool *hashes, size_t index) {
    return *(const uint64_t *)spool_view(hashes, index * sizeof(uint64_t), sizeof(uint64_t));
}

static bool repeats_among_first(spool *hashes, size_t count) {
    size_t slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    const uint64_t *all = spool_view(hashes, 0, count * sizeof *all);
    uint32_t *numbers = allocate_zeros(slots, sizeof *numbers); /* from 1, so that 0 is free */
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        size_t slot = all[i] & (slots - 1);
        while (numbers[slot] && all[numbers[slot] - 1] != all[i])
            slot = (slot + 1) & (slots - 1);
        found = numbers[slot] != 0;
        numbers[slot] = (uint32_t)i + 1;
    }
    free(numbers);
    return found;
}

/* The hashes agree above their lowest `bits`. Those that are dealt include a full table of distinct
 * ones, so the digits never run out. */
static bool search(spool *hashes, int bits) {
    const size_t count = spool_size(hashes) / sizeof(uint64_t);
    if (count <= TABLE_HASHES)
        return count > 1 && repeats_among_first(hashes, count);
    if (repeats_among_first(hashes, TABLE_HASHES))
        return true;
    bits -= DIGIT_BITS;
    spool piles[PILES] = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t hash = hash_at(hashes, i);
        spool_append(&piles[(hash >> bits) % PILES], &hash, sizeof hash);
    }
    bool found = false;
    for (size_t pile = 0; pile < PILES; pile++) {
        found = found || search(&piles[pile], bits);
        spool_close(&piles[pile]);
    }
    return found;
}

bool has_repeats(spool *hashes) {
    return search(hashes, 64);
}
