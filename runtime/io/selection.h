/* Which values of a netCDF variable fill a field. A request such as "u,time=3,lon=i" names the
 * variable, and may fix some of its dimensions. The others are matched to the field's axes by their
 * CF attributes, names, lengths and order. docs/files.md gives the rules. */
#ifndef SUNDOG_RUNTIME_IO_SELECTION_H
#define SUNDOG_RUNTIME_IO_SELECTION_H

#include "runtime/io/files.h"

enum { AXIS_NONE = -1 };

/* A dimension of the variable. It runs along an axis of the field, or stands at an index. */
typedef struct choice {
    const char *name;
    int dimension;
    size_t length, index;
    int axis;
    bool settled; /* its part has been decided */
} choice_t;

typedef struct selection {
    const char *name; /* of the variable */
    int variable;
    LIST(choice_t) choices;

    /* Once `after` steps have passed, forcing moves on along `records` every `every` steps. */
    int64_t every, after;
    bool cyclic;
    choice_t *records;
    size_t first_record;
} selection_t;

/* For a file that is `exact`, the whole request is the variable's name. */
bool selection_make(selection_t *selection, arena_t *arena, const input_file_t *file,
                    const char *request, const ncvar_t *stored);

/* The last step that there is a record for. */
int64_t selection_last_step(const selection_t *selection);

/* Moves the selection to the record for the step that follows `steps` steps. */
void selection_move(selection_t *selection, int64_t steps);

#endif
