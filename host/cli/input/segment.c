#include "segment.h"

#include "array.h"
#include "store.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 22 };

void require_rising_offsets(array_source *array) {
    for (size_t done = 0; done < array->problem_count; done += OFFSET_BLOCK) {
        int64_t offsets[OFFSET_BLOCK + 1];
        const size_t left = array->problem_count - done;
        const size_t count = left < OFFSET_BLOCK ? left : OFFSET_BLOCK;
        array->read_offsets(array, done, count, offsets);
        for (size_t i = 0; i < count; i++)
            if (offsets[i] > offsets[i + 1] || (done + i == 0 && offsets[i] != 0) ||
                (i + 1 == left && offsets[i + 1] != (int64_t)array->row_count))
                fail(EXIT_USAGE,
                     "%s: the offsets must rise from 0 to its %zu rows, but problem %zu goes from "
                     "%" PRId64 " to %" PRId64,
                     array->name, array->row_count, done + i + 1, offsets[i], offsets[i + 1]);
    }
}

/* How many of a chunk's rows one of the array's makes. */
static size_t spread(const segment *part) {
    return part->by_rows ? part->picks.count : 1;
}

void segment_offsets(const segment *part, size_t first, size_t count, int64_t *to) {
    array_source *array = part->array;
    if (array->read_offsets) {
        array->read_offsets(array, part->first_in_array + first, count, to);
        return;
    }
    const size_t rows = part->by_rows ? spread(part) : array->row_count / array->problem_count;
    for (size_t i = 0; i <= count; i++)
        to[i] = (int64_t)((first + i) * rows);
}

static bool is_whole_file(const segment *part) {
    return part->array->rank < 3 && !part->by_rows;
}

bool segment_is_numbered(const segment *part) {
    return !is_whole_file(part) && !part->array->read_id && !part->prefix;
}

static void append_id(const segment *part, size_t problem, size_t place, growing_chunk *to) {
    array_source *array = part->array;
    char number[NUMBER_TEXT_SIZE];
    const char *file = part->prefix, *key = number;
    if (is_whole_file(part)) {
        file = array->name;
        key = NULL;
    } else if (array->read_id) {
        key = array->read_id(array, part->first_in_array + problem);
    } else {
        number_format((double)(part->first_number + problem), number);
    }
    chunk *problems = &to->problems;
    problems->id_starts[place] = to->id_bytes;
    problems->id_text =
        reserve(problems->id_text, &to->id_capacity, to->id_bytes + write_id(file, key, NULL), 1);
    to->id_bytes += write_id(file, key, problems->id_text + to->id_bytes);
}

/* Copies `width` picks, from the pick `first` on, out of each row of the block. */
static void pick_columns(const segment *part, const emfit_array *block, size_t first, size_t width,
                         bool as_complex, double *to) {
    for (int64_t row = 0; row < block->shape[0]; row++)
        for (size_t i = first; i < first + width; i++) {
            const size_t column = part->picks.at ? part->picks.at[i] : i;
            const int64_t offset = row * block->shape[1] + (int64_t)column;
            *to++ = column == INTERCEPT_COLUMN ? 1 : array_element(block, offset, 0);
            if (as_complex)
                *to++ = array_element(block, offset, 1);
        }
}

static void pick_block(const segment *part, const emfit_array *block, chunk *to) {
    const input_facts *facts = to->facts;
    size_t used = facts->feature_count * spread(part);
    pick_columns(part, block, 0, used, facts->is_complex,
                 (double *)to->values +
                     ((to->row_count * facts->feature_count) << facts->is_complex));
    for (size_t i = 0; i < facts->request.input_count; i++) {
        const size_t width = facts->request.inputs[i].columns.count;
        pick_columns(part, block, used, width, false, to->inputs[i] + to->row_count * width);
        used += width;
    }
    to->row_count += (size_t)block->shape[0] * spread(part);
}

/* The array may be far wider than what is picked from it, so it is read in blocks. Those of a batch
 * must end at one of `ends`, which count from the chunk's first row. */
static void pick_rows(const segment *part, size_t first_row, const int64_t *ends, size_t count,
                      chunk *to) {
    array_source *array = part->array;
    const size_t row_bytes = array->column_count * type_bytes(array->type);
    const size_t most = BLOCK_BYTES / row_bytes + 1;
    void *cells = NULL;
    size_t capacity = 0;
    for (const int64_t *end = ends, *last = ends + count - 1; to->row_count < (size_t)*last;) {
        size_t rows = ((size_t)*last - to->row_count) / spread(part);
        rows = rows < most ? rows : most;
        if (array->rank == 3) {
            while ((size_t)*end < to->row_count + rows)
                end++;
            rows = (size_t)*end - to->row_count;
        }
        cells = reserve(cells, &capacity, rows, row_bytes);
        array->read_rows(array, first_row, rows, cells);
        const emfit_array block =
            emfit_dense_2d(cells, array->type, (int64_t)rows, (int64_t)array->column_count);
        pick_block(part, &block, to);
        first_row += rows;
    }
    free(cells);
}

/* `first_row` is the array's, and `offsets` are those of the chunk's new problems. */
static void append_places(const segment *part, size_t first, size_t first_row,
                          const int64_t *offsets, size_t count, chunk *to) {
    const size_t begin = (size_t)offsets[0], end = (size_t)offsets[count];
    if (!part->places) {
        for (size_t problem = 0; problem < count; problem++)
            for (int64_t row = offsets[problem]; row < offsets[problem + 1]; row++)
                to->places[row] = (row_place){to->count + problem, (size_t)row};
        return;
    }
    int64_t opening[2];
    segment_offsets(part, 0, 1, opening);
    spool_read(part->places,
               (part->first_place + first_row - (size_t)opening[0]) * sizeof(row_place),
               to->places + begin, (end - begin) * sizeof(row_place));
    for (row_place *place = to->places + begin; place < to->places + end; place++)
        *place = (row_place){place->problem - (part->first_in_array + first) + to->count,
                             place->row - first_row + begin};
}

void segment_append(const segment *part, size_t first, size_t count, growing_chunk *to) {
    chunk *problems = &to->problems;
    const input_facts *facts = problems->facts;
    array_source *array = part->array;
    int64_t *offsets = problems->offsets + problems->count;
    segment_offsets(part, first, count, offsets);
    const size_t first_row = (size_t)offsets[0] / spread(part);
    const int64_t shift = (int64_t)problems->row_count - offsets[0];
    for (size_t i = 0; i <= count; i++)
        offsets[i] += shift;
    for (size_t i = 0; problems->id_starts && i < count; i++)
        append_id(part, first + i, problems->count + i, to);
    if (problems->places)
        append_places(part, first, first_row, offsets, count, problems);

    const size_t rows = (size_t)offsets[count] - problems->row_count;
    if (rows > 0 && (part->picks.at || facts->request.input_count || array->type != facts->type)) {
        pick_rows(part, first_row, offsets + 1, count, problems);
    } else if (rows > 0) {
        const size_t filled = problems->row_count * facts->feature_count * type_bytes(facts->type);
        array->read_rows(array, first_row, rows / spread(part), (char *)problems->values + filled);
        problems->row_count += rows;
    }
    problems->count += count;
}
