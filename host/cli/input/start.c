/* Reads a result, or a table with the same column names, as starting values. */
#include "start.h"

#include "spreadsheet.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The 2 of "mean_2" and of "mean_2_cd4"; 0 for a name of another form. */
static long component_in(const char *name) {
    const char *mark = strchr(name, '_');
    if (!mark || !isdigit((unsigned char)mark[1]))
        return 0;
    char *end = NULL;
    const long component = strtol(mark + 1, &end, 10);
    return *end == '\0' || *end == '_' ? component : 0;
}

static void infer_components(const fit_job *job, const table *start) {
    long components = 0;
    for (size_t column = 0; column < start->column_count; column++) {
        const long component = component_in(table_heading(start, column));
        components = component > components ? component : components;
    }
    if (components > 0 && !given_setting(&job->given, "k") && emfit_plan_get(job->plan, "k"))
        check(job->context, emfit_plan_set(job->plan, "k", lasting_text("%ld", components)));
}

static _Noreturn void refuse_columns(const fit_job *job, const table *start, const char *cause) {
    const parameter_set *set = &job->parameters;
    name_list names = {lasting_zeros(set->column_count, sizeof(char *)), set->column_count};
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = set->columns[i].name;
    fail(EXIT_USAGE, "--start: %s %s. The parameters of this fit (%s) are %s", start->file, cause,
         emfit_plan_model(job->plan), list_names(names));
}

/* For each parameter, its column in the file or NAME_ABSENT. */
static int64_t *match_columns(const fit_job *job, table *start) {
    const parameter_set *set = &job->parameters;
    int64_t *places = allocate_zeros(set->column_count, sizeof *places);
    size_t *used = allocate_zeros(set->column_count, sizeof *used), used_count = 0;
    bool *is_used = allocate_zeros(start->column_count, sizeof *is_used);
    for (size_t i = 0; i < set->column_count; i++) {
        places[i] = table_find(start, set->columns[i].name);
        if (places[i] >= 0)
            is_used[used[used_count++] = (size_t)places[i]] = true;
    }
    for (size_t column = 0; column < start->column_count; column++) {
        const char *name = table_heading(start, column);
        if (!is_used[column] && component_in(name))
            refuse_columns(job, start,
                           lasting_text("has a column '%s' that fits no parameter", excerpt(name)));
    }
    if (used_count == 0)
        refuse_columns(job, start, "has no column of parameters");
    table_require_numbers(start, used, used_count, "");
    free(is_used);
    free(used);
    return places;
}

static const char *id_in_row(const table *start, size_t row, size_t column) {
    return unguard_formula(grid_cell(&start->cells, &start->cells.rows[row], column));
}

/* For each problem, its row in the file. */
static size_t *match_rows(const batch *problems, table *start) {
    const int64_t column = table_find(start, "id");
    if (column < 0)
        fail(EXIT_USAGE,
             "--start: %s has %zu rows, so it needs a column 'id' to match them to "
             "the problems",
             start->file, start->row_count);
    name_index rows_by_id = {0};
    for (size_t row = 0; row < start->row_count; row++)
        name_index_add(&rows_by_id, id_in_row(start, row, (size_t)column), row);
    size_t *rows = allocate_zeros(problems->problem_count, sizeof *rows);
    for (size_t problem = 0; problem < problems->problem_count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        const char *id = batch_id(problems, problem, room);
        int64_t row = name_index_find(&rows_by_id, id);
        /* With --rows, ids may repeat. They still match in a result of the same batch. */
        if (row == NAME_REPEATED && start->row_count == problems->problem_count &&
            strcmp(id, id_in_row(start, problem, (size_t)column)) == 0)
            row = (int64_t)problem;
        if (row < 0)
            fail(EXIT_USAGE, "--start: %s has %s with the id '%s'", start->file,
                 row == NAME_ABSENT ? "no row" : "several rows", excerpt(id));
        rows[problem] = (size_t)row;
    }
    name_index_free(&rows_by_id);
    return rows;
}

/* `rows` is NULL when the file's one row serves every problem. */
static void fill_starts(fit_job *job, const table *start, const int64_t *places,
                        const size_t *rows) {
    const parameter_set *set = &job->parameters;
    const size_t count = rows ? job->problems.problem_count : 1;
    job->starts = lasting_zeros(set->block_count, sizeof *job->starts);
    for (size_t i = 0; i < set->column_count; i++) {
        const parameter_column *column = &set->columns[i];
        const parameter_block *block = &set->blocks[column->block];
        emfit_array *array = &job->starts[column->block];
        if (places[i] < 0)
            continue;
        if (!array->data) {
            *array = block->whole;
            array->data = lasting_zeros(count, block->size * sizeof(double));
            array->strides[0] = rows ? array->strides[0] : 0;
        }
        for (size_t problem = 0; problem < count; problem++) {
            double *elements = (double *)array->data + problem * block->size;
            elements[column->offset] = elements[column->mirror] =
                table_number(start, rows ? rows[problem] : 0, (size_t)places[i]);
        }
    }
}

static void require_whole_blocks(const fit_job *job, const table *start, const int64_t *places) {
    for (size_t i = 0; i < job->parameters.column_count; i++) {
        const parameter_column *column = &job->parameters.columns[i];
        if (places[i] < 0 && job->starts[column->block].data)
            refuse_columns(job, start,
                           lasting_text("lacks the column '%s'", excerpt(column->name)));
    }
}

void load_start_file(fit_job *job) {
    if (strcmp(job->start_file, "-") != 0 && access(job->start_file, F_OK) != 0)
        fail(EXIT_USAGE, "--start: '%s' is neither a file nor a list like \"NAME=1,2 NAME=3\"",
             job->start_file);
    source file = source_open(job->start_file);
    if (source_is_array(&file))
        fail(EXIT_USAGE, "--start: %s is an array, but a start is a table like a result",
             file.name);
    table start = table_from_text(&file, (table_format){.decimal = DECIMAL_UNKNOWN});
    source_close(&file);
    if (start.row_count == 0)
        fail(EXIT_USAGE, "--start: %s has no rows", start.file);

    infer_components(job, &start);
    job->parameters = describe_parameters(job->context, job->plan);
    int64_t *places = match_columns(job, &start);
    size_t *rows = start.row_count > 1 ? match_rows(&job->problems, &start) : NULL;
    fill_starts(job, &start, places, rows);
    require_whole_blocks(job, &start, places);
    free(rows);
    free(places);
    table_free(&start);
}
