#include "runtime/io/series/series.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/input/inputs.h"
#include "runtime/io/series/file.h"
#include "runtime/io/time_axis.h"

enum { MOST_ROWS = 256, HALF_SAMPLES = 1 << 19 }; /* but a half has at least one row */

typedef struct mark {
    int64_t step; /* -1 if no row is known */
    uint64_t digest;
} mark_t;

/* What is kept beside a list's sample buffer. */
typedef struct series_list {
    double times[2][MOST_ROWS]; /* of each half's rows */
    mark_t mark;
} series_list_t;

static int row_samples(const point_list_t *list)
{
    return list->series.count * list->points.count;
}

/* ---- Marks ---- */

static mark_t mark_of(const point_list_t *list, int64_t step, const double *samples)
{
    return (mark_t){step, XXH3_64bits(samples, sizeof(double) * (size_t)row_samples(list))};
}

const char *series_marks(series_t *series)
{
    series->marks.arena = &series->arena;
    series->marks.length = 0;
    for (int n = 0; series->lists && n < series->program->point_lists.count; n++)
        if (sample_buffer_of(series->engine->sample_buffers,
                             series->program->point_lists.items[n]) &&
            series->lists[n].mark.step >= 0)
            text_add(&series->marks, "%s: %" PRId64 " %016" PRIx64 "\n",
                     series->program->point_lists.items[n]->name, series->lists[n].mark.step,
                     series->lists[n].mark.digest);
    return series->marks.length ? text_string(&series->marks) : "none";
}

