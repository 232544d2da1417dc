#include "json_text.h"

#include <string.h>

size_t utf8_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text, lead = bytes[0];
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    const size_t length = 2 + (lead >= 0xE0) + (lead >= 0xF0);
    /* These bounds leave out overlong forms, surrogates and whatever lies past U+10FFFF. */
    const int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < length; i++)
        if (bytes[i] < (i == 1 ? low : 0x80) || bytes[i] > (i == 1 ? high : 0xBF))
            return 0;
    return length;
}

bool stands_for_byte(const char *text) {
    return text[0] == '\xEE' && (text[1] == '\xBE' || text[1] == '\xBF') && utf8_length(text) == 3;
}

const char *with_stray_bytes(const char *text, text_buffer *room) {
    char *end = room->text = reserve(room->text, &room->capacity, strlen(text) + 1, 1);
    while (*text) {
        if (stands_for_byte(text)) {
            *end++ = (char)((text[1] & 0x03) << 6 | (text[2] & 0x3F));
            text += 3;
        } else {
            *end++ = *text++;
        }
    }
    *end = '\0';
    return room->text;
}
