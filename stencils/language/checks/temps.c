/* This check refuses a read of a point of a temp that may not have been written.
 *
 * It is a definite-assignment analysis: the statements are followed in the order in which they run,
 * with the written regions of each field, and branches meet where they join. Declared fields start
 * out wholly written, and can lose that only by a swap with a temp. */
#include "stencils/language/checks/footprint.h"
#include "stencils/language/checks/written.h"

/* A loop whose swaps keep changing what is written is followed exactly for this many rounds. */
enum { EXACT_ROUNDS = 64 };

typedef struct change {
    int field;
    const written_t *written;
} change_t;

typedef LIST(change_t) change_list_t;

typedef struct flow {
    checker_t *checker;
    account_t account;
    const written_t **known;   /* for each field */
    change_list_t undo_log;    /* the earlier regions of those that changed */
    const lowered_t **swapped; /* the latest swap of each field */
    int *stamps, stamp;        /* for listing each field once */
    axes_t mask_axes;
    bool dry_run; /* reads are not checked */

    /* In a sweep, what is written of a field with k at the levels still to come, and at those
     * already done. These are set for the fields that the sweep writes. */
    const lowered_t *sweep, **swept_by;
    const written_t **pending, **finished;
} flow_t;

/* ---- Changing the written regions, and undoing that ---- */

static void set_known(flow_t *flow, int field, const written_t *written)
{
    if (flow->known[field] == written)
        return;
    LIST_PUSH(&flow->checker->arena, flow->undo_log, {field, flow->known[field]});
    flow->known[field] = written;
}

/* Undoes the changes since the log was `mark` long, and gives what they had led to. */
static change_list_t undo_to(flow_t *flow, int mark)
{
    change_list_t reached = {0};
    flow->stamp++;
    checker_spend(flow->checker, flow->account.at, flow->undo_log.count - mark);
    while (flow->undo_log.count > mark) {
        change_t old = flow->undo_log.items[--flow->undo_log.count];
        if (flow->stamps[old.field] != flow->stamp)
            LIST_PUSH(&flow->checker->arena, reached, {old.field, flow->known[old.field]});
        flow->stamps[old.field] = flow->stamp;
        flow->known[old.field] = old.written;
    }
    return reached;
}

static axes_t kept_axes(const flow_t *flow, int field, axes_t mask_axes)
{
    return checker_field(flow->checker, field)->axes | mask_axes | (flow->sweep ? AXES_K : 0);
}

static void record_write(flow_t *flow, int field, region_t region)
{
    set_known(flow, field,
              written_add(flow->account, flow->known[field], region,
                          kept_axes(flow, field, flow->mask_axes), flow->mask_axes));
}

static const written_t *meet(const flow_t *flow, int field, const written_t *a, const written_t *b)
{
    return written_meet(flow->account, a, b, kept_axes(flow, field, flow->mask_axes),
                        flow->mask_axes);
}

/* ---- Reads ---- */

static const char *describe_point(checker_t *checker, int field, const int point[AXIS_COUNT])
{
    text_t text = {.arena = &checker->arena};
    domain_name_point(&text, checker->domain, checker_field(checker, field)->axes, point, false);
    return text_string(&text);
}

static const char *describe_gap(const flow_t *flow, int number, const int gap[AXIS_COUNT])
{
    checker_t *checker = flow->checker;
    const field_t *field = checker_field(checker, number);
    return checker_format(checker,
                          "the %s '%s'%s%s%s, where it may not have been written yet. Write that "
                          "point first, on every path to here, or narrow the region",
                          field->temporary ? "temp" : "field", field->name,
                          field->temporary ? "" : ", which was swapped with a temp,",
                          field->axes ? " at " : "", describe_point(checker, number, gap));
}

static axes_t shifted_axes(const checker_t *checker, const lowered_t *lowered, const expr_t *read)
{
    if (lowered->kind == LOWERED_REDUCE || (lowered->kind == LOWERED_ASSIGN && lowered->axes))
        return AXES_ALL | AXES_EXTRA; /* no mask holds for a reduction */
    axes_t axes = (annotation_of(read).across ? AXES_EXTRA : 0) | (read->path ? AXES_I : 0) |
                  read_passes_edge(checker, lowered, read);
    if (axes & AXES_J && field_has_seam(checker_field(checker, read->symbol)))
        axes |= AXES_I;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (read->offset[axis])
            axes |= 1U << axis;
    range_t levels = lowered->region.along[AXIS_K];
    if (read->fixed_level && !read->looked_up && range_count(levels) == 1 &&
        levels.begin == read->offset[AXIS_K])
        return axes & ~(axes_t)AXES_K;
    return read->fixed_level ? axes | AXES_K : axes;
}

