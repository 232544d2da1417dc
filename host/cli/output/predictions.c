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
    const column_request *request = &writer->job->facts->request;
    const column_kind kind = writer->job->facts->is_complex ? COLUMN_COMPLEX : COLUMN_REAL;
    for (size_t j = 0; j < writer->features.count; j++)
        declare_in_block(writer->table, "value",
                         lasting_text("value_%s", writer->features.items[j]), kind);
    for (size_t i = 0; i < request->input_count; i++)
        if (is_shown(&request->inputs[i]))
            declare_column(writer->table, request->inputs[i].info->name, COLUMN_REAL);
}

static void write_data(prediction_writer *writer, const chunk *problems, size_t row) {
    const input_facts *facts = problems->facts;
    const emfit_array values = emfit_dense_1d(problems->values, facts->type, 0);
    for (size_t j = 0; j < facts->feature_count; j++)
        write_element(writer->table, &values, row * facts->feature_count + j);
    for (size_t i = 0; i < facts->request.input_count; i++)
        if (is_shown(&facts->request.inputs[i]))
            write_number(writer->table, problems->inputs[i][row]);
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

/* `number` counts the problem's rows from 1, and `row` the chunk's from 0. */
static void write_row(prediction_writer *writer, const chunk *problems, const char *id, int status,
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
        write_data(writer, problems, row);
    write_row_end(out);
}

/* `last` is the place of the row before. */
static row_place place_of_row(const chunk *problems, size_t row, row_place last) {
    if (problems->places)
        return problems->places[row];
    while ((size_t)problems->offsets[last.problem + 1] <= row)
        last.problem++;
    return (row_place){last.problem, row};
}

void write_predictions(prediction_writer *writer, const chunk *problems, const int32_t *statuses) {
    if (!has_columns(writer->table))
        declare_columns(writer);
    char room[NUMBER_TEXT_SIZE];
    const char *id = NULL;
    row_place last = {0};
    size_t *written = allocate_zeros(problems->count, sizeof *written);
    for (size_t row = 0; row < problems->row_count; row++) {
        const row_place place = place_of_row(problems, row, last);
        if (!id || place.problem != last.problem)
            id = chunk_id(problems, place.problem, room);
        write_row(writer, problems, id, statuses[place.problem], ++written[place.problem],
                  place.row);
        last = place;
    }
    free(written);
    for (int output = 0; output < writer->count; output++)
        free(writer->arrays[output].data);
}
