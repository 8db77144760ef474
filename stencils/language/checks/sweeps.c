/* A sweep must be able to run in parallel over columns, which this checks. One whose targets have
 * different sets of columns is split into parts, which are ordered by their dependencies. */
#include "stencils/language/checks/footprint.h"

static lowered_list_t sweep_assignments(checker_t *checker, const lowered_t *sweep)
{
    lowered_list_t all = lowered_flatten(checker, sweep->body), assignments = {0};
    FOR_EACH (lowered, all)
        if ((*lowered)->kind == LOWERED_ASSIGN)
            LIST_PUSH(&checker->arena, assignments, *lowered);
    return assignments;
}

/* `read` is of a field that the sweep writes. */
static void check_read(checker_t *checker, const lowered_t *lowered, const expr_t *read)
{
    const lowered_t *save_point = use_site_of(checker, read)->save_point;
    const char *name = checker_field(checker, read->symbol)->name;
    if (read->looked_up && (!save_point || save_point->in_sweep))
        refuse_read(checker, lowered, read,
                    "'%s' is read at a computed index in a sweep that writes it. Read a copy made "
                    "before the sweep, or move the read to a later sweep",
                    use_site_of(checker, read)->name->name);
    if (annotation_of(read).moved)
        refuse_read(checker, lowered, read,
                    "the let '%s' is read at another level, in a sweep that writes its input '%s', "
                    "so it could mean the old values or the new. Store it in a temp and read that",
                    save_point->node->name, name);
    /* What is read as of a line before the sweep comes from a saved input. */
    bool sideways =
        expr_is_sideways(read) || read_passes_edge(checker, lowered, read) & AXES_HORIZONTAL;
    if (sideways && (!save_point || save_point->in_sweep))
        refuse_read(checker, lowered, read,
                    "'%s' reads another column of '%s', which this sweep writes, so the sweep "
                    "cannot run in parallel over columns. Read a copy made before the sweep, or "
                    "move the read to a later sweep",
                    read_spelling(checker, read), name);
}

void check_sweeps(checker_t *checker, lowered_list_t statements)
{
    const lowered_t **written_by =
        ARENA_NEW(&checker->arena, const lowered_t *, checker->program->fields.count);
    const lowered_t **field_array_written_by =
        ARENA_NEW(&checker->arena, const lowered_t *, checker->program->fields.count);
    lowered_list_t all = lowered_flatten(checker, statements);
    FOR_EACH (sweep, all) {
        if ((*sweep)->kind != LOWERED_SWEEP)
            continue;
        lowered_list_t assignments = sweep_assignments(checker, *sweep);
        FOR_EACH (lowered, assignments) {
            const field_array_t *field_array =
                checker_field(checker, (*lowered)->target)->field_array;
            written_by[(*lowered)->target] = *sweep;
            if (field_array)
                field_array_written_by[field_array->first] = *sweep;
        }
        FOR_EACH (lowered, assignments)
            FOR_EACH (input, (*lowered)->inputs)
                if ((*input)->op == OP_READ && ((*input)->looked_up == IN_FIELD_ARRAY
                                                    ? field_array_written_by
                                                    : written_by)[(*input)->symbol] == *sweep)
                    check_read(checker, *lowered, *input);
    }
}

/* ---- Splitting ---- */

typedef struct splitter {
    checker_t *checker;
    bool backward;
    lowered_list_t assignments;
    /* A read that needs one part to be finished before another starts. */
    struct order {
        const lowered_t *lowered;
        const expr_t *read;
    } before[SWEEP_PARTS][SWEEP_PARTS];
} splitter_t;

static int part_of(const checker_t *checker, int field)
{
    axes_t axes = checker_field(checker, field)->axes;
    return domain_is_indirect(checker->domain, axes) ? 1 + axes_location(axes)
                                                     : (int)(axes & AXES_HORIZONTAL);
}