static void check_read(flow_t *flow, const lowered_t *lowered, const expr_t *read)
{
    checker_t *checker = flow->checker;
    int field = read->symbol, gap[AXIS_COUNT];
    if (!checker_field(checker, field)->temporary && !flow->swapped[field])
        return;
    const use_site_t *use = use_site_of(checker, read);
    /* A table is the same now as at the line of a let, or else saved_inputs.c refuses it. */
    const written_t *now =
        use->save_point && read->looked_up != IN_FIELD_ARRAY ? use->known : flow->known[field];
    bool by_level = flow->sweep && flow->swept_by[field] == flow->sweep &&
                    (!use->save_point || use->save_point->in_sweep);
    bool is_of_reduction = use->name && use->name->kind == AST_REDUCTION;
    footprint_t footprint = footprint_of_read(checker, lowered, read);
    for (int n = 0; n < footprint_region_count(&footprint); n++) {
        int side = 0;
        region_t region = footprint_region(&footprint, n, &side);
        const written_t *written = now;
        if (by_level && side)
            written = (side > 0) == flow->sweep->node->backward ? flow->finished[field]
                                                                : flow->pending[field];
        if (!written_covers(flow->account, written, region, shifted_axes(checker, lowered, read),
                            gap))
            refuse_read(checker, lowered, read, "'%s' reads %s", read_spelling(checker, read),
                        is_of_reduction ? "a reduction, which has values only in the region around "
                                          "it. Name it with 'let' before the 'on'"
                                        : describe_gap(flow, field, gap));
    }
}

static void check_inputs(flow_t *flow, const lowered_t *lowered)
{
    FOR_EACH (input, lowered->inputs) {
        expr_t read = **input;
        if (read.op != OP_READ || flow->dry_run)
            continue;
        /* A lookup in a table may come to any component. */
        int count = read.looked_up == IN_FIELD_ARRAY
                        ? checker_field(flow->checker, read.symbol)->field_array->count
                        : 1;
        checker_spend(flow->checker, lowered->node->at, count / 8);
        for (; count--; read.symbol++)
            check_read(flow, lowered, &read);
    }
}

static void check_access(flow_t *flow, const lowered_t *lowered, int access, axes_t axes)
{
    int field = lowered->call.fields[access], side = 0, gap[AXIS_COUNT];
    box_t box = stage_access_box(lowered->region, &lowered->call.stage->accesses[access],
                                 axes & checker_field(flow->checker, field)->axes);
    footprint_t footprint = footprint_of_box(flow->checker, lowered, field, box);
    for (int n = 0; n < footprint_region_count(&footprint); n++)
        if (!written_covers(flow->account, flow->known[field],
                            footprint_region(&footprint, n, &side), AXES_ALL, gap))
            refuse(flow->checker, lowered->node->at, "the hand-written stage '%s' reads %s",
                   lowered->call.stage->name, describe_gap(flow, field, gap));
}

/* ---- Statements ---- */

static void follow(flow_t *flow, lowered_list_t statements);

static void follow_call(flow_t *flow, const lowered_t *lowered)
{
    for (int n = 0; n < lowered->call.stage->access_count; n++) {
        const sundog_access *access = &lowered->call.stage->accesses[n];
        if (access->mode != SUNDOG_WRITE) {
            check_access(flow, lowered, n, access->no_corners ? AXES_I | AXES_K : AXES_ALL);
            check_access(flow, lowered, n, AXES_J | AXES_K);
        }
        if (access->mode != SUNDOG_READ)
            record_write(flow, lowered->call.fields[n], lowered->region);
    }
}

static void follow_swap(flow_t *flow, const lowered_t *lowered)
{
    const written_t *first = flow->known[lowered->target], *second = flow->known[lowered->source];
    set_known(flow, lowered->target, second);
    set_known(flow, lowered->source, first);
    flow->swapped[lowered->target] = flow->swapped[lowered->source] = lowered;
}

