/* A collection is one variable in one or more netCDF files, as a single run of records. A path with
 * wildcards stands for the files that it matches, in the order of their times, or else of their
 * names. All are looked at when the collection is opened, so that a fault shows before the first
 * step. After that only one is open at a time.
 *
 * Each rank has its own collection and gets its own results. One thread at a time may use it. */
#ifndef SUNDOG_RUNTIME_IO_COLLECTION_COLLECTION_H
#define SUNDOG_RUNTIME_IO_COLLECTION_COLLECTION_H

#include "runtime/io/collection/record_times.h"

typedef struct collection_file {
    const char *path;
    record_times_t times;
    int first, count; /* its records among those of all the files */
} collection_file_t;

/* By axis, as in selection_t. */
typedef struct orders {
    const int *along[MOST_DIMENSIONS];
} orders_t;

typedef struct collection {
    /* The caller fills in these, and they must last. */
    const char *path, *request;
    ncvar_t stored;
    time_units_t run; /* its calendar is also that of dates that name none */
    bool by_names;    /* files whose times cannot be put in one order go by their names */

    arena_t arena;
    bool is_pattern;
    LIST(collection_file_t) files;
    const orders_t *orders; /* for each file, once it has been aligned; or NULL */
    const char *variable, *dimension;
    pacing_t pacing;

    /* The request's range leaves `count` records, which are numbered from 0. An index leaves all,
     * and is the `first_record`. */
    int begin, stride, count, first_record;
    record_times_t times;
    double spacing;   /* the median of the intervals between those; 0 if there are none */
    int usual_length; /* the median number of records in a file */

    /* The file that is open, with the request's selection from it. It stays so between records, as
     * netCDF leaks some memory at each opening. */
    int entered;
    input_file_t file;
    selection_t selection;
} collection_t;

/* Even if this fails, it is to be left, and its arena freed. */
bool collection_open(collection_t *collection);

/* These open one of the files, and close whichever is open. Neither leaves netCDF locked. */
bool collection_enter(collection_t *collection, int file);
void collection_leave(collection_t *collection);

/* Fills this rank's subdomain with a record. The fields are those of `stored`. */
bool collection_fill(collection_t *collection, int record, engine_t *engine);

const collection_file_t *collection_file_of(const collection_t *collection, int record);

/* Whether the time from a record to the next is such that a whole file seems to be missing. */
bool collection_lacks_file_after(const collection_t *collection, int record);

/* Such as "variable 'u' of 'winds.nc'", with the file of this record. */
const char *collection_in_words(arena_t *arena, const collection_t *collection, int record);

/* Such as "2001-03-01 in 'winds.nc'". */
const char *collection_record_in_words(arena_t *arena, const collection_t *collection, int record);

/* ---- For collection.c ---- */

/* Puts the files in order, numbers their records, and gives the times of all of them. */
bool collection_join_files(collection_t *collection, record_times_t *times);

/* Gives the records of a yearly climatology the dates of one year, if they lack those. */
void collection_date_climatology(collection_t *collection);

#endif
