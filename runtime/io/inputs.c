#include "runtime/io/inputs.h"

#include <inttypes.h>

#include "graph/access.h"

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

bool input_read(input_t *input, engine_t *engine, const ncvar_t *stored, const char *path,
                const char *request, int64_t steps)
{
    *input = (input_t){.stored = *stored};
    input->request = arena_format(&input->arena, "%s", request);
    input_file_t *file = &input->file;
    bool done = files_open(file, arena_format(&input->arena, "%s", path)) && files_parse(file) &&
                selection_make(&input->selection, &input->arena, file, input->request, stored) &&
                input_fill(input, engine, steps ? steps - 1 : 0);
    if (done && input->selection.every)
        netcdf_unlock(); /* the file stays open, and each later read takes the lock again */
    else
        files_close(file);
    files_note_change(engine, &input->stored);
    return done;
}

void input_free(input_t *input)
{
    if (input->file.stream) {
        netcdf_lock();
        files_close(&input->file);
    }
    arena_free(&input->arena);
}

/* The statement of `init` that assigns the whole field before any reads it, or NULL. */
static const statement_t *find_replacement(arena_t *arena, program_t *program, int field)
{
    box_t whole = domain_points(&program->domain, program->fields.items[field].axes);
    FOR_EACH (statement, program->sections[SECTION_INIT]) {
        accesses_t accesses = statement_accesses(arena, &program->pool, statement);
        bool replaces = statement->kind == STATEMENT_ASSIGN && statement->target == field &&
                        !statement->mask && region_covers(statement->region, whole);
        if (replaces)
            accesses.writes.count = 0;
        if (accesses_touch(&accesses, field) || statement->body.count || statement->otherwise.count)
            return NULL;
        if (replaces)
            return statement;
    }
    return NULL;
}

void input_warn_if_lost(const input_t *input, program_t *program, text_t *warnings)
{
    arena_t scratch = {0};
    const statement_t *statement = find_replacement(&scratch, program, input->stored.first);
    if (statement)
        text_add(warnings,
                 "%s:%d: warning: `init` assigns all of '%s', so what is read from '%s' is lost\n",
                 statement->at.source->path, statement->at.line,
                 program->fields.items[input->stored.first].name, input->file.path);
    arena_free(&scratch);
}

void inputs_keep(inputs_t *inputs, input_t input)
{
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

bool inputs_cover(const inputs_t *inputs, int64_t last_step)
{
    FOR_EACH (input, inputs->list) {
        const selection_t *selection = &input->selection;
        if (selection->every && last_step > selection_last_step(selection))
            return fail("the records of variable '%s' of '%s' (%s = %zu) last until step %" PRId64
                        ", not %" PRId64 "; add ,cyclic to start them over",
                        selection->name, input->file.path, selection->records->name,
                        selection->records->length, selection_last_step(selection), last_step);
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
        well = well && input_fill(input, engine, steps);
        files_note_change(engine, &input->stored);
    }
    return well;
}

void inputs_free(inputs_t *inputs)
{
    FOR_EACH (input, inputs->list)
        input_free(input);
    arena_free(&inputs->arena);
}
