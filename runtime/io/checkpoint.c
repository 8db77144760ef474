#include "runtime/io/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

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
        snprintf(checksum, sizeof(checksum_t), CHECKSUM_FORMAT, CHECKPOINT_VERSION,
                 (uint64_t)XXH3_64bits_digest(hash));
    XXH3_freeState(hash);
    free(piece);
    return well;
}

bool checkpoint_seal(int descriptor)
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
    return version <= CHECKPOINT_VERSION ||
           fail("'%s' is a checkpoint of version %ld, and Sundog %s reads only version %d",
                file->path, version, sundog_version(), CHECKPOINT_VERSION);
}

static bool checksum_check(const input_file_t *file, const checksum_t found)
{
    checksum_t expected;
    if (!checksum_make(fileno(file->stream), file->length - CHECKSUM_BYTES, expected))
        return fail("cannot read '%s': %s", file->path, strerror(errno));
    return strcmp(found, expected) == 0 ||
           fail("'%s' is damaged: its contents do not match its checksum", file->path);
}

bool checkpoint_number(const input_file_t *file, const char *name, nc_type expected, void *value)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    nc_inq_att(file->netcdf, NC_GLOBAL, name, &type, &length);
    return (type == expected && length == 1 &&
            nc_get_att(file->netcdf, NC_GLOBAL, name, value) == NC_NOERR) ||
           fail("'%s' is damaged: its attribute '%s' cannot be read", file->path, name);
}

int64_t checkpoint_step_at(const char *path)
{
    input_file_t file;
    checksum_t checksum = "";
    long long step = -1;
    failure_t kept = *failure_last();
    bool found = files_open(&file, path) && checksum_read(&file, checksum) &&
                 checksum_check(&file, checksum) && files_parse(&file) &&
                 checkpoint_number(&file, "step", NC_INT64, &step);
    files_close(&file);
    *failure_last() = kept;
    return found ? step : -1;
}

bool checkpoint_open(sundog_context *context, input_file_t *file, const char *path)
{
    checksum_t checksum = "";
    if (!context_agree(context, files_open(file, path) && checksum_find(file, checksum)))
        return false;
    if (!context_all_same(context, XXH3_64bits(checksum, CHECKSUM_BYTES)))
        return fail("the ranks find different checkpoints at '%s'", path);
    return context_agree(context, context->rank > 0 || checksum_check(file, checksum));
}
