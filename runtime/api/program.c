/* The public functions on programs: settings and stages, loading, queries, and the plan as text. */
#include <stdlib.h>
#include <string.h>

#include "explain/ir.h"
#include "explain/plan_json.h"
#include "halo/host_arrays.h"
#include "runtime/api/api.h"
#include "runtime/io/files.h"
#include "runtime/io/mesh_fields.h"
#include "runtime/jit/aot.h"
#include "runtime/tasks/tuning/plan_record.h"
#include "stencils/debug/nan_check.h"
#include "stencils/language/load.h"

const char *sundog_error_message(void)
{
    return failure_last()->message;
}

sundog_status sundog_program_create(sundog_program **program)
{
    if (!GIVEN(program))
        return SUNDOG_WRONG_CALL;
    *program = calloc(1, sizeof(**program));
    return status_of(*program || fail("there is no memory for a program"));
}

void sundog_program_destroy(sundog_program *program)
{
    if (!program || program->runs-- > 0)
        return;
    arena_free(&program->checked.arena);
    free(program);
}

static bool is_open(const sundog_program *program)
{
    return program->state == PROGRAM_OPEN ||
           fail_call("a program is loaded only once, after it has its settings and stages");
}

bool program_is_loaded(const sundog_program *program)
{
    return program->state == PROGRAM_LOADED || fail_call("the program has not been loaded");
}

sundog_status sundog_program_set(sundog_program *program, const char *name, double value)
{
    if (!GIVEN(program) || !GIVEN(name) || !is_open(program))
        return SUNDOG_WRONG_CALL;
    arena_t *arena = &program->checked.arena;
    LIST_PUSH(arena, program->checked.settings, {arena_format(arena, "%s", name), value});
    return SUNDOG_OK;
}

sundog_status sundog_program_set_from_file(sundog_program *program, const char *name,
                                           const char *path, const char *dimension)
{
    size_t length = 0;
    if (!GIVEN(path) || !GIVEN(dimension) || !files_dimension_length(path, dimension, &length))
        return status_of(false);
    sundog_status status = sundog_program_set(program, name, (double)length);
    if (!status)
        program_note_file(&program->checked, path);
    return status;
}

sundog_status sundog_program_add_stage(sundog_program *program, const sundog_stage *stage)
{
    return status_of(GIVEN(program) && GIVEN(stage) && is_open(program) &&
                     program_add_stage(&program->checked, stage));
}

sundog_status sundog_program_stop_at_nan(sundog_program *program)
{
    if (!GIVEN(program) || !is_open(program))
        return SUNDOG_WRONG_CALL;
    program->checked.nan_check = ARENA_NEW(&program->checked.arena, nan_check_t, 1);
    return SUNDOG_OK;
}

static bool load(sundog_program *program, const char *path, const char *text)
{
    PLAIN_ARITHMETIC;
    if (!is_open(program))
        return false;
    program->state =
        program_check(&program->checked, path, text) && mesh_fields_fill(NULL, &program->checked)
            ? PROGRAM_LOADED
            : PROGRAM_REFUSED;
    return program->state == PROGRAM_LOADED;
}

sundog_status sundog_program_load(sundog_program *program, const char *path)
{
    return status_of(GIVEN(program) && GIVEN(path) && load(program, path, NULL));
}

sundog_status sundog_program_load_text(sundog_program *program, const char *name, const char *text)
{
    return status_of(GIVEN(program) && GIVEN(name) && GIVEN(text) && load(program, name, text));
}

static bool hand_over(const text_t *text, char **copy)
{
    *copy = strdup(text_string(text));
    return *copy || fail("there is no memory for the text");
}

sundog_status sundog_program_print(const char *path, sundog_format format, char **text)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(path) || !GIVEN(text))
        return SUNDOG_WRONG_CALL;
    *text = NULL;
    if (format != SUNDOG_TEXT && format != SUNDOG_JSON)
        return status_of(fail_call("a program is printed as text or as JSON"));
    arena_t arena = {0};
    text_t printed = {.arena = &arena};
    bool done =
        program_print(path, NULL, format == SUNDOG_JSON, &printed) && hand_over(&printed, text);
    arena_free(&arena);
    return status_of(done);
}

