#include "totals.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *label_of(const grid *cells, const grid_row *row) {
    const char *const *cell = &cells->cells[row->first_cell];
    while (!**cell)
        cell++;
    return *cell;
}

/* The label's bit, or 0 if it is none of the words. */
static uint32_t word_of(const char *label) {
    static const char *const words[] = {"total", "totals",  "subtotal", "grand total", "sum",
                                        "mean",  "average", "avg",      "median",      "sd",
                                        "std",   "stdev",   "count",    "min",         "max"};
    size_t length = 0;
    while (isalpha((unsigned char)label[length]) || label[length] == ' ')
        length++;
    if (label[length + (label[length] == ':')] != '\0')
        return 0;
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strlen(words[i]) == length && strncasecmp(label, words[i], length) == 0)
            return 1U << i;
    return 0;
}

/* A word that earlier rows have too is a category, such as a rating of "average". */
static void watch_row(totals_watch *watch, const char *label, int64_t line) {
    const uint32_t word = word_of(label);
    watch->suspect_line = watch->has_other_rows && word & ~watch->words_seen ? line : 0;
    if (watch->suspect_line)
        snprintf(watch->suspect, sizeof watch->suspect, "%s", label);
    watch->words_seen |= word;
    watch->has_other_rows |= !word;
}

void treat_totals(grid *cells, totals_rule rule, totals_watch *watch, const char *file) {
    if (rule == TOTALS_KEPT)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < cells->row_count; i++) {
        const grid_row row = cells->rows[i];
        if (rule == TOTALS_UNKNOWN)
            watch_row(watch, label_of(cells, &row), row.line);
        if (rule == TOTALS_UNKNOWN || !word_of(label_of(cells, &row)))
            cells->rows[kept++] = row;
    }
    cells->row_count = kept;
    if (watch->suspect_line && !cells->has_more)
        fail(EXIT_USAGE,
             "%s, line %" PRId64 ": the last row, '%s', looks like a summary of the others; give "
             "--totals skip to leave out such rows, or --totals keep if it is data",
             file, watch->suspect_line, watch->suspect);
}
