#ifndef EMFIT_HMM_SIMULATE_H
#define EMFIT_HMM_SIMULATE_H

#include "kernels/mixtures/gaussian/simulate.h"
#include "kernels/mixtures/poisson/simulate.h"
#include "kernels/models/hmm/layout.h"

/* The task is a whole problem. It is one sequence, or has those of its original. */
TEAM_FUNCTION void hmm_simulate(const simulation_job *job, const draw_task *task) {
    const int states = count_groups(job->shape);
    const double *chain = task->truth + hmm_chain_at(job->shape);
    random_stream moves = task->stream;
    moves.purpose = PURPOSE_STATES;
    int state = states; /* the row of initial probabilities */
    for (int row = task->first_row; row < task->end_row; row++) {
        if (row > 0 && input_of_row(job, task, row) != input_of_row(job, task, row - 1))
            state = states;
        state = category_of(random_uniform(&moves, row, 0), chain + state * states, states);
        if (job->shape.emission == EMISSION_POISSON)
            poisson_draw_row(job, task, row, state);
        else
            gaussian_draw_row(job, task, row, state * job->shape.group);
    }
}

#endif
