/* The first rank deals the units, and keeps those that finish early until their turn. */
#include "units.h"

#include "letters.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Enough for a rank to read, fit and send at once while another is slow. */
enum { UNITS_PER_RANK = 6 };

typedef struct {
    int owner;
    bool has_arrived;
    void *bytes;
    size_t size;
} dealt_unit;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

typedef struct {
    unit_sink sink;
    void *user;
    pthread_t collector;
    dealt_unit *window; /* a ring, for the units from `next_to_collect` on */
    int window_size;
    int64_t next_to_deal, next_to_collect;
    int64_t end;                /* the first unit that a rank found not to exist */
    int64_t last_arrived;       /* the highest number */
    int *claims, next_claimant; /* for each rank, those not yet answered; and whose turn it is */
    int working_ranks;
} dealer_state;

static dealer_state dealer;

static dealt_unit *place_of(int64_t unit) {
    return &dealer.window[unit % dealer.window_size];
}

static bool is_in_window(int64_t unit) {
    return unit < dealer.next_to_collect + dealer.window_size;
}

/* Once the end is known, the numbers only tell the ranks that they are past it. */
static bool may_deal(void) {
    return is_in_window(dealer.next_to_deal) || dealer.next_to_deal >= dealer.end;
}

static void answer_claims(void) {
    const int ranks = this_rank()->count;
    for (int passed = 0; passed < ranks && may_deal();) {
        const int rank = dealer.next_claimant;
        dealer.next_claimant = (rank + 1) % ranks;
        passed = dealer.claims[rank] ? 0 : passed + 1;
        if (!dealer.claims[rank])
            continue;
        dealer.claims[rank]--;
        if (dealer.next_to_deal < dealer.end)
            *place_of(dealer.next_to_deal) = (dealt_unit){.owner = rank};
        letter_send(rank, (letter){LETTER_GRANT, .number = dealer.next_to_deal++});
    }
}

static void note_end_of(int rank) {
    dealer.working_ranks--;
    for (int64_t unit = dealer.next_to_collect; unit < dealer.next_to_deal && unit < dealer.end;
         unit++)
        if (place_of(unit)->owner == rank && !place_of(unit)->has_arrived)
            dealer.end = unit;
}

void units_answer(letter arrived) {
    pthread_mutex_lock(&lock);
    if (arrived.kind == LETTER_CLAIM)
        dealer.claims[arrived.sender]++;
    else if (arrived.kind == LETTER_NO_MORE_UNITS)
        note_end_of(arrived.sender);
    else if (arrived.number > dealer.last_arrived)
        dealer.last_arrived = arrived.number;
    const bool ranks_agree = dealer.last_arrived < dealer.end;
    if (ranks_agree && arrived.kind == LETTER_UNIT)
        *place_of(arrived.number) = (dealt_unit){arrived.sender, true, arrived.bytes, arrived.size};
    answer_claims();
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    if (!ranks_agree)
        fail(EXIT_FAILED,
             "the ranks disagree on where the input ends; all must see the same files");
}

/* Its `has_arrived` is false when there are no more. */
static dealt_unit await_next_unit(void) {
    pthread_mutex_lock(&lock);
    dealt_unit *place = place_of(dealer.next_to_collect);
    while (!place->has_arrived && dealer.working_ranks > 0)
        pthread_cond_wait(&changed, &lock);
    const dealt_unit next = *place;
    pthread_mutex_unlock(&lock);
    return next;
}

static void *collect(void *unused) {
    for (dealt_unit next = await_next_unit(); next.has_arrived; next = await_next_unit()) {
        dealer.sink(dealer.user, dealer.next_to_collect, next.bytes, next.size);
        free(next.bytes);
        pthread_mutex_lock(&lock);
        *place_of(dealer.next_to_collect++) = (dealt_unit){0};
        answer_claims();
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
            .window = allocate_zeros((size_t)ranks * UNITS_PER_RANK, sizeof *dealer.window),
            .window_size = ranks * UNITS_PER_RANK,
            .next_to_deal = first_unit,
            .next_to_collect = first_unit,
            .end = INT64_MAX,
            .last_arrived = -1,
            .claims = allocate_zeros((size_t)ranks, sizeof *dealer.claims),
            .working_ranks = ranks};
        const int error = pthread_create(&dealer.collector, NULL, collect, NULL);
        if (error)
            fail(EXIT_FAILED, "cannot start a thread: %s", strerror(error));
    }
    /* No rank claims before the dealer is ready. */
    share_number(first_unit);
}

int64_t units_claim(void) {
    letter_send(0, (letter){.kind = LETTER_CLAIM});
    return letter_await(LETTER_GRANT).number;
}

void units_submit(int64_t unit, void *bytes, size_t size) {
    letter_send(0, (letter){LETTER_UNIT, unit, bytes, .size = size});
}

void units_end(void) {
    letter_send(0, (letter){.kind = LETTER_NO_MORE_UNITS});
    if (!is_first_rank())
        return;
    pthread_join(dealer.collector, NULL);
    free(dealer.window);
    free(dealer.claims);
}
