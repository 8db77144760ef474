/* A let or a pointwise condition sees its inputs as they are at its line, its save point. This
 * phase follows the statements in order, with a history of the writes. Where an input may be
 * overwritten before it is used, it is copied at the save point, and the use reads the copy. */
#include "stencils/language/checks/footprint.h"
#include "stencils/language/checks/written.h"

/* A write that may have happened on the way to the current statement. */
typedef struct write {
    const lowered_t *lowered;
    bool at_earlier_level; /* it comes round only from an earlier level of a sweep */
    bool hidden;           /* it is in the other branch of a scalar `if` */
    const struct write *older;
} write_t;

typedef struct saved_input {
    lowered_t *save_point;
    const expr_t *original; /* unshifted; but in a sweep, at the level that is read */
    int copy;
    const written_t *known;
    LIST(region_t) needed;
} saved_input_t;

typedef struct redirection {
    const expr_t *from, *to;
} redirection_t;

typedef struct history {
    checker_t *checker;
    const write_t **of_fields, **of_scalars; /* the latest write of each */
    const write_t **of_field_arrays;         /* and of any component, at the number of the first */
    LIST(write_t *) writes;
    LIST(saved_input_t) saved_inputs;
    LIST(redirection_t) redirections; /* of the current statement */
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
        history->of_field_arrays[field_array->first] = added;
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

/* Whether the write meets the points that a statement reads along one axis. */
static bool meets_along(const write_t *write, const expr_t *read, const footprint_t *footprint,
                        const use_site_t *use, int axis, bool has_axis)
{
    /* Between two lines of a sweep only the current level is written. */
    bool same_level = axis == AXIS_K && use->save_point->in_sweep;
    if (!has_axis && !same_level)
        return true;
    if (axis == AXIS_K && write->at_earlier_level && !read->offset[AXIS_K] && !read->fixed_level &&
        footprint->along[AXIS_K].count == 1 && !footprint->along[AXIS_K].items->side)
        return false;
    FOR_EACH (piece, footprint->along[axis])
        if ((!same_level || !piece->side) &&
            range_count(range_intersect(piece->range, write->lowered->region.along[axis])))
            return true;
    return false;
}

static bool overwrites(checker_t *checker, const write_t *write, const expr_t *read,
                       const footprint_t *footprint)
{
    /* A sweep may not read what it writes in other columns, even where the points differ. */
    if (write->at_earlier_level && expr_is_sideways(read))
        return true;
    axes_t axes = checker_field(checker, read->symbol)->axes;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!meets_along(write, read, footprint, use_site_of(checker, read), axis,
                         axes_have(axes, axis)))
            return false;
    return true;
}

static bool is_overwritten(history_t *history, const lowered_t *lowered, const expr_t *input)
{
    checker_t *checker = history->checker;
    const use_site_t *use = use_site_of(checker, input);
    const write_t *write = *latest_write(history, use->scalar, input->symbol);
    if (input->looked_up == IN_FIELD_ARRAY && use->save_point &&
        history->of_field_arrays[input->symbol] != use->field_array_write)
        refuse_read(
            checker, lowered, input,
            "the table '%s' is read at a computed index as of an earlier line, and has been "
            "assigned since. Store what is read in a temp at that line",
            use->name->name);
    if (!use->save_point || write == use->write)
        return false;
    footprint_t footprint = {0};
    if (!use->scalar)
        footprint = footprint_of_read(checker, lowered, input);
    for (; write != use->write; write = write->older) {
        checker_spend(checker, lowered->node->at, 1);
        if (!write->hidden && (use->scalar || overwrites(checker, write, input, &footprint)))
            return true;
    }
    return false;
}

/* ---- Saved inputs ---- */

static int add_storage(checker_t *checker, const lowered_t *save_point, const expr_t *input)
{
    const use_site_t *use = use_site_of(checker, input);
    const char *name = checker_format(checker, "%s_before", use->name->name);
    if (use->scalar)
        return checker_add_scalar(checker, name);
    field_t copy = *checker_field(checker, input->symbol);
    if (save_point->in_sweep) {
        /* One level is enough, unless columns share it and so must find it after a split. */
        axes_t columns = axes_plain(copy.axes) & ~(axes_t)AXES_K;
        copy =
            (field_t){.type = copy.type,
                      .axes = (columns & AXES_ALL) == AXES_HORIZONTAL ? columns : columns | AXES_K};
    }
    copy.name = name;
    copy.field_array = NULL;
    copy.from_mesh = false;
    copy.temporary = copy.saved_input = true;
    return checker_add_field(checker, save_point->node->at, copy);
}

