#include "model_array.h"

#include "array.h"
#include "columns.h"
#include "file_format.h"
#include "hdf5/hdf5_files.h"
#include "npy_source.h"
#include "options.h"

#include <stdlib.h>
#include <string.h>

/* 0 for a text that is no number, 1 for a real one and 2 for a complex one. */
static size_t parse_item(const char *text, double parts[2]) {
    parts[1] = 0;
    return number_parse(text, parts) ? 1 : number_parse_complex(text, parts) ? 2 : 0;
}

static name_list inline_items(const char *text) {
    char *list = lasting_copy(text);
    for (char *at = strchr(list, ';'); at; at = strchr(at, ';'))
        *at = ',';
    return split_names(list);
}

/* The parts of each element; 0 unless all the items are numbers. */
static size_t count_parts(name_list items) {
    size_t most = 0;
    for (size_t i = 0; i < items.count; i++) {
        double value[2];
        const size_t parts = parse_item(items.items[i], value);
        if (parts == 0)
            return 0;
        most = parts > most ? parts : most;
    }
    return most;
}

bool is_inline_array(const char *text) {
    return count_parts(inline_items(text)) > 0;
}

static void make_dense(model_array *array, size_t rows, size_t columns, size_t parts) {
    array->converted = allocate_zeros(rows * columns * parts, sizeof(double));
    array->view = emfit_dense_2d(array->converted, parts == 2 ? EMFIT_COMPLEX128 : EMFIT_FLOAT64,
                                 (int64_t)rows, (int64_t)columns);
}

static void read_inline(model_array *array) {
    const name_list rows = split_escaped(array->given, ';'), items = inline_items(array->given);
    const size_t parts = count_parts(items), columns = split_names(rows.items[0]).count;
    for (size_t row = 1; row < rows.count; row++)
        if (split_names(rows.items[row]).count != columns)
            fail(EXIT_USAGE, "%s: row %zu is not as long as the first", model_array_name(array),
                 row + 1);
    make_dense(array, rows.count, columns, parts);
    for (size_t i = 0; i < items.count; i++) {
        double value[2];
        parse_item(items.items[i], value);
        memcpy(array->converted + i * parts, value, parts * sizeof *value);
    }
    if (rows.count == 1)
        array->view = array_without_first_axis(array->view);
}

/* The options are chiefly about the data, whose table may have another form than this one. */
static table_format format_of_matrix(table_format said, const source *file) {
    const bool has_point = memchr(file->bytes, '.', file->size) != NULL;
    return (table_format){.decimal = has_point ? DECIMAL_UNKNOWN : said.decimal,
                          .header = HEADER_OF_MATRIX,
                          .reads_complex = said.reads_complex};
}

/* pandas calls its columns 0,1,2, and no count of rows may be at hand to show that. */
static bool opens_with_numbering(const model_array *array, const table *data,
                                 header_presence said) {
    bool counts = !data->layout.header.width && data->row_count > 1 && data->column_count > 1;
    for (size_t column = 0; counts && column < data->column_count; column++) {
        char room[NUMBER_TEXT_SIZE], number[NUMBER_TEXT_SIZE];
        number_format((double)column, number);
        counts = strcmp(table_text(data, 0, column, room), number) == 0;
    }
    if (counts && said == HEADER_UNKNOWN)
        fail(EXIT_USAGE,
             "%s: its first row counts 0, 1 and on, so it could be column names or values. Give "
             "--header or --no-header, or a header of words",
             model_array_name(array));
    return counts && said == HEADER_PRESENT;
}

static void read_table(model_array *array, const source *file, table_format said) {
    table data = table_from_text(file, format_of_matrix(said, file));
    const column_list columns = matrix_columns(&data);
    const size_t first = opens_with_numbering(array, &data, said.header);
    const size_t parts = 1 + has_complex_cells(&data, columns);
    make_dense(array, data.row_count - first, columns.count, parts);
    double *next = array->converted;
    for (size_t row = first; row < data.row_count; row++)
        for (size_t i = 0; i < columns.count; i++) {
            *next = table_number(&data, row, columns.at[i]);
            /* One problem's gap is that problem's own affair. */
            if (isnan(*next++) && !is_per_problem(array))
                fail(EXIT_USAGE, "%s: %s has no value", option_spelling(array->info->name),
                     table_place(&data, row, columns.at[i]));
            if (parts == 2)
                *next++ = table_imaginary(&data, row, columns.at[i]);
        }
    const bool has_names = columns.count && columns.at[0] > 0 && is_per_problem(array);
    for (size_t row = first; has_names && data.columns[0].texts && row < data.row_count; row++) {
        char room[NUMBER_TEXT_SIZE];
        name_index_add(&array->rows_by_name, table_text(&data, row, 0, room), row - first);
    }
    free(columns.at);
    table_free(&data);
}

