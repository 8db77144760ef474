#include "runtime/io/input/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/io/input/coordinate_fields.h"
#include "runtime/io/input/sites.h"
#include "stencils/access.h"
#include "support/units.h"

/* Cyclic forcing has no end, so the rest of a long run is checked as it comes. */
enum { MOST_RECORDS_FORESEEN = 1 << 17 };

/* ---- Where an input lies ---- */

/* A program that converts a field is taken to know the units of its input. */
static bool check_units(const atlas_t *atlas, input_t *input)
{
    const ncvar_t *stored = &input->stored;
    const char *units = attributes_text(&input->site->variable.attributes, "units");
    const site_t *last = atlas_find(atlas, stored->name);
    attributes_t described = ncvar_descriptions(&input->site_arena, stored->program, stored->name);
    const char *own = attributes_text(last ? &last->variable.attributes : &described, "units");
    if (!units_differ(units, own) ||
        (!last && ncvar_is_written(stored, input->selection.every ? SECTION_STEP : SECTION_INIT)))
        return true;
    return fail(
        "%s has the units '%s', but the field '%s' has '%s'%s%s. Convert the values, or take "
        "them as they are with --allow other-units",
        input->site->origin, units, stored->name, own, last ? " from " : "",
        last ? last->origin : "");
}

/* A domain that has coordinates of its own compares an input with those. */
static bool lies_on_domain(input_t *input)
{
    const domain_t *domain = &input->stored.program->domain;
    const choice_t *choice = choice_along(&input->selection, AXIS_I);
    return !choice || input->selection.as_stored || !conventions_of(domain)->check_input ||
           conventions_of(domain)->check_input(&input->site_arena, input->file.netcdf,
                                               input->file.path, input->selection.variable,
                                               choice->dimension, domain, input->stored.axes);
}

/* On rank 0. Gives the input its site, and the orders in which it is to be read. */
static bool find_site(const inputs_t *inputs, const atlas_t *atlas, input_t *input,
                      alignment_t *alignment)
{
    *alignment = (alignment_t){.arena = &input->site_arena, .atlas = atlas};
    bool anywhere = inputs->allow & SUNDOG_ALLOW_OTHER_COORDINATES;
    netcdf_lock();
    bool loaded = (anywhere || lies_on_domain(input)) &&
                  site_load(alignment, &input->file, &input->selection, &input->stored);
    netcdf_unlock();
    input->site = alignment->site;
    return loaded && (align(alignment) || anywhere) &&
           (inputs->allow & SUNDOG_ALLOW_OTHER_UNITS || check_units(atlas, input));
}

/* Collective. Aligns an input with an atlas, and gives every rank the orders in `selection`. */
static bool align_input(const inputs_t *inputs, const atlas_t *atlas, input_t *input,
                        selection_t *selection)
{
    sundog_context *context = inputs->context;
    alignment_t alignment = {0};
    if (!context_agree(context, context->rank > 0 || find_site(inputs, atlas, input, &alignment)))
        return false;
    for (int n = 0; n < input->stored.dimension_count; n++) {
        const dimension_t *own = &input->stored.dimensions[n];
        int moves = alignment.orders[own->axis] != NULL;
        if (!dimension_is_free(&input->stored, own))
            continue;
        MPI_Bcast(&moves, 1, MPI_INT, 0, context->ranks);
        int *order = moves ? ARENA_NEW(&input->arena, int, own->size) : NULL;
        if (order && alignment.orders[own->axis])
            memcpy(order, alignment.orders[own->axis], sizeof(int) * (size_t)own->size);
        if (order)
            MPI_Bcast(order, own->size, MPI_INT, 0, context->ranks);
        selection->orders[own->axis] = order;
    }
    return true;
}

static void keep_site(atlas_t *atlas, input_t *input, bool wanted)
{
    if (input->site && wanted)
        atlas_add(atlas, input->site);
    input->site = NULL;
    arena_free(&input->site_arena);
}

void inputs_save_coordinates(const inputs_t *inputs, ncfile_t *file)
{
    sites_save(&inputs->atlas, file);
}

static bool agrees_with_inputs(const inputs_t *inputs, arena_t *arena, const ncvar_t *stored,
                               double *values)
{
    const dimension_t *along = stored->dimensions;
    alignment_t alignment = {arena, &inputs->atlas,
                             .site = site_of_coordinate(arena, stored, along, values)};
    if (!alignment.site || atlas_find(&inputs->atlas, stored->name))
        return true;
    LIST_PUSH(arena, alignment.coordinates,
              alignment.site->variable.dimensions.items[0]->coordinate);
    return align(&alignment) && (!alignment.orders[along->axis] ||
                                 fail("the inputs have their points along %s in another order than "
                                      "'%s', which `init` computed "
                                      "after they had been read. Give it by one formula of the "
                                      "index and parameters, so that they are "
                                      "aligned with it, or use --allow other-coordinates",
                                      along->name, stored->name));
}

