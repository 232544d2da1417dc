#include "reader.h"

#include "array.h"
#include "batch.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct reader {
    input_facts facts;
    batch all;
    size_t next;
};

static size_t first_row(const batch *all, size_t problem) {
    return all->ids ? (size_t)all->offsets[problem] : problem * all->common_rows;
}

reader *reader_open(const invocation *run, column_request request) {
    reader *input = allocate_zeros(1, sizeof *input);
    batch *all = &input->all;
    *all = batch_read(run, request);
    batch_name_array_columns(all);
    input->facts = (input_facts){all->request,
                                 all->problem_count,
                                 first_row(all, all->problem_count),
                                 all->first_index,
                                 all->common_rows,
                                 all->is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64,
                                 all->is_complex,
                                 all->features,
                                 all->feature_count,
                                 0,
                                 all->columns,
                                 all->keys,
                                 all->left_out,
                                 lasting_zeros(request.input_count, sizeof(name_list)),
                                 all->not_found,
                                 all->skipped,
                                 all->empty_lines,
                                 all->first_missing};
    for (size_t i = 0; i < all->request.input_count; i++)
        input->facts.input_columns[i] = all->inputs[i].columns;
    const size_t rows = all->ids ? input->facts.row_count : 0;
    input->facts.fingerprint = XXH3_64bits_withSeed(
        all->values, (rows * all->feature_count * sizeof(double)) << all->is_complex,
        all->problem_count);
    return input;
}

void reader_close(reader *input) {
    batch_free(&input->all);
    free(input);
}

const input_facts *reader_facts(const reader *input) {
    return &input->facts;
}

void reader_seek(reader *input, size_t problem) {
    input->next = problem;
}

size_t reader_skip(reader *input, chunk_limits most) {
    const batch *all = &input->all;
    const size_t first = input->next;
    while (input->next < all->problem_count &&
           (input->next == first || all->places ||
            (input->next - first < most.problems &&
             first_row(all, input->next + 1) - first_row(all, first) <= most.rows)))
        input->next++;
    return input->next - first;
}

static void *copy_of(const void *items, size_t first, size_t count, size_t size) {
    return memcpy(allocate_zeros(count, size), (const char *)items + first * size, count * size);
}

static double *copy_of_array(const batch *all, size_t first, size_t count) {
    const emfit_array view = array_slice(all->array.view, first, count);
    const size_t parts = 1 + all->is_complex, total = array_count(&view, 0);
    double *values = allocate_zeros(total * parts, sizeof *values);
    for (size_t part = 0; part < parts; part++) {
        double *copy = npy_dense_copy(&view, (int)part);
        for (size_t i = 0; i < total; i++)
            values[i * parts + part] = copy[i];
        free(copy);
    }
    return values;
}

bool reader_next(reader *input, chunk_limits most, chunk *problems) {
    const batch *all = &input->all;
    const size_t first = input->next, count = reader_skip(input, most);
    if (count == 0)
        return false;
    const size_t row = first_row(all, first), rows = first_row(all, first + count) - row;
    *problems = (chunk){&input->facts,
                        first,
                        count,
                        rows,
                        .offsets = allocate_zeros(count + 1, sizeof(int64_t)),
                        .inputs = allocate_zeros(all->request.input_count, sizeof(double *)),
                        .id_starts = allocate_zeros(count, sizeof(size_t))};
    for (size_t i = 0, size = 0, capacity = 0; i < count; i++) {
        char room[NUMBER_TEXT_SIZE];
        const char *id = batch_id(all, first + i, room);
        problems->offsets[i + 1] = (int64_t)(first_row(all, first + i + 1) - row);
        problems->id_starts[i] = size;
        size += strlen(id) + 1;
        problems->id_text = reserve(problems->id_text, &capacity, size, 1);
        memcpy(problems->id_text + problems->id_starts[i], id, strlen(id) + 1);
    }
    problems->values = all->ids ? copy_of(all->values, row, rows,
                                          (all->feature_count * sizeof(double)) << all->is_complex)
                                : copy_of_array(all, first, count);
    for (size_t i = 0; i < all->request.input_count; i++)
        problems->inputs[i] = copy_of(all->inputs[i].values, row, rows,
                                      all->request.inputs[i].columns.count * sizeof(double));
    if (all->places)
        problems->places = copy_of(all->places, 0, rows, sizeof(row_place));
    return true;
}
