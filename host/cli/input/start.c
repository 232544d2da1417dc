#include "start.h"

#include "id_walk.h"
#include "parameter_match.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const parameter_set *set;
    const parameter_file *file;
    int64_t *places; /* of each parameter, among the file's columns */
    start_table starts;
    text_buffer row_id, problem_id;
} start_matcher;

static void lay_out_row(start_matcher *matcher) {
    const parameter_set *set = matcher->set;
    start_table *starts = &matcher->starts;
    starts->blocks = lasting_zeros(set->block_count, sizeof *starts->blocks);
    for (size_t i = 0; i < set->column_count; i++) {
        const size_t block = set->columns[i].block;
        if (matcher->places[i] < 0 || starts->blocks[block].input)
            continue;
        starts->blocks[block] =
            (start_block){lasting_text("start_%s", set->blocks[block].name), starts->width};
        starts->width += set->blocks[block].size;
    }
}

static void read_row(const start_matcher *matcher, double *row) {
    for (size_t i = 0; i < matcher->set->column_count; i++) {
        const parameter_column *column = &matcher->set->columns[i];
        double *block = row + matcher->starts.blocks[column->block].offset;
        if (matcher->places[i] >= 0)
            block[column->offset] = block[column->mirror] =
                parameter_number(matcher->file, (size_t)matcher->places[i]);
    }
}

static void keep_row(start_table *starts, const double *row) {
    spool_append(&starts->rows, row, starts->width * sizeof *row);
}

/* A table keeps no spaces around an id, though a file's name may have them. */
static const char *bare(const char *id, text_buffer *room) {
    id += strspn(id, " \t");
    size_t length = strlen(id);
    while (length > 0 && (id[length - 1] == ' ' || id[length - 1] == '\t'))
        length--;
    if (!id[length])
        return id;
    room->text = reserve(room->text, &room->capacity, length + 1, 1);
    *(char *)mempcpy(room->text, id, length) = '\0';
    return room->text;
}

static const char *id_of_row(start_matcher *matcher) {
    return bare(parameter_id(matcher->file), &matcher->row_id);
}

static const char *next_id(start_matcher *matcher, id_walk *walk) {
    const char *id = id_walk_next(walk);
    return id ? bare(id, &matcher->problem_id) : NULL;
}

/* With --rows, ids may repeat. They still match in a result of the same batch. */
static bool is_next_row(start_matcher *matcher, const input_facts *facts, const char *id) {
    const parameter_file *file = matcher->file;
    return file->row_count == facts->problem_count && parameter_file_next(file) &&
           strcmp(id, id_of_row(matcher)) == 0;
}

static bool match_in_order(start_matcher *matcher, reader *input) {
    double *row = allocate_zeros(matcher->starts.width, sizeof *row);
    id_walk walk = id_walk_begin(input);
    const char *id = NULL;
    while ((id = next_id(matcher, &walk)) && is_next_row(matcher, reader_facts(input), id)) {
        read_row(matcher, row);
        keep_row(&matcher->starts, row);
    }
    const bool all_matched = !id;
    id_walk_end(&walk);
    free(row);
    if (!all_matched)
        spool_close(&matcher->starts.rows);
    return all_matched;
}

static void match_by_id(start_matcher *matcher, reader *input) {
    const parameter_file *file = matcher->file;
    const input_facts *facts = reader_facts(input);
    const size_t width = matcher->starts.width;
    double *rows = allocate_zeros(file->row_count, width * sizeof *rows);
    name_index rows_by_id = {0};
    parameter_file_rewind(file);
    for (size_t row = 0; row < file->row_count && parameter_file_next(file); row++) {
        name_index_add(&rows_by_id, id_of_row(matcher), row);
        read_row(matcher, rows + row * width);
    }
    parameter_file_rewind(file);
    id_walk walk = id_walk_begin(input);
    const char *id = NULL;
    for (int64_t problem = 0; (id = next_id(matcher, &walk)); problem++) {
        const int64_t row =
            is_next_row(matcher, facts, id) ? problem : name_index_find(&rows_by_id, id);
        if (row < 0)
            fail(EXIT_USAGE, "%s: %s has %s with the id '%s'%s", file->flag, file->name,
                 row == NAME_ABSENT ? "no row" : "several rows", excerpt(id),
                 facts->not_found.count
                     ? lasting_text("; the data lack %s", list_names(facts->not_found))
                     : "");
        keep_row(&matcher->starts, rows + (size_t)row * width);
    }
    id_walk_end(&walk);
    name_index_free(&rows_by_id);
    free(rows);
}

start_table match_starts(const invocation *run, const parameter_set *set,
                         const parameter_file *file, reader *input) {
    start_matcher matcher = {
        set, file, match_columns(run, set, file),
        .starts = {.is_shared = file->row_count == 1, .is_of_choice = file->is_choice}};
    lay_out_row(&matcher);
    parameter_file_rewind(file);
    if (matcher.starts.is_shared) {
        double *row = allocate_zeros(matcher.starts.width, sizeof *row);
        parameter_file_next(file);
        read_row(&matcher, row);
        keep_row(&matcher.starts, row);
        free(row);
    } else if (!file->has_ids) {
        fail(EXIT_USAGE,
             "%s: %s has %zu rows, so it needs a column 'id' to match them to the problems",
             file->flag, file->name, file->row_count);
    } else if (!match_in_order(&matcher, input)) {
        match_by_id(&matcher, input);
    }
    free(matcher.places);
    free(matcher.row_id.text);
    free(matcher.problem_id.text);
    return matcher.starts;
}

size_t start_stride(const start_table *starts) {
    return starts->is_shared ? 0 : starts->width;
}

double *read_starts(const start_table *starts, size_t first, size_t count) {
    if (!starts->width)
        return NULL;
    const size_t numbers = starts->width * (starts->is_shared ? 1 : count);
    double *rows = allocate_zeros(numbers + starts->width, sizeof *rows);
    spool_read(&starts->rows, first * start_stride(starts) * sizeof *rows, rows,
               numbers * sizeof *rows);
    return rows;
}
