/* No read finds a point of a temp unwritten.
 *
 * The drafts are followed in the order in which they run, with the facts of each field. Declared
 * fields start out wholly written, and can lose that only by a swap with a temp. */
#include "mesh/mesh.h"
#include "stencils/language/checks/footprint.h"
#include "stencils/language/checks/written.h"

/* A loop whose swaps keep changing the facts is followed exactly for this many rounds. */
enum { EXACT_ROUNDS = 64 };

typedef struct change {
    int field;
    const fact_t *facts;
} change_t;

typedef LIST(change_t) change_list_t;

typedef struct flow {
    checker_t *checker;
    account_t account;
    const fact_t **known;      /* for each field */
    change_list_t trail;       /* the earlier facts of those that changed, to go back to */
    const lowered_t **swapped; /* the latest swap of each field */
    int *stamps, stamp;        /* for listing each field once */
    axes_t mask_axes;
    bool rehearsing; /* reads are not checked */

    /* In a sweep, the facts of a field with k at the levels still to come and those already done.
     * They are set for the fields that it writes. */
    const lowered_t *sweep, **swept_by;
    const fact_t **ahead, **behind;
} flow_t;

/* ---- Changing the facts, and going back ---- */

static void set_known(flow_t *flow, int field, const fact_t *facts)
{
    if (flow->known[field] == facts)
        return;
    LIST_PUSH(&flow->checker->arena, flow->trail, {field, flow->known[field]});
    flow->known[field] = facts;
}

/* Goes back to when the trail was `mark` long, and gives what had been reached since. */
static change_list_t go_back(flow_t *flow, int mark)
{
    change_list_t reached = {0};
    flow->stamp++;
    checker_spend(flow->checker, flow->account.at, flow->trail.count - mark);
    while (flow->trail.count > mark) {
        change_t old = flow->trail.items[--flow->trail.count];
        if (flow->stamps[old.field] != flow->stamp)
            LIST_PUSH(&flow->checker->arena, reached, {old.field, flow->known[old.field]});
        flow->stamps[old.field] = flow->stamp;
        flow->known[old.field] = old.facts;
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
              facts_add(flow->account, flow->known[field], region,
                        kept_axes(flow, field, flow->mask_axes), flow->mask_axes));
}

static const fact_t *meet(const flow_t *flow, int field, const fact_t *a, const fact_t *b)
{
    return facts_meet(flow->account, a, b, kept_axes(flow, field, flow->mask_axes),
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
    return arena_format(&checker->arena,
                        "the %s '%s'%s%s%s, where it may not have been written yet. Write that "
                        "point first, on every path to here, or narrow the region",
                        field->temporary ? "temp" : "field", field->name,
                        field->temporary ? "" : ", which was swapped with a temp,",
                        field->axes ? " at " : "", describe_point(checker, number, gap));
}

static axes_t shifted_axes(const lowered_t *lowered, const expr_t *read)
{
    if (lowered->kind == LOWERED_REDUCE)
        return AXES_ALL | AXES_EXTRA; /* no mask holds for a reduction */
    axes_t axes = (read->note & NOTE_ACROSS ? AXES_EXTRA : 0) | (read->path ? AXES_I : 0);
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
    const note_t *note = note_of(checker, read);
    /* A table is the same now as at the line of a let, or else snapshots.c refuses it. */
    const fact_t *now =
        note->moment && read->looked_up != IN_FIELD_ARRAY ? note->known : flow->known[field];
    bool by_level = flow->sweep && flow->swept_by[field] == flow->sweep &&
                    (!note->moment || note->moment->in_sweep);
    footprint_t footprint = footprint_of_read(checker, lowered, read);
    for (int n = 0; n < footprint_region_count(&footprint); n++) {
        int side = 0;
        region_t region = footprint_region(&footprint, n, &side);
        const fact_t *facts = now;
        if (by_level && side)
            facts = (side > 0) == flow->sweep->node->backward ? flow->behind[field]
                                                              : flow->ahead[field];
        if (!facts_cover(flow->account, facts, region, shifted_axes(lowered, read), gap))
            refuse_read(checker, lowered, read, "'%s' reads %s", read_spelling(checker, read),
                        describe_gap(flow, field, gap));
    }
}

/* A lookup may come to any member. */
static void check_table(flow_t *flow, const lowered_t *lowered, const expr_t *read)
{
    const field_array_t *field_array = checker_field(flow->checker, read->symbol)->field_array;
    checker_spend(flow->checker, lowered->node->at, field_array->count / 8);
    expr_t component = *read;
    for (; component.symbol < field_array->first + field_array->count; component.symbol++)
        check_read(flow, lowered, &component);
}

static void check_inputs(flow_t *flow, const lowered_t *lowered)
{
    FOR_EACH (input, lowered->inputs)
        if ((*input)->op == OP_READ && !flow->rehearsing)
            ((*input)->looked_up == IN_FIELD_ARRAY ? check_table : check_read)(flow, lowered,
                                                                               *input);
}

static void check_access(flow_t *flow, const lowered_t *lowered, int access, axes_t axes)
{
    int field = lowered->call.fields[access], side = 0, gap[AXIS_COUNT];
    box_t box = access_reach(lowered, access, axes & checker_field(flow->checker, field)->axes);
    footprint_t footprint = footprint_of_box(flow->checker, lowered, field, box);
    for (int n = 0; n < footprint_region_count(&footprint); n++)
        if (!facts_cover(flow->account, flow->known[field], footprint_region(&footprint, n, &side),
                         AXES_ALL, gap))
            refuse(flow->checker, lowered->node->at, "the hand-written stage '%s' reads %s",
                   lowered->call.stage->name, describe_gap(flow, field, gap));
}

/* ---- Statements ---- */

static void follow(flow_t *flow, lowered_list_t block);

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
    const fact_t *first = flow->known[lowered->target], *second = flow->known[lowered->source];
    set_known(flow, lowered->target, second);
    set_known(flow, lowered->source, first);
    flow->swapped[lowered->target] = flow->swapped[lowered->source] = lowered;
}

