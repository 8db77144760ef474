#include "stencils/language/neighbours.h"

#include <math.h>
#include <string.h>

#include "stencils/language/lower.h"

enum { LONGEST_PATH = 32 };

const neighbourhood_t *axis_neighbourhood(const checker_t *checker, int axis)
{
    if (axis < FIRST_EXTRA || !checker->extra[axis - FIRST_EXTRA].of_neighbours)
        return NULL;
    return &checker->domain->connectivity->neighbourhoods
                .items[checker->extra[axis - FIRST_EXTRA].neighbourhood];
}

void require_whole_table(checker_t *checker, location_t at, const neighbourhood_t *around)
{
    if (around && around->table.overflow)
        refuse(checker, at, "'%s' cannot be used on this mesh: %s", around->name,
               around->table.overflow);
}

axes_t neighbourhood_axes(const checker_t *checker)
{
    axes_t axes = 0;
    for (int n = 0; n < checker->extra_count; n++)
        axes |= (axes_t)checker->extra[n].of_neighbours << (FIRST_EXTRA + n);
    return axes;
}

/* ---- Paths with open slots ---- */

static int step_along(checker_t *checker, int path, int axis, int slot)
{
    return path_extend(checker->domain->connectivity, path,
                       checker->extra[axis - FIRST_EXTRA].neighbourhood, slot);
}

/* The path with the binding's slots. Their axes are taken out of `open`. */
static int bind_path(checker_t *checker, int path, const binding_t *binding, axes_t *open)
{
    if (!path)
        return 0;
    connectivity_t *connectivity = checker->domain->connectivity;
    path_t last = connectivity->paths.items[path];
    FOR_EACH_AXIS (axis, last.slot == ANY_SLOT ? binding->axes & neighbourhood_axes(checker) : 0) {
        if (checker->extra[axis - FIRST_EXTRA].neighbourhood == last.neighbourhood) {
            last.slot = binding->index[axis - FIRST_EXTRA];
            *open &= ~(1U << axis);
        }
    }
    return path_extend(connectivity, bind_path(checker, last.before, binding, open),
                       last.neighbourhood, last.slot);
}

static bool may_be_empty(const connectivity_t *connectivity, int path)
{
    for (; path; path = connectivity->paths.items[path].before) {
        const path_t *last = &connectivity->paths.items[path];
        unsigned gaps = connectivity->neighbourhoods.items[last->neighbourhood].table.gaps;
        if (last->slot == ANY_SLOT ? gaps : gaps >> last->slot & 1)
            return true;
    }
    return false;
}

const expr_t *neighbours_bind(checker_t *checker, const expr_t *leaf, const binding_t *binding)
{
    expr_t bound = *leaf;
    bound.path = bind_path(checker, leaf->path, binding, &bound.axes);
    if (leaf->op == OP_INSIDE && !may_be_empty(checker->domain->connectivity, bound.path))
        return expr_constant(checker->pool, 1);
    return expr_leaf(checker->pool, bound);
}

/* `yes` where the path, whose open slots are those of `axes`, leads to an element. */
static const expr_t *where_exists(checker_t *checker, int path, axes_t axes, const expr_t *yes,
                                  const expr_t *no)
{
    if (!may_be_empty(checker->domain->connectivity, path))
        return yes;
    expr_t test = *expr_exists(checker->pool, path);
    test.axes |= axes;
    return AS_WRITTEN(checker, OP_SELECT, expr_leaf(checker->pool, test), yes, no);
}

/* ---- Moving to the neighbours ---- */

typedef struct move {
    checker_t *checker;
    location_t at;
    int axis;
    axes_t staying; /* leaves that have one of these axes stay where they are */
    axes_t needed;  /* and so do those that have none of these */
} move_t;

static const expr_t *move_leaf(const expr_t *leaf, void *data)
{
    const move_t *move = data;
    checker_t *checker = move->checker;
    if (axes_location(leaf->axes) != axis_neighbourhood(checker, move->axis)->to ||
        leaf->axes & move->staying || !(leaf->axes & move->needed))
        return leaf;
    if (checker->domain->connectivity->paths.items[leaf->path].length == LONGEST_PATH)
        refuse(checker, move->at,
               "this reads more than the limit of %d neighbours away; store a part of it in a temp",
               LONGEST_PATH);
    expr_t moved = *expr_follow(checker->pool, leaf, step_along(checker, 0, move->axis, ANY_SLOT));
    moved.axes |= 1U << move->axis;
    return expr_leaf(checker->pool, moved);
}