bool inputs_check_computed(const inputs_t *inputs)
{
    if (!inputs->list.count || inputs->allow & SUNDOG_ALLOW_OTHER_COORDINATES)
        return true;
    arena_t arena = {0};
    bool well = true;
    ncvar_list_t all = ncvar_all(&arena, inputs->program);
    FOR_EACH (stored, all) {
        if (!well || stored->dimension_count != 1 || !coordinate_field_is_implied(stored) ||
            !ncvar_is_written(stored, SECTION_INIT) || ncvar_is_written(stored, SECTION_STEP) ||
            coordinate_field_foresee(&arena, inputs->program, stored, stored->dimensions))
            continue;
        well = context_agree(inputs->context, inputs->engine->functions->wait(inputs->engine));
        double *values =
            well ? coordinate_field_gather(&arena, inputs->context, inputs->engine, stored) : NULL;
        well = well && context_agree(inputs->context,
                                     !values || agrees_with_inputs(inputs, &arena, stored, values));
    }
    arena_free(&arena);
    return well;
}

bool inputs_check_as_stored(const inputs_t *inputs, const char *checkpoint)
{
    FOR_EACH (input, inputs->list)
        FOR_EACH (choice, input->selection.choices)
            if (input->selection.every && choice->axis != AXIS_NONE && !choice->reversed &&
                input->selection.orders[choice->axis])
                return fail("'%s' is of a release that read forcing in the order in which it is "
                            "stored, but '%s' would "
                            "now be put in another order along '%s'. Add ,as_stored to go on as "
                            "before, or start the run again",
                            checkpoint, input->file.path, choice->name);
    return true;
}

bool inputs_restore_coordinates(inputs_t *inputs, const input_file_t *checkpoint)
{
    if (!sites_are_saved(checkpoint))
        return true;
    atlas_t atlas = {0};
    bool root = inputs->context->rank == 0;
    if (root)
        sites_foresee(&atlas, inputs->program);
    bool well =
        context_agree(inputs->context, !root || sites_restore(&atlas, inputs->program, checkpoint));
    selection_t *aligned = ARENA_NEW(&inputs->arena, selection_t, inputs->list.count + 1);
    for (int n = 0; n < inputs->list.count; n++) {
        input_t *input = &inputs->list.items[n];
        aligned[n] = input->selection;
        well = well && (!input->selection.every || align_input(inputs, &atlas, input, &aligned[n]));
        keep_site(&atlas, input, well);
    }
    for (int n = 0; n < inputs->list.count && well; n++)
        inputs->list.items[n].selection = aligned[n];
    arena_free(well ? &inputs->atlas.arena : &atlas.arena);
    inputs->atlas = well ? atlas : inputs->atlas;
    inputs->foreseen = inputs->foreseen || well;
    inputs->restored = inputs->restored || well;
    return well;
}

/* The output is taken for one more input, which must need no aligning. A file that does not fit the
 * field at all is refused by the checks of its header. */
bool inputs_check_continued(const inputs_t *inputs, const input_file_t *output,
                            const ncvar_t *stored)
{
    arena_t arena = {0};
    attributes_t described = ncvar_descriptions(&arena, inputs->program, stored->name);
    bool comparable = inputs->restored && !(inputs->allow & SUNDOG_ALLOW_OTHER_COORDINATES) &&
                      !attributes_find(&described, "coordinates");
    FOR_EACH (site, inputs->atlas.sites)
        comparable = comparable && !site->apart;
    selection_t selection;
    alignment_t alignment = {.arena = &arena, .atlas = &inputs->atlas};
    bool same = true;
    if (comparable &&
        selection_make(&selection, &arena, output, arena_format(&arena, "%s,time=0", stored->name),
                       stored) &&
        site_load(&alignment, output, &selection, stored)) {
        alignment.site->field = ""; /* the first release gave all fields the same stagger */
        same = align(&alignment);
        for (int axis = 0; axis < MOST_DIMENSIONS; axis++)
            same = same && !alignment.orders[axis];
    }
    arena_free(&arena);
    return same ||
           fail("the restarted run cannot go on with '%s', where '%s' has other coordinates "
                "than in the checkpoint, or another order. Move it away, or name another file",
                output->path, stored->name);
}

