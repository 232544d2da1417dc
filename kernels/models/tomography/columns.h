/* Products with the sparse system matrix, a column at a time, for frames side by side. */
#ifndef EMFIT_TOMOGRAPHY_COLUMNS_H
#define EMFIT_TOMOGRAPHY_COLUMNS_H

#include "kernels/models/tomography/frames.h"

typedef struct {
    const int *bins;
    const double *weights;
    int count;
} system_column;

TEAM_INLINE system_column column_of_pixel(const fit_job *job, int pixel) {
    const int *starts = SCAN_PART(job, int, SCAN_PART_STARTS) + pixel;
    const system_column column = {SCAN_PART(job, int, SCAN_PART_BINS) + starts[0],
                                  SCAN_PART(job, double, SCAN_PART_WEIGHTS) + starts[0],
                                  starts[1] - starts[0]};
    return column;
}

/* The bins of a group differ, so its loads need not wait for its stores. */
TEAM_INLINE void add_column(system_column column, lanes factor, double *to) {
    if (!lanes_any(factor != 0))
        return;
    for (int first = 0; first < column.count; first += SCAN_ENTRY_GROUP) {
        int bins[SCAN_ENTRY_GROUP];
        lanes sums[SCAN_ENTRY_GROUP];
        UNROLLED_FOR (i, SCAN_ENTRY_GROUP) {
            bins[i] = column.bins[first + i];
            sums[i] = item_of(to, bins[i]) + column.weights[first + i] * factor;
        }
        UNROLLED_FOR (i, SCAN_ENTRY_GROUP)
            set_item(to, bins[i], sums[i]);
    }
}

TEAM_INLINE lanes dot_column(system_column column, const double *values) {
    lanes sums[SCAN_ENTRY_GROUP] = ALL_ZEROS;
    for (int first = 0; first < column.count; first += SCAN_ENTRY_GROUP) {
        UNROLLED_FOR (i, SCAN_ENTRY_GROUP)
            sums[i] += column.weights[first + i] * item_of(values, column.bins[first + i]);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Leaves A times the image in place of the means. */
TEAM_FUNCTION void project(const frame_lanes *frames) {
    const double *image = lane_array(frames, SCAN_LANE_IMAGE);
    double *projection = lane_array(frames, SCAN_LANE_MEANS);
    for (int bin = 0; bin <= frames->bins; bin++)
        set_item(projection, bin, lanes_of(0));
    for (int pixel = 0; pixel < frames->pixels; pixel++)
        add_column(column_of_pixel(frames->job, pixel), item_of(image, pixel), projection);
}

TEAM_FUNCTION void project_back(const frame_lanes *frames, int from, int to) {
    const double *values = lane_array(frames, from);
    double *sums = lane_array(frames, to);
    for (int pixel = 0; pixel < frames->pixels; pixel++)
        set_item(sums, pixel, dot_column(column_of_pixel(frames->job, pixel), values));
}

#endif
