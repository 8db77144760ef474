/* The coordinates of the fields in a file of --output or --write. Along each of its axes a field
 * has, in this order of choice:
 *
 *   1. the coordinate that its `describe` statement names;
 *   2. that of the input that it was read from, or that it is computed from without a shift;
 *   3. a field of the program that is described as a coordinate (coordinate_fields.h);
 *   4. that of another input, by preference one at the centres of the cells;
 *   5. the indices of the axis.
 *
 * Auxiliary coordinates, the grid mapping and cell measures are chosen likewise, among those that
 * fit the field's dimensions. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_COORDINATES_H
#define SUNDOG_RUNTIME_IO_OUTPUT_COORDINATES_H

#include "runtime/io/input/graph_writer.h"
#include "runtime/io/input/inputs.h"

typedef struct file_coordinates file_coordinates_t;

/* Collective, and needs the writer threads to be idle. Takes out of `fields` the coordinates that
 * never change, which have no time and are written with the header. Adds those that do change and
 * that others refer to. The indices of axes serve as coordinates only if `numbered`. The result is
 * NULL on all ranks but 0. */
file_coordinates_t *coordinates_choose(arena_t *arena, const inputs_t *inputs, ncvar_list_t *fields,
                                       bool numbered);

/* Collective. The same change to `fields` for a file that is continued: it follows what the file
 * has, which an earlier release may have written. Fails if its fields lie elsewhere than the run's.
 */
bool coordinates_follow(arena_t *arena, const inputs_t *inputs, ncvar_list_t *fields,
                        const char *path);

/* Writes the coordinates to a new file, and defines the variables with theirs and with their own
 * attributes. Each is one of the chosen fields, but may have another name or type, and is cropped.
 * `leading` is a dimension that comes before their own, or -1. Returns their ids. */
int *coordinates_define_fields(const file_coordinates_t *coordinates, ncfile_t *file, int leading,
                               const ncvar_list_t *variables, crop_t crop);

#endif
