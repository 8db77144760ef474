/* The names, numbers and addresses of generated code, which all back ends share. Each function
 * returns a piece of C in the generator's arena. Addresses are those of the current point, whose
 * indices the surrounding code keeps in the variables i, j and k. */
#ifndef SUNDOG_STENCILS_GENERATOR_NAMES_H
#define SUNDOG_STENCILS_GENERATOR_NAMES_H

#include "stencils/generator/back_end.h"

/* A piece of code, and a line that is added to the function. Both need a `generator` in scope. */
#define FORMAT(...) arena_format(generator->code.arena, __VA_ARGS__)
#define EMIT(...) text_line(&generator->code, __VA_ARGS__)

/* A comment with the user's lines that the kernel came from. */
void add_comment(generator_t *generator);

void close_blocks(generator_t *generator, int depth);

/* The C name of a field's array, and the type of its elements. */
const char *array_name(const generator_t *generator, int field);
const char *element_name(const generator_t *generator, int field);

/* The same for what may be a reuse buffer, given a read of it or the value that it stores. */
const char *value_element(const generator_t *generator, int field, const expr_t *value);

/* The array that is argument number `place`. `pointee` has `const` if the kernel only reads it. */
typedef struct array_argument {
    const char *pointee, *name;
} array_argument_t;
array_argument_t array_argument(const generator_t *generator, int place);

const char *reduction_name(const generator_t *generator, int number);

/* Such as phi_0_im1_jp2 for phi[i-1, j+2]. */
const char *read_name(const generator_t *generator, const expr_t *read);

/* " + 3", " - 3", or nothing for 0. */
const char *plus(const generator_t *generator, int64_t offset);

const char *real_literal(const generator_t *generator, double value, bool single);

/* The levels of the kernel's domain, even if the kernel itself has no axis k. */
int level_count(const generator_t *generator);

/* Whether the field is one of the kernel's column temporaries. Its buffer holds doubles, for
 * `variant.columns` columns of every level, and the variable `column` picks the current one. */
bool is_column(const generator_t *generator, int field);

/* Of a sweep's column temporaries, those that are carried keep one level, and the others all. */
bool is_carried(const generator_t *generator, int field);
int whole_column_count(const generator_t *generator);

/* Whether it has an array as large as the kernel's points. */
bool is_in_memory(const generator_t *generator, int field);

const int64_t *strides_of(const generator_t *generator, int field);

/* A stride, an end of the range of an OP_INSIDE, and an end of the fast region plus `shift`. Each
 * is a number, or in a kernel that is compiled ahead of time may be an argument. */
const char *stride_code(const generator_t *generator, int field, int axis);
const char *test_bound(const generator_t *generator, const expr_t *test, int side);
const char *fast_bound(const generator_t *generator, int axis, int side, int shift);

/* On a mesh, the variable that holds the index of the element at the end of a path. */
const char *element_index(const generator_t *generator, int path);

/* The position of the point (i, j, k) in a field's array, with 0 for indices not in `along`. */
const char *position_code(const generator_t *generator, int field, axes_t along);

/* The element that a read loads on one of these levels; it stays within the array. */
const char *element_code(const generator_t *generator, const expr_t *read, range_t levels);

/* The element at (i, j + row, k). */
const char *target_code(const generator_t *generator, int field, int row);

/* The address, for a prefetch, of the row that a read will come to so many rows and levels on. */
const char *address_ahead(const generator_t *generator, const expr_t *read, int rows, int levels);

#endif
