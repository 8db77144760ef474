#include "runtime/io/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/io/files.h"

enum { FORMAT_VERSION = 1, MOST_DIFFERENCES_LISTED = 12 };

typedef struct checkpoint {
    const program_t *program;
    double *scalars; /* by number; only the declared ones are kept */
    long long step;
    input_file_t file;
} checkpoint_t;

static const char *scalar_attribute(arena_t *arena, const scalar_t *scalar)
{
    return arena_format(arena, "scalar_%.*s", NC_MAX_NAME - (int)strlen("scalar_"), scalar->name);
}

/* ---- The checksum ----
 *
 * It is a line of text after the end of the netCDF data. HDF5 has checksums for only some of its
 * bytes, and may crash on damage in the others, so it is given a file only once this one fits. */

#define CHECKSUM_START "\nsundog checkpoint "
#define CHECKSUM_FORMAT CHECKSUM_START "%04d %016" PRIx64 "\n"
enum { CHECKSUM_BYTES = sizeof(CHECKSUM_START) - 1 + 4 + 1 + 16 + 1, PIECE_BYTES = 1 << 20 };

typedef char checksum_t[CHECKSUM_BYTES + 1];

/* The checksum of the first `length` bytes of a file. Sets errno if it fails. */
static bool checksum_make(int descriptor, off_t length, checksum_t checksum)
{
    char *piece = malloc(PIECE_BYTES);
    XXH3_state_t *hash = XXH3_createState();
    bool well = piece && hash && XXH3_64bits_reset(hash) == XXH_OK;
    for (off_t done = 0; done < length && well;) {
        errno = EIO; /* for a file that shrinks meanwhile */
        ssize_t count = pread(descriptor, piece,
                              length - done < PIECE_BYTES ? length - done : PIECE_BYTES, done);
        well = count > 0 && XXH3_64bits_update(hash, piece, count) == XXH_OK;
        done += count;
    }
    if (well)
        snprintf(checksum, sizeof(checksum_t), CHECKSUM_FORMAT, FORMAT_VERSION,
                 (uint64_t)XXH3_64bits_digest(hash));
    XXH3_freeState(hash);
    free(piece);
    return well;
}

static bool checksum_append(int descriptor)
{
    struct stat status;
    checksum_t checksum;
    if (fstat(descriptor, &status) != 0 || !checksum_make(descriptor, status.st_size, checksum))
        return false;
    errno = ENOSPC; /* for a short write */
    return pwrite(descriptor, checksum, CHECKSUM_BYTES, status.st_size) == CHECKSUM_BYTES;
}

static bool explain_lack_of_checksum(input_file_t *file)
{
    if (!files_parse(file))
        return false;
    if (nc_inq_attid(file->netcdf, NC_GLOBAL, "sundog_checkpoint", NULL) == NC_NOERR)
        return fail("'%s' is truncated, damaged or edited: the checksum at its end is missing",
                    file->path);
    return fail("'%s' is a netCDF file, but not a checkpoint", file->path);
}

static bool checksum_read(const input_file_t *file, checksum_t checksum)
{
    off_t start = file->length - CHECKSUM_BYTES;
    return start >= 0 &&
           pread(fileno(file->stream), checksum, CHECKSUM_BYTES, start) == CHECKSUM_BYTES &&
           strncmp(checksum, CHECKSUM_START, strlen(CHECKSUM_START)) == 0;
}

static bool checksum_find(input_file_t *file, checksum_t checksum)
{
    if (!checksum_read(file, checksum))
        return explain_lack_of_checksum(file);
    long version = strtol(checksum + strlen(CHECKSUM_START), NULL, 10);
    return version <= FORMAT_VERSION ||
           fail("'%s' is a checkpoint of version %ld, and Sundog %s reads only version %d",
                file->path, version, sundog_version(), FORMAT_VERSION);
}

static bool checksum_check(const input_file_t *file, const checksum_t found)
{
    checksum_t expected;
    if (!checksum_make(fileno(file->stream), file->length - CHECKSUM_BYTES, expected))
        return fail("cannot read '%s': %s", file->path, strerror(errno));
    return strcmp(found, expected) == 0 ||
           fail("'%s' is damaged: its contents do not match its checksum", file->path);
}

/* ---- Saving ---- */

static void add_attributes(ncfile_t *file, const program_t *program, const double *scalars)
{
    ncfile_number(file, NC_GLOBAL, "sundog_checkpoint", NC_INT, FORMAT_VERSION);
    ncfile_text(file, NC_GLOBAL, "model", ncvar_signature(&file->arena, program));
    for (int n = 0; n < program->scalars.count; n++)
        if (program->scalars.items[n].declared)
            ncfile_number(file, NC_GLOBAL,
                          scalar_attribute(&file->arena, &program->scalars.items[n]), NC_DOUBLE,
                          isnan(scalars[n]) ? NAN : scalars[n]);
}

bool checkpoint_save(sundog_context *context, engine_t *engine, const program_t *program,
                     int64_t step, const char *path)
{
    ncfile_t file = {.path = path};
    double *scalars = ARENA_NEW(&file.arena, double, program->scalars.count);
    for (int n = 0; n < program->scalars.count; n++)
        scalars[n] = engine->functions->get_scalar(engine, n);
    if (context->rank == 0) {
        files_create(&file, NCFILE_TIDY, step);
        add_attributes(&file, program, scalars);
    }
    files_write_fields(&file, context, engine, program, false);
    if (context->rank == 0 && ncfile_close(&file))
        ncfile_check_errno(&file, checksum_append(file.descriptor));
    return context_agree(context, ncfile_finish(&file));
}

/* ---- Is it the same model? ---- */

