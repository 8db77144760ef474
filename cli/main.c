/* The sundog command. Its exit status is a sundog_status, or RUN_INTERRUPTED. */
#include "cli/doctor.h"
#include "cli/help.h"
#include "cli/launcher.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/run.h"

static sundog_status print_plan(sundog_program *program, const options_t *options)
{
    char *text = NULL;
    const binding_list_t *wrapped = &options->host_arrays;
    sundog_host_array arrays[wrapped->count + 1];
    for (int n = 0; n < wrapped->count; n++) {
        int halo = (int)wrapped->items[n].value;
        arrays[n] = (sundog_host_array){wrapped->items[n].name, .before = {halo, halo},
                                        .after = {halo, halo}};
    }
    sundog_plan_options plan = options->plan;
    plan.arrays = arrays;
    plan.array_count = wrapped->count;
    sundog_status status = sundog_program_plan(program, &plan, &text);
    return message_print_output(text, status);
}

/* What could be explained is printed, even if the files cannot be written. */
static sundog_status print_profile(const options_t *options)
{
    char *text = NULL;
    sundog_status status = sundog_trace_profile(options->trace_path, options->output_path, &text);
    return message_print_output(text, status);
}

static sundog_status print_program(const options_t *options)
{
    char *text = NULL;
    sundog_status status = sundog_program_print(options->program_path, options->plan.format, &text);
    return message_print_output(text, status);
}

/* Everything that needs no MPI. */
static sundog_status answer(const options_t *options)
{
    if (options->help || options->version)
        return help_print(options);
    if (options->command == COMMAND_PROFILE)
        return print_profile(options);
    if (options->command == COMMAND_PRINT)
        return print_program(options);
    sundog_program *program = NULL;
    sundog_status status = options_load_program(options, &program);
    if (!status) {
        message_print(sundog_program_warnings(program));
        if (options->command == COMMAND_PLAN)
            status = print_plan(program, options);
        if (options->command == COMMAND_COMPILE)
            status = sundog_program_compile(program, &options->compile);
    }
    if (program)
        sundog_program_destroy(program);
    return status;
}

int main(int count, char **arguments)
{
    options_t options;
    int status = options_parse(&options, count, arguments);
    bool acts = !options.help && !options.version;
    if (options.command == COMMAND_RUN && acts) {
        status = run_command(&options, status);
    } else if (options.command == COMMAND_DOCTOR && acts && !status) {
        status = doctor_command(&options);
    } else if (launcher_rank() > 0) {
        /* Rank 0 answers. A failure here could make mpirun end it before it has. */
        status = SUNDOG_OK;
    } else {
        if (!status)
            status = answer(&options);
        if (status)
            message_print_failure();
    }
    options_free(&options);
    return status;
}
