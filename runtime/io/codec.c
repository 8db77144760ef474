#include "runtime/io/codec.h"

#include <hdf5.h>
#include <math.h>
#include <netcdf_filter.h>
#include <string.h>
#include <zfp.h>
#include <zlib.h>

enum { CHUNK_POINTS = 1 << 19, ZFP_BLOCK = 4 };

/* H5Z-ZFP's registered number. Its parameters are a word of versions, here ZFP 1.0.0, codec 5 and
 * filter 1.1.0, and then ZFP's own header. */
enum { FILTER_ZFP = 32013, ZFP_VERSIONS = 0x10005110 };

static int64_t chunk_points(const codec_t *codec)
{
    return (int64_t)codec->shape[AXIS_I] * codec->shape[AXIS_J] * codec->shape[AXIS_K];
}

size_t codec_chunk_bytes(const codec_t *codec)
{
    return (size_t)chunk_points(codec) * (size_t)type_size(codec->type);
}

/* ---- ZFP ---- */

typedef struct zfp_setting {
    zfp_stream *stream;
    zfp_field *field;
} zfp_setting_t;

static zfp_setting_t setting_open(void)
{
    return (zfp_setting_t){zfp_stream_open(NULL), zfp_field_alloc()};
}

static void setting_use(zfp_setting_t setting, void *bytes, size_t count)
{
    stream_close(zfp_stream_bit_stream(setting.stream));
    zfp_stream_set_bit_stream(setting.stream, stream_open(bytes, count));
}

static void setting_close(zfp_setting_t setting)
{
    stream_close(zfp_stream_bit_stream(setting.stream));
    zfp_stream_close(setting.stream);
    zfp_field_free(setting.field);
}

static bool setting_read(zfp_setting_t setting, const unsigned *parameters, size_t count)
{
    uint64_t header[ZFP_PARAMETERS] = {0};
    if (count < 2 || count > ZFP_PARAMETERS)
        return false;
    memcpy(header, parameters + 1, (count - 1) * sizeof(unsigned));
    setting_use(setting, header, sizeof(header));
    return zfp_read_header(setting.stream, setting.field, ZFP_HEADER_FULL);
}

/* Sets the filter's parameters, or leaves none if ZFP cannot take the chunk's shape. */
static void choose_parameters(codec_t *codec)
{
    size_t sizes[AXIS_COUNT] = {0};
    for (int axis = 0, count = 0; axis < AXIS_COUNT; axis++)
        if (codec->shape[axis] > 1)
            sizes[count++] = (size_t)codec->shape[axis];
    if (!sizes[0])
        return;
    zfp_setting_t setting = setting_open();
    zfp_field_set_type(setting.field, codec->type == SUNDOG_F64 ? zfp_type_double : zfp_type_float);
    zfp_field_set_size_3d(setting.field, sizes[0], sizes[1], sizes[2]);
    zfp_stream_set_accuracy(setting.stream, codec->error);
    uint64_t header[ZFP_PARAMETERS] = {0};
    setting_use(setting, header, sizeof(header));
    size_t bits = zfp_write_header(setting.stream, setting.field, ZFP_HEADER_FULL);
    zfp_stream_flush(setting.stream);
    setting_close(setting);
    codec->parameter_count = bits ? 1 + (int)(bits + 31) / 32 : 0;
    codec->parameters[0] = ZFP_VERSIONS;
    memcpy(codec->parameters + 1, header, sizeof(codec->parameters) - sizeof(unsigned));
}

static size_t zfp_room(const codec_t *codec)
{
    zfp_setting_t setting = setting_open();
    size_t bytes = setting_read(setting, codec->parameters, (size_t)codec->parameter_count)
                       ? zfp_stream_maximum_size(setting.stream, setting.field)
                       : 0;
    setting_close(setting);
    return bytes;
}

/* Whether two chunks are finite, and nowhere further apart than the bound. */
static bool within_bound(const codec_t *codec, const void *first, const void *second)
{
    for (int64_t n = 0, count = chunk_points(codec); n < count; n++)
        if (!(fabs(element_load(codec->type, first, n) - element_load(codec->type, second, n)) <=
              codec->error))
            return false;
    return true;
}

/* The number of bytes, or 0 if they would not give the values back within the bound. */
static size_t encode_zfp(const codec_t *codec, void *chunk, void *scratch, void *bytes)
{
    zfp_setting_t setting = setting_open();
    size_t count = 0;
    if (within_bound(codec, chunk, chunk) &&
        setting_read(setting, codec->parameters, (size_t)codec->parameter_count)) {
        setting_use(setting, bytes, zfp_room(codec));
        zfp_field_set_pointer(setting.field, chunk);
        count = zfp_compress(setting.stream, setting.field);
        zfp_stream_rewind(setting.stream);
        zfp_field_set_pointer(setting.field, scratch);
        if (!zfp_decompress(setting.stream, setting.field) || !within_bound(codec, chunk, scratch))
            count = 0;
    }
    setting_close(setting);
    return count;
}

/* HDF5's filter, which only decodes. ZFP does not look for the end of its input, so that is padded
 * to the most that it can read. */
