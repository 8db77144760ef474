/* The front end, where programs in files cannot reach it: descriptions of hand-written stages,
 * damaged programs and limits. tests/language holds the tests of the language itself. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's fail() and Sundog's have one name. */
#undef fail

#include "stencils/interpreter.h"
#include "stencils/language/load.h"
#include "tests/unit/located.h"

static void release(program_t *program)
{
    arena_t arena = program->arena;
    arena_free(&arena);
}

/* Looks only at the first line, since the next one quotes the program. */
static void assert_failure(const char *words, bool wrong_call)
{
    const char *message = failure_last()->message, *found = strstr(message, words);
    bool matches = found && found < message + strcspn(message, "\n");
    if (!matches)
        print_error("expected \"%s\" in: %s\n", words, message);
    assert_true(matches);
    assert_int_equal(failure_last()->wrong_call, wrong_call);
}

/* ---- Hand-written stages ---- */

/* out = gain * (in[i+1] - in[i-1]); it fails if the gain is negative. */
static int slope(const sundog_block *block)
{
    for (int k = block->begin[2]; k < block->end[2]; k++)
        for (int j = block->begin[1]; j < block->end[1]; j++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                SUNDOG_AT(double, block->arrays[1], i, j, k) =
                    block->scalars[0] * (SUNDOG_AT(double, block->arrays[0], i + 1, j, k) -
                                         SUNDOG_AT(double, block->arrays[0], i - 1, j, k));
    return block->scalars[0] < 0 ? 7 : 0;
}

typedef struct stage_parts {
    sundog_stage stage;
    sundog_access accesses[2];
    const char *scalar;
} stage_parts_t;

static void describe_slope(stage_parts_t *description)
{
    *description = (stage_parts_t){
        .stage = {"slope", description->accesses, 2, &description->scalar, 1, .cpu = slope},
        .accesses = {{.field = "in", .mode = SUNDOG_READ, .before = {1}, .after = {1}},
                     {.field = "out", .mode = SUNDOG_WRITE}},
        .scalar = "gain"};
}

/* The description is wiped at once, since the program must have its own copy. */
static bool load_with_slope(program_t *program, const char *rest)
{
    stage_parts_t description;
    describe_slope(&description);
    assert_true(program_add_stage(program, &description.stage));
    memset(&description, 0, sizeof(description));
    return program_check(
        program, "test",
        arena_format(&program->arena, "grid 5, 2, 2; field in, out, other\n%s", rest));
}

/* Runs `init` and gives the first report. */
static bool run_init(program_t *program, double *report)
{
    interpreter_t interpreter;
    assert_true(interpreter_create(&interpreter, program));
    bool ran = interpreter_run(&interpreter, SECTION_INIT) &&
               interpreter_run(&interpreter, SECTION_REPORT);
    *report = interpreter.scalars[program->reports.items[0].scalar];
    interpreter_destroy(&interpreter);
    return ran;
}

static void stages_run_among_statements(void **state)
{
    (void)state;
    /* With in = i^2 the differences inside are 4, 8 and 12. A row is reported. */
    static const struct {
        const char *text;
        double row;
    } cases[] = {
        {"param gain = 2; init { in = i^2; on i[1:-1] { slope } }", 2 * 24},
        {"scalar gain = 2; init { in = i^2; gain = 3; on i[1:-1] { slope } }", 3 * 24},
        {"param gain = 1; init { other = i^2; on i[2:-1] { slope(other, out) } }", 20},
        {"param gain = 1; boundary in: 5; init { in = i^2; slope }", (1 - 5) + 24 + (5 - 9)},
        {"param gain = 1; periodic i; init { in = i^2; on i[0] { slope } }", 1 - 16},
        {"param gain = 1; periodic i; init { in = i^2; on i[0:0] { slope } }", 0},
        {"param gain = 1; init { in = i^2; temp t; on i[1:-1] { slope(in, t); out = t } }", 24},
        {"param gain = 1; periodic i; init { in = i; out = 2; let old = out; slope; out = old }",
         10},
        {"param gain = 1; axis g = 3; field q[i, j, k, g], r[i, j, k, g]\n"
         "init { q = g * i^2; on i[1:-1] { slope(q, r) }; out = sum(r, g) }",
         3 * 24},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        program_t program = {0};
        double row = -1;
        assert_true(load_with_slope(
            &program,
            arena_format(&program.arena, "%s; report r = sum(out) on j[1], k[1]", cases[n].text)));
        assert_true(run_init(&program, &row));
        assert_float_equal(row, cases[n].row, 0);
        release(&program);
    }
}

static void a_failing_stage_ends_the_run(void **state)
{
    (void)state;
    program_t program = {0};
    double report = 0;
    assert_true(
        load_with_slope(&program, "param gain = -1; periodic i\ninit { slope }; report r = 1"));
    assert_false(run_init(&program, &report));
    assert_failure("test:3:8: error: the hand-written stage 'slope' failed with status 7", false);
    release(&program);
}

static void wrong_calls_of_stages_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"param gain = 1; step { slope }", "low edge of i"},
        {"param gain = 1; step { on i[1:] { slope } }", "high edge of i"},
        {"periodic i; step { slope }", "scalar 'gain', which is not declared"},
        {"periodic i; field gain; step { slope }", "here it is a field"},
        {"param gain = 1; step { slope(in) }", "takes 2 arguments"},
        {"param gain = 1; step { slope(in, in) }", "passed twice"},
        {"param gain = 1; field f: f32; step { slope(f, out) }", "as f64, but 'f' is f32"},
        {"param gain = 1; field f[i, k]; step { slope(in, f) }", "the axes i and j"},
        {"param gain = 1; step { on j[:], i[1:4:2] { slope } }", "stride"},
        {"param gain = 1; step { if in > 0 { slope } }", "pointwise"},
        {"param gain = 1; step { forward { slope } }", "sweep"},
        {"param gain = 1; step { on k[:i] { slope } }", "computed bound"},
        {"param gain = 1; axis g = 2; field q[i, j, k, g]; step { slope(q, out) }",
         "each index of g"},
        {"param gain = 1; step { temp t; on i[1:-1] { t = 1; slope(t, out) } }",
         "not have been written"},
        {"stage slope { }", "already declared"},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        program_t program = {0};
        assert_false(load_with_slope(&program, cases[n][0]));
        assert_failure("test:2:", false);
        assert_failure(cases[n][1], false);
        release(&program);
    }
}

