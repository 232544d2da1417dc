#include "spreadsheet.h"

#include "number.h"
#include "support.h"

#include <math.h>
#include <string.h>

static bool needs_guard(const char *text) {
    text += strspn(text, "' ");
    double value = 0;
    return *text && strchr("=+-@\t\r", *text) && !(number_parse(text, &value) && isfinite(value));
}

const char *guard_formula(const char *text) {
    return needs_guard(text) ? lasting_text("'%s", text) : text;
}

const char *unguard_formula(const char *text) {
    return text + (*text == '\'' && needs_guard(text + 1));
}
