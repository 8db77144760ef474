#include "tests/api/lending.h"

#include <config.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/api/api.h"

#if SUNDOG_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { IN_A_GAP = 0x5a, IN_A_HALO = 0x7f }; /* bytes */

static unsigned short state[3];

void random_seed(int seed)
{
    memcpy(state, (unsigned short[]){0x330e, (unsigned short)seed, 77}, sizeof(state));
}

int random_below(int count)
{
    return (int)(erand48(state) * count);
}

const char *gpu_architecture(void)
{
    static char name[32];
#if SUNDOG_HAVE_CUDA
    struct cudaDeviceProp properties;
    if (device == SUNDOG_DEVICE_CUDA && cudaGetDeviceProperties(&properties, 0) == cudaSuccess)
        snprintf(name, sizeof(name), "sm_%d%d", properties.major, properties.minor);
#endif
    return *name ? name : NULL;
}

static int element_bytes(const sundog_host_array *array)
{
    return array->type == SUNDOG_F64 ? 8 : 4;
}

/* ---- Shares ---- */

/* Uneven cuts, with the ranks out of order. Where there are too few points, ranks stay empty. */
static void choose_share(sundog_run_options *options, const int size[2])
{
    int parts[2] = {1 + random_below(rank_count)};
    while (rank_count % parts[0])
        parts[0]--;
    parts[1] = rank_count / parts[0];
    int place = (rank + random_below(rank_count)) % rank_count;
    const int own[] = {place % parts[0], place / parts[0]};
    for (int axis = 0; axis < 2; axis++) {
        for (int part = 0, edge = 0; part < parts[axis]; part++) {
            int left = size[axis] - edge, later = parts[axis] - 1 - part;
            int width = !later ? left : left > later ? 1 + random_below(left - later) : left > 0;
            if (part == own[axis]) {
                options->share_begin[axis] = edge;
                options->share_end[axis] = edge + width;
            }
            edge += width;
        }
    }
}

/* ---- Arrays ---- */

static void choose_strides(sundog_host_array *array, loan_t *loan, bool plain)
{
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {2, 0, 1}, {1, 2, 0}};
    const int *order =
        orders[plain ? array->nproma > 0 : random_below(random_below(4) ? 2 : COUNT(orders))];
    ptrdiff_t span = !plain && !random_below(12) ? 2 : 1;
    for (int n = 0; n < 3; n++) {
        int axis = order[n], gap = plain ? 1 : random_below(3);
        bool backwards = !plain && !random_below(24);
        span += n ? gap : 0;
        array->stride[axis] = backwards ? -span : span;
        loan->first += backwards ? (array->size[axis] - 1) * span : 0;
        loan->bytes += (size_t)(array->size[axis] - 1) * (size_t)span;
        span *= array->size[axis];
    }
    loan->bytes = (loan->bytes + 1) * element_bytes(array);
}

static void allocate(sundog_host_array *array, loan_t *loan, bool ends_at_page)
{
    size_t page = (size_t)getpagesize(), inner = (loan->bytes + page - 1) / page * page;
    loan->mapped_bytes = inner + 2 * page;
    loan->mapping = mmap(NULL, loan->mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(loan->mapping + page, inner, PROT_READ | PROT_WRITE) == 0);
    loan->memory = loan->mapping + page + (ends_at_page ? inner - loan->bytes : 0);
    memset(loan->memory, IN_A_GAP, loan->bytes);
#if SUNDOG_HAVE_CUDA
    CHECK(!array->on_gpu || cudaMalloc(&loan->on_gpu, loan->bytes) == cudaSuccess);
#endif
    array->data =
        (array->on_gpu ? loan->on_gpu : loan->memory) + loan->first * element_bytes(array);
}

static void lend(lender_t *lender, const sundog_program *program, const field_t *field,
                 lending_t manner)
{
    bool in_pieces = manner == LENDS_IN_PIECES, plain = manner == LENDS_PLAINLY || in_pieces,
         to_call = manner == LENDS_TO_CALLS;
    sundog_host_array *array = &lender->arrays[lender->options.array_count];
    loan_t *loan = &lender->loans[lender->options.array_count++];
    *array = (sundog_host_array){.field = field->name, .type = field->type};
    array->on_gpu = (random_below(4) || plain) && device == SUNDOG_DEVICE_CUDA && !to_call;
    SUCCEEDS(sundog_program_field_shape(program, field->name, loan->shape));
    const int *begin = lender->options.share_begin, *end = lender->options.share_end;
    bool empty = begin[0] == end[0] || begin[1] == end[1];
    for (int axis = 0; axis < 3; axis++) {
        bool has = axes_have(field->axes, axis), cut = has && axis < 2;
        loan->begin[axis] = cut ? begin[axis] : 0;
        bool inner = cut && end[axis] < domain_cells(&program->checked.domain, axis);
        loan->end[axis] = empty ? loan->begin[axis] : inner ? end[axis] : loan->shape[axis];
        bool wide = cut && !in_pieces && (plain || (random_below(4) > 0) != to_call);
        bool varies = has && !plain && (!to_call || !random_below(4));
        array->before[axis] = wide ? 3 : varies ? random_below(3) : 0;
        array->after[axis] = wide ? 3 : varies ? random_below(3) : 0;
        array->size[axis] = max_int(1, array->before[axis] + loan->end[axis] - loan->begin[axis] +
                                           array->after[axis]);
    }
    if (axes_have(field->axes, 0) && (in_pieces || (manner == LENDS_ANYHOW && !random_below(8)))) {
        array->nproma = 1 + random_below(in_pieces ? 40 : 9);
        array->size[1] = (array->size[0] * array->size[1] + array->nproma - 1) / array->nproma;
        array->size[0] = array->nproma;
    }
    choose_strides(array, loan, plain);
    allocate(array, loan, random_below(2));
}

