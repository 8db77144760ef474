/* The connectivity of an unstructured mesh, as a program uses it to find neighbours.
 *
 * A neighbourhood is a table that gives each element of one location some elements of another, in
 * numbered slots. A path is a sequence of slots, and is to a mesh what a shift is to a grid. Paths
 * form a trie, and are numbered as they are first needed; path 0 stays at the element itself. */
#ifndef SUNDOG_STENCILS_CONNECTIVITY_H
#define SUNDOG_STENCILS_CONNECTIVITY_H

#include "mesh/mesh.h"
#include "stencils/dag.h"

enum { MOST_SLOTS = 32 };

typedef struct neighbourhood {
    const char *name;
    int from, to;
    table_t table;
} neighbourhood_t;

typedef struct path {
    int before; /* the path without its last step */
    int neighbourhood, slot;
    int start, length; /* a location, and the number of steps */
    int first_child, next_sibling;
} path_t;

typedef struct connectivity {
    arena_t *arena;
    const mesh_t *mesh;
    LIST(neighbourhood_t) neighbourhoods;
    LIST(path_t) paths;
} connectivity_t;

/* The first neighbourhoods are the mesh's own tables. */
static inline int mesh_table_number(int from, int to)
{
    return from * LOCATION_COUNT + to;
}

/* Makes a domain that of the mesh. Its locations are numbered as in mesh/mesh.h. */
void connectivity_create(arena_t *arena, const mesh_t *mesh, domain_t *domain);

/* Adds the distinct elements at the end of a chain of locations. The element that it starts from is
 * left out, or is the first if `with_centre`. Its direct neighbours come next. Gives the new
 * number, or -1 past MOST_SLOTS. */
int connectivity_add_chain(connectivity_t *connectivity, const char *name, const int *locations,
                           int count, bool with_centre);

int path_extend(connectivity_t *connectivity, int path, int neighbourhood, int slot);

/* The location that a path other than 0 ends on. */
int path_end(const connectivity_t *connectivity, int path);

/* Whether they go through the same neighbourhoods, by whatever slots. */
bool paths_are_alike(const connectivity_t *connectivity, int first, int second);

/* The longest path that both begin with. */
int path_common(const connectivity_t *connectivity, int first, int second);

/* For each term of a DAG, the longest path that all its leaves begin with. A grid has only 0. */
int *paths_of_terms(arena_t *arena, const connectivity_t *connectivity, const dag_t *dag);

/* The table of its last step, as a hand-written stage sees it. All zero for path 0. */
sundog_array path_table(const connectivity_t *connectivity, int path);

/* The element that a path leads to, or NO_NEIGHBOUR. */
int path_follow(const connectivity_t *connectivity, int path, int element);

/* Such as "[edges_of_cell][cells_of_edge]", in the order in which they are written after a name. */
const char *path_spelling(arena_t *arena, const connectivity_t *connectivity, int path);

/* The element's own number in the mesh. */
const expr_t *expr_element(expr_pool_t *pool, int location);

/* Whether there is an element at the end of a path. What is read where there is none is undefined,
 * so a program's reads stand under this condition. */
const expr_t *expr_exists(expr_pool_t *pool, int path);

/* The expression's value at the end of a path, unfolded. Leaves on other locations stay. */
const expr_t *expr_follow(expr_pool_t *pool, const expr_t *root, int path);

/* The reverse, for an expression all of whose paths begin with this one. */
const expr_t *expr_unfollow(expr_pool_t *pool, const expr_t *root, int path);

#endif
