#include "cli/option_table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"
#include "cli/numbers.h"

/* ---- Values ---- */

static int find_word(const char *text, const char *const *words)
{
    for (int n = 0; words[n]; n++)
        if (strcmp(text, words[n]) == 0)
            return n;
    return -1;
}

static binding_t *push_binding(binding_list_t *list, const char *name, size_t length,
                               const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = memcpy(memory_allocate(length + 1 + size, 1), name, length);
    copy[length] = '\0';
    list->items[list->count] =
        (binding_t){.name = copy, .text = memcpy(copy + length + 1, text, size)};
    return &list->items[list->count++];
}

/* NULL unless there is something on both sides of the first '='. */
static binding_t *add_binding(binding_list_t *list, const char *text)
{
    size_t split = strcspn(text, "=");
    return split && text[split] && text[split + 1]
               ? push_binding(list, text, split, text + split + 1)
               : NULL;
}

/* Whether a colon is in a choice such as ",lon=10:20". */
static bool is_in_range(const char *text, const char *colon)
{
    const char *before = colon, *after = colon + strspn(colon, "0123456789+-.:");
    while (before > text && strchr("0123456789+-.:", before[-1]))
        before--;
    return before > text && before[-1] == '=' && (!*after || *after == ',');
}

/* The variable follows the last colon that is not in a range, so that the path may hold others. */
static bool cut_variable(binding_t *binding)
{
    char *colon = NULL;
    for (char *next = binding ? binding->text : NULL; next && (next = strchr(next, ':')); next++)
        colon = colon && is_in_range(binding->text, next) ? colon : next;
    if (!colon || colon == binding->text || !colon[1])
        return false;
    *colon = '\0';
    binding->variable = colon + 1;
    return true;
}

/* ---- Options ---- */

static bool take_steps(options_t *options, const char *text)
{
    return parse_whole(text, '\0', 0, INT64_MAX, &options->steps);
}

static bool take_set(options_t *options, const char *text)
{
    binding_t *setting = add_binding(&options->settings, text);
    return cut_variable(setting) || (setting && parse_real(setting->text, &setting->value));
}

static bool take_settings(options_t *options, const char *text)
{
    return text[0] && push_binding(&options->settings, "", 0, text);
}

static bool take_change(options_t *options, const char *text)
{
    binding_t *change = add_binding(&options->changes, text);
    return change && parse_real(change->text, &change->value);
}

static bool take_report_every(options_t *options, const char *text)
{
    return parse_whole(text, '\0', 1, INT64_MAX, &options->report_every);
}

static bool take_device(options_t *options, const char *text)
{
    static const char *const words[] = {
        [SUNDOG_DEVICE_AUTO] = "auto",     [SUNDOG_DEVICE_CPU] = "cpu",
        [SUNDOG_DEVICE_CUDA] = "cuda",     [SUNDOG_DEVICE_OPENCL] = "opencl",
        [SUNDOG_DEVICE_HYBRID] = "hybrid", NULL};
    int device = find_word(text, words);
    options->context.device = (sundog_device)device;
    return device >= 0;
}

static bool take_ranks(options_t *options, const char *text)
{
    int64_t ranks = 0;
    bool valid = parse_whole(text, '\0', 1, INT_MAX, &ranks);
    options->plan.ranks = (int)ranks;
    return valid;
}

static bool take_blocks(options_t *options, const char *text)
{
    int64_t blocks[2];
    if (!parse_whole(text, 'x', 1, INT_MAX, &blocks[0]) ||
        !parse_whole(text + strcspn(text, "x") + 1, '\0', 1, INT_MAX, &blocks[1]))
        return false;
    for (int axis = 0; axis < 2; axis++)
        options->run.blocks[axis] = options->plan.blocks[axis] = (int)blocks[axis];
    return true;
}

static bool take_format(options_t *options, const char *text)
{
    static const char *const words[] = {[SUNDOG_TEXT] = "text",
                                        [SUNDOG_DOT] = "dot",
                                        [SUNDOG_JSON] = "json",
                                        [SUNDOG_IR] = "ir",
                                        NULL};
    int format = find_word(text, words);
    options->plan.format = (sundog_format)format;
    return format >= 0;
}

