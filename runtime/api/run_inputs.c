/* The public functions that read a run's inputs. */
#include "runtime/api/run.h"
#include "stencils/access.h"

static void note_input(sundog_run *run, const ncvar_t *stored)
{
    for (int n = 0; n < stored->count; n++)
        state_check_note_input(run->state_check, stored->first + n);
}

sundog_status sundog_run_read(sundog_run *run, const char *field, const char *path,
                              const char *variable)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    ncvar_t stored = {0};
    bool found =
        GIVEN(field) && GIVEN(path) && GIVEN(variable) && ncvar_find(run->program, field, &stored);
    if (!run_may_access(run, found ? stored.first : -1))
        return status_of(false);
    state_check_before_change(run->state_check, true);
    if (!provenance_read(&run->provenance, &run->inputs, &stored, path, variable,
                         run->started ? run->steps : -1))
        return status_of(false);
    claims_note_input(&run->claims, path);
    const input_t *input = &run->inputs.list.items[run->inputs.list.count - 1];
    if (input->selection.every || run->steps > 0)
        note_input(run, &stored);
    return SUNDOG_OK;
}

const lineage_t *run_lineage(sundog_run *run)
{
    return provenance_lineage(&run->provenance, &run->inputs, run->started);
}

/* ---- Forcing ---- */

bool run_force(sundog_run *run)
{
    if (!run_finish_work(run) ||
        (run->program->stop_scalar && !inputs_cover(&run->inputs, run->steps + 1)) ||
        !context_agree(run->context, inputs_force(&run->inputs, run->engine, run->steps)))
        return false;
    FOR_EACH (input, run->inputs.list)
        if (input->selection.every && run->steps >= input->selection.after &&
            (run->steps - input->selection.after) % input->selection.every == 0)
            note_input(run, &input->stored);
    return true;
}

static bool has_any(const int_list_t *fields, const ncvar_t *stored)
{
    FOR_EACH (field, *fields)
        if (*field >= stored->first && *field < stored->first + stored->count)
            return true;
    return false;
}

/* Fields start at 0, so this only says that they have no value yet. */
static bool clears_field(const program_t *program, const statement_t *statement)
{
    return statement_assigns_all(program, statement) && statement->value->op == OP_CONSTANT &&
           statement->value->value == 0;
}

/* The first statement that assigns a field, or with `only_changes` that also reads it; or NULL. */
static const statement_t *find_assignment(arena_t *arena, program_t *program,
                                          const statement_list_t *statements, const ncvar_t *stored,
                                          bool only_changes)
{
    FOR_EACH (statement, *statements) {
        accesses_t accesses = statement_accesses(arena, &program->pool, statement);
        if (has_any(&accesses.writes, stored) && !clears_field(program, statement) &&
            (!only_changes || has_any(&accesses.reads, stored)))
            return statement;
        const statement_list_t *inner[] = {&statement->prelude, &statement->body,
                                           &statement->otherwise};
        for (int n = 0; n < COUNT_OF(inner); n++) {
            const statement_t *found =
                find_assignment(arena, program, inner[n], stored, only_changes);
            if (found)
                return found;
        }
    }
    return NULL;
}

/* Forcing that starts later, or at a restart, is meant to take over from what `init` gave. Then
 * only a change that `init` makes to the first record is lost. */
static bool init_survives(const sundog_run *run, const input_t *input)
{
    program_t *program = run->program;
    bool takes_over = input->selection.after > 0 || run->outputs.restored_step >= 0;
    arena_t scratch = {0};
    const statement_t *vain = find_assignment(&scratch, program, &program->sections[SECTION_INIT],
                                              &input->stored, takes_over);
    arena_free(&scratch);
    return !vain ||
           fail_at(vain->at,
                   "`init` assigns '%s', but the forcing from '%s' replaces that with its records "
                   "as they are; convert them in `step`, into another field, or use --allow "
                   "forced-init if the forcing is meant to win",
                   input->stored.name, input->file.path);
}

bool run_check_forcing(const sundog_run *run, int64_t last_step, bool may_stop)
{
    if (run->stopped)
        return true;
    FOR_EACH (input, run->inputs.list)
        if (input->selection.every && run->steps == 0 && !(run->allow & SUNDOG_ALLOW_FORCED_INIT) &&
            !init_survives(run, input))
            return false;
    return provenance_permits(&run->provenance, last_step) &&
           inputs_cover(&run->inputs, may_stop ? run->steps : last_step);
}

sundog_status sundog_run_check_forcing(const sundog_run *run, int64_t last_step)
{
    return status_of(GIVEN(run) && run_check_forcing(run, last_step,
                                                     last_step == SUNDOG_UNTIL_STOP &&
                                                         run->program->stop_scalar));
}
