/* The public functions that prepare a program for its outputs. */
#include <string.h>
#include <xxhash.h>

#include "runtime/api/api.h"
#include "runtime/io/output/choices.h"

static bool prepare(sundog_program *program, const choices_t *choices)
{
    program_t *checked = &program->checked;
    if (!choices->options.statistics || statistics_find(checked, choices->contents))
        return true;
    if (program->runs)
        return fail_call("an output's statistics must be prepared before the program has a run");
    choices_gather(choices, checked);
    checked->fingerprint =
        XXH3_64bits_withSeed(choices->contents, strlen(choices->contents), checked->fingerprint);
    return true;
}

sundog_status sundog_program_prepare_output(sundog_program *program,
                                            const sundog_output_options *options)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(program) || !GIVEN(options) || !program_is_loaded(program))
        return SUNDOG_WRONG_CALL;
    arena_t scratch = {0};
    choices_t choices;
    bool well = choices_read(&choices, &scratch, &program->checked, "an output", options) &&
                prepare(program, &choices);
    arena_free(&scratch);
    return status_of(well);
}

bool sundog_program_has_field(const sundog_program *program, const char *name)
{
    failure_t kept = *failure_last();
    bool found = program && name && program_is_loaded(program) &&
                 ncvar_find(&program->checked, name, &(ncvar_t){0});
    *failure_last() = kept;
    return found;
}

bool sundog_program_has_number(const sundog_program *program, const char *name)
{
    return program && name && program->state == PROGRAM_LOADED &&
           choices_find_number(&program->checked, name).name;
}
