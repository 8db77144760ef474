/* Opening a netCDF file to read it, and refusing one that is truncated. */
#include "runtime/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/cf/groups.h"
#include "runtime/io/codec.h"

/* ---- Truncation ----
 *
 * netCDF gives zeros for what lies past the end of a classic file (CDF-1, -2 or -5), and does not
 * tell where variables start. So the header is parsed here, to find the length that it promises.
 * Lengths are doubles, which a damaged header cannot overflow. */

typedef struct header {
    FILE *file;
    double length;                /* of the file */
    int count_bytes, start_bytes; /* the sizes of a count and of a variable's offset */
    bool overrun;                 /* the header itself goes past the end */
} header_t;

static double header_number(header_t *header, int bytes)
{
    double number = 0;
    for (int n = 0; n < bytes && !header->overrun; n++) {
        int byte = getc(header->file);
        header->overrun = byte == EOF;
        number = 256 * number + byte;
    }
    return header->overrun ? 0 : number;
}

/* A count of things that each take a byte or more, so it cannot exceed the file's length. */
static int64_t header_count(header_t *header)
{
    double count = header_number(header, header->count_bytes);
    header->overrun |= count > header->length;
    return header->overrun ? 0 : (int64_t)count;
}

static int64_t header_list(header_t *header)
{
    header_number(header, 4); /* the tag */
    return header_count(header);
}

static int header_type_size(header_t *header)
{
    static const int sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8}; /* by nc_type */
    double type = header_number(header, 4);
    return type < COUNT_OF(sizes) ? sizes[(int)type] : 0;
}

static double padded(double bytes)
{
    return 4 * ceil(bytes / 4);
}

/* Skips a name, or the values of an attribute. */
static void header_skip(header_t *header, int item_bytes)
{
    double bytes = padded((double)header_count(header) * item_bytes);
    header->overrun |= fseeko(header->file, (off_t)bytes, SEEK_CUR) != 0;
}

static void header_skip_attributes(header_t *header)
{
    for (int64_t left = header_list(header); left > 0 && !header->overrun; left--) {
        header_skip(header, 1);
        header_skip(header, header_type_size(header));
    }
}

/* Where the last value ends. The header has been read as far as its magic number. */
static double header_promised_length(header_t *header, arena_t *arena)
{
    double records = header_number(header, header->count_bytes);
    LIST(double) dimensions = {0};
    for (int64_t left = header_list(header); left > 0 && !header->overrun; left--) {
        header_skip(header, 1);
        LIST_PUSH(arena, dimensions, header_number(header, header->count_bytes));
    }
    header_skip_attributes(header);

    double fixed_end = 0, first_record_end = 0, record_bytes = 0;
    for (int64_t left = header_list(header); left > 0 && !header->overrun; left--) {
        header_skip(header, 1);
        double bytes = 1;
        bool in_records = false;
        for (int64_t rank = header_count(header); rank > 0 && !header->overrun; rank--) {
            uint64_t id = header_count(header);
            bool known = dimensions.items && id < (uint64_t)dimensions.count;
            double length = known ? dimensions.items[id] : 1;
            in_records |= length == 0;
            bytes *= fmax(length, 1);
        }
        header_skip_attributes(header);
        bytes *= header_type_size(header);
        header_number(header, header->count_bytes); /* the size again, but capped */
        double end = header_number(header, header->start_bytes) + bytes;
        if (in_records) {
            first_record_end = fmax(first_record_end, end);
            /* The format pads the variables in a record, unless there is only one. */
            record_bytes = record_bytes > 0 ? padded(record_bytes) + padded(bytes) : bytes;
        } else {
            fixed_end = fmax(fixed_end, end);
        }
    }
    return fmax(fixed_end, records > 0 ? first_record_end + (records - 1) * record_bytes : 0);
}

