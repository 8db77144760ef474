#include "stencils/connectivity.h"

/* ---- Neighbourhoods ---- */

static int add_neighbourhood(connectivity_t *connectivity, const char *name, int from, int to,
                             table_t table)
{
    LIST_PUSH(connectivity->arena, connectivity->neighbourhoods, {name, from, to, table});
    return connectivity->neighbourhoods.count - 1;
}

void connectivity_create(arena_t *arena, const mesh_t *mesh, domain_t *domain)
{
    connectivity_t *connectivity = domain->connectivity = ARENA_NEW(arena, connectivity_t, 1);
    *connectivity = (connectivity_t){.arena = arena, .mesh = mesh};
    LIST_PUSH(arena, connectivity->paths, {0});
    domain->kind = DOMAIN_MESH;
    domain->axes |= AXES_HORIZONTAL;
    domain->indirect = AXES_HORIZONTAL;
    domain->size[AXIS_I] = domain->size[AXIS_J] = 1;
    for (int from = 0; from < LOCATION_COUNT; from++) {
        domain->locations[from] =
            (domain_location_t){kind_singular(from), kind_plural(from), {mesh->count[from], 1}};
        domain->size[AXIS_I] = max_int(domain->size[AXIS_I], mesh->count[from]);
        for (int to = 0; to < LOCATION_COUNT; to++)
            add_neighbourhood(connectivity,
                              arena_format(arena, "%s_of_%s", kind_plural(to), kind_singular(from)),
                              from, to, mesh->tables[from][to]);
    }
}

/* Has room for one too many, so that a chain can tell that it is too wide. */
typedef struct element_set {
    int count;
    int elements[MOST_SLOTS + 2];
} element_set_t;

static bool set_has(const element_set_t *set, int element)
{
    for (int n = 0; n < set->count; n++)
        if (set->elements[n] == element)
            return true;
    return false;
}

static void set_add(element_set_t *set, int element)
{
    if (element != NO_NEIGHBOUR && set->count < COUNT_OF(set->elements) && !set_has(set, element))
        set->elements[set->count++] = element;
}

static element_set_t chain_from(const mesh_t *mesh, const int *locations, int count,
                                bool with_centre, int element)
{
    element_set_t reached = {1, {element}};
    for (int n = 1; n < count && reached.count < COUNT_OF(reached.elements); n++) {
        const table_t *table = &mesh->tables[locations[n - 1]][locations[n]];
        element_set_t next = {0};
        for (int from = 0; from < reached.count; from++)
            for (int slot = 0; slot < table->width; slot++)
                set_add(&next, table_row(table, reached.elements[from])[slot]);
        reached = next;
    }
    if (reached.count == COUNT_OF(reached.elements))
        return reached;
    const table_t *direct = &mesh->tables[locations[0]][locations[count - 1]];
    element_set_t ordered = {with_centre, {element}};
    for (int slot = 0; slot < direct->width; slot++)
        if (set_has(&reached, table_row(direct, element)[slot]))
            set_add(&ordered, table_row(direct, element)[slot]);
    for (int n = 0; n < reached.count; n++)
        if (reached.elements[n] != element || locations[0] != locations[count - 1])
            set_add(&ordered, reached.elements[n]);
    return ordered;
}

int connectivity_add_chain(connectivity_t *connectivity, const char *name, const int *locations,
                           int count, bool with_centre)
{
    const mesh_t *mesh = connectivity->mesh;
    int from = locations[0], to = locations[count - 1];
    if (count == 2 && !with_centre)
        return add_neighbourhood(connectivity, name, from, to, mesh->tables[from][to]);
    table_t table = {.width = 1};
    for (int element = 0; element < mesh->count[from] && table.width <= MOST_SLOTS; element++)
        table.width =
            max_int(table.width, chain_from(mesh, locations, count, with_centre, element).count);
    if (table.width > MOST_SLOTS)
        return -1;
    int *entry = table.entries =
        ARENA_NEW(connectivity->arena, int, (size_t)mesh->count[from] * (size_t)table.width);
    for (int element = 0; element < mesh->count[from]; element++) {
        element_set_t set = chain_from(mesh, locations, count, with_centre, element);
        for (int slot = 0; slot < table.width; slot++)
            *entry++ = slot < set.count ? set.elements[slot] : NO_NEIGHBOUR;
        table.gaps |= (unsigned)(UINT64_MAX << set.count);
    }
    return add_neighbourhood(connectivity, name, from, to, table);
}

/* ---- Paths ---- */

int path_extend(connectivity_t *connectivity, int path, int neighbourhood, int slot)
{
    const path_t *paths = connectivity->paths.items;
    for (int child = paths[path].first_child; child; child = paths[child].next_sibling)
        if (paths[child].neighbourhood == neighbourhood && paths[child].slot == slot)
            return child;
    LIST_PUSH(
        connectivity->arena, connectivity->paths,
        {.before = path,
         .neighbourhood = neighbourhood,
         .slot = slot,
         .start = path ? paths[path].start : connectivity->neighbourhoods.items[neighbourhood].from,
         .length = paths[path].length + 1,
         .next_sibling = paths[path].first_child});
    return connectivity->paths.items[path].first_child = connectivity->paths.count - 1;
}

