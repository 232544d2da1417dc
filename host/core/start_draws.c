/* Draws the random values of a start, keyed by each problem's index. */
#include <stdlib.h>

#include "host/core/plan.h"
#include "kernels/team/cpu.h"

#include "kernels/math/samplers.h"

static double draw(const start_value *value, const random_stream *stream) {
    if (value->kind == START_NUMBER)
        return value->first;
    const double uniform = random_uniform(stream, value->key, 0);
    if (value->kind == START_UNIFORM)
        return value->first + uniform * (value->second - value->first);
    if (value->kind == START_NORMAL)
        return value->first + value->second * normal_of(uniform);
    return fabs(value->first * normal_of(uniform));
}

emfit_error emfit_start_draw(emfit_plan *plan, int block, int64_t first_problem) {
    const resolved_plan *resolved = &plan->resolved;
    const int size = block_size(&resolved->blocks[block].shape);
    free(plan->drawn_start[block]);
    double *drawn = plan->drawn_start[block] = calloc(resolved->problems + 1, size * sizeof *drawn);
    if (!drawn)
        return emfit_out_of_memory(plan->context);
    random_stream stream = {.seed = (uint64_t)plan->options.number[OPTION_SEED],
                            .purpose = PURPOSE_GIVEN_START,
                            .start = block};
    for (int64_t problem = 0; problem < resolved->problems; problem++) {
        stream.problem = first_problem + problem;
        for (int i = 0; i < size; i++)
            *drawn++ = draw(&resolved->random_start[block][i], &stream);
    }
    return EMFIT_OK;
}
