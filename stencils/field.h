/* Fields, and their boundary rules, which say what a read past an edge of the grid gives. */
#ifndef SUNDOG_STENCILS_FIELD_H
#define SUNDOG_STENCILS_FIELD_H

#include "stencils/domain.h"
#include "sundog.h"
#include "support/error.h"

typedef enum rule_kind {
    RULE_NONE,
    RULE_CONSTANT,
    RULE_FORMULA, /* the front end has written it into every read that needs it */
    RULE_CLAMP,
    RULE_MIRROR,
    /* The seams are edges along j that are joined to themselves. Each reflects j as a mirror does,
     * and also leads to another i. */
    RULE_FOLD,      /* reverses i */
    RULE_CELL_FOLD, /* the same, about the middle of a cell in the last row */
    RULE_POLE       /* goes half way round along i */
} rule_kind_t;

typedef struct rule {
    rule_kind_t kind;
    bool negated;   /* a mirror or a seam changes the sign */
    double value;   /* for RULE_CONSTANT, already in the field's type; otherwise 0 */
    int parameters; /* of that value; see expr_t */

    /* For RULE_FORMULA: the value as written, which only the front end may look at, and a digest of
     * its declaration. */
    const struct expr *formula;
    uint64_t digest;
} rule_t;

static inline bool rule_is_seam(rule_t rule)
{
    return rule.kind >= RULE_FOLD;
}

/* As the language spells it. Checkpoints hold this text in the model signature. */
const char *rule_in_words(arena_t *arena, rule_t rule);

bool rule_equals(rule_t a, rule_t b);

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
    bool hidden; /* it lasts from step to step, but is Sundog's own, such as the sum for a mean */
} field_t;

/* Whether the user knows it by its name. */
static inline bool field_is_declared(const field_t *field)
{
    return !field->temporary && !field->hidden;
}

static inline bool field_has_seam(const field_t *field)
{
    return rule_is_seam(field->rules[AXIS_J][SIDE_LOW]) ||
           rule_is_seam(field->rules[AXIS_J][SIDE_HIGH]);
}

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

/* What seams do to i: it becomes `shift - i` if `reversed`, or else `shift + i`. */
typedef struct seam_map {
    bool reversed;
    int shift;
} seam_map_t;

static inline bool seam_map_moves(seam_map_t map)
{
    return map.reversed || map.shift;
}

/* Where an index goes; and where some go, which on a periodic axis may still have to wrap. */
int seam_map_index(const domain_t *domain, seam_map_t map, int index);
range_t seam_map_range(seam_map_t map, range_t range);

/* Where an index along one axis leads, through periodicity or the field's rules. */
typedef struct landing {
    enum { LANDS_ON_POINT, LANDS_ON_CONSTANT, LANDS_NOWHERE } kind;
    int index;      /* the point; or else the index past the edge that has a constant or no rule */
    bool negated;   /* the point's value changes sign, and is then rounded to the field's type */
    double value;   /* the constant, with any change of sign made; 0 for a formula */
    int parameters; /* of its rule */
    seam_map_t across; /* the point is in another column, if a seam lies on the way */
} landing_t;

landing_t field_land(const domain_t *domain, const field_t *field, int axis, int index);

/* The axes along which a read at this offset from some point of the region needs a rule. */
axes_t field_passes_edge(const domain_t *domain, const field_t *field, const int offset[AXIS_COUNT],
                         region_t region);

bool field_same_rules(const field_t *a, const field_t *b);

#endif
