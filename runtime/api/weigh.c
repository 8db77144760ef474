#include "runtime/api/weigh.h"

#include "halo/grid/cartesian.h"
#include "halo/grid/weights.h"

static const double HEAVIEST = 1e200; /* so that no sum overflows */

/* MPI does not promise that MPI_Allreduce rounds alike on all ranks. */
static void add_up(double *numbers, int count, void *data)
{
    const sundog_context *context = data;
    MPI_Reduce(context->rank ? numbers : MPI_IN_PLACE, context->rank ? NULL : numbers, count,
               MPI_DOUBLE, MPI_SUM, 0, context->ranks);
    MPI_Bcast(numbers, count, MPI_DOUBLE, 0, context->ranks);
}

/* Adds up the levels of this rank's columns. */
static bool find_weights(arena_t *arena, engine_t *engine, int field, const char *name,
                         weights_t *weights, double *total)
{
    box_t own = weights->box = engine->functions->subdomain(engine, field, true), level = own;
    level.along[AXIS_K] = range_make(0, 1, 1);
    int64_t count = region_count(level), width = range_count(own.along[AXIS_I]);
    double *sums = ARENA_NEW(arena, double, count), *values = ARENA_NEW(arena, double, count);
    weights->values = sums;
    for (int k = 0; count && k < own.along[AXIS_K].end; k++) {
        level.along[AXIS_K] = range_make(k, k + 1, 1);
        engine->functions->copy_out(engine, field, level, values);
        for (int64_t n = 0; n < count; n++) {
            if (!(values[n] >= 0 && values[n] <= HEAVIEST))
                return fail(
                    "weights must be numbers from 0 to %g, but '%s' is %g at i = %d, j = %d",
                    HEAVIEST, name, values[n], own.along[AXIS_I].begin + (int)(n % width),
                    own.along[AXIS_J].begin + (int)(n / width));
            sums[n] += values[n];
            *total += values[n];
        }
    }
    return true;
}

static const subdomains_t *decompose(arena_t *arena, sundog_context *context, engine_t *engine,
                                     const program_t *program, int field)
{
    const char *name = program->fields.items[field].name;
    weights_t weights = {.add_up = add_up, .data = context};
    double total = 0;
    engine_want_field(engine, field);
    if (!context_agree(context, find_weights(arena, engine, field, name, &weights, &total)))
        return NULL;
    add_up(&total, 1, context);
    if (total > 0)
        return weights_decompose(arena, &program->domain, context->rank_count, &weights);
    fail("the weights in '%s' are all 0; set them in `init`, or read them from a file", name);
    return NULL;
}

bool weigh_field(sundog_context *context, engine_t *engine, const program_t *program, int field,
                 int begin[2], int end[2])
{
    const field_t *declared = &program->fields.items[field];
    if (!domain_require(&program->domain, FEATURE_WEIGHTS))
        return false;
    if ((declared->axes & AXES_HORIZONTAL) != AXES_HORIZONTAL)
        return fail_call("'%s' cannot be the weights, as it lacks the axis i or j", declared->name);
    arena_t arena = {0};
    const subdomains_t *subdomains = decompose(&arena, context, engine, program, field);
    cartesian_t cart;
    bool found = subdomains &&
                 cartesian_make_given(&cart, &program->domain, subdomains, (const int[]){1, 1}, 1);
    box_t own = found ? cartesian_rank_box(&cart, context->rank) : region_nothing();
    for (int axis = AXIS_I; found && axis <= AXIS_J; axis++) {
        begin[axis] = own.along[axis].begin;
        end[axis] = min_int(own.along[axis].end, domain_cells(&program->domain, axis));
    }
    arena_free(&arena);
    return found;
}
