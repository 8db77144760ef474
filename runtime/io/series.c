#include "runtime/io/series.h"

#include <math.h>
#include <string.h>

#include "runtime/io/series_file.h"

enum { MOST_ROWS = 256, HALF_SAMPLES = 1 << 19 }; /* but a half has at least one row */

static int row_samples(const point_list_t *list)
{
    return list->series.count * list->points.count;
}

/* ---- Files ---- */

static const point_list_t *find_list(const program_t *program, const char *name)
{
    FOR_EACH (list, program->point_lists)
        if ((*list)->series.count && !strcmp((*list)->name, name))
            return *list;
    arena_t arena = {0};
    text_t known = {.arena = &arena};
    FOR_EACH (list, program->point_lists)
        if ((*list)->series.count)
            text_add(&known, "%s'%s'", known.length ? ", " : "", (*list)->name);
    fail_call("the program records nothing at '%s'. It records at %s", name,
              known.length ? text_string(&known) : "no points");
    arena_free(&arena);
    return NULL;
}

static void create_buffer(arena_t *arena, sample_buffer_t *buffer, const point_list_t *list)
{
    int rows = max_int(1, min_int(MOST_ROWS, HALF_SAMPLES / row_samples(list)));
    *buffer = (sample_buffer_t){.list = list, .most_rows = rows};
    for (sample_half_t *half = buffer->halves; half < buffer->halves + 2; half++)
        *half = (sample_half_t){.steps = ARENA_NEW(arena, int64_t, rows),
                                .taken = ARENA_NEW(arena, bool, rows * list->series.count),
                                .samples = ARENA_NEW(arena, double, rows *row_samples(list))};
}

bool series_add(series_t *series, sundog_context *context, engine_t *engine,
                const program_t *program, const char *name, const char *path)
{
    const point_list_t *list = find_list(program, name);
    if (!context_agree(context,
                       list && (context->rank > 0 || series_file_check_path(program, path))))
        return false;
    series->context = context;
    series->engine = engine;
    series->program = program;
    arena_t *arena = &series->arena;
    if (!engine->sample_buffers)
        engine->sample_buffers = ARENA_NEW(arena, sample_buffer_t, program->point_lists.count);
    if (!sample_buffer_of(engine->sample_buffers, list))
        create_buffer(arena, &engine->sample_buffers[list->number], list);
    series_file_t file = {.list = list, .path = arena_format(arena, "%s", path)};
    LIST_PUSH(arena, series->files, arena_copy(arena, &file, sizeof(file)));
    return true;
}

bool series_open(series_t *series, int64_t step)
{
    FOR_EACH (file, series->files) {
        if ((*file)->opened)
            continue;
        if (!context_agree(series->context, series->context->rank > 0 ||
                                                series_file_open(*file, series->program, step)))
            return false;
        (*file)->opened = true;
    }
    return true;
}

void series_close(series_t *series)
{
    FOR_EACH (file, series->files)
        series_file_close(*file);
}

/* ---- Sample buffers ---- */

/* A sample is either the same on all ranks, or comes from one and is all zero bits on the others.
 * So a bitwise OR brings the samples to rank 0 unchanged. */
static void gather(const series_t *series, sample_buffer_t *buffer, int number)
{
    const point_list_t *list = buffer->list;
    sample_half_t *half = &buffer->halves[number];
    int count = half->row_count * row_samples(list);
    if (buffer->fetch) {
        memset(half->samples, 0, sizeof(double) * (size_t)count);
        buffer->fetch(buffer->engine, buffer, number);
    }
    MPI_Reduce(series->context->rank ? half->samples : MPI_IN_PLACE, half->samples, count,
               MPI_UINT64_T, MPI_BOR, 0, series->context->ranks);
    for (int n = 0; n < count && series->context->rank == 0; n++)
        if (!half->taken[n / list->points.count] || isnan(half->samples[n]))
            half->samples[n] = NAN;
}

/* Writes out the half of each buffer that is not filling, which then becomes the one that is. */
static bool swap_halves(series_t *series)
{
    bool written = true, any = false;
    for (int n = 0; n < series->program->point_lists.count; n++) {
        sample_buffer_t *buffer = &series->engine->sample_buffers[n];
        sample_half_t *half = &buffer->halves[buffer->filling ^= 1];
        if (!half->row_count)
            continue;
        any = true;
        gather(series, buffer, buffer->filling);
        FOR_EACH (file, series->files)
            if ((*file)->stream && (*file)->list == buffer->list)
                written = written && series_file_add(*file, half);
        memset(half->taken, 0, (size_t)half->row_count * (size_t)buffer->list->series.count);
        half->row_count = 0;
    }
    return !any || context_agree(series->context, written);
}

/* The steps for which every filling half has room. */
static int room(const series_t *series)
{
    int steps = MOST_ROWS;
    FOR_EACH (file, series->files) {
        const sample_buffer_t *buffer =
            sample_buffer_of(series->engine->sample_buffers, (*file)->list);
        steps = min_int(steps, buffer->most_rows - buffer->halves[buffer->filling].row_count);
    }
    return steps;
}

bool series_submit(series_t *series, engine_t *engine, section_t section, int64_t step,
                   int64_t count)
{
    if (!series->files.count || section == SECTION_REPORT || !count)
        return engine->functions->submit(engine, section, step, count);
    for (int64_t end = step + count; step < end;) {
        if (room(series) < (end - step < MOST_ROWS ? end - step : MOST_ROWS) &&
            !swap_halves(series))
            return false;
        int64_t steps = end - step < room(series) ? end - step : room(series);
        if (!engine->functions->submit(engine, section, step, steps))
            return false;
        step += steps;
    }
    return true;
}

bool series_flush(series_t *series, bool durable)
{
    if (!series->files.count)
        return true;
    for (int half = 0; half < 2; half++)
        if (!swap_halves(series))
            return false;
    bool synced = true;
    FOR_EACH (file, series->files)
        synced = synced && (!durable || !(*file)->stream || series_file_sync(*file));
    return !durable || context_agree(series->context, synced);
}