/* Expects the description to be refused, and makes it sound again. */
static void assert_refused(stage_parts_t *description, const char *words)
{
    program_t program = {0};
    assert_false(program_add_stage(&program, &description->stage));
    assert_failure(words, true);
    assert_int_equal(program.stages.count, 0);
    release(&program);
    describe_slope(description);
}

static void wrong_descriptions_are_refused(void **state)
{
    (void)state;
    stage_parts_t wrong;
    describe_slope(&wrong);
    static const char *const names[] = {NULL, "", "2nd", "two words", "while"};
    for (int n = 0; n < COUNT_OF(names); n++) {
        wrong.stage.name = names[n];
        assert_refused(&wrong, "needs a name");
        wrong.accesses[1].field = names[n];
        assert_refused(&wrong, "access 1");
        wrong.scalar = names[n];
        assert_refused(&wrong, "scalar 0");
    }
    wrong.stage.cpu = NULL;
    assert_refused(&wrong, "needs a CPU function");
    wrong.stage.access_count = 0;
    assert_refused(&wrong, "accesses");
    wrong.stage.accesses = NULL;
    assert_refused(&wrong, "accesses");
    wrong.stage.scalar_count = -1;
    assert_refused(&wrong, "negative");
    wrong.stage.scalars = NULL;
    assert_refused(&wrong, "scalar 0");
    wrong.accesses[0].before[1] = -1;
    assert_refused(&wrong, "along j");
    wrong.accesses[1].after[0] = 1;
    assert_refused(&wrong, "is written");
    wrong.accesses[1].field = "in";
    assert_refused(&wrong, "two accesses");
    wrong.accesses[0] = (sundog_access){.field = "in"};
    assert_refused(&wrong, "needs a mode");
}

