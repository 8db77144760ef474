#include "runtime/io/output/intervals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

static bool has_period(const interval_t *interval)
{
    return interval->period.seconds > 0 || interval->period.months;
}

static interval_t *add(intervals_t *intervals, const gathering_t *gathering, int64_t every,
                       duration_t period)
{
    interval_t *interval = ARENA_NEW(&intervals->arena, interval_t, 1);
    *interval = (interval_t){.every = every, .period = period, .gathering = gathering};
    LIST_PUSH(&intervals->arena, intervals->list, interval);
    return interval;
}

void intervals_create(intervals_t *intervals, run_clock_t *clock)
{
    *intervals = (intervals_t){.clock = clock};
    FOR_EACH (gathering, clock->program->gatherings)
        add(intervals, *gathering, (*gathering)->every, (*gathering)->period);
}

const interval_t *intervals_find(intervals_t *intervals, const gathering_t *gathering,
                                 int64_t every, duration_t period)
{
    FOR_EACH (item, intervals->list)
        if ((*item)->gathering == gathering && (*item)->every == every &&
            (*item)->period.seconds == period.seconds && (*item)->period.months == period.months)
            return *item;
    return add(intervals, gathering, every, period);
}

/* ---- Following the run ---- */

static void set_scalar(const intervals_t *intervals, int scalar, double value)
{
    engine_t *engine = intervals->clock->engine;
    engine->functions->set_scalar(engine, scalar, value);
}

/* The time of a step, which a restart may change; or 1 if a scalar has the time. */
static double step_length(const intervals_t *intervals)
{
    double per_step = intervals->clock->program->time_per_step;
    return per_step != 0 ? per_step : 1;
}

/* Gives the interval its end, and the step what it needs to know of the interval. */
static void go_on(const intervals_t *intervals, interval_t *interval, int64_t step, double time)
{
    const gathering_t *gathering = interval->gathering;
    if (has_period(interval))
        interval->boundary = clock_next_boundary(intervals->clock, interval->period, step, time);
    if (!gathering)
        return;
    double weight = step_length(intervals) / interval->unit;
    interval->uneven = interval->uneven || weight != 1 || gathering->last_time;
    set_scalar(intervals, gathering->first_step, (double)interval->first_step);
    if (gathering->last_time)
        set_scalar(intervals, gathering->last_time, time);
    else
        set_scalar(intervals, gathering->weight, weight);
}

static void begin(const intervals_t *intervals, interval_t *interval, int64_t step, double time)
{
    interval->first_step = step + 1;
    interval->start = time;
    interval->unit = step_length(intervals);
    interval->uneven = false;
    go_on(intervals, interval, step, time);
}

/* A host model that advances the time itself has already set it for the end of the first step. */
static double first_start(const intervals_t *intervals, const gathering_t *gathering, int64_t step)
{
    run_clock_t *clock = intervals->clock;
    return !step && gathering && gathering->last_time && !gathering->advances_time
               ? clock->program->scalars.items[clock->scalar].first_value
               : clock_now(clock, step);
}

int64_t intervals_before_steps(intervals_t *intervals, int64_t step)
{
    int64_t count = MOST_STEPS - step;
    FOR_EACH (item, intervals->list) {
        interval_t *interval = *item;
        if (!interval->first_step)
            begin(intervals, interval, step, first_start(intervals, interval->gathering, step));
        if (has_period(interval))
            count = clock_steps_until(intervals->clock, step, interval->boundary, count);
        else if (interval->every && interval->every - step % interval->every < count)
            count = interval->every - step % interval->every;
    }
    return count;
}

bool intervals_need_time(const intervals_t *intervals, int64_t step)
{
    FOR_EACH (interval, intervals->list)
        if (has_period(*interval) ||
            ((*interval)->gathering && interval_has_ended(intervals, *interval, step, NAN)))
            return true;
    return false;
}

bool interval_has_ended(const intervals_t *intervals, const interval_t *interval, int64_t step,
                        double time)
{
    return has_period(interval)
               ? clock_has_reached(intervals->clock, step, time, interval->boundary)
               : interval->every && step % interval->every == 0;
}

void intervals_renew(intervals_t *intervals, int64_t step, double time)
{
    FOR_EACH (interval, intervals->list)
        if (interval_has_ended(intervals, *interval, step, time))
            begin(intervals, *interval, step, time);
}

bool interval_has_gathered(const interval_t *interval, int64_t step)
{
    return interval->gathering && interval->first_step && interval->first_step <= step;
}

double interval_weight(const interval_t *interval, int64_t step, double time)
{
    return interval->uneven ? (time - interval->start) / interval->unit
                            : (double)(step + 1 - interval->first_step);
}

/* ---- Checkpoints ---- */

/* The numbers of an interval's attribute. The tallies of scalars follow. */
enum { SAVED_FIRST_STEP, SAVED_START, SAVED_UNIT, SAVED_UNEVEN, SAVED_TIME, SAVED_COUNT };

