/* A let or a pointwise condition sees its inputs as they are at its line. Where an input may be
 * overwritten before it is used, this phase copies it at that line and redirects the use. */
#include "stencils/language/checks/footprint.h"
#include "stencils/language/checks/written.h"

/* A write that may have happened on the way to the current draft. */
typedef struct write {
    const lowered_t *lowered;
    bool at_earlier_level; /* it comes round only from an earlier level of a sweep */
    bool hidden;           /* it is in the other branch of a scalar `if` */
    const struct write *older;
} write_t;

typedef struct saved_input {
    lowered_t *moment;
    const expr_t *original; /* unshifted; but in a sweep, at the level that is read */
    int copy;
    const fact_t *known;
    LIST(region_t) needed;
} saved_input_t;

typedef struct redirection {
    const expr_t *from, *to;
} redirection_t;

typedef struct history {
    checker_t *checker;
    const write_t **of_fields, **of_scalars; /* the latest write of each */
    const write_t **of_families;             /* and of any member, by the first */
    LIST(write_t *) writes;
    LIST(saved_input_t) saved_inputs;
    LIST(redirection_t) redirections; /* of the current draft */
} history_t;

/* ---- Writes ---- */

static const write_t **latest_write(const history_t *history, bool scalar, int symbol)
{
    return &(scalar ? history->of_scalars : history->of_fields)[symbol];
}

static void add_write(history_t *history, bool scalar, int symbol, write_t write)
{
    const write_t **latest = latest_write(history, scalar, symbol);
    write.older = *latest;
    write_t *added = arena_copy(&history->checker->arena, &write, sizeof(write));
    *latest = added;
    const field_array_t *field_array =
        scalar ? NULL : checker_field(history->checker, symbol)->field_array;
    if (field_array)
        history->of_families[field_array->first] = added;
    LIST_PUSH(&history->checker->arena, history->writes, added);
}

static void add_writes(history_t *history, const lowered_t *lowered, bool at_earlier_level)
{
    write_t write = {.lowered = lowered, .at_earlier_level = at_earlier_level};
    if (lowered->kind == LOWERED_SCALAR || lowered->kind == LOWERED_REDUCE)
        add_write(history, true, lowered->target, write);
    if (lowered->kind == LOWERED_ASSIGN || lowered->kind == LOWERED_SWAP)
        add_write(history, false, lowered->target, write);
    if (lowered->kind == LOWERED_SWAP)
        add_write(history, false, lowered->source, write);
    for (int n = 0; lowered->kind == LOWERED_CALL && n < lowered->call.stage->access_count; n++)
        if (lowered->call.stage->accesses[n].mode != SUNDOG_READ)
            add_write(history, false, lowered->call.fields[n], write);
}

/* From the second round on, all that a loop writes lies behind its first line. */
static void add_earlier_rounds(history_t *history, const lowered_t *loop)
{
    lowered_list_t all = lowered_flatten(history->checker, loop->body);
    FOR_EACH (lowered, all)
        add_writes(history, *lowered, loop->kind == LOWERED_SWEEP);
}

/* Whether the write reaches the points that a draft reads along one axis. */
static bool meets_along(const write_t *write, const expr_t *read, const footprint_t *footprint,
                        const note_t *note, int axis, bool has_axis)
{
    /* Between two lines of a sweep only the current level is written. */
    bool same_level = axis == AXIS_K && note->moment->in_sweep;
    if (!has_axis && !same_level)
        return true;
    if (axis == AXIS_K && write->at_earlier_level && !read->offset[AXIS_K] && !read->fixed_level)
        return false;
    FOR_EACH (piece, footprint->along[axis])
        if ((!same_level || !piece->side) &&
            range_count(range_intersect(piece->range, write->lowered->region.along[axis])))
            return true;
    return false;
}

static bool spoils(checker_t *checker, const write_t *write, const expr_t *read,
                   const footprint_t *footprint)
{
    /* A sweep may not read what it writes in other columns, even where the points differ. */
    if (write->at_earlier_level && expr_is_sideways(read))
        return true;
    axes_t axes = checker_field(checker, read->symbol)->axes;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!meets_along(write, read, footprint, note_of(checker, read), axis,
                         axes_have(axes, axis)))
            return false;
    return true;
}

