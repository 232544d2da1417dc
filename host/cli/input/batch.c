#include "batch.h"

#include "array.h"
#include "gather.h"

#include <stdlib.h>
#include <string.h>

static bool has_columns(table *data, name_list names) {
    for (size_t i = 0; i < names.count; i++)
        if (table_find(data, names.items[i]) == NAME_ABSENT)
            return false;
    return true;
}

static void do_without(batch *problems, name_list names, const char *option_name) {
    problems->not_found.items[problems->not_found.count++] =
        lasting_text("%s (%s)", list_names(names), option_spelling(option_name));
}

/* New data need not have the keys, weights and so on of the data that was fitted, and without a
 * header its features go by position. The first file decides. `rank` is 2 for a table. */
static void drop_inherited(batch *problems, table *data, int rank) {
    column_request *request = &problems->request;
    if (problems->problem_count > 0)
        return;
    if (request->inherits_rows && rank != 2)
        *request = (column_request){0};
    if (request->inherits_keys && (rank == 3 || !has_columns(data, request->keys))) {
        if (rank != 3)
            do_without(problems, request->keys, "by");
        request->keys.count = 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < request->input_count; i++) {
        const row_input input = request->inputs[i];
        if (input.is_inherited && input.info->kind == EMFIT_INPUT_ROW &&
            !has_columns(data, input.columns))
            do_without(problems, input.columns, input.info->name);
        else
            request->inputs[kept++] = input;
    }
    request->input_count = kept;
    if (request->inherits_values && !data->layout.header.width &&
        !has_columns(data, request->values))
        request->values.count = 0;
}

static void require_suitable_array(const invocation *run, const char *file, const npy_array *array,
                                   const column_request *request) {
    if (array->stored_rank == 3 && (request->by_rows || request->keys.count))
        fail(EXIT_USAGE, "%s is a 3-D array, which is already a batch; leave out %s", file,
             request->by_rows ? "--rows" : "--by");
    if (array->stored_rank == 1 && request->by_rows)
        fail(EXIT_USAGE, "%s is a 1-D array, which is one problem; leave out --rows", file);
    if (array_is_complex(&array->view) && !run->format.reads_complex)
        fail(EXIT_USAGE, "%s is complex, but %s takes only real values", file, run->given.model);
}

static bool picks_columns(const column_request *request, const emfit_array *view) {
    bool picks = request->values.count && request->values.count != (size_t)view->shape[2];
    for (size_t i = 0; i < request->values.count; i++)
        picks |= strcmp(request->values.items[i], lasting_text("x%zu", i + 1)) != 0;
    return picks || request->keys.count || request->input_count ||
           (request->values.count && !request->inherits_values);
}

static void fit_in_place(batch *problems, source file, npy_array array) {
    emfit_array *view = &array.view;
    if (problems->request.by_rows) {
        memmove(view->shape, view->shape + 1, 2 * sizeof *view->shape);
        memmove(view->strides, view->strides + 1, 2 * sizeof *view->strides);
        view->shape[2] = 1;
    }
    problems->problem_count = (size_t)view->shape[0];
    problems->common_rows = (size_t)view->shape[1];
    problems->feature_count = (size_t)view->shape[2];
    problems->is_complex = array_is_complex(view);
    problems->file = file;
    problems->array = array;
}

static void add_file(batch *problems, const invocation *run, const char *path) {
    const bool is_alone = run->given.files.count == 1;
    source file = source_open(path);
    table data;
    size_t stacked_rows = 0;
    if (source_is_array(&file) || is_matrix_market(&file)) {
        const npy_array array = source_is_array(&file) ? npy_read(&file) : market_read_dense(&file);
        data = (table){file.name, .column_count = (size_t)array.view.shape[2]};
        drop_inherited(problems, &data, array.stored_rank);
        table_free(&data);
        require_suitable_array(run, file.name, &array, &problems->request);
        if (is_alone && !picks_columns(&problems->request, &array.view) &&
            array.view.shape[1] > 0) {
            fit_in_place(problems, file, array);
            return;
        }
        data = table_from_array(file.name, &array.view);
        stacked_rows = array.stored_rank == 3 ? (size_t)array.view.shape[1] : 0;
        free(array.converted);
    } else {
        table_format format = run->format;
        format.ragged = problems->request.by_rows;
        data = table_from_text(&file, format);
        drop_inherited(problems, &data, 2);
    }
    source_close(&file);
    problems->notes_places = run->given.call == EMFIT_FOR_PREDICT && !problems->request.by_rows;
    gather_problems(problems, &data, stacked_rows, is_alone);
    table_free(&data);
}

