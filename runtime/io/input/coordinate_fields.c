#include "runtime/io/input/coordinate_fields.h"

#include <string.h>

#include "runtime/io/cf/variable.h"
#include "stencils/access.h"
#include "support/units.h"

enum { SLAB_POINTS = 1 << 20 };

bool coordinate_field_is_named(const ncvar_t *stored)
{
    arena_t scratch = {0};
    bool named = false;
    FOR_EACH (description, stored->program->descriptions) {
        if (!word_is_among(description->attribute,
                           "coordinates bounds grid_mapping formula_terms cell_measures"))
            continue;
        char *rest = arena_format(&scratch, "%s", description->text);
        for (const char *word; (word = strsep(&rest, " ,"));)
            named = named || strcmp(word, stored->name) == 0;
    }
    arena_free(&scratch);
    return named;
}

/* A profile of pressure is more often a reference state than a coordinate, so units do not make
 * one.
 */
bool coordinate_field_is_implied(const ncvar_t *stored)
{
    const domain_t *domain = &stored->program->domain;
    if (stored->axes & conventions_of(domain)->fixed_names)
        return false;
    arena_t scratch = {0};
    attributes_t attributes = ncvar_descriptions(&scratch, stored->program, stored->name);
    bool geographic = attributes.count && cf_geographic_axis("", &attributes) != AXIS_NONE;
    attributes_remove(&attributes, "units");
    int axis = attributes_axis(&attributes);
    arena_free(&scratch);
    if (stored->dimension_count == 1)
        return geographic || (axis != AXIS_NONE && axis != AXIS_TIME);
    return geographic && stored->dimension_count == 2 &&
           (stored->axes & AXES_HORIZONTAL) == AXES_HORIZONTAL;
}

/* ---- What `init` does ---- */

/* The one statement of `init` that writes a plain field, if it assigns all of it; or NULL. */
static const statement_t *sole_assignment(program_t *program, const ncvar_t *stored)
{
    arena_t scratch = {0};
    const statement_t *found = NULL;
    int writers = 0;
    bool *written = ARENA_NEW(&scratch, bool, program->fields.count);
    FOR_EACH (statement, program->sections[SECTION_INIT]) {
        written[stored->first] = false;
        statements_mark_writes(&program->pool, &(statement_list_t){statement, 1, 1}, written);
        found = written[stored->first] ? statement : found;
        writers += written[stored->first];
    }
    arena_free(&scratch);
    return writers == 1 && statement_assigns_all(program, found) ? found : NULL;
}

static const expr_t *index_as_scalar(const expr_t *leaf, void *pool)
{
    return leaf->op == OP_INDEX ? expr_scalar(pool, 0) : leaf;
}

double *coordinate_field_foresee(arena_t *arena, program_t *program, const ncvar_t *stored,
                                 const dimension_t *along)
{
    const statement_t *statement = stored->count == 1 ? sole_assignment(program, stored) : NULL;
    if (!statement || ncvar_is_written(stored, SECTION_STEP))
        return NULL;
    dag_t dag = statement_dag(arena, &program->pool, statement);
    FOR_EACH (term, dag.terms) {
        const expr_t *expr = term->expr;
        if (expr->op != OP_CONSTANT && expr->op <= OP_LOOKUP &&
            (expr->op != OP_INDEX || expr->symbol != along->axis || expr_is_shifted(expr)))
            return NULL;
    }
    const expr_t *formula =
        expr_rewrite(&program->pool, statement->value, index_as_scalar, &program->pool);
    dag = dag_make(arena, &program->pool, &formula, 1);
    double *values = ARENA_NEW(arena, double, along->size);
    for (int n = 0; n < along->size; n++)
        dag_evaluate(&dag, &(double){n}, &values[n]);
    return values;
}

static bool is_read_of(const expr_t *expr, int field)
{
    while (expr->op == OP_ROUND || expr->op == OP_NEGATE)
        expr = expr->operands[0];
    return expr->op == OP_READ && expr->symbol == field;
}

