/* The body of a loop nest: its loads and arithmetic, as straight-line C. The DAG of the stored
 * values is written in topological order, and a term that is used twice becomes a variable. On a
 * CPU, whatever varies along the generator's lane axis is a vector. */
#ifndef SUNDOG_STENCILS_GENERATOR_BODY_H
#define SUNDOG_STENCILS_GENERATOR_BODY_H

#include "stencils/generator/names.h"

typedef struct body {
    generator_t *generator;
    store_list_t stores; /* a "field" below 0 takes a double */
    range_t levels;      /* that k may be on */
    range_t rows;        /* to compute, as offsets from j */
    branching_t branching;
    bool in_row;         /* all lanes are within the row, so loads from host arrays need no mask */
    bool is_scalar_code; /* see scalar_code_t */
    bool quick_division; /* see device/division.h; the code has a variable `unusual` */

    /* If not NULL, gives the code for a read that needs no load from its array, or else NULL. */
    const char *(*loaded)(const struct body *body, const expr_t *read);
    const void *data;
} body_t;

/* One row of a loop nest, with the variant's branching. */
body_t body_of(generator_t *generator, const loop_nest_t *nest);

/* Adds the code for the point (i, j, k). Returns the value of store s in row r, as an element of
 * its array, at [r * the count of stores + s]. These are variables or constants. */
const char **body_values(const body_t *body);

/* Adds a block that sets the variable `unusual` where the guard fails in one of the rows. On a CPU
 * that is a mask. */
void body_check_guard(const body_t *body, const expr_t *guard);

/* The DAG of one row of a nest, and that of all the rows of a body. */
dag_t nest_dag(const generator_t *generator, const loop_nest_t *nest);
dag_t body_dag(const body_t *body);

/* Opens the loop over all levels of a nest, in its order. `step` is how a rising k advances. */
void open_levels(generator_t *generator, const loop_nest_t *nest, const char *step);

/* A key that tells apart the rows or planes that reads touch, by their shift along `axis`. */
static inline int read_key(const expr_t *read, int axis)
{
    return read->symbol * 64 + (read->offset[axis] & 63);
}

typedef LIST(const expr_t *) read_list_t;

/* For each field in memory, its leading read: the first to touch a point as j rises and k moves in
 * `direction`, and so the one that misses the cache. `certain` leaves out those in branches. */
read_list_t body_leading_reads(const body_t *body, int direction, bool certain);

/* What is worth a prefetch: the certain leading reads, with those of a guard or NULL. */
read_list_t body_wanted_reads(const body_t *body, const expr_t *guard, int direction);

/* Whether the list has this very read; and whether it has any read of this field. */
bool reads_include(const read_list_t *reads, const expr_t *read);
bool reads_have(const read_list_t *reads, int field);

void reads_declare_positions(generator_t *generator, const read_list_t *reads);

/* The code for the level at which a loop of so many turns starts; see sd_opaque. */
const char *first_level(const generator_t *generator, int level, int turns);

#endif