static bool take_gpu(options_t *options, const char *text)
{
    options->plan.gpu = true;
    return !text;
}

static bool take_figure(double *figure, double unit, const char *text)
{
    bool valid = parse_real(text, figure);
    *figure *= unit;
    return valid && *figure > 0;
}

static bool take_memory_bandwidth(options_t *options, const char *text)
{
    return take_figure(&options->plan.memory_bandwidth, 1e9, text);
}

static bool take_link_bandwidth(options_t *options, const char *text)
{
    return take_figure(&options->plan.link_bandwidth, 1e9, text);
}

static bool take_latency(options_t *options, const char *text)
{
    return take_figure(&options->plan.latency, 1e-6, text);
}

static bool take_reference(options_t *options, const char *text)
{
    options->run.reference = true;
    return !text;
}

static bool take_steps_per_pass(options_t *options, const char *text)
{
    int64_t steps = 0;
    bool valid = parse_whole(text, '\0', 1, 8, &steps);
    options->run.steps_per_pass = options->plan.steps_per_pass = options->compile.steps_per_pass =
        (int)steps;
    return valid;
}

static bool take_fast_math(options_t *options, const char *text)
{
    options->run.fast_math = options->compile.fast_math = true;
    return !text;
}

static bool take_tune(options_t *options, const char *text)
{
    options->run.tune = true;
    return !text;
}

static bool take_stop_at_nan(options_t *options, const char *text)
{
    options->stop_at_nan = true;
    return !text;
}

static bool take_allow(options_t *options, const char *text)
{
    /* In the order of the bits of sundog_allowance. */
    static const char *const words[] = {
        "nan",         "overwrite",         "new-inputs",  "new-time",
        "forced-init", "other-coordinates", "other-dates", "other-units",
        "lost-input",  "unchecked-stages",  "gaps",        "old-init",
        NULL};
    size_t size = strlen(text) + 1;
    char *copy = memcpy(memory_allocate(size, 1), text, size), *rest = copy;
    int bit = 0;
    while (rest && (bit = find_word(strsep(&rest, ","), words)) >= 0)
        options->run.allow |= 1 << bit;
    free(copy);
    return bit >= 0;
}

static bool take_read(options_t *options, const char *text)
{
    return cut_variable(add_binding(&options->reads, text));
}

/* For a path or a name, which may be neither empty nor given twice. */
static bool take_once(const char **path, const char *text)
{
    bool first = !*path;
    *path = text;
    return first && text[0];
}

static bool take_until(options_t *options, const char *text)
{
    return take_once(&options->until, text);
}

static bool take_mesh(options_t *options, const char *text)
{
    return take_once(&options->mesh_path, text);
}

static bool take_weights(options_t *options, const char *text)
{
    return take_once(&options->weights, text);
}

static bool take_write(options_t *options, const char *text)
{
    return take_once(&options->write_path, text);
}

static bool take_checkpoint(options_t *options, const char *text)
{
    return take_once(&options->checkpoint_path, text);
}

static bool take_checkpoint_every(options_t *options, const char *text)
{
    return parse_whole(text, '\0', 1, INT64_MAX, &options->checkpoint_every);
}

static bool take_restart(options_t *options, const char *text)
{
    return take_once(&options->restart_path, text);
}

static bool take_plot(options_t *options, const char *text)
{
    binding_t *plot = add_binding(&options->plots, text);
    return plot && view_parse(&plot->view, plot->text);
}

static bool take_output_file(options_t *options, const char *text)
{
    return output_request_parse(&options->outputs[options->output_count++], text);
}

static bool take_record(options_t *options, const char *text)
{
    return add_binding(&options->records, text);
}

static bool take_trace(options_t *options, const char *text)
{
    return take_once(&options->context.trace_folder, text);
}

static bool take_trace_steps(options_t *options, const char *text)
{
    int64_t *steps = options->context.trace_steps;
    return parse_whole(text, '-', 1, INT64_MAX, &steps[0]) &&
           parse_whole(text + strcspn(text, "-") + 1, '\0', steps[0], INT64_MAX, &steps[1]);
}

static bool take_output(options_t *options, const char *text)
{
    return take_once(&options->output_path, text);
}

