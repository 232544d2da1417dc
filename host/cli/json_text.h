/* JSON holds only Unicode, but ids and file names may be any bytes. So a byte that is no part of a
 * UTF-8 character is written as a private-use character, U+EF80 to U+EFFF, and so is each byte of
 * such a character itself. That loses nothing, and every parser takes it. */
#ifndef EMFIT_CLI_JSON_TEXT_H
#define EMFIT_CLI_JSON_TEXT_H

#include "support.h"

enum { STRAY_BYTE_BASE = 0xEF00 };

/* Of the UTF-8 character of two to four bytes that begins the text; 0 if there is none. */
size_t utf8_length(const char *text);
/* Whether the text begins with one of those private-use characters. */
bool stands_for_byte(const char *text);
/* Turns them back into bytes. */
const char *with_stray_bytes(const char *text, text_buffer *room);

#endif
