/* Exact conversions between doubles and text. They are C++17's, several times as fast as C's. */
#ifndef EMFIT_CLI_NUMBER_H
#define EMFIT_CLI_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_SIZE = 32 };

/* The length of the number that begins the text, or 0. What is at `end` must be no part of a
 * number, and a NUL must follow. `likely_length` bears only on the speed. */
size_t number_scan(const char *text, const char *end, size_t likely_length, double *value);
/* False unless the whole text is a number, with a point as its decimal mark. */
bool number_parse(const char *text, double *value);
/* False unless the whole text has an imaginary part: 1+2j, (1+2j), 1 + 2i, 2j. */
bool number_parse_complex(const char *text, double parts[2]);
/* Writes the shortest text that reads back as `value`, and returns its length. */
size_t number_format(double value, char text[NUMBER_TEXT_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