static mark_t restored_mark(const series_t *series, const point_list_t *list)
{
    size_t length = strlen(list->name);
    for (const char *line = series->restored_marks; line && *line;) {
        if (strncmp(line, list->name, length) == 0 && line[length] == ':') {
            char *rest;
            int64_t step = strtoll(line + length + 1, &rest, 10);
            return (mark_t){step, strtoull(rest, NULL, 16)};
        }
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    return (mark_t){.step = -1};
}

void series_set_marks(series_t *series, const char *text)
{
    series->restored_marks = arena_format(&series->arena, "%s", text);
    FOR_EACH (file, series->files)
        series->lists[(*file)->list->number].mark = restored_mark(series, (*file)->list);
}

/* ---- Continuing a file, on rank 0 ---- */

static bool samples_every_step(const program_t *program, const point_list_t *list)
{
    FOR_EACH (statement, program->sections[SECTION_STEP])
        if (statement->kind == STATEMENT_POINTS && statement->points == list &&
            statement->target < 0)
            return true;
    return false;
}

/* The file's last row must be the one that this run would have written. */
static bool check_last_row(const series_t *series, const series_file_t *file, int64_t step,
                           double time)
{
    const program_t *program = series->program;
    series_row_t last = file->last;
    mark_t mark = series->lists[file->list->number].mark;
    if (last.step < 0)
        return true;
    bool is_marked = series->restored_marks && series->restored_marks[0];
    if (is_marked && mark.step < 0 && !series->allows_gaps)
        return fail_to_continue(file->path,
                                "its rows may be of another model, as the job that saved the "
                                "checkpoint wrote none at '%s'",
                                file->list->name);
    bool by_step = file->timed_by_step || ncvar_time_scalar(program) < 0;
    if ((by_step || last.step == step) &&
        !time_check_value(file->path, last.step, last.time,
                          by_step ? clock_time_of_step(series->inputs->clock, last.step) : time))
        return false;
    if (last.step == mark.step &&
        mark_of(file->list, last.step, last.samples).digest != mark.digest)
        return fail_to_continue(
            file->path, "its samples of step %" PRId64 " are of another model or run", last.step);
    int64_t expected = samples_every_step(program, file->list) ? step
                       : mark.step <= step                     ? mark.step
                                                               : -1;
    return series->allows_gaps || time_check_gap(file->path, last.step, expected);
}

static bool open_files(const series_t *series, int64_t step, double time)
{
    FOR_EACH (file, series->files)
        if (!(*file)->opened &&
            !(series_file_inspect(*file, step, time) && check_last_row(series, *file, step, time)))
            return false;
    FOR_EACH (file, series->files) {
        if ((*file)->opened)
            continue;
        mark_t *mark = &series->lists[(*file)->list->number].mark;
        if (mark->step < 0)
            *mark = mark_of((*file)->list, (*file)->last.step, (*file)->last.samples);
        if (!series_file_start(*file))
            return false;
    }
    return true;
}

/* ---- Files ---- */

const point_list_t *series_find_list(const program_t *program, const char *name)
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

void series_add(series_t *series, sundog_context *context, engine_t *engine,
                const program_t *program, const point_list_t *list, const char *path)
{
    series->context = context;
    series->engine = engine;
    series->program = program;
    arena_t *arena = &series->arena;
    if (!engine->sample_buffers)
        engine->sample_buffers = ARENA_NEW(arena, sample_buffer_t, program->point_lists.count);
    if (!series->lists)
        series->lists = ARENA_NEW(arena, series_list_t, program->point_lists.count);
    if (!sample_buffer_of(engine->sample_buffers, list)) {
        create_buffer(arena, &engine->sample_buffers[list->number], list);
        series->lists[list->number].mark = restored_mark(series, list);
    }
    series_file_t file = {.program = program,
                          .list = list,
                          .path = arena_format(arena, "%s", path),
                          .inputs = series->inputs};
    LIST_PUSH(arena, series->files, arena_copy(arena, &file, sizeof(file)));
}

bool series_open(series_t *series, int64_t step)
{
    bool all_open = true;
    FOR_EACH (file, series->files)
        all_open = all_open && (*file)->opened;
    if (all_open)
        return true;
    double time = step < 0 ? 0 : clock_now(series->inputs->clock, step);
    /* A new run that has taken no step has nothing to go on with. */
    step = step || series->restored_marks ? step : -1;
    bool well =
        context_agree(series->context, series->context->rank > 0 || open_files(series, step, time));
    FOR_EACH (file, series->files) {
        if (!well && !(*file)->opened)
            series_file_close(*file);
        (*file)->opened = (*file)->opened || well;
    }
    return well;
}

static bool rewind_file(series_t *series, series_file_t *file, int64_t step)
{
    bool timed_by_step = file->timed_by_step;
    series_file_close(file);
    bool well = series_file_inspect(file, step, 0) && series_file_start(file);
    file->opened = true;
    file->timed_by_step = timed_by_step;
    series->lists[file->list->number].mark =
        mark_of(file->list, file->last.step, file->last.samples);
    return well;
}

bool series_rewind(series_t *series, int64_t step)
{
    bool well = true;
    FOR_EACH (file, series->files)
        if ((*file)->opened && series->context->rank == 0)
            well = rewind_file(series, *file, step) && well;
    return !series->files.count || context_agree(series->context, well);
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

static bool write_half(const series_t *series, const sample_buffer_t *buffer)
{
    const sample_half_t *half = &buffer->halves[buffer->filling];
    series_list_t *kept = &series->lists[buffer->list->number];
    int last = half->row_count - 1;
    kept->mark = mark_of(buffer->list, half->steps[last],
                         half->samples + (size_t)last * (size_t)row_samples(buffer->list));
    for (int row = 0; row <= last && ncvar_time_scalar(series->program) < 0; row++)
        kept->times[buffer->filling][row] =
            clock_time_of_step(series->inputs->clock, half->steps[row]);
    FOR_EACH (file, series->files)
        if ((*file)->opened && (*file)->list == buffer->list &&
            !series_file_add(*file, half, kept->times[buffer->filling]))
            return false;
    return true;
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
        written = written && (series->context->rank > 0 || write_half(series, buffer));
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

/* A scalar's value is known only between steps, so a program whose time is one takes them singly.
 * The steps go on in the background, unless the scalar depends on a reduction. */
static bool submit_timed(series_t *series, section_t section, int64_t step, int64_t count)
{
    engine_t *engine = series->engine;
    if (ncvar_time_scalar(series->program) < 0)
        return engine->functions->submit(engine, section, step, count);
    for (int64_t end = step + count; step < end; step++) {
        if (!engine->functions->submit(engine, section, step, 1))
            return false;
        for (int n = 0; n < series->program->point_lists.count; n++) {
            const sample_buffer_t *buffer = &engine->sample_buffers[n];
            const sample_half_t *half = &buffer->halves[buffer->filling];
            if (half->row_count && half->steps[half->row_count - 1] == step)
                series->lists[n].times[buffer->filling][half->row_count - 1] =
                    clock_now(series->inputs->clock, step);
        }
    }
    return true;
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
        if (!submit_timed(series, section, step, steps))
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
        synced = synced && (!durable || !(*file)->format || series_file_sync(*file));
    return !durable || context_agree(series->context, synced);
}
