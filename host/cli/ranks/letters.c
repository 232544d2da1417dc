#include "letters.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

typedef struct unread {
    letter letter;
    TAILQ_ENTRY(unread) link;
} unread;

static TAILQ_HEAD(, unread) inbox = TAILQ_HEAD_INITIALIZER(inbox);
static pthread_mutex_t inbox_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t inbox_grew = PTHREAD_COND_INITIALIZER;

void letter_deliver(letter arrived) {
    if (arrived.kind == LETTER_CLAIM || arrived.kind == LETTER_UNIT ||
        arrived.kind == LETTER_NO_MORE_UNITS) {
        units_answer(arrived);
        return;
    }
    unread *entry = allocate_zeros(1, sizeof *entry);
    entry->letter = arrived;
    pthread_mutex_lock(&inbox_lock);
    TAILQ_INSERT_TAIL(&inbox, entry, link);
    pthread_cond_broadcast(&inbox_grew);
    pthread_mutex_unlock(&inbox_lock);
}

void letter_send(int rank, letter sent) {
    sent.sender = this_rank()->rank;
    if (rank == sent.sender)
        letter_deliver(sent);
    else
        letter_post(rank, sent);
}

static unread *find_unread(letter_kind kind) {
    unread *entry = TAILQ_FIRST(&inbox);
    while (entry && entry->letter.kind != kind)
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

letter letter_await(letter_kind kind) {
    pthread_mutex_lock(&inbox_lock);
    unread *entry = NULL;
    while (!(entry = find_unread(kind)))
        pthread_cond_wait(&inbox_grew, &inbox_lock);
    TAILQ_REMOVE(&inbox, entry, link);
    pthread_mutex_unlock(&inbox_lock);
    const letter found = entry->letter;
    free(entry);
    return found;
}

int64_t share_number(int64_t number) {
    if (!is_first_rank())
        return letter_await(LETTER_SHARED).number;
    for (int rank = 1; rank < this_rank()->count; rank++)
        letter_send(rank, (letter){LETTER_SHARED, .number = number});
    return number;
}

static void send_text(int rank, const char *text) {
    const size_t size = strlen(text) + 1;
    letter_send(rank, (letter){LETTER_SHARED, .bytes = memcpy(allocate_zeros(size, 1), text, size),
                               .size = size});
}

static const char *read_text(letter received) {
    const char *text = lasting_copy(received.bytes);
    free(received.bytes);
    return text;
}

const char *share_text(const char *text) {
    if (!is_first_rank())
        return read_text(letter_await(LETTER_SHARED));
    for (int rank = 1; rank < this_rank()->count; rank++)
        send_text(rank, text);
    return lasting_copy(text);
}

name_list gather_texts(const char *text) {
    send_text(0, text);
    const size_t count = is_first_rank() ? (size_t)this_rank()->count : 0;
    const name_list texts = {lasting_zeros(count, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++) {
        const letter received = letter_await(LETTER_SHARED);
        texts.items[received.sender] = read_text(received);
    }
    return texts;
}