/* `path` with its beginning `old` replaced. */
static int path_rebase(connectivity_t *connectivity, int path, int old, int new)
{
    if (path == old)
        return new;
    path_t last = connectivity->paths.items[path];
    return path_extend(connectivity, path_rebase(connectivity, last.before, old, new),
                       last.neighbourhood, last.slot);
}

int path_end(const connectivity_t *connectivity, int path)
{
    return connectivity->neighbourhoods.items[connectivity->paths.items[path].neighbourhood].to;
}

bool paths_are_alike(const connectivity_t *connectivity, int first, int second)
{
    if (!first || !second)
        return first == second;
    const path_t *a = &connectivity->paths.items[first], *b = &connectivity->paths.items[second];
    return a->neighbourhood == b->neighbourhood &&
           paths_are_alike(connectivity, a->before, b->before);
}

int path_common(const connectivity_t *connectivity, int first, int second)
{
    /* A path is numbered after those that it begins with. */
    while (first != second) {
        int *later = first > second ? &first : &second;
        *later = connectivity->paths.items[*later].before;
    }
    return first;
}

int *paths_of_terms(arena_t *arena, const connectivity_t *connectivity, const dag_t *dag)
{
    int *paths = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = 0; connectivity && n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];

        /* The test for a neighbour belongs to the element that has it. */
        paths[n] = term->expr->op == OP_INSIDE && term->expr->path
                       ? connectivity->paths.items[term->expr->path].before
                       : term->expr->path;
        bool first = true;
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++) {
            if (!(term->expr->operands[operand]->axes & AXES_LOCATIONS))
                continue;
            int other = paths[term->operands[operand]];
            paths[n] = first ? other : path_common(connectivity, paths[n], other);
            first = false;
        }
    }
    return paths;
}

sundog_array path_table(const connectivity_t *connectivity, int path)
{
    if (!path)
        return (sundog_array){0};
    const table_t *table =
        &connectivity->neighbourhoods.items[connectivity->paths.items[path].neighbourhood].table;
    return (sundog_array){table->entries, 0, {table->width, 1, 0}};
}

int path_follow(const connectivity_t *connectivity, int path, int element)
{
    if (!path)
        return element;
    const path_t *last = &connectivity->paths.items[path];
    element = path_follow(connectivity, last->before, element);
    const table_t *table = &connectivity->neighbourhoods.items[last->neighbourhood].table;
    return element == NO_NEIGHBOUR ? NO_NEIGHBOUR : table_row(table, element)[last->slot];
}

const char *path_spelling(arena_t *arena, const connectivity_t *connectivity, int path)
{
    text_t text = {.arena = arena};
    for (; path; path = connectivity->paths.items[path].before)
        text_add(
            &text, "[%s]",
            connectivity->neighbourhoods.items[connectivity->paths.items[path].neighbourhood].name);
    return text_string(&text);
}

/* ---- Expressions ---- */

const expr_t *expr_element(expr_pool_t *pool, int location)
{
    return expr_leaf(pool,
                     (expr_t){.op = OP_INDEX, .axes = location_axes(location), .symbol = AXIS_I});
}

const expr_t *expr_exists(expr_pool_t *pool, int path)
{
    const domain_t *domain = pool->domain;
    return expr_leaf(pool,
                     (expr_t){.op = OP_INSIDE,
                              .axes = location_axes(domain->connectivity->paths.items[path].start),
                              .symbol = AXIS_I,
                              .path = path,
                              .range = range_make(0, domain->size[AXIS_I], 1)});
}

typedef struct move {
    expr_pool_t *pool;
    int path;
    bool follow; /* the path is put before those of the leaves; otherwise it is taken off */
} move_t;

static const expr_t *move_leaf(const expr_t *leaf, void *data)
{
    const move_t *move = data;
    connectivity_t *connectivity = move->pool->domain->connectivity;
    int start = connectivity->paths.items[move->path].start,
        end = path_end(connectivity, move->path);
    if (axes_location(leaf->axes) != (move->follow ? end : start))
        return leaf;
    expr_t moved = *leaf;
    moved.axes = (leaf->axes & ~(axes_t)AXES_LOCATIONS) | location_axes(move->follow ? start : end);
    moved.path = move->follow ? path_rebase(connectivity, leaf->path, 0, move->path)
                              : path_rebase(connectivity, leaf->path, move->path, 0);
    return expr_leaf(move->pool, moved);
}

const expr_t *expr_follow(expr_pool_t *pool, const expr_t *root, int path)
{
    return path ? expr_rewrite(pool, root, move_leaf, &(move_t){pool, path, true}) : root;
}

const expr_t *expr_unfollow(expr_pool_t *pool, const expr_t *root, int path)
{
    return path ? expr_rewrite(pool, root, move_leaf, &(move_t){pool, path, false}) : root;
}
