#include "number.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

constexpr size_t SHORT_DECIMAL = 10; // characters, after any sign

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// A few digits and a power of ten are both exact doubles, so their quotient is correctly rounded.
// That is twice as fast as from_chars. Returns null for any other text.
static const char *read_short_decimal(const char *text, double *value) {
    static constexpr double powers[SHORT_DECIMAL + 1] = {1,   1e1, 1e2, 1e3, 1e4, 1e5,
                                                         1e6, 1e7, 1e8, 1e9, 1e10};
    const char *const first = text + (*text == '-'), *const limit = first + SHORT_DECIMAL + 1;
    const char *at = first;
    int64_t digits = 0;
    for (; at < limit && is_digit(*at); at++)
        digits = 10 * digits + (*at - '0');
    if (at == first)
        return nullptr;
    at += *at == '.';
    const char *const fraction = at;
    for (; at < limit && is_digit(*at); at++)
        digits = 10 * digits + (*at - '0');
    if (at >= limit || *at == 'e' || *at == 'E')
        return nullptr;
    *value = static_cast<double>(digits) / powers[at - fraction] * (first > text ? -1 : 1);
    return at;
}

// Returns the end of the number that begins the text, or null.
static const char *read_number(const char *text, const char *end, double *value) {
    if (text[0] == '+' && text[1] != '-')
        text++;
    const auto [stop, error] = std::from_chars(text, end, *value);
    if (error == std::errc::result_out_of_range) // strtod rounds these to zero or infinity
        *value = std::strtod(text, nullptr);
    return error == std::errc::invalid_argument ? nullptr : stop;
}

size_t number_scan(const char *text, const char *end, size_t likely_length, double *value) {
    const char *stop = likely_length <= SHORT_DECIMAL ? read_short_decimal(text, value) : nullptr;
    if (!stop)
        stop = read_number(text, end, value);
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
