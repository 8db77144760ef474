#include "runtime/io/claims.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/checkpoint.h"
#include "runtime/io/files.h"
#include "support/lock_file.h"

#define WAY_ON "; name another file, or give --allow overwrite"

/* Each has an arena of its own, as a host model may write any number of files. */
typedef struct claim {
    arena_t arena;
    const char *path; /* resolved */
    sundog_file_use use;
    lock_file_t lock;
    bool announced, in_use;
    struct claim *next;
} claim_t;

/* Resolved paths still differ for hard links, and for a folder that is mounted twice. */
static bool same_file(const char *first, const char *second)
{
    struct stat a, b;
    return strcmp(first, second) == 0 || (stat(first, &a) == 0 && stat(second, &b) == 0 &&
                                          a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

void claims_note_input(claims_t *claims, const char *path)
{
    arena_t scratch = {0};
    const char *resolved = claims->context->rank == 0 ? path_resolve(&scratch, path) : NULL;
    FOR_EACH (input, claims->inputs)
        if (resolved && strcmp(*input, resolved) == 0)
            resolved = NULL;
    if (resolved)
        LIST_PUSH(&claims->arena, claims->inputs, arena_format(&claims->arena, "%s", resolved));
    arena_free(&scratch);
}

/* ---- What a file may replace ---- */

static bool is_source(const claims_t *claims, const char *path)
{
    FOR_EACH (source, claims->program->files)
        if (same_file(path, *source))
            return true;
    return false;
}

static bool is_input(const claims_t *claims, const char *path)
{
    FOR_EACH (input, claims->inputs)
        if (same_file(path, *input))
            return true;
    return false;
}

/* The words of the attributes by which variables may refer to others, each between blanks. */
static const char *attribute_words(arena_t *arena, int netcdf, int variable_count)
{
    text_t words = {.arena = arena};
    char name[NC_MAX_NAME + 1];
    for (int variable = 0; variable < variable_count; variable++)
        for (int n = 0; nc_inq_attname(netcdf, variable, n, name) == NC_NOERR; n++)
            if (strcmp(name, "long_name") != 0 && strcmp(name, "standard_name") != 0)
                text_add(&words, " %s ", files_text(arena, netcdf, variable, name));
    return text_string(&words);
}

/* A new state has a variable again if it is a field of the same size, or only describes others. */
static bool is_renewed(input_file_t *file, int variable, const program_t *program,
                       const char *references)
{
    char name[NC_MAX_NAME + 1] = "";
    int rank = 0, dimensions[NC_MAX_VAR_DIMS];
    size_t count = 1, length = 0;
    nc_inq_var(file->netcdf, variable, name, NULL, &rank, dimensions, NULL);
    for (int n = 0; n < rank && !nc_inq_dimlen(file->netcdf, dimensions[n], &length); n++)
        count *= length;
    ncvar_t field;
    if (ncvar_find(program, name, &field))
        return count == (size_t)field.count * (size_t)region_count(field.whole);
    return nc_inq_dimid(file->netcdf, name, NULL) == NC_NOERR ||
           strstr(references, arena_format(&file->arena, " %s ", name)) ||
           nc_inq_attid(file->netcdf, variable, "cf_role", NULL) == NC_NOERR;
}

/* Whether --write made the file, and will make all of it again. One run hands its state to the next
 * in this way, and so replaces its input on purpose. */
static bool is_earlier_state(const program_t *program, const char *path)
{
    input_file_t file;
    int count = 0;
    bool is_state = files_open(&file, path) && files_parse(&file) &&
                    nc_inq_attid(file.netcdf, NC_GLOBAL, "sundog_version", NULL) == NC_NOERR &&
                    nc_inq_attid(file.netcdf, NC_GLOBAL, "sundog_checkpoint", NULL) != NC_NOERR &&
                    nc_inq_nvars(file.netcdf, &count) == NC_NOERR;
    const char *references = attribute_words(&file.arena, file.netcdf, count);
    for (int variable = 0; variable < count && is_state; variable++)
        is_state = is_renewed(&file, variable, program, references);
    files_close(&file);
    return is_state;
}

/* Whether a checkpoint may replace another depends on their steps; see checkpoint.h. */
static bool loses_nothing(const claims_t *claims, const claim_t *claim, const char *name)
{
    bool source = is_source(claims, claim->path), input = is_input(claims, claim->path);
    bool is_state = claim->use == SUNDOG_FILE_STATE;
    if (access(claim->path, F_OK) != 0)
        return true;
    if ((source || input) && is_state && is_earlier_state(claims->program, claim->path))
        return true;
    if (source)
        return fail_call("the output '%s' would replace the program, or a file that it is made "
                         "from; name another file",
                         name);
    if (claims->overwrite)
        return true;
    if (input)
        return fail_call("the output '%s' would replace an input%s" WAY_ON, name,
                         is_state ? " that holds more than an earlier final state of these fields"
                                  : "");
    return claim->use == SUNDOG_FILE_CHECKPOINT || checkpoint_step_at(claim->path) < 0 ||
           fail_call("the output '%s' would replace the checkpoint of that name" WAY_ON, name);
}

/* ---- Claiming, on rank 0 ---- */

static void release(claim_t *claim)
{
    lock_file_release(&claim->lock);
    arena_t arena = claim->arena;
    arena_free(&arena);
}

static claim_t *find(const claims_t *claims, const char *path)
{
    claim_t *claim = claims->first;
    while (claim && !same_file(claim->path, path))
        claim = claim->next;
    return claim;
}

static bool take(claims_t *claims, const char *name, sundog_file_use use, bool announces)
{
    arena_t arena = {0};
    claim_t *claim = ARENA_NEW(&arena, claim_t, 1);
    *claim = (claim_t){.arena = arena, .use = use, .announced = announces, .next = claims->first};
    claim->path = path_to_write(&claim->arena, name);
    claim_t *old = claim->path ? find(claims, claim->path) : NULL;
    if (!claim->path || old || !loses_nothing(claims, claim, name) ||
        !lock_file_take(&claim->lock, &claim->arena, claim->path, name)) {
        release(claim);
        if (!old)
            return false;
        if (announces || old->in_use || old->use != use)
            return fail_call("two outputs would be written to '%s'", name);
        claim = old;
    } else {
        claims->first = claim;
    }
    claim->in_use = !announces;
    claims->latest = claim;
    return true;
}

/* ---- On all ranks ---- */

bool claims_announce(claims_t *claims, const char *path, sundog_file_use use)
{
    return context_agree(claims->context,
                         claims->context->rank > 0 || take(claims, path, use, true));
}

bool claims_begin(claims_t *claims, const char *path, sundog_file_use use)
{
    return context_agree(claims->context,
                         claims->context->rank > 0 || take(claims, path, use, false));
}

void claims_withdraw(claims_t *claims)
{
    claim_t *claim = claims->first;
    if (!claim)
        return;
    claims->first = claim->next;
    claims->latest = NULL;
    release(claim);
}

void claims_end(claims_t *claims)
{
    if (claims->latest && claims->latest->announced)
        claims->latest->in_use = false;
    else
        claims_withdraw(claims);
}

void claims_keep(claims_t *claims)
{
    if (claims->latest)
        claims->latest->announced = true;
    claims_end(claims);
}

void claims_free(claims_t *claims)
{
    while (claims->first)
        claims_withdraw(claims);
    arena_free(&claims->arena);
}
