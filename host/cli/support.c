#include "support.h"

#include "file_format.h"
#include "output/output_file.h"
#include "output/progress.h"
#include "ranks/ranks.h"

#include <ctype.h>
#include <emfit.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_BYTES = 1 << 16, EXCERPT_BYTES = 60, LISTED_NAMES = 12, MESSAGE_BYTES = 1 << 14 };

static const char *_Atomic last_words;

void set_parting_note(const char *line) {
    last_words = line;
}

const char *parting_note(void) {
    const char *line = last_words;
    return line ? line : "";
}

void fail(exit_code code, const char *format, ...) {
    char message[MESSAGE_BYTES]; /* memory may be what ran out */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ranks_report_failure(code, message);
    output_discard_all();
    progress_erase();
    fprintf(stderr, "emfit: %s\n%s", message, parting_note());
    ranks_abort((int)code);
    _Exit((int)code);
}

static void *require_memory(void *memory) {
    if (!memory)
        fail(EXIT_FAILED, "out of memory");
    return memory;
}

void *allocate_zeros(size_t count, size_t size) {
    return require_memory(calloc(count ? count : 1, size));
}

void *reserve(void *array, size_t *capacity, size_t count, size_t size) {
    if (array && count <= *capacity)
        return array;
    *capacity = count >= 2 * *capacity ? count + 1 : 2 * *capacity;
    return require_memory(reallocarray(array, *capacity, size));
}

char *copy_text(const char *text) {
    return require_memory(strdup(text));
}

/* Blocks are chained so that a leak checker sees them as still in use. */
typedef struct lasting_block {
    struct lasting_block *previous;
    alignas(max_align_t) char bytes[];
} lasting_block;

void *lasting_zeros(size_t count, size_t size) {
    static lasting_block *_Atomic newest;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        require_memory(NULL);
    lasting_block *block = allocate_zeros(1, sizeof *block + bytes);
    block->previous = atomic_exchange(&newest, block);
    return block->bytes;
}

/* Ids come by the million, so texts share blocks. */
static char *lasting_characters(size_t count) {
    static _Thread_local char *pool;
    static _Thread_local size_t room;
    if (count > POOL_BYTES / 4)
        return lasting_zeros(count, 1);
    if (!pool || count > room) {
        pool = lasting_zeros(POOL_BYTES, 1);
        room = POOL_BYTES;
    }
    room -= count;
    return pool + room;
}

char *lasting_copy(const char *text) {
    const size_t size = strlen(text) + 1;
    return memcpy(lasting_characters(size), text, size);
}

char *lasting_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = lasting_characters(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *excerpt(const char *text) {
    size_t length = strnlen(text, EXCERPT_BYTES);
    while (length > 0 && (text[length] & 0xC0) == 0x80) /* inside a UTF-8 character */
        length--;
    char *shown = lasting_text("%.*s%s", (int)length, text, text[length] ? "..." : "");
    for (char *at = shown; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return shown;
}

const char *suggestion(const char *word, const char *const *names, size_t count) {
    const char *nearest = emfit_nearest_name(word, names, (int64_t)count);
    return nearest ? lasting_text("; did you mean %s?", excerpt(nearest)) : "";
}

const char *file_of_operand(const char *operand) {
    const char *inner = inner_path(operand);
    return inner ? lasting_text("%.*s", (int)(inner - 1 - operand), operand) : operand;
}

const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

name_list one_name(const char *name) {
    const name_list names = {lasting_zeros(1, sizeof(char *)), 1};
    names.items[0] = name;
    return names;
}

name_list split_names(const char *text) {
    name_list names = {0};
    if (!text)
        return names;
    names.items = lasting_zeros(strlen(text) + 1, sizeof *names.items);
    char *rest = lasting_copy(text);
    for (char *item = strsep(&rest, ","); item; item = strsep(&rest, ",")) {
        item += strspn(item, " ");
        for (size_t length = strlen(item); length > 0 && item[length - 1] == ' '; length--)
            item[length - 1] = '\0';
        names.items[names.count++] = item;
    }
    return names;
}

const char *join_names(name_list names, char separator, const char *special, text_buffer *room) {
    size_t size = 1;
    for (size_t i = 0; i < names.count; i++)
        size += 2 * strlen(names.items[i]) + 1;
    char *end = room->text = reserve(room->text, &room->capacity, size, 1);
    for (size_t i = 0; i < names.count; i++) {
        if (i > 0)
            *end++ = separator;
        for (const char *at = names.items[i]; *at; at++) {
            if (*at == '\\' || strchr(special, *at))
                *end++ = '\\';
            *end++ = *at;
        }
    }
    *end = '\0';
    return room->text;
}

name_list split_escaped(const char *text, char separator) {
    name_list names = {lasting_zeros(strlen(text) + 1, sizeof(char *)), 0};
    char *at = lasting_copy(text);
    for (names.items[names.count++] = at; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if (*at == separator) {
            *at = '\0';
            names.items[names.count++] = at + 1;
        }
    }
    return names;
}

const char *unescaped(const char *text) {
    char *plain = lasting_copy(text), *end = plain;
    for (; *text; text++) {
        text += *text == '\\' && text[1];
        *end++ = *text;
    }
    *end = '\0';
    return plain;
}

name_list split_joined(const char *text) {
    const name_list names = text ? split_escaped(text, ',') : (name_list){0};
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = unescaped(names.items[i]);
    return names;
}

name_list numbered_names(size_t count) {
    name_list names = {lasting_zeros(count, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++)
        names.items[i] = lasting_text("x%zu", i + 1);
    return names;
}

const char *list_names(name_list names) {
    const char *text = "";
    for (size_t i = 0; i < names.count; i++) {
        if (names.count > LISTED_NAMES && i == 3) {
            i = names.count - 1;
            return lasting_text("%s, ..., %s (%zu in all)", text, excerpt(names.items[i]),
                                names.count);
        }
        text = lasting_text("%s%s%s", text, i > 0 ? ", " : "", excerpt(names.items[i]));
    }
    return text;
}
