/* An MPI host model with its own decomposition, arrays and time loop. Each step warms the air with
 * the model's own loop, and then smooths it: once by Sundog, in the model's arrays, and once by the
 * model's original loops on a second copy. The two must agree to the bit.
 *
 *     mpicc -ffp-contract=off host_model.c -o host_model $(pkg-config --cflags --libs sundog)
 *     mpirun -n 4 ./host_model */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include <sundog.h>

enum { NX = 96, NY = 64, NZ = 8, STEPS = 20 };

/* ---- The original model: periodic, cut into bands along j, with a halo of one point ---- */

static int rank, rank_count, first_row, rows;

typedef double row_t[NZ][NX + 2]; /* an array is [j][k][i] */

static row_t *new_array(void)
{
    row_t *array = calloc(rows + 2, sizeof(row_t));
    if (!array)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return array;
}

#define FOR_EACH_POINT(i, j, k)                                                                    \
    for (int j = 1; j <= rows; j++)                                                                \
        for (int k = 0; k < NZ; k++)                                                               \
            for (int i = 1; i <= NX; i++)

static void warm(row_t *t, int step)
{
    FOR_EACH_POINT (i, j, k)
        t[j][k][i] += (i + 3 * (first_row + j) + 5 * k + step) % 17 / 16.0;
}

static void exchange_halos(row_t *t)
{
    int south = (rank + rank_count - 1) % rank_count, north = (rank + 1) % rank_count;
    MPI_Sendrecv(t[rows], sizeof(row_t), MPI_BYTE, north, 0, t[0], sizeof(row_t), MPI_BYTE, south,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(t[1], sizeof(row_t), MPI_BYTE, south, 1, t[rows + 1], sizeof(row_t), MPI_BYTE,
                 north, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int j = 1; j <= rows; j++) {
        for (int k = 0; k < NZ; k++) {
            t[j][k][0] = t[j][k][NX];
            t[j][k][NX + 1] = t[j][k][1];
        }
    }
}

static void smooth(row_t *t, row_t *lap)
{
    exchange_halos(t);
    FOR_EACH_POINT (i, j, k)
        lap[j][k][i] =
            t[j][k][i - 1] + t[j][k][i + 1] + t[j - 1][k][i] + t[j + 1][k][i] - 4 * t[j][k][i];
    exchange_halos(lap);
    FOR_EACH_POINT (i, j, k)
        t[j][k][i] -= 0.02 * (lap[j][k][i - 1] + lap[j][k][i + 1] + lap[j - 1][k][i] +
                              lap[j + 1][k][i] - 4 * lap[j][k][i]);
}

/* ---- The same routine, handed to Sundog ---- */

static const char text[] =
    "param nx = 1, ny = 1, nz = 1\n"
    "grid nx, ny, nz\n"
    "periodic i, j\n"
    "field t\n"
    "step {\n"
    "    temp lap\n"
    "    lap = t[i-1] + t[i+1] + t[j-1] + t[j+1] - 4 * t\n"
    "    t = t - 0.02 * (lap[i-1] + lap[i+1] + lap[j-1] + lap[j+1] - 4 * lap)\n"
    "}\n";

static void check(sundog_status status)
{
    if (status != SUNDOG_OK) {
        fprintf(stderr, "%s\n", sundog_error_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static sundog_program *load_program(void)
{
    sundog_program *program;
    check(sundog_program_create(&program));
    check(sundog_program_set(program, "nx", NX));
    check(sundog_program_set(program, "ny", NY));
    check(sundog_program_set(program, "nz", NZ));
    check(sundog_program_load_text(program, "smooth", text));
    return program;
}

/* Tells Sundog this rank's subdomain, and that the field t is the model's own array. */
static sundog_run *wrap_array(sundog_context *context, sundog_program *program, row_t *t)
{
    const sundog_host_array array = {.field = "t",
                                     .data = t,
                                     .before = {1, 1},
                                     .after = {1, 1},
                                     .stride = {1, sizeof(row_t) / sizeof(double), NX + 2}};
    const sundog_run_options options = {.share_begin = {0, first_row},
                                        .share_end = {NX, first_row + rows},
                                        .arrays = &array,
                                        .array_count = 1};
    sundog_run *run;
    check(sundog_run_create(context, program, &options, &run));
    return run;
}

int main(void)
{
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    first_row = NY * rank / rank_count;
    rows = NY * (rank + 1) / rank_count - first_row;
    row_t *t = new_array(), *original = new_array(), *lap = new_array();

    MPI_Comm ranks = MPI_COMM_WORLD;
    sundog_context *context;
    check(sundog_context_create(
        &(sundog_context_options){.device = SUNDOG_DEVICE_CPU, .communicator = &ranks}, &context));
    sundog_program *program = load_program();
    sundog_run *run = wrap_array(context, program, t);

    for (int step = 0; step < STEPS; step++) {
        warm(t, step);
        check(sundog_run_release(run, "t")); /* The array is Sundog's until it is acquired. */
        check(sundog_run_advance(run, 1));
        check(sundog_run_acquire(run, "t", SUNDOG_READ_WRITE));

        warm(original, step);
        smooth(original, lap);
    }

    int differences = 0;
    FOR_EACH_POINT (i, j, k)
        differences += t[j][k][i] != original[j][k][i];
    MPI_Allreduce(MPI_IN_PLACE, &differences, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d of %d points differ after %d steps; t(1, 1, 1) = %.17g\n", differences,
               NX * NY * NZ, STEPS, t[1][0][1]);

    sundog_run_destroy(run);
    sundog_program_destroy(program);
    check(sundog_context_destroy(context));
    free(t);
    free(original);
    free(lap);
    MPI_Finalize();
    return differences ? EXIT_FAILURE : EXIT_SUCCESS;
}
