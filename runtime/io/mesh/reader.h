/* What the readers of ICON's, MPAS's and UGRID's mesh files share: attributes, coordinates, and
 * tables in either orientation. Private to this folder. */
#ifndef SUNDOG_RUNTIME_IO_MESH_READER_H
#define SUNDOG_RUNTIME_IO_MESH_READER_H

#include "mesh/mesh.h"

typedef struct mesh_reader {
    arena_t *arena, *scratch;
    mesh_t *mesh;
    text_t *warnings;
    int file;
    const char *topology; /* the name of the UGRID mesh that the user chose, or NULL */
    bool slots_first;     /* the order of a table's dimensions where nothing else tells it */
    const char *dimensions[LOCATION_COUNT]; /* of each kind of element, as far as they are known */
} mesh_reader_t;

/* -1 if there is none. Beware that netCDF takes -1 for NC_GLOBAL. */
int reader_variable(const mesh_reader_t *reader, const char *name);

/* Empty if there is none. */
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

/* In ugrid.c. The first gives the variable that describes a mesh of two dimensions, or -1. It
 * fails if there are several and the user has not chosen one. */
bool ugrid_find_topology(const mesh_reader_t *reader, int *topology);
bool ugrid_read(mesh_reader_t *reader, int topology);

#endif
