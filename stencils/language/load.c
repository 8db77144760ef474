#include "stencils/language/load.h"

#include <string.h>
#include <xxhash.h>

#include "stencils/debug/nan_check.h"
#include "stencils/language/declare.h"
#include "stencils/language/json.h"
#include "stencils/language/parser.h"

/* The phases of the front end, in order. Any of them may refuse the program, which jumps here. */
static bool run_phases(checker_t *checker, const char *path, const char *text)
{
    if (setjmp(checker->escape))
        return false;
    source_load(checker, path, text); /* parses the text, and the files it uses, to a syntax tree */
    resolve_names(checker);           /* finds the symbol that each name stands for */
    declare_all(checker);             /* makes the parameters, domain, fields and boundary rules */
    declare_constants(checker);       /* fills the tables, and checks requirements on parameters */

    for (section_t section = 0; section < SECTION_COUNT; section++) {
        /* Inline funcs, lets and stages, and unroll the extra dimensions. */
        lowered_list_t lowered = lower_section(checker, section);
        expand_boundary_formulas(checker, lowered); /* rules that are expressions become selects */

        check_sweeps(checker, lowered);        /* the columns of a sweep are independent */
        check_edges(checker, lowered);         /* no read passes an edge without a boundary rule */
        check_temps(checker, lowered);         /* no point of a temp is read before it is written */
        insert_saved_inputs(checker, lowered); /* copies what a let reads, if it is overwritten */

        /* Choose precisions, fold constants, and emit the statements of the IR. */
        checker->program->sections[section] = finish_lowered(checker, lowered);
    }
    make_signature(checker); /* lists what a checkpoint must match */
    return true;
}

static void add_to_fingerprint(program_t *program, const char *name, const void *data, size_t size)
{
    program->fingerprint = XXH3_64bits_withSeed(name, strlen(name), program->fingerprint);
    program->fingerprint = XXH3_64bits_withSeed(data, size, program->fingerprint);
}

/* Ranks compare the fingerprint to be sure that they all run the same program. */
static void fingerprint_configuration(program_t *program)
{
    if (program->nan_check)
        add_to_fingerprint(program, "nan_check", "", 0);
    if (program->kernel_folder)
        add_to_fingerprint(program, "aot", "", 0);
    FOR_EACH (setting, program->settings)
        add_to_fingerprint(program, setting->name, &setting->value, sizeof(setting->value));
    FOR_EACH (stage, program->stages) {
        bool functions[] = {stage->cpu != NULL, stage->cuda != NULL, stage->opencl != NULL};
        add_to_fingerprint(program, stage->name, functions, sizeof(functions));
        for (int n = 0; n < stage->access_count; n++) {
            const sundog_access *access = &stage->accesses[n];
            int manner[] = {access->mode, access->type, access->no_corners};
            add_to_fingerprint(program, access->field, manner, sizeof(manner));
            add_to_fingerprint(program, access->neighbours ? access->neighbours : "", "", 0);
            add_to_fingerprint(program, "before", access->before, sizeof(access->before));
            add_to_fingerprint(program, "after", access->after, sizeof(access->after));
        }
        for (int n = 0; n < stage->scalar_count; n++)
            add_to_fingerprint(program, stage->scalars[n], &n, sizeof(n));
    }
}

bool program_check(program_t *program, const char *path, const char *text)
{
    if (program->pool.arena)
        return fail_call("a program can be loaded only once");
    program->pool = (expr_pool_t){.arena = &program->arena, .domain = &program->domain};
    program->warnings.arena = &program->arena;
    fingerprint_configuration(program);

    checker_t checker = {.program = program, .pool = &program->pool, .domain = &program->domain};
    bool accepted = run_phases(&checker, path, text);
    arena_free(&checker.arena);
    arena_free(&checker.scratch);
    return accepted && (!program->nan_check || nan_check_add(program));
}

static bool print(checker_t *checker, const char *path, const char *text, bool as_json,
                  text_t *printed)
{
    if (setjmp(checker->escape))
        return false;
    ast_list_t declarations = source_parse(checker, path, text);
    if (as_json)
        return json_write(declarations, printed);
    text_add(printed, "%s", checker->start.source->text);
    return true;
}

bool program_print(const char *path, const char *text, bool as_json, text_t *printed)
{
    program_t program = {0};
    checker_t checker = {.program = &program};
    bool parsed = print(&checker, path, text, as_json, printed);
    arena_free(&checker.arena);
    arena_free(&checker.scratch);
    arena_free(&program.arena);
    return parsed;
}
