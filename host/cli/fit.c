#include "commands.h"
#include "input/start.h"
#include "output/candidates.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/results.h"
#include "output/run_outputs.h"
#include "output/summary.h"
#include "output/trace.h"

static void load_problems(fit_job *job) {
    const invocation *run = job->run;
    const batch *problems = &job->problems;
    invocation_read_arrays(run);
    job_read(job, given_request(run));
    if (problems->features.count)
        check(run, emfit_plan_name_features(run->plan, problems->features.items,
                                            (int64_t)problems->features.count));
    if (run->start_file) {
        parameter_file start = parameter_file_read(run->given.model, "--start", run->start_file);
        load_starts(job, &start);
        parameter_file_close(&start);
    } else {
        job->parameters = describe_parameters(run);
    }
    batch_name_array_columns(&job->problems);
}

exit_code run_fit(const invocation *run) {
    fit_job job = {.run = run};
    const run_outputs outputs = open_outputs(run);
    load_problems(&job);

    progress_configure(is_quiet(run) ? NULL : "Fitting", job.problems.problem_count);
    const fit_results results = fit_all(&job);
    const int64_t count = (int64_t)results.count;
    write_results(outputs.results, &job, &results);
    if (outputs.record)
        write_record(outputs.record, run,
                     (run_facts){results.model, results.device, count, job.problems.columns});
    if (outputs.candidates)
        write_candidates(outputs.candidates, &job, &results);
    if (outputs.details) {
        progress_configure(is_quiet(run) ? NULL : "Tracing", results.count);
        write_trace(outputs.details, &job, &results);
    }
    output_commit_all();

    if (!is_quiet(run)) {
        print_summary(&job, &results);
        output_report_all();
    }
    batch_free(&job.problems);
    return judge_fits(run, count - (int64_t)count_status(&results, EMFIT_CONVERGED), count,
                      "problem");
}