static void stages_are_added_once_and_before_loading(void **state)
{
    (void)state;
    program_t program = {0};
    stage_parts_t description;
    describe_slope(&description);
    assert_true(program_add_stage(&program, &description.stage));
    assert_false(program_add_stage(&program, &description.stage));
    assert_failure("already been added", true);
    assert_true(program_check(&program, "test", "grid 2, 2"));
    description.stage.name = "another";
    assert_false(program_add_stage(&program, &description.stage));
    assert_failure("before the program is loaded", true);
    release(&program);
}

/* ---- Damaged programs ---- */

/* Blanks stand between all the tokens, so that damage can be done to whole ones. */
static const char SOUND_PROGRAM[] =
    "param n = 6 , h = 1 \n scalar s = 0.5 \n grid n , 5 , 4 \n periodic i \n field a , b \n"
    "field top [ i , j ] , z [ k ] : f32 \n boundary a : - mirror on j , k [ 0 ] \n boundary b : 0 "
    "\n"
    "func d ( w , x ) = w [ x + 1 ] - w [ x - 1 ] \n"
    "stage solve ( f , g ) { temp t , u \n boundary t : clamp \n"
    "forward { on k [ 0 ] { t = f } ; on k [ 1 : ] { let e = t [ k - 1 ] ; t = e * g } \n"
    "top = top + t } \n swap t , u \n backward { on k [ : - 1 ] { g = u + g [ k + 1 ] } } } \n"
    "init { a = sin ( i ) ^ 2 % 3 ; z = k ; on i [ 2 ] , j [ - 1 ] { z = a } } \n"
    "step { let q = d ( b * a , j ) \n solve ( a , b ) \n on i [ h : - h : 2 ] { a = q [ i + 1 ] } "
    "\n"
    "if a > s && ! isnan ( b ) { b = min ( a , b [ k = 0 ] ) } else { a = q < 0 ? pi : z } \n"
    "repeat 2 { swap a , b } \n while s < z [ k = 1 ] { s = s + maxval ( a ) } } \n"
    "report r = sum ( abs ( a ) ) / s on j [ 1 : ] \n";

/* From 0 to count - 1, by a linear congruential generator. */
static int draw(uint64_t *seed, int count)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (int)((*seed >> 33) % (uint64_t)count);
}

/* Drops, replaces or inserts a token or two. */
static const char *damage(arena_t *arena, uint64_t *seed)
{
    static const char *const strays[] = {"\"",       "\r",    "#",     "\xFF", "\xC3",
                                         "\xCE\xB7", "\x01",  "1e999", "1e18", "0.5",
                                         "0",        "99999", "use",   "."};
    LIST(const char *) tokens = {0};
    char *rest = NULL;
    for (char *token = strtok_r(arena_format(arena, "%s", SOUND_PROGRAM), " ", &rest); token;
         token = strtok_r(NULL, " ", &rest))
        LIST_PUSH(arena, tokens, token);
    for (int faults = 1 + draw(seed, 2); faults > 0 && tokens.count; faults--) {
        const char *other = draw(seed, 4) ? tokens.items[draw(seed, tokens.count)]
                                          : strays[draw(seed, COUNT_OF(strays))];
        const char **token = &tokens.items[draw(seed, tokens.count)];
        int way = draw(seed, 4);
        *token = way == 0 ? "" : way == 1 ? arena_format(arena, "%s %s", other, *token) : other;
    }
    text_t text = {.arena = arena};
    FOR_EACH (token, tokens)
        text_add(&text, "%s ", *token);
    return text_string(&text);
}

static void assert_no_annotations(program_t *program, statement_list_t statements)
{
    FOR_EACH (statement, statements) {
        dag_t dag = statement_dag(&program->arena, &program->pool, statement);
        FOR_EACH (term, dag.terms)
            assert_null(term->expr->annotation);
        assert_no_annotations(program, statement->prelude);
        assert_no_annotations(program, statement->body);
        assert_no_annotations(program, statement->otherwise);
    }
}