/* ---- Reading ---- */

bool input_fill(input_t *input, engine_t *engine, int64_t steps)
{
    selection_t *selection = &input->selection;
    if (selection->every && steps >= selection_last_step(selection))
        return fail("variable '%s' of '%s' has no record for step %" PRId64, selection->name,
                    input->file.path, steps + 1);
    selection_move(selection, steps);
    netcdf_lock();
    bool done = files_fill(&input->file, selection, engine, &input->stored);
    netcdf_unlock();
    return done;
}

/* The file is left open but not locked, as other ranks must be waited for. */
static bool open_input(const inputs_t *inputs, input_t *input, const char *path)
{
    input_file_t *file = &input->file;
    selection_t *selection = &input->selection;
    if (!files_open(file, arena_format(&input->arena, "%s", path)) || !files_parse(file)) {
        files_close(file);
        return false;
    }
    bool well =
        selection_make(selection, &input->arena, file, input->request, &input->stored) &&
        (!selection->every || inputs->allow & SUNDOG_ALLOW_OTHER_DATES ||
         forcing_dates_load(&input->dates, &input->arena, file, selection, inputs->program));
    netcdf_unlock();
    return well;
}

static void close_input(input_t *input)
{
    if (!input->file.stream)
        return;
    netcdf_lock();
    files_close(&input->file);
}

bool inputs_read(inputs_t *inputs, input_t *input, engine_t *engine, const ncvar_t *stored,
                 const char *path, const char *request, int64_t steps)
{
    if (!inputs->foreseen && inputs->context->rank == 0)
        sites_foresee(&inputs->atlas, inputs->program);
    inputs->foreseen = true;
    *input = (input_t){.stored = *stored, .dated_steps = steps};
    input->request = arena_format(&input->arena, "%s", request);
    if (!context_agree(inputs->context, open_input(inputs, input, path)) ||
        !align_input(inputs, &inputs->atlas, input, &input->selection))
        return false;
    bool done = input_fill(input, engine, steps ? steps - 1 : 0);
    if (!input->selection.every)
        close_input(input);
    files_note_change(engine, &input->stored);
    return context_agree(inputs->context, done);
}

void input_free(input_t *input)
{
    close_input(input);
    arena_free(&input->site_arena);
    arena_free(&input->arena);
}

/* ---- What `init` does to it ---- */

/* Whether any statement within this one reads or writes a field. */
static bool any_touches(arena_t *arena, program_t *program, const statement_t *statement, int field)
{
    const statement_list_t *lists[] = {&statement->prelude, &statement->body,
                                       &statement->otherwise};
    for (int n = 0; n < COUNT_OF(lists); n++) {
        FOR_EACH (inner, *lists[n]) {
            accesses_t accesses = statement_accesses(arena, &program->pool, inner);
            if (accesses_touch(&accesses, field) || any_touches(arena, program, inner, field))
                return true;
        }
    }
    return false;
}

/* The statement of `init` that assigns the whole field before any reads it, or NULL. */
static const statement_t *find_replacement(arena_t *arena, program_t *program, int field)
{
    FOR_EACH (statement, program->sections[SECTION_INIT]) {
        accesses_t accesses = statement_accesses(arena, &program->pool, statement);
        bool replaces = statement_assigns_all(program, statement) && statement->target == field;
        if (replaces)
            accesses.writes.count = 0;
        if (accesses_touch(&accesses, field) || any_touches(arena, program, statement, field))
            return NULL;
        if (replaces)
            return statement;
    }
    return NULL;
}

bool inputs_check_init(const inputs_t *inputs)
{
    FOR_EACH (input, inputs->list) {
        if (input->selection.every || inputs->allow & SUNDOG_ALLOW_LOST_INPUT)
            continue;
        arena_t scratch = {0};
        const statement_t *statement = NULL;
        for (int n = 0; n < input->stored.count && (statement || !n); n++)
            statement = find_replacement(&scratch, inputs->program, input->stored.first + n);
        arena_free(&scratch);
        if (statement)
            return fail_at(statement->at,
                           "`init` assigns all of '%s', so what is read from '%s' would be lost; "
                           "leave out one of them, or use --allow lost-input",
                           input->stored.name, input->file.path);
    }
    return true;
}

/* ---- All the inputs of a run ---- */

