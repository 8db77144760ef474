#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/messages.h"
#include "cli/option_table.h"

sundog_status help_print(const options_t *options)
{
    if (options->version) {
        printf("sundog %s\n", sundog_version());
        return message_flush_output();
    }
    if (!options->command)
        puts("Sundog runs stencil programs as task graphs, on CPUs and GPUs.\n");
    for (int n = 0; known_commands[n].name; n++) {
        command_t command = known_commands[n].command;
        if (options->command && options->command != command)
            continue;
        printf("Usage: sundog %s%s [OPTION]...\n  %s\n\n", known_commands[n].name,
               known_commands[n].operand, known_commands[n].help);
        for (const option_t *option = known_options; option->name; option++)
            if (option->commands & command)
                printf("  %s %-*s %s\n", option->name, 29 - (int)strlen(option->name),
                       option->value, option->help);
        puts("");
    }
    if (!options->command)
        puts("Usage: sundog [COMMAND] --help\n       sundog --version\n");
    puts("The exit status is 0 for success, 1 for an error, 2 for a wrong call, and 3 for\n"
         "a run that a signal stopped and that is saved in its checkpoint.");
    return message_flush_output();
}
