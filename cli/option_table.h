/* The table of commands and options, from which both the parser and the help work. */
#ifndef SUNDOG_CLI_OPTION_TABLE_H
#define SUNDOG_CLI_OPTION_TABLE_H

#include "cli/options.h"

typedef struct known_command {
    command_t command;
    const char *name, *operand, *help;
} known_command_t;

typedef struct option {
    const char *name;
    const char *value; /* as the help shows it; "" for a switch */
    unsigned commands;
    bool (*take)(options_t *options, const char *text);
    const char *expected, *help;
} option_t;

/* Each ends with an entry that has no name. */
extern const known_command_t known_commands[];
extern const option_t known_options[];

#endif
