#include "grid.h"

#include "number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELL_LIMIT = 1 << 20 };
enum { BLANK = 1, ENDS_CELL = 2, ENDS_ROW = 4, OPENS_NUMBER = 8 };

static const char UNCLOSED[] = "a quote is never closed";
static const char TOO_LONG[] = "a cell is longer than 1 MiB, or a quote is never closed";
static const char TOO_WIDE[] = "the row has more than the limit of 1,048,576 columns";

/* It works on the grid's copy of the text, which has a line's end after it to stop every scan. */
typedef struct {
    grid *cells;
    const char *end;
    size_t last_length; /* of a number */
    unsigned char classes[256];
} cutter;

typedef struct {
    char *start, *end;
    char *next; /* the separator or line's end that follows */
    double number;
} cut_cell;

static bool is_of(const cutter *tool, char character, int class) {
    return tool->classes[(unsigned char)character] & class;
}

/* Nearly every cell is a number, and parsing it also finds where it ends. */
static cut_cell cut_plain(cutter *tool, char *start) {
    cut_cell cell = {start, start, start, NAN};
    if (is_of(tool, *start, OPENS_NUMBER)) {
        double number = 0;
        tool->last_length = number_scan(start, tool->end, tool->last_length, &number);
        cell.next += tool->last_length;
        if (is_of(tool, *cell.next, ENDS_CELL))
            return (cut_cell){start, cell.next, cell.next, number};
    }
    while (!is_of(tool, *cell.next, ENDS_CELL))
        cell.next++;
    for (cell.end = cell.next; cell.end > start && is_of(tool, cell.end[-1], BLANK);)
        cell.end--;
    return cell;
}

/* Where the cell ends if this quote closes it; else NULL. */
static char *after_closing_quote(const cutter *tool, char *quote) {
    char *next = quote + 1;
    while (is_of(tool, *next, BLANK) && !is_of(tool, *next, ENDS_CELL))
        next++;
    return is_of(tool, *next, ENDS_CELL) ? next : NULL;
}

/* A stray quote within a line is harmless text (5" disk). In a cell that runs over several lines it
 * means that a quote was never closed, and that rows are being swallowed. */
static cut_cell cut_quoted(const cutter *tool, char *quote) {
    grid *cells = tool->cells;
    const int64_t lines_above = cells->lines_above;
    cut_cell cell = {quote + 1, quote + 1, .number = NAN};
    char *at = cell.start;
    for (; at < tool->end; *cell.end++ = *at++) {
        cells->lines_above += *at == cells->line_end;
        if (*at != '"')
            continue;
        if (at[1] == '"')
            at++;
        else if ((cell.next = after_closing_quote(tool, at)) || cells->lines_above > lines_above)
            break;
    }
    if (!cell.next) {
        cells->error = UNCLOSED;
        cell.next = at;
    }
    while (cell.end > cell.start && cell.end[-1] == ' ')
        cell.end--;
    while (cell.start < cell.end && *cell.start == ' ')
        cell.start++;
    return cell;
}

static void make_room_for_cell(grid *cells) {
    size_t capacity = cells->cell_capacity;
    const size_t count = cells->cell_count + 1;
    cells->numbers = reserve(cells->numbers, &capacity, count, sizeof *cells->numbers);
    cells->cells = reserve(cells->cells, &cells->cell_capacity, count, sizeof *cells->cells);
}

/* Returns the place after the row's end, or after the place of an error. */
static char *cut_cells(cutter *tool, char *at) {
    grid *cells = tool->cells;
    for (const size_t first = cells->cell_count; cells->cell_count - first <= COLUMN_LIMIT;) {
        while (is_of(tool, *at, BLANK))
            at++;
        const cut_cell cell = *at == '"' ? cut_quoted(tool, at) : cut_plain(tool, at);
        const char ending = *cell.next;
        *cell.end = '\0';
        if (cells->cell_count == cells->cell_capacity)
            make_room_for_cell(cells);
        cells->cells[cells->cell_count] = cell.start;
        cells->numbers[cells->cell_count] = cell.number;
        cells->cell_count += cell.next > at || cells->separator != ' ';
        at = cell.next + 1;
        if (cell.end - cell.start > CELL_LIMIT)
            cells->error = TOO_LONG;
        if (cells->error || is_of(tool, ending, ENDS_ROW)) {
            cells->lines_above += ending == cells->line_end && cell.next < tool->end;
            if (cells->cell_count - first <= COLUMN_LIMIT)
                return at;
        }
    }
    cells->error = TOO_WIDE;
    return at;
}

static void add_row(grid *cells, grid_row row) {
    row.width = cells->cell_count - row.first_cell;
    if (grid_extent(cells, &row) == 0) {
        cells->cell_count = row.first_cell;
        return;
    }
    if (cells->row_count == cells->row_capacity)
        cells->rows = reserve(cells->rows, &cells->row_capacity, cells->row_count + 1, sizeof row);
    cells->rows[cells->row_count++] = row;
}

static cutter new_cutter(grid *cells, text_span text) {
    cells->text = reserve(cells->text, &cells->text_capacity, text.size + 2, 1);
    memcpy(cells->text, text.bytes, text.size);
    memcpy(cells->text + text.size, "\n", 2);
    cutter tool = {cells, .end = cells->text + text.size};
    for (const char *each = "0123456789+-."; *each; each++)
        tool.classes[(unsigned char)*each] = OPENS_NUMBER;
    const bool splits_at_blanks = cells->separator == ' ';
    tool.classes[' '] = tool.classes['\t'] = splits_at_blanks ? BLANK | ENDS_CELL : BLANK;
    if (!splits_at_blanks)
        tool.classes[(unsigned char)cells->separator] = ENDS_CELL;
    tool.classes['\n'] = tool.classes['\r'] = ENDS_CELL | ENDS_ROW;
    return tool;
}

text_span whole_lines(text_span text) {
    while (text.size > 0 && text.bytes[text.size - 1] != '\n' && text.bytes[text.size - 1] != '\r')
        text.size--;
    return text;
}

size_t grid_read(grid *cells, text_span text, bool has_more) {
    if (has_more)
        text = whole_lines(text);
    cutter tool = new_cutter(cells, text);
    cells->cell_count = cells->row_count = 0;
    cells->has_more = has_more;
    for (char *at = cells->text; at < tool.end && !cells->error;) {
        const grid_row row = {cells->cell_count, .line = cells->lines_above + 1};
        const size_t taken = (size_t)(at - cells->text);
        at = cut_cells(&tool, at);
        if (cells->error == UNCLOSED && at > tool.end && has_more) {
            cells->error = NULL;
            cells->lines_above = row.line - 1;
            return taken;
        }
        cells->error_line = row.line;
        add_row(cells, row); /* after an error, its first cells still tell what the separator is */
    }
    return text.size;
}

void grid_free(grid *cells) {
    free(cells->text);
    free(cells->cells);
    free(cells->numbers);
    free(cells->rows);
}
