#include "cli/outputs.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages.h"

/* ---- Names that hold mistyped suboptions, or promise the wrong format ---- */

/* An option that names a file: the formats that it writes, their endings, and a correct use. */
typedef struct form {
    const char *option, *formats, *endings, *example;
} form_t;

static const form_t READ = {"--read", NULL, NULL, "--read t=in.nc:temp,time=3,level=0"};
static const form_t OUTPUT = {"--output", "netCDF", ".nc", "--output out.nc:u,v,every=100"};
static const form_t WRITE = {"--write", "netCDF", ".nc", "--write out.nc, or --output out.nc:u,v"};
static const form_t PLOT = {"--plot", "PNG", ".png", "--plot u=u.png:k=3,every=100"};
static const form_t RECORD = {"--record", "netCDF or CSV", ".nc.csv", "--record gauges=gauges.csv"};
static const form_t CHECKPOINT = {"--checkpoint", "netCDF", ".nc",
                                  "--checkpoint state.nc --checkpoint-every 100"};

static const char *const ENDINGS[] = {".nc",  ".csv",  ".png",  ".txt",  ".tsv", ".json", ".npy",
                                      ".vtk", ".grb",  ".grib", ".zarr", ".pdf", ".svg",  ".eps",
                                      ".jpg", ".jpeg", ".gif",  ".tif",  ".mp4", NULL};

static const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool holds_suboptions(const char *path)
{
    static const char *const signs[] = {".nc,",  ".nc:",    ".png,",   ".png:", ".csv,",
                                        ".csv:", ",every=", ":every=", NULL};
    for (int n = 0; signs[n]; n++)
        if (strcasestr(file_name_of(path), signs[n]))
            return true;
    return false;
}

/* As in "u=out.nc", by analogy with --plot. */
static bool starts_with_field(const sundog_program *program, const char *path)
{
    size_t length = strcspn(path, "=");
    for (int n = 0; path[length] && n < sundog_program_field_count(program); n++) {
        const char *field = sundog_program_field_name(program, n);
        if (strncmp(field, path, length) == 0 && (!field[length] || field[length] == '['))
            return true;
    }
    return false;
}

static sundog_status refuse_suboptions(const form_t *form, const char *path)
{
    return message_fail(SUNDOG_WRONG_CALL,
                        "%s would take '%s' for the name of a file; write as in %s", form->option,
                        path, form->example);
}

static sundog_status check_name(const sundog_program *program, const form_t *form, const char *path)
{
    if (holds_suboptions(path) || starts_with_field(program, path))
        return refuse_suboptions(form, path);
    const char *ending = strrchr(file_name_of(path), '.');
    for (int n = 0; ending && ENDINGS[n]; n++)
        if (strcasecmp(ending, ENDINGS[n]) == 0 && !strstr(form->endings, ENDINGS[n]))
            return message_fail(SUNDOG_WRONG_CALL,
                                "%s writes %s, so its file cannot be called '%s'", form->option,
                                form->formats, path);
    return SUNDOG_OK;
}

/* ---- Files that cannot or must not be written ---- */

/* The path of `name` in the folder of `path`. */
static void path_beside(char result[PATH_MAX], const char *path, const char *name)
{
    snprintf(result, PATH_MAX, "%.*s%s", (int)(file_name_of(path) - path), path, name);
}

