#include "job.h"

#include "output/progress.h"

void fit_problems(const fit_job *job, size_t first, size_t count) {
    check(job->run, batch_bind(&job->problems, job->run->plan, first, count));
    for (size_t block = 0; job->starts && block < job->parameters.block_count; block++) {
        emfit_array start = job->starts[block];
        if (!start.data)
            continue;
        start.data = (double *)start.data + first * (size_t)start.strides[0];
        start.shape[0] = (int64_t)count;
        const char *name = lasting_text("start_%s", job->parameters.blocks[block].name);
        check(job->run, emfit_plan_input(job->run->plan, name, &start));
    }
    progress_begin(job->run->context, first);
    const emfit_error error = emfit_fit(job->run->plan, job->problems.first_index + (int64_t)first);
    progress_end();
    check(job->run, error);
}