void inputs_keep(inputs_t *inputs, input_t input)
{
    keep_site(&inputs->atlas, &input, true);
    int kept = 0, first = input.stored.first, end = first + input.stored.count;
    FOR_EACH (old, inputs->list) {
        if (old->stored.first >= first && old->stored.first + old->stored.count <= end)
            input_free(old);
        else
            inputs->list.items[kept++] = *old;
    }
    inputs->list.count = kept;
    LIST_PUSH(&inputs->arena, inputs->list, input);
}

bool inputs_are_forcing(const inputs_t *inputs, const ncvar_t *stored)
{
    FOR_EACH (input, inputs->list)
        if (input->selection.every && input->stored.first < stored->first + stored->count &&
            stored->first < input->stored.first + input->stored.count)
            return true;
    return false;
}

/* Checks the dates of the records up to a step, if the run's time follows from its steps. */
static bool foresee_dates(const program_t *program, input_t *input, int64_t last_step)
{
    int64_t every = input->selection.every, after = input->selection.after;
    if (!every || !input->dates.count || ncvar_time_scalar(program) >= 0)
        return true;
    double per_step = program->time_per_step != 0 ? program->time_per_step : 1;
    int64_t steps = input->dated_steps < after ? after : input->dated_steps;
    steps -= (steps - after) % every;
    for (int n = 0; steps < last_step && n < MOST_RECORDS_FORESEEN; n++, steps += every) {
        int64_t last = (steps + every < last_step ? steps + every : last_step) - 1;
        forcing_span_t span = {steps, (double)steps * per_step, (double)last * per_step,
                               (double)(steps + every) * per_step};
        if (!forcing_dates_check(&input->dates, &input->selection, span))
            return false;
        input->dated_steps = last + 1;
    }
    return true;
}

/* Checks the date of the record that is due, if the run's time is a scalar of the program. */
static bool check_due_date(const inputs_t *inputs, input_t *input, int64_t steps)
{
    int scalar = ncvar_time_scalar(inputs->program);
    if (!input->dates.count || scalar < 0)
        return true;
    double time = inputs->engine->functions->get_scalar(inputs->engine, scalar);
    input->span = (forcing_span_t){steps, time, time, NAN};
    return forcing_dates_check(&input->dates, &input->selection, input->span);
}

/* The last step is taken to be as long as the others of its record were on average. */
bool inputs_check_overdue(const inputs_t *inputs, int64_t steps)
{
    FOR_EACH (input, inputs->list) {
        forcing_span_t span = input->span;
        int64_t done = steps - span.steps;
        if (!isnan(span.end) || done < 2 || done > input->selection.every)
            continue;
        double now = inputs->engine->functions->get_scalar(inputs->engine,
                                                           ncvar_time_scalar(inputs->program));
        span.last = now - (now - span.start) / (double)done;
        if (!forcing_dates_check(&input->dates, &input->selection, span))
            return false;
    }
    return true;
}

bool inputs_cover(const inputs_t *inputs, int64_t last_step)
{
    FOR_EACH (input, inputs->list) {
        const selection_t *selection = &input->selection;
        if (selection->every && last_step > selection_last_step(selection))
            return fail("the records of variable '%s' of '%s' (%s = %zu) last until step %" PRId64
                        ", not %" PRId64 "; add ,cyclic to start them over",
                        selection->name, input->file.path, selection->records->name,
                        selection->records->length, selection_last_step(selection), last_step);
        if (!foresee_dates(inputs->program, input, last_step))
            return false;
    }
    return true;
}

static int64_t steps_until_due(const input_t *input, int64_t steps)
{
    int64_t every = input->selection.every, wait = input->selection.after - steps;
    return !every ? MOST_STEPS : wait >= 0 ? wait : (every - -wait % every) % every;
}

int64_t inputs_steps_until_due(const inputs_t *inputs, int64_t steps)
{
    int64_t fewest = MOST_STEPS;
    FOR_EACH (input, inputs->list)
        if (steps_until_due(input, steps) < fewest)
            fewest = steps_until_due(input, steps);
    return fewest;
}

bool inputs_force(const inputs_t *inputs, engine_t *engine, int64_t steps)
{
    bool well = true;
    FOR_EACH (input, inputs->list) {
        if (steps_until_due(input, steps))
            continue;
        well = well && input_fill(input, engine, steps) && check_due_date(inputs, input, steps);
        files_note_change(engine, &input->stored);
    }
    return well;
}

void inputs_free(inputs_t *inputs)
{
    FOR_EACH (input, inputs->list)
        input_free(input);
    arena_free(&inputs->atlas.arena);
    arena_free(&inputs->arena);
}
