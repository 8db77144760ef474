/* Choosing the dimensions that a field has in a file; see coordinate_choice.h. */
#include <string.h>

#include "runtime/io/cf/line.h"
#include "runtime/io/cf/staggering.h"
#include "runtime/io/input/sites.h"
#include "runtime/io/output/coordinate_choice.h"
#include "support/units.h"

node_t *chooser_node(const chooser_t *chooser, const char *name)
{
    FOR_EACH (node, chooser->nodes)
        if (strcmp(node->stored.name, name) == 0)
            return node;
    return NULL;
}

attributes_t chooser_descriptions(const chooser_t *chooser, const node_t *node)
{
    return ncvar_descriptions(chooser->arena, chooser->inputs->program, node->stored.name);
}

cf_dimension_t *chooser_counterpart(const cf_variable_t *variable, const dimension_t *own)
{
    FOR_EACH (dimension, variable->dimensions)
        if (strcmp((*dimension)->own_name, own->name) == 0)
            return *dimension;
    return NULL;
}

/* ---- The inputs' dimensions ---- */

/* Whether an input has any coordinate along one of its dimensions that is more than its indices. */
static bool is_located(const site_t *site, const cf_dimension_t *dimension)
{
    FOR_EACH (reference, site->variable.references)
        if (cf_dimension_along(reference->variable, dimension->axis))
            return true;
    return dimension->coordinate && !line_is_index(dimension->coordinate);
}

const site_t *chooser_lender(const chooser_t *chooser, axes_t axes, lends_t lends, const void *wish)
{
    const site_t *best = NULL;
    int least = 4;
    FOR_EACH (site, chooser->inputs->atlas.sites) {
        int doubts = 2 * site->apart + site_seems_staggered(site, axes);
        if (site->path[0] && doubts < least && lends(site, wish)) {
            best = site;
            least = doubts;
        }
    }
    return best;
}

static bool lends_dimension(const site_t *site, const void *own)
{
    const cf_dimension_t *dimension = chooser_counterpart(&site->variable, own);
    return dimension && is_located(site, dimension);
}

static bool lends_indices(const site_t *site, const void *own)
{
    const cf_dimension_t *dimension = chooser_counterpart(&site->variable, own);
    return dimension && dimension->coordinate;
}

/* Another dimension of the same file is another set of points, so it lends nothing. */
static cf_dimension_t *borrow_dimension(const chooser_t *chooser, const node_t *node,
                                        const dimension_t *own)
{
    const site_t *lender = chooser_lender(chooser, 1U << own->axis, lends_dimension, own);
    cf_dimension_t *dimension = lender ? chooser_counterpart(&lender->variable, own) : NULL;
    if (dimension && !dimension->coordinate)
        lender = chooser_lender(chooser, AXES_HORIZONTAL, lends_dimension, own);
    dimension = lender ? chooser_counterpart(&lender->variable, own) : NULL;
    const cf_dimension_t *read =
        node->site ? chooser_counterpart(&node->site->variable, own) : NULL;
    bool other = dimension && read && strcmp(lender->path, node->site->path) == 0 &&
                 strcmp(dimension->name, read->name) != 0;
    return other ? NULL : dimension;
}

/* Without any coordinate, CDO cannot tell which axes a field has. Faces lie between the indices. */
static cf_variable_t *number(arena_t *arena, cf_dimension_t *dimension)
{
    static const char *const letters[] = {"X", "Y", "Z"};
    cf_variable_t *indices = ARENA_NEW(arena, cf_variable_t, 1);
    indices->name = dimension->name;
    indices->type = dimension->on_faces ? NC_DOUBLE : NC_INT;
    indices->values = ARENA_NEW(arena, double, dimension->size);
    for (int n = 0; n < dimension->size; n++)
        indices->values[n] = n - 0.5 * dimension->on_faces;
    LIST_PUSH(arena, indices->dimensions, dimension);
    attributes_set_text(arena, &indices->attributes, "axis", letters[dimension->axis]);
    return indices;
}

static cf_dimension_t *plain_dimension(chooser_t *chooser, const ncvar_t *stored,
                                       const dimension_t *own)
{
    FOR_EACH (plain, chooser->plain)
        if (strcmp((*plain)->name, own->name) == 0)
            return *plain;
    cf_dimension_t *dimension = dimension_to_graph(chooser->arena, stored, own);
    if (chooser->numbered && own->axis < AXIS_COUNT && dimension_is_free(stored, own))
        dimension->coordinate = number(chooser->arena, dimension);
    LIST_PUSH(chooser->arena, chooser->plain, dimension);
    return dimension;
}

/* ---- The program's own coordinates ---- */