static bool take_kernels(options_t *options, const char *text)
{
    return take_once(&options->kernel_folder, text);
}

static bool take_arch(options_t *options, const char *text)
{
    return take_once(&options->compile.architecture, text);
}

static bool take_wrap(options_t *options, const char *text)
{
    binding_t *wrap = add_binding(&options->host_arrays, text);
    int64_t halo = 0;
    return wrap && parse_whole(wrap->text, '\0', 0, INT_MAX, &halo) &&
           parse_real(wrap->text, &wrap->value);
}

const option_t known_options[] = {
    {"--steps", "N", COMMAND_RUN, take_steps, "a whole number, 0 or more",
     "steps after init (default 1, or until stop)"},
    {"--until", "TIME", COMMAND_RUN, take_until, "one time, such as 3600, 10d or 2001-03-01, once",
     "end at a model time: 3600, 10d or 2001-03-01"},
    {"--report-every", "N", COMMAND_RUN, take_report_every, "a whole number, 1 or more",
     "print the reports also after every Nth step"},
    {"--set", "NAME=VALUE", COMMAND_RUN | COMMAND_PLAN | COMMAND_CHECK | COMMAND_COMPILE, take_set,
     "NAME=VALUE with a finite number, such as dt=0.5, or NAME=FILE.nc:DIMENSION",
     "override a parameter or a scalar (repeatable)"},
    {"--settings", "FILE", COMMAND_RUN | COMMAND_PLAN | COMMAND_CHECK | COMMAND_COMPILE,
     take_settings, "a file name", "NAME = VALUE lines, or a namelist (repeatable)"},
    {"--mesh", "FILE.nc|icosahedron:N", COMMAND_RUN | COMMAND_PLAN | COMMAND_CHECK, take_mesh,
     "one file name, once", "ICON, MPAS, UGRID, ESMF, SCRIP, or built in"},
    {"--device", "NAME", COMMAND_RUN | COMMAND_DOCTOR, take_device,
     "auto, cpu, cuda, opencl or hybrid", "cpu, cuda, opencl, hybrid, or auto (the default)"},
    {"--ranks", "N", COMMAND_PLAN, take_ranks, "a whole number from 1 to 2147483647",
     "plan for this many ranks (default 1)"},
    {"--blocks", "BXxBY", COMMAND_RUN | COMMAND_PLAN, take_blocks,
     "two whole numbers, 1 or more, such as 2x4", "cut each subdomain into blocks along i and j"},
    {"--weights", "FIELD", COMMAND_RUN, take_weights, "one field's name, once",
     "give the ranks equal sums of a field, not areas"},
    {"--format", "text|dot|json|ir", COMMAND_PLAN, take_format, "text, dot, json or ir",
     "default text; ir shows each compiler pass"},
    {"--format", "text|json", COMMAND_PRINT, take_format, "text or json", "default text"},
    {"--gpu", "", COMMAND_PLAN, take_gpu, "no value", "plan for GPUs, not CPUs"},
    {"--memory-bandwidth", "GB/S", COMMAND_PLAN, take_memory_bandwidth, "a number above 0",
     "of a rank's kernels (default 100; GPU 2500)"},
    {"--link-bandwidth", "GB/S", COMMAND_PLAN, take_link_bandwidth, "a number above 0",
     "of a rank's messages (default 12.5)"},
    {"--latency", "MICROSECONDS", COMMAND_PLAN, take_latency, "a number above 0",
     "of an exchange (default 20; GPU 50)"},
    {"--reference", "", COMMAND_RUN, take_reference, "no value",
     "use the plain interpreter, not generated code"},
    {"--steps-per-pass", "N", COMMAND_RUN | COMMAND_PLAN | COMMAND_COMPILE, take_steps_per_pass,
     "a whole number from 1 to 8", "steps in one time block (default: chosen)"},
    {"--tune", "", COMMAND_RUN, take_tune, "no value",
     "time the kernels' variants, and keep the fastest"},
    {"--fast-math", "", COMMAND_RUN | COMMAND_COMPILE, take_fast_math, "no value",
     "give up the same bits for speed"},
    {"--stop-at-nan", "", COMMAND_RUN | COMMAND_COMPILE, take_stop_at_nan, "no value",
     "find the first NaN or infinity, and stop there"},
    {"--allow", "WORD,WORD", COMMAND_RUN, take_allow,
     "some of nan, overwrite, new-inputs, new-time, forced-init, other-coordinates, other-dates, "
     "other-units, lost-input, gaps and old-init, with commas",
     "turn off the checks that a refusal names"},
    {"--read", "FIELD=FILE.nc:VARIABLE", COMMAND_RUN, take_read, "FIELD=FILE.nc:VARIABLE",
     "fill a field, or force it: ,by=date (repeatable)"},
    {"--write", "FILE.nc", COMMAND_RUN, take_write, "one file name, once",
     "write every field at the end"},
    {"--output", "FILE.nc:A,B,every=N", COMMAND_RUN | COMMAND_PLAN | COMMAND_COMPILE,
     take_output_file,
     "FILE.nc, then perhaps ':' and some of the fields, scalars and reports, every=N (or 6h, 1d, "
     "1month), mean, min, max, i=A:B (or j, or k), single, deflate=LEVEL and zfp=ERROR",
     "write records, or :every=1d,mean (repeatable)"},
    {"--plot", "FIELD=FILE.png", COMMAND_RUN, take_plot,
     "FIELD=FILE.png, then perhaps ':' and some of k=N (or i, or j), every=N, min=X, max=X and "
     "flip",
     "draw a field, or :j=5,every=10 (repeatable)"},
    {"--record", "POINTS=FILE", COMMAND_RUN, take_record, "POINTS=FILE.nc or POINTS=FILE.csv",
     "write time series to netCDF or .csv (repeatable)"},
    {"--checkpoint", "FILE", COMMAND_RUN, take_checkpoint, "one file name, once",
     "save at the end, or on SIGTERM or SIGUSR1"},
    {"--checkpoint-every", "N", COMMAND_RUN, take_checkpoint_every, "a whole number, 1 or more",
     "save also after every Nth step"},
    {"--restart", "FILE", COMMAND_RUN, take_restart, "one file name, once",
     "go on from a checkpoint; --steps is the total"},
    {"--change", "NAME=VALUE", COMMAND_RUN, take_change,
     "NAME=VALUE with a finite number, such as dt=0.5", "restart with a new value (repeatable)"},
    {"--trace", "DIR", COMMAND_RUN, take_trace, "one folder name, once",
     "leave a trace in a folder, for 'profile'"},
    {"--trace-steps", "FIRST-LAST", COMMAND_RUN, take_trace_steps,
     "two step numbers in order, from 1, such as 101-120", "trace only these steps"},
    {"--wrap", "FIELD=HALO", COMMAND_PLAN, take_wrap, "FIELD=HALO with a whole number, such as t=1",
     "plan for a host model's array (repeatable)"},
    {"--kernels", "DIR", COMMAND_RUN | COMMAND_PLAN | COMMAND_COMPILE, take_kernels,
     "one folder name, once", "the folder of kernels compiled ahead of time"},
    {"--arch", "NAME", COMMAND_COMPILE, take_arch, "one name, once",
     "such as native, x86-64-v3 or sm_90"},
    {"--output", "DIR", COMMAND_PROFILE, take_output, "one folder name, once",
     "where to write (default: the trace's folder)"},
    {0}};

const known_command_t known_commands[] = {
    {COMMAND_RUN, "run", " FILE",
     "Run a program and print its reports. For N ranks, start it with mpirun -n N."},
    {COMMAND_PLAN, "plan", " FILE",
     "Show a program's stages, kernels and halo exchanges without running it."},
    {COMMAND_CHECK, "check", " FILE", "Look for mistakes in a program without running it."},
    {COMMAND_COMPILE, "compile", " FILE",
     "Compile a program's kernels ahead of time, for nodes without a compiler."},
    {COMMAND_PRINT, "print", " FILE", "Print a program as text or as JSON."},
    {COMMAND_PROFILE, "profile", " DIR",
     "Explain a traced run, and write an HTML page and a timeline for Perfetto."},
    {COMMAND_DOCTOR, "doctor", "",
     "Show what a run started in the same way would find, and what to change."},
    {0}};
