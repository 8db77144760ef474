/* The findings of `sundog doctor` on each rank, and the advice that follows from them. The advice
 * is a pure function of the findings, so it can be tested for machines that are not at hand. */
#ifndef SUNDOG_RUNTIME_API_DOCTOR_ADVICE_H
#define SUNDOG_RUNTIME_API_DOCTOR_ADVICE_H

#include <stdbool.h>

#include "support/text.h"

/* One rank's findings. They hold no pointers, so that they can be sent to rank 0. */
typedef struct findings {
    char host[64];
    char binding[96]; /* the processors that the launcher gave the rank */
    char cores[96];   /* those of its workers; "" if they are unbound */
    char gpus[256];   /* those that it uses */
    int workers;
    double bandwidth;     /* of memory, for all workers that would run stages; 0 if unknown */
    int launched;         /* the processes that the launcher started; 0 without one */
    bool oversubscribed;  /* its node has more workers than processors for them */
    char warnings[768];   /* the placement's, of cores and GPUs that are not used */
    int cuda_gpus;        /* that it sees */
    char no_cuda[128];    /* why it sees none */
    bool has_nvidia_card; /* Linux has a device file for one */
    bool on_cuda;
    int gpu_sharers;
    bool mpi_reads_gpus;  /* it says so */
    bool sends_from_gpus; /* and StarPU makes use of that */
    bool has_fxt;
    char compiler[160];
    char no_kernels[512]; /* why kernels for the CPU cannot be made, or "" */
    char cache[256];
    bool cache_lasts;
} findings_t;

/* Adds a table of the ranks, and what to change. False if a rank cannot run programs. */
bool doctor_advise(const findings_t *ranks, int count, text_t *text);

#endif
