/* A host model describes each hand-written stage before it loads the program. This checks such a
 * description and copies it, so that the program can call the stage by name. */
#include <string.h>

#include "stencils/language/load.h"
#include "stencils/language/parser.h"

static bool is_usable_name(const char *name)
{
    return name && name_is_valid(name) && !name_is_reserved(name);
}

static bool check_access(const sundog_stage *stage, int number)
{
    const sundog_access *access = &stage->accesses[number];
    if (!is_usable_name(access->field))
        return fail_call("access %d of the stage '%s' needs the name of a field", number,
                         stage->name);
    const char *fault = NULL;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int before = access->before[axis], after = access->after[axis];
        if (min_int(before, after) < 0 || max_int(before, after) > LIMIT_SHIFT)
            return fail_call(
                "the access extent of '%s' along %c in the stage '%s' must be from 0 to %d",
                access->field, axis_letter(axis), stage->name, LIMIT_SHIFT);
        if (access->mode != SUNDOG_READ && axis != AXIS_K && (before || after))
            fault = "is written, so its access extent along i and j must be 0";
    }
    if (access->neighbours && access->mode != SUNDOG_READ)
        fault = "is written, so it cannot be read at neighbours";
    if ((unsigned)access->type > SUNDOG_I32)
        fault = "needs a type: SUNDOG_F64, SUNDOG_F32 or SUNDOG_I32";
    if (access->mode < SUNDOG_READ || access->mode > SUNDOG_READ_WRITE)
        fault = "needs a mode: SUNDOG_READ, SUNDOG_WRITE or SUNDOG_READ_WRITE";
    for (int earlier = 0; earlier < number; earlier++)
        if (!strcmp(stage->accesses[earlier].field, access->field))
            fault = "has two accesses; give it one, with SUNDOG_READ_WRITE if need be";
    return !fault || fail_call("in the stage '%s', '%s' %s", stage->name, access->field, fault);
}

static bool check_stage(const program_t *program, const sundog_stage *stage)
{
    if (program->pool.arena)
        return fail_call("stages must be added before the program is loaded");
    if (!stage || !is_usable_name(stage->name))
        return fail_call("a stage needs a name that a program can call: up to %d letters, digits "
                         "and '_', not starting with a digit, and no reserved word",
                         LIMIT_NAME_LENGTH);
    FOR_EACH (other, program->stages)
        if (!strcmp(other->name, stage->name))
            return fail_call("the stage '%s' has already been added", stage->name);
    if (!stage->cpu && !stage->cuda && !stage->opencl)
        return fail_call(
            "the stage '%s' needs a CPU function, a CUDA function or an OpenCL function",
            stage->name);
    if (stage->access_count < 1 || stage->access_count > LIMIT_FIELDS || !stage->accesses)
        return fail_call("the stage '%s' needs from 1 to %d accesses", stage->name, LIMIT_FIELDS);
    for (int n = 0; n < stage->access_count; n++)
        if (!check_access(stage, n))
            return false;
    if (stage->scalar_count < 0)
        return fail_call("the stage '%s' has a negative count of scalars", stage->name);
    for (int n = 0; n < stage->scalar_count; n++)
        if (!stage->scalars || !is_usable_name(stage->scalars[n]))
            return fail_call("scalar %d of the stage '%s' needs a name", n, stage->name);
    return true;
}

bool program_add_stage(program_t *program, const sundog_stage *stage)
{
    if (!check_stage(program, stage))
        return false;
    arena_t *arena = &program->arena;
    sundog_access *accesses = ARENA_NEW(arena, sundog_access, stage->access_count);
    for (int n = 0; n < stage->access_count; n++) {
        accesses[n] = stage->accesses[n];
        accesses[n].field = arena_format(arena, "%s", accesses[n].field);
        if (accesses[n].neighbours)
            accesses[n].neighbours = arena_format(arena, "%s", accesses[n].neighbours);
    }
    const char **scalars = ARENA_NEW(arena, const char *, stage->scalar_count);
    for (int n = 0; n < stage->scalar_count; n++)
        scalars[n] = arena_format(arena, "%s", stage->scalars[n]);

    sundog_stage copy = *stage;
    copy.name = arena_format(arena, "%s", stage->name);
    copy.accesses = accesses;
    copy.scalars = scalars;
    LIST_PUSH(arena, program->stages, copy);
    return true;
}
