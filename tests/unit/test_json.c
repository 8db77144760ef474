/* The JSON form: round trips of all the test programs, brackets, and the published schema.
 * tests/command/json.sh has its messages and the commands. */
#include <glob.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's fail() and Sundog's have one name. */
#undef fail

#include "stencils/language/json/shapes.h"
#include "stencils/language/load.h"
#include "tests/driver/random_program.h"
#include "tests/unit/tokens.h"

static const char *printed(arena_t *arena, const char *path, const char *text, bool as_json)
{
    text_t result = {.arena = arena};
    assert_string_equal(program_print(path, text, as_json, &result) ? "" : failure_last()->message,
                        "");
    return text_string(&result);
}

/* Or "refused", as is a program that needs a mesh. */
static const char *signature_of(arena_t *arena, const char *path, const char *text)
{
    program_t program = {0};
    text_t signature = {.arena = arena};
    if (!program_check(&program, path, text))
        text_add(&signature, "refused");
    FOR_EACH (entry, program.signature)
        text_add(&signature, "%s: %s\n", entry->name, entry->value);
    arena_t own = program.arena;
    arena_free(&own);
    return text_string(&signature);
}

/* Whether the program is also accepted. */
static bool comes_through(const char *path, const char *text)
{
    arena_t arena = {0};
    const char *json = printed(&arena, path, text, true),
               *again = printed(&arena, path, json, false);
    if (!same_tokens(printed(&arena, path, text, false), again))
        assert_string_equal(again, text);
    const char *signature = signature_of(&arena, path, text);
    assert_string_equal(signature_of(&arena, path, json), signature);
    bool accepted = strcmp(signature, "refused") != 0;
    arena_free(&arena);
    return accepted;
}

/* A file may hold several programs, with a line of dashes between them. */
static int count_programs_that_come_through(const char *path)
{
    static char text[1 << 20];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    fclose(file);
    int accepted = 0;
    for (char *program = text, *next; program; program = next) {
        next = strstr(program, "\n# ----");
        if (next)
            *next++ = '\0';
        accepted += comes_through(path, program);
    }
    return accepted;
}

static void test_programs_in_files(void **state)
{
    (void)state;
    arena_t arena = {0};
    glob_t files;
    const char *pattern =
        "{examples,stencils/library,tests/{language,library,cases,meshes}}/*.stencil";
    assert_int_equal(
        glob(arena_format(&arena, "%s/%s", getenv("srcdir"), pattern), GLOB_BRACE, NULL, &files),
        0);
    int accepted = 0;
    for (size_t n = 0; n < files.gl_pathc; n++)
        accepted += count_programs_that_come_through(files.gl_pathv[n]);
    assert_true(accepted > 100);
    globfree(&files);
    arena_free(&arena);
}

static void test_random_programs(void **state)
{
    (void)state;
    int accepted = 0;
    for (random_family_t family = 0; family < FAMILY_COUNT; family++) {
        for (int seed = 1; seed <= 4; seed++) {
            char *text = random_program(family, seed, 1, &(test_case_t){0});
            accepted += comes_through("random", text);
            free(text);
        }
    }
    assert_true(accepted > 2 * FAMILY_COUNT);
}

static void test_tokens_that_mean_nothing(void **state)
{
    (void)state;
    assert_true(comes_through(
        "spellings",
        "param n = +(+4), t = [1, 2,], u = [3]; grid ((n)), 4; field a: f64; scalar p, q = 1\n"
        "points s = (1, 1), (\"b\", 2, 2); func f(x) { x }; func g() { let y = 1, z = 2; y - -z }\n"
        "stage none() { }; stage bare { }\n"
        "step { none(); bare; on i[1:2:], j[::] { a = (a)[i] + f(t[0]) + g() + u[0] }\n"
        "  if p { } else { }; if p { } else { if q { } }; if p { } else if q { }\n"
        "  at s { record a, b = a } }"));
}

/* The nesting of the JSON decides, and the text gets just the brackets that it needs. */
static void test_brackets(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"['a','-',['b','-','c']]", "a - (b - c)"},
        {"[['a','-','b'],'-','c']", "a - b - c"},
        {"['a','*',['b','*','c']]", "a * (b * c)"},
        {"[['a','+','b'],'*',-2]", "(a + b) * -2"},
        {"[-2,'^',['-','a']]", "(-2)^-a"},
        {"['-',['a','^',2]]", "-a^2"},
        {"[['a','^','b'],'^','c']", "(a^b)^c"},
        {"['-',['a','*','b']]", "-(a * b)"},
        {"[['a','<','b'],'<','c']", "(a < b) < c"},
        {"[['a','?',1,':',2],'?',3,':',['b','?',4,':',5]]", "(a ? 1 : 2) ? 3 : b ? 4 : 5"},
        {"{'kind':'read','value':['-','a'],'subscripts':[['i','+',1]]}", "(-a)[i + 1]"},
        {"[-0.0,'+',0.1,'-',5e-324]", "-0 + 0.1 - 4.94065645841247e-324"}};
    arena_t arena = {0};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        char *json = arena_format(&arena,
                                  "{'format':'sundog-program','version':1,'declarations':[{'kind':"
                                  "'report','name':'r','value':%s}]}",
                                  cases[n][0]);
        for (char *quote = json; (quote = strchr(quote, '\''));)
            *quote = '"';
        assert_string_equal(printed(&arena, "brackets", json, false),
                            arena_format(&arena, "report r = %s\n", cases[n][1]));
    }
    arena_free(&arena);
}

static bool lists(const json_t *array, const char *name)
{
    for (size_t n = 0; n < json_array_size(array); n++)
        if (!strcmp(json_string_value(json_array_get(array, n)), name))
            return true;
    return false;
}

static void test_schema_has_every_shape(void **state)
{
    (void)state;
    arena_t arena = {0};
    json_t *schema = json_load_file(
        arena_format(&arena, "%s/docs/program.schema.json", getenv("srcdir")), 0, NULL);
    assert_non_null(schema);
    for (const shape_t *shape = SHAPES; shape->kind; shape++) {
        const json_t *object = json_object_get(json_object_get(schema, "$defs"), shape->kind);
        const json_t *members = json_object_get(object, "properties");
        size_t count = shape->roles & (ROLE_STATEMENT | ROLE_DECLARATION) ? 3 : 1;
        for (const member_t *member = shape->members; member->before; member++) {
            if (!member->name)
                continue;
            count++;
            assert_non_null(json_object_get(members, member->name));
            assert_int_equal(lists(json_object_get(object, "required"), member->name),
                             !(member->manner & OPTIONAL));
        }
        assert_int_equal(json_object_size(members), count);
    }
    json_decref(schema);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_programs_in_files), cmocka_unit_test(test_random_programs),
        cmocka_unit_test(test_tokens_that_mean_nothing), cmocka_unit_test(test_brackets),
        cmocka_unit_test(test_schema_has_every_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