static bool is_line(const node_t *node, const dimension_t *own)
{
    cf_dimension_t *dimension = &(cf_dimension_t){.size = own->size};
    return node->values && node->stored.dimension_count == 1 &&
           strcmp(node->stored.dimensions[0].name, own->name) == 0 &&
           dimension_is_free(&node->stored, own) &&
           cf_is_monotonic(
               &(cf_variable_t){.dimensions = {&dimension, 1, 1}, .values = node->values});
}

cf_variable_t *chooser_fit(const chooser_t *chooser, cf_variable_t *constant,
                           const cf_variable_t *user)
{
    if (!constant->values || cf_fits(constant, user))
        return constant;
    cf_variable_t copy = {constant->name, constant->type, constant->attributes,
                          .values = constant->values};
    FOR_EACH (dimension, constant->dimensions) {
        cf_dimension_t *own =
            chooser_counterpart(user, &(dimension_t){.name = (*dimension)->own_name});
        LIST_PUSH(chooser->arena, copy.dimensions, own ? own : *dimension);
    }
    return arena_copy(chooser->arena, &copy, sizeof(copy));
}

/* Whether an input has a coordinate with the values of one of the program's. */
static bool is_twin(const cf_variable_t *read, const cf_variable_t *computed, int *order)
{
    bool same =
        read &&
        strcmp(read->dimensions.items[0]->own_name, computed->dimensions.items[0]->own_name) == 0 &&
        line_compare(read, computed, &(int_list_t){0}, order) == RELATION_SAME &&
        line_factor(read, computed) == line_factor(computed, read);
    for (int n = 0; same && n < (int)cf_count(computed); n++)
        same = order[n] == n;
    return same;
}

/* The dimension of which a field is the coordinate variable. Where an input has the same points, it
 * is the input's dimension, so that the file has one grid and not two. */
static cf_dimension_t *own_dimension(chooser_t *chooser, node_t *node)
{
    if (node->dimension)
        return node->dimension;
    cf_dimension_t *dimension =
        dimension_to_graph(chooser->arena, &node->stored, &node->stored.dimensions[0]);
    cf_variable_t shape = {.name = node->stored.name,
                           .attributes = chooser_descriptions(chooser, node),
                           .dimensions = {&dimension, 1, 1},
                           .values = node->values};
    int *order = ARENA_NEW(chooser->arena, int, dimension->size);
    dimension->name = node->stored.name;
    FOR_EACH (read, chooser->inputs->atlas.dimensions)
        if (!dimension->coordinate && is_twin((*read)->coordinate, &shape, order) &&
            substitute_for(&chooser->substitutes, (*read)->coordinate) == (*read)->coordinate)
            dimension = *read;
    node->dimension = dimension;
    cf_variable_t *variable =
        chooser_fit(chooser, chooser_place(chooser, node, &shape, false), &shape);
    if (!dimension->coordinate) {
        dimension->coordinate = variable;
        return dimension;
    }
    LIST_PUSH(chooser->arena, chooser->substitutes, {dimension->coordinate, variable});
    FOR_EACH (reference, dimension->coordinate->references)
        if (!cf_referred(variable, reference->attribute) &&
            word_is_among(reference->attribute, "bounds"))
            LIST_PUSH(chooser->arena, variable->references, *reference);
    return dimension;
}

static cf_dimension_t *named_dimension(chooser_t *chooser, const node_t *node,
                                       const dimension_t *own)
{
    attributes_t described = chooser_descriptions(chooser, node);
    char *rest = arena_format(chooser->arena, "%s", attributes_text(&described, "coordinates"));
    for (const char *name; (name = strsep(&rest, " ,"));) {
        node_t *named = chooser_node(chooser, name);
        if (named && is_line(named, own))
            return own_dimension(chooser, named);
        FOR_EACH (read, chooser->inputs->atlas.dimensions)
            if (!named && strcmp((*read)->name, name) == 0 &&
                strcmp((*read)->own_name, own->name) == 0)
                return *read;
    }
    return NULL;
}

cf_dimension_t *chooser_dimension(chooser_t *chooser, node_t *node, const dimension_t *own)
{
    cf_dimension_t *dimension = named_dimension(chooser, node, own);
    if (dimension)
        return dimension;
    if (is_line(node, own))
        return own_dimension(chooser, node);
    if (node->site && lends_dimension(node->site, own))
        return chooser_counterpart(&node->site->variable, own);
    FOR_EACH (other, chooser->nodes)
        if (other->implied && is_line(other, own))
            return own_dimension(chooser, other);
    dimension = borrow_dimension(chooser, node, own);
    if (dimension)
        return dimension;
    const site_t *lender = node->site && lends_indices(node->site, own)
                               ? node->site
                               : chooser_lender(chooser, 1U << own->axis, lends_indices, own);
    return lender && (lender == node->site || !lends_dimension(lender, own))
               ? chooser_counterpart(&lender->variable, own)
               : plain_dimension(chooser, &node->stored, own);
}
