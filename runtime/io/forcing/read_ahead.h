/* Reading the records of forcing beside the steps. A thread reads the next record into a buffer in
 * main memory, and the engine takes it from there by tasks, so the workers never run dry for it.
 *
 * The thread has the collection to itself until read_ahead_rest, which every other function here
 * does first. A record that it fails to read is read again when it is due, and fails then. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_READ_AHEAD_H
#define SUNDOG_RUNTIME_IO_FORCING_READ_AHEAD_H

#include <pthread.h>
#include <semaphore.h>

#include "runtime/io/forcing/target.h"

/* This rank's part of a record. It stands in for the engine while it is read into. */
typedef struct record_buffer {
    engine_t stand_in;
    const input_target_t *target;
    double *values;
    size_t count;
    int record;      /* that it holds, or -1 */
    int64_t used_at; /* by the count of requests */
    delivery_t delivery;
    sem_t undelivered; /* taken while the engine reads the values */
} record_buffer_t;

/* The memory of one. */
double record_buffer_bytes(const input_target_t *target);

/* It starts as {0}, and may be destroyed even so. */
bool record_buffer_create(record_buffer_t *buffer, const input_target_t *target);
void record_buffer_destroy(record_buffer_t *buffer);

/* Waits until the values may be changed, after which the buffer holds no record. */
double *record_buffer_reuse(record_buffer_t *buffer);

/* Starts to replace the target's fields, or as many others from `first` on. Every rank calls it. */
void record_buffer_deliver(record_buffer_t *buffer, int first);

enum { MOST_RECORD_BUFFERS = 3 };

typedef struct read_ahead {
    collection_t *collection;
    record_buffer_t buffers[MOST_RECORD_BUFFERS];
    int buffer_count;
    int64_t requests;

    pthread_t thread;
    record_buffer_t *filling; /* by the thread, or NULL */
    int wanted;
} read_ahead_t;

bool read_ahead_create(read_ahead_t *ahead, collection_t *collection, const input_target_t *target,
                       int buffer_count);
void read_ahead_destroy(read_ahead_t *ahead);

/* The buffer with a record, or NULL. It is kept until the others have all been used since. */
record_buffer_t *read_ahead_get(read_ahead_t *ahead, int record);

/* Starts to read a record, unless that is -1. */
void read_ahead_start(read_ahead_t *ahead, int record);

void read_ahead_rest(read_ahead_t *ahead);

/* Drops the records that have been read. */
void read_ahead_forget(read_ahead_t *ahead);

#endif
