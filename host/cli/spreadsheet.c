#include "spreadsheet.h"

#include "number.h"

#include <math.h>
#include <string.h>

bool needs_guard(const char *text) {
    text += strspn(text, "' ");
    double value = 0;
    return *text && strchr("=+-@\t\r\n", *text) && !(number_parse(text, &value) && isfinite(value));
}

const char *unguard_formula(const char *text) {
    return text + (*text == '\'' && needs_guard(text + 1));
}
