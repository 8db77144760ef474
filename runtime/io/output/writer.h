/* The writer thread. A process has one, which does the jobs of all streams in the order in which
 * they were queued. That order is the same on every rank, so jobs may be collective. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_WRITER_H
#define SUNDOG_RUNTIME_IO_OUTPUT_WRITER_H

#include "runtime/io/output/stream.h"

typedef struct job {
    void (*work)(struct job *job);
    enum { JOB_DONE, JOB_HELD, JOB_RELEASED } state;
    struct job *next;
} job_t;

/* The thread runs while it has users. */
bool writer_acquire(void);
void writer_release(void);

/* A queued job holds up the queue until it is let go, which any thread may do once its data is
 * ready. */
void writer_queue(job_t *job);
void writer_let_go(job_t *job);

void writer_wait_for(const job_t *job);
void writer_wait_for_all(void);

/* MPI_Wait that sleeps between polls, for a thread that must leave its core to the workers. */
MPI_Status writer_await(MPI_Request *request);

#endif
