/* A banner, "%%MatrixMarket matrix coordinate real general"; a line of sizes; then an entry on each
 * line. A coordinate entry is "row column value", from 1. An array lists values column by column.
 */
#include "matrix_market.h"

#include "number.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_WORDS = 5, WORD_SIZE = 96, LONGEST_SIDE = 1 << 30, MOST_DENSE_CELLS = 1 << 27 };

/* In the order of the banner's words. */
enum { COORDINATE, ARRAY };
enum { REAL, INTEGER, PATTERN, COMPLEX };
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };

typedef struct {
    const char *file, *at, *end;
    int64_t line;
    char words[MOST_WORDS][WORD_SIZE]; /* of the line */
    int word_count;                    /* all of them, even past MOST_WORDS */

    int format, field, symmetry;
    int64_t entries; /* that the file promises */
    int triangle; /* of a symmetric matrix's entries so far: 1 lower, -1 upper, 0 not yet known */
    sparse_matrix matrix;
} market_reader;

static _Noreturn void refuse(const market_reader *reader, const char *cause) {
    fail(EXIT_USAGE, "%s, line %" PRId64 ": %s", reader->file, reader->line, cause);
}

/* Where the banner's first word begins, after its percent signs; NULL if there is none. */
static const char *find_banner(const source *file) {
    static const char name[] = "MatrixMarket";
    const char *at = file->bytes + source_mark_bytes(file), *end = file->bytes + file->size;
    while (at < end && isspace((unsigned char)*at))
        at++;
    const char *signs = at;
    while (at < end && *at == '%')
        at++;
    const bool fits = at > signs && (size_t)(end - at) >= strlen(name);
    return fits && strncasecmp(at, name, strlen(name)) == 0 ? at : NULL;
}

bool is_matrix_market(const source *file) {
    return find_banner(file) != NULL;
}

static bool at_line_end(const market_reader *reader) {
    return reader->at == reader->end || *reader->at == '\n' || *reader->at == '\r';
}

static void take_word(market_reader *reader) {
    const char *start = reader->at;
    while (reader->at < reader->end && (unsigned char)*reader->at > ' ')
        reader->at++;
    const size_t length = (size_t)(reader->at - start);
    if (length >= WORD_SIZE)
        refuse(reader, lasting_text("'%.20s...' is too long to be a number", start));
    if (reader->word_count < MOST_WORDS) {
        memcpy(reader->words[reader->word_count], start, length);
        reader->words[reader->word_count][length] = '\0';
    }
    reader->word_count += reader->word_count <= MOST_WORDS;
}

/* Moves to the next line that has words outside a comment. False at the end of the file. */
static bool next_line(market_reader *reader) {
    for (reader->word_count = 0; reader->word_count == 0 && reader->at < reader->end;) {
        reader->line++;
        for (bool in_comment = false; !at_line_end(reader);) {
            in_comment |= *reader->at == '%';
            if (in_comment || (unsigned char)*reader->at <= ' ')
                reader->at++;
            else
                take_word(reader);
        }
        reader->at += reader->at < reader->end && *reader->at == '\r';
        reader->at += reader->at < reader->end && *reader->at == '\n';
    }
    return reader->word_count > 0;
}

static int read_choice(const market_reader *reader, int word, const char *choices) {
    const name_list names = split_names(choices);
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(reader->words[word], names.items[i]) == 0)
            return (int)i;
    refuse(reader, lasting_text("the banner has '%s' where it needs one of: %s",
                                excerpt(reader->words[word]), choices));
}

