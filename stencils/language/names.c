#include "stencils/language/names.h"

#include <string.h>
#include <xxhash.h>

static const struct {
    const char *description;
    space_t space;
} KINDS[] = {
    [SYMBOL_PARAM] = {"a parameter", SPACE_VALUE},
    [SYMBOL_TABLE] = {"a table", SPACE_VALUE},
    [SYMBOL_SCALAR] = {"a scalar", SPACE_VALUE},
    [SYMBOL_FIELD] = {"a field", SPACE_VALUE},
    [SYMBOL_TEMP] = {"a temp", SPACE_VALUE},
    [SYMBOL_STAGE_ARGUMENT] = {"an argument of the stage", SPACE_VALUE},
    [SYMBOL_FUNC_ARGUMENT] = {"an argument of the func", SPACE_VALUE},
    [SYMBOL_LET] = {"a let", SPACE_VALUE},
    [SYMBOL_COUNTER] = {"the counter of a loop", SPACE_VALUE},
    [SYMBOL_INDEX] = {"an index", SPACE_VALUE},
    [SYMBOL_CONSTANT] = {"a constant", SPACE_VALUE},
    [SYMBOL_FUNC] = {"a func", SPACE_FUNC},
    [SYMBOL_STAGE] = {"a stage", SPACE_STAGE},
    [SYMBOL_HAND_WRITTEN] = {"a hand-written stage", SPACE_STAGE},
    [SYMBOL_REPORT] = {"a report", SPACE_REPORT},
};

const char *symbol_description(const symbol_t *symbol)
{
    return KINDS[symbol->kind].description;
}

static int bucket_of(const char *name)
{
    return (int)(XXH3_64bits(name, strlen(name)) % NAME_BUCKETS);
}

symbol_t *names_find(const names_t *names, space_t space, const char *name)
{
    symbol_t *symbol = names->buckets[bucket_of(name)];
    while (symbol && (KINDS[symbol->kind].space != space || strcmp(symbol->name, name) != 0))
        symbol = symbol->next;
    return symbol;
}

static void refuse_clash(const names_t *names, const symbol_t *other, location_t at)
{
    checker_t *checker = names->checker;
    if (other->kind == SYMBOL_HAND_WRITTEN)
        refuse(checker, at, "'%s' is already declared, as a hand-written stage", other->name);
    if (!other->declaration)
        refuse(checker, at, "'%s' is reserved: it is built in, as %s. Choose another name",
               other->name, symbol_description(other));
    if (other->position >= names->block_start)
        refuse_with_remark(checker, at, other->declaration->at, "the first declaration is here",
                           "'%s' is already declared, as %s", other->name,
                           symbol_description(other));
}

/* A let may follow one of the same name, and a func may call an argument `i`. A program's funcs and
 * stages hide the library's, so that the library can gain new ones. */
static bool always_hides(symbol_kind_t kind, const ast_t *declaration, const symbol_t *other)
{
    bool callable = kind == SYMBOL_FUNC || kind == SYMBOL_STAGE;
    return (callable && !declaration->from_library && other->declaration &&
            other->declaration->from_library) ||
           (kind == SYMBOL_LET && other->kind == SYMBOL_LET) ||
           (kind == SYMBOL_FUNC_ARGUMENT && !other->declaration);
}

/* Only the library will find this one. */
static symbol_t *add_behind(names_t *names, symbol_kind_t kind, symbol_t *other,
                            const ast_t *declaration)
{
    other->hides = ARENA_NEW(&names->checker->arena, symbol_t, 1);
    *other->hides = (symbol_t){.kind = kind, .name = other->name, .declaration = declaration};
    return other->hides;
}

symbol_t *names_add(names_t *names, symbol_kind_t kind, const char *name, const ast_t *declaration)
{
    symbol_t *other = names_find(names, KINDS[kind].space, name);
    if (other && other->kind == SYMBOL_HAND_WRITTEN && declaration && declaration->from_library)
        return add_behind(names, kind, other, declaration);
    if (other && declaration && !always_hides(kind, declaration, other))
        refuse_clash(names, other, declaration->at);
    symbol_t *symbol = ARENA_NEW(&names->checker->arena, symbol_t, 1);
    symbol_t **bucket = &names->buckets[bucket_of(name)];
    *symbol = (symbol_t){.kind = kind,
                         .name = name,
                         .declaration = declaration,
                         .next = *bucket,
                         .hides = other,
                         .position = names->visible.count};
    *bucket = symbol;
    LIST_PUSH(&names->checker->arena, names->visible, symbol);
    return symbol;
}

int names_enter_block(names_t *names)
{
    int outer_start = names->block_start;
    names->block_start = names->visible.count;
    return outer_start;
}

/* Such a let is most likely meant as an assignment, which would outlast its block. */
static void refuse_idle_let(const names_t *names, const symbol_t *symbol)
{
    if (symbol->used || !symbol->hides || symbol->declaration->kind != AST_LET)
        return;
    const symbol_t *other = symbol->hides;
    refuse_with_remark(
        names->checker, symbol->declaration->at,
        other->declaration ? other->declaration->at : (location_t){0}, "it hides this one",
        "this let '%s' is never read. It only hides %s of that name until its block ends, and does "
        "not change it. %s",
        symbol->name, symbol_description(other),
        other->kind == SYMBOL_LET ? "To choose between values, write 'condition ? a : b'; to "
                                    "change one, make it a 'temp' or a 'scalar'"
                                  : "An assignment is written without 'let'");
}

void names_leave_block(names_t *names, int outer_start)
{
    while (names->visible.count > names->block_start) {
        const symbol_t *symbol = names->visible.items[--names->visible.count];
        refuse_idle_let(names, symbol);
        names->buckets[bucket_of(symbol->name)] = symbol->next;
    }
    names->block_start = outer_start;
}

static bool same_letter(char a, char b)
{
    return (a | 0x20) == (b | 0x20);
}

/* The Damerau-Levenshtein distance, whatever the case of the letters. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][LIMIT_NAME_LENGTH + 1] = {{0}};
    for (int m = 0; m <= a_length; m++) {
        int *row = rows[m % 3];
        const int *above = rows[(m + 2) % 3], *two_above = rows[(m + 1) % 3];
        for (int n = 0; n <= b_length; n++) {
            if (m == 0 || n == 0) {
                row[n] = m + n;
                continue;
            }
            row[n] = min_int(min_int(above[n], row[n - 1]) + 1,
                             above[n - 1] + !same_letter(a[m - 1], b[n - 1]));
            if (m > 1 && n > 1 && same_letter(a[m - 1], b[n - 2]) &&
                same_letter(a[m - 2], b[n - 1]))
                row[n] = min_int(row[n], two_above[n - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_offer(suggestion_t *suggestion, const char *name)
{
    int wrong_length = (int)strlen(suggestion->wrong), length = (int)strlen(name);
    int distance = edit_distance(suggestion->wrong, wrong_length, name, length);
    if (3 * distance > max_int(wrong_length, length) ||
        (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = name;
    suggestion->distance = distance;
}

void suggestion_offer_space(suggestion_t *suggestion, const names_t *names, space_t space)
{
    for (int n = names->visible.count - 1; n >= 0; n--)
        if (KINDS[names->visible.items[n]->kind].space == space)
            suggestion_offer(suggestion, names->visible.items[n]->name);
}
