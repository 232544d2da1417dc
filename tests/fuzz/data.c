/* Tables, .npy and Matrix Market, as `emfit fit` reads them. */
#include "array.h"
#include "fuzz.h"
#include "input/matrix_market.h"
#include "input/reader.h"

#include <stdlib.h>
#include <string.h>

/* A file of a few bytes may stand for a vast matrix of zeros. */
enum { MOST_CHECKED_CELLS = 1 << 12 };

static size_t row_bytes(const input_facts *facts) {
    const emfit_array like = {.type = facts->type};
    return facts->feature_count * array_element_bytes(&like);
}

static void expect_same_problem(const chunk *whole, size_t problem, const chunk *alone) {
    char room[NUMBER_TEXT_SIZE], other_room[NUMBER_TEXT_SIZE];
    const size_t rows = chunk_rows(whole, problem), bytes = row_bytes(whole->facts);
    EXPECT(alone->first == problem && alone->count == 1 && alone->row_count == rows);
    EXPECT(strcmp(chunk_id(whole, problem, room), chunk_id(alone, 0, other_room)) == 0);
    const char *values = (const char *)whole->values + (size_t)whole->offsets[problem] * bytes;
    EXPECT(rows == 0 || memcmp(values, alone->values, rows * bytes) == 0);
}

static void expect_same_in_any_chunks(reader *input) {
    const input_facts *facts = reader_facts(input);
    chunk whole, alone;
    EXPECT(reader_next(input, (chunk_limits){SIZE_MAX, SIZE_MAX}, &whole));
    EXPECT(whole.count == facts->problem_count && whole.row_count == facts->row_count);
    reader_seek(input, 0);
    for (size_t problem = 0; problem < whole.count; problem++) {
        EXPECT(reader_next(input, (chunk_limits){1, SIZE_MAX}, &alone));
        expect_same_problem(&whole, problem, &alone);
        chunk_free(&alone);
    }
    EXPECT(!reader_next(input, (chunk_limits){1, SIZE_MAX}, &alone));
    chunk_free(&whole);
}

/* The first byte chooses the command line, and the rest is the file. */
void fuzz_data(text_span bytes) {
    static const char *const lines[] = {"gmm",
                                        "gmm --rows",
                                        "gmm --by 1",
                                        "gmm --by 1,2 --columns 3",
                                        "gmm --no-header --decimal comma --skip 1",
                                        "hmm --by 1 --sequence 2",
                                        "gamma --columns 1 --event 2",
                                        "signals --rows"};
    if (bytes.size == 0)
        return;
    const char *line = lines[(uint8_t)*bytes.bytes % LENGTH(lines)];
    const char *path = as_file((text_span){bytes.bytes + 1, bytes.size - 1});
    invocation run = open_run(EMFIT_FOR_FIT, lasting_text("%s %s", line, path), ' ');
    reader *input = reader_open(&run, given_request(&run));
    const input_facts *facts = reader_facts(input);
    EXPECT(facts->problem_count > 0);
    if (facts->problem_count + facts->row_count * facts->feature_count <= MOST_CHECKED_CELLS)
        expect_same_in_any_chunks(input);
    reader_close(input);
    invocation_close(&run);
}

void fuzz_matrix_market(text_span bytes) {
    source file = source_open(as_file(bytes));
    if (is_matrix_market(&file)) {
        sparse_matrix matrix = market_read_sparse(&file);
        for (size_t i = 0; i < matrix.count; i++) {
            EXPECT(matrix.rows[i] >= 0 && matrix.rows[i] < matrix.shape[0]);
            EXPECT(matrix.columns[i] >= 0 && matrix.columns[i] < matrix.shape[1]);
        }
        if (matrix.shape[0] * matrix.shape[1] <= MOST_CHECKED_CELLS) {
            const emfit_array dense = market_read_dense(&file);
            EXPECT(dense.shape[0] == matrix.shape[0] && dense.shape[1] == matrix.shape[1]);
            free(dense.data);
        }
        sparse_free(&matrix);
    }
    source_close(&file);
}
