/* The host stays in charge of MPI, signals, the environment and its processors. This one allows a
 * single thread in MPI at a time, and watches that through MPI's profiling interface. */
#include <dirent.h>
#include <fenv.h>
#include <mpi.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/api/harness.h"

static atomic_int threads_in_mpi;

#define WATCHED(name, parameters, arguments)                                                       \
    int name parameters                                                                            \
    {                                                                                              \
        CHECK(++threads_in_mpi == 1);                                                              \
        int result = P##name arguments;                                                            \
        threads_in_mpi--;                                                                          \
        return result;                                                                             \
    }

WATCHED(MPI_Test, (MPI_Request * request, int *flag, MPI_Status *status), (request, flag, status))
WATCHED(MPI_Wait, (MPI_Request * request, MPI_Status *status), (request, status))
WATCHED(MPI_Allreduce,
        (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm ranks),
        (from, to, count, type, op, ranks))

/* Every step adds 2 to each of 48 points, with exchanges and a decision on a reduction. */
static const char text[] = "grid 8, 6\nperiodic i, j\nfield a, b\n"
                           "step { if sum(a) >= 0 { b = a[i+1] + 1 }; a = b[j-1] + 1 }\n"
                           "report total = sum(a)\n";

static void start(MPI_Comm ranks)
{
    sundog_context_options options = {.device = harness_device(), .communicator = &ranks};
    SUCCEEDS(sundog_context_create(&options, &context));
}

static void compute(int steps)
{
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    SUCCEEDS(sundog_run_advance(model.run, steps));
    CHECK(model_report(model) == 2 * 48 * steps);
    model_destroy(model);
}

/* The halves do different work, and the host's message has the tag of StarPU's own. */
static void halves_of_the_job(void)
{
    enum { TAG = 42 };
    int half = rank % 2, own_rank, received;
    MPI_Comm ranks;
    MPI_Request sending;
    MPI_Comm_split(MPI_COMM_WORLD, half, -rank, &ranks);
    MPI_Comm_rank(ranks, &own_rank);
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % rank_count, TAG, MPI_COMM_WORLD, &sending);
    if (rank_count > 1)
        IS_WRONG(sundog_context_create(
                     &(sundog_context_options){.trace_folder = "unused", .communicator = &ranks},
                     &context),
                 "a trace needs all");
    start(ranks);
    MPI_Comm_free(&ranks);
    CHECK(sundog_context_rank(context) == own_rank);
    CHECK(sundog_context_rank_count(context) == (rank_count + 1 - half) / 2);
    compute(half ? 2 : 70); /* which is enough for a failure check */
    MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    CHECK((received + 1) % rank_count == rank);
    SUCCEEDS(sundog_context_destroy(context));
    IS_WRONG(sundog_context_create(&(sundog_context_options){.communicator = &ranks}, &context),
             "null");
}

static void on_signal(int number)
{
    (void)number;
}

static unsigned digest_of_environment(void)
{
    unsigned digest = 0;
    for (char **variable = environ; *variable; variable++)
        for (const char *c = *variable; *c; c++)
            digest = 31 * digest + (unsigned)*c;
    return digest;
}

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    CHECK(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void leaves_the_process_as_it_was(void)
{
    signal(SIGINT, on_signal);
    struct sigaction before[SIGSYS] = {0}, now;
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    unsigned environment = digest_of_environment();
    int threads = count_entries("/proc/self/task");
    start(MPI_COMM_WORLD);
    compute(70);
    for (int number = 1; number < SIGSYS; number++)
        CHECK(sigaction(number, NULL, &now) == 0 && now.sa_handler == before[number].sa_handler);
    CHECK(digest_of_environment() == environment);
    SUCCEEDS(sundog_context_destroy(context));

    /* A thread that has been joined may be listed for a moment longer. */
    while (count_entries("/proc/self/task") > threads)
        pause_for(1);
    signal(SIGINT, SIG_DFL);
}

/* The host traps on what the program does, and rounds upwards. */
static void keeps_its_own_arithmetic(void)
{
    const char *odd =
        "param zero = 0\ngrid 8, 6\nfield a, b\nscalar s = 3\n"
        "step { a = a / b + 1 / zero; s = 1 / s; b = i / 3 }\nreport third = s + maxval(b)\n";
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    fesetround(FE_UPWARD);
    int traps = fegetexcept();
    start(MPI_COMM_WORLD);
    model_t model = model_create(odd, NULL, 0, (sundog_run_options){0});
    SUCCEEDS(sundog_run_advance(model.run, 1));
    double found = model_report(model);
    model_destroy(model);
    SUCCEEDS(sundog_context_destroy(context));
    CHECK(fegetexcept() == traps && fegetround() == FE_UPWARD);
    fesetenv(FE_DFL_ENV);
    CHECK(found == 1.0 / 3 + 7.0 / 3);
}

/* This counts the process's own time, which a busy machine does not lengthen. */
static void rests_between_calls(void)
{
    start(MPI_COMM_WORLD);
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    SUCCEEDS(sundog_run_advance(model.run, 1));
    pause_for(100);
    clock_t before = clock();
    pause_for(400);
    CHECK(clock() - before < CLOCKS_PER_SEC / 200);

    if (rank_count > 1) {
        IS_WRONG(sundog_run_advance(model.run, rank), "different arguments");
        IS_WRONG(rank ? sundog_run_advance(model.run, 1) : sundog_context_agree(context, SUNDOG_OK),
                 "different calls");
    }
    CHECK(model_report(model) == 2 * 48);
    model_destroy(model);
    SUCCEEDS(sundog_context_destroy(context));
}

int main(void)
{
    int threading;
    IS_WRONG(sundog_context_create(&(sundog_context_options){.fortran_communicator = &(int){0}},
                                   &context),
             "not been started");
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    halves_of_the_job();
    leaves_the_process_as_it_was();
    keeps_its_own_arithmetic();
    rests_between_calls();
    MPI_Finalize();
}
