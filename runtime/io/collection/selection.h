/* Which values of a netCDF variable fill a field. A request such as "u,time=3,lon=10:20" names the
 * variable, and may fix or narrow some of its dimensions. The others are matched to the field's
 * axes by their CF attributes, names, lengths and order. docs/files.md gives the rules. */
#ifndef SUNDOG_RUNTIME_IO_COLLECTION_SELECTION_H
#define SUNDOG_RUNTIME_IO_COLLECTION_SELECTION_H

#include "runtime/io/files.h"
#include "support/calendar.h"
#include "support/slice.h"

/* An attribute by which an output's coordinate names the program's axis, where its meaning would
 * lead to another. */
#define OWN_AXIS "sundog_axis"

/* A dimension of the variable. It runs along an axis of the field, or stands at an index. */
typedef struct choice {
    const char *name;
    int dimension;
    size_t file_length;
    slice_t slice;
    size_t index, length; /* what the slice leaves: the first index, and how many */
    int axis;
    int meaning;               /* the axis that it stands for by its attributes or its name */
    bool settled;              /* its part has been decided */
    bool reversed, overridden; /* the request turns it round, or goes against its meaning */

    /* Models often leave out the faces at the ends of an axis. The first value is then that of face
     * `lead`. On a periodic axis, it `wraps`: face 0 has the last value. */
    enum { STAGGER_UNKNOWN, STAGGER_BEFORE, STAGGER_AFTER, STAGGER_INNER, STAGGER_ALL } stagger;
    int lead;
    bool wraps;
} choice_t;

/* When forcing moves on to another record: every so many steps, or by the records' dates. */
typedef struct pacing {
    int64_t every;
    bool by_date, linear, cyclic;
    int64_t after;    /* steps, before which it does not start */
    duration_t gap;   /* the longest between two records, if the request says; or else {0} */
    duration_t cycle; /* likewise, the length of a cycle */
} pacing_t;

static inline bool pacing_forces(const pacing_t *pacing)
{
    return pacing->every || pacing->by_date;
}

typedef struct selection {
    const char *name;  /* of the variable, as the request has it */
    const char *group; /* its full path, or NULL for the root */
    int variable;
    LIST(choice_t) choices;
    number_list_t missing; /* values that the request calls missing */
    bool as_stored;        /* it is not to be aligned */
    bool truncates;        /* fractions may be dropped for an i32 field */

    /* By axis: index n of the field is index orders[axis][n] of what the choice leaves, with any
     * lead. NULL if they are the same. */
    const int *orders[MOST_DIMENSIONS];

    /* Forcing, and a variable in several files, run along a dimension of records. Its slice counts
     * over all the files, and is left to the collection. NULL if the file is one record. */
    pacing_t pacing;
    choice_t *records;
} selection_t;

/* For a file that is `exact`, the whole request is the variable's name. */
bool selection_make(selection_t *selection, arena_t *arena, const input_file_t *file,
                    const char *request, const ncvar_t *stored);

/* The same for one of several files. */
bool selection_make_part(selection_t *selection, arena_t *arena, const input_file_t *file,
                         const char *request, const ncvar_t *stored);

/* The netCDF id of the variable's group, which differs at each opening of the file. */
int selection_group(const selection_t *selection, const input_file_t *file);

/* Such as "variable 'u' of 'winds.nc'". */
const char *selection_in_words(arena_t *arena, const selection_t *selection, const char *path);

/* The dimension that runs along an axis of the field, or NULL. */
choice_t *choice_along(const selection_t *selection, int axis);

/* The meaning, for a field, of a dimension whose coordinate variable has these attributes. */
int selection_recognise(const ncvar_t *stored, const char *name, const attributes_t *attributes);

#endif
