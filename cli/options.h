/* Parsing the command line by the table of option_table.h, and loading the program it names. */
#ifndef SUNDOG_CLI_OPTIONS_H
#define SUNDOG_CLI_OPTIONS_H

#include "cli/suboptions.h"

/* Each is a bit, so that an option can list the commands that take it. */
typedef enum {
    COMMAND_NONE = 0,
    COMMAND_RUN = 1,
    COMMAND_PLAN = 2,
    COMMAND_CHECK = 4,
    COMMAND_PROFILE = 8,
    COMMAND_DOCTOR = 16,
    COMMAND_COMPILE = 32,
    COMMAND_PRINT = 64
} command_t;

/* The value of an option that takes NAME=TEXT, such as --set, --read or --plot. */
typedef struct binding {
    char *name; /* owns the memory of the other strings; "" for the file of --settings */
    char *text;
    const char *variable; /* for --read, or a dimension for --set; cut from the end of the text */
    double value;         /* for --set, --change and --wrap */
    view_t view;          /* for --plot */
} binding_t;

typedef struct binding_list {
    binding_t *items;
    int count;
} binding_list_t;

typedef struct options {
    command_t command;
    bool help, version, stop_at_nan;
    const char *program_path, *mesh_path, *write_path, *checkpoint_path, *restart_path;
    const char *weights;                  /* a field */
    const char *trace_path, *output_path; /* of `profile` */
    const char *kernel_folder;
    int64_t steps; /* -1 until it is given or settled */
    const char *until;
    double end_time; /* what that stands for, once the run has said; or else infinite */
    int64_t checkpoint_every, report_every;
    binding_list_t settings, changes, reads, records, plots, host_arrays;
    output_request_t *outputs;
    int output_count;
    sundog_context_options context;
    sundog_run_options run;
    sundog_plan_options plan;
    sundog_compile_options compile;
} options_t;

/* After a failure `command` is still set, if it was understood. Call options_free either way. */
sundog_status options_parse(options_t *options, int count, char **arguments);
void options_free(options_t *options);

/* Loads the program with its settings. The caller destroys it, after a failure too. */
sundog_status options_load_program(const options_t *options, sundog_program **program);

/* Gives --steps its default, which depends on the program. */
sundog_status options_settle_steps(options_t *options, const sundog_program *program);

/* Whether a run that has been waited for has come to its last step, its end time or its `stop`. */
bool options_are_fulfilled(const options_t *options, sundog_run *run);

#endif
