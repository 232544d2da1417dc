/* Finds outputs that share memory with themselves or with another array. Arrays may interleave, as
 * the members of an array of structs do, so their ranges of addresses do not settle it. */
#include <stdlib.h>
#include <string.h>

#include "host/core/plan.h"

/* The sums of a multiple of each stride, from 0 up to its `most`. The strides fall. */
typedef struct {
    int count;
    int64_t stride[2 * EMFIT_MAX_RANK], most[2 * EMFIT_MAX_RANK];
    int64_t reach; /* the greatest sum */
    /* The search is a knapsack problem. Slices of one array take a step for each axis. */
    int steps;
} sum_set;

enum { MOST_STEPS = 100000 };

static void add_axis(sum_set *sums, int64_t stride, int64_t most) {
    stride = llabs(stride);
    if (stride == 0 || most == 0)
        return;
    sums->reach += stride * most;
    int place = 0;
    while (place < sums->count && sums->stride[place] > stride)
        place++;
    if (place < sums->count && sums->stride[place] == stride) {
        sums->most[place] += most;
        return;
    }
    for (int later = sums->count++; later > place; later--) {
        sums->stride[later] = sums->stride[later - 1];
        sums->most[later] = sums->most[later - 1];
    }
    sums->stride[place] = stride;
    sums->most[place] = most;
}

/* Whether the axes from `axis` on, which have that reach, are found to give a sum in the range. */
static bool has_sum(sum_set *sums, int axis, int64_t reach, int64_t low, int64_t high) {
    if (high < 0 || low > reach)
        return false;
    if (axis == sums->count)
        return true;
    const int64_t stride = sums->stride[axis], rest = reach - stride * sums->most[axis];
    for (int64_t i = min_int64(sums->most[axis], high / stride);
         i >= 0 && low - i * stride <= rest && sums->steps++ < MOST_STEPS; i--) {
        if (has_sum(sums, axis + 1, rest, low - i * stride, high - i * stride))
            return true;
    }
    return false;
}

/* Two indices that give one element differ first along some axis, and then by any amounts. */
static bool overlaps_itself(const emfit_array *array) {
    for (int first = 0; first < array->rank; first++) {
        if (array->shape[first] < 2)
            continue;
        sum_set sums = {0};
        for (int axis = first + 1; axis < array->rank; axis++)
            add_axis(&sums, array->strides[axis], 2 * (array->shape[axis] - 1));
        const int64_t wanted = sums.reach / 2 - llabs(array->strides[first]);
        add_axis(&sums, array->strides[first], array->shape[first] - 2);
        if (has_sum(&sums, 0, sums.reach, wanted, wanted))
            return true;
    }
    return false;
}

/* The addresses of an array's lowest element and of its highest, and the bytes in one. */
typedef struct {
    int64_t lowest, highest, size;
} footprint;

static footprint footprint_of(const emfit_array *array) {
    const int64_t origin = (int64_t)(uintptr_t)array->data;
    footprint found = {origin, origin, (int64_t)emfit_type_size(array->type)};
    for (int axis = 0; axis < array->rank; axis++) {
        const int64_t bytes = (array->shape[axis] - 1) * array->strides[axis] * found.size;
        *(bytes < 0 ? &found.lowest : &found.highest) += bytes;
    }
    return found;
}

/* The elements of `a` are counted up from its lowest, and those of `b` down from its highest. */
static bool overlap(const emfit_array *a, const emfit_array *b) {
    const footprint of_a = footprint_of(a), of_b = footprint_of(b);
    if (of_a.highest + of_a.size <= of_b.lowest || of_b.highest + of_b.size <= of_a.lowest)
        return false;
    sum_set sums = {0};
    for (int axis = 0; axis < a->rank; axis++)
        add_axis(&sums, a->strides[axis] * of_a.size, a->shape[axis] - 1);
    for (int axis = 0; axis < b->rank; axis++)
        add_axis(&sums, b->strides[axis] * of_b.size, b->shape[axis] - 1);
    const int64_t apart = of_b.highest - of_a.lowest;
    return has_sum(&sums, 0, sums.reach, apart - of_a.size + 1, apart + of_b.size - 1);
}

static bool is_its_start(const binding *output, const binding *input) {
    const size_t prefix = strlen("start_");
    if (strncmp(input->name, "start_", prefix) != 0 ||
        strcmp(input->name + prefix, output->name) != 0)
        return false;
    const emfit_array a = emfit_squeezed(&output->array), b = emfit_squeezed(&input->array);
    return a.data == b.data && a.type == b.type && memcmp(a.shape, b.shape, sizeof a.shape) == 0 &&
           memcmp(a.strides, b.strides, sizeof a.strides) == 0;
}

bool emfit_is_fitted_in_place(const emfit_plan *plan, const binding *output) {
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (is_its_start(output, bound))
            return true;
    }
    return false;
}

bool emfit_fits_in_place(const emfit_plan *plan) {
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (*bound->name && bound->is_output && emfit_is_fitted_in_place(plan, bound))
            return true;
    }
    return false;
}

emfit_error emfit_check_overlaps(emfit_plan *plan, int call) {
    const binding *used[MOST_BINDINGS];
    int count = 0;
    for (const binding *bound = plan->bindings; bound < plan->bindings + MOST_BINDINGS; bound++) {
        if (emfit_call_touches(bound, call))
            used[count++] = bound;
    }
    for (int i = 0; i < count; i++) {
        const binding *output = used[i];
        if (output->is_output && overlaps_itself(&output->array))
            return REFUSE(plan->context, "%s: its strides put two elements in one place",
                          output->name);
        for (int j = 0; output->is_output && j < count; j++) {
            const bool is_new_pair = j < i || !used[j]->is_output;
            if (is_new_pair && overlap(&output->array, &used[j]->array) &&
                !is_its_start(output, used[j]))
                return REFUSE(plan->context, "%s: it overlaps %s in memory", output->name,
                              used[j]->name);
        }
    }
    return EMFIT_OK;
}
