/* The fields of a program that are coordinates of others. `describe` makes them so: by naming them
 * in an attribute such as `coordinates` or `bounds`, or by giving them the attributes of one, such
 * as the units "degrees_east". */
#ifndef SUNDOG_RUNTIME_IO_INPUT_COORDINATE_FIELDS_H
#define SUNDOG_RUNTIME_IO_INPUT_COORDINATE_FIELDS_H

#include "runtime/engine.h"
#include "runtime/io/ncvar.h"
#include "runtime/machine/context.h"

/* Whether an attribute of some field names this one as a coordinate, or as a part of one. */
bool coordinate_field_is_named(const ncvar_t *stored);

/* Whether its own attributes make it the coordinate of its one axis, or the longitude or latitude
 * of a curvilinear grid. */
bool coordinate_field_is_implied(const ncvar_t *stored);

/* If `init` gives a field by a formula of one index, and nothing else writes it: its values along
 * that dimension. Otherwise NULL. They are known before `init` runs, so inputs can be aligned. */
double *coordinate_field_foresee(arena_t *arena, program_t *program, const ncvar_t *stored,
                                 const dimension_t *along);

/* Collective. Gives rank 0 all the values of a field, in the order of its dimensions. */
double *coordinate_field_gather(arena_t *arena, sundog_context *context, engine_t *engine,
                                const ncvar_t *stored);

/* Whether `init` scales or offsets the field by a number, as one does to convert its units. */
bool field_is_converted(program_t *program, const ncvar_t *stored);

/* `places` has a number for each field whose points are known, and -1 for the others. This passes
 * them on to the fields that are computed from those with no shift, or swapped with them. */
void fields_trace_places(program_t *program, int *places);

#endif
