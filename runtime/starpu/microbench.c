#include "runtime/starpu/microbench.h"

#include <config.h>
#include <limits.h>
#include <math.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "runtime/starpu/scheduler.h"
#include "support/memory.h"

enum { ROUND_TRIPS = 16, LONG_MESSAGE = 1 << 20, COPIES = 2, TAG = 0 };

/* The arrays that are copied must outgrow the caches. */
static const double LEAST_FOR_NODE = 256e6, LEAST_FOR_WORKER = 32e6;

/* The ranks of a node share this clock. */
static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* ---- Clocks and messages ---- */

typedef struct ping_result {
    double round_trip; /* the shortest */
    double offset;     /* of the other rank's clock from this one's, on that trip */
} ping_result_t;

/* The message has room for a double, in which the other rank answers with its time. */
static ping_result_t ping(MPI_Comm ranks, int other, double *message, int bytes)
{
    ping_result_t best = {.round_trip = INFINITY};
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        double start = nanoseconds();
        MPI_Send(message, bytes, MPI_BYTE, other, TAG, ranks);
        MPI_Recv(message, bytes, MPI_BYTE, other, TAG, ranks, MPI_STATUS_IGNORE);
        double end = nanoseconds();
        if (end - start < best.round_trip)
            best = (ping_result_t){end - start, *message - (start + end) / 2};
    }
    return best;
}

static void pong(MPI_Comm ranks, int other, double *message, int bytes)
{
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        MPI_Recv(message, bytes, MPI_BYTE, other, TAG, ranks, MPI_STATUS_IGNORE);
        *message = nanoseconds();
        MPI_Send(message, bytes, MPI_BYTE, other, TAG, ranks);
    }
}

static int first_rank_of_node(const sundog_context *context)
{
    int first = context->rank;
    MPI_Bcast(&first, 1, MPI_INT, 0, context->node);
    return first;
}

/* The first rank of each node finds its clock's offset from rank 0's by Cristian's algorithm. */
clock_reading_t microbench_clock(const sundog_context *context)
{
    bool leads = first_rank_of_node(context) == context->rank;
    MPI_Comm leaders;
    MPI_Comm_split(context->ranks, leads ? 0 : MPI_UNDEFINED, 0, &leaders);
    double offset = 0, message = 0;
    if (leads) {
        int count;
        MPI_Comm_size(leaders, &count);
        for (int other = 1; other < count && context->rank == 0; other++)
            pong(leaders, other, &message, sizeof(message));
        if (context->rank > 0)
            offset = ping(leaders, 0, &message, sizeof(message)).offset;
        MPI_Comm_free(&leaders);
    }
    MPI_Bcast(&offset, 1, MPI_DOUBLE, 0, context->node);

    /* The thread may be interrupted between its looks at the two clocks. */
    clock_reading_t reading = {0};
    double shortest = INFINITY;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        double before = nanoseconds(), own = 1e3 * starpu_timing_now(), after = nanoseconds();
        if (after - before < shortest)
            reading = (clock_reading_t){own, (before + after) / 2 + offset};
        shortest = fmin(shortest, after - before);
    }
    return reading;
}

void microbench_links(const sundog_context *context, link_t links[LINK_COUNT])
{
    int others[LINK_COUNT] = {INT_MAX, INT_MAX};
    int way = first_rank_of_node(context) == 0 ? WITHIN_NODE : BETWEEN_NODES;
    others[way] = context->rank > 0 ? context->rank : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, others, LINK_COUNT, MPI_INT, MPI_MIN, context->ranks);

    arena_t arena = {0};
    double *message = arena_allocate(&arena, LONG_MESSAGE);
    for (int n = 0; n < LINK_COUNT; n++) {
        if (context->rank == others[n]) {
            pong(context->ranks, 0, message, sizeof(double));
            pong(context->ranks, 0, message, LONG_MESSAGE);
        } else if (context->rank == 0 && others[n] != INT_MAX) {
            double latency =
                ping(context->ranks, others[n], message, sizeof(double)).round_trip / 2;
            double time = ping(context->ranks, others[n], message, LONG_MESSAGE).round_trip / 2;
            links[n] = (link_t){llround(latency),
                                llround(1e9 * LONG_MESSAGE / fmax(time - latency, time / 100))};
        }
    }
    arena_free(&arena);
}

/* ---- Memory ---- */

typedef struct copy_test {
    size_t bytes; /* of a worker's array; its halves are copied to and fro */
    char *arrays[STARPU_NMAXWORKERS];
    double *bandwidths;
} copy_test_t;

static void touch_array(void *data)
{
    copy_test_t *copy_test = data;
    char *array =
        mmap(NULL, copy_test->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (array == MAP_FAILED)
        return;
    madvise(array, copy_test->bytes, MADV_HUGEPAGE);
    copy_test->arrays[starpu_worker_get_id()] = memset(array, 1, copy_test->bytes);
}

static void copy_array(void *data)
{
    copy_test_t *copy_test = data;
    int worker = starpu_worker_get_id();
    char *array = copy_test->arrays[worker];
    if (!array)
        return;
    size_t half = copy_test->bytes / 8192 * 4096;
    double start = nanoseconds();
    for (size_t n = 0; n < COPIES; n++)
        memcpy(array + n % 2 * half, array + (n + 1) % 2 * half, half);
    copy_test->bandwidths[worker] = 1e9 * COPIES * 2 * (double)half / (nanoseconds() - start);
    munmap(array, copy_test->bytes);
}

/* The peak bandwidth that follows from a CUDA device's memory clock and bus width. */
static double rated_bandwidth(int worker)
{
    int kilohertz = 0, bits = 0;
#if SUNDOG_HAVE_CUDA
    cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, starpu_worker_get_devid(worker));
    cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, starpu_worker_get_devid(worker));
#else
    (void)worker;
#endif
    return 2 * 1e3 * kilohertz * bits / CHAR_BIT;
}

void microbench_memory(const sundog_context *context, double *bandwidths)
{
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++)
        bandwidths[worker] =
            starpu_worker_get_type(worker) == STARPU_CUDA_WORKER ? rated_bandwidth(worker) : 0;

    int cores = (int)starpu_cpu_worker_get_count();
    MPI_Allreduce(MPI_IN_PLACE, &cores, 1, MPI_INT, MPI_SUM, context->node);
    double bytes = fmin(fmax(LEAST_FOR_NODE, LEAST_FOR_WORKER * cores),
                        fmin(memory_free(), memory_free_addresses()) / 2);
    copy_test_t copy_test = {.bytes = (size_t)(bytes / cores), .bandwidths = bandwidths};
    scheduler_wake();
    starpu_execute_on_each_worker(touch_array, &copy_test, STARPU_CPU);
    MPI_Barrier(context->node);
    scheduler_wake();
    starpu_execute_on_each_worker(copy_array, &copy_test, STARPU_CPU);
}
