/* The first rank deals the units, and keeps those that finish early until their turn. */
#include "units.h"

#include "letters.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* Enough for a rank to read, fit and send at once while another is slow. */
enum { CLAIMS_PER_RANK = 6 };

typedef struct {
    int64_t first_unit;
    int owner;
    bool has_arrived;
    void *bytes;
    size_t size;
} claim;

typedef struct waiting_part {
    claim part;
    STAILQ_ENTRY(waiting_part) link;
} waiting_part;

typedef struct {
    unit_sink sink;
    void *user;
    pthread_t collector;
    claim *window; /* a ring, of the claims that are granted and not collected */
    int window_size;
    int64_t granted, collected; /* claims */
    int64_t next_unit;
    int64_t end;          /* the first unit that a rank found not to exist */
    int64_t last_arrived; /* the highest first unit */
    int64_t *wanted;      /* by each rank, or 0 */
    int next_claimant, working_ranks;
} dealer_state;

static dealer_state dealer;
static STAILQ_HEAD(, waiting_part) parts = STAILQ_HEAD_INITIALIZER(parts);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static claim *claim_at(int64_t index) {
    return &dealer.window[index % dealer.window_size];
}

/* Once the end is known, a grant only tells a rank that it is past it, and takes no room. */
static void grant_claims(void) {
    const bool is_past_end = dealer.next_unit >= dealer.end;
    const int ranks = this_rank()->count;
    for (int turn = 0; turn < ranks; turn++) {
        if (!is_past_end && dealer.granted - dealer.collected == dealer.window_size)
            return;
        const int rank = dealer.next_claimant;
        dealer.next_claimant = (rank + 1) % ranks;
        if (!dealer.wanted[rank])
            continue;
        if (!is_past_end)
            *claim_at(dealer.granted++) = (claim){dealer.next_unit, .owner = rank};
        letter_send(rank, (letter){LETTER_GRANT, .number = dealer.next_unit});
        dealer.next_unit += dealer.wanted[rank];
        dealer.wanted[rank] = 0;
    }
}

static void note_end_of(int rank) {
    dealer.working_ranks--;
    for (int64_t index = dealer.collected; index < dealer.granted; index++) {
        const claim *each = claim_at(index);
        if (each->owner == rank && !each->has_arrived && each->first_unit < dealer.end)
            dealer.end = each->first_unit;
    }
}

static void note_result(letter result) {
    const claim arrived = {result.number, result.sender, true, result.bytes, result.size};
    if (result.number == PART_OF_A_UNIT) {
        waiting_part *entry = allocate_zeros(1, sizeof *entry);
        entry->part = arrived;
        STAILQ_INSERT_TAIL(&parts, entry, link);
    }
    if (result.number > dealer.last_arrived)
        dealer.last_arrived = result.number;
    for (int64_t index = dealer.collected; index < dealer.granted; index++)
        if (claim_at(index)->first_unit == result.number)
            *claim_at(index) = arrived;
}

void units_answer(letter arrived) {
    pthread_mutex_lock(&lock);
    if (arrived.kind == LETTER_CLAIM)
        dealer.wanted[arrived.sender] = arrived.number;
    else if (arrived.kind == LETTER_UNIT)
        note_result(arrived);
    else
        note_end_of(arrived.sender);
    const bool ranks_agree = dealer.last_arrived < dealer.end;
    /* The collector must not finish, or the run would seem to succeed. */
    dealer.working_ranks += !ranks_agree;
    grant_claims();
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    if (!ranks_agree)
        fail(EXIT_FAILED,
             "the ranks disagree on where the input ends; all must see the same files");
}

/* Its `has_arrived` is false when there are no more. */
static claim await_next_result(void) {
    pthread_mutex_lock(&lock);
    const claim *place = claim_at(dealer.collected);
    while (STAILQ_EMPTY(&parts) && !place->has_arrived && dealer.working_ranks > 0)
        pthread_cond_wait(&changed, &lock);
    waiting_part *entry = STAILQ_FIRST(&parts);
    const claim next = entry ? entry->part : *place;
    if (entry)
        STAILQ_REMOVE_HEAD(&parts, link);
    pthread_mutex_unlock(&lock);
    free(entry);
    return next;
}

static void *collect(void *unused) {
    for (claim next = await_next_result(); next.has_arrived; next = await_next_result()) {
        dealer.sink(dealer.user, next.first_unit, next.bytes, next.size);
        free(next.bytes);
        if (next.first_unit == PART_OF_A_UNIT)
            continue;
        pthread_mutex_lock(&lock);
        *claim_at(dealer.collected++) = (claim){0};
        grant_claims();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void units_begin(int64_t first_unit, unit_sink sink, void *user) {
    const int ranks = this_rank()->count;
    if (is_first_rank()) {
        dealer = (dealer_state){
            .sink = sink,
            .user = user,
            .window = allocate_zeros((size_t)ranks * CLAIMS_PER_RANK, sizeof *dealer.window),
            .window_size = ranks * CLAIMS_PER_RANK,
            .next_unit = first_unit,
            .end = INT64_MAX,
            .last_arrived = -1,
            .wanted = allocate_zeros((size_t)ranks, sizeof *dealer.wanted),
            .working_ranks = ranks};
        const int error = pthread_create(&dealer.collector, NULL, collect, NULL);
        if (error)
            fail(EXIT_FAILED, "cannot start a thread: %s", strerror(error));
    }
    /* No rank claims before the dealer is ready. */
    share_number(first_unit);
}

int64_t units_claim(int64_t count) {
    letter_send(0, (letter){LETTER_CLAIM, .number = count});
    return letter_await(LETTER_GRANT).number;
}

void units_submit(int64_t first_unit, void *bytes, size_t size) {
    letter_send(0, (letter){LETTER_UNIT, first_unit, bytes, .size = size});
}

void units_end(void) {
    letter_send(0, (letter){.kind = LETTER_NO_MORE_UNITS});
    if (!is_first_rank())
        return;
    pthread_join(dealer.collector, NULL);
    free(dealer.window);
    free(dealer.wanted);
}
