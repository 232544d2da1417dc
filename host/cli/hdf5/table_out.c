/* A table as a data set for each column, or for each block of columns, a chunk of rows at a time.
 *
 * Texts of one width are several times as fast to write and to read as texts of any length, but the
 * width is known only at the end. So they wait in a file that has no name. */
#include "input/name_index.h"
#include "library.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 22, /* of all the numbers in a chunk of rows */
    MOST_CHUNK_ROWS = 1 << 14,
    WIDEST_PLAIN_TEXT = 16, /* wider ones are mostly padding, and are compressed */
    WIDEST_FIXED_TEXT = 512
};
static const int64_t NO_COUNT = -1;

typedef struct {
    const table_column *first;
    name_list names; /* of its columns */
    size_t name_capacity;
    hid_t data_set; /* 0 until it is made */
    /* The present chunk: numbers row after row, or texts with a NUL after each. */
    text_buffer cells;
    size_t length;

    size_t longest;
    char *usual; /* the first row's text. A chunk of nothing else need not be stored */
    bool has_other;
} block;

typedef struct {
    const output_file *output;
    hid_t file;
    FILE *waiting;
    block *blocks;
    size_t block_count, *block_of_column;
    size_t chunk_rows, rows_held, rows_written;
} hdf5_table;

static void require_io(const hdf5_table *out, bool succeeded) {
    if (!succeeded)
        fail(EXIT_FAILED, "cannot write %s: %s", out->output->name, strerror(errno));
}

/* It lies beside the output, since a cluster's /tmp may be small or in memory. */
static void open_waiting(hdf5_table *out) {
    char *path = NULL;
    require_io(out, asprintf(&path, "%s.XXXXXX", out->output->temporary) > 0);
    const int descriptor = mkstemp(path);
    require_io(out, descriptor >= 0 && unlink(path) == 0);
    out->waiting = fdopen(descriptor, "w+");
    require_io(out, out->waiting != NULL);
    free(path);
}

static void gather_blocks(hdf5_table *out, const table_column *columns, size_t count) {
    name_index numeric = {0};
    for (size_t i = 0; i < count; i++) {
        const table_column *column = &columns[i];
        const bool may_share =
            column->kind != COLUMN_TEXT && strcmp(column->name, column->block) != 0;
        const int64_t known = may_share ? name_index_find(&numeric, column->block) : NAME_ABSENT;
        out->block_of_column[i] = known >= 0 ? (size_t)known : out->block_count++;
        block *own = &out->blocks[out->block_of_column[i]];
        if (known < 0)
            own->first = column;
        if (known < 0 && may_share)
            name_index_add(&numeric, column->block, out->block_of_column[i]);
        own->names.items =
            reserve(own->names.items, &own->name_capacity, own->names.count + 1, sizeof(char *));
        own->names.items[own->names.count++] = column->name;
    }
    name_index_free(&numeric);
}

static void *begin(const output_file *output, const table_column *columns, size_t count) {
    hdf5_table *out = allocate_zeros(1, sizeof *out);
    const size_t fitting = CHUNK_BYTES / sizeof(double) / (count + 1) + 1;
    *out = (hdf5_table){output, .blocks = allocate_zeros(count, sizeof(block)),
                        .block_of_column = allocate_zeros(count, sizeof(size_t)),
                        .chunk_rows = fitting < MOST_CHUNK_ROWS ? fitting : MOST_CHUNK_ROWS};
    gather_blocks(out, columns, count);
    open_waiting(out);
    begin_writing(output);
    out->file = create_output();
    end_hdf5();
    return out;
}

static inline void hold(block *own, const void *bytes, size_t count) {
    text_buffer *cells = &own->cells;
    if (own->length + count > cells->capacity)
        cells->text = reserve(cells->text, &cells->capacity, own->length + count, 1);
    memcpy(cells->text + own->length, bytes, count);
    own->length += count;
}

static void hold_text(void *state, size_t column, const char *text) {
    const hdf5_table *out = state;
    block *own = &out->blocks[out->block_of_column[column]];
    const size_t length = strlen(text);
    if (!own->usual)
        own->usual = memcpy(allocate_zeros(length + 1 + WIDEST_FIXED_TEXT, 1), text, length);
    own->has_other = own->has_other || strcmp(text, own->usual) != 0;
    own->longest = length > own->longest ? length : own->longest;
    hold(own, text, length + 1);
}

static void hold_number(void *state, size_t column, double real, double imaginary) {
    const hdf5_table *out = state;
    block *own = &out->blocks[out->block_of_column[column]];
    if (own->first->kind == COLUMN_WHOLE) {
        const int64_t whole = isfinite(real) ? (int64_t)real : NO_COUNT;
        hold(own, &whole, sizeof whole);
        return;
    }
    /* A NaN's sign and payload depend on the processor. */
    real = isnan(real) ? NAN : real;
    hold(own, &real, sizeof real);
    if (own->first->kind == COLUMN_COMPLEX)
        hold(own, &imaginary, sizeof imaginary);
}

static bool stands_alone(const block *own) {
    return strcmp(own->first->name, own->first->block) == 0;
}

/* It gets its name at the end, so that the names are in the columns' order. Closes `creation`. */
static void create_data_set(const hdf5_table *out, block *own, hid_t type, hid_t creation,
                            size_t rows) {
    const size_t chunk_rows = rows < out->chunk_rows ? rows : out->chunk_rows;
    const hsize_t shape[] = {rows, own->names.count}, limit[] = {H5S_UNLIMITED, shape[1]};
    const hsize_t chunk[] = {chunk_rows ? chunk_rows : 1, shape[1]};
    const int rank = stands_alone(own) ? 1 : 2;
    const hid_t space = must(H5Screate_simple(rank, shape, limit));
    must(H5Pset_chunk(creation, rank, chunk));
    own->data_set = must(H5Dcreate_anon(out->file, type, space, creation, H5P_DEFAULT));
    H5Sclose(space);
    H5Pclose(creation);
}

