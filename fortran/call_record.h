/* The C side of the Fortran type sundog_call, which is what a translated routine calls.
 *
 * A record collects the arguments of one call. Its procedures are pure in Fortran, and their caller
 * knows nothing of Sundog, so there is nobody to give a status to: unlike the rest of the library,
 * these functions print warnings, and end the process after an error. */
#ifndef SUNDOG_FORTRAN_CALL_RECORD_H
#define SUNDOG_FORTRAN_CALL_RECORD_H

#include <stdatomic.h>

#include "sundog.h"

enum { MOST_RANK = 6, NAME_ROOM = 128 };

/* Fortran's types, as in sundog_layouts.F90. The first three are those of sundog_type. */
typedef enum {
    ELEMENT_F64,
    ELEMENT_F32,
    ELEMENT_I32,
    ELEMENT_LOGICAL,
    ELEMENT_BOOL,
    ELEMENT_I64
} element_t;

/* A Fortran array, in its own order of dimensions; see sundog_layouts.F90. */
typedef struct layout {
    char *data;
    element_t element;
    int rank, size[MOST_RANK];
    ptrdiff_t stride[MOST_RANK]; /* in bytes */
} layout_t;

typedef struct argument {
    enum { ARGUMENT_PARAM, ARGUMENT_SCALAR, ARGUMENT_ARRAY } kind;
    char name[NAME_ROOM];
    double value;
    layout_t layout;
    int place[MOST_RANK], first[MOST_RANK]; /* of each dimension in a sundog_call_array */
    layout_t widened;                       /* what Sundog gets in place of one-byte logicals */
    layout_t saved; /* in a check: the values before the call, and then the translation's */
} argument_t;

/* What the process keeps of a routine. */
typedef struct known_routine {
    struct known_routine *next;
    char *name, *text;
    size_t name_length, text_length;
    atomic_flag warned;
    int64_t checked_calls;
} known_routine_t;

typedef struct call_record {
    known_routine_t *routine;
    argument_t *arguments;
    int count, capacity;
    bool wants_original, is_checked;
} call_record_t;

/* ---- Elements, numbered in Fortran's order ---- */

int64_t layout_count(const layout_t *layout);
char *layout_at(const layout_t *layout, int64_t number);
int element_bytes(element_t element);
double element_get(element_t element, const char *address);
void element_set(element_t element, char *address, double value);

/* A copy without gaps, whose data the caller frees. */
layout_t layout_copy(const layout_t *layout, element_t element);

/* ---- Checks against the original. Only one thread at a time is in one. ---- */

void check_begin(call_record_t *call);

/* After the translation has run: keeps its results, and puts back what the original is to see. */
void check_turn(call_record_t *call);

/* `original` has what the original left in that argument. */
void check_result(const call_record_t *call, const argument_t *argument, const layout_t *original,
                  double tolerance);
void check_end(void);

/* ---- Errors ---- */

_Noreturn void call_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* As realloc, but never NULL. */
void *call_allocate(void *memory, size_t bytes);

#endif
