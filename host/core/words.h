/* Lists of words written as "a|b|c", and numbers in text. */
#ifndef EMFIT_CORE_WORDS_H
#define EMFIT_CORE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    int length;
} text_span;

text_span emfit_span(const char *text);
bool emfit_span_is(text_span span, const char *text);

/* Takes the next item, trimmed of blanks, and moves `*rest` past its separator. False at the end.
 */
bool emfit_next_item(const char **rest, char separator, text_span *item);

/* The word's place in the list, or -1. A NULL list is empty. */
int emfit_word_index(const char *list, text_span word);

/* Gathers the candidate that `word` most likely misspells. */
typedef struct {
    text_span word;
    int distance;
    char advice[96]; /* "" or "; did you mean X?" */
} suggestion;

suggestion emfit_suggestion_for(text_span word);
/* True if the candidate is close, and closer than those before it. */
bool emfit_consider(suggestion *best, text_span candidate);
void emfit_consider_list(suggestion *best, const char *list);

/* Reads a finite number. Returns its end, or NULL. */
const char *emfit_read_number(const char *text, double *value);

#endif
