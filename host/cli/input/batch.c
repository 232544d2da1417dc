#include "batch.h"

#include "separator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One file on its way into the batch. */
typedef struct {
    table data;
    column_roles roles;
    size_t stacked_rows; /* the rows of each problem of a 3-D array, else 0 */
    bool is_alone;       /* the run's only file */
} input;

static size_t row_total(const batch *problems) {
    return (size_t)problems->offsets[problems->problem_count];
}

/* Makes room for a problem's rows. `key` is NULL when the problem is the whole file. */
static void add_problem(batch *problems, const input *file, const char *key, size_t rows) {
    const size_t index = problems->problem_count, total = row_total(problems) + rows;
    problems->ids = reserve(problems->ids, &problems->id_capacity, index + 1, sizeof(char *));
    problems->offsets =
        reserve(problems->offsets, &problems->offset_capacity, index + 2, sizeof(int64_t));
    problems->ids[index] = !key             ? file->data.file
                           : file->is_alone ? key
                                            : lasting_text("%s:%s", file->data.file, key);
    problems->offsets[++problems->problem_count] = (int64_t)total;
    problems->values = reserve(problems->values, &problems->value_capacity,
                               total * problems->feature_count, sizeof(double));
    if (problems->request.weight.count)
        problems->weights =
            reserve(problems->weights, &problems->weight_capacity, total, sizeof(double));
}

static void copy_cells(batch *problems, const table *data, size_t row, column_list columns,
                       double *to) {
    for (size_t i = 0; i < columns.count; i++) {
        to[i] = table_number(data, row, columns.at[i]);
        if (isnan(to[i]) && !problems->first_missing)
            problems->first_missing = table_place(data, row, columns.at[i]);
    }
}

/* Several keys are joined as plate/well. A slash within one is escaped, so ids stay distinct. */
static const char *key_of(const input *file, size_t row) {
    const column_list keys = file->roles.keys;
    char room[NUMBER_TEXT_SIZE];
    if (keys.count == 1)
        return lasting_copy(table_text(&file->data, row, keys.at[0], room));
    name_list parts = {allocate_zeros(keys.count, sizeof(char *)), keys.count};
    char(*rooms)[NUMBER_TEXT_SIZE] = allocate_zeros(keys.count, sizeof *rooms);
    for (size_t i = 0; i < keys.count; i++)
        parts.items[i] = table_text(&file->data, row, keys.at[i], rooms[i]);
    const char *key = join_names(parts, '/', "/");
    free(rooms);
    free(parts.items);
    return key;
}

static bool repeats_key(const input *file, size_t row) {
    for (size_t i = 0; i < file->roles.keys.count; i++) {
        char room[NUMBER_TEXT_SIZE], room_above[NUMBER_TEXT_SIZE];
        const size_t column = file->roles.keys.at[i];
        if (strcmp(table_text(&file->data, row, column, room),
                   table_text(&file->data, row - 1, column, room_above)) != 0)
            return false;
    }
    return true;
}

static void add_each_row(batch *problems, const input *file) {
    const table *data = &file->data;
    for (size_t row = 0; row < data->row_count; row++) {
        column_list columns = file->roles.values;
        char room[NUMBER_TEXT_SIZE];
        while (columns.count > 0 && !*table_text(data, row, columns.at[columns.count - 1], room))
            columns.count--;
        const size_t start = row_total(problems);
        add_problem(problems, file,
                    file->roles.keys.count ? key_of(file, row) : lasting_text("%zu", row + 1),
                    columns.count);
        copy_cells(problems, data, row, columns, problems->values + start);
    }
}

typedef struct {
    const char *key;
    size_t rows, next_row;
} group;

typedef struct {
    group *items; /* in order of first appearance */
    size_t count, capacity;
    name_index by_key;
} group_list;

static size_t find_group(group_list *groups, const char *key) {
    const int64_t found = key ? name_index_find(&groups->by_key, key) : NAME_ABSENT;
    if (found >= 0)
        return (size_t)found;
    if (key)
        name_index_add(&groups->by_key, key, groups->count);
    groups->items = reserve(groups->items, &groups->capacity, groups->count + 1, sizeof(group));
    groups->items[groups->count] = (group){.key = key};
    return groups->count++;
}

static size_t group_of_row(group_list *groups, const input *file, size_t row, size_t above) {
    const size_t stacked = file->stacked_rows;
    if (stacked)
        return row % stacked ? above : find_group(groups, lasting_text("%zu", row / stacked + 1));
    if (row > 0 && repeats_key(file, row))
        return above;
    return find_group(groups, file->roles.keys.count ? key_of(file, row) : NULL);
}

static void add_groups(batch *problems, const input *file) {
    const table *data = &file->data;
    group_list groups = {0};
    groups.items = reserve(NULL, &groups.capacity, 1, sizeof(group));
    size_t *membership = allocate_zeros(data->row_count, sizeof *membership);
    for (size_t row = 0, index = 0; row < data->row_count; row++) {
        index = membership[row] = group_of_row(&groups, file, row, index);
        groups.items[index].rows++;
    }
    for (group *each = groups.items; each < groups.items + groups.count; each++) {
        each->next_row = row_total(problems);
        add_problem(problems, file, each->key, each->rows);
    }
    for (size_t row = 0; row < data->row_count; row++) {
        const size_t to = groups.items[membership[row]].next_row++;
        copy_cells(problems, data, row, file->roles.values,
                   problems->values + to * problems->feature_count);
        if (problems->weights)
            copy_cells(problems, data, row, file->roles.weight, problems->weights + to);
    }
    free(membership);
    free(groups.items);
    name_index_free(&groups.by_key);
}

