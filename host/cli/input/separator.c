#include "separator.h"

#include "cell.h"

#include <ctype.h>
#include <string.h>

enum { SAMPLE_BYTES = 4096 };

/* The last lines that hold anything: unlike the first, they are rarely titles. */
static text_span last_lines(text_span text) {
    size_t end = text.size;
    while (end > 0 && isspace((unsigned char)text.bytes[end - 1]))
        end--;
    size_t start = end > SAMPLE_BYTES ? end - SAMPLE_BYTES : 0;
    while (start > 0 && text.bytes[start - 1] != '\n' && text.bytes[start - 1] != '\r')
        start--;
    return (text_span){text.bytes + start, end - start};
}

static size_t count_row_values(const grid *cells, const grid_row *row) {
    size_t count = 0;
    for (size_t column = 0; column < row->width; column++) {
        const char *cell = grid_cell(cells, row, column);
        const cell_kind kind = read_cell(cells, cell).kind;
        const bool joins_parts = cells->reads_complex && !cell[strspn(cell, "+-")] && *cell;
        /* The blanks of such a row lie inside its cells: "a,taken at 3 pm,1.5", or "1 + 2i". */
        if (kind == CELL_TEXT && cells->separator == ' ' && (strpbrk(cell, ",;") || joins_parts))
            return 0;
        count += kind != CELL_TEXT;
    }
    return count;
}

static size_t count_values(text_span sample, char separator, bool reads_complex) {
    grid cells = {separator, '\n', .reads_complex = reads_complex};
    grid_read(&cells, sample, false);
    size_t count = 0;
    for (size_t row = 0; row < cells.row_count; row++)
        count += count_row_values(&cells, &cells.rows[row]);
    grid_free(&cells);
    return count;
}

static char best_separator(text_span sample, bool commas_are_decimal, bool reads_complex,
                           size_t *most) {
    char best = SEPARATORS[0]; /* also serves a single column */
    /* A few stray separators, as in "about 5", do not make a second column. */
    *most = count_values(sample, best, reads_complex) * 5 / 4;
    for (const char *candidate = &SEPARATORS[1]; *candidate; candidate++) {
        if (!memchr(sample.bytes, *candidate, sample.size) ||
            (*candidate == ',' && commas_are_decimal))
            continue;
        const size_t count = count_values(sample, *candidate, reads_complex);
        if (count > *most) {
            *most = count;
            best = *candidate;
        }
    }
    return best;
}

char find_separator(text_span text, bool commas_are_decimal, bool reads_complex) {
    size_t values = 0;
    const char best = best_separator(last_lines(text), commas_are_decimal, reads_complex, &values);
    if (values > 0)
        return best;
    /* The end may be notes, or a spreadsheet's empty rows. */
    return best_separator(text, commas_are_decimal, reads_complex, &values);
}
