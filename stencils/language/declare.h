/* Declarations give the program its parameters, domain, fields, boundary rules and lists of points.
 * declare.c takes them kind by kind, so their order in the text does not matter. */
#ifndef SUNDOG_STENCILS_LANGUAGE_DECLARE_H
#define SUNDOG_STENCILS_LANGUAGE_DECLARE_H

#include "stencils/language/lower.h"
#include "stencils/language/names.h"

/* All that the front end does differently on each kind of domain. declare.c has the table. */
typedef struct domain_syntax {
    const char *axes;           /* the built-in ones, for messages */
    const char *reduction_hint; /* what else a reduction can run along */

    /* Refuses i, j, k or a location, if it cannot be sliced, shifted or used as an index. */
    void (*require_axis)(checker_t *checker, location_t at, int axis);
    /* Completes the axes in the brackets of a field. NULL if they need nothing more. */
    axes_t (*field_axes)(checker_t *checker, const ast_t *name, axes_t listed, int_list_t extra);
    /* Advice for an unknown name that the domain could supply, or NULL. It may be NULL itself. */
    const char *(*name_advice)(const char *name);
    void (*add_to_signature)(checker_t *checker);
} domain_syntax_t;

const domain_syntax_t *domain_syntax(const checker_t *checker);

/* Refuses an axis of any sort that cannot be sliced, shifted or used as an index. */
void require_axis(checker_t *checker, location_t at, int axis);

/* Refuses any but i, j and k, with a message that ends "cannot `use`". */
void require_plain_axis(checker_t *checker, const ast_t *slice, const char *use);

/* ---- lower/fields.c and lower/rules.c ---- */

/* Gives the domain a last face along each axis where some field or temp needs one. */
void declare_faces(checker_t *checker);

/* These two also serve the temps in a block. */
void declare_fields(checker_t *checker, const ast_t *node);
void declare_boundary(checker_t *checker, const ast_t *node);

/* The phase that writes the rules which are expressions into the reads; see boundary_formulas.c. */
void expand_boundary_formulas(checker_t *checker, lowered_list_t statements);

/* ---- declare.c ---- */

/* The declaration of a kind that a program has at most one of, or NULL. */
ast_t *find_single(checker_t *checker, ast_kind_t kind, const char *word);

void declare_description(checker_t *checker, const ast_t *node);

/* Adds the entry "`kind``name`" to the model signature. */
void signature_add(checker_t *checker, const char *kind, const char *name, const char *value);

/* ---- declare_mesh.c ---- */

extern const domain_syntax_t MESH_SYNTAX;

/* If the program has a `mesh` line, makes its domain the mesh and adds the built-in names. */
void mesh_add_names(checker_t *checker, names_t *names);

void declare_mesh(checker_t *checker, const ast_t *node);
void declare_chain(checker_t *checker, const ast_t *node);

/* ---- points_declare.c, points_table.c and points_place.c ---- */

void declare_points(checker_t *checker, const ast_t *node);
void read_points(checker_t *checker, point_list_t *list, const source_t *source);

/* The declaration of the list that a node names. */
const ast_t *find_points(checker_t *checker, const ast_t *node);

/* Gives the forms that a list can have on the program's domain, and returns their number. */
enum { MOST_POINT_FORMS = 2 };
int point_forms(const checker_t *checker, point_form_t forms[MOST_POINT_FORMS]);

/* The numbers of a point are its position and then its columns, such as "i, j, k, size". The first
 * one or two are horizontal. */
int point_horizontal_count(const point_list_t *list);
int point_number_count(const checker_t *checker, const point_list_t *list);
const char *point_number_name(const checker_t *checker, const point_list_t *list, int number);
const char *point_number_names(checker_t *checker, const point_list_t *list);

/* Checks a point and adds it. `places` says where each number is written. The name may be empty. */
void add_point(checker_t *checker, point_list_t *list, const char *name, const double *numbers,
               const location_t *places);

/* After the last point: finds the cells of those given by coordinates, and adds any weights. */
void place_points(checker_t *checker, point_list_t *list);

/* ---- points_between.c ---- */

/* The value of a record, interpolated along the axes on which the list has fractions. */
const expr_t *interpolate_at_points(checker_t *checker, const ast_t *node, const point_list_t *list,
                                    const expr_t *value);

/* The grid points that have a share in the list's points; the list itself if those are whole. */
const point_list_t *spread_points(checker_t *checker, point_list_t *list, bool along_k);

/* What an assignment stores at such a grid point, where its target was `old`. */
const expr_t *weigh_at_points(checker_t *checker, const ast_t *node, const point_list_t *list,
                              const expr_t *value, const expr_t *old);

#endif
