#include "fuzz.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(text_span bytes);
} parsers[] = {
    {"checkpoint", fuzz_checkpoint}, {"matrix_market", fuzz_matrix_market}, {"npy", fuzz_data},
    {"options", fuzz_options},       {"parameters", fuzz_parameters},       {"table", fuzz_data}};

static jmp_buf refusal;

/* The linker sends the command's calls of `fail` here. */
_Noreturn void refuse(exit_code code, const char *format, ...) __asm__("__wrap_fail");

void refuse(exit_code code, const char *format, ...) {
    char message[1 << 14];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    EXPECT(code != EXIT_RAN && *message);
    longjmp(refusal, 1);
}

void report_broken(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

const char *as_file(text_span bytes) {
    if (memmem(bytes.bytes, bytes.size, "\x89HDF", 4))
        fail(EXIT_USAGE, "libhdf5 parses that");
    const int descriptor = memfd_create("input", 0);
    EXPECT(write(descriptor, bytes.bytes, bytes.size) == (ssize_t)bytes.size);
    return lasting_text("/proc/self/fd/%d", descriptor);
}

invocation open_run(int call, const char *line, char separator) {
    const name_list words = split_escaped(line, separator);
    const arguments given = parse_arguments(call, (int)words.count, (char **)words.items);
    if (!given.model || given.own[OPTION_HELP])
        fail(EXIT_USAGE, "there is nothing to run");
    return invocation_open(given);
}

static size_t chosen_parser(void) {
    const char *name = getenv("EMFIT_PARSER");
    size_t index = 0;
    while (name && index < LENGTH(parsers) && strcmp(name, parsers[index].name) != 0)
        index++;
    EXPECT(name && index < LENGTH(parsers));
    return index;
}

static void run_until_refused(text_span bytes) {
    if (setjmp(refusal) == 0)
        parsers[chosen_parser()].run(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int first_free = dup(STDERR_FILENO);
    run_until_refused((text_span){(const char *)data, size});
    closefrom(first_free);
    return 0;
}
