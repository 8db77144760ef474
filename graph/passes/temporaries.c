/* Gives temporaries one form, however the program spells them. Three classic steps do that:
 *
 * - Renaming. A temporary that is overwritten becomes a new one from there on, so each holds one
 *   value, and is dead after that value's last reader.
 * - Copy propagation. A copy of a field, such as the saved input of a let, stands for the field
 *   itself until that is overwritten. It is made only then, next to the statement that overwrites,
 *   where the kernel can turn it into a swap. Several copies of one value become one.
 * - The first assignment to a temporary `defines` it: the points that it leaves out hold nothing,
 *   so no kernel has to load them in order to keep them. */
#include "graph/passes/order_components.h"

#include <string.h>

#include "graph/resizable.h"

/* What a section does with a field. Positions count its statements from 1, in the text's order. */
typedef struct usage {
    int first, last, writers;
    bool fixed; /* it is no temporary, or something other than an expression refers to it */
    bool swapped;
    bool assigned; /* so far */
    box_t written; /* so far, under its present name */
    int name;      /* of the field that stands for it now */
    int pending;   /* from 1, the place of the postponed copy that it is the source or target of */
} usage_t;

typedef struct renamer {
    graph_t *graph;
    expr_pool_t *pool;
    arena_t scratch;
    usage_t *usages;
    int position;
    statement_list_t copies; /* that are postponed; those already made have no value */
} renamer_t;

static bool has_only_expressions(const statement_t *statement)
{
    return statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_REDUCE ||
           statement->kind == STATEMENT_SWEEP;
}

static void note_uses(renamer_t *self, const statement_t *statement, const int_list_t *fields,
                      bool writes)
{
    FOR_EACH (field, *fields) {
        usage_t *usage = &self->usages[*field];
        usage->first = usage->first ? usage->first : self->position;
        usage->last = self->position;
        usage->writers += writes;
        usage->fixed |= !has_only_expressions(statement);
        usage->swapped |= statement->kind == STATEMENT_SWAP;
    }
}

static void survey(renamer_t *self, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        self->position++;
        accesses_t accesses = statement_accesses(&self->scratch, self->pool, statement);
        note_uses(self, statement, &accesses.reads, false);
        note_uses(self, statement, &accesses.writes, true);
        if (statement_is_control(statement)) {
            survey(self, &statement->prelude);
            survey(self, &statement->body);
            survey(self, &statement->otherwise);
        }
    }
}