static void write_numbers(const hdf5_table *out, block *own) {
    const hid_t type = type_of_numbers(own->first->kind);
    const hsize_t shape[] = {out->rows_written + out->rows_held, own->names.count};
    if (!own->data_set)
        create_data_set(out, own, type, timeless_properties(), out->rows_held);
    must(H5Dset_extent(own->data_set, shape));
    if (out->rows_held)
        write_entries(own->data_set, type, out->rows_written, out->rows_held, own->cells.text);
    H5Tclose(type);
}

static void set_texts_aside(const hdf5_table *out, block *own) {
    const size_t length = own->has_other ? own->length : 0;
    require_io(out, fwrite(&length, sizeof length, 1, out->waiting) == 1 &&
                        (!length || fwrite(own->cells.text, length, 1, out->waiting) == 1));
    own->has_other = false;
}

static void write_chunk(hdf5_table *out) {
    begin_writing(out->output);
    for (block *own = out->blocks; own < out->blocks + out->block_count; own++) {
        if (own->first->kind == COLUMN_TEXT)
            set_texts_aside(out, own);
        else
            write_numbers(out, own);
        own->length = 0;
    }
    end_hdf5();
    out->rows_written += out->rows_held;
    out->rows_held = 0;
}

static void end_row(void *state) {
    hdf5_table *out = state;
    if (++out->rows_held == out->chunk_rows)
        write_chunk(out);
}

/* 0 for texts of any length. */
static size_t width_of(const block *own) {
    return own->longest > WIDEST_FIXED_TEXT ? 0 : own->longest ? own->longest : 1;
}

static void create_texts(const hdf5_table *out, block *own, hid_t type) {
    const hid_t creation = timeless_properties();
    if (width_of(own) && own->usual)
        must(H5Pset_fill_value(creation, type, own->usual));
    if (width_of(own) > WIDEST_PLAIN_TEXT && H5Zfilter_avail(H5Z_FILTER_DEFLATE) > 0)
        must(H5Pset_deflate(creation, 1));
    create_data_set(out, own, type, creation, out->rows_written);
}

/* From the block's cells, or if it has none its usual text. */
static void write_texts(const block *own, hid_t type, size_t first, size_t count) {
    const size_t width = width_of(own);
    void *room = allocate_zeros(count, width ? width : sizeof(char *));
    const char *text = own->length ? own->cells.text : own->usual;
    for (size_t row = 0; row < count; row++) {
        const size_t length = strlen(text);
        if (width)
            memcpy((char *)room + row * width, text, length);
        else
            ((const char **)room)[row] = text;
        text += own->length ? length + 1 : 0;
    }
    write_entries(own->data_set, type, first, count, room);
    free(room);
}

static void take_texts_back(const hdf5_table *out, block *own, size_t first) {
    const size_t left = out->rows_written - first,
                 count = left < out->chunk_rows ? left : out->chunk_rows;
    require_io(out, fread(&own->length, sizeof own->length, 1, out->waiting) == 1);
    own->cells.text = reserve(own->cells.text, &own->cells.capacity, own->length, 1);
    require_io(out, fread(own->cells.text, 1, own->length, out->waiting) == own->length);
    const hid_t type = text_type(width_of(own));
    if (first == 0)
        create_texts(out, own, type);
    /* The first chunk is always stored, for readers that take an empty data set for no data. */
    if (count && (own->length || !width_of(own) || first == 0))
        write_texts(own, type, first, count);
    H5Tclose(type);
}

static void name_data_set(const hdf5_table *out, const block *own) {
    /* A swept option may have the name of a block of parameters. */
    const bool is_taken = must(H5Lexists(out->file, own->first->block, H5P_DEFAULT));
    char *name = NULL;
    require_io(out, asprintf(&name, "%s%s", own->first->block, is_taken ? "_" : "") > 0);
    must(H5Olink(own->data_set, out->file, name, H5P_DEFAULT, H5P_DEFAULT));
    free(name);
    if (is_taken || !stands_alone(own))
        write_names(own->data_set, "names", own->names);
    if (own->first->kind == COLUMN_WHOLE)
        write_attribute(own->data_set, "_FillValue", H5T_NATIVE_INT64, &NO_COUNT);
}

static void finish(void *state) {
    hdf5_table *out = state;
    block *const end = out->blocks + out->block_count;
    if (out->rows_held || !out->rows_written)
        write_chunk(out);
    require_io(out, fseek(out->waiting, 0, SEEK_SET) == 0);
    begin_writing(out->output);
    for (size_t first = 0; first == 0 || first < out->rows_written; first += out->chunk_rows)
        for (block *own = out->blocks; own < end; own++)
            if (own->first->kind == COLUMN_TEXT)
                take_texts_back(out, own, first);
    for (block *own = out->blocks; own < end; own++) {
        name_data_set(out, own);
        must(H5Dclose(own->data_set));
        free(own->names.items);
        free(own->cells.text);
        free(own->usual);
    }
    must(H5Fclose(out->file));
    end_hdf5();
    fclose(out->waiting);
    free(out->blocks);
    free(out->block_of_column);
    free(out);
}

const table_encoder HDF5_ENCODER = {begin, hold_text, hold_number, end_row, finish};