static void damaged_programs_get_located_errors(void **state)
{
    (void)state;
    enum { TRIALS = 3000 };
    uint64_t seed = 1;
    int accepted = 0;
    for (int trial = 0; trial <= TRIALS; trial++) {
        program_t program = {0};
        const char *text = trial ? damage(&program.arena, &seed) : SOUND_PROGRAM;
        bool loaded = program_check(&program, "test", text);
        bool proper = loaded || (trial && is_located(failure_last()->message));
        if (!proper)
            print_error("%s\nfor the program\n%s\n", failure_last()->message, text);
        assert_true(proper);
        for (int section = 0; loaded && section < SECTION_COUNT; section++)
            assert_no_annotations(&program, program.sections[section]);
        accepted += loaded;
        release(&program);
    }
    assert_in_range(accepted, TRIALS / 100, TRIALS / 2);
}

/* ---- Limits ---- */

static void texts_past_a_limit_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *start, *repeated;
        int count;
        const char *end, *words;
    } cases[] = {
        {"step { a = ", "(", 100000, "", "nested too deeply"},
        {"step { a = ", "-", 100000, "1 }", "nested too deeply"},
        {"step { a = ", "2^", 100000, "1 }", "nested too deeply"},
        {"step { a = ", "a ? 1 : ", 100000, "1 }", "nested too deeply"},
        {"step { a = a", "[i]", 100000, " }", "nested too deeply"},
        {"step { ", "on i[:] { ", 100000, "", "nested too deeply"},
        {"step { ", "if a { } else ", 100000, "{ } }", "nested too deeply"},
        {"field ", "x", 101, "", "name is too long"},
        {"", "# a comment line", 1 << 18, "", "4 MB"},
        {"stage s { temp t }; step { ", "s; ", 10000, "}", "too many fields"},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        program_t program = {0};
        size_t length = strlen(cases[n].repeated), size = length * (size_t)cases[n].count;
        char *middle = arena_allocate(&program.arena, size + 1);
        for (size_t at = 0; at < size; at += length)
            memcpy(middle + at, cases[n].repeated, length);
        assert_false(program_check(&program, "test",
                                   arena_format(&program.arena, "grid 2, 2; field a; %s%s%s",
                                                cases[n].start, middle, cases[n].end)));
        assert_failure(cases[n].words, false);
        assert_true(is_located(failure_last()->message));
        release(&program);
    }
}

/* Written out, the first would have 2^60 statements and the second 2^60 terms. */
static void doubling_is_refused_or_shared(void **state)
{
    (void)state;
    program_t stages = {0}, lets = {0};
    text_t text = {.arena = &stages.arena};
    text_add(&text, "grid 2, 2; field a; step { s60 }; stage s0 { a = 1 }\n");
    for (int n = 0; n < 60; n++)
        text_add(&text, "stage s%d { s%d; s%d }\n", n + 1, n, n);
    assert_false(program_check(&stages, "test", text_string(&text)));
    assert_failure("100000 statements", false);
    release(&stages);

    text = (text_t){.arena = &lets.arena};
    text_add(&text,
             "grid 2, 2; periodic i; field a; report r = maxval(a); init { a = 1; let x = a\n");
    for (int n = 0; n < 60; n++)
        text_add(&text, "let x = x + x[i+1]\n");
    text_add(&text, "a = x }");
    double report = 0;
    assert_true(program_check(&lets, "test", text_string(&text)));
    assert_true(run_init(&lets, &report));
    assert_true(report == 0x1p60);
    release(&lets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_run_among_statements),
        cmocka_unit_test(a_failing_stage_ends_the_run),
        cmocka_unit_test(wrong_calls_of_stages_are_refused),
        cmocka_unit_test(wrong_descriptions_are_refused),
        cmocka_unit_test(stages_are_added_once_and_before_loading),
        cmocka_unit_test(damaged_programs_get_located_errors),
        cmocka_unit_test(texts_past_a_limit_are_refused),
        cmocka_unit_test(doubling_is_refused_or_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
