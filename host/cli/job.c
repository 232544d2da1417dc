#include "job.h"

#include "output/progress.h"

void fit_problems(const fit_job *job, size_t first, size_t count) {
    check(job->context, batch_bind(&job->problems, job->plan, first, count));
    for (size_t block = 0; job->starts && block < job->parameters.block_count; block++) {
        emfit_array start = job->starts[block];
        if (!start.data)
            continue;
        start.data = (double *)start.data + first * (size_t)start.strides[0];
        start.shape[0] = (int64_t)count;
        const char *name = lasting_text("start_%s", job->parameters.blocks[block].name);
        check(job->context, emfit_plan_input(job->plan, name, &start));
    }
    progress_begin(job->context, first);
    const emfit_error error = emfit_fit(job->plan, (int64_t)first);
    progress_end();
    check(job->context, error);
}
