#include "cli/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"
#include "cli/option_table.h"

/* Takes the option at `arguments[*next]`, and its value. `arguments[1]` is the command. */
static sundog_status parse_option(options_t *options, char **arguments, int *next)
{
    const char *word = arguments[*next], *command = arguments[1];
    size_t length = strcspn(word, "=");
    const option_t *option = NULL; /* two commands may each have one of this name */
    for (const option_t *known = known_options; known->name; known++)
        if (strlen(known->name) == length && strncmp(known->name, word, length) == 0 &&
            (!option || known->commands & options->command))
            option = known;
    if (!option)
        return message_fail(SUNDOG_WRONG_CALL, "unknown option '%.*s'; see 'sundog %s --help'",
                            (int)length, word, command);
    if (!(option->commands & options->command))
        return message_fail(SUNDOG_WRONG_CALL,
                            "%s is not an option of '%s'; see 'sundog %s --help'", option->name,
                            command, command);

    const char *text = word[length] ? word + length + 1 : NULL;
    if (!text && option->value[0]) {
        text = arguments[++*next];
        if (!text || strncmp(text, "--", 2) == 0)
            return message_fail(SUNDOG_WRONG_CALL, "%s needs a value: %s %s", option->name,
                                option->name, option->value);
    }
    if (!option->take(options, text))
        return message_fail(SUNDOG_WRONG_CALL, "%s takes %s, not '%s'", option->name,
                            option->expected, text);
    return SUNDOG_OK;
}

static bool parse_help(options_t *options, const char *word)
{
    options->help = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
    options->version = strcmp(word, "--version") == 0;
    return options->help || options->version;
}

static sundog_status parse_command(options_t *options, const char *word)
{
    const char *advice = "the commands are run, plan, check, compile, print, profile and doctor; "
                         "see 'sundog --help'";
    if (!word)
        return message_fail(SUNDOG_WRONG_CALL, "no command was given: %s", advice);
    for (int n = 0; known_commands[n].name; n++)
        if (strcmp(word, known_commands[n].name) == 0)
            options->command = known_commands[n].command;
    if (options->command || parse_help(options, word))
        return SUNDOG_OK;
    return message_fail(SUNDOG_WRONG_CALL, "unknown command '%s': %s", word, advice);
}

static sundog_status check_together(const options_t *options)
{
    if (options->command == COMMAND_COMPILE && !options->kernel_folder)
        return message_fail(SUNDOG_WRONG_CALL, "'compile' needs --kernels DIR");
    if (options->checkpoint_every && !options->checkpoint_path)
        return message_fail(SUNDOG_WRONG_CALL, "--checkpoint-every needs --checkpoint FILE");
    if (options->context.trace_steps[0] && !options->context.trace_folder)
        return message_fail(SUNDOG_WRONG_CALL, "--trace-steps needs --trace DIR");
    if (options->changes.count && !options->restart_path)
        return message_fail(SUNDOG_WRONG_CALL,
                            "--change needs --restart FILE; a new run takes --set");
    return SUNDOG_OK;
}

sundog_status options_parse(options_t *options, int count, char **arguments)
{
    *options = (options_t){.steps = -1,
                           .end_time = INFINITY,
                           .changes.items = memory_allocate(count, sizeof(binding_t)),
                           .settings.items = memory_allocate(count, sizeof(binding_t)),
                           .outputs = memory_allocate(count, sizeof(output_request_t)),
                           .reads.items = memory_allocate(count, sizeof(binding_t)),
                           .records.items = memory_allocate(count, sizeof(binding_t)),
                           .host_arrays.items = memory_allocate(count, sizeof(binding_t)),
                           .plots.items = memory_allocate(count, sizeof(binding_t))};
    sundog_status status = parse_command(options, count > 1 ? arguments[1] : NULL);
    if (!options->command)
        return status;

    bool past_options = false, profiles = options->command == COMMAND_PROFILE;
    const char **operand = profiles ? &options->trace_path : &options->program_path;
    for (int next = 2; next < count && !status; next++) {
        const char *word = arguments[next];
        if (past_options || word[0] != '-') {
            if (options->command == COMMAND_DOCTOR)
                return message_fail(SUNDOG_WRONG_CALL, "'doctor' takes no file, but got '%s'",
                                    word);
            if (*operand)
                return message_fail(SUNDOG_WRONG_CALL, "'%s' takes one %s, but got '%s' and '%s'",
                                    arguments[1], profiles ? "folder" : "file", *operand, word);
            *operand = word;
        } else if (strcmp(word, "--") == 0) {
            past_options = true;
        } else if (parse_help(options, word)) {
            return SUNDOG_OK;
        } else {
            status = parse_option(options, arguments, &next);
        }
    }
    if (!status && !*operand && options->command != COMMAND_DOCTOR)
        return message_fail(SUNDOG_WRONG_CALL, "no %s was given: sundog %s %s [OPTION]...",
                            profiles ? "trace" : "program", arguments[1],
                            profiles ? "DIR" : "FILE");
    return status ? status : check_together(options);
}

sundog_status options_settle_steps(options_t *options, const sundog_program *program)
{
    if (options->steps < 0)
        options->steps = options->until || sundog_program_can_stop(program) ? SUNDOG_UNTIL_STOP : 1;
    if (options->context.trace_steps[0] > options->steps)
        return message_fail(SUNDOG_WRONG_CALL, "--trace-steps starts after the last of --steps");
    return SUNDOG_OK;
}

bool options_are_fulfilled(const options_t *options, sundog_run *run)
{
    return sundog_run_progress(run) >= options->steps || sundog_run_has_stopped(run) ||
           sundog_run_has_reached(run, options->end_time);
}

static void free_bindings(binding_list_t *list)
{
    for (int n = 0; n < list->count; n++)
        free(list->items[n].name);
    free(list->items);
}

void options_free(options_t *options)
{
    free_bindings(&options->settings);
    free_bindings(&options->changes);
    free_bindings(&options->reads);
    free_bindings(&options->records);
    for (int n = 0; n < options->output_count; n++)
        output_request_free(&options->outputs[n]);
    free(options->outputs);
    free_bindings(&options->plots);
    free_bindings(&options->host_arrays);
}

static sundog_status apply_setting(sundog_program *program, const binding_t *setting)
{
    if (!setting->name[0])
        return sundog_program_read_settings(program, setting->text);
    if (setting->variable)
        return sundog_program_set_from_file(program, setting->name, setting->text,
                                            setting->variable);
    return sundog_program_set(program, setting->name, setting->value);
}

sundog_status options_load_program(const options_t *options, sundog_program **program)
{
    sundog_status status = sundog_program_create(program);
    if (!status && options->stop_at_nan)
        status = sundog_program_stop_at_nan(*program);
    if (!status && options->kernel_folder)
        status = sundog_program_use_kernels(*program, options->kernel_folder);
    if (!status && options->mesh_path)
        status = sundog_program_read_mesh(*program, options->mesh_path);
    for (int n = 0; n < options->settings.count && !status; n++)
        status = apply_setting(*program, &options->settings.items[n]);
    const binding_list_t *changes = &options->changes, *reads = &options->reads;
    for (int n = 0; n < changes->count && !status; n++)
        status = sundog_program_change(*program, changes->items[n].name, changes->items[n].value);
    if (!status)
        status = sundog_program_load(*program, options->program_path);
    for (int n = 0; n < reads->count && !status; n++)
        status =
            sundog_program_prepare_read(*program, reads->items[n].name, reads->items[n].variable);
    for (int n = 0; n < options->output_count && !status; n++)
        status = output_request_prepare(&options->outputs[n], *program);
    return status;
}
