/* How the command ends on an error, and memory that needs no owner. Any thread may call these. */
#ifndef EMFIT_CLI_SUPPORT_H
#define EMFIT_CLI_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

typedef enum { EXIT_RAN = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_NOT_CONVERGED = 3 } exit_code;

/* Prints the message, removes unfinished outputs and exits. */
_Noreturn void fail(exit_code code, const char *format, ...) PRINTF_LIKE(2);
/* A line, or NULL, that follows the message of a failure or a signal. */
void set_parting_note(const char *line);
const char *parting_note(void);

/* These fail when memory runs out. The caller frees the result. */
void *allocate_zeros(size_t count, size_t size) __attribute__((returns_nonnull));
/* Grows `array`, which has room for `*capacity` elements, to hold at least `count`. */
void *reserve(void *array, size_t *capacity, size_t count, size_t size)
    __attribute__((returns_nonnull));
char *copy_text(const char *text) __attribute__((returns_nonnull));

/* Results of the functions below last until the command exits, and are never freed. */
void *lasting_zeros(size_t count, size_t size) __attribute__((returns_nonnull));
char *lasting_copy(const char *text) __attribute__((returns_nonnull));
char *lasting_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* A user's text as a message shows it: cut when long, and without control characters. */
const char *excerpt(const char *text);
/* "; did you mean NAME?" when `word` is close to one of `names`, else "". */
const char *suggestion(const char *word, const char *const *names, size_t count);
/* The file in "file.h5:/path". Any other operand is its own file. */
const char *file_of_operand(const char *operand);
/* "s" unless the count is one. */
const char *plural(int64_t count);

typedef struct {
    const char **items;
    size_t count;
} name_list;

name_list one_name(const char *name);
/* Splits at commas and trims the items. A NULL text is an empty list. */
name_list split_names(const char *text);
/* Room for a text, reused from call to call. Empty when zeroed; its owner frees `text`. */
typedef struct {
    char *text;
    size_t capacity;
} text_buffer;

/* Puts `separator` between the items, and a backslash before backslashes and any of `special`. */
const char *join_names(name_list names, char separator, const char *special, text_buffer *room);
/* Cuts at each `separator` that has no backslash before it. The items keep their backslashes. */
name_list split_escaped(const char *text, char separator);
const char *unescaped(const char *text);
/* Undoes join_names for commas. A NULL text is an empty list. */
name_list split_joined(const char *text);
/* x1, x2 and so on. */
name_list numbered_names(size_t count);
/* The names for a message, with the middle of a long list left out. */
const char *list_names(name_list names);

#endif