static renamer_t renamer_create(graph_t *graph, const statement_list_t *section)
{
    renamer_t self = {.graph = graph, .pool = &graph->program->pool};
    self.usages = ARENA_NEW(&self.scratch, usage_t, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        self.usages[field] =
            (usage_t){.fixed = !graph->fields.items[field].temporary, .name = field};
    survey(&self, section);
    self.position = 0;
    return self;
}

static int count_statements(const statement_list_t *statements)
{
    int count = statements->count;
    FOR_EACH (statement, *statements)
        if (statement_is_control(statement))
            count += count_statements(&statement->prelude) + count_statements(&statement->body) +
                     count_statements(&statement->otherwise);
    return count;
}

static const expr_t *read_of(const renamer_t *self, const expr_t *read, int field)
{
    expr_t renamed = *read;
    renamed.symbol = field;
    return field == read->symbol ? read : expr_leaf(self->pool, renamed);
}

/* ---- Renaming ---- */

static const expr_t *read_latest(const expr_t *leaf, void *data)
{
    const renamer_t *self = data;
    return leaf->op == OP_READ ? read_of(self, leaf, self->usages[leaf->symbol].name) : leaf;
}

static void write_latest(renamer_t *self, statement_t *assignment)
{
    usage_t *usage = &self->usages[assignment->target];
    usage->written = region_hull(usage->written, assignment->region);
    assignment->target = usage->name;
}

/* A new name must not reach past `positions`, those of the statement's list, which may not run. */
static bool starts_afresh(renamer_t *self, const statement_t *statement, range_t positions)
{
    if (statement->kind != STATEMENT_ASSIGN || statement->mask)
        return false;
    const usage_t *usage = &self->usages[statement->target];
    if (usage->fixed || region_is_empty(usage->written) || !range_has(positions, usage->first) ||
        !range_has(positions, usage->last) || !region_covers(statement->region, usage->written) ||
        component_number(self->graph, statement->target))
        return false;
    accesses_t accesses = statement_accesses(&self->scratch, self->pool, statement);
    return list_find(&accesses.reads, statement->target) < 0;
}

static statement_list_t rename_in(renamer_t *self, statement_list_t statements)
{
    graph_t *graph = self->graph;
    range_t positions =
        range_make(self->position + 1, self->position + 1 + count_statements(&statements), 1);
    statement_list_t list = statements_with_room(self->graph, statements.count);
    FOR_EACH (original, statements) {
        self->position++;
        statement_t statement = statement_rewrite(graph, original, read_latest, self);
        if (starts_afresh(self, original, positions)) {
            field_t field = graph->fields.items[statement.target];
            field.field_array = NULL;
            self->usages[statement.target].name = graph_add_field(graph, field);
        }
        if (statement.kind == STATEMENT_ASSIGN) {
            write_latest(self, &statement);
        } else if (statement.kind == STATEMENT_SWEEP) {
            FOR_EACH (assignment, statement.body)
                write_latest(self, assignment);
        } else {
            statement.prelude = rename_in(self, statement.prelude);
            statement.body = rename_in(self, statement.body);
            statement.otherwise = rename_in(self, statement.otherwise);
        }
        LIST_PUSH(graph->arena, list, statement);
    }
    return list;
}

/* ---- Copy propagation ---- */

static const expr_t *read_original(const expr_t *leaf, void *data)
{
    const renamer_t *self = data;
    if (leaf->op != OP_READ)
        return leaf;
    int field = self->usages[leaf->symbol].name, pending = self->usages[field].pending;
    return read_of(self, leaf, pending ? self->copies.items[pending - 1].value->symbol : field);
}

static bool is_plain_copy(const renamer_t *self, const statement_t *statement)
{
    if (statement->kind != STATEMENT_ASSIGN || statement->mask || statement->value->op != OP_READ ||
        expr_is_shifted(statement->value))
        return false;
    const usage_t *usage = &self->usages[statement->target];
    const field_t *copy = &self->graph->fields.items[statement->target],
                  *source = &self->graph->fields.items[statement->value->symbol];
    return !usage->fixed && usage->writers == 1 && copy->type == source->type &&
           copy->axes == source->axes &&
           (field_same_rules(copy, source) || field_same_rules(copy, &(field_t){0}));
}

static void postpone(renamer_t *self, statement_t copy)
{
    usage_t *source = &self->usages[copy.value->symbol], *target = &self->usages[copy.target];
    if (source->pending) {
        statement_t *first = &self->copies.items[source->pending - 1];
        first->region = region_hull(first->region, copy.region);
        target->name = first->target;
        self->usages[first->target].last = max_int(self->usages[first->target].last, target->last);
        return;
    }
    field_t *fields = self->graph->fields.items;
    memcpy(fields[copy.target].rules, fields[copy.value->symbol].rules, sizeof(fields->rules));
    LIST_PUSH(&self->scratch, self->copies, copy);
    source->pending = target->pending = self->copies.count;
}

/* Makes a postponed copy, if a statement from `position` on reads it. Only a copy of all the points
 * can become a swap. */
static void make_copy(renamer_t *self, statement_t *copy, int position, statement_list_t *list)
{
    const domain_t *domain = self->pool->domain;
    axes_t axes = self->graph->fields.items[copy->target].axes;
    box_t whole = domain_points(domain, axes), box = region_loosened(domain, copy->region);
    if (2 * region_weight(domain, axes, box, box) >= region_weight(domain, axes, whole, whole))
        copy->region = whole;
    if (self->usages[copy->target].last >= position)
        LIST_PUSH(self->graph->arena, *list, *copy);
    self->usages[copy->target].pending = self->usages[copy->value->symbol].pending = 0;
    copy->value = NULL;
}

static void make_all_copies(renamer_t *self, int position, statement_list_t *list)
{
    FOR_EACH (copy, self->copies)
        if (copy->value)
            make_copy(self, copy, position, list);
    self->copies.count = 0;
}

static void save_overwritten(renamer_t *self, const statement_t *statement, int position,
                             statement_list_t *list)
{
    accesses_t accesses = statement_accesses(&self->scratch, self->pool, statement);
    FOR_EACH (field, accesses.writes)
        if (self->usages[*field].pending)
            make_copy(self, &self->copies.items[self->usages[*field].pending - 1], position, list);
}

static statement_list_t propagate_in(renamer_t *self, statement_list_t statements)
{
    statement_list_t list = statements_with_room(self->graph, statements.count);
    FOR_EACH (original, statements) {
        int position = ++self->position;
        if (statement_is_control(original))
            make_all_copies(self, position, &list);
        else if (original->kind != STATEMENT_ASSIGN) /* which reads all before it writes */
            save_overwritten(self, original, position, &list);
        statement_t statement = statement_rewrite(self->graph, original, read_original, self);
        if (is_plain_copy(self, &statement)) {
            postpone(self, statement);
            continue;
        }
        if (statement.kind == STATEMENT_ASSIGN)
            save_overwritten(self, &statement, position + 1, &list);
        if (statement_is_control(&statement)) {
            statement.prelude = propagate_in(self, statement.prelude);
            statement.body = propagate_in(self, statement.body);
            statement.otherwise = propagate_in(self, statement.otherwise);
        }
        LIST_PUSH(self->graph->arena, list, statement);
    }
    make_all_copies(self, self->position + 1, &list);
    return list;
}

/* ---- First assignments ---- */

/* Each turn of a loop writes a temporary before it reads it. Only a swap can carry a value round. A
 * sweep carries one from level to level in a field without k. */
static void mark_definitions(renamer_t *self, statement_list_t statements, bool in_loop,
                             bool in_sweep)
{
    FOR_EACH (statement, statements) {
        if (statement->kind == STATEMENT_ASSIGN) {
            const field_t *field = &self->graph->fields.items[statement->target];
            const usage_t *usage = &self->usages[statement->target];
            statement->defines = field->temporary && !usage->assigned &&
                                 !(in_loop && usage->swapped) &&
                                 (!in_sweep || axes_have(field->axes, AXIS_K));
        }
        bool sweeps = statement->kind == STATEMENT_SWEEP;
        bool loops = in_loop || (!sweeps && statement->kind != STATEMENT_IF);
        mark_definitions(self, statement->prelude, loops, sweeps);
        mark_definitions(self, statement->body, loops, sweeps);
        mark_definitions(self, statement->otherwise, loops, sweeps);
        accesses_t accesses = statement_accesses(&self->scratch, self->pool, statement);
        FOR_EACH (field, accesses.writes)
            self->usages[*field].assigned = true;
    }
}

void simplify_temporaries(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++) {
        statement_list_t *statements = &graph->statements[section];
        renamer_t renamer = renamer_create(graph, statements);
        *statements = rename_in(&renamer, *statements);
        arena_free(&renamer.scratch);

        renamer = renamer_create(graph, statements);
        *statements = propagate_in(&renamer, *statements);
        mark_definitions(&renamer, *statements, false, false);
        arena_free(&renamer.scratch);
    }
}
