#include "host/core/words.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emfit.h"

enum { LONGEST_NAME = 64 };

text_span emfit_span(const char *text) {
    return (text_span){text, (int)strnlen(text, INT_MAX)};
}

static bool spans_equal(text_span a, text_span b) {
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

bool emfit_span_is(text_span span, const char *text) {
    return text && spans_equal(span, emfit_span(text));
}

bool emfit_next_item(const char **rest, char separator, text_span *item) {
    if (!*rest || !**rest)
        return false;
    const char *start = *rest + strspn(*rest, " \t"), *end = strchrnul(start, separator);
    *rest = *end ? end + 1 : end;
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    *item = (text_span){start, (int)(end - start)};
    return true;
}

int emfit_word_index(const char *list, text_span word) {
    text_span item;
    for (int index = 0; emfit_next_item(&list, '|', &item); index++) {
        if (spans_equal(item, word))
            return index;
    }
    return -1;
}

static int smaller(int a, int b) {
    return a < b ? a : b;
}

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static int edit_distance(text_span a, text_span b) {
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= a.length; i++) {
        for (int j = 0; j <= b.length; j++) {
            cost[i][j] = i + j;
            if (i > 0 && j > 0)
                cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                     cost[i - 1][j - 1] + !alike(a.start[i - 1], b.start[j - 1]));
            if (i > 1 && j > 1 && alike(a.start[i - 1], b.start[j - 2]) &&
                alike(a.start[i - 2], b.start[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.length][b.length];
}

suggestion emfit_suggestion_for(text_span word) {
    return (suggestion){.word = word, .distance = 2 + word.length / 4};
}

bool emfit_consider(suggestion *best, text_span candidate) {
    const text_span word = best->word;
    if (word.length > LONGEST_NAME || candidate.length > LONGEST_NAME)
        return false;
    int distance = edit_distance(word, candidate);
    /* Anything is within a few edits of a very short name. */
    if (distance >= candidate.length)
        distance = best->distance;
    /* "tolerance" for "tol", or "cov" for "covariance". */
    const int common = smaller(word.length, candidate.length);
    if (common >= 3 && strncasecmp(word.start, candidate.start, common) == 0)
        distance = smaller(distance, 1 + word.length / 4);
    if (distance >= best->distance)
        return false;
    best->distance = distance;
    snprintf(best->advice, sizeof best->advice, "; did you mean %.*s?", candidate.length,
             candidate.start);
    return true;
}

void emfit_consider_list(suggestion *best, const char *list) {
    text_span item;
    while (emfit_next_item(&list, '|', &item))
        emfit_consider(best, item);
}

const char *emfit_nearest_name(const char *word, const char *const *names, int64_t count) {
    if (!word || !names)
        return NULL;
    suggestion best = emfit_suggestion_for(emfit_span(word));
    const char *nearest = NULL;
    for (int64_t i = 0; i < count; i++) {
        if (names[i] && emfit_consider(&best, emfit_span(names[i])))
            nearest = names[i];
    }
    return nearest;
}

const char *emfit_read_number(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && isfinite(*value) ? end : NULL;
}
