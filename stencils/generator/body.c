#include "stencils/generator/body.h"

#include <string.h>

#include "stencils/generator/terms.h"

enum { LONGEST_INLINE = 56 }; /* characters; a longer part gets a line of its own */

typedef struct writer {
    const body_t *body;
    dag_t dag;
    const int *scopes;
    piece_t *pieces;
    int *uses; /* more than one makes a term a variable */
} writer_t;

body_t body_of(generator_t *generator, const loop_nest_t *nest)
{
    return (body_t){.generator = generator,
                    .stores = nest->stores,
                    .levels = nest->box.along[AXIS_K],
                    .rows = range_make(0, 1, 1),
                    .branching = generator->variant.branching};
}

dag_t nest_dag(const generator_t *generator, const loop_nest_t *nest)
{
    return stores_dag(generator->code.arena, generator->pool, &nest->stores);
}

dag_t body_dag(const body_t *body)
{
    arena_t *arena = body->generator->code.arena;
    expr_pool_t *pool = body->generator->pool;
    store_list_t stores = {0};
    for (int row = body->rows.begin; row < body->rows.end; row++)
        FOR_EACH (store, body->stores)
            LIST_PUSH(arena, stores,
                      {store->field, expr_shift(pool, store->value, (const int[]){0, row, 0})});
    return stores_dag(arena, pool, &stores);
}

static void write_scope(const writer_t *writer, int scope);

/* Computes one side of a select only if some point chooses it. */
static piece_t write_branch(const writer_t *writer, int select, int operand)
{
    generator_t *generator = writer->body->generator;
    const term_t *term = &writer->dag.terms.items[select];
    const piece_t *test = &writer->pieces[term->operands[0]];
    piece_t side = {.code = FORMAT("%s%d", operand == 1 ? "yes" : "no", select),
                    .type = term_type(generator, term->expr)};
    const char *form = test->type.vector ? (operand == 1 ? "sd_any(%s)" : "sd_any(~%s)")
                                         : (operand == 1 ? "%s" : "!%s");
    EMIT("%s %s = {0};", type_code(side.type), side.code);
    EMIT("if (%s) {",
         FORMAT(form, term_convert(generator, test, (c_type_t){AS_TRUTH, test->type.vector})));
    write_scope(writer, scope_of_side(select, operand));
    EMIT("%s = %s;", side.code,
         term_convert(generator, &writer->pieces[term->operands[operand]], side.type));
    EMIT("}");
    return side;
}

static void write_term(const writer_t *writer, int n)
{
    generator_t *generator = writer->body->generator;
    const term_t *term = &writer->dag.terms.items[n];
    operation_t op = term->expr->op;
    piece_t sides[3];
    const piece_t *operands[3];
    for (int operand = 0; operand < 3; operand++) {
        operands[operand] = &writer->pieces[term->operands[operand]];
        if (op == OP_SELECT && operand > 0 &&
            writer->scopes[term->operands[operand]] == scope_of_side(n, operand)) {
            sides[operand] = write_branch(writer, n, operand);
            operands[operand] = &sides[operand];
        }
    }
    piece_t *piece = &writer->pieces[n];
    *piece = term_render(writer->body, term->expr, operands);
    bool named = op == OP_READ || op == OP_INDEX || op == OP_SELECT; /* see sd_one_if */
    if (op == OP_CONSTANT || op == OP_SCALAR || term->expr->looked_up ||
        (!named && writer->uses[n] <= 1 && strlen(piece->code) <= LONGEST_INLINE))
        return;
    const char *name = op == OP_READ ? read_name(generator, term->expr) : FORMAT("t%d", n);
    EMIT("const %s %s = %s;", type_code(piece->type), name, piece->code);
    piece->code = name;
    piece->compound = false;
}

static void write_scope(const writer_t *writer, int scope)
{
    for (int n = 0; n < writer->dag.terms.count; n++)
        if (writer->scopes[n] == scope)
            write_term(writer, n);
}

static void declare_fields(const body_t *body, const dag_t *dag)
{
    arena_t *arena = body->generator->code.arena;
    int_list_t fields = {0};
    FOR_EACH (term, dag->terms)
        if (term->expr->op == OP_READ && term->expr->symbol >= 0)
            list_include(arena, &fields, term->expr->symbol);
    FOR_EACH (store, body->stores)
        if (store->field >= 0)
            list_include(arena, &fields, store->field);
    if (!body->is_scalar_code)
        body->generator->back_end->declare_positions(body->generator, &fields);
}

static const char *stored_value(const writer_t *writer, int root)
{
    const generator_t *generator = writer->body->generator;
    const store_list_t *stores = &writer->body->stores;
    const store_t *store = &stores->items[root % stores->count];
    const char *element = value_element(generator, store->field, store->value);
    c_type_t type = {element[0] == 'f' ? AS_FLOAT : AS_DOUBLE,
                     axes_have(generator->kernel->axes, generator->lane_axis)};
    const char *value =
        term_convert(generator, &writer->pieces[writer->dag.roots.items[root]], type);
    if (element[0] != 'i')
        return value;
    return FORMAT(type.vector ? "__builtin_convertvector(%s, sd_ints)" : "(int)%s", value);
}