/* Queries take a program that is not loaded for an empty one. */
static const program_t *queried(const sundog_program *program)
{
    static const program_t empty;
    return program && program->state == PROGRAM_LOADED ? &program->checked : &empty;
}

const char *sundog_program_warnings(const sundog_program *program)
{
    return text_string(&queried(program)->warnings);
}

int sundog_program_field_count(const sundog_program *program)
{
    int count = 0;
    FOR_EACH (field, queried(program)->fields)
        count += field_is_declared(field);
    return count;
}

const char *sundog_program_field_name(const sundog_program *program, int field)
{
    FOR_EACH (declared, queried(program)->fields)
        if (field_is_declared(declared) && field-- == 0)
            return declared->name;
    return NULL;
}

sundog_status sundog_program_field_shape(const sundog_program *program, const char *field,
                                         int shape[3])
{
    if (!GIVEN(program) || !GIVEN(field) || !GIVEN(shape) || !program_is_loaded(program))
        return SUNDOG_WRONG_CALL;
    const program_t *checked = &program->checked;
    int number = program_find_field(checked, field);
    for (int axis = 0; axis < AXIS_COUNT && number >= 0; axis++)
        shape[axis] = domain_size(&checked->domain, checked->fields.items[number].axes, axis);
    return status_of(number >= 0);
}

sundog_status sundog_program_field_placement(const sundog_program *program, const char *field,
                                             sundog_placement placement[3])
{
    if (!GIVEN(program) || !GIVEN(field) || !GIVEN(placement) || !program_is_loaded(program))
        return SUNDOG_WRONG_CALL;
    const program_t *checked = &program->checked;
    int number = program_find_field(checked, field);
    for (int axis = 0; axis < AXIS_COUNT && number >= 0; axis++) {
        bool on_faces = axes_have(axes_on_faces(checked->fields.items[number].axes), axis);
        placement[axis] = !on_faces                        ? SUNDOG_ON_CELLS
                          : checked->domain.periodic[axis] ? SUNDOG_ON_PERIODIC_FACES
                                                           : SUNDOG_ON_FACES;
    }
    return status_of(number >= 0);
}

bool sundog_program_can_stop(const sundog_program *program)
{
    return queried(program)->stop_scalar;
}

int sundog_program_report_count(const sundog_program *program)
{
    return queried(program)->reports.count;
}

const char *sundog_program_report_name(const sundog_program *program, int report)
{
    bool exists = report >= 0 && report < sundog_program_report_count(program);
    return exists ? program->checked.reports.items[report].name : NULL;
}

sundog_status sundog_program_plan(sundog_program *program, const sundog_plan_options *options,
                                  char **text)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(program) || !GIVEN(text) || !program_is_loaded(program))
        return SUNDOG_WRONG_CALL;
    sundog_plan_options chosen = options ? *options : (sundog_plan_options){0};
    *text = NULL;
    if ((unsigned)chosen.format > SUNDOG_IR)
        return status_of(fail_call("there is no format number %d", (int)chosen.format));

    plan_t plan = {.target = {.gpu = chosen.gpu, .steps_per_pass = chosen.steps_per_pass}};
    const speeds_t speeds = {chosen.memory_bandwidth, chosen.link_bandwidth, chosen.latency};
    text_t description = {.arena = &plan.arena};
    plan.observer = chosen.format == SUNDOG_IR ? ir_printer_create(&description) : NULL;
    if (host_arrays_prepare(&plan, &program->checked, chosen.arrays, chosen.array_count,
                            chosen.blocks) &&
        aot_prepare(&plan, &program->checked) &&
        plan_as_recorded(&plan, &program->checked, chosen.ranks ? chosen.ranks : 1,
                         chosen.blocks) &&
        host_arrays_plan(&plan, chosen.arrays, chosen.array_count, ANY_RANK) &&
        (plan.observer || plan_describe(&plan, speeds, chosen.format, &description)))
        hand_over(&description, text);
    arena_free(&plan.arena);
    return status_of(*text);
}
