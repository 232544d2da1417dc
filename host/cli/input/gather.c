#include "gather.h"

#include "chunk.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_CELLS = 1 << 12 };

/* A run of the draft. Problems and sequences are numbered in order of first appearance. */
typedef struct {
    size_t first_row, rows;
    size_t problem, sequence;
} piece;

/* The runs that are put in order together: one problem's, or a whole file's if it is scattered. */
typedef struct {
    piece *pieces;
    size_t count, capacity;
    size_t first_row, end_row;
    name_index problems, sequences;
    size_t problem_count, sequence_count;
    text_buffer keys; /* each problem's, one after another */
    size_t key_bytes;
} window;

typedef struct {
    const gathering *file;
    problem_store *store;
    double *block;
    text_buffer joined;
    gap_place first_gap;
} gatherer;

static double *copy_cell(gatherer *work, const double *cell, size_t column, double *to) {
    if (isnan(*cell) && (!work->first_gap.line || gap_line(*cell) < work->first_gap.line))
        work->first_gap = (gap_place){gap_line(*cell), column};
    *to++ = isnan(*cell) ? NAN : *cell;
    if (work->store->array.type == EMFIT_COMPLEX128)
        *to++ = cell[1];
    return to;
}

static void add_row_as_problem(gatherer *work, const double *cells, row_run run) {
    const size_t parts = work->file->rows->parts, width = run.width;
    column_list picks = work->file->picks;
    while (picks.count > 0 && (picks.at[picks.count - 1] >= width ||
                               is_empty_cell(cells[picks.at[picks.count - 1] * parts])))
        picks.count--;
    const double absent[2] = {gap_cell(run.line, true)};
    double *to = work->block;
    for (size_t i = 0; i < picks.count; i++) {
        const size_t column = picks.at[i];
        to = copy_cell(work, column < width ? cells + column * parts : absent, column, to);
    }
    store_add_rows(work->store, work->block, picks.count);
}

static void gather_rows(gatherer *work) {
    const gathering *file = work->file;
    draft *rows = file->rows;
    uint64_t offset = 0, cell_offset = 0;
    for (size_t row = 0; row < rows->run_count; row++) {
        const char *key = NULL, *label = NULL;
        const row_run run = draft_read_run(rows, &offset, &key, &label);
        const size_t size = run.width * rows->parts * sizeof(double);
        add_row_as_problem(work, spool_view(&rows->cells, cell_offset, size), run);
        cell_offset += size;
        char number[NUMBER_TEXT_SIZE];
        if (!file->has_keys)
            number_format((double)(file->first_number + row), number);
        store_end_problem(work->store, file->prefix, file->has_keys ? key : number);
    }
}

static const double *view_rows(draft *rows, size_t first, size_t count) {
    const size_t size = rows->kept.count * rows->parts * sizeof(double);
    return spool_view(&rows->cells, first * size, count * size);
}

/* An empty label is a missing value. Any other becomes its sequence's number. */
static double *copy_row(gatherer *work, const double *cells, size_t sequence, double *to) {
    const draft *rows = work->file->rows;
    const column_list picks = work->file->picks;
    static const double one[2] = {1};
    const double number[2] = {(double)sequence};
    for (size_t i = 0; i < picks.count; i++) {
        const size_t column = picks.at[i];
        const double *cell =
            column == INTERCEPT_COLUMN ? one : cells + rows->slots[column] * rows->parts;
        if (column == rows->label_column && cell != one && !is_empty_cell(*cell))
            cell = number;
        to = copy_cell(work, cell, column, to);
    }
    return to;
}

static void add_piece(gatherer *work, piece run) {
    draft *rows = work->file->rows;
    const size_t width = rows->kept.count * rows->parts;
    const size_t most = BLOCK_CELLS / (rows->kept.count + work->file->picks.count) + 1;
    for (size_t done = 0; done < run.rows; done += most) {
        const size_t count = run.rows - done < most ? run.rows - done : most;
        const double *cells = view_rows(rows, run.first_row + done, count);
        double *to = work->block;
        for (size_t row = 0; row < count; row++)
            to = copy_row(work, cells + row * width, run.sequence, to);
        store_add_rows(work->store, work->block, count);
    }
}

