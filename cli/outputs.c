#include "cli/outputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/messages.h"

/* ---- Names that hold mistyped suboptions, or promise the wrong format ---- */

/* An option that names a file: the formats that it writes, their endings, and a correct use. */
typedef struct form {
    const char *option, *formats, *endings, *example;
    sundog_file_use use;
} form_t;

static const form_t READ = {"--read", NULL, NULL, "--read t=in.nc:temp,time=3,level=0",
                            SUNDOG_FILE_INPUT};
static const form_t OUTPUT = {"--output", "netCDF", ".nc", "--output out.nc:u,v,every=100",
                              SUNDOG_FILE_OUTPUT};
static const form_t WRITE = {"--write", "netCDF", ".nc", "--write out.nc, or --output out.nc:u,v",
                             SUNDOG_FILE_STATE};
static const form_t PLOT = {"--plot", "PNG", ".png", "--plot u=u.png:k=3,every=100",
                            SUNDOG_FILE_OTHER};
static const form_t RECORD = {"--record", "netCDF or CSV", ".nc.csv", "--record gauges=gauges.csv",
                              SUNDOG_FILE_SERIES};
static const form_t CHECKPOINT = {"--checkpoint", "netCDF", ".nc",
                                  "--checkpoint state.nc --checkpoint-every 100",
                                  SUNDOG_FILE_CHECKPOINT};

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

/* ---- The files of a run ---- */

typedef struct output {
    const form_t *form;
    const char *path;
    const sundog_output_options *options; /* of --output */
} output_t;

static int most_outputs(const options_t *options)
{
    return 2 + options->plots.count + options->records.count + options->output_count;
}

/* Lists every file that a run writes, and returns their number. */
static int list_outputs(const options_t *options, output_t *outputs)
{
    int count = 0;
    if (options->checkpoint_path)
        outputs[count++] = (output_t){&CHECKPOINT, options->checkpoint_path, NULL};
    if (options->write_path)
        outputs[count++] = (output_t){&WRITE, options->write_path, NULL};
    for (int n = 0; n < options->plots.count; n++)
        outputs[count++] = (output_t){&PLOT, options->plots.items[n].text, NULL};
    for (int n = 0; n < options->records.count; n++)
        outputs[count++] = (output_t){&RECORD, options->records.items[n].text, NULL};
    for (const output_request_t *output = options->outputs;
         output < options->outputs + options->output_count; output++)
        outputs[count++] = (output_t){&OUTPUT, output->path, &output->options};
    return count;
}

static sundog_status claim_inputs(sundog_run *run, const binding_list_t *list)
{
    sundog_status status = SUNDOG_OK;
    for (int n = 0; n < list->count && !status; n++)
        if (list->items[n].variable)
            status = sundog_run_claim(run, list->items[n].text, SUNDOG_FILE_INPUT, NULL);
    return status;
}

sundog_status outputs_claim(const options_t *options, sundog_run *run)
{
    output_t outputs[most_outputs(options)];
    int count = list_outputs(options, outputs);
    sundog_status status = claim_inputs(run, &options->reads);
    if (!status)
        status = claim_inputs(run, &options->settings);
    for (const output_t *output = outputs; output < outputs + count && !status; output++)
        status = sundog_run_claim(run, output->path, output->form->use, output->options);
    return status;
}

/* ---- Frames, which have a step in their names ---- */

void outputs_name_frame(char frame[PATH_MAX], const char *path, int64_t step)
{
    const char *dot = strrchr(file_name_of(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    snprintf(frame, PATH_MAX, "%.*s-%08" PRId64 "%s", stem, path, step, path + stem);
}

/* The path of the folder of a file, without links; or "". */
static void find_folder(char result[PATH_MAX], const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%.*s.", (int)(file_name_of(path) - path), path);
    if (!realpath(folder, result))
        result[0] = '\0';
}

static bool is_frame(const binding_t *plot, const char *path)
{
    const char *dash = strrchr(file_name_of(path), '-');
    char frame[PATH_MAX], first[PATH_MAX], second[PATH_MAX];
    int64_t step = dash ? strtoll(dash + 1, NULL, 10) : -1;
    if (!plot->view.every || step < 0 || step % plot->view.every)
        return false;
    outputs_name_frame(frame, plot->text, step);
    find_folder(first, frame);
    find_folder(second, path);
    return strcmp(file_name_of(frame), file_name_of(path)) == 0 && strcmp(first, second) == 0;
}

static sundog_status check_frames(const binding_list_t *plots, const char *path)
{
    for (int n = 0; n < plots->count; n++)
        if (is_frame(&plots->items[n], path))
            return message_fail(SUNDOG_WRONG_CALL, "a frame of '%s' would replace '%s'",
                                plots->items[n].text, path);
    return SUNDOG_OK;
}

/* ---- All the checks ---- */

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
    output_t outputs[most_outputs(options)];
    int count = list_outputs(options, outputs);
    sundog_status status = SUNDOG_OK;
    for (int n = 0; n < count && !status; n++)
        status = check_name(program, outputs[n].form, outputs[n].path);
    for (int n = 0; n < options->reads.count && !status; n++)
        status = check_read(&options->reads, n);
    for (int n = 0; n < options->plots.count && !status; n++)
        status = check_plot(program, &options->plots.items[n]);
    for (int n = 0; n < count && !status; n++)
        status = check_frames(&options->plots, outputs[n].path);
    for (int n = 0; n < options->reads.count && !status; n++)
        status = check_frames(&options->plots, options->reads.items[n].text);
    return status;
}
