#include "draft.h"

#include "repeats.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* The library's. Past it there is no reason to go on filling the disk. */
enum { MOST_ROWS = 1 << 30 };

static const uint64_t QUIET_NAN = 0x7FF8ULL << 48;

typedef union {
    double value;
    uint64_t bits;
} cell_bits;

double gap_cell(int64_t line, bool is_empty) {
    return (cell_bits){.bits = QUIET_NAN | (uint64_t)line << 1 | is_empty}.value;
}

int64_t gap_line(double cell) {
    return (int64_t)(((cell_bits){cell}.bits & ~QUIET_NAN) >> 1);
}

bool is_empty_cell(double cell) {
    return isnan(cell) && (cell_bits){cell}.bits & 1;
}

static void choose_kept(draft *rows) {
    const table *data = rows->data;
    rows->kept.at = allocate_zeros(data->column_count, sizeof(size_t));
    rows->slots = allocate_zeros(data->column_count, sizeof(size_t));
    for (size_t column = 0; column < data->column_count; column++) {
        rows->slots[column] = rows->kept.count;
        if (data->columns[column].reading != READ_NOTHING || column == rows->label_column)
            rows->kept.at[rows->kept.count++] = column;
    }
}

draft draft_begin(const table *data, const column_request *request, const column_roles *roles) {
    static size_t first_column[] = {0};
    draft rows = {.parts = 1 + (data->format.reads_complex || data->columns[0].is_complex),
                  .data = data,
                  .keys = roles->keys,
                  .label_column = SIZE_MAX};
    /* Only the end shows whether the first column names the rows. */
    if (request->by_rows && !rows.keys.count)
        rows.keys = (column_list){first_column, 1};
    rows.key_parts = (name_list){allocate_zeros(rows.keys.count, sizeof(char *)), rows.keys.count};
    rows.key_numbers = allocate_zeros(rows.keys.count, NUMBER_TEXT_SIZE);
    for (size_t i = 0; i < request->input_count; i++)
        if (request->inputs[i].info->is_label)
            rows.label_column = roles->inputs[i].at[0];
    if (!request->by_rows)
        choose_kept(&rows);
    return rows;
}

static size_t record_size(row_run run) {
    const size_t size = sizeof run + run.key_size + run.label_size;
    return (size + alignof(row_run) - 1) / alignof(row_run) * alignof(row_run);
}

static void close_run(draft *rows) {
    const row_run run = rows->run;
    if (rows->run_count == 0)
        return;
    char *record = memset(spool_extend(&rows->runs, record_size(run)), 0, record_size(run));
    memcpy(record, &run, sizeof run);
    memcpy(record + sizeof run, rows->key.text, run.key_size);
    if (run.label_size)
        memcpy(record + sizeof run + run.key_size, rows->label.text, run.label_size);
}

row_run draft_read_run(draft *rows, uint64_t *offset, const char **key, const char **label) {
    const row_run run = *(const row_run *)spool_view(&rows->runs, *offset, sizeof run);
    *key = (const char *)spool_view(&rows->runs, *offset, record_size(run)) + sizeof run;
    *label = run.label_size ? *key + run.key_size : NULL;
    *offset += record_size(run);
    return run;
}

static uint32_t keep_text(text_buffer *room, const char *text) {
    const size_t size = strlen(text) + 1;
    room->text = memcpy(reserve(room->text, &room->capacity, size, 1), text, size);
    return (uint32_t)size;
}

/* `key` is NULL when the run goes on with the same problem. */
static void open_run(draft *rows, const char *key, const char *label, size_t width) {
    close_run(rows);
    rows->run_count++;
    rows->run = (row_run){0, (uint32_t)width, key ? keep_text(&rows->key, key) : rows->run.key_size,
                          label ? keep_text(&rows->label, label) : 0, .opens_problem = key != NULL};
}

void draft_open_problem(draft *rows, const char *id) {
    rows->is_of_batch = true;
    open_run(rows, id, NULL, rows->kept.count);
}

/* Lasts until the next call. Several keys are joined as plate/well, and a slash within one is
 * escaped, so that ids stay distinct. */
static const char *key_of(draft *rows, size_t row) {
    for (size_t i = 0; i < rows->keys.count; i++)
        rows->key_parts.items[i] =
            table_text(rows->data, row, rows->keys.at[i], rows->key_numbers[i]);
    if (rows->keys.count <= 1)
        return rows->keys.count ? rows->key_parts.items[0] : "";
    return join_names(rows->key_parts, '/', "/", &rows->joined);
}

static void join_run(draft *rows, size_t row) {
    char room[NUMBER_TEXT_SIZE];
    const char *label = rows->label_column == SIZE_MAX
                            ? NULL
                            : table_text(rows->data, row, rows->label_column, room);
    const char *key = rows->is_of_batch ? NULL : key_of(rows, row);
    if (key && (rows->run_count == 0 || strcmp(key, rows->key.text) != 0)) {
        open_run(rows, key, label, rows->kept.count);
        const uint64_t hash = XXH3_64bits(key, rows->run.key_size);
        spool_append(&rows->hashes, &hash, sizeof hash);
    } else if (label && (!rows->run.label_size || strcmp(label, rows->label.text) != 0)) {
        open_run(rows, NULL, label, rows->kept.count);
    }
    if (rows->run.rows == MOST_ROWS)
        fail(EXIT_USAGE, "%s: the problem has more than the limit of %d rows",
             table_place(rows->data, row, 0), MOST_ROWS);
}

static double kept_gap(const table *data, size_t row, size_t column) {
    char room[NUMBER_TEXT_SIZE];
    return gap_cell(table_line(data, row), !*table_text(data, row, column, room));
}

static double *keep_cell(const draft *rows, size_t row, size_t column, double *to) {
    const double value = table_number(rows->data, row, column);
    *to++ = isnan(value) ? kept_gap(rows->data, row, column) : value;
    if (rows->parts == 2)
        *to++ = table_imaginary(rows->data, row, column);
    return to;
}

static void add_whole_row(draft *rows, size_t row) {
    const table *data = rows->data;
    const size_t width =
        data->cells.text ? grid_extent(&data->cells, &data->cells.rows[row]) : data->column_count;
    open_run(rows, key_of(rows, row), NULL, width);
    rows->run.rows = 1;
    rows->run.line = table_line(data, row);
    double *to = spool_extend(&rows->cells, width * rows->parts * sizeof *to);
    for (size_t column = 0; column < width; column++)
        to = keep_cell(rows, row, column, to);
}

void draft_add(draft *rows) {
    const size_t count = rows->data->row_count;
    if (!rows->slots) {
        for (size_t row = 0; row < count; row++)
            add_whole_row(rows, row);
        return;
    }
    double *to = spool_extend(&rows->cells, count * rows->kept.count * rows->parts * sizeof *to);
    for (size_t row = 0; row < count; row++) {
        join_run(rows, row);
        rows->run.rows++;
        for (size_t i = 0; i < rows->kept.count; i++)
            to = keep_cell(rows, row, rows->kept.at[i], to);
    }
}

bool draft_finish(draft *rows) {
    close_run(rows);
    return has_repeats(&rows->hashes);
}

void draft_free(draft *rows) {
    spool_close(&rows->cells);
    spool_close(&rows->runs);
    spool_close(&rows->hashes);
    free(rows->slots);
    free(rows->kept.at);
    free(rows->key.text);
    free(rows->label.text);
    free(rows->joined.text);
    free(rows->key_parts.items);
    free(rows->key_numbers);
}
