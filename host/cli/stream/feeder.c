#include "feeder.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

struct feeder {
    portion_source supply;
    void *user;
    pthread_t thread;
    sem_t filled, emptied;
    portion waiting;
    bool has_portion;
};

static void await(sem_t *event) {
    while (sem_wait(event) != 0 && errno == EINTR)
        ;
}

static void *feed(void *argument) {
    feeder *ahead = argument;
    while ((ahead->has_portion = ahead->supply(ahead->user, &ahead->waiting))) {
        sem_post(&ahead->filled);
        await(&ahead->emptied);
    }
    sem_post(&ahead->filled);
    return NULL;
}

feeder *feeder_start(portion_source supply, void *user) {
    feeder *ahead = allocate_zeros(1, sizeof *ahead);
    ahead->supply = supply;
    ahead->user = user;
    sem_init(&ahead->filled, 0, 0);
    sem_init(&ahead->emptied, 0, 0);
    const int error = pthread_create(&ahead->thread, NULL, feed, ahead);
    if (error)
        fail(EXIT_FAILED, "cannot start a thread: %s", strerror(error));
    return ahead;
}

bool feeder_next(feeder *ahead, portion *next) {
    await(&ahead->filled);
    if (ahead->has_portion) {
        *next = ahead->waiting;
        sem_post(&ahead->emptied);
        return true;
    }
    pthread_join(ahead->thread, NULL);
    sem_destroy(&ahead->filled);
    sem_destroy(&ahead->emptied);
    free(ahead);
    return false;
}
