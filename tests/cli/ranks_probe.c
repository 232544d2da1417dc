/* Works through units with the command's ranks and nothing else, to reach what no command can.
 * Usage: ranks_probe BYTES UNITS [FAILING_UNIT], where each rank's first result has that many
 * bytes. */
#include "ranks/letters.h"
#include "ranks/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PERIOD = 251, SMALL_BYTES = 16, PAUSE_MICROSECONDS = 200000 };

void fail(exit_code code, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ranks_report_failure(code, message);
    fprintf(stderr, "%s\n", message);
    ranks_abort((int)code);
    _Exit((int)code);
}

void *allocate_zeros(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

/* Only the letters that carry texts would call these. */
void *lasting_zeros(size_t count, size_t size) {
    return allocate_zeros(count, size);
}

char *lasting_copy(const char *text) {
    return memcpy(allocate_zeros(strlen(text) + 1, 1), text, strlen(text) + 1);
}

typedef struct {
    int64_t next_unit, longest_lead;
    size_t large_results;
} findings;

static _Atomic int64_t last_claimed;

/* A result's first byte is its number of units, and every PERIODth byte after it is its place. */
static void check_result(void *user, int64_t first_unit, const void *bytes, size_t size) {
    findings *found = user;
    const unsigned char *result = bytes;
    if (first_unit == 0)
        usleep(PAUSE_MICROSECONDS);
    if (last_claimed - first_unit > found->longest_lead)
        found->longest_lead = last_claimed - first_unit;
    if (first_unit != found->next_unit)
        fail(EXIT_FAILED, "a result is out of order");
    for (size_t place = PERIOD; place < size; place += PERIOD)
        if (result[place] != (unsigned char)(place + (size_t)first_unit))
            fail(EXIT_FAILED, "a result is damaged");
    found->next_unit += result[0];
    found->large_results += size > SMALL_BYTES;
}

static void submit(int64_t first_unit, int count, size_t size) {
    unsigned char *result = allocate_zeros(size, 1);
    result[0] = (unsigned char)count;
    for (size_t place = PERIOD; place < size; place += PERIOD)
        result[place] = (unsigned char)(place + (size_t)first_unit);
    units_submit(first_unit, result, size);
}

static void await_all_ranks(void) {
    letter_send(0, (letter){.kind = LETTER_SHARED});
    for (int rank = 0; is_first_rank() && rank < this_rank()->count; rank++)
        letter_await(LETTER_SHARED);
    share_number(0);
}

int main(int argc, char **argv) {
    ranks_start();
    if (argc < 3)
        fail(EXIT_USAGE, "usage: ranks_probe BYTES UNITS [FAILING_UNIT]");
    const int count = 1 + this_rank()->rank;
    findings found = {0};
    units_begin(0, check_result, &found);
    int64_t unit = units_claim(count);
    await_all_ranks();
    for (size_t size = strtoull(argv[1], NULL, 10); unit < strtoll(argv[2], NULL, 10);
         size = SMALL_BYTES) {
        if (argc > 3 && unit >= strtoll(argv[3], NULL, 10))
            fail(EXIT_FAILED, "a unit failed");
        submit(unit, count, size);
        last_claimed = unit = units_claim(count);
    }
    units_end();

    const clock_t began = clock();
    if (is_first_rank())
        usleep(PAUSE_MICROSECONDS);
    share_number(0);
    if (clock() - began > PAUSE_MICROSECONDS / 2)
        fail(EXIT_FAILED, "waiting kept a core busy");
    if (is_first_rank())
        printf("units,large_results,longest_lead\n%lld,%zu,%lld\n", (long long)found.next_unit,
               found.large_results, (long long)found.longest_lead);
    ranks_finish();
    return 0;
}
