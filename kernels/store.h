/* Writes dense numbers, which the host has worked out, into a caller's array. */
#ifndef EMFIT_STORE_H
#define EMFIT_STORE_H

#include "kernels/view.h"

typedef struct {
    const double *values; /* `count` of the array's elements, row-major, from the `first` on */
    int64_t first, count, length[VIEW_RANK];
    array_view view;
} store_job;

SHARED_FUNCTION int64_t place_of_element(const store_job *job, int64_t element) {
    int64_t offset = 0, rest = job->first + element;
    for (int axis = VIEW_RANK - 1; axis > 0; axis--) {
        if (job->length[axis] > 1) {
            offset += rest % job->length[axis] * job->view.stride[axis];
            rest /= job->length[axis];
        }
    }
    return offset + rest * job->view.stride[0];
}

SHARED_FUNCTION void store_element(const store_job *job, int64_t element) {
    view_write(&job->view, place_of_element(job, element), job->values[element]);
}

#endif
