#include "start.h"

#include "parameter_match.h"

#include <stdlib.h>
#include <string.h>

/* For each problem, its row in the file. */
static size_t *match_rows(const batch *problems, parameter_file *file) {
    if (!file->has_ids)
        fail(EXIT_USAGE,
             "%s: %s has %zu rows, so it needs a column 'id' to match them to "
             "the problems",
             file->flag, file->name, file->row_count);
    name_index rows_by_id = {0};
    for (size_t row = 0; parameter_file_next(file); row++)
        name_index_add(&rows_by_id, parameter_id(file), row);
    parameter_file_rewind(file);
    size_t *rows = allocate_zeros(problems->problem_count, sizeof *rows);
    for (size_t problem = 0; problem < problems->problem_count; problem++) {
        char room[NUMBER_TEXT_SIZE];
        const char *id = batch_id(problems, problem, room);
        int64_t row = name_index_find(&rows_by_id, id);
        /* With --rows, ids may repeat. They still match in a result of the same batch. */
        if (file->row_count == problems->problem_count && parameter_file_next(file) &&
            strcmp(id, parameter_id(file)) == 0)
            row = (int64_t)problem;
        if (row < 0)
            fail(EXIT_USAGE, "%s: %s has %s with the id '%s'%s", file->flag, file->name,
                 row == NAME_ABSENT ? "no row" : "several rows", excerpt(id),
                 problems->not_found.count
                     ? lasting_text("; the data lack %s", list_names(problems->not_found))
                     : "");
        rows[problem] = (size_t)row;
    }
    name_index_free(&rows_by_id);
    return rows;
}

/* `rows` is NULL when the file's one row serves every problem. */
static void fill_starts(fit_job *job, const parameter_file *file, const int64_t *places,
                        const size_t *rows) {
    const parameter_set *set = &job->parameters;
    const size_t count = rows ? job->problems.problem_count : 1;
    double *numbers = allocate_zeros(file->row_count * set->column_count, sizeof *numbers);
    parameter_file_rewind(file);
    for (double *next = numbers; parameter_file_next(file);)
        for (size_t i = 0; i < set->column_count; i++)
            *next++ = places[i] < 0 ? 0 : parameter_number(file, (size_t)places[i]);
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
                numbers[(rows ? rows[problem] : 0) * set->column_count + i];
        }
    }
    free(numbers);
}

void load_starts(fit_job *job, parameter_file *file) {
    const invocation *run = job->run;
    job->starts_from_choice = file->is_choice;
    adopt_components(run, file);
    adopt_form(run, file);
    job->parameters = describe_parameters(run);
    int64_t *places = match_columns(run, &job->parameters, file);
    size_t *rows = file->row_count > 1 ? match_rows(&job->problems, file) : NULL;
    fill_starts(job, file, places, rows);
    free(rows);
    free(places);
}