column_request given_request(const invocation *run) {
    const arguments *given = &run->given;
    column_request request = {split_names(given->own[OPTION_COLUMNS]),
                              split_names(given->own[OPTION_BY]),
                              .inputs = lasting_zeros(count_options(), sizeof(row_input)),
                              .by_rows = given->own[OPTION_ROWS] != NULL};
    const emfit_input_info *info = NULL;
    for (int i = 0; (info = emfit_input_at(given->model, i)); i++) {
        const char *value = given_setting(given, info->name);
        if (!value || invocation_array(run, info->name))
            continue;
        if (request.by_rows)
            fail(EXIT_USAGE, "%s needs a row per observation, so it cannot go with --rows",
                 option_spelling(info->name));
        request.inputs[request.input_count++] = (row_input){
            info, takes_several_columns(info) ? split_names(value) : one_name(value), false};
    }
    return request;
}

/* A model can check and use its own arrays best when it knows that all problems are alike. */
static size_t find_common_rows(const batch *problems) {
    const size_t rows = (size_t)problems->offsets[1];
    for (size_t problem = 1; problem < problems->problem_count; problem++)
        if (batch_rows(problems, problem) != rows)
            return 0;
    return rows > 1 ? rows : 0;
}

batch batch_read(const invocation *run, column_request request) {
    const name_list files = run->given.files;
    batch problems = {.request = request,
                      .first_index = given_first_index(&run->given),
                      .offsets = allocate_zeros(1, sizeof(int64_t)),
                      .offset_capacity = 1,
                      .values = allocate_zeros(1, sizeof(double)),
                      .value_capacity = 1,
                      .inputs = lasting_zeros(request.input_count, sizeof(gathered_input)),
                      .not_found.items = lasting_zeros(request.input_count + 1, sizeof(char *))};
    for (size_t i = 0; i < files.count; i++)
        add_file(&problems, run, files.items[i]);
    if (!problems.feature_count)
        fail(EXIT_USAGE, "%s has no rows of data",
             files.count == 1 ? files.items[0] : "each of the files");
    if (problems.ids)
        problems.common_rows = find_common_rows(&problems);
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
    free(problems->places);
}

size_t batch_rows(const batch *problems, size_t problem) {
    return problems->ids ? (size_t)(problems->offsets[problem + 1] - problems->offsets[problem])
                         : problems->common_rows;
}

const char *batch_id(const batch *problems, size_t problem, char room[NUMBER_TEXT_SIZE]) {
    if (problems->ids)
        return problems->ids[problem];
    if (problems->array.stored_rank < 3 && !problems->request.by_rows)
        return problems->file.name;
    number_format((double)problems->first_index + (double)problem + 1, room);
    return room;
}

/* Problems x rows x width, or 1 x all the rows x width if the batch is ragged. */
static emfit_array rows_of(const batch *problems, const double *data, emfit_type type, size_t width,
                           size_t first, size_t count) {
    const int64_t total = (int64_t)problems->problem_count, rows = (int64_t)problems->common_rows;
    if (!rows)
        return emfit_dense_3d(data, type, 1, problems->offsets[total], (int64_t)width);
    return array_slice(emfit_dense_3d(data, type, total, rows, (int64_t)width), first, count);
}

emfit_error batch_bind(const batch *problems, emfit_plan *plan, size_t first, size_t count) {
    const emfit_type type = problems->is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    emfit_array values = problems->ids ? rows_of(problems, problems->values, type,
                                                 problems->feature_count, first, count)
                                       : array_slice(problems->array.view, first, count);
    emfit_error error = EMFIT_OK;
    if (!problems->common_rows) {
        const emfit_array offsets =
            emfit_dense_1d(problems->offsets + first, EMFIT_INT64, (int64_t)count + 1);
        error = emfit_plan_input(plan, "offsets", &offsets);
        values = array_without_first_axis(values);
    }
    if (!error)
        error = emfit_plan_input(plan, "values", &values);
    for (size_t i = 0; !error && i < problems->request.input_count; i++) {
        const row_input *input = &problems->request.inputs[i];
        emfit_array array = rows_of(problems, problems->inputs[i].values, EMFIT_FLOAT64,
                                    input->columns.count, first, count);
        array.rank = takes_several_columns(input->info) ? 3 : 2;
        error = emfit_plan_input(plan, input->info->name, &array);
    }
    return error;
}
