#include "number.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

bool number_parse(const char *text, double *value) {
    if (text[0] == '+' && text[1] != '-')
        text++;
    const char *end = text + std::strlen(text);
    const auto [stop, error] = std::from_chars(text, end, *value);
    if (error == std::errc::invalid_argument || stop != end)
        return false;
    if (error == std::errc::result_out_of_range) // strtod rounds these to zero or infinity
        *value = std::strtod(text, nullptr);
    return true;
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