static bool is_overwritten(history_t *history, const lowered_t *lowered, const expr_t *input)
{
    checker_t *checker = history->checker;
    const note_t *note = note_of(checker, input);
    const write_t *write = *latest_write(history, note->scalar, input->symbol);
    if (input->looked_up == IN_FIELD_ARRAY && note->moment &&
        history->of_families[input->symbol] != note->field_array_write)
        refuse_read(
            checker, lowered, input,
            "the table '%s' is read at a computed index as of an earlier line, and has been "
            "assigned since. Store what is read in a temp at that line",
            note->name->name);
    if (!note->moment || write == note->write)
        return false;
    footprint_t footprint = {0};
    if (!note->scalar)
        footprint = footprint_of_read(checker, lowered, input);
    for (; write != note->write; write = write->older) {
        checker_spend(checker, lowered->node->at, 1);
        if (!write->hidden && (note->scalar || spoils(checker, write, input, &footprint)))
            return true;
    }
    return false;
}

/* ---- Snapshots ---- */

static int add_copy(checker_t *checker, const lowered_t *moment, const expr_t *input)
{
    const note_t *note = note_of(checker, input);
    const char *name = arena_format(&checker->arena, "%s_before", note->name->name);
    if (note->scalar)
        return checker_add_scalar(checker, name);
    field_t copy = *checker_field(checker, input->symbol);
    if (moment->in_sweep) {
        /* One level is enough, unless columns share it and so must find it after a split. */
        axes_t columns = copy.axes & ~(axes_t)AXES_K;
        copy =
            (field_t){.type = copy.type,
                      .axes = (columns & AXES_ALL) == AXES_HORIZONTAL ? columns : columns | AXES_K};
    }
    copy.name = name;
    copy.field_array = NULL;
    copy.from_mesh = false;
    copy.temporary = copy.saved_input = true;
    return checker_add_field(checker, moment->node->at, copy);
}

static saved_input_t *find_saved_input(history_t *history, const expr_t *input)
{
    checker_t *checker = history->checker;
    const note_t *note = note_of(checker, input);
    expr_t plain = *input;
    plain.note = plain.offset[AXIS_I] = plain.offset[AXIS_J] = 0;
    if (!note->scalar && !note->moment->in_sweep)
        plain = *expr_read(checker->pool, input->symbol, checker_field(checker, input->symbol));
    const expr_t *original = expr_leaf(checker->pool, plain);

    checker_spend(checker, note->name->at, history->saved_inputs.count / 16);
    FOR_EACH (saved_input, history->saved_inputs)
        if (saved_input->moment == note->moment && saved_input->original == original)
            return saved_input;
    LIST_PUSH(&checker->arena, history->saved_inputs,
              {.moment = note->moment,
               .original = original,
               .copy = add_copy(checker, note->moment, input),
               .known = note->known});
    return &history->saved_inputs.items[history->saved_inputs.count - 1];
}

static void add_need(checker_t *checker, saved_input_t *saved_input, region_t region)
{
    axes_t axes = checker_field(checker, saved_input->copy)->axes;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!axes_have(axes, axis) && !(axis == AXIS_K && saved_input->moment->in_sweep))
            region.along[axis] = range_make(0, checker->domain->size[axis], 1);
    checker_spend(checker, saved_input->moment->node->at, 1 + saved_input->needed.count);
    FOR_EACH (other, saved_input->needed)
        if (region_covers(*other, region))
            return;
    LIST_PUSH(&checker->arena, saved_input->needed, region);
}

/* The same input, taken from a snapshot. */
static const expr_t *redirect(history_t *history, const lowered_t *lowered, const expr_t *input)
{
    checker_t *checker = history->checker;
    saved_input_t *saved_input = find_saved_input(history, input);
    expr_t leaf = *input;
    leaf.symbol = saved_input->copy;
    if (input->op == OP_SCALAR)
        return expr_leaf(checker->pool, leaf);
    if (saved_input->moment->in_sweep) {
        add_need(checker, saved_input, lowered->region);
        leaf =
            *expr_read(checker->pool, saved_input->copy, checker_field(checker, saved_input->copy));
        leaf.note = input->note;
        return expr_leaf(checker->pool, leaf);
    }
    footprint_t footprint = footprint_of_read(checker, lowered, input);
    for (int n = 0, side = 0; n < footprint_region_count(&footprint); n++)
        add_need(checker, saved_input, footprint_region(&footprint, n, &side));
    return expr_leaf(checker->pool, leaf);
}

static const expr_t *apply_redirections(const expr_t *leaf, void *data)
{
    const history_t *history = data;
    FOR_EACH (redirection, history->redirections)
        if (redirection->from == leaf)
            return redirection->to;
    return leaf;
}