/* Whether some level of the assignment at `first` runs before some level of that at `second`. */
static bool ever_earlier(const splitter_t *splitter, int first, int second)
{
    range_t a = splitter->assignments.items[first]->region.along[AXIS_K];
    range_t b = splitter->assignments.items[second]->region.along[AXIS_K];
    int lead = splitter->backward ? a.end - 1 - b.begin : b.end - 1 - a.begin;
    return lead > 0 || (lead == 0 && first < second);
}

static void order_parts(splitter_t *splitter, int reader, const expr_t *read, int writer)
{
    checker_t *checker = splitter->checker;
    const lowered_t *reading = splitter->assignments.items[reader];
    bool sees_new = false, sees_old = false;
    if (axes_have(checker_field(checker, read->symbol)->axes, AXIS_K)) {
        range_t written = splitter->assignments.items[writer]->region.along[AXIS_K];
        footprint_t footprint = footprint_of_read(checker, reading, read);
        FOR_EACH (piece, footprint.along[AXIS_K]) {
            if (!range_count(range_intersect(piece->range, written)))
                continue;
            bool done = piece->side ? (piece->side > 0) == splitter->backward : writer < reader;
            sees_new |= done;
            sees_old |= !done;
        }
    } else {
        sees_new = ever_earlier(splitter, writer, reader);
        sees_old = ever_earlier(splitter, reader, writer);
    }
    int producer = part_of(checker, read->symbol), consumer = part_of(checker, reading->target);
    if (sees_new)
        splitter->before[producer][consumer] = (struct order){reading, read};
    if (sees_old)
        splitter->before[consumer][producer] = (struct order){reading, read};
}

static void find_orders(splitter_t *splitter, int reader)
{
    checker_t *checker = splitter->checker;
    const lowered_t *lowered = splitter->assignments.items[reader];
    FOR_EACH (input, lowered->inputs) {
        if ((*input)->op != OP_READ ||
            part_of(checker, (*input)->symbol) == part_of(checker, lowered->target))
            continue;
        checker_spend(checker, lowered->node->at, splitter->assignments.count / 4);
        for (int writer = 0; writer < splitter->assignments.count; writer++)
            if (splitter->assignments.items[writer]->target == (*input)->symbol)
                order_parts(splitter, reader, *input, writer);
    }
}

/* A part that waits for none of those left. */
static int next_part(const splitter_t *splitter, unsigned left)
{
    struct order obstacle = {0};
    for (int part = 0; part < SWEEP_PARTS; part++) {
        bool ready = (left >> part) & 1U;
        for (int other = 0; ready && other < SWEEP_PARTS; other++) {
            if (((left >> other) & 1U) && splitter->before[other][part].read) {
                obstacle = splitter->before[other][part];
                ready = false;
            }
        }
        if (ready)
            return part;
    }
    checker_t *checker = splitter->checker;
    const char *name = use_site_of(checker, obstacle.read)->name->name;
    refuse_read(checker, obstacle.lowered, obstacle.read,
                "this sweep cannot run in parallel over columns: many columns share '%s', which "
                "has fewer horizontal axes, and read it while the sweep is still changing it. "
                "Compute '%s' in a sweep of its own, with the axis k",
                name, name);
}

int split_sweep(checker_t *checker, const lowered_t *sweep, lowered_list_t parts[SWEEP_PARTS])
{
    splitter_t splitter = {.checker = checker,
                           .backward = sweep->node->backward,
                           .assignments = sweep_assignments(checker, sweep)};
    lowered_list_t by_axes[SWEEP_PARTS] = {0};
    unsigned left = 0;
    FOR_EACH (lowered, splitter.assignments) {
        int part = part_of(checker, (*lowered)->target);
        LIST_PUSH(&checker->arena, by_axes[part], *lowered);
        left |= 1U << part;
    }
    for (int n = 0; n < splitter.assignments.count && __builtin_popcount(left) > 1; n++)
        find_orders(&splitter, n);
    int count = 0;
    while (left) {
        int part = next_part(&splitter, left);
        parts[count++] = by_axes[part];
        left &= ~(1U << part);
    }
    return count;
}
