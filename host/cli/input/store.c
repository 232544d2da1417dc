#include "store.h"

#include "array.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* One opens the spool, and one follows each problem. */
typedef struct {
    uint64_t rows, id_bytes;
} problem_end;

static size_t row_bytes(const problem_store *store) {
    return store->array.column_count * type_bytes(store->array.type);
}

static const problem_end *view_ends(problem_store *store, size_t first, size_t count) {
    return spool_view(&store->ends, first * sizeof(problem_end), (count + 1) * sizeof(problem_end));
}

static void read_rows(array_source *self, size_t first, size_t count, void *to) {
    const problem_store *store = (problem_store *)self;
    spool_read(&store->rows, first * row_bytes(store), to, count * row_bytes(store));
}

static void read_offsets(array_source *self, size_t first, size_t count, int64_t *to) {
    const problem_end *ends = view_ends((problem_store *)self, first, count);
    for (size_t i = 0; i <= count; i++)
        to[i] = (int64_t)ends[i].rows;
}

static const char *read_id(array_source *self, size_t index) {
    problem_store *store = (problem_store *)self;
    const problem_end *ends = view_ends(store, index, 1);
    return spool_view(&store->ids, ends[0].id_bytes, ends[1].id_bytes - ends[0].id_bytes);
}

static void close_store(array_source *self) {
    problem_store *store = (problem_store *)self;
    spool_close(&store->rows);
    spool_close(&store->ends);
    spool_close(&store->ids);
    spool_close(&store->places);
    XXH3_freeState(store->hash);
    free(store);
}

problem_store *store_open(void) {
    problem_store *store = allocate_zeros(1, sizeof *store);
    store->array = (array_source){"the tables",
                                  3,
                                  .type = EMFIT_FLOAT64,
                                  .read_rows = read_rows,
                                  .read_offsets = read_offsets,
                                  .read_id = read_id,
                                  .close = close_store};
    store->hash = XXH3_createState();
    if (XXH3_64bits_reset(store->hash) != XXH_OK)
        fail(EXIT_FAILED, "out of memory");
    spool_append(&store->ends, &(problem_end){0}, sizeof(problem_end));
    return store;
}

void store_add_rows(problem_store *store, const double *cells, size_t count) {
    spool_append(&store->rows, cells, count * row_bytes(store));
    XXH3_64bits_update(store->hash, cells, count * row_bytes(store));
    store->array.row_count += count;
}

size_t write_id(const char *file, const char *key, char *to) {
    const size_t file_size = file ? strlen(file) + 1 : 0, key_size = key ? strlen(key) + 1 : 0;
    if (to && file)
        memcpy(to, file, file_size);
    if (to && file && key)
        to[file_size - 1] = ':';
    if (to && key)
        memcpy(to + file_size, key, key_size);
    return file_size + key_size;
}

void store_end_problem(problem_store *store, const char *file, const char *key) {
    const size_t size = write_id(file, key, NULL);
    char *id = spool_extend(&store->ids, size);
    write_id(file, key, id);
    const problem_end end = {store->array.row_count, spool_size(&store->ids)};
    spool_append(&store->ends, &end, sizeof end);
    XXH3_64bits_update(store->hash, id, size);
    XXH3_64bits_update(store->hash, &end.rows, sizeof end.rows);
    store->array.problem_count++;
}

uint64_t store_fingerprint(const problem_store *store) {
    return XXH3_64bits_digest(store->hash);
}
