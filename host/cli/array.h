/* The library's array descriptions, for memory on the host. */
#ifndef EMFIT_CLI_ARRAY_H
#define EMFIT_CLI_ARRAY_H

#include "support.h"

#include <emfit.h>

bool type_is_complex(emfit_type type);
size_t type_bytes(emfit_type type);
bool array_is_complex(const emfit_array *array);
size_t array_element_bytes(const emfit_array *array);
/* The product of the lengths of the axes from `first_axis` on. */
size_t array_count(const emfit_array *array, int first_axis);
/* Of the element `offset` elements from the first. Part 1 is a complex element's imaginary one. */
double array_element(const emfit_array *array, int64_t offset, int part);

/* `count` entries of the first axis, from `first` on. */
emfit_array array_slice(emfit_array array, size_t first, size_t count);
emfit_array array_without_first_axis(emfit_array array);
/* Copies its elements in row-major order, and returns their end. */
char *array_pack(emfit_array array, char *to);
/* "3 x 2" */
const char *array_shape_text(const emfit_array *array);

#endif
