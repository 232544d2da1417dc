#include "q_values.h"

#include <emfit.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first place whose p-value is no smaller. */
static size_t place_of(const q_table *family, double p_value) {
    size_t low = 0, high = family->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (family->p_values[middle] < p_value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void q_table_add(q_table *family, double p_value) {
    if (isnan(p_value))
        return;
    const size_t place = place_of(family, p_value), after = family->count - place;
    if (after == 0 || family->p_values[place] != p_value) {
        family->count++;
        family->p_values =
            reserve(family->p_values, &family->p_capacity, family->count, sizeof(double));
        family->repeats =
            reserve(family->repeats, &family->repeat_capacity, family->count, sizeof(int64_t));
        memmove(family->p_values + place + 1, family->p_values + place, after * sizeof(double));
        memmove(family->repeats + place + 1, family->repeats + place, after * sizeof(int64_t));
        family->p_values[place] = p_value;
        family->repeats[place] = 0;
    }
    family->repeats[place]++;
}

void q_table_settle(q_table *family) {
    family->q_values = allocate_zeros(family->count, sizeof *family->q_values);
    if (emfit_q_values(family->p_values, family->repeats, (int64_t)family->count,
                       family->q_values) != EMFIT_OK)
        fail(EXIT_FAILED, "out of memory");
}

double q_value_of(const q_table *family, double p_value) {
    return isnan(p_value) ? NAN : family->q_values[place_of(family, p_value)];
}

void q_table_free(q_table *family) {
    free(family->p_values);
    free(family->repeats);
    free(family->q_values);
}
