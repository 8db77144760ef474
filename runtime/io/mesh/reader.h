/* What the readers of the formats of mesh files share: attributes, coordinates, and
 * tables in either orientation. Private to this folder. */
#ifndef SUNDOG_RUNTIME_IO_MESH_READER_H
#define SUNDOG_RUNTIME_IO_MESH_READER_H

#include "mesh/derive.h"
#include "support/error.h"

typedef struct mesh_reader {
    arena_t *arena, *scratch;
    mesh_t *mesh;
    text_t *warnings;
    int file;
    const char *topology; /* the name of the UGRID mesh that the user chose, or NULL */
    int ugrid;            /* the variable that describes that, or -1 */
    bool slots_first;     /* the order of a table's dimensions where nothing else tells it */
    bool in_radians;      /* the vertices were, and so are other angles that state no units */
    const char *dimensions[LOCATION_COUNT]; /* of each kind of element, as far as they are known */
} mesh_reader_t;

/* -1 if there is none. Beware that netCDF takes -1 for NC_GLOBAL. */
int reader_variable(const mesh_reader_t *reader, const char *name);

/* Fails unless netCDF's status, from reading that variable, is good. */
bool reader_check(const mesh_reader_t *reader, const char *name, int status);

/* The first array of a location tells how many elements it has, and the others must agree. */
bool reader_count(const mesh_reader_t *reader, const char *name, element_kind_t kind,
                  size_t length);

/* Empty if there is none. */
const char *reader_units(const mesh_reader_t *reader, const char *name);
char *reader_text(const mesh_reader_t *reader, int variable, const char *attribute);
double reader_number(const mesh_reader_t *reader, int variable, const char *attribute,
                     double otherwise);

/* One number for each element, or NULL. */
double *reader_values(mesh_reader_t *reader, arena_t *arena, const char *name, element_kind_t kind);

/* Vertices must have coordinates, which also give their count. For the others they are optional.
 * Angles without units are in radians, or if `degrees`, in those. */
bool reader_coordinates(mesh_reader_t *reader, element_kind_t kind, const char *x, const char *y,
                        bool degrees);

/* `first` is the number that the file gives its first element. */
bool reader_table(mesh_reader_t *reader, const char *name, element_kind_t from, element_kind_t to,
                  double first);

/* An entry of a table. One that cannot be an index becomes INT_MAX, which is later refused. */
int reader_index(double value, double first, double fill);

/* ---- rows.c ---- */

/* A whole variable, decoded, in the scratch arena. Its short dimension, if it has one, is a row. */
typedef struct rows {
    double *values;
    size_t count, width;
} rows_t;

bool reader_rows(const mesh_reader_t *reader, const char *name, rows_t *rows);

/* Brings the mesh's coordinates from the units of that variable to its own. The vertices come
 * first: theirs tell whether it is planar. */
bool reader_convert_units(mesh_reader_t *reader, element_kind_t kind, const char *name);

/* Drops the centres of the cells, with a warning, if the file's writer did not fill them in. */
void reader_check_centres(const mesh_reader_t *reader, const char *name);

/* ---- The formats that are not in read.c ---- */

bool esmf_read(mesh_reader_t *reader);
bool scrip_read(mesh_reader_t *reader);
bool bounds_are_present(const mesh_reader_t *reader);
bool bounds_read(mesh_reader_t *reader);

/* The first gives the variable that describes a mesh of two dimensions, or -1. It fails if there
 * are several and the user has not chosen one. */
bool ugrid_find_topology(const mesh_reader_t *reader, int *topology);
bool ugrid_read(mesh_reader_t *reader);

#endif