static void adopt_columns(batch *problems, const input *file) {
    const table *data = &file->data;
    problems->columns = column_names(data, file->roles.values);
    problems->keys = column_names(data, file->roles.keys);
    problems->left_out = column_names(data, file->roles.left_out);
    if (!problems->request.by_rows)
        problems->features = problems->columns;
    problems->feature_count = problems->request.by_rows ? 1 : problems->columns.count;
    if (data->layout.title_lines)
        problems->skipped =
            lasting_text("%s down to line %" PRId64, data->file, data->layout.title_lines);
}

static void add_input(batch *problems, input *file) {
    if (file->data.row_count == 0) {
        add_problem(problems, file, NULL, 0);
        return;
    }
    file->roles = assign_roles(&file->data, &problems->request, problems->features);
    if (!problems->feature_count)
        adopt_columns(problems, file);
    if (problems->request.by_rows)
        add_each_row(problems, file);
    else
        add_groups(problems, file);
    roles_free(&file->roles);
}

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
    name_list names = {lasting_zeros((size_t)view->shape[2], sizeof(char *)), 0};
    if (problems->request.by_rows) {
        memmove(view->shape, view->shape + 1, 2 * sizeof *view->shape);
        memmove(view->strides, view->strides + 1, 2 * sizeof *view->strides);
        view->shape[2] = 1;
    } else {
        for (; names.count < (size_t)view->shape[2]; names.count++)
            names.items[names.count] = lasting_text("x%zu", names.count + 1);
    }
    problems->features = problems->columns = names;
    problems->feature_count = (size_t)view->shape[2];
    problems->problem_count = (size_t)view->shape[0];
    problems->file = file;
    problems->array = array;
}

static void add_file(batch *problems, const char *path, table_format format, bool is_alone) {
    const column_request *request = &problems->request;
    source file = source_open(path);
    input added = {.is_alone = is_alone};
    if (source_is_array(&file)) {
        const npy_array array = read_array(&file, request);
        const bool picks_columns =
            request->values.count + request->keys.count + request->weight.count;
        if (is_alone && !picks_columns && array.view.shape[1] > 0) {
            fit_in_place(problems, file, array);
            return;
        }
        added.data = table_from_array(file.name, &array.view);
        added.stacked_rows = array.stored_rank == 3 ? (size_t)array.view.shape[1] : 0;
        free(array.converted);
    } else {
        added.data = table_from_text(&file, format);
    }
    source_close(&file);
    add_input(problems, &added);
    table_free(&added.data);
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

/* A name may hold a comma, so a lone column is not split. */
static column_request given_request(const arguments *given) {
    column_request request = {split_names(given->own[OPTION_COLUMNS]),
                              split_names(given->own[OPTION_BY]),
                              .by_rows = given->own[OPTION_ROWS] != NULL};
    if (given->own[OPTION_SAMPLE_WEIGHT]) {
        if (request.by_rows)
            fail(EXIT_USAGE, "--sample-weight needs a row per observation, so it cannot go with "
                             "--rows");
        request.weight = (name_list){lasting_zeros(1, sizeof(char *)), 1};
        request.weight.items[0] = given->own[OPTION_SAMPLE_WEIGHT];
    }
    return request;
}

batch batch_read(const arguments *given) {
    const table_format format = given_format(given);
    batch problems = {.request = given_request(given),
                      .offsets = allocate_zeros(1, sizeof(int64_t)),
                      .offset_capacity = 1};
    for (size_t i = 0; i < given->files.count; i++)
        add_file(&problems, given->files.items[i], format, given->files.count == 1);
    if (!problems.feature_count)
        fail(EXIT_USAGE, "%s has no rows of data",
             given->files.count == 1 ? problems.ids[0] : "each of the files");
    return problems;
}

void batch_free(batch *problems) {
    source_close(&problems->file);
    free(problems->array.converted);
    free(problems->values);
    free(problems->weights);
    free(problems->offsets);
    free(problems->ids);
}

const char *batch_id(const batch *problems, size_t problem, char room[NUMBER_TEXT_SIZE]) {
    if (problems->ids)
        return problems->ids[problem];
    if (problems->array.stored_rank < 3 && !problems->request.by_rows)
        return problems->file.name;
    number_format((double)problem + 1, room);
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
    const int64_t rows = (int64_t)row_total(problems);
    const emfit_array values =
        emfit_dense_2d(problems->values, EMFIT_FLOAT64, rows, (int64_t)problems->feature_count);
    const emfit_array offsets =
        emfit_dense_1d(problems->offsets + first, EMFIT_INT64, (int64_t)count + 1);
    const emfit_array weights = emfit_dense_1d(problems->weights, EMFIT_FLOAT64, rows);
    emfit_error error = emfit_plan_input(plan, "values", &values);
    if (!error)
        error = emfit_plan_input(plan, "offsets", &offsets);
    if (!error && problems->weights)
        error = emfit_plan_input(plan, "sample_weight", &weights);
    return error;
}