/* A counting sort, which keeps the order of equals. */
static void sort_pieces(window *runs, bool by_problem) {
    const size_t kinds = by_problem ? runs->problem_count : runs->sequence_count;
    if (kinds < 2)
        return;
    size_t *next = allocate_zeros(kinds + 1, sizeof *next);
    piece *sorted = allocate_zeros(runs->count, sizeof *sorted);
    for (const piece *each = runs->pieces; each < runs->pieces + runs->count; each++)
        next[(by_problem ? each->problem : each->sequence) + 1]++;
    for (size_t kind = 1; kind < kinds; kind++)
        next[kind] += next[kind - 1];
    for (const piece *each = runs->pieces; each < runs->pieces + runs->count; each++)
        sorted[next[by_problem ? each->problem : each->sequence]++] = *each;
    free(next);
    free(runs->pieces);
    runs->pieces = sorted;
    runs->capacity = runs->count;
}

/* The library sees a new sequence wherever the label changes, so each one's rows must lie together.
 */
static void add_window(gatherer *work, window *runs) {
    const gathering *file = work->file;
    problem_store *store = work->store;
    const size_t rows = runs->end_row - runs->first_row;
    sort_pieces(runs, false);
    sort_pieces(runs, true);
    if (runs->count > 1) /* so that the pieces are not read from the disk one by one */
        view_rows(file->rows, runs->first_row, rows);
    row_place *places =
        file->notes_places ? spool_extend(&store->places, rows * sizeof *places) : NULL;
    const char *key = runs->keys.text;
    for (const piece *each = runs->pieces, *end = each + runs->count; each < end; each++) {
        for (size_t i = 0; places && i < each->rows; i++)
            places[each->first_row - runs->first_row + i] =
                (row_place){store->array.problem_count, store->array.row_count + i};
        add_piece(work, *each);
        if (each + 1 < end && each[1].problem == each->problem)
            continue;
        store_end_problem(store, file->has_keys ? file->prefix : file->rows->data->file,
                          file->has_keys ? key : NULL);
        key += strlen(key) + 1;
    }
    name_index_free(&runs->problems);
    name_index_free(&runs->sequences);
    runs->count = runs->problem_count = runs->sequence_count = runs->key_bytes = 0;
    runs->first_row = runs->end_row;
}

static size_t number_of(name_index *known, size_t *count, const char *name) {
    const int64_t found = name_index_find(known, name);
    if (found >= 0)
        return (size_t)found;
    name_index_add(known, name, *count);
    return (*count)++;
}

static void add_run(gatherer *work, window *runs, row_run run, const char *key, const char *label) {
    piece added = {runs->end_row, .rows = run.rows};
    const size_t known = runs->problem_count;
    if (work->file->is_scattered)
        added.problem = number_of(&runs->problems, &runs->problem_count, key);
    else
        runs->problem_count = 1;
    if (runs->problem_count > known) {
        runs->keys.text =
            reserve(runs->keys.text, &runs->keys.capacity, runs->key_bytes + run.key_size, 1);
        memcpy(runs->keys.text + runs->key_bytes, key, run.key_size);
        runs->key_bytes += run.key_size;
    }
    if (label) {
        const char *parts[] = {key, label};
        added.sequence = number_of(&runs->sequences, &runs->sequence_count,
                                   join_names((name_list){parts, 2}, '/', "/", &work->joined));
    }
    runs->pieces = reserve(runs->pieces, &runs->capacity, runs->count + 1, sizeof added);
    runs->pieces[runs->count++] = added;
    runs->end_row += run.rows;
}

static void gather_groups(gatherer *work) {
    draft *rows = work->file->rows;
    window runs = {0};
    uint64_t offset = 0;
    for (size_t i = 0; i < rows->run_count; i++) {
        const char *key = NULL, *label = NULL;
        const row_run run = draft_read_run(rows, &offset, &key, &label);
        if (i > 0 && run.opens_problem && !work->file->is_scattered)
            add_window(work, &runs);
        add_run(work, &runs, run, key, label);
    }
    add_window(work, &runs);
    free(runs.pieces);
    free(runs.keys.text);
}

gap_place gather_problems(const gathering *file, problem_store *store) {
    gatherer work = {file, .store = store};
    size_t capacity = 0;
    work.block = reserve(NULL, &capacity, BLOCK_CELLS + file->picks.count, 2 * sizeof(double));
    if (file->rows->slots)
        gather_groups(&work);
    else
        gather_rows(&work);
    free(work.block);
    free(work.joined.text);
    return work.first_gap;
}