static saved_input_t *find_saved_input(history_t *history, const expr_t *input)
{
    checker_t *checker = history->checker;
    const use_site_t *use = use_site_of(checker, input);
    expr_t plain = *input;
    plain.annotation = NULL;
    plain.offset[AXIS_I] = plain.offset[AXIS_J] = 0;
    if (!use->scalar && !use->save_point->in_sweep)
        plain = *expr_read(checker->pool, input->symbol, checker_field(checker, input->symbol));
    const expr_t *original = expr_leaf(checker->pool, plain);

    checker_spend(checker, use->name->at, history->saved_inputs.count / 16);
    FOR_EACH (saved_input, history->saved_inputs)
        if (saved_input->save_point == use->save_point && saved_input->original == original)
            return saved_input;
    LIST_PUSH(&checker->arena, history->saved_inputs,
              {.save_point = use->save_point,
               .original = original,
               .copy = add_storage(checker, use->save_point, input),
               .known = use->known});
    return &history->saved_inputs.items[history->saved_inputs.count - 1];
}

static void add_needed_region(checker_t *checker, saved_input_t *saved_input, region_t region)
{
    axes_t axes = checker_field(checker, saved_input->copy)->axes;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!axes_have(axes, axis) && !(axis == AXIS_K && saved_input->save_point->in_sweep))
            region.along[axis] = range_make(0, checker->domain->size[axis], 1);
    checker_spend(checker, saved_input->save_point->node->at, 1 + saved_input->needed.count);
    FOR_EACH (other, saved_input->needed)
        if (region_covers(*other, region))
            return;
    LIST_PUSH(&checker->arena, saved_input->needed, region);
}

/* The same input, taken from its saved copy. */
static const expr_t *redirect(history_t *history, const lowered_t *lowered, const expr_t *input)
{
    checker_t *checker = history->checker;
    saved_input_t *saved_input = find_saved_input(history, input);
    expr_t leaf = *input;
    leaf.symbol = saved_input->copy;
    if (input->op == OP_SCALAR)
        return expr_leaf(checker->pool, leaf);
    if (saved_input->save_point->in_sweep) {
        add_needed_region(checker, saved_input, lowered->region);
        leaf =
            *expr_read(checker->pool, saved_input->copy, checker_field(checker, saved_input->copy));
        leaf.annotation = input->annotation;
        return expr_leaf(checker->pool, leaf);
    }
    footprint_t footprint = footprint_of_read(checker, lowered, input);
    for (int n = 0, side = 0; n < footprint_region_count(&footprint); n++)
        add_needed_region(checker, saved_input, footprint_region(&footprint, n, &side));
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

static void add_copy_statement(checker_t *checker, const saved_input_t *saved_input,
                               region_t region)
{
    const lowered_t *save_point = saved_input->save_point;
    checker->caller = save_point->caller;
    checker->context = (context_t){.output = &saved_input->save_point->body,
                                   .stage = save_point->stage,
                                   .region = region,
                                   .in_sweep = save_point->in_sweep};
    bool scalar = saved_input->original->op == OP_SCALAR;
    lowered_add(checker, save_point->node,
                (lowered_t){.kind = scalar ? LOWERED_SCALAR : LOWERED_ASSIGN,
                            .target = saved_input->copy,
                            .value = use_site_add(checker, saved_input->original, save_point->node),
                            .single = saved_input->original->single});
}

/* One copy of the box around all that is needed, unless that holds unwritten points. */
static void add_saving(checker_t *checker, const saved_input_t *saved_input)
{
    const lowered_t *save_point = saved_input->save_point;
    if (saved_input->original->op == OP_SCALAR) {
        add_copy_statement(checker, saved_input, save_point->region);
        return;
    }
    box_t hull = region_nothing();
    FOR_EACH (region, saved_input->needed)
        hull = region_hull(hull, *region);
    int gap[AXIS_COUNT];
    bool whole = save_point->in_sweep
                     ? !checker_field(checker, saved_input->original->symbol)->temporary
                     : written_covers((account_t){checker, save_point->node->at},
                                      saved_input->known, hull, AXES_ALL, gap);
    if (whole && saved_input->needed.count > 1) {
        add_copy_statement(checker, saved_input, hull);
        return;
    }
    FOR_EACH (region, saved_input->needed)
        add_copy_statement(checker, saved_input, *region);
}

/* ---- Following the statements ---- */

static void follow(history_t *history, lowered_list_t statements);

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

static void follow(history_t *history, lowered_list_t statements)
{
    FOR_EACH (each, statements) {
        lowered_t *lowered = *each;
        history->checker->caller = lowered->caller;
        FOR_EACH (number, lowered->uses) {
            use_site_t *use = &history->checker->uses.items[*number];
            use->write = *latest_write(history, use->scalar, use->symbol);
            use->field_array_write = use->scalar ? NULL : history->of_field_arrays[use->symbol];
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

void insert_saved_inputs(checker_t *checker, lowered_list_t statements)
{
    const program_t *program = checker->program;
    history_t history = {
        .checker = checker,
        .of_fields = ARENA_NEW(&checker->arena, const write_t *, program->fields.count),
        .of_field_arrays = ARENA_NEW(&checker->arena, const write_t *, program->fields.count),
        .of_scalars = ARENA_NEW(&checker->arena, const write_t *, program->scalars.count)};
    follow(&history, statements);
    FOR_EACH (saved_input, history.saved_inputs)
        add_saving(checker, saved_input);
}
