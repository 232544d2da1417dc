#include "predictions.h"

#include "array.h"

#include <stdlib.h>
#include <string.h>

enum { ROW_AXES = 2 }; /* problems x rows, or 1 x all the rows */

void bind_predictions(prediction_writer *writer) {
    const invocation *run = writer->job->run;
    const char *name = NULL;
    for (writer->count = 0; writer->count < MOST_PREDICTIONS &&
                            (name = emfit_prediction_at(run->given.model, writer->count));
         writer->count++) {
        emfit_array *array = &writer->arrays[writer->count];
        *array = (emfit_array){.size = sizeof *array};
        check(run, emfit_plan_describe(run->plan, name, array));
        array->data = allocate_zeros(array_count(array, 0), array_element_bytes(array));
        check(run, emfit_plan_output(run->plan, name, array));
        writer->names[writer->count] = name;
    }
}

static const char *column_name(const prediction_writer *writer, int output, size_t index) {
    const char *name = writer->names[output];
    if (writer->arrays[output].rank == ROW_AXES)
        return name;
    if (strcmp(name, "fitted") != 0)
        return lasting_text("%s_%zu", name, index + 1);
    return writer->features.count == 1 ? name
                                       : lasting_text("%s_%s", name, writer->features.items[index]);
}

static bool shows_data(const prediction_writer *writer) {
    return writer->job->run->given.own[OPTION_WITH_DATA] != NULL;
}

/* Labels are left out, since only numbers for them are kept. */
static bool is_shown(const row_input *input) {
    return input->info->kind == EMFIT_INPUT_ROW && !input->info->is_label;
}

static void declare_data(prediction_writer *writer) {
    const column_request *request = &writer->job->problems.request;
    const column_kind kind = writer->job->problems.is_complex ? COLUMN_COMPLEX : COLUMN_REAL;
    for (size_t j = 0; j < writer->features.count; j++)
        declare_in_block(writer->table, "value",
                         lasting_text("value_%s", writer->features.items[j]), kind);
    for (size_t i = 0; i < request->input_count; i++)
        if (is_shown(&request->inputs[i]))
            declare_column(writer->table, request->inputs[i].info->name, COLUMN_REAL);
}

static void write_data(prediction_writer *writer, size_t problem, size_t number, size_t row) {
    const batch *problems = &writer->job->problems;
    const emfit_array gathered = emfit_dense_1d(
        problems->values, problems->is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64, 0);
    const emfit_array *mapped = &problems->array.view;
    for (size_t j = 0; j < problems->feature_count; j++) {
        if (problems->ids)
            write_element(writer->table, &gathered, row * problems->feature_count + j);
        else
            write_element(writer->table, mapped,
                          problem * mapped->strides[0] + (number - 1) * mapped->strides[1] +
                              j * mapped->strides[2]);
    }
    for (size_t i = 0; i < problems->request.input_count; i++)
        if (is_shown(&problems->request.inputs[i]))
            write_number(writer->table, problems->inputs[i].values[row]);
}

static void declare_columns(prediction_writer *writer) {
    declare_column(writer->table, "id", COLUMN_TEXT);
    declare_column(writer->table, "row", COLUMN_WHOLE);
    for (int output = 0; output < writer->count; output++) {
        const emfit_array *array = &writer->arrays[output];
        const column_kind kind =
            array->type == EMFIT_INT32 ? COLUMN_WHOLE : kind_of_elements(array);
        for (size_t i = 0; i < array_count(array, ROW_AXES); i++)
            declare_in_block(writer->table, writer->names[output], column_name(writer, output, i),
                             kind);
    }
    if (shows_data(writer))
        declare_data(writer);
}

/* `number` counts the problem's rows from 1, and `row` the outputs' from 0. */
static void write_row(prediction_writer *writer, const char *id, int status, size_t problem,
                      size_t number, size_t row) {
    table_writer *out = writer->table;
    write_text(out, id);
    write_number(out, (double)number);
    for (const emfit_array *array = writer->arrays; array < writer->arrays + writer->count;
         array++) {
        const size_t width = array_count(array, ROW_AXES);
        for (size_t i = row * width; i < (row + 1) * width; i++) {
            if (status != EMFIT_CONVERGED)
                write_number(out, NAN);
            else if (array->type == EMFIT_INT32) /* a label, which the library counts from 0 */
                write_number(out, array_element(array, (int64_t)i, 0) + 1);
            else
                write_element(out, array, i);
        }
    }
    if (shows_data(writer))
        write_data(writer, problem, number, row);
    write_row_end(out);
}

static void write_in_place(prediction_writer *writer, const fit_results *outcomes, size_t first,
                           size_t count) {
    const batch *problems = &writer->job->problems;
    for (size_t problem = first, row = 0; problem < first + count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        const char *id = batch_id(problems, problem, room);
        for (size_t number = 1; number <= batch_rows(problems, problem); number++)
            write_row(writer, id, outcomes->status[problem], problem, number, row++);
    }
}

static void write_gathered(prediction_writer *writer, const fit_results *outcomes) {
    const batch *problems = &writer->job->problems;
    size_t *written = allocate_zeros(problems->problem_count, sizeof *written);
    for (int64_t row = 0; row < problems->offsets[problems->problem_count]; row++) {
        const row_place place = problems->places[row];
        write_row(writer, problems->ids[place.problem], outcomes->status[place.problem],
                  place.problem, ++written[place.problem], place.row);
    }
    free(written);
}

void write_predictions(prediction_writer *writer, const fit_results *outcomes, size_t first,
                       size_t count) {
    if (!has_columns(writer->table))
        declare_columns(writer);
    if (writer->job->problems.places)
        write_gathered(writer, outcomes);
    else
        write_in_place(writer, outcomes, first, count);
    for (int output = 0; output < writer->count; output++)
        free(writer->arrays[output].data);
}
