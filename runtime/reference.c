#include "runtime/reference.h"

#include <math.h>
#include <string.h>

#include "runtime/machine/context.h"
#include "runtime/stage_calls.h"
#include "stencils/interpreter.h"

typedef struct reference {
    engine_t base;
    arena_t arena;
    sundog_context *context;
    interpreter_t interpreter;
    stage_calls_t *stage_calls;
} reference_t;

static interpreter_t *interpreter_of(engine_t *engine)
{
    return &((reference_t *)engine)->interpreter;
}

static bool call_stage(void *data, const statement_t *statement, const sundog_block *block,
                       int *status)
{
    const reference_t *reference = data;
    const program_t *program = reference->interpreter.program;
    const stage_call_t call = {statement, &program->domain, program->fields.items, block,
                               .function = statement->call.stage->cpu};
    return stage_calls_make(reference->stage_calls, &call, status);
}

static bool submit(engine_t *engine, section_t section, int64_t step, int64_t count)
{
    bool succeeded = true;
    interpreter_of(engine)->sample_buffers = engine->sample_buffers;
    for (int64_t end = step + count; step < end && succeeded; step++) {
        engine->progress = step;
        interpreter_of(engine)->scalars[SCALAR_STEP_NUMBER] = (double)step;
        succeeded = context_agree(((reference_t *)engine)->context,
                                  interpreter_run(interpreter_of(engine), section));
    }
    return succeeded;
}

static bool wait_for_nothing(engine_t *engine)
{
    (void)engine;
    return true;
}

static double get_scalar(engine_t *engine, int scalar)
{
    return interpreter_of(engine)->scalars[scalar];
}

static void set_scalar(engine_t *engine, int scalar, double value)
{
    interpreter_of(engine)->scalars[scalar] = value;
}

static box_t subdomain(engine_t *engine, int field, bool once)
{
    const program_t *program = interpreter_of(engine)->program;
    if (once && ((reference_t *)engine)->context->rank > 0)
        return region_nothing();
    return domain_points(&program->domain, program->fields.items[field].axes);
}

static void copy_out(engine_t *engine, int field, box_t box, double *values)
{
    box_copy(values, box, interpreter_of(engine)->fields[field], subdomain(engine, field, false),
             box);
}

static void copy_in(engine_t *engine, int field, box_t box, const double *values)
{
    interpreter_t *interpreter = interpreter_of(engine);
    sundog_type type = interpreter->program->fields.items[field].type;
    box_t whole = subdomain(engine, field, false);
    FOR_EACH_ROW (j, k, box) {
        double *row = interpreter->fields[field] + box_position(whole, 0, j, k);
        for (int i = box.along[AXIS_I].begin; i < box.along[AXIS_I].end; i++)
            row[i] = type_round(type, *values++);
    }
}

static void field_changed(engine_t *engine, int field)
{
    (void)engine;
    (void)field;
}

static int64_t level_words(engine_t *engine, int field)
{
    box_t plane = region_project(subdomain(engine, field, true), AXES_HORIZONTAL);
    return (region_count(plane) + 63) / 64;
}

static void mark_nonfinite(engine_t *engine, point_map_t *map)
{
    const double *value = interpreter_of(engine)->fields[map->field];
    int64_t plane = region_count(subdomain(engine, map->field, true)) / map->levels;
    for (int k = 0; k < map->levels; k++) {
        for (int64_t n = 0; n < plane; n++) {
            if (isfinite(*value++))
                continue;
            map->words[k * map->level_words + n / 64] |= UINT64_C(1) << n % 64;
            map->count++;
        }
    }
}

static void destroy(engine_t *engine)
{
    interpreter_destroy(interpreter_of(engine));
    arena_t arena = ((reference_t *)engine)->arena;
    arena_free(&arena);
}

engine_t *reference_create(sundog_context *context, program_t *program,
                           const sundog_run_options *options)
{
    static const engine_functions_t functions = {submit,
                                                 wait_for_nothing,
                                                 get_scalar,
                                                 set_scalar,
                                                 subdomain,
                                                 copy_out,
                                                 copy_in,
                                                 field_changed,
                                                 .level_words = level_words,
                                                 .mark_nonfinite = mark_nonfinite,
                                                 .destroy = destroy};
    if (!context_agree(context, context_check_memory(context, interpreter_bytes(program),
                                                     "the reference interpreter keeps the whole "
                                                     "grid on every rank")))
        return NULL;
    arena_t arena = {0};
    reference_t *reference = ARENA_NEW(&arena, reference_t, 1);
    *reference =
        (reference_t){.base = {.functions = &functions, .description = "the reference interpreter"},
                      .arena = arena,
                      .context = context};
    reference->stage_calls = stage_calls_create(&reference->arena, program, options);
    bool created = interpreter_create(&reference->interpreter, program);
    reference->interpreter.call_stage = call_stage;
    reference->interpreter.call_data = reference;
    if (context_agree(context, created))
        return &reference->base;
    destroy(&reference->base);
    return NULL;
}
