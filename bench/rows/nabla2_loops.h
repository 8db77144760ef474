/* ICON's nabla2 as a model has it: one loop nest for each operator, with geometric factors that
 * are worked out beforehand. This is compiled at run time for a CPU, as kernels are, and by nvcc.
 */
#ifndef SUNDOG_BENCH_ROWS_NABLA2_LOOPS_H
#define SUNDOG_BENCH_ROWS_NABLA2_LOOPS_H

#include <stddef.h>

#ifdef __CUDACC__
#define NABLA2_EXTERN extern "C"
#define NABLA2_FUNCTION __device__ __forceinline__
#define NABLA2_UNROLL _Pragma("unroll")
#else
#define NABLA2_EXTERN extern
#define NABLA2_FUNCTION static inline __attribute__((always_inline, unused))
#define NABLA2_UNROLL _Pragma("GCC unroll 6")
#endif

enum { NABLA2_DIV, NABLA2_ROT, NABLA2_LAP, NABLA2_OPERATORS };

/* A result at each element is a sum of neighbours times factors. The two arrays hold one slot after
 * another; an empty slot has a factor of 0. The Laplacian has two cells and then two vertices. */
typedef struct nabla2_operator {
    int count, slots;
    int *neighbours;
    double *factors, *result;
} nabla2_operator_t;

typedef struct nabla2 {
    int levels;
    double *v;
    nabla2_operator_t operators[NABLA2_OPERATORS];
} nabla2_t;

/* Launches the three kernels on the benchmark's stream. */
NABLA2_EXTERN void nabla2_on_gpu(const nabla2_t *loops, int by_columns);

/* `by_columns` makes the level the fastest index, as in MPAS; otherwise it is the slowest. */
NABLA2_FUNCTION size_t nabla2_place(const nabla2_t *loops, int which, int by_columns, int element,
                                    int level)
{
    return by_columns ? (size_t)element * (size_t)loops->levels + (size_t)level
                      : (size_t)level * (size_t)loops->operators[which].count + (size_t)element;
}

NABLA2_FUNCTION void nabla2_point(const nabla2_t *loops, int which, int by_columns, int element,
                                  int level)
{
    const nabla2_operator_t *own = &loops->operators[which];
    double sum = 0;
    if (which == NABLA2_LAP) {
        NABLA2_UNROLL
        for (int source = NABLA2_DIV; source <= NABLA2_ROT; source++) {
            const double *values = loops->operators[source].result;
            const int *pair = own->neighbours + 2 * source * own->count + element;
            sum += (values[nabla2_place(loops, source, by_columns, pair[own->count], level)] -
                    values[nabla2_place(loops, source, by_columns, pair[0], level)]) *
                   own->factors[source * own->count + element];
        }
    } else {
        int slots = which == NABLA2_DIV ? 3 : 6;
        NABLA2_UNROLL
        for (int slot = 0; slot < slots; slot++) {
            int edge = own->neighbours[slot * own->count + element];
            sum += loops->v[nabla2_place(loops, NABLA2_LAP, by_columns, edge, level)] *
                   own->factors[slot * own->count + element];
        }
    }
    own->result[nabla2_place(loops, which, by_columns, element, level)] = sum;
}

#endif