static void read_banner(market_reader *reader) {
    next_line(reader);
    if (reader->word_count != MOST_WORDS)
        refuse(reader, "the banner must be like %%MatrixMarket matrix coordinate real general");
    read_choice(reader, 1, "matrix");
    reader->format = read_choice(reader, 2, "coordinate, array");
    if (strcasecmp(reader->words[3], "double") == 0 ||
        strcasecmp(reader->words[3], "unsigned-integer") == 0) /* not NIST's, but in use */
        reader->field = REAL;
    else
        reader->field = read_choice(reader, 3, "real, integer, pattern, complex");
    reader->symmetry = read_choice(reader, 4, "general, symmetric, skew-symmetric, hermitian");
    if (reader->format == ARRAY && reader->field == PATTERN)
        refuse(reader, "a pattern must be in coordinate format");
    reader->matrix.is_complex = reader->field == COMPLEX;
}

static double read_number(market_reader *reader, int word) {
    char *text = reader->words[word];
    double value = 0;
    if (number_parse(text, &value))
        return value;
    const char *written = excerpt(text);
    char *exponent = strpbrk(text, "dD"); /* Fortran's 1.5D+00 */
    if (exponent)
        *exponent = 'e';
    if (!number_parse(text, &value))
        refuse(reader, lasting_text("'%s' is not a number", written));
    return value;
}

static int64_t read_whole(market_reader *reader, int word, const char *what, double least,
                          double most) {
    const double value = read_number(reader, word);
    if (!(value >= least && value <= most && value == floor(value)))
        refuse(reader, lasting_text("the %s is %s, but must be a whole number from %.0f to %.0f",
                                    what, reader->words[word], least, most));
    return (int64_t)value;
}

static void read_sizes(market_reader *reader) {
    if (!next_line(reader) || reader->word_count != (reader->format == ARRAY ? 2 : 3))
        refuse(reader, reader->format == ARRAY
                           ? "expected the numbers of rows and columns"
                           : "expected the numbers of rows, columns and entries");
    int64_t *shape = reader->matrix.shape;
    shape[0] = read_whole(reader, 0, "number of rows", 1, LONGEST_SIDE);
    shape[1] = read_whole(reader, 1, "number of columns", 1, LONGEST_SIDE);
    if (reader->symmetry != GENERAL && shape[0] != shape[1])
        refuse(reader, "a symmetric matrix must be square");
    if (reader->format == COORDINATE)
        reader->entries = read_whole(reader, 2, "number of entries", 0, 0x1p53);
    else if (reader->symmetry == GENERAL)
        reader->entries = shape[0] * shape[1];
    else
        reader->entries = shape[0] * (shape[0] + (reader->symmetry == SKEW_SYMMETRIC ? -1 : 1)) / 2;
    /* An entry takes a digit and a line's end at the least. */
    if (reader->entries > (reader->end - reader->at + 1) / 2)
        refuse(reader,
               lasting_text("the file is too short for its %" PRId64 " entries", reader->entries));
}

static void add_entry(sparse_matrix *matrix, int64_t row, int64_t column, double real,
                      double imaginary) {
    const size_t index = matrix->count++;
    matrix->rows[index] = (int32_t)row;
    matrix->columns[index] = (int32_t)column;
    matrix->values[index << matrix->is_complex] = real;
    if (matrix->is_complex)
        matrix->values[2 * index + 1] = imaginary;
}

/* Takes the values from the line's words, from `word` on. */
static void add_with_mirror(market_reader *reader, int64_t row, int64_t column, int word) {
    const double real = reader->field == PATTERN ? 1 : read_number(reader, word);
    const double imaginary = reader->field == COMPLEX ? read_number(reader, word + 1) : 0;
    if (!isfinite(real) || !isfinite(imaginary))
        refuse(reader, "the value is not finite");
    add_entry(&reader->matrix, row, column, real, imaginary);
    if (reader->symmetry == GENERAL || row == column)
        return;
    const int triangle = row > column ? 1 : -1;
    if (reader->triangle == -triangle)
        refuse(reader, "a symmetric matrix lists one triangle, but this has entries in both; call "
                       "it general in the banner");
    reader->triangle = triangle;
    add_entry(&reader->matrix, column, row, reader->symmetry == SKEW_SYMMETRIC ? -real : real,
              reader->symmetry == SYMMETRIC ? imaginary : -imaginary);
}