static bool same_inode(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* The files need not exist yet. */
static bool same_file(const char *first, const char *second)
{
    char first_folder[PATH_MAX], second_folder[PATH_MAX];
    path_beside(first_folder, first, ".");
    path_beside(second_folder, second, ".");
    return same_inode(first, second) || (strcmp(file_name_of(first), file_name_of(second)) == 0 &&
                                         same_inode(first_folder, second_folder));
}

/* The reason why the file cannot be written, or NULL. */
static const char *why_unwritable(const char *path)
{
    struct stat file;
    char resolved[PATH_MAX], trial[PATH_MAX];
    if (stat(path, &file) == 0) {
        if (!S_ISREG(file.st_mode))
            return S_ISDIR(file.st_mode) ? "it is a folder" : "it is not a regular file";
        if (access(path, W_OK) != 0 || !realpath(path, resolved))
            return strerror(errno);
        path = resolved;
    } else if (errno != ENOENT) {
        return strerror(errno);
    }
    /* Permissions do not tell the whole story on network file systems; making a file does. */
    path_beside(trial, path, ".sundog-XXXXXX");
    int descriptor = mkstemp(trial);
    if (descriptor < 0)
        return errno == ENOENT ? "its folder does not exist" : strerror(errno);
    close(descriptor);
    unlink(trial);
    return NULL;
}

static sundog_status check_output(const options_t *options, const char *path)
{
    if (same_file(path, options->program_path))
        return message_fail(SUNDOG_WRONG_CALL, "the output '%s' would replace the program", path);
    if (options->mesh_path && same_file(path, options->mesh_path))
        return message_fail(SUNDOG_WRONG_CALL, "the output '%s' would replace the mesh", path);
    if (options->restart_path && path != options->checkpoint_path &&
        same_file(path, options->restart_path))
        return message_fail(SUNDOG_WRONG_CALL, "the output '%s' would replace the checkpoint",
                            path);
    const char *reason = why_unwritable(path);
    return reason ? message_fail(SUNDOG_ERROR, "cannot write '%s': %s", path, reason) : SUNDOG_OK;
}

typedef struct output {
    const form_t *form;
    const char *path;
} output_t;

/* Lists every file that a run writes, and returns their number. */
static int list_outputs(const options_t *options, output_t *outputs)
{
    int count = 0;
    if (options->write_path)
        outputs[count++] = (output_t){&WRITE, options->write_path};
    for (int n = 0; n < options->plots.count; n++)
        outputs[count++] = (output_t){&PLOT, options->plots.items[n].text};
    for (int n = 0; n < options->records.count; n++)
        outputs[count++] = (output_t){&RECORD, options->records.items[n].text};
    for (int n = 0; n < options->output_count; n++)
        outputs[count++] = (output_t){&OUTPUT, options->outputs[n].path};
    if (options->checkpoint_path)
        outputs[count++] = (output_t){&CHECKPOINT, options->checkpoint_path};
    return count;
}

static bool is_input(const binding_list_t *list, const char *path)
{
    for (int n = 0; n < list->count; n++)
        if (list->items[n].variable && same_file(path, list->items[n].text))
            return true;
    return false;
}

/* --write may replace a file that was read, to carry a state forward; other outputs may not. */
static sundog_status check_among_others(const options_t *options, const output_t *outputs,
                                        int number)
{
    const char *path = outputs[number].path;
    for (int n = 0; n < number; n++)
        if (same_file(path, outputs[n].path))
            return message_fail(SUNDOG_WRONG_CALL, "two outputs would be written to '%s'", path);
    if (path != options->write_path &&
        (is_input(&options->reads, path) || is_input(&options->settings, path)))
        return message_fail(SUNDOG_WRONG_CALL, "the output '%s' would replace an input", path);
    return check_output(options, path);
}

/* ---- Fields ---- */

/* The name may also be that of a field array, whose components are called "q[0]" and so on. */
static sundog_status check_field(const sundog_program *program, const char *name)
{
    size_t length = strlen(name);
    for (int n = 0; n < sundog_program_field_count(program); n++) {
        const char *field = sundog_program_field_name(program, n);
        if (strncmp(field, name, length) == 0 && field[length] == '[')
            return SUNDOG_OK;
    }
    return sundog_program_field_shape(program, name, (int[3]){0});
}

static sundog_status check_plot(const sundog_program *program, const binding_t *plot)
{
    const view_t *view = &plot->view;
    int shape[3];
    sundog_status status = sundog_program_field_shape(program, plot->name, shape);
    if (!status && view->axis != 2 && sundog_program_field_location(program, plot->name) >= 0)
        return message_fail(
            SUNDOG_WRONG_CALL,
            "cannot draw a section of '%s', which lies on a mesh; choose a level with k=N",
            plot->name);
    if (status || (view->index >= -shape[view->axis] && view->index < shape[view->axis]))
        return status;
    char letter = (char)('i' + view->axis);
    return message_fail(SUNDOG_WRONG_CALL,
                        "cannot draw '%s' at %c = %" PRId64 ": it runs from 0 to %d", plot->name,
                        letter, view->index, shape[view->axis] - 1);
}

static sundog_status check_fields(const options_t *options, const sundog_program *program)
{
    sundog_status status = SUNDOG_OK;
    for (int n = 0; n < options->reads.count && !status; n++)
        status = check_field(program, options->reads.items[n].name);
    for (int n = 0; n < options->plots.count && !status; n++)
        status = check_plot(program, &options->plots.items[n]);
    for (const output_request_t *output = options->outputs;
         output < options->outputs + options->output_count; output++)
        for (int n = 0; n < output->options.field_count && !status; n++)
            status = check_field(program, output->fields[n]);
    return status;
}

static sundog_status check_read(const binding_list_t *reads, int number)
{
    const binding_t *read = &reads->items[number];
    if (holds_suboptions(read->text) && access(read->text, F_OK) != 0)
        return refuse_suboptions(&READ, read->text);
    for (int n = 0; n < number; n++)
        if (strcmp(read->name, reads->items[n].name) == 0)
            return message_fail(SUNDOG_WRONG_CALL, "--read fills the field '%s' twice", read->name);
    return SUNDOG_OK;
}

sundog_status outputs_check(const options_t *options, const sundog_program *program)
{
    output_t outputs[2 + options->plots.count + options->records.count + options->output_count];
    int count = list_outputs(options, outputs);
    sundog_status status = SUNDOG_OK;
    for (int n = 0; n < count && !status; n++)
        status = check_name(program, outputs[n].form, outputs[n].path);
    for (int n = 0; n < options->reads.count && !status; n++)
        status = check_read(&options->reads, n);
    if (!status)
        status = check_fields(options, program);
    for (int n = 0; n < count && !status; n++)
        status = check_among_others(options, outputs, n);
    return status;
}
