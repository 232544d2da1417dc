#include "cell.h"

#include "number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { COMMA_NUMBER_LIMIT = 64 };

static const char DIGITS[] = "0123456789";

static bool parse_number(const grid *cells, const char *cell, cell_content *content) {
    if (number_parse(cell, &content->value))
        return true;
    double parts[2];
    content->is_complex = cells->reads_complex && number_parse_complex(cell, parts);
    if (content->is_complex) {
        content->value = isnan(parts[1]) ? NAN : parts[0];
        content->imaginary = parts[1];
    }
    return content->is_complex;
}

static bool parse_comma_number(const grid *cells, const char *cell, cell_content *content) {
    const char *comma = strchr(cell, ',');
    if (!comma || !isdigit((unsigned char)comma[1]) || strlen(cell) >= COMMA_NUMBER_LIMIT)
        return false;
    char with_points[COMMA_NUMBER_LIMIT];
    memcpy(with_points, cell, strlen(cell) + 1);
    for (char *at = strchr(with_points, ','); at; at = strchr(at, ','))
        *at = '.';
    return parse_number(cells, with_points, content);
}

static cell_kind kind_of_text(const char *cell) {
    static const char *const missing[] = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"};
    for (size_t i = 0; *cell && i < LENGTH(missing); i++)
        if (*cell == *missing[i] && strcmp(cell, missing[i]) == 0)
            return CELL_MISSING;
    return *cell ? CELL_TEXT : CELL_EMPTY;
}

cell_content read_cell(const grid *cells, const char *cell) {
    cell_content content = {.kind = CELL_NUMBER};
    if (parse_number(cells, cell, &content))
        content.kind = isnan(content.value) ? CELL_MISSING : CELL_NUMBER;
    else if (parse_comma_number(cells, cell, &content))
        content.kind = CELL_COMMA_NUMBER;
    else
        content = (cell_content){kind_of_text(cell), .value = NAN};
    return content;
}

bool may_group_thousands(const char *number) {
    number += strspn(number, "+-");
    const size_t lead = strcspn(number, ",");
    return lead >= 1 && lead <= 3 && number[0] != '0' && strlen(number + lead) == 4 &&
           strspn(number + lead + 1, DIGITS) == 3;
}

/* The bytes of the mark that opens the text, if a group of three digits follows; else 0. */
static size_t group_mark(const char *text) {
    static const char *const marks[] = {",", ".", " ", "'", "\u2019", "\u00A0", "\u202F"};
    for (size_t i = 0; i < LENGTH(marks); i++) {
        const size_t size = strlen(marks[i]);
        if (strncmp(text, marks[i], size) == 0 && strspn(text + size, DIGITS) == 3)
            return size;
    }
    return 0;
}

bool is_printed_number(const char *text) {
    static const char minus[] = "\u2212";
    const bool has_minus = strncmp(text, minus, strlen(minus)) == 0;
    text += has_minus ? strlen(minus) : *text == '-';
    if (!isdigit((unsigned char)*text))
        return false;
    const size_t lead = strspn(text, DIGITS);
    const char *end = text + lead;
    while (lead <= 3 && group_mark(end))
        end += group_mark(end) + 3;
    const bool is_grouped = end > text + lead;
    if (*end == '.' || *end == ',')
        end += 1 + strspn(end + 1, DIGITS);
    return (has_minus || is_grouped) && !*end;
}
