/* The model signature lists what makes a program the model that it is. A restart compares it.
 *
 * Checkpoints store this list, so its wording and its digests are part of their format. That is why
 * it comes from tokens and values, and from nothing that a better compiler might change. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "stencils/language/declare.h"

void signature_add(checker_t *checker, const char *kind, const char *name, const char *value)
{
    arena_t *arena = &checker->program->arena;
    LIST_PUSH(arena, checker->program->signature,
              {arena_format(arena, "%s%s", kind, name), arena_format(arena, "%s", value)});
}

/* The sign of a NaN does not make another model. */
static const char *signature_number(checker_t *checker, double value)
{
    return isnan(value) ? "nan" : number_in_words(&checker->arena, value, false);
}

/* ---- Fields and points ---- */

static void add_field(checker_t *checker, const field_t *field)
{
    text_t axes = {.arena = &checker->arena}, rules = {.arena = &checker->arena};
    const domain_location_t *location = domain_location(checker->domain, field->axes);
    text_add(&axes, "%s", location ? location->singular : "");
    FOR_EACH_AXIS (axis, AXES_ALL & ~checker->domain->indirect) {
        if (axes_have(field->axes, axis))
            text_add(&axes, "%s%s%c", axes.length ? ", " : "",
                     axes_have(axes_on_faces(field->axes), axis) ? "face " : "", axis_letter(axis));
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++) {
            rule_t rule = field->rules[axis][side];
            if (rule.kind != RULE_NONE)
                text_add(&rules, "%s%s on %c[%d]", rules.length ? ", " : "",
                         rule_in_words(&checker->arena, rule), axis_letter(axis),
                         side == SIDE_LOW ? 0 : -1);
        }
    }
    signature_add(checker, "field ", field->name,
                  checker_format(checker, "%s[%s]", type_name(field->type), text_string(&axes)));
    if (rules.length)
        signature_add(checker, "boundary of ", field->name, text_string(&rules));
}

/* From the values, so that a file may be saved in another way between a run and its restart. */
static void add_points(checker_t *checker, const point_list_t *list)
{
    uint64_t digest = 0;
    FOR_EACH (column, list->columns)
        digest = XXH3_64bits_withSeed(*column, strlen(*column), digest);
    FOR_EACH (point, list->points) {
        digest = XXH3_64bits_withSeed(point->name, strlen(point->name), digest);
        digest = XXH3_64bits_withSeed(point->index, sizeof(point->index), digest);
        digest = XXH3_64bits_withSeed(point->values, sizeof(double) * (size_t)list->columns.count,
                                      digest);
    }
    signature_add(checker, "points ", list->name, checker_format(checker, "#%016" PRIx64, digest));
}

/* ---- What `init` and `step` depend on ---- */

static void add_text(checker_t *checker, const char *kind, const ast_t *declaration)
{
    signature_add(checker, kind, declaration->name ? declaration->name : "",
                  checker_format(checker, "#%016" PRIx64, declaration->digest));
}

/* Appends the declarations that the tree names, each only the first time. */
static void find_uses(checker_t *checker, const ast_t *node, ast_list_t *used)
{
    if (!node || node->kind == AST_REQUIRE) /* it decides nothing of the state */
        return;
    symbol_t *symbol = node->symbol;
    if (symbol && !symbol->in_model &&
        (symbol->kind == SYMBOL_PARAM || symbol->kind == SYMBOL_TABLE ||
         symbol->kind == SYMBOL_FUNC || symbol->kind == SYMBOL_STAGE)) {
        symbol->in_model = true;
        LIST_PUSH(&checker->arena, *used, (ast_t *)symbol->declaration);
    }
    find_uses(checker, node->value, used);
    const ast_list_t lists[] = {node->items, node->slices, node->body, node->otherwise};
    for (int n = 0; n < COUNT_OF(lists); n++)
        FOR_EACH (child, lists[n])
            find_uses(checker, *child, used);
}

static void add_declaration(checker_t *checker, const ast_t *node)
{
    switch (node->kind) {
    case AST_PARAM:
        signature_add(checker, "parameter ", node->name,
                      signature_number(checker, node->symbol->value->value));
        break;
    case AST_SCALAR:
        signature_add(
            checker, "first value of ", node->name,
            signature_number(checker,
                             checker->program->scalars.items[node->symbol->number].first_value));
        break;
    case AST_AXIS:
        signature_add(checker, "size of the axis ", node->name,
                      signature_number(checker, axis_size(checker, node->symbol->number)));
        break;
    case AST_ARITHMETIC: signature_add(checker, "arithmetic", "", "fused"); break;
    case AST_TABLE: add_text(checker, "parameter ", node); break;
    case AST_NEIGHBOURS: add_text(checker, "neighbours ", node); break;
    case AST_FUNC: add_text(checker, "func ", node); break;
    case AST_STAGE: add_text(checker, "stage ", node); break;
    case AST_INIT: add_text(checker, "init", node); break;
    case AST_STEP: add_text(checker, "step", node); break;
    default: break;
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const signature_entry_t *)a)->name, ((const signature_entry_t *)b)->name);
}

void make_signature(checker_t *checker)
{
    program_t *program = checker->program;
    domain_syntax(checker)->add_to_signature(checker);
    FOR_EACH (field, program->fields)
        if (!field->temporary)
            add_field(checker, field);
    FOR_EACH (list, program->point_lists)
        add_points(checker, *list);

    ast_list_t used = {0};
    FOR_EACH (node, checker->declarations) {
        ast_kind_t kind = (*node)->kind;
        if (kind != AST_PARAM && kind != AST_TABLE && kind != AST_FUNC && kind != AST_STAGE &&
            kind != AST_REPORT && kind != AST_DESCRIBE)
            LIST_PUSH(&checker->arena, used, *node);
    }
    for (int n = 0; n < used.count; n++) {
        add_declaration(checker, used.items[n]);
        find_uses(checker, used.items[n], &used);
    }
    qsort(program->signature.items, program->signature.count, sizeof(signature_entry_t),
          compare_entries);
}
