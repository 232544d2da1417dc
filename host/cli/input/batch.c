#include "batch.h"

#include "gather.h"
#include "separator.h"

#include <stdlib.h>
#include <string.h>

static npy_array read_array(const source *file, const column_request *request) {
    npy_array array = npy_read(file);
    if (array.stored_rank == 3 && (request->by_rows || request->keys.count))
        fail(EXIT_USAGE, "%s is a 3-D array, which is already a batch; leave out %s", file->name,
             request->by_rows ? "--rows" : "--by");
    if (array.stored_rank == 1 && request->by_rows)
        fail(EXIT_USAGE, "%s is a 1-D array, which is one problem; leave out --rows", file->name);
    return array;
}

static void fit_in_place(batch *problems, source file, npy_array array) {
    emfit_array *view = &array.view;
    if (problems->request.by_rows) {
        memmove(view->shape, view->shape + 1, 2 * sizeof *view->shape);
        memmove(view->strides, view->strides + 1, 2 * sizeof *view->strides);
        view->shape[2] = 1;
    }
    problems->feature_count = (size_t)view->shape[2];
    problems->problem_count = (size_t)view->shape[0];
    problems->file = file;
    problems->array = array;
}

static void add_file(batch *problems, const char *path, table_format format, bool is_alone) {
    const column_request *request = &problems->request;
    source file = source_open(path);
    table data;
    size_t stacked_rows = 0;
    if (source_is_array(&file)) {
        const npy_array array = read_array(&file, request);
        const bool picks_columns =
            request->values.count + request->keys.count + request->input_count;
        if (is_alone && !picks_columns && array.view.shape[1] > 0) {
            fit_in_place(problems, file, array);
            return;
        }
        data = table_from_array(file.name, &array.view);
        stacked_rows = array.stored_rank == 3 ? (size_t)array.view.shape[1] : 0;
        free(array.converted);
    } else {
        data = table_from_text(&file, format);
    }
    source_close(&file);
    gather_problems(problems, &data, stacked_rows, is_alone);
    table_free(&data);
}

static table_format given_format(const arguments *given) {
    table_format format = {.decimal = (decimal_mark)given_choice(given, OPTION_DECIMAL),
                           .ragged = given->own[OPTION_ROWS] != NULL};
    const int separator = given_choice(given, OPTION_SEPARATOR);
    if (separator >= 0)
        format.separator = SEPARATORS[separator];
    if (given->own[OPTION_HEADER] && given->own[OPTION_NO_HEADER])
        fail(EXIT_USAGE, "--header and --no-header contradict each other");
    if (given->own[OPTION_HEADER] || given->own[OPTION_NO_HEADER])
        format.header = given->own[OPTION_HEADER] ? HEADER_PRESENT : HEADER_ABSENT;
    const char *skip = given->own[OPTION_SKIP];
    char *end = NULL;
    if (skip && ((format.skipped_lines = strtoll(skip, &end, 10)) < 0 || *end))
        fail(EXIT_USAGE, "--skip: '%s' is not a number of lines", excerpt(skip));
    return format;
}

static column_request given_request(const arguments *given) {
    column_request request = {split_names(given->own[OPTION_COLUMNS]),
                              split_names(given->own[OPTION_BY]),
                              .by_rows = given->own[OPTION_ROWS] != NULL};
    request.inputs = lasting_zeros(given->setting_count, sizeof(row_input));
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(given->model, i)); i++) {
        const char *column = given_setting(given, info->name);
        if (column && request.by_rows)
            fail(EXIT_USAGE, "%s needs a row per observation, so it cannot go with --rows",
                 option_spelling(info->name));
        if (column)
            request.inputs[request.input_count++] = (row_input){info, column};
    }
    return request;
}

batch batch_read(const arguments *given) {
    const table_format format = given_format(given);
    batch problems = {.request = given_request(given),
                      .first_index = given_first_index(given),
                      .offsets = allocate_zeros(1, sizeof(int64_t)),
                      .offset_capacity = 1,
                      .values = allocate_zeros(1, sizeof(double)),
                      .value_capacity = 1};
    problems.inputs = lasting_zeros(problems.request.input_count, sizeof *problems.inputs);
    for (size_t i = 0; i < given->files.count; i++)
        add_file(&problems, given->files.items[i], format, given->files.count == 1);
    if (!problems.feature_count)
        fail(EXIT_USAGE, "%s has no rows of data",
             given->files.count == 1 ? given->files.items[0] : "each of the files");
    return problems;
}

void batch_name_array_columns(batch *problems) {
    if (!problems->ids && !problems->request.by_rows)
        problems->columns = numbered_names(problems->feature_count);
}

void batch_free(batch *problems) {
    source_close(&problems->file);
    free(problems->array.converted);
    free(problems->values);
    for (size_t i = 0; i < problems->request.input_count; i++)
        free(problems->inputs[i].values);
    free(problems->offsets);
    free(problems->ids);
}

const char *batch_id(const batch *problems, size_t problem, char room[NUMBER_TEXT_SIZE]) {
    if (problems->ids)
        return problems->ids[problem];
    if (problems->array.stored_rank < 3 && !problems->request.by_rows)
        return problems->file.name;
    number_format((double)problems->first_index + (double)problem + 1, room);
    return room;
}

emfit_error batch_bind(const batch *problems, emfit_plan *plan, size_t first, size_t count) {
    if (!problems->ids) {
        emfit_array part = problems->array.view;
        const size_t size = part.type == EMFIT_FLOAT64 || part.type == EMFIT_INT64 ? 8 : 4;
        part.data = (char *)part.data + first * (size_t)part.strides[0] * size;
        part.shape[0] = (int64_t)count;
        return emfit_plan_input(plan, "values", &part);
    }
    const int64_t rows = problems->offsets[problems->problem_count];
    const emfit_array values =
        emfit_dense_2d(problems->values, EMFIT_FLOAT64, rows, (int64_t)problems->feature_count);
    const emfit_array offsets =
        emfit_dense_1d(problems->offsets + first, EMFIT_INT64, (int64_t)count + 1);
    emfit_error error = emfit_plan_input(plan, "values", &values);
    if (!error)
        error = emfit_plan_input(plan, "offsets", &offsets);
    for (size_t i = 0; !error && i < problems->request.input_count; i++) {
        const emfit_array input = emfit_dense_1d(problems->inputs[i].values, EMFIT_FLOAT64, rows);
        error = emfit_plan_input(plan, problems->request.inputs[i].info->name, &input);
    }
    return error;
}