static int64_t first_listed_row(const market_reader *reader, int64_t column) {
    return reader->symmetry == GENERAL ? 0 : column + (reader->symmetry == SKEW_SYMMETRIC);
}

static void read_entries(market_reader *reader) {
    sparse_matrix *matrix = &reader->matrix;
    const size_t room = (size_t)reader->entries << (reader->symmetry != GENERAL);
    matrix->rows = allocate_zeros(room, sizeof *matrix->rows);
    matrix->columns = allocate_zeros(room, sizeof *matrix->columns);
    matrix->values = allocate_zeros(room << matrix->is_complex, sizeof *matrix->values);
    const int indices = reader->format == COORDINATE ? 2 : 0;
    const int words = indices + (reader->field != PATTERN) + matrix->is_complex;
    int64_t row = first_listed_row(reader, 0), column = 0;
    for (int64_t entry = 0; entry < reader->entries; entry++) {
        if (!next_line(reader))
            refuse(reader, lasting_text("the file is cut short: it has %" PRId64 " of its %" PRId64
                                        " entries",
                                        entry, reader->entries));
        if (reader->word_count != words)
            refuse(reader, lasting_text("each entry of this matrix must be a line of %d number%s",
                                        words, plural(words)));
        if (indices) {
            row = read_whole(reader, 0, "row", 1, (double)matrix->shape[0]) - 1;
            column = read_whole(reader, 1, "column", 1, (double)matrix->shape[1]) - 1;
        }
        add_with_mirror(reader, row, column, indices);
        if (++row == matrix->shape[0])
            row = first_listed_row(reader, ++column);
    }
    if (next_line(reader))
        refuse(reader, lasting_text("there are more entries than the %" PRId64
                                    " that the line of sizes gives",
                                    reader->entries));
}

static sparse_matrix read_matrix(const source *file, bool is_for_dense) {
    market_reader reader = {file->name, find_banner(file), .end = file->bytes + file->size};
    if (!reader.at)
        fail(EXIT_USAGE, "%s has no Matrix Market banner", file->name);
    for (const char *at = file->bytes; at < reader.at; at++)
        reader.line += *at == '\n';
    read_banner(&reader);
    read_sizes(&reader);
    const int64_t *shape = reader.matrix.shape;
    if (is_for_dense && shape[0] * shape[1] > MOST_DENSE_CELLS)
        refuse(&reader, lasting_text("this matrix is held dense, and %" PRId64 " x %" PRId64
                                     " is past the limit of %d cells",
                                     shape[0], shape[1], MOST_DENSE_CELLS));
    read_entries(&reader);
    return reader.matrix;
}

sparse_matrix market_read_sparse(const source *file) {
    return read_matrix(file, false);
}

emfit_array market_read_dense(const source *file) {
    sparse_matrix matrix = read_matrix(file, true);
    const size_t parts = 1 + matrix.is_complex, columns = (size_t)matrix.shape[1];
    double *cells = allocate_zeros((size_t)matrix.shape[0] * columns * parts, sizeof *cells);
    for (size_t i = 0; i < matrix.count; i++) {
        const size_t cell = (size_t)matrix.rows[i] * columns + (size_t)matrix.columns[i];
        for (size_t part = 0; part < parts; part++)
            cells[cell * parts + part] += matrix.values[i * parts + part];
    }
    const emfit_type type = matrix.is_complex ? EMFIT_COMPLEX128 : EMFIT_FLOAT64;
    const emfit_array array = emfit_dense_2d(cells, type, matrix.shape[0], matrix.shape[1]);
    sparse_free(&matrix);
    return array;
}

void sparse_free(sparse_matrix *matrix) {
    free(matrix->rows);
    free(matrix->columns);
    free(matrix->values);
    *matrix = (sparse_matrix){0};
}
