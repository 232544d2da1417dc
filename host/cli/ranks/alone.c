/* A job of one process. */
#include "letters.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

void ranks_start(void) {}

void ranks_finish(void) {}

const rank_facts *this_rank(void) {
    static const rank_facts alone = {.count = 1};
    return &alone;
}

void ranks_report_failure(exit_code code, const char *message) {
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;
    (void)code, (void)message;
    while (atomic_flag_test_and_set(&has_failed))
        pause();
}

void ranks_abort(int code) {
    (void)code;
}

/* There is no other rank. */
void letter_post(int rank, letter sent) {
    (void)rank, (void)sent;
    abort();
}
