/* A job of MPI ranks. Between its start and its finish, one thread of each rank, the messenger,
 * makes every MPI call. So letters move and failures are heard whatever the other threads do. It
 * sleeps between looks, because MPI's own waits keep a core busy. An error within MPI ends the job
 * by MPI's default handler. */
#include "survey.h"
#include "transfers.h"

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SHORTEST_REST_NS = 20000, LONGEST_REST_NS = 500000, NOT_ABORTED = -1 };
/* The first rank usually meets the same failure or signal itself, and is given time to. */
static const double SECONDS_FOR_SAME_FAILURE = 0.2, SECONDS_FOR_SAME_SIGNAL = 1;
/* After this, a rank or thread that should have ended the job is taken to be stuck. */
static const double SECONDS_FOR_FIRST_RANK = 30, SECONDS_FOR_MESSENGER = 5;

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};

static rank_facts facts = {.count = 1};
static char host[MPI_MAX_PROCESSOR_NAME];
static pthread_t messenger;
static _Thread_local bool is_messenger;
static atomic_bool has_messenger, is_finishing;
static atomic_int abort_code = NOT_ABORTED;
/* On the first rank, one that another rank caught. */
static atomic_int caught_signal;

const rank_facts *this_rank(void) {
    return &facts;
}

static void sleep_for(double seconds) {
    struct timespec left = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    while (nanosleep(&left, &left) != 0)
        continue;
}

static void obey_abort(void) {
    if (abort_code != NOT_ABORTED)
        MPI_Abort(MPI_COMM_WORLD, abort_code);
}

static void catch_stopping_signals(void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < LENGTH(stopping_signals); i++) {
        struct sigaction inherited;
        sigaction(stopping_signals[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN)
            sigaction(stopping_signals[i], &action, NULL);
    }
}

/* The launcher answers an abort with a signal, which is no news. */
static void leave_quietly(int number) {
    (void)number;
    _Exit(abort_code);
}

void ranks_abort(int code) {
    abort_code = code;
    catch_stopping_signals(leave_quietly);
    if (is_messenger)
        obey_abort();
    if (has_messenger)
        sleep_for(SECONDS_FOR_MESSENGER);
}

void ranks_report_failure(exit_code code, const char *message) {
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&has_failed)) {
        if (is_messenger)
            obey_abort();
        sleep_for(0.01);
    }
    if (is_first_rank() || is_messenger || !has_messenger)
        return;
    const size_t size = strlen(message) + sizeof host + 32;
    char *text = malloc(size);
    if (!text)
        return;
    snprintf(text, size, "%s (rank %d, on %s)", message, facts.rank, host);
    letter_send(0, (letter){LETTER_FAILURE, code, text, .size = strlen(text) + 1});
    sleep_for(SECONDS_FOR_FIRST_RANK);
}

static void on_arrival(letter arrived) {
    if (arrived.kind == LETTER_FAILURE) {
        sleep_for(SECONDS_FOR_SAME_FAILURE);
        fail((exit_code)arrived.number, "%s", (const char *)arrived.bytes);
    }
    if (arrived.kind == LETTER_SIGNAL)
        caught_signal = (int)arrived.number;
    else
        letter_deliver(arrived);
}

static void note_signal(int number) {
    caught_signal = number;
}

/* Only the first rank acts on a signal, since it has the outputs and the checkpoint. */
static void pass_on_signal(void) {
    static double noticed_at;
    static bool is_noticed, is_raised;
    if (!caught_signal || is_raised || is_finishing)
        return;
    if (!is_noticed) {
        is_noticed = true;
        noticed_at = MPI_Wtime();
        if (!is_first_rank())
            letter_send(0, (letter){LETTER_SIGNAL, .number = caught_signal});
    }
    const double waited = MPI_Wtime() - noticed_at;
    if (is_first_rank() && waited > SECONDS_FOR_SAME_SIGNAL)
        is_raised = kill(getpid(), caught_signal) == 0;
    else if (waited > SECONDS_FOR_FIRST_RANK)
        ranks_abort(128 + caught_signal);
}

static void *carry_letters(void *unused) {
    is_messenger = true;
    for (long rest = SHORTEST_REST_NS;; transfers_rest(rest)) {
        const bool may_stop = is_finishing;
        obey_abort();
        pass_on_signal();
        if (transfers_advance(on_arrival))
            rest = SHORTEST_REST_NS;
        else if (may_stop)
            return unused;
        else
            rest = 2 * rest < LONGEST_REST_NS ? 2 * rest : LONGEST_REST_NS;
    }
}

void ranks_start(void) {
    /* The messenger and MPI's own threads inherit the mask, so no handler interrupts them. */
    sigset_t stopping, before;
    sigemptyset(&stopping);
    for (size_t i = 0; i < LENGTH(stopping_signals); i++)
        sigaddset(&stopping, stopping_signals[i]);
    pthread_sigmask(SIG_BLOCK, &stopping, &before);

    int threading = MPI_THREAD_SINGLE, length = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Get_processor_name(host, &length);
    facts = survey_ranks();
    has_messenger = threading >= MPI_THREAD_SERIALIZED &&
                    pthread_create(&messenger, NULL, carry_letters, NULL) == 0;
    if (!has_messenger) {
        fputs("emfit: cannot call MPI from a thread; it must offer MPI_THREAD_SERIALIZED\n",
              stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
    }
    if (!is_first_rank())
        catch_stopping_signals(note_signal);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A goodbye is the last letter each way, so none is left unreceived. */
void ranks_finish(void) {
    if (is_first_rank()) {
        for (int rank = 1; rank < facts.count; rank++)
            letter_send(rank, (letter){.kind = LETTER_GOODBYE});
        for (int rank = 1; rank < facts.count; rank++)
            letter_await(LETTER_GOODBYE);
    } else {
        letter_await(LETTER_GOODBYE);
        letter_send(0, (letter){.kind = LETTER_GOODBYE});
    }
    is_finishing = true;
    pthread_join(messenger, NULL);
    has_messenger = false;
    MPI_Finalize();
}
