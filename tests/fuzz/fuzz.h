/* Each parser takes any bytes. It may refuse them through `fail`, but must not crash or hang, and
 * what it accepts must hold together. */
#ifndef EMFIT_TESTS_FUZZ_H
#define EMFIT_TESTS_FUZZ_H

#include "invocation.h"

#define EXPECT(condition) ((condition) ? (void)0 : report_broken(#condition, __FILE__, __LINE__))
_Noreturn void report_broken(const char *condition, const char *file, int line);

/* Runs the parser that the variable EMFIT_PARSER names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds the bytes, until the parser returns. It refuses HDF5. */
const char *as_file(text_span bytes);
/* A run whose words, from the model on, are parted by `separator`. */
invocation open_run(int call, const char *line, char separator);

void fuzz_checkpoint(text_span bytes);
void fuzz_data(text_span bytes);
void fuzz_matrix_market(text_span bytes);
void fuzz_options(text_span bytes);
void fuzz_parameters(text_span bytes);

#endif