/* The columns that are not spare, with the axes that the file has. */
static emfit_array view_of(const model_array *array, const array_source *stored) {
    const size_t problems = stored->problem_count ? stored->problem_count : 1;
    emfit_array view =
        emfit_dense_3d(NULL, stored->type, (int64_t)problems,
                       (int64_t)(stored->row_count / problems), (int64_t)stored->column_count);
    view.shape[2] -= (int64_t)stored->spare_columns;
    if (stored->rank < 3)
        view = array_without_first_axis(view);
    /* A vector for each problem may come as the data do, with a last axis of one feature. */
    const bool has_vectors =
        stored->rank == 3 && array->info->rank_per_problem == 2 && view.shape[2] == 1;
    view.rank = has_vectors ? 2 : stored->rank;
    return view;
}

static void adopt_array(model_array *array, array_source *stored) {
    if (stored->read_offsets)
        fail(EXIT_USAGE, "%s: name one data set, not a group of them", model_array_name(array));
    array->view = view_of(array, stored);
    if (is_per_problem(array) && !stored->spare_columns) {
        array->on_disk = stored;
        return;
    }
    array->view.data = array->converted =
        allocate_zeros(stored->row_count, stored->column_count * type_bytes(stored->type));
    if (array_count(&array->view, 0) > 0)
        stored->read_rows(stored, 0, stored->row_count, array->view.data);
    stored->close(stored);
    spool_close(&array->copies);
}

static void read_file(model_array *array, table_format format) {
    if (names_hdf5(array->given)) {
        adopt_array(array, hdf5_open(array->given));
        return;
    }
    source file = source_begin(array->given);
    if (!source_is_array(&file))
        source_fill_all(&file);
    if (source_is_array(&file)) {
        adopt_array(array, npy_source_open(&file, &array->copies));
    } else if (!is_matrix_market(&file)) {
        read_table(array, &file, format);
    } else if (array->info->kind == EMFIT_INPUT_SPARSE) {
        array->sparse = market_read_sparse(&file);
        array->view = emfit_dense(NULL, EMFIT_FLOAT64, 2, array->sparse.shape);
    } else {
        array->view = market_read_dense(&file);
        array->converted = array->view.data;
    }
    source_close(&file);
}

void model_array_read(model_array *array, table_format format) {
    if (array->is_file)
        read_file(array, format);
    else
        read_inline(array);
    if (array_count(&array->view, 0) == 0)
        fail(EXIT_USAGE, "%s: it holds no numbers", model_array_name(array));
}

void model_array_free(model_array *array) {
    sparse_free(&array->sparse);
    free(array->converted);
    if (array->on_disk)
        array->on_disk->close(array->on_disk);
    spool_close(&array->copies);
    name_index_free(&array->rows_by_name);
}

bool is_per_problem(const model_array *array) {
    const emfit_array *view = &array->view;
    return !array->sparse.values && view->rank == array->info->rank_per_problem &&
           view->shape[0] > 1 && (view->rank > 2 || view->shape[1] > 1);
}

emfit_array model_array_part(const model_array *array, size_t first, size_t count) {
    emfit_array part = array->view;
    const size_t each = array_count(&part, 1) * array_element_bytes(&part);
    array_source *stored = array->on_disk;
    const size_t rows = stored && stored->rank == 3 ? (size_t)part.shape[1] : 1;
    part.shape[0] = (int64_t)count;
    part.data = allocate_zeros(count, each);
    if (stored)
        stored->read_rows(stored, first * rows, count * rows, part.data);
    else
        array_pack(array_slice(array->view, first, count), part.data);
    return emfit_dense(part.data, (emfit_type)part.type, part.rank, part.shape);
}

emfit_error model_array_bind(const model_array *array, emfit_plan *plan) {
    const sparse_matrix *matrix = &array->sparse;
    if (is_per_problem(array)) {
        emfit_array none = array->view;
        none.data = lasting_zeros(1, array_element_bytes(&none));
        none.shape[0] = 0;
        return emfit_plan_input(plan, array->info->name, &none);
    }
    if (!matrix->values) {
        /* An array for a single problem serves any number of them. */
        const emfit_array *view = &array->view;
        const bool is_of_one = view->rank == array->info->rank_per_problem && view->shape[0] == 1;
        const emfit_array shared = is_of_one ? array_without_first_axis(*view) : *view;
        return emfit_plan_input(plan, array->info->name, &shared);
    }
    const int64_t count = (int64_t)matrix->count;
    const emfit_type type = matrix->is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    const struct {
        const char *name;
        emfit_array view;
    } parts[] = {{"rows", emfit_dense_1d(matrix->rows, EMFIT_INT32, count)},
                 {"columns", emfit_dense_1d(matrix->columns, EMFIT_INT32, count)},
                 {"values", emfit_dense_1d(matrix->values, type, count)},
                 {"shape", emfit_dense_1d(matrix->shape, EMFIT_INT64, 2)}};
    emfit_error error = EMFIT_OK;
    for (size_t i = 0; !error && i < LENGTH(parts); i++)
        error = emfit_plan_input(plan, lasting_text("%s_%s", array->info->name, parts[i].name),
                                 &parts[i].view);
    return error;
}

const char *model_array_name(const model_array *array) {
    return lasting_text("%s %s", option_spelling(array->info->name),
                        array->is_file ? array->given : excerpt(array->given));
}
