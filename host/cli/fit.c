/* Three threads overlap: a feeder reads, this one fits, and the first rank's sink writes. */
#include "commands.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/summary.h"
#include "ranks/letters.h"
#include "ranks/placement.h"
#include "ranks/units.h"
#include "stream/delivery.h"
#include "stream/feeder.h"
#include "stream/fitter.h"

#include <string.h>

typedef struct {
    fit_job job;
    result_form form;
    delivery route;     /* only the first rank's is used */
    const char *device; /* as this rank's plan names it */
    const char *job_device;

    /* The feeder's. */
    schedule plan;
    int64_t unit;
    problem_span unread; /* of that unit */
    chunk_limits most;
    bool hashes;
} fit_run;

static void open_job(const invocation *run, fit_job *job) {
    require_shareable_inputs(run);
    invocation_read_arrays(run);
    require_same_inputs(run);
    *job = job_open(run, given_request(run));
    const input_facts *facts = job->facts;
    if (share_number((int64_t)facts->fingerprint) != (int64_t)facts->fingerprint)
        fail(EXIT_USAGE, "its data differ from the first rank's; all must see the same files");
    if (facts->features.count)
        check(run, emfit_plan_name_features(run->plan, facts->features.items,
                                            (int64_t)facts->features.count));
    if (run->start_file) {
        parameter_file start = parameter_file_read(run->given.model, "--start", run->start_file);
        job_load_starts(job, &start);
        parameter_file_close(&start);
    } else {
        job->parameters = describe_parameters(run);
    }
}

static bool read_next(void *user, portion *next) {
    fit_run *fit = user;
    if (fit->unread.count == 0) {
        fit->unit = units_claim(1);
        fit->unread = schedule_unit(&fit->plan, fit->unit);
        if (fit->unread.count == 0)
            return false;
        reader_seek(fit->job.input, fit->unread.first);
    }
    chunk_limits most = fit->most;
    most.problems = fit->unread.count < most.problems ? fit->unread.count : most.problems;
    portion_read(&fit->job, most, next);
    if (fit->hashes)
        portion_hash(&fit->job, next);
    fit->unread.count -= next->data.count;
    next->unit = fit->unread.count == 0 ? fit->unit : -1;
    return true;
}

static void note_fall_back(void *user) {
    fit_run *fit = user;
    fit->job_device = fit->device = job_choose_device(&fit->job, NULL);
}

static void record(void *user, int64_t unit, const void *bytes, size_t size) {
    fit_run *fit = user;
    checkpoint_set_device(fit->route.log.kept, fit->job_device);
    deliver_record(&fit->route, unit, bytes, size);
}

/* Every rank calls it, and returns its own device's sizes. */
static chunk_sizes settle_device(fit_run *fit) {
    const invocation *run = fit->job.run;
    if (is_first_rank()) {
        const checkpoint *kept = fit->route.log.kept;
        checkpoint_use_device(kept, run);
        fit->job_device = checkpoint_device(kept)
                              ? checkpoint_device(kept)
                              : job_device(run, job_choose_device(&fit->job, NULL));
    }
    use_job_device(run, fit->job_device);
    int threads = 1;
    fit->device = job_choose_device(&fit->job, &threads);
    return size_chunks(&fit->job, &fit->form, fit->device, threads);
}

static void fit_spans(fit_run *fit, span_list unfitted) {
    const fit_job *job = &fit->job;
    const chunk_sizes sizes = settle_device(fit);
    fit->plan = schedule_share(unfitted, sizes, job->facts->first_index);
    fit->most = sizes.most;
    fitter worker = {job,
                     &fit->form,
                     pace_begin(sizes.at_once),
                     &fit->route.recorded,
                     .may_fall_back = this_rank()->count == 1 && fit->route.resumed == 0,
                     .on_fall_back = note_fall_back,
                     .user = fit};
    progress_configure(is_quiet(job->run) ? NULL : "Fitting", fit->plan.problems_left);
    units_begin(0, record, fit);
    feeder *ahead = feeder_start(read_next, fit);
    for (portion next; feeder_next(ahead, &next); portion_free(&next))
        fit_portion(&worker, &next);
    units_end();
    progress_erase();
    fitter_free(&worker);
    job_rest(job);
}

/* As the run that filled the checkpoint named it, if this one had nothing to fit. */
static const char *used_device(const fit_run *fit) {
    const char *name = fit->device ? fit->device : checkpoint_device(fit->route.log.kept);
    return strcmp(name, "cuda") == 0 ? "cuda:0" : name;
}

static exit_code conclude(fit_run *fit, const run_outputs *outputs) {
    const fit_job *job = &fit->job;
    const invocation *run = job->run;
    delivery *route = &fit->route;
    const int64_t count = (int64_t)job->facts->problem_count;
    const char *device = used_device(fit);
    delivery_finish(route);
    if (outputs->record)
        write_record(outputs->record, run,
                     (run_facts){fit->form.model, device, count, job->facts->columns});
    output_commit_all();
    checkpoint_finish(route->log.kept);
    if (!is_quiet(run)) {
        print_summary(job, route->outcomes, device);
        print_findings(route->found);
        if (route->resumed)
            print_line("resumed", lasting_text("%zu of them came from %s", route->resumed,
                                               checkpoint_name(route->log.kept)));
        output_report_all();
    }
    return judge_fits(run, count - (int64_t)route->outcomes->statuses[EMFIT_CONVERGED], count,
                      "problem");
}

exit_code run_fit(const invocation *run) {
    const run_outputs outputs = is_first_rank() ? open_outputs(run) : (run_outputs){0};
    fit_run fit = {0};
    open_job(run, &fit.job);
    fit.form = describe_results(&fit.job);
    span_list unfitted = {0};
    if (is_first_rank()) {
        delivery_open(&fit.route, &fit.job, &fit.form, &outputs);
        unfitted = journal_gaps(&fit.route.log);
    }
    fit.hashes = share_number(outputs.results && outputs.results->target);
    /* A finished checkpoint needs no device, so any machine can write it out. */
    if (share_number(unfitted.count > 0))
        fit_spans(&fit, unfitted);
    const exit_code code = is_first_rank() ? conclude(&fit, &outputs) : EXIT_RAN;
    job_close(&fit.job);
    return code;
}