static const expr_t *move_all(move_t move, const expr_t *value)
{
    return checker_rewrite(move.checker, move.at, value, move_leaf, &move);
}

const expr_t *neighbours_read(checker_t *checker, location_t at, const expr_t *value, int axis)
{
    const neighbourhood_t *around = axis_neighbourhood(checker, axis);
    const expr_t *moved = move_all((move_t){checker, at, axis, 1U << axis, AXES_I}, value);
    if (moved != value)
        return where_exists(checker, step_along(checker, 0, axis, ANY_SLOT), 1U << axis, moved,
                            expr_constant(checker->pool, NAN));
    if (!axes_have(value->axes, axis) && value->axes & AXES_LOCATIONS)
        refuse(checker, at, "this is on %s, but '%s' leads to %s",
               kind_plural(axes_location(value->axes)), around->name, kind_plural(around->to));
    return value;
}

/* Where a neighbourhood stays on one location, a plain name is the element's own value. */
static const expr_t *move_implied(move_t move, const expr_t *value)
{
    const neighbourhood_t *around = axis_neighbourhood(move.checker, move.axis);
    move.needed = around->from == around->to ? move.needed : AXES_I;
    return move_all(move, value);
}

const expr_t *neighbours_store(checker_t *checker, location_t at, const expr_t *target,
                               const expr_t *value)
{
    axes_t slots = target->axes & neighbourhood_axes(checker);
    if (!slots)
        return value;
    const field_array_t *field_array = checker_field(checker, target->symbol)->field_array;
    int axes[MOST_EXTRA_DIMS], count = 0, path = 0;
    for (int place = 0; place < field_array->axis_count; place++) {
        int axis = field_array_axis(checker, field_array, place);
        if (axes_have(slots, axis))
            path = step_along(checker, path, axes[count++] = axis, ANY_SLOT);
    }
    for (axes_t outer = slots; count--; outer &= ~(1U << axes[count]))
        value = move_implied((move_t){checker, at, axes[count], outer, slots & ~outer}, value);
    return where_exists(checker, path, slots, value, expr_constant(checker->pool, 0));
}

/* Whether a value is a product or a quotient with this read above the line. */
static bool has_factor(const expr_t *value, const expr_t *read)
{
    for (; value->op == OP_MULTIPLY || value->op == OP_DIVIDE; value = value->operands[0])
        if (value->op == OP_MULTIPLY && value->operands[1] == read)
            return true;
    return value == read;
}

/* As in sum(h, cells_of_cell) or sum(w * h, cells_of_cell), which look like sums of the neighbours.
 * Weights may well be divided by an element's own area. */
static void check_own_values(checker_t *checker, const ast_t *node, const expr_t *value, int axis)
{
    const neighbourhood_t *around = axis_neighbourhood(checker, axis);
    const expr_t *own = NULL;
    expr_list_t leaves = checker_leaves(checker, node->at, value);
    FOR_EACH (leaf, leaves) {
        if (axes_have((*leaf)->axes, axis) && (*leaf)->path)
            return;
        if ((*leaf)->op == OP_READ && axes_location((*leaf)->axes) == (int)around->to &&
            !((*leaf)->axes & neighbourhood_axes(checker)) &&
            (!axes_have(value->axes, axis) || has_factor(value, *leaf)))
            own = *leaf;
    }
    if (!own)
        return;
    refuse(checker, node->items.items[1]->at,
           "this reads no neighbour, but only each element's own '%s'. For the neighbours' values, "
           "add the subscript [%s]. If its own is meant, take it out, as in %s * sum(1, %s)",
           use_site_of(checker, own)->name->name, around->name,
           use_site_of(checker, own)->name->name, around->name);
}

