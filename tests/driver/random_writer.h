/* What the parts of the random-program generator share.
 *
 * The text is written from left to right. The writer knows just enough about the names in scope and
 * the place it has reached to keep to what the language accepts there. No C expression draws twice
 * in an unspecified order, so that a seed means the same under every compiler. */
#ifndef SUNDOG_TESTS_DRIVER_RANDOM_WRITER_H
#define SUNDOG_TESTS_DRIVER_RANDOM_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "tests/driver/random_program.h"

/* A set of axes has a bit for each. */
enum { AXIS_K = 2, AXES_IJ = 3, AXES_K = 4 };
enum { SCALAR_COUNT = 2, MOST_NAMES = 32, ANY_DISTANCE = 1000, LONGEST_AXIS = 1100 };

/* What an expression reads. Sets of fields have the bit of each field's position in `names`. */
typedef struct reads {
    unsigned axes;
    uint32_t fields, fields_sideways; /* all, and those shifted along i or j */
    int extent[3][2]; /* towards each edge that has no rule; -ANY_DISTANCE if it never matters */
    bool pinned;      /* a temp that is written only at the points of the block */
} reads_t;

typedef struct name {
    char text[16];
    bool is_let;
    int type; /* 0 for f64, 1 for f32, 2 for i32 */
    reads_t reads;
} name_t;

/* Where a statement stands. */
typedef struct place {
    int depth;
    bool left_out[3][LONGEST_AXIS]; /* the indices that are not in the region */
    bool in_region, masked, in_sweep;
    unsigned mask_axes;
    uint32_t swept;    /* the fields that the sweep may write */
    uint32_t changing; /* if not 0, neither these fields nor scalars are read */
} place_t;

typedef struct writer {
    uint64_t state;
    random_family_t family; /* all but the general one have short shifts, and few functions */
    FILE *out, *declarations;
    int axis_count, size[3];
    unsigned axes, periodic;
    bool mostly_f32;          /* or few statements would compute in f32 */
    name_t names[MOST_NAMES]; /* in scope; the declared fields come first */
    int name_count, field_count;
    int serial;          /* for new names */
    int statements_left; /* before blocks stop nesting */
} writer_t;

/* From 0 to count - 1, by SplitMix64. */
static inline int draw(writer_t *writer, int count)
{
    uint64_t z = writer->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (int)((z ^ z >> 31) % (uint64_t)count);
}

static inline bool one_in(writer_t *writer, int count)
{
    return draw(writer, count) == 0;
}

#define DRAW_FROM(writer, array) (array)[draw(writer, sizeof(array) / sizeof((array)[0]))]
#define EMIT(writer, ...) fprintf((writer)->out, __VA_ARGS__)

/* The points between the region and one edge of an axis; -1 if the region has no index of it. */
static inline int room_to_edge(const writer_t *writer, const place_t *place, int axis, int side)
{
    int size = writer->size[axis];
    for (int room = 0; room < size; room++) {
        if (!place->left_out[axis][side ? size - 1 - room : room])
            return room;
    }
    return -1;
}

typedef enum { FOR_STATEMENT, FOR_LET } purpose_t;

/* Writes an expression that varies along no more than `axes`. */
reads_t write_expression(writer_t *writer, const place_t *place, unsigned axes, purpose_t purpose);
reads_t write_condition(writer_t *writer, const place_t *place, unsigned axes);
void write_reduction(writer_t *writer, const place_t *place);

/* Writes a pattern with a term of up to `depth` operations in place of each '@'. */
reads_t write_form(writer_t *writer, const place_t *place, unsigned axes, int depth,
                   const char *pattern);

/* Writes a read of a field or temp, with a shift if one turns up that is allowed here. */
void write_shifted_name(writer_t *writer, const place_t *place, const name_t *name);

/* Writes `KEYWORD NAME[AXES]: TYPE` and the rules, and brings the name into scope. */
const name_t *write_declaration(writer_t *writer, const char *keyword, unsigned axes, int indent);

/* Writes `on SLICES`, and narrows the place to them. */
void write_region(writer_t *writer, place_t *place);

/* Writes `{`, `count` statements and `}`. */
void write_block(writer_t *writer, place_t place, int count);

/* For the families that reach optimisations: the sizes of the grid, and the step's block. */
void family_draw_sizes(writer_t *writer);
void family_write_step(writer_t *writer);
void driven_write_step(writer_t *writer);

/* Writes an update of a field, perhaps with a temp or a swap. A temp stays in scope. */
void write_time_block_part(writer_t *writer);

/* All of a program of the families with extra dimensions. */
void extra_dims_write_program(writer_t *writer, test_case_t *test);

/* The same for the families of grids, solvers and spellings. */
void grids_write_program(writer_t *writer, test_case_t *test);
void solvers_write_program(writer_t *writer, test_case_t *test);
void spellings_write_program(writer_t *writer, test_case_t *test);

#endif
