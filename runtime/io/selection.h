/* Which values of a netCDF variable fill a field. A request such as "u,time=3,lon=i" names the
 * variable, and may fix some of its dimensions. The others are matched to the field's axes by their
 * CF attributes, names, lengths and order. docs/files.md gives the rules. */
#ifndef SUNDOG_RUNTIME_IO_SELECTION_H
#define SUNDOG_RUNTIME_IO_SELECTION_H

#include "runtime/io/files.h"

/* An attribute by which an output's coordinate names the program's axis, where its meaning would
 * lead to another. */
#define OWN_AXIS "sundog_axis"

/* A dimension of the variable. It runs along an axis of the field, or stands at an index. */
typedef struct choice {
    const char *name;
    int dimension;
    size_t length, index;
    int axis;
    int meaning;               /* the axis that it stands for by its attributes or its name */
    bool settled;              /* its part has been decided */
    bool reversed, overridden; /* the request turns it round, or goes against its meaning */
} choice_t;

typedef struct selection {
    const char *name; /* of the variable */
    int variable;
    LIST(choice_t) choices;
    number_list_t missing; /* values that the request calls missing */
    bool as_stored;        /* it is not to be aligned */

    /* By axis: index n of the field is index orders[axis][n] of the file. NULL if they are the
     * same.
     */
    const int *orders[MOST_DIMENSIONS];

    /* Once `after` steps have passed, forcing moves on along `records` every `every` steps. */
    int64_t every, after;
    bool cyclic;
    choice_t *records;
    size_t first_record;
} selection_t;

/* For a file that is `exact`, the whole request is the variable's name. */
bool selection_make(selection_t *selection, arena_t *arena, const input_file_t *file,
                    const char *request, const ncvar_t *stored);

/* Such as "variable 'u' of 'winds.nc'". */
const char *selection_in_words(arena_t *arena, const selection_t *selection,
                               const input_file_t *file);

/* The dimension that runs along an axis of the field, or NULL. */
choice_t *choice_along(const selection_t *selection, int axis);

/* The meaning, for a field, of a dimension whose coordinate variable has these attributes. */
int selection_recognise(const ncvar_t *stored, const char *name, const attributes_t *attributes);

/* The record for the step that follows `steps` steps, counted on past the end if it is cyclic. */
int64_t selection_record(const selection_t *selection, int64_t steps);

/* The last step that there is a record for. */
int64_t selection_last_step(const selection_t *selection);

/* Moves the selection to the record for the step that follows `steps` steps. */
void selection_move(selection_t *selection, int64_t steps);

#endif