bool field_is_converted(program_t *program, const ncvar_t *stored)
{
    arena_t scratch = {0};
    bool converted = false;
    FOR_EACH (statement, program->sections[SECTION_INIT]) {
        if (!statement_assigns_all(program, statement) || statement->target != stored->first)
            continue;
        bool scaled = false, shifted = false;
        dag_t dag = statement_dag(&scratch, &program->pool, statement);
        FOR_EACH (term, dag.terms) {
            const expr_t *expr = term->expr;
            shifted = shifted || (expr->op == OP_READ && expr_is_shifted(expr));
            for (int side = 0; side < 2 && expr->op >= OP_ADD && expr->op <= OP_DIVIDE; side++)
                scaled = scaled || (is_read_of(expr->operands[side], stored->first) &&
                                    !expr->operands[!side]->axes);
        }
        converted = converted || (scaled && !shifted);
    }
    arena_free(&scratch);
    return converted;
}

/* ---- Places ---- */

/* The place of all the placed fields that a statement reads with the axes of its target; or -1 if
 * it shifts any, or they differ. */
static int common_place(program_t *program, const statement_t *statement, const int *places)
{
    arena_t scratch = {0};
    int place = -1;
    bool common = true;
    dag_t dag = statement_dag(&scratch, &program->pool, statement);
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || places[read->symbol] < 0 ||
            program->fields.items[read->symbol].axes !=
                program->fields.items[statement->target].axes)
            continue;
        common = common && !expr_is_shifted(read) && (place < 0 || place == places[read->symbol]);
        place = places[read->symbol];
    }
    arena_free(&scratch);
    return common ? place : -1;
}

static void trace(program_t *program, const statement_list_t *statements, int *places)
{
    FOR_EACH (statement, *statements) {
        int target = statement->target, source = statement->source;
        if (statement->kind == STATEMENT_ASSIGN && places[target] < 0)
            places[target] = common_place(program, statement, places);
        if (statement->kind == STATEMENT_SWAP && (places[target] < 0 || places[source] < 0))
            places[target] = places[source] = max_int(places[target], places[source]);
        trace(program, &statement->body, places);
        trace(program, &statement->otherwise, places);
    }
}

void fields_trace_places(program_t *program, int *places)
{
    trace(program, &program->sections[SECTION_INIT], places);
    trace(program, &program->sections[SECTION_STEP], places);
}

/* ---- Values ---- */

/* Each point comes from one rank, and the others have zero bits there. */
double *coordinate_field_gather(arena_t *arena, sundog_context *context, engine_t *engine,
                                const ncvar_t *stored)
{
    arena_t scratch = {0};
    int64_t points = region_count(stored->whole),
            room = points < SLAB_POINTS ? points : SLAB_POINTS;
    double *all = context->rank ? NULL : ARENA_NEW(arena, double, points * stored->count),
           *next = all;
    double *own = ARENA_NEW(&scratch, double, room), *spread = ARENA_NEW(&scratch, double, room);
    box_t subdomain = engine->functions->subdomain(engine, stored->first, true);
    for (int field = stored->first; field < stored->first + stored->count; field++) {
        engine_want_field(engine, field);
        for (box_t slab = region_nothing(); slab_next(stored->whole, SLAB_POINTS, &slab);) {
            box_t part = region_intersect(subdomain, slab);
            int count = (int)region_count(slab);
            memset(spread, 0, sizeof(double) * (size_t)count);
            if (!region_is_empty(part)) {
                engine->functions->copy_out(engine, field, part, own);
                box_copy(spread, slab, own, part, part);
            }
            MPI_Reduce(spread, next, count, MPI_UINT64_T, MPI_BOR, 0, context->ranks);
            next = next ? next + count : NULL;
        }
    }
    arena_free(&scratch);
    return all;
}