static writer_t write_terms(const body_t *body)
{
    arena_t *arena = body->generator->code.arena;
    writer_t writer = {.body = body, .dag = body_dag(body)};
    int count = writer.dag.terms.count;
    writer.scopes = scopes_find(arena, &writer.dag, body->generator->kernel->axes, body->branching);
    writer.pieces = ARENA_NEW(arena, piece_t, count);
    writer.uses = ARENA_NEW(arena, int, count);
    FOR_EACH (root, writer.dag.roots)
        writer.uses[*root] += 2;

    /* Arithmetic inside ?: would become a branch. */
    FOR_EACH (term, writer.dag.terms)
        for (int n = 0; n < operations[term->expr->op].arity; n++)
            writer.uses[term->operands[n]] += term->expr->op == OP_ISNAN ||
                                                      term->expr->op == OP_SELECT ||
                                                      term->expr->op == OP_MODULO
                                                  ? 2
                                                  : 1;
    declare_fields(body, &writer.dag);
    write_scope(&writer, OUTERMOST_SCOPE);
    return writer;
}

void body_check_guard(const body_t *body, const expr_t *guard)
{
    generator_t *generator = body->generator;
    body_t own = *body;
    own.stores = guard_as_store(generator->code.arena, guard);
    c_type_t truth = {AS_TRUTH, generator->lane_axis != NO_LANES};
    EMIT("{");
    writer_t writer = write_terms(&own);
    FOR_EACH (root, writer.dag.roots)
        EMIT("unusual |= %c%s;", truth.vector ? '~' : '!',
             term_convert(generator, &writer.pieces[*root], truth));
    EMIT("}");
}

const char **body_values(const body_t *body)
{
    writer_t writer = write_terms(body);
    const char **values =
        ARENA_NEW(body->generator->code.arena, const char *, writer.dag.roots.count);
    for (int root = 0; root < writer.dag.roots.count; root++)
        values[root] = stored_value(&writer, root);
    return values;
}

read_list_t body_leading_reads(const body_t *body, int direction, bool certain)
{
    const generator_t *generator = body->generator;
    arena_t *arena = generator->code.arena;
    dag_t dag = stores_dag(arena, generator->pool, &body->stores);
    const int *scopes =
        scopes_find(arena, &dag, generator->kernel->axes, certain ? body->branching : BRANCH_NEVER);
    read_list_t reads = {ARENA_NEW(arena, const expr_t *, dag.terms.count), 0, dag.terms.count};
    int_list_t fields = {0};
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *read = dag.terms.items[n].expr;
        if (read->op != OP_READ || read->looked_up || !is_in_memory(generator, read->symbol) ||
            scopes[n] != OUTERMOST_SCOPE)
            continue;
        int place = list_include(arena, &fields, read->symbol);
        if (place == reads.count)
            reads.items[reads.count++] = read;
        const int *known = reads.items[place]->offset;
        int lead = (read->offset[AXIS_K] - known[AXIS_K]) * direction;
        if (lead ? lead > 0 : read->offset[AXIS_J] > known[AXIS_J])
            reads.items[place] = read;
    }
    return reads;
}

read_list_t body_wanted_reads(const body_t *body, const expr_t *guard, int direction)
{
    arena_t *arena = body->generator->code.arena;
    body_t both = *body;
    both.stores = guard ? guard_as_store(arena, guard) : (store_list_t){0};
    FOR_EACH (store, body->stores)
        LIST_PUSH(arena, both.stores, *store);
    /* A guard has taken the rare work away, so the branches that are left are mostly taken. */
    if (guard && both.branching == BRANCH_TO_SAVE_WORK)
        both.branching = BRANCH_TO_SAVE_LOADS;
    return body_leading_reads(&both, direction, true);
}

bool reads_include(const read_list_t *reads, const expr_t *read)
{
    FOR_EACH (known, *reads)
        if (*known == read)
            return true;
    return false;
}

bool reads_have(const read_list_t *reads, int field)
{
    FOR_EACH (read, *reads)
        if ((*read)->symbol == field)
            return true;
    return false;
}

void reads_declare_positions(generator_t *generator, const read_list_t *reads)
{
    int_list_t fields = {0};
    FOR_EACH (read, *reads)
        list_include(generator->code.arena, &fields, (*read)->symbol);
    grid_declare_positions(generator, &fields);
}

const char *first_level(const generator_t *generator, int level, int turns)
{
    return FORMAT(generator->target.gpu && turns > 1 ? "sd_opaque(%d)" : "%d", level);
}

void open_levels(generator_t *generator, const loop_nest_t *nest, const char *step)
{
    range_t levels = nest->box.along[AXIS_K];
    int count = range_count(levels);
    if (nest->order == ORDER_BACKWARD)
        EMIT("for (int k = %s; k >= %d; k--) {", first_level(generator, levels.end - 1, count),
             levels.begin);
    else
        EMIT("for (int k = %s; k < %d; %s) {", first_level(generator, levels.begin, count),
             levels.end, step);
}