static bool check_whole(input_file_t *file)
{
    char magic[4];
    if (fread(magic, 1, 4, file->stream) != 4 || memcmp(magic, "CDF", 3) != 0 ||
        (magic[3] != 1 && magic[3] != 2 && magic[3] != 5))
        return true;
    header_t header = {.file = file->stream,
                       .length = (double)file->length,
                       .count_bytes = magic[3] == 5 ? 8 : 4,
                       .start_bytes = magic[3] == 1 ? 4 : 8};
    double promised = header_promised_length(&header, &file->arena);
    if (header.overrun)
        return fail("'%s' is truncated or damaged: it ends inside its header", file->path);
    if (promised > header.length)
        return fail("'%s' is truncated: it has %.0f bytes, but its header promises %.0f",
                    file->path, header.length, promised);
    return true;
}

/* ---- The file ---- */

bool files_open(input_file_t *file, const char *path)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    *file = (input_file_t){
        .path = path, .stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb"), .netcdf = -1};
    if (!file->stream) {
        fail("cannot read '%s': %s", path, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return fail("cannot read '%s': it is not a regular file", path);
    file->length = status.st_size;
    return file->length > 0 || fail("'%s' is not a netCDF file: it is empty", path);
}

/* HDF5 would test this itself, but then also fail on a file system that has no locks. The lock
 * lasts until the file is closed. */
static bool is_at_rest(const input_file_t *file)
{
    if (!getenv("HDF5_USE_FILE_LOCKING") && flock(fileno(file->stream), LOCK_SH | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK)
        return fail("cannot read '%s': another program is writing it", file->path);
    return true;
}

bool files_parse(input_file_t *file)
{
    if (!is_at_rest(file) || !check_whole(file))
        return false;
    netcdf_lock();
    int netcdf = -1;
    int status = nc_open(descriptor_path(fileno(file->stream)), NC_NOWRITE, &netcdf);
    if (status != NC_NOERR)
        netcdf_unlock();
    if (status == NC_ENOTNC)
        return fail("'%s' is not a netCDF file", file->path);
    if (status == NC_EHDFERR)
        return fail("'%s' is truncated or damaged, or another program is writing it (%s)",
                    file->path, nc_strerror(status));
    if (status != NC_NOERR)
        return fail("cannot read '%s' as netCDF: %s", file->path, nc_strerror(status));
    file->netcdf = netcdf;
    codec_register();
    return true;
}

void files_close(input_file_t *file)
{
    if (file->netcdf >= 0) {
        nc_close(file->netcdf);
        netcdf_unlock();
    }
    if (file->stream)
        fclose(file->stream);
    arena_free(&file->arena);
    *file = (input_file_t){.path = file->path, .netcdf = -1};
}

char *files_text(arena_t *arena, int netcdf, int variable, const char *attribute)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    nc_inq_att(netcdf, variable, attribute, &type, &length);
    char *text = ARENA_NEW(arena, char, type == NC_CHAR ? length + 1 : 1), *string = NULL;
    if (type == NC_CHAR)
        nc_get_att_text(netcdf, variable, attribute, text);
    if (type == NC_STRING && length == 1 &&
        nc_get_att_string(netcdf, variable, attribute, &string) == NC_NOERR) {
        text = arena_format(arena, "%s", string ? string : "");
        nc_free_string(1, &string);
    }
    return text;
}

static bool find_dimension(input_file_t *file, const char *dimension, size_t *length)
{
    enum { MOST_LISTED = 60 };
    cf_place_t place;
    if (cf_find_dimension(file->netcdf, dimension, &place) &&
        !nc_inq_dimlen(place.group, place.id, length))
        return true;
    text_t names = {.arena = &file->arena};
    char name[NC_MAX_NAME + 1];
    for (int n = 0; n < MOST_LISTED && !nc_inq_dim(file->netcdf, n, name, length); n++)
        text_add(&names, "%s%s = %zu", n ? ", " : "", name, *length);
    return fail("'%s' has no dimension '%s'; it has %s", file->path, dimension,
                names.length ? text_string(&names) : "none");
}

bool files_dimension_length(const char *path, const char *dimension, size_t *length)
{
    input_file_t file;
    bool found =
        files_open(&file, path) && files_parse(&file) && find_dimension(&file, dimension, length);
    files_close(&file);
    return found;
}