static change_list_t try_branch(flow_t *flow, lowered_list_t block, axes_t condition_axes)
{
    int mark = flow->trail.count;
    axes_t outer = flow->mask_axes;
    flow->mask_axes |= condition_axes;
    follow(flow, block);
    flow->mask_axes = outer;
    return go_back(flow, mark);
}

static void follow_branches(flow_t *flow, const lowered_t *lowered)
{
    change_list_t yes = try_branch(flow, lowered->body, lowered->axes);
    change_list_t no = try_branch(flow, lowered->otherwise, lowered->axes);
    int mark = flow->trail.count;
    FOR_EACH (change, no)
        set_known(flow, change->field, change->facts);
    FOR_EACH (change, yes)
        change->facts = meet(flow, change->field, change->facts, flow->known[change->field]);
    go_back(flow, mark);
    /* That settles the fields of the first branch; the others it has left as they were. */
    FOR_EACH (change, no)
        set_known(flow, change->field,
                  meet(flow, change->field, change->facts, flow->known[change->field]));
    FOR_EACH (change, yes)
        set_known(flow, change->field, change->facts);
}

/* Weakens the facts until they hold before every round of a loop. */
static void settle_loop(flow_t *flow, const lowered_t *loop)
{
    for (bool weakened = true; weakened;) {
        change_list_t round = try_branch(flow, loop->body, 0);
        weakened = false;
        FOR_EACH (change, round) {
            const fact_t *before = flow->known[change->field];
            if (facts_imply(flow->account, change->facts, before))
                continue;
            set_known(flow, change->field, meet(flow, change->field, change->facts, before));
            weakened = true;
        }
        follow(flow, loop->prelude);
    }
}

static bool has_swap(flow_t *flow, lowered_list_t block)
{
    lowered_list_t all = lowered_flatten(flow->checker, block);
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
            const fact_t *before = flow->known[change->field];
            changed = changed || !facts_imply(flow->account, change->facts, before) ||
                      !facts_imply(flow->account, before, change->facts);
            set_known(flow, change->field, change->facts);
        }
        if (!changed)
            return;
    }
}