void lender_create(lender_t *lender, const sundog_program *program, lending_t manner)
{
    *lender = (lender_t){.options.arrays = lender->arrays};
    const domain_t *domain = &program->checked.domain;
    choose_share(&lender->options, (int[]){domain_cells(domain, 0), domain_cells(domain, 1)});
    FOR_EACH (field, program->checked.fields)
        if (!field->temporary &&
            lender->options.array_count < (manner == LENDS_TO_CALLS ? MOST_LOANS : 64) &&
            (manner != LENDS_ANYHOW || !lender->options.array_count || random_below(5)))
            lend(lender, program, field, manner);
}

void lender_destroy(lender_t *lender)
{
    for (loan_t *loan = lender->loans; loan < lender->loans + lender->options.array_count; loan++) {
        munmap(loan->mapping, loan->mapped_bytes);
#if SUNDOG_HAVE_CUDA
        CHECK(!loan->on_gpu || cudaFree(loan->on_gpu) == cudaSuccess);
#endif
    }
}

/* ---- Values ---- */

#define FOR_EACH_POINT(i, j, k, begin, end)                                                        \
    for (int k = (begin)[2]; k < (end)[2]; k++)                                                    \
        for (int j = (begin)[1]; j < (end)[1]; j++)                                                \
            for (int i = (begin)[0]; i < (end)[0]; i++)

static char *element(const sundog_host_array *array, const loan_t *loan, int i, int j, int k)
{
    ptrdiff_t place = i * array->stride[0] + j * array->stride[1] + k * array->stride[2];
    return loan->memory + (loan->first + place) * element_bytes(array);
}

static char *point(const sundog_host_array *array, const loan_t *loan, int i, int j, int k)
{
    i += array->before[0] - loan->begin[0];
    j += array->before[1] - loan->begin[1];
    k += array->before[2];
    if (!array->nproma)
        return element(array, loan, i, j, k);
    int place = i + j * (array->before[0] + loan->end[0] - loan->begin[0] + array->after[0]);
    return element(array, loan, place % array->nproma, place / array->nproma, k);
}

static void fill_elements(const sundog_host_array *array, const loan_t *loan, int byte)
{
    FOR_EACH_POINT (i, j, k, (int[3]){0}, array->size)
        memset(element(array, loan, i, j, k), byte, element_bytes(array));
}

static void copy_with_gpu(const loan_t *loan, bool to_gpu)
{
#if SUNDOG_HAVE_CUDA
    CHECK(!loan->on_gpu ||
          cudaMemcpy(to_gpu ? loan->on_gpu : loan->memory, to_gpu ? loan->memory : loan->on_gpu,
                     loan->bytes,
                     to_gpu ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost) == cudaSuccess);
#else
    (void)loan, (void)to_gpu;
#endif
}

static double value_of(const loan_t *loan, const double *values, int i, int j, int k)
{
    return values[i + loan->shape[0] * (j + loan->shape[1] * k)];
}

void lender_put(const lender_t *lender, int number, const double *values)
{
    const sundog_host_array *array = &lender->arrays[number];
    const loan_t *loan = &lender->loans[number];
    fill_elements(array, loan, IN_A_HALO);
    FOR_EACH_POINT (i, j, k, loan->begin, loan->end) {
        void *to = point(array, loan, i, j, k);
        double value = value_of(loan, values, i, j, k);
        if (array->type == SUNDOG_F64)
            *(double *)to = value;
        else if (array->type == SUNDOG_F32)
            *(float *)to = (float)value;
        else
            *(int32_t *)to = (int32_t)value;
    }
    copy_with_gpu(loan, true);
}

void lender_check(const lender_t *lender, int number, const double *values)
{
    const sundog_host_array *array = &lender->arrays[number];
    loan_t loan = lender->loans[number];
    copy_with_gpu(&loan, false);
    FOR_EACH_POINT (i, j, k, loan.begin, loan.end) {
        const void *from = point(array, &loan, i, j, k);
        double wanted = value_of(&loan, values, i, j, k);
        double found = array->type == SUNDOG_F64   ? *(const double *)from
                       : array->type == SUNDOG_F32 ? (double)*(const float *)from
                                                   : (double)*(const int32_t *)from;
        bool same =
            isnan(wanted) ? isnan(found) : wanted == found && signbit(wanted) == signbit(found);
        if (!same)
            fprintf(stderr, "%s(%d, %d, %d) is %.17g, not %.17g\n", array->field, i, j, k, found,
                    wanted);
        CHECK(same);
    }
    char *copy = malloc(loan.bytes);
    CHECK(copy);
    loan.memory = memcpy(copy, loan.memory, loan.bytes);
    fill_elements(array, &loan, IN_A_GAP);
    for (size_t n = 0; n < loan.bytes; n++)
        CHECK(copy[n] == IN_A_GAP);
    free(copy);
}
