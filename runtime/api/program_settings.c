/* The public functions that give a program many settings at once, or one that a restart changes. */
#include "runtime/api/api.h"
#include "support/settings_file.h"

static sundog_status apply(sundog_program *program, const file_setting_t *setting)
{
    sundog_status status = setting->path
                               ? sundog_program_set_from_file(program, setting->name, setting->path,
                                                              setting->dimension)
                               : sundog_program_set(program, setting->name, setting->value);
    program_t *checked = &program->checked;
    if (!status && setting->group)
        LIST_PUSH(&checked->arena, checked->in_any_case, checked->settings.count - 1);
    return status;
}

sundog_status sundog_program_read_settings(sundog_program *program, const char *path)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(program) || !GIVEN(path))
        return SUNDOG_WRONG_CALL;
    arena_t arena = {0};
    file_settings_t settings = {0};
    sundog_status status = status_of(settings_read(&arena, path, &settings));
    for (int n = 0; n < settings.count && !status; n++)
        status = apply(program, &settings.items[n]);
    if (!status)
        program_note_file(&program->checked, path);
    arena_free(&arena);
    return status;
}

sundog_status sundog_program_change(sundog_program *program, const char *name, double value)
{
    sundog_status status = sundog_program_set(program, name, value);
    if (!status)
        LIST_PUSH(&program->checked.arena, program->checked.changes,
                  program->checked.settings.count - 1);
    return status;
}
