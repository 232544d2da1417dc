#include "fitter.h"

#include "output/progress.h"
#include "ranks/units.h"
#include "tracer.h"

#include <stdlib.h>
#include <string.h>

static int on_progress(void *user, int64_t done, int64_t problems) {
    (void)problems;
    fitter *worker = user;
    const size_t reached = *worker->recorded + (size_t)done;
    worker->shown = reached > worker->shown ? reached : worker->shown;
    progress_show(worker->shown);
    return pace_cuts_call(&worker->speed, (size_t)done, seconds_now());
}

static void bind_fields(fitter *worker, size_t count) {
    const result_form *form = worker->form;
    if (!worker->fields) {
        worker->fields = allocate_zeros((size_t)form->field_count, sizeof *worker->fields);
        worker->capacities = allocate_zeros((size_t)form->field_count, sizeof(size_t));
    }
    for (int i = 0; i < form->field_count; i++) {
        emfit_array array = form->fields[i].shape;
        array.shape[0] = (int64_t)count;
        array.data = worker->fields[i] = reserve(worker->fields[i], &worker->capacities[i],
                                                 count * form->fields[i].size, sizeof(double));
        check(worker->job->run,
              emfit_plan_output(worker->job->run->plan, form->fields[i].name, &array));
    }
}

static void unbind_fields(const fitter *worker) {
    const invocation *run = worker->job->run;
    for (int i = 0; i < worker->form->field_count; i++)
        check(run, emfit_plan_output(run->plan, worker->form->fields[i].name, NULL));
}

/* Returns how many problems are finished, from `first` on. */
static size_t fit_some(fitter *worker, const portion *problems, size_t first) {
    const fit_job *job = worker->job;
    const invocation *run = job->run;
    const size_t count =
        pace_begin_call(&worker->speed, problems->data.count - first, seconds_now());
    portion_bind(job, problems, first, count);
    bind_fields(worker, count);
    emfit_context_set_progress(run->context, on_progress, worker);
    const emfit_error error =
        emfit_fit(run->plan, job->facts->first_index + (int64_t)(problems->data.first + first));
    emfit_context_set_progress(run->context, NULL, NULL);
    const bool falls_back = worker->may_fall_back && job_falls_back(job, error);
    if (error != EMFIT_ERROR_CANCELLED && !falls_back)
        check(run, error);
    unbind_fields(worker);
    if (falls_back) {
        worker->on_fall_back(worker->user);
        return 0;
    }
    pace_end_call(&worker->speed, seconds_now());
    size_t finished = 0;
    while (finished < count && worker->fields[FIELD_STATUS][finished] != EMFIT_CANCELLED)
        finished++;
    return finished;
}

static void add_text(record_buffer *record, const char *text) {
    section_add(record, text, strlen(text) + 1);
}

/* The words go with the codes, since only this thread may ask the plan for them. */
static void add_reasons(const fitter *worker, record_buffer *record, const char *name, int field,
                        size_t count) {
    const double *reasons = worker->fields[field], *features = worker->fields[field + 1];
    const size_t section = section_begin(record, name);
    for (size_t i = 0; i < count * worker->form->fields[field].size; i++)
        add_text(record, reasons[i] == EMFIT_REASON_NONE
                             ? ""
                             : emfit_plan_reason(worker->job->run->plan, (int)reasons[i],
                                                 (int)features[i]));
    section_end(record, section);
}

static record_buffer make_record(const fitter *worker, const portion *problems, size_t first,
                                 size_t count) {
    const result_form *form = worker->form;
    const chunk *data = &problems->data;
    record_buffer record = piece_begin(
        (piece_head){data->first + first, count, portion_fingerprint(problems, first, count)});
    for (int i = 0; i < form->field_count; i++) {
        const size_t section = section_begin(&record, form->fields[i].name);
        section_add(&record, worker->fields[i], count * form->fields[i].size * sizeof(double));
        section_end(&record, section);
    }
    if (data->id_starts) {
        const size_t section = section_begin(&record, SECTION_IDS);
        for (size_t problem = first; problem < first + count; problem++)
            add_text(&record, data->id_text + data->id_starts[problem]);
        section_end(&record, section);
    }
    add_reasons(worker, &record, SECTION_REASONS, FIELD_REASON, count);
    if (form->table.names.count)
        add_reasons(worker, &record, SECTION_CANDIDATE_REASONS,
                    find_field(form, "candidate_reason"), count);
    if (form->trace_width)
        add_trace(&record, (fitted_problems){worker->job, form, problems, first, count,
                                             worker->fields[FIELD_STATUS],
                                             worker->fields[FIELD_ITERATIONS]});
    return record;
}

void fit_portion(fitter *worker, const portion *problems) {
    for (size_t first = 0; first < problems->data.count;) {
        const size_t count = fit_some(worker, problems, first);
        if (count == 0)
            continue;
        const record_buffer record = make_record(worker, problems, first, count);
        worker->may_fall_back = false;
        units_submit(PART_OF_A_UNIT, record.bytes, record.size);
        first += count;
    }
    if (problems->unit >= 0)
        units_submit(problems->unit, NULL, 0);
}

void fitter_free(fitter *worker) {
    for (int i = 0; worker->fields && i < worker->form->field_count; i++)
        free(worker->fields[i]);
    free(worker->fields);
    free(worker->capacities);
}
