/* A letter travels as a header and then its bytes, in pieces since MPI counts in an int. Messages
 * with one sender and tag do not overtake each other, so each piece finds its own receive. */
#include "transfers.h"

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

enum { TAG_HEADER, TAG_PIECE };
enum { HEADER_KIND, HEADER_NUMBER, HEADER_SIZE, HEADER_LENGTH };
static const size_t PIECE_BYTES = 1 << 24;

typedef struct transfer {
    letter letter;
    int peer;
    int64_t header[HEADER_LENGTH];
    TAILQ_ENTRY(transfer) link;
    int request_count;
    MPI_Request requests[];
} transfer;

typedef TAILQ_HEAD(, transfer) transfer_list;

static transfer_list sending = TAILQ_HEAD_INITIALIZER(sending);
static transfer_list receiving = TAILQ_HEAD_INITIALIZER(receiving);

static transfer_list posted = TAILQ_HEAD_INITIALIZER(posted);
static pthread_mutex_t posted_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted_grew = PTHREAD_COND_INITIALIZER;

static transfer *new_transfer(int peer, letter carried) {
    const size_t most_requests = carried.size / PIECE_BYTES + 2;
    transfer *made = allocate_zeros(1, sizeof *made + most_requests * sizeof(MPI_Request));
    made->letter = carried;
    made->peer = peer;
    return made;
}

void letter_post(int rank, letter sent) {
    transfer *made = new_transfer(rank, sent);
    pthread_mutex_lock(&posted_lock);
    TAILQ_INSERT_TAIL(&posted, made, link);
    pthread_cond_signal(&posted_grew);
    pthread_mutex_unlock(&posted_lock);
}

void transfers_rest(long nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + nanoseconds) / 1000000000;
    until.tv_nsec = (until.tv_nsec + nanoseconds) % 1000000000;
    pthread_mutex_lock(&posted_lock);
    if (TAILQ_EMPTY(&posted))
        pthread_cond_clockwait(&posted_grew, &posted_lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&posted_lock);
}

static void start_pieces(transfer *each, bool is_sent) {
    for (size_t done = 0; done < each->letter.size; done += PIECE_BYTES) {
        char *piece = (char *)each->letter.bytes + done;
        const size_t left = each->letter.size - done;
        const int count = (int)(left < PIECE_BYTES ? left : PIECE_BYTES);
        MPI_Request *request = &each->requests[each->request_count++];
        if (is_sent)
            MPI_Isend(piece, count, MPI_BYTE, each->peer, TAG_PIECE, MPI_COMM_WORLD, request);
        else
            MPI_Irecv(piece, count, MPI_BYTE, each->peer, TAG_PIECE, MPI_COMM_WORLD, request);
    }
}

static void start_sending(void) {
    transfer_list fresh = TAILQ_HEAD_INITIALIZER(fresh);
    pthread_mutex_lock(&posted_lock);
    TAILQ_CONCAT(&fresh, &posted, link);
    pthread_mutex_unlock(&posted_lock);
    for (transfer *each = TAILQ_FIRST(&fresh); each; each = TAILQ_NEXT(each, link)) {
        each->header[HEADER_KIND] = each->letter.kind;
        each->header[HEADER_NUMBER] = each->letter.number;
        each->header[HEADER_SIZE] = (int64_t)each->letter.size;
        MPI_Isend(each->header, HEADER_LENGTH, MPI_INT64_T, each->peer, TAG_HEADER, MPI_COMM_WORLD,
                  &each->requests[each->request_count++]);
        start_pieces(each, true);
    }
    TAILQ_CONCAT(&sending, &fresh, link);
}

/* False when no header waits. */
static bool start_receiving(void) {
    int is_waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_HEADER, MPI_COMM_WORLD, &is_waiting, &status);
    if (!is_waiting)
        return false;
    int64_t header[HEADER_LENGTH];
    MPI_Recv(header, HEADER_LENGTH, MPI_INT64_T, status.MPI_SOURCE, TAG_HEADER, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    const size_t size = (size_t)header[HEADER_SIZE];
    transfer *made =
        new_transfer(status.MPI_SOURCE,
                     (letter){(letter_kind)header[HEADER_KIND], header[HEADER_NUMBER],
                              size ? allocate_zeros(size, 1) : NULL, size, status.MPI_SOURCE});
    start_pieces(made, false);
    TAILQ_INSERT_TAIL(&receiving, made, link);
    return true;
}

static bool has_peer(const transfer_list *list, int peer) {
    const transfer *each = TAILQ_FIRST(list);
    while (each && each->peer != peer)
        each = TAILQ_NEXT(each, link);
    return each;
}

/* The list keeps what is unfinished, and what must wait behind that. */
static void retire(transfer_list *list, void (*on_completion)(letter)) {
    transfer *each = TAILQ_FIRST(list);
    TAILQ_INIT(list);
    for (transfer *next = NULL; each; each = next) {
        next = TAILQ_NEXT(each, link);
        int is_complete = 0;
        if (!has_peer(list, each->peer))
            MPI_Testall(each->request_count, each->requests, &is_complete, MPI_STATUSES_IGNORE);
        if (is_complete) {
            on_completion(each->letter);
            free(each);
        } else {
            TAILQ_INSERT_TAIL(list, each, link);
        }
    }
}

static void discard(letter sent) {
    free(sent.bytes);
}

bool transfers_advance(void (*on_arrival)(letter)) {
    while (start_receiving())
        continue;
    const bool was_receiving = !TAILQ_EMPTY(&receiving);
    retire(&receiving, on_arrival);
    start_sending();
    const bool was_sending = !TAILQ_EMPTY(&sending);
    retire(&sending, discard);
    return was_receiving || was_sending;
}