const expr_t *neighbours_reduce(checker_t *checker, const ast_t *node, const expr_t *value,
                                int axis)
{
    expr_pool_t *pool = checker->pool;
    const neighbourhood_t *around = axis_neighbourhood(checker, axis);
    int weights = node->items.count - 2;
    if (weights && weights != around->table.width)
        refuse(checker, node->at, "'%s' has %s on this mesh, but this gives %s", around->name,
               counted(checker, around->table.width, "slot"), counted(checker, weights, "weight"));
    value = move_implied((move_t){checker, node->at, axis, neighbourhood_axes(checker), 0}, value);
    if (around->from == around->to)
        check_own_values(checker, node, value, axis);
    const expr_t *nothing = expr_constant(pool, reduction_of_nothing(node->reduction)),
                 *total = NULL;
    FOR_EACH_BINDING (binding, checker, 1U << axis) {
        int slot = binding.index[axis - FIRST_EXTRA];
        const expr_t *term = extra_dims_fix(checker, node->at, value, axis, slot);
        if (weights)
            term = AS_WRITTEN(checker, OP_MULTIPLY,
                              lower_expression(checker, node->items.items[2 + slot]), term);
        if (total)
            term = AS_WRITTEN(checker, reduction_operation(node->reduction), total, term);
        total = where_exists(checker, step_along(checker, 0, axis, slot), 0, term,
                             total ? total : nothing);
    }

    /* Also a sum of constants belongs to the elements that it starts from. */
    total = total ? total : nothing;
    if (total->axes & location_axes(around->from) & AXES_LOCATIONS)
        return total;
    const expr_t *everywhere = AS_WRITTEN(checker, OP_GREATER_EQUAL,
                                          expr_element(pool, around->from), expr_constant(pool, 0));
    return AS_WRITTEN(checker, OP_SELECT, everywhere, total, total);
}

int neighbours_of_access(checker_t *checker, location_t at, const lowered_t *lowered, int number,
                         int *location)
{
    const sundog_stage *stage = lowered->call.stage;
    const sundog_access *access = &stage->accesses[number];
    const field_t *field = checker_field(checker, lowered->call.fields[number]);
    connectivity_t *connectivity = checker->domain->connectivity;
    *location = axes_location(field->axes);
    if (connectivity && (access->before[AXIS_I] || access->before[AXIS_J] ||
                         access->after[AXIS_I] || access->after[AXIS_J]))
        refuse(checker, at,
               "the hand-written stage '%s' reads along i or j in '%s', but on a mesh it must name "
               "a neighbourhood instead",
               stage->name, field->name);
    if (!access->neighbours)
        return 0;
    for (int n = 0; connectivity && n < connectivity->neighbourhoods.count; n++) {
        const neighbourhood_t *around = &connectivity->neighbourhoods.items[n];
        if (!strcmp(around->name, access->neighbours) && around->to == *location) {
            require_whole_table(checker, at, around);
            *location = around->from;
            return path_extend(connectivity, 0, n, 0);
        }
    }
    refuse(checker, at,
           "the hand-written stage '%s' reads '%s' through '%s', but the program has no such "
           "neighbourhood that leads to where that field is",
           stage->name, field->name, access->neighbours);
}

/* ---- Mixed locations ---- */

static const char *leaf_in_words(checker_t *checker, const expr_t *leaf)
{
    if (leaf->op != OP_READ)
        return "a part of this";
    return checker_format(
        checker, "'%s%s'", use_site_of(checker, leaf)->name->name,
        path_spelling(&checker->arena, checker->domain->connectivity, leaf->path));
}

/* A leaf that is on none of these locations; a read if there is one. */
static const expr_t *find_off_location(checker_t *checker, location_t at, const expr_t *value,
                                       axes_t axes)
{
    const expr_t *found = NULL;
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (leaf, leaves)
        if ((*leaf)->axes & AXES_LOCATIONS & ~axes && (!found || found->op != OP_READ))
            found = *leaf;
    return found;
}

void require_one_location(checker_t *checker, location_t at, const expr_t *value,
                          const char *subject, axes_t axes)
{
    axes_t locations = value ? value->axes & AXES_LOCATIONS : 0;
    if (!(locations & (subject ? ~axes : locations - 1)))
        return;
    if (!subject) {
        const expr_t *first = find_off_location(checker, at, value, 0);
        subject = leaf_in_words(checker, first);
        axes = first->axes;
    }
    const expr_t *off_location = find_off_location(checker, at, value, axes);
    int here = axes_location(axes), there = axes_location(off_location->axes);
    const char *advice = "Reduce it to one number, with sum, minval or maxval";
    if (here >= 0) {
        const char *between =
            checker->domain->connectivity->neighbourhoods.items[mesh_table_number(here, there)]
                .name;
        advice = checker_format(checker, "Take it from the neighbours, as in sum(f, %s) or f[%s=0]",
                                between, between);
    }
    const char *message = checker_format(
        checker, "%s is on %s, but %s is on %s. %s", leaf_in_words(checker, off_location),
        kind_plural(there), subject, here < 0 ? "no location" : kind_plural(here), advice);
    refuse_leaf(checker, at, off_location, message);
}