static void protect_inputs(history_t *history, lowered_t *lowered)
{
    checker_t *checker = history->checker;
    history->redirections.count = 0;
    FOR_EACH (input, lowered->inputs)
        if (is_overwritten(history, lowered, *input))
            LIST_PUSH(&checker->arena, history->redirections,
                      {*input, redirect(history, lowered, *input)});
    if (!history->redirections.count)
        return;
    checker_spend(checker, lowered->node->at,
                  (int64_t)history->redirections.count * lowered->inputs.count / 64);
    lowered->value = expr_rewrite(checker->pool, lowered->value, apply_redirections, history);
    if (lowered->mask)
        lowered->mask = expr_rewrite(checker->pool, lowered->mask, apply_redirections, history);
    lowered_find_inputs(checker, lowered);
}

static void add_copying(checker_t *checker, const saved_input_t *saved_input, region_t region)
{
    const lowered_t *moment = saved_input->moment;
    checker->site = moment->site;
    checker->context = (context_t){.block = &saved_input->moment->body,
                                   .stage = moment->stage,
                                   .region = region,
                                   .in_sweep = moment->in_sweep};
    bool scalar = saved_input->original->op == OP_SCALAR;
    lowered_add(checker, moment->node,
                (lowered_t){.kind = scalar ? LOWERED_SCALAR : LOWERED_ASSIGN,
                            .target = saved_input->copy,
                            .value = note_attach(checker, saved_input->original, moment->node),
                            .single = saved_input->original->single});
}

/* One copy of the box around all that is needed, unless that holds unwritten points. */
static void take_saved_input(checker_t *checker, const saved_input_t *saved_input)
{
    const lowered_t *moment = saved_input->moment;
    if (saved_input->original->op == OP_SCALAR) {
        add_copying(checker, saved_input, moment->region);
        return;
    }
    box_t hull = region_nothing();
    FOR_EACH (region, saved_input->needed)
        hull = region_hull(hull, *region);
    int gap[AXIS_COUNT];
    bool whole = moment->in_sweep
                     ? !checker_field(checker, saved_input->original->symbol)->temporary
                     : facts_cover((account_t){checker, moment->node->at}, saved_input->known, hull,
                                   AXES_ALL, gap);
    if (whole && saved_input->needed.count > 1) {
        add_copying(checker, saved_input, hull);
        return;
    }
    FOR_EACH (region, saved_input->needed)
        add_copying(checker, saved_input, *region);
}

/* ---- Following the drafts ---- */

static void follow(history_t *history, lowered_list_t block);

static void follow_branches(history_t *history, const lowered_t *lowered)
{
    int first = history->writes.count;
    follow(history, lowered->body);
    int end = history->writes.count;
    checker_spend(history->checker, lowered->node->at, end - first);
    for (int n = first; n < end; n++)
        history->writes.items[n]->hidden = lowered->kind == LOWERED_IF;
    follow(history, lowered->otherwise);
    for (int n = first; n < end; n++)
        history->writes.items[n]->hidden = false;
}

static void follow(history_t *history, lowered_list_t block)
{
    FOR_EACH (each, block) {
        lowered_t *lowered = *each;
        history->checker->site = lowered->site;
        FOR_EACH (number, lowered->notes) {
            note_t *note = &history->checker->notes.items[*number];
            note->write = *latest_write(history, note->scalar, note->symbol);
            note->field_array_write = note->scalar ? NULL : history->of_families[note->symbol];
        }
        if (lowered->kind == LOWERED_SWEEP || lowered->kind == LOWERED_WHILE || lowered->count > 1)
            add_earlier_rounds(history, lowered);
        follow(history, lowered->prelude);
        if (lowered->kind != LOWERED_MASKED) /* the assignments within carry its condition */
            protect_inputs(history, lowered);
        add_writes(history, lowered, false);
        follow_branches(history, lowered);
    }
}

void insert_saved_inputs(checker_t *checker, lowered_list_t block)
{
    const program_t *program = checker->program;
    history_t history = {
        .checker = checker,
        .of_fields = ARENA_NEW(&checker->arena, const write_t *, program->fields.count),
        .of_families = ARENA_NEW(&checker->arena, const write_t *, program->fields.count),
        .of_scalars = ARENA_NEW(&checker->arena, const write_t *, program->scalars.count)};
    follow(&history, block);
    FOR_EACH (saved_input, history.saved_inputs)
        take_saved_input(checker, saved_input);
}