static change_list_t try_branch(flow_t *flow, lowered_list_t statements, axes_t condition_axes)
{
    int mark = flow->undo_log.count;
    axes_t outer = flow->mask_axes;
    flow->mask_axes |= condition_axes;
    follow(flow, statements);
    flow->mask_axes = outer;
    return undo_to(flow, mark);
}

static void follow_branches(flow_t *flow, const lowered_t *lowered)
{
    change_list_t yes = try_branch(flow, lowered->body, lowered->axes);
    change_list_t no = try_branch(flow, lowered->otherwise, lowered->axes);
    int mark = flow->undo_log.count;
    FOR_EACH (change, no)
        set_known(flow, change->field, change->written);
    FOR_EACH (change, yes)
        change->written = meet(flow, change->field, change->written, flow->known[change->field]);
    undo_to(flow, mark);
    /* That settles the fields of the first branch; the others it has left as they were. */
    FOR_EACH (change, no)
        set_known(flow, change->field,
                  meet(flow, change->field, change->written, flow->known[change->field]));
    FOR_EACH (change, yes)
        set_known(flow, change->field, change->written);
}

/* Shrinks the written regions to a fixed point, which holds before every round of a loop. */
static void settle_loop(flow_t *flow, const lowered_t *loop)
{
    for (bool weakened = true; weakened;) {
        change_list_t round = try_branch(flow, loop->body, 0);
        weakened = false;
        FOR_EACH (change, round) {
            const written_t *before = flow->known[change->field];
            if (written_implies(flow->account, change->written, before))
                continue;
            set_known(flow, change->field, meet(flow, change->field, change->written, before));
            weakened = true;
        }
        follow(flow, loop->prelude);
    }
}

static bool has_swap(flow_t *flow, lowered_list_t statements)
{
    lowered_list_t all = lowered_flatten(flow->checker, statements);
    FOR_EACH (lowered, all)
        if ((*lowered)->kind == LOWERED_SWAP)
            return true;
    return false;
}

/* Without swaps every round writes the same points, and the first knows the least. */
static void follow_repeat(flow_t *flow, const lowered_t *loop)
{
    int64_t rounds = has_swap(flow, loop->body) ? loop->count : 1;
    for (int64_t done = 0; done < rounds; done++) {
        if (done == EXACT_ROUNDS) {
            settle_loop(flow, loop);
            follow(flow, loop->body);
            return;
        }
        change_list_t round = try_branch(flow, loop->body, 0);
        bool changed = false;
        FOR_EACH (change, round) {
            const written_t *before = flow->known[change->field];
            changed = changed || !written_implies(flow->account, change->written, before) ||
                      !written_implies(flow->account, before, change->written);
            set_known(flow, change->field, change->written);
        }
        if (!changed)
            return;
    }
}

/* A field without k keeps what a level writes: for the levels that follow, or after the sweep. */
static void carry_over(flow_t *flow, const lowered_t *sweep, change_t changes, bool after_sweep)
{
    int field = changes.field, levels = flow->checker->domain->size[AXIS_K];
    const written_t *written = after_sweep ? changes.written : flow->known[field];
    for (const written_t *entry = changes.written; entry != flow->pending[field];
         entry = entry->next) {
        region_t region = entry->region;
        range_t *range = &region.along[AXIS_K];
        if (!after_sweep)
            *range = sweep->node->backward ? range_make(0, range->end - 1, 1)
                                           : range_make(range->begin + 1, levels, 1);
        if (!axes_have(entry->mask_axes, AXIS_K) && !region_is_empty(region))
            written = written_add(flow->account, written, region,
                                  after_sweep ? AXES_HORIZONTAL : AXES_ALL, entry->mask_axes);
    }
    set_known(flow, field, written);
}

/* A level writes only itself, so following the body once stands for every level. A dry run first
 * finds what a finished level holds. */
