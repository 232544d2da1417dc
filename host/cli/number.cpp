#include "number.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>

// Returns the end of the number that begins the text, or null.
static const char *read_number(const char *text, const char *end, double *value) {
    if (text[0] == '+' && text[1] != '-')
        text++;
    const auto [stop, error] = std::from_chars(text, end, *value);
    if (error == std::errc::result_out_of_range) // strtod rounds these to zero or infinity
        *value = std::strtod(text, nullptr);
    return error == std::errc::invalid_argument ? nullptr : stop;
}

size_t number_scan(const char *text, const char *end, double *value) {
    const char *stop = read_number(text, end, value);
    return stop ? static_cast<size_t>(stop - text) : 0;
}

bool number_parse(const char *text, double *value) {
    const char *end = text + std::strlen(text);
    return read_number(text, end, value) == end;
}

static bool is_imaginary_unit(const char *text, const char *end) {
    const std::string_view unit(text, static_cast<size_t>(end - text));
    return unit == "j" || unit == "i" || unit == "J" || unit == "I" || unit == "im";
}

bool number_parse_complex(const char *text, double parts[2]) {
    const char *end = text + std::strlen(text);
    if (text[0] == '(' && end[-1] == ')') {
        text++;
        end--;
    }
    const char *at = read_number(text, end, &parts[0]);
    if (!at)
        return false;
    if (is_imaginary_unit(at, end)) {
        parts[1] = parts[0];
        parts[0] = 0;
        return true;
    }
    at += std::strspn(at, " ");
    if (*at != '+' && *at != '-')
        return false;
    const double sign = *at == '-' ? -1 : 1;
    at += 1 + std::strspn(at + 1, " ");
    parts[1] = 1; // as in 2+i
    const char *unit = read_number(at, end, &parts[1]);
    parts[1] *= sign;
    return is_imaginary_unit(unit ? unit : at, end);
}

size_t number_format(double value, char text[NUMBER_TEXT_SIZE]) {
    char *const limit = text + NUMBER_TEXT_SIZE - 1;
    // A count reads better as 100000 than as 1e+05.
    const bool is_count = std::fabs(value) < 1e15 && value == std::trunc(value);
    char *end = is_count ? std::to_chars(text, limit, value, std::chars_format::fixed).ptr
                         : std::to_chars(text, limit, value).ptr;
    *end = '\0';
    return static_cast<size_t>(end - text);
}