static const char *saved_name(arena_t *arena, const gathering_t *gathering)
{
    return arena_format(arena, "interval_%016" PRIx64,
                        (uint64_t)XXH3_64bits(gathering->name, strlen(gathering->name)));
}

static int_list_t list_scalars(arena_t *arena, const gathering_t *gathering)
{
    int_list_t scalars = {0};
    FOR_EACH (tally, gathering->tallies) {
        if (!tally->count)
            LIST_PUSH(arena, scalars, tally->values);
        if (!tally->count && tally->weights)
            LIST_PUSH(arena, scalars, tally->weights);
    }
    return scalars;
}

static void list_fields(arena_t *arena, const program_t *program, const gathering_t *gathering,
                        ncvar_list_t *variables)
{
    FOR_EACH (tally, gathering->tallies) {
        ncvar_t stored;
        for (int of_weights = 0; tally->count && of_weights <= (tally->weights > 0); of_weights++) {
            ncvar_find(program, tally->name, &stored);
            stored.first = of_weights ? tally->weights : tally->values;
            stored.type = program->fields.items[stored.first].type;
            stored.name = arena_format(arena, "%s_%s_%d", saved_name(arena, gathering),
                                       of_weights ? "weights" : "values",
                                       (int)(tally - gathering->tallies.items));
            LIST_PUSH(arena, *variables, stored);
        }
    }
}

void intervals_list_tallies(const intervals_t *intervals, int64_t step, arena_t *arena,
                            ncvar_list_t *variables)
{
    FOR_EACH (interval, intervals->list)
        if (interval_has_gathered(*interval, step))
            list_fields(arena, intervals->clock->program, (*interval)->gathering, variables);
}

static void save(const interval_t *interval, double time, const double *scalars, ncfile_t *file)
{
    int_list_t tallied = list_scalars(&file->arena, interval->gathering);
    double *numbers = ARENA_NEW(&file->arena, double, SAVED_COUNT + tallied.count);
    numbers[SAVED_FIRST_STEP] = (double)interval->first_step;
    numbers[SAVED_START] = interval->start;
    numbers[SAVED_UNIT] = interval->unit;
    numbers[SAVED_UNEVEN] = interval->uneven;
    numbers[SAVED_TIME] = time;
    for (int n = 0; n < tallied.count; n++)
        numbers[SAVED_COUNT + n] =
            isnan(scalars[tallied.items[n]]) ? NAN : scalars[tallied.items[n]];
    if (!file->failed)
        ncfile_check(file,
                     nc_put_att_double(file->netcdf, NC_GLOBAL,
                                       saved_name(&file->arena, interval->gathering), NC_DOUBLE,
                                       SAVED_COUNT + (size_t)tallied.count, numbers));
}

void intervals_save(const intervals_t *intervals, int64_t step, const double *scalars,
                    ncfile_t *file)
{
    FOR_EACH (interval, intervals->list)
        if (interval_has_gathered(*interval, step))
            save(*interval, clock_now(intervals->clock, step), scalars, file);
}

static bool restore(const intervals_t *intervals, interval_t *interval, input_file_t *file,
                    ncvar_list_t *variables)
{
    arena_t *arena = &file->arena;
    const char *name = saved_name(arena, interval->gathering);
    int_list_t tallied = list_scalars(arena, interval->gathering);
    double *numbers = ARENA_NEW(arena, double, SAVED_COUNT + tallied.count);
    size_t length = 0;
    if (nc_inq_attlen(file->netcdf, NC_GLOBAL, name, &length) != NC_NOERR)
        return true;
    if (length != SAVED_COUNT + (size_t)tallied.count ||
        nc_get_att_double(file->netcdf, NC_GLOBAL, name, numbers) != NC_NOERR)
        return fail("'%s' is damaged: its attribute '%s' cannot be read", file->path, name);
    interval->first_step = (int64_t)numbers[SAVED_FIRST_STEP];
    interval->start = numbers[SAVED_START];
    interval->unit = numbers[SAVED_UNIT];
    interval->uneven = numbers[SAVED_UNEVEN] != 0;
    interval->saved_time = numbers[SAVED_TIME];
    for (int n = 0; n < tallied.count; n++)
        set_scalar(intervals, tallied.items[n], numbers[SAVED_COUNT + n]);
    list_fields(arena, intervals->clock->program, interval->gathering, variables);
    return true;
}

bool intervals_restore(intervals_t *intervals, input_file_t *file, ncvar_list_t *variables)
{
    bool well = true;
    FOR_EACH (interval, intervals->list) {
        (*interval)->first_step = 0;
        well = (!(*interval)->gathering || restore(intervals, *interval, file, variables)) && well;
    }
    return well;
}

/* If the time has been allowed to jump, what was gathered belongs to no interval of the new one. */
void intervals_resume(intervals_t *intervals, int64_t step)
{
    double time = clock_now(intervals->clock, step);
    FOR_EACH (interval, intervals->list) {
        if ((*interval)->first_step && (*interval)->saved_time == time)
            go_on(intervals, *interval, step, time);
        else if (step > 0)
            begin(intervals, *interval, step, time);
        else
            (*interval)->first_step = 0;
    }
}
