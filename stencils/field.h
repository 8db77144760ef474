/* Fields, and their boundary rules, which say what a read past an edge of the grid gives. */
#ifndef SUNDOG_STENCILS_FIELD_H
#define SUNDOG_STENCILS_FIELD_H

#include "stencils/domain.h"
#include "sundog.h"
#include "support/error.h"

typedef enum { RULE_NONE, RULE_CONSTANT, RULE_CLAMP, RULE_MIRROR, RULE_NEGATED_MIRROR } rule_kind_t;

typedef struct rule {
    rule_kind_t kind;
    double value;   /* for RULE_CONSTANT, already in the field's type; otherwise 0 */
    int parameters; /* of that value; see expr_t */
} rule_t;

enum { SIDE_LOW, SIDE_HIGH };

enum { MOST_EXTRA_DIMS = 3 };

typedef struct extra_dim {
    const char *name;
    int size;
    bool of_neighbours; /* its indices are the slots of this neighbourhood of a mesh */
    int neighbourhood;
} extra_dim_t;

/* A field with extra dimensions, such as tracers or neighbours, is a field array. Its components
 * are plain fields, one for each combination of indices, and have consecutive numbers with the last
 * dimension fastest. */
typedef struct field_array {
    const char *name;
    int first, count;
    int axis_count;
    extra_dim_t axes[MOST_EXTRA_DIMS];
} field_array_t;

typedef struct field {
    const char *name; /* such as "t" or "q[2]"; those of temporaries need not be unique */
    sundog_type type;
    axes_t axes;
    bool temporary;   /* a `temp`, or made by the compiler: no point is read before it is written */
    bool saved_input; /* a temporary that saves an input of a `let` or an `if` */
    rule_t rules[AXIS_COUNT][2];
    const field_array_t *field_array; /* or NULL */
    bool from_mesh;                   /* it starts as the mesh's variable of its name */
    location_t declared;
    const struct field *packs; /* if this is the packed copy of a table, its first component */
} field_t;

static inline int type_size(sundog_type type)
{
    return type == SUNDOG_F64 ? 8 : 4;
}

/* How many entries a lookup in the field has to choose from. */
int field_entries(const domain_t *domain, const field_t *field);

const char *type_name(sundog_type type);

/* The value that an element of this type holds after `value` is stored in it. */
double type_round(sundog_type type, double value);

double element_load(sundog_type type, const void *data, int64_t position);
void element_store(sundog_type type, void *data, int64_t position, double value);

/* Where an index along one axis leads, through periodicity or the field's rules. */
typedef struct landing {
    enum { LANDS_ON_POINT, LANDS_ON_CONSTANT, LANDS_NOWHERE } kind;
    int index;    /* the point; or, with LANDS_NOWHERE, the index past the edge that has no rule */
    bool negated; /* the point's value changes sign, and is then rounded to the field's type */
    double value; /* the constant, with any change of sign made */
    int parameters; /* of its rule */
} landing_t;

landing_t field_land(const domain_t *domain, const field_t *field, int axis, int index);

bool field_same_rules(const field_t *a, const field_t *b);

#endif
