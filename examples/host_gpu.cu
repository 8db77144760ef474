/* A CUDA host model whose device arrays Sundog wraps. Its own kernels run on its own stream before
 * and after each of Sundog's steps, and no field leaves the GPU. A second copy takes the model's
 * original kernel for Sundog's part, and the two must agree to the bit.
 *
 *     flags=$(pkg-config --cflags --libs-only-L sundog)
 *     nvcc --fmad=false host_gpu.cu -o host_gpu $flags -lsundog
 *     ./host_gpu [TRACE_FOLDER] */
#include <stdio.h>
#include <stdlib.h>

#include <sundog.h>

enum { NX = 128, NY = 64, WIDTH = NX + 2, POINTS = WIDTH * (NY + 2), STEPS = 10 };

static const char text[] = "grid 128, 64\n"
                           "periodic i, j\n"
                           "field t, change\n"
                           "step { change = (t[i-1] + t[i+1] + t[j-1] + t[j+1] - 4 * t) / 8 }\n";

/* The index of a point in an array with a halo of 1. In the kernels, a thread block has a row. */
static __device__ int place(int i, int j)
{
    return (j + NY) % NY * WIDTH + (i + NX) % NX + WIDTH + 1;
}

static __global__ void add_heat(double *t, const double *change, int step)
{
    int i = threadIdx.x, j = blockIdx.x;
    t[place(i, j)] += change[place(i, j)] + (i + 3 * j + step) % 17;
}

static __global__ void find_change(const double *t, double *change)
{
    int i = threadIdx.x, j = blockIdx.x;
    change[place(i, j)] = (t[place(i - 1, j)] + t[place(i + 1, j)] + t[place(i, j - 1)] +
                           t[place(i, j + 1)] - 4 * t[place(i, j)]) /
                          8;
}

static void give_up(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static void check(sundog_status status)
{
    if (status != SUNDOG_OK)
        give_up(sundog_error_message());
}

static void check(cudaError_t result)
{
    if (result != cudaSuccess)
        give_up(cudaGetErrorString(result));
}

static double *new_array(cudaStream_t stream)
{
    double *array;
    check(cudaMalloc((void **)&array, POINTS * sizeof(double)));
    check(cudaMemsetAsync(array, 0, POINTS * sizeof(double), stream));
    return array;
}

static sundog_host_array describe(const char *field, double *data)
{
    sundog_host_array array = {};
    array.field = field;
    array.data = data;
    array.before[0] = array.before[1] = array.after[0] = array.after[1] = 1;
    array.on_gpu = true;
    return array;
}

static int count_differences(const double *a, const double *b, cudaStream_t stream)
{
    static double first[NY + 2][WIDTH], second[NY + 2][WIDTH];
    check(cudaStreamSynchronize(stream));
    check(cudaMemcpy(first, a, sizeof(first), cudaMemcpyDeviceToHost));
    check(cudaMemcpy(second, b, sizeof(second), cudaMemcpyDeviceToHost));
    int differences = 0;
    for (int j = 1; j <= NY; j++)
        for (int i = 1; i <= NX; i++)
            differences += first[j][i] != second[j][i];
    return differences;
}

int main(int count, char **arguments)
{
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    double *t = new_array(stream), *change = new_array(stream);
    double *original_t = new_array(stream), *original_change = new_array(stream);

    sundog_context_options settings = {};
    settings.device = SUNDOG_DEVICE_CUDA;
    settings.trace_folder = count > 1 ? arguments[1] : NULL;
    sundog_context *context;
    check(sundog_context_create(&settings, &context));
    sundog_program *program;
    check(sundog_program_create(&program));
    check(sundog_program_load_text(program, "change", text));

    const sundog_host_array arrays[] = {describe("t", t), describe("change", change)};
    sundog_run_options options = {};
    options.arrays = arrays;
    options.array_count = 2;
    options.stream = stream;
    sundog_run *run;
    check(sundog_run_create(context, program, &options, &run));

    for (int step = 0; step < STEPS; step++) {
        add_heat<<<NY, NX, 0, stream>>>(t, change, step);
        check(sundog_run_release(run, NULL)); /* Sundog's work will follow that kernel. */
        check(sundog_run_advance(run, 1));
        check(sundog_run_acquire(run, NULL, SUNDOG_READ_WRITE));

        add_heat<<<NY, NX, 0, stream>>>(original_t, original_change, step);
        find_change<<<NY, NX, 0, stream>>>(original_t, original_change);
    }
    check(cudaGetLastError());
    sundog_run_destroy(run);
    sundog_program_destroy(program);
    check(sundog_context_destroy(context));

    int differences = count_differences(t, original_t, stream) +
                      count_differences(change, original_change, stream);
    printf("%d of %d values differ after %d steps\n", differences, 2 * NX * NY, STEPS);
    return differences ? EXIT_FAILURE : EXIT_SUCCESS;
}
