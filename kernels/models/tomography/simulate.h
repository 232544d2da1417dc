#ifndef EMFIT_TOMOGRAPHY_SIMULATE_H
#define EMFIT_TOMOGRAPHY_SIMULATE_H

#include "kernels/engine/draws.h"
#include "kernels/models/tomography/layout.h"

/* Every replicate has the same means, so the host has projected the truth. */
TEAM_FUNCTION void tomography_simulate(const simulation_job *job, const draw_task *task) {
    const double *means = means_of(job, task, SCAN_PART_MEANS);
    for (int scan = 0; scan < job->shape.features; scan++) {
        for (int bin = task->first_row; bin < task->end_row; bin++)
            *drawn_value(job, task, bin, scan) =
                draw_poisson(task->stream, bin, scan, means[bin * job->shape.features + scan]);
    }
}

#endif