/* A field without k keeps what a level writes: for the levels that follow, or after the sweep. */
static void carry_over(flow_t *flow, const lowered_t *sweep, change_t written, bool finished)
{
    int field = written.field, levels = flow->checker->domain->size[AXIS_K];
    const fact_t *facts = finished ? written.facts : flow->known[field];
    for (const fact_t *fact = written.facts; fact != flow->ahead[field]; fact = fact->next) {
        region_t region = fact->region;
        range_t *range = &region.along[AXIS_K];
        if (!finished)
            *range = sweep->node->backward ? range_make(0, range->end - 1, 1)
                                           : range_make(range->begin + 1, levels, 1);
        if (!axes_have(fact->mask_axes, AXIS_K) && !region_is_empty(region))
            facts = facts_add(flow->account, facts, region, finished ? AXES_HORIZONTAL : AXES_ALL,
                              fact->mask_axes);
    }
    set_known(flow, field, facts);
}

/* A level writes only itself, so one pass over the body stands for every level. A rehearsal finds
 * what a finished level holds. */
static void follow_sweep(flow_t *flow, const lowered_t *sweep)
{
    flow->sweep = sweep;
    flow->rehearsing = true;
    change_list_t written = try_branch(flow, sweep->body, 0);
    flow->rehearsing = false;

    /* A field that only one branch writes gains no facts, yet is written level by level too. */
    lowered_list_t all = lowered_flatten(flow->checker, sweep->body);
    FOR_EACH (lowered, all) {
        if ((*lowered)->kind != LOWERED_ASSIGN)
            continue;
        int field = (*lowered)->target;
        flow->swept_by[field] = sweep;
        flow->ahead[field] = flow->behind[field] = flow->known[field];
    }
    int mark = flow->trail.count;
    FOR_EACH (change, written) {
        flow->behind[change->field] = change->facts;
        if (!axes_have(checker_field(flow->checker, change->field)->axes, AXIS_K))
            carry_over(flow, sweep, *change, false);
    }
    follow(flow, sweep->body);
    go_back(flow, mark);
    flow->sweep = NULL;

    FOR_EACH (change, written) {
        if (axes_have(checker_field(flow->checker, change->field)->axes, AXIS_K))
            set_known(flow, change->field, change->facts);
        else
            carry_over(flow, sweep, *change, true);
    }
}

static void follow_moment(flow_t *flow, const lowered_t *moment)
{
    FOR_EACH (number, moment->notes) {
        note_t *note = &flow->checker->notes.items[*number];
        if (!note->scalar)
            note->known = flow->known[note->symbol];
    }
}

static void follow(flow_t *flow, lowered_list_t block)
{
    FOR_EACH (each, block) {
        const lowered_t *lowered = *each;
        flow->account.at = lowered->node->at;
        flow->checker->site = lowered->site;
        checker_spend(flow->checker, lowered->node->at,
                      1 + lowered->inputs.count + lowered->notes.count);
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
        case LOWERED_MOMENT: follow_moment(flow, lowered); break;
        default: break;
        }
    }
}

/* The host, and the next step, may read any point of a declared field. */
static void check_left_whole(flow_t *flow, int field)
{
    checker_t *checker = flow->checker;
    const lowered_t *swap = flow->swapped[field];
    int gap[AXIS_COUNT];
    if (!swap || checker_field(checker, field)->temporary ||
        facts_cover(flow->account, flow->known[field], domain_points(checker->domain, AXES_ALL),
                    AXES_ALL, gap))
        return;
    checker->site = swap->site;
    refuse(checker, swap->node->at,
           "this swap leaves the field '%s' with points of a temp that may not have been written, "
           "such as %s. Write the whole temp first",
           checker_field(checker, field)->name, describe_point(checker, field, gap));
}

void check_temps(checker_t *checker, lowered_list_t block)
{
    arena_t *arena = &checker->arena;
    int count = checker->program->fields.count;
    flow_t flow = {.checker = checker,
                   .account = {checker, checker->start},
                   .known = ARENA_NEW(arena, const fact_t *, count),
                   .swapped = ARENA_NEW(arena, const lowered_t *, count),
                   .stamps = ARENA_NEW(arena, int, count),
                   .swept_by = ARENA_NEW(arena, const lowered_t *, count),
                   .ahead = ARENA_NEW(arena, const fact_t *, count),
                   .behind = ARENA_NEW(arena, const fact_t *, count)};
    const fact_t *whole = facts_add(flow.account, NULL, region_nothing(), 0, 0);
    for (int field = 0; field < count; field++)
        flow.known[field] = checker_field(checker, field)->temporary ? NULL : whole;
    follow(&flow, block);
    for (int field = 0; field < count; field++)
        check_left_whole(&flow, field);
}