static size_t decode_zfp(unsigned flags, size_t parameter_count, const unsigned parameters[],
                         size_t byte_count, size_t *room, void **buffer)
{
    zfp_setting_t setting = setting_open();
    size_t size = 0;
    if (flags & H5Z_FLAG_REVERSE && setting_read(setting, parameters, parameter_count)) {
        size_t padded = byte_count + zfp_stream_maximum_size(setting.stream, setting.field);
        size = zfp_field_size(setting.field, NULL) * zfp_type_size(zfp_field_type(setting.field));
        void *bytes = H5allocate_memory(padded, true), *values = H5allocate_memory(size, false);
        if (bytes)
            setting_use(setting, memcpy(bytes, *buffer, byte_count), padded);
        zfp_field_set_pointer(setting.field, values);
        if (bytes && values && zfp_decompress(setting.stream, setting.field)) {
            H5free_memory(*buffer);
            *buffer = values;
            *room = size;
        } else {
            H5free_memory(values);
            size = 0;
        }
        H5free_memory(bytes);
    }
    setting_close(setting);
    return size;
}

void codec_register(void)
{
    static const H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                                        .id = FILTER_ZFP,
                                        .encoder_present = true,
                                        .decoder_present = true,
                                        .name = "ZFP",
                                        .filter = decode_zfp};
    H5Zregister(&filter);
}

/* ---- Deflation ---- */

/* Multiples of a power of two end in zero bits, which deflate well. */
static void round_chunk(const codec_t *codec, void *chunk)
{
    double quantum = ldexp(2, ilogb(codec->error));
    for (int64_t n = 0, count = chunk_points(codec); n < count; n++) {
        double value = element_load(codec->type, chunk, n);
        double rounded = type_round(codec->type, rint(value / quantum) * quantum);
        if (fabs(rounded - value) <= codec->error)
            element_store(codec->type, chunk, n, rounded);
    }
}

static void *shuffle(const codec_t *codec, const unsigned char *chunk, unsigned char *shuffled)
{
    int64_t count = chunk_points(codec), size = type_size(codec->type);
    for (int64_t byte = 0; byte < size; byte++)
        for (int64_t n = 0; n < count; n++)
            shuffled[byte * count + n] = chunk[n * size + byte];
    return shuffled;
}

size_t codec_room(const codec_t *codec)
{
    size_t deflated = compressBound(codec_chunk_bytes(codec)), zfp = zfp_room(codec);
    return sizeof(encoded_t) + ((deflated > zfp ? deflated : zfp) + 7) / 8 * 8;
}

size_t codec_encode(const codec_t *codec, void *chunk, void *scratch, encoded_t *result)
{
    enum { SKIP_FIRST = 1, SKIP_SECOND = 2 };
    bool lossy = codec->filters[0] == FILTER_ZFP;
    uLongf size = codec_chunk_bytes(codec);
    uLongf count = lossy ? encode_zfp(codec, chunk, scratch, result->bytes) : 0;
    result->skipped = !lossy ? 0 : count ? SKIP_SECOND : SKIP_FIRST;
    if (count)
        return sizeof(encoded_t) + count;
    if (codec->error > 0)
        round_chunk(codec, chunk);
    count = compressBound(size);
    if (compress2(result->bytes, &count, lossy ? chunk : shuffle(codec, chunk, scratch), size,
                  codec->level) != Z_OK) {
        result->skipped = SKIP_FIRST | SKIP_SECOND;
        memcpy(result->bytes, chunk, count = size);
    }
    return sizeof(encoded_t) + count;
}

/* ---- Choosing ---- */

/* Cuts an axis into the fewest equal parts of at most `most` points. */
static int even_part(int size, int most)
{
    int parts = (size - 1) / max_int(most, 1) + 1;
    return (size - 1) / parts + 1;
}

codec_t codec_make(const ncvar_t *stored, int level, double error)
{
    codec_t codec = {.type = stored->type,
                     .level = level ? level : error > 0,
                     .error = stored->type == SUNDOG_I32 ? 0 : error};
    /* A chunk is contiguous in the field, unless it must be as thick as ZFP's blocks. */
    int left = CHUNK_POINTS;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int kept = 1;
        for (int slower = axis + 1; slower < AXIS_COUNT && codec.error > 0; slower++)
            kept *= min_int(range_count(stored->whole.along[slower]), ZFP_BLOCK);
        codec.shape[axis] = even_part(range_count(stored->whole.along[axis]), left / kept);
        left /= codec.shape[axis];
    }
    codec.lengths[codec.rank++] = 1;
    for (int n = 0; n < stored->dimension_count; n++) {
        int axis = stored->dimensions[n].axis;
        codec.lengths[codec.rank++] = axis < AXIS_COUNT ? (size_t)codec.shape[axis] : 1;
    }
    if (codec.error > 0)
        choose_parameters(&codec);
    if (codec.level) {
        codec.filters[codec.filter_count++] =
            codec.parameter_count ? FILTER_ZFP : H5Z_FILTER_SHUFFLE;
        codec.filters[codec.filter_count++] = H5Z_FILTER_DEFLATE;
    }
    return codec;
}

void codec_define(const codec_t *codec, ncfile_t *file, int variable)
{
    bool lossy = codec->filters[0] == FILTER_ZFP;
    ncfile_check(file, nc_def_var_chunking(file->netcdf, variable, NC_CHUNKED, codec->lengths));
    if (lossy)
        ncfile_check(file, nc_def_var_filter(file->netcdf, variable, FILTER_ZFP,
                                             (size_t)codec->parameter_count, codec->parameters));
    if (codec->level)
        ncfile_check(file, nc_def_var_deflate(file->netcdf, variable, !lossy, true, codec->level));
    if (codec->error > 0)
        ncfile_number(file, variable, "absolute_error_bound", NC_DOUBLE, codec->error);
}