static void follow_sweep(flow_t *flow, const lowered_t *sweep)
{
    flow->sweep = sweep;
    flow->dry_run = true;
    change_list_t changes = try_branch(flow, sweep->body, 0);
    flow->dry_run = false;

    /* A field that only one branch writes gains no region, yet is written level by level too. */
    lowered_list_t all = lowered_flatten(flow->checker, sweep->body);
    FOR_EACH (lowered, all) {
        if ((*lowered)->kind != LOWERED_ASSIGN)
            continue;
        int field = (*lowered)->target;
        flow->swept_by[field] = sweep;
        flow->pending[field] = flow->finished[field] = flow->known[field];
    }
    int mark = flow->undo_log.count;
    FOR_EACH (change, changes) {
        flow->finished[change->field] = change->written;
        if (!axes_have(checker_field(flow->checker, change->field)->axes, AXIS_K))
            carry_over(flow, sweep, *change, false);
    }
    follow(flow, sweep->body);
    undo_to(flow, mark);
    flow->sweep = NULL;

    FOR_EACH (change, changes) {
        if (axes_have(checker_field(flow->checker, change->field)->axes, AXIS_K))
            set_known(flow, change->field, change->written);
        else
            carry_over(flow, sweep, *change, true);
    }
}

static void follow_save_point(flow_t *flow, const lowered_t *save_point)
{
    FOR_EACH (number, save_point->uses) {
        use_site_t *use = &flow->checker->uses.items[*number];
        if (!use->scalar)
            use->known = flow->known[use->symbol];
    }
}

static void follow(flow_t *flow, lowered_list_t statements)
{
    FOR_EACH (each, statements) {
        const lowered_t *lowered = *each;
        flow->account.at = lowered->node->at;
        flow->checker->caller = lowered->caller;
        checker_spend(flow->checker, lowered->node->at,
                      1 + lowered->inputs.count + lowered->uses.count);
        check_inputs(flow, lowered);
        switch (lowered->kind) {
        case LOWERED_ASSIGN:
            if (!lowered->uncertain && !(lowered->bounded && flow->swapped[lowered->target]))
                record_write(flow, lowered->target, lowered->region);
            break;
        case LOWERED_SWAP: follow_swap(flow, lowered); break;
        case LOWERED_CALL: follow_call(flow, lowered); break;
        case LOWERED_SWEEP: follow_sweep(flow, lowered); break;
        case LOWERED_REPEAT: follow_repeat(flow, lowered); break;
        case LOWERED_WHILE:
            follow(flow, lowered->prelude);
            settle_loop(flow, lowered);
            break;
        case LOWERED_IF:
        case LOWERED_MASKED: follow_branches(flow, lowered); break;
        case LOWERED_SAVE_POINT: follow_save_point(flow, lowered); break;
        default: break;
        }
    }
}

/* The host model, and the next step, may read any point of a declared field. */
static void check_left_whole(flow_t *flow, int field)
{
    checker_t *checker = flow->checker;
    const lowered_t *swap = flow->swapped[field];
    int gap[AXIS_COUNT];
    box_t all = domain_points(checker->domain, checker_field(checker, field)->axes);
    if (!swap || checker_field(checker, field)->temporary ||
        written_covers(flow->account, flow->known[field], all, AXES_ALL, gap))
        return;
    checker->caller = swap->caller;
    refuse(checker, swap->node->at,
           "this swap leaves the field '%s' with points of a temp that may not have been written, "
           "such as %s. Write the whole temp first",
           checker_field(checker, field)->name, describe_point(checker, field, gap));
}

void check_temps(checker_t *checker, lowered_list_t statements)
{
    arena_t *arena = &checker->arena;
    int count = checker->program->fields.count;
    flow_t flow = {.checker = checker,
                   .account = {checker, checker->start},
                   .known = ARENA_NEW(arena, const written_t *, count),
                   .swapped = ARENA_NEW(arena, const lowered_t *, count),
                   .stamps = ARENA_NEW(arena, int, count),
                   .swept_by = ARENA_NEW(arena, const lowered_t *, count),
                   .pending = ARENA_NEW(arena, const written_t *, count),
                   .finished = ARENA_NEW(arena, const written_t *, count)};
    const written_t *whole = written_add(flow.account, NULL, region_nothing(), 0, 0);
    for (int field = 0; field < count; field++)
        flow.known[field] = checker_field(checker, field)->temporary ? NULL : whole;
    follow(&flow, statements);
    for (int field = 0; field < count; field++)
        check_left_whole(&flow, field);
}