/* Cuts the next line off a saved signature. The name is NULL at the end. */
static signature_entry_t next_entry(char **rest)
{
    char *line = strsep(rest, "\n"), *colon = line ? strstr(line, ": ") : NULL;
    if (!colon)
        return (signature_entry_t){0};
    *colon = '\0';
    return (signature_entry_t){line, colon + 2};
}

/* Either value is NULL on the side that lacks the entry. */
static void add_difference(text_t *text, const char *name, const char *saved, const char *own)
{
    if (!saved || !own)
        text_add(text, "\n  %s: only in the %s", name, own ? "program" : "checkpoint");
    else if (own[0] == '#')
        text_add(text, "\n  %s: %s has changed", name,
                 strncmp(name, "mesh", strlen("mesh")) == 0 ? "it" : "its text");
    else
        text_add(text, "\n  %s: %s in the checkpoint, but %s in the program", name, saved, own);
}

/* Merges the saved signature with the program's, as both are sorted by name. */
static bool check_model(checkpoint_t *checkpoint, char *lines)
{
    const program_t *program = checkpoint->program;
    text_t differences = {.arena = &checkpoint->file.arena};
    int count = 0, next = 0;
    signature_entry_t saved = next_entry(&lines);
    while (saved.name || next < program->signature.count) {
        signature_entry_t own = next < program->signature.count ? program->signature.items[next]
                                                                : (signature_entry_t){0};
        int order = !saved.name ? 1 : !own.name ? -1 : strcmp(saved.name, own.name);
        if ((order || strcmp(saved.value, own.value) != 0) && count++ < MOST_DIFFERENCES_LISTED)
            add_difference(&differences, order < 0 ? saved.name : own.name,
                           order > 0 ? NULL : saved.value, order < 0 ? NULL : own.value);
        if (order <= 0)
            saved = next_entry(&lines);
        next += order >= 0;
    }
    if (count > MOST_DIFFERENCES_LISTED)
        text_add(&differences, "\n  and %d more", count - MOST_DIFFERENCES_LISTED);
    return !count || fail("'%s' is a checkpoint of another model:%s", checkpoint->file.path,
                          text_string(&differences));
}

/* ---- Restoring ---- */

/* Reads a global attribute that must be one value of this type. */
static bool get_number(const input_file_t *file, const char *name, nc_type expected, void *value)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    nc_inq_att(file->netcdf, NC_GLOBAL, name, &type, &length);
    return (type == expected && length == 1 &&
            nc_get_att(file->netcdf, NC_GLOBAL, name, value) == NC_NOERR) ||
           fail("'%s' is damaged: its attribute '%s' cannot be read", file->path, name);
}

static bool read_attributes(checkpoint_t *checkpoint)
{
    input_file_t *file = &checkpoint->file;
    const program_t *program = checkpoint->program;
    if (!check_model(checkpoint, files_text(&file->arena, file->netcdf, NC_GLOBAL, "model")) ||
        !get_number(file, "step", NC_INT64, &checkpoint->step))
        return false;
    if (checkpoint->step < 0 || checkpoint->step > MOST_STEPS)
        return fail("'%s' is damaged: its step is %lld", file->path, checkpoint->step);
    checkpoint->scalars = ARENA_NEW(&file->arena, double, program->scalars.count);
    for (int n = 0; n < program->scalars.count; n++)
        if (program->scalars.items[n].declared &&
            !get_number(file, scalar_attribute(&file->arena, &program->scalars.items[n]), NC_DOUBLE,
                        &checkpoint->scalars[n]))
            return false;
    return true;
}

/* Collective. All ranks must find the same checksum, and rank 0 verifies it. */
static bool accept_file(sundog_context *context, checkpoint_t *checkpoint, const char *path)
{
    input_file_t *file = &checkpoint->file;
    checksum_t checksum = "";
    if (!context_agree(context, files_open(file, path) && checksum_find(file, checksum)))
        return false;
    if (!context_all_same(context, XXH3_64bits(checksum, CHECKSUM_BYTES)))
        return fail("the ranks find different checkpoints at '%s'", path);
    file->exact = true;
    return context_agree(context, context->rank > 0 || checksum_check(file, checksum)) &&
           context_agree(context, files_parse(file) && read_attributes(checkpoint));
}

int64_t checkpoint_step_at(const char *path)
{
    input_file_t file;
    checksum_t checksum = "";
    long long step = -1;
    failure_t kept = *failure_last();
    bool found = files_open(&file, path) && checksum_read(&file, checksum) &&
                 checksum_check(&file, checksum) && files_parse(&file) &&
                 get_number(&file, "step", NC_INT64, &step);
    files_close(&file);
    *failure_last() = kept;
    return found ? step : -1;
}

static bool restore_state(checkpoint_t *checkpoint, engine_t *engine)
{
    const program_t *program = checkpoint->program;
    for (int n = 0; n < program->scalars.count; n++)
        if (program->scalars.items[n].declared)
            engine->functions->set_scalar(engine, n, checkpoint->scalars[n]);
    bool well = true;
    ncvar_list_t all = ncvar_all(&checkpoint->file.arena, program);
    FOR_EACH (stored, all) {
        well = well && files_read(&checkpoint->file, engine, stored);
        files_note_change(engine, stored);
    }
    return well;
}

bool checkpoint_restore(sundog_context *context, engine_t *engine, const program_t *program,
                        const char *path, int64_t *step)
{
    checkpoint_t checkpoint = {.program = program};
    bool well = accept_file(context, &checkpoint, path);
    if (well) {
        *step = checkpoint.step;
        well = context_agree(context, restore_state(&checkpoint, engine));
    }
    files_close(&checkpoint.file);
    return well;
}
