/* Room for max_iter rows of every problem would be vast. But fits are deterministic, so the first
 * fit tells how many rows each needs, and a second one fills them a slice of problems at a time. */
#include "tracer.h"

#include <stdio.h>
#include <stdlib.h>

enum { SLICE_NUMBERS = 1 << 22, LONGEST_NAME = 63 };

typedef struct {
    size_t first, count; /* among the fitted problems */
    size_t steps;        /* rows for each problem */
} trace_slice;

static trace_slice next_slice(const fitted_problems *fitted, size_t first) {
    const parameter_set *set = &fitted->job->parameters;
    size_t row_numbers = 1;
    for (size_t i = 0; i < set->block_count; i++)
        row_numbers += set->blocks[i].size;
    trace_slice slice = {.first = first};
    for (; first + slice.count < fitted->count; slice.count++) {
        const size_t needed = (size_t)fitted->iterations[first + slice.count] + 1;
        const size_t steps = needed > slice.steps ? needed : slice.steps;
        if (slice.count > 0 && (slice.count + 1) * steps * row_numbers > SLICE_NUMBERS)
            break;
        slice.steps = steps;
    }
    return slice;
}

static size_t count_scores(const result_form *form) {
    return form->trace_width - form->parameters->column_count;
}

/* The scores come first, then the blocks. */
static const parameter_block *traced_at(const result_form *form, size_t index) {
    static const parameter_block scores[] = {{"loglik", {.rank = 1}, 1},
                                             {"objective", {.rank = 1}, 1}};
    return index < count_scores(form) ? &scores[index]
                                      : &form->parameters->blocks[index - count_scores(form)];
}

static void bind_trace(const invocation *run, const parameter_block *block, trace_slice slice,
                       const double *data) {
    int64_t shape[EMFIT_MAX_RANK] = {(int64_t)slice.count, (int64_t)slice.steps};
    for (int axis = 1; axis < block->whole.rank; axis++)
        shape[axis + 1] = block->whole.shape[axis];
    const emfit_array array = emfit_dense(data, EMFIT_FLOAT64, block->whole.rank + 1, shape);
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "trace_%s", block->name);
    check(run, emfit_plan_output(run->plan, name, data ? &array : NULL));
}

static void add_row(record_buffer *record, const result_form *form, double *const *traces,
                    size_t row) {
    const parameter_set *set = form->parameters;
    const size_t scores = count_scores(form);
    for (size_t i = 0; i < scores; i++)
        section_add(record, traces[i] + row, sizeof(double));
    for (const parameter_column *column = set->columns; column < set->columns + set->column_count;
         column++) {
        const double *block = traces[scores + column->block];
        section_add(record, block + row * set->blocks[column->block].size + column->offset,
                    sizeof(double));
    }
}

static void add_slice(record_buffer *record, const fitted_problems *fitted, trace_slice slice) {
    const fit_job *job = fitted->job;
    const invocation *run = job->run;
    const size_t count = count_scores(fitted->form) + job->parameters.block_count;
    const size_t first = fitted->first + slice.first;
    double **traces = allocate_zeros(count, sizeof *traces);
    for (size_t i = 0; i < count; i++) {
        const parameter_block *block = traced_at(fitted->form, i);
        traces[i] = allocate_zeros(slice.count * slice.steps, block->size * sizeof(double));
        bind_trace(run, block, slice, traces[i]);
    }
    portion_bind(job, fitted->problems, first, slice.count);
    check(run, emfit_fit(run->plan, job->facts->first_index +
                                        (int64_t)(fitted->problems->data.first + first)));
    for (size_t i = 0; i < slice.count; i++) {
        const size_t rows =
            count_trace_rows(fitted->status[slice.first + i], fitted->iterations[slice.first + i]);
        for (size_t step = 0; step < rows; step++)
            add_row(record, fitted->form, traces, i * slice.steps + step);
    }
    for (size_t i = 0; i < count; i++) {
        bind_trace(run, traced_at(fitted->form, i), slice, NULL);
        free(traces[i]);
    }
    free(traces);
}

/* The first fit's outputs implied these. */
static void imply_options(const fitted_problems *fitted, bool implies) {
    const invocation *run = fitted->job->run;
    if (find_field(fitted->form, "se_status") != NO_FIELD)
        invocation_set(run, "precision",
                       implies ? "float64" : given_setting(&run->given, "precision"));
    if (fitted->form->table.names.count)
        invocation_set(run, "search", implies ? "full" : given_setting(&run->given, "search"));
}

void add_trace(record_buffer *record, fitted_problems fitted) {
    const size_t section = section_begin(record, SECTION_TRACE);
    imply_options(&fitted, true);
    for (size_t first = 0; first < fitted.count;) {
        const trace_slice slice = next_slice(&fitted, first);
        add_slice(record, &fitted, slice);
        first += slice.count;
    }
    imply_options(&fitted, false);
    section_end(record, section);
}
