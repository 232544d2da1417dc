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

static uint32_t find_word(const char *label, size_t length) {
    static const char *const words[] = {"total", "totals",  "subtotal", "grand total", "sum",
                                        "mean",  "average", "avg",      "median",      "sd",
                                        "std",   "stdev",   "count",    "min",         "max"};
    for (size_t i = 0; i < LENGTH(words); i++)
        if (*words[i] == tolower((unsigned char)*label) && strlen(words[i]) == length &&
            strncasecmp(label, words[i], length) == 0)
            return 1U << i;
    return 0;
}

/* The bit of the row's label, or 0 if it is none of the words. */
static inline uint32_t word_of(const grid *cells, const grid_row *row) {
    const char *label = label_of(cells, row), *end = label;
    while (*end >= 'A' || *end == ' ')
        end++;
    return end[*end == ':'] ? 0 : find_word(label, (size_t)(end - label));
}

static void drop_totals(grid *cells) {
    size_t kept = 0;
    for (size_t row = 0; row < cells->row_count; row++)
        if (!word_of(cells, &cells->rows[row]))
            cells->rows[kept++] = cells->rows[row];
    cells->row_count = kept;
}

/* A word that earlier rows have too is a category, such as a rating of "average". */
static void watch_rows(const grid *cells, totals_watch *watch) {
    const grid_row *last = &cells->rows[cells->row_count - 1];
    uint32_t seen = watch->words_seen;
    for (const grid_row *row = cells->rows; row < last; row++)
        seen |= word_of(cells, row);
    const uint32_t word = word_of(cells, last);
    const bool is_first = !watch->has_rows && cells->row_count == 1;
    *watch = (totals_watch){seen | word, true,
                            .suspect_line = word & ~seen && !is_first ? last->line : 0};
    snprintf(watch->suspect, sizeof watch->suspect, "%s", label_of(cells, last));
}

void treat_totals(grid *cells, totals_rule rule, totals_watch *watch, const char *file) {
    if (rule == TOTALS_SKIPPED)
        drop_totals(cells);
    if (rule == TOTALS_UNKNOWN && cells->row_count > 0)
        watch_rows(cells, watch);
    if (watch->suspect_line && !cells->has_more)
        fail(EXIT_USAGE,
             "%s, line %" PRId64 ": the last row, '%s', looks like a summary of the others; give "
             "--totals skip to leave out such rows, or --totals keep if it is data",
             file, watch->suspect_line, watch->suspect);
}
