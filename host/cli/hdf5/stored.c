/* A result in HDF5: a group with a data set for each column, or for each block of columns. */
#include "data_set.h"

#include <math.h>
#include <stdlib.h>

enum { WINDOW_NUMBERS = 1 << 15 };

typedef struct {
    data_set set;
    size_t first_column;
    double *numbers; /* of some rows */
    size_t first_row, rows_held;
} stored_block;

typedef struct {
    const char *path;
    stored_block *blocks;
    size_t block_count, *block_of_column;
    name_list columns;
    size_t row_count, rows_passed;
} hdf5_rows;

static bool next_row(void *state) {
    hdf5_rows *rows = state;
    if (rows->rows_passed == rows->row_count)
        return false;
    rows->rows_passed++;
    return true;
}

static void rewind_rows(void *state) {
    ((hdf5_rows *)state)->rows_passed = 0;
}

static stored_block *block_of(const hdf5_rows *rows, size_t column) {
    return &rows->blocks[rows->block_of_column[column]];
}

static const char *text_in(void *state, size_t column) {
    const hdf5_rows *rows = state;
    return data_set_text(&block_of(rows, column)->set, rows->rows_passed - 1);
}

static double number_in(void *state, size_t column) {
    const hdf5_rows *rows = state;
    stored_block *block = block_of(rows, column);
    const size_t row = rows->rows_passed - 1, width = block->set.shape[1];
    if (block->set.kind == COLUMN_TEXT)
        return NAN;
    if (row - block->first_row >= block->rows_held) {
        const size_t most = WINDOW_NUMBERS / width + 1, left = rows->row_count - row;
        block->first_row = row;
        block->rows_held = left < most ? left : most;
        if (!block->numbers)
            block->numbers = allocate_zeros(most * width, sizeof(double));
        begin_reading(rows->path);
        data_set_read(&block->set, EMFIT_FLOAT64, row, block->rows_held, block->numbers);
        end_hdf5();
    }
    return block->numbers[(row - block->first_row) * width + column - block->first_column];
}

static const char *place_of(void *state, size_t column) {
    const hdf5_rows *rows = state;
    return lasting_text("%s, row %zu, column %s", rows->path, rows->rows_passed,
                        excerpt(rows->columns.items[column]));
}

static void require_numbers(void *state, const size_t *columns, size_t count) {
    const hdf5_rows *rows = state;
    begin_reading(rows->path);
    for (size_t i = 0; i < count; i++)
        require_numeric(&block_of(rows, columns[i])->set);
    end_hdf5();
}

static void close_rows(void *state) {
    hdf5_rows *rows = state;
    begin_reading(rows->path);
    for (size_t i = 0; i < rows->block_count; i++) {
        data_set_close(&rows->blocks[i].set);
        free(rows->blocks[i].numbers);
    }
    end_hdf5();
    free(rows->blocks);
    free(rows->block_of_column);
    free(rows);
}

static void open_blocks(hdf5_rows *rows, const char *flag, hid_t group, name_list members) {
    rows->blocks = allocate_zeros(members.count, sizeof *rows->blocks);
    for (; rows->block_count < members.count; rows->block_count++) {
        stored_block *block = &rows->blocks[rows->block_count];
        block->set = data_set_open(file_of_operand(rows->path), group,
                                   members.items[rows->block_count], true);
        const data_set *set = &block->set;
        if (set->rank > (set->kind == COLUMN_TEXT ? 1 : 2) || set->kind == COLUMN_COMPLEX ||
            set->shape[0] != rows->blocks[0].set.shape[0])
            fail(EXIT_USAGE, "%s: %s must be a table like a result, but holds %s", flag, rows->path,
                 describe_members(set->file, group));
        block->first_column = rows->columns.count;
        rows->columns.count += set->shape[1];
        rows->row_count = set->shape[0];
    }
}

/* Without the attribute `names`, the columns of `mean` are mean_1, mean_2 and so on. */
static void name_columns(hdf5_rows *rows, name_list members) {
    rows->columns.items = lasting_zeros(rows->columns.count, sizeof(char *));
    rows->block_of_column = allocate_zeros(rows->columns.count, sizeof(size_t));
    for (size_t i = 0, column = 0; i < members.count; i++) {
        const data_set *set = &rows->blocks[i].set;
        const name_list names = names_of_columns(set);
        for (size_t j = 0; j < set->shape[1]; j++, column++) {
            rows->block_of_column[column] = i;
            rows->columns.items[column] = names.count ? names.items[j]
                                          : set->rank == 1
                                              ? lasting_copy(members.items[i])
                                              : lasting_text("%s_%zu", members.items[i], j + 1);
        }
    }
}

stored_table stored_hdf5_open(const char *flag, const char *path) {
    static const table_decoder decoder = {next_row, rewind_rows,     text_in,   number_in,
                                          place_of, require_numbers, close_rows};
    hdf5_rows *rows = allocate_zeros(1, sizeof *rows);
    rows->path = path;
    begin_reading(path);
    const hid_t group = open_named(path);
    if (!is_group(group))
        fail(EXIT_USAGE, "%s: %s is an array, but must be a table like a result", flag, path);
    member_list members = list_members(group);
    open_blocks(rows, flag, group, members.names);
    name_columns(rows, members.names);
    free_members(&members);
    H5Oclose(group);
    end_hdf5();
    return (stored_table){path, rows->columns, &decoder, rows};
}
