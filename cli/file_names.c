#include "cli/file_names.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/messages.h"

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

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool holds_choices(const char *path)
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

static sundog_status refuse_choices(const form_t *form, const char *path)
{
    return message_fail(SUNDOG_WRONG_CALL,
                        "%s would take '%s' for the name of a file; write as in %s", form->option,
                        path, form->example);
}

static sundog_status check_name(const sundog_program *program, const form_t *form, const char *path)
{
    if (!path)
        return SUNDOG_OK;
    if (holds_choices(path) || starts_with_field(program, path))
        return refuse_choices(form, path);
    const char *ending = strrchr(file_name_of(path), '.');
    for (int n = 0; ending && ENDINGS[n]; n++)
        if (strcasecmp(ending, ENDINGS[n]) == 0 && !strstr(form->endings, ENDINGS[n]))
            return message_fail(SUNDOG_WRONG_CALL,
                                "%s writes %s, so its file cannot be called '%s'", form->option,
                                form->formats, path);
    return SUNDOG_OK;
}

sundog_status file_names_check(const options_t *options, const sundog_program *program)
{
    sundog_status status = check_name(program, &WRITE, options->write_path);
    if (!status)
        status = check_name(program, &CHECKPOINT, options->checkpoint_path);
    for (int n = 0; n < options->output_count && !status; n++)
        status = check_name(program, &OUTPUT, options->outputs[n].path);
    for (int n = 0; n < options->plots.count && !status; n++)
        status = check_name(program, &PLOT, options->plots.items[n].text);
    for (int n = 0; n < options->records.count && !status; n++)
        status = check_name(program, &RECORD, options->records.items[n].text);
    for (int n = 0; n < options->reads.count && !status; n++) {
        const char *path = options->reads.items[n].text;
        if (holds_choices(path) && access(path, F_OK) != 0)
            status = refuse_choices(&READ, path);
    }
    return status;
}
