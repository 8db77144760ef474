#include "runtime/io/output/survey.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/hdf5/library.h"

/* These two hold the netCDF lock between them. */
static hid_t open_file(const hdf5_file_t *file)
{
    netcdf_lock();
    return hdf5_open(descriptor_path(file->descriptor));
}

static void close_file(hid_t file)
{
    H5Fclose(file);
    netcdf_unlock();
}

static const char *dataset_name(const stream_t *stream, int number)
{
    int stamps = stream->stamps.count;
    return number < stamps ? stream->stamps.items[number].name
                           : stream->variables.items[number - stamps].stored.name;
}

static int shape_of(hid_t dataset, hsize_t shape[H5S_MAX_RANK])
{
    hid_t space = H5Dget_space(dataset);
    shape[0] = 0;
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    return rank;
}

/* ---- How datasets are stored ---- */

static bool has_type(hid_t dataset, nc_type wanted)
{
    hid_t expected = wanted == NC_DOUBLE  ? H5T_NATIVE_DOUBLE
                     : wanted == NC_FLOAT ? H5T_NATIVE_FLOAT
                     : wanted == NC_INT   ? H5T_NATIVE_INT32
                                          : H5T_NATIVE_INT64;
    hid_t type = H5Dget_type(dataset);
    bool same = H5Tequal(type, expected) > 0;
    H5Tclose(type);
    return same;
}

/* A length of 0 stands for any. */
static bool has_chunks(hid_t dataset, const codec_t *codec)
{
    hid_t properties = H5Dget_create_plist(dataset);
    hsize_t found[H5S_MAX_RANK];
    bool same = H5Pget_chunk(properties, H5S_MAX_RANK, found) == codec->rank &&
                H5Pget_nfilters(properties) == codec->filter_count;
    for (int n = 0; n < codec->rank && same; n++)
        same = !codec->lengths[n] || found[n] == codec->lengths[n];
    for (int n = 0; n < codec->filter_count && same; n++)
        same = H5Pget_filter2(properties, (unsigned)n, NULL, NULL, NULL, 0, NULL, NULL) ==
               codec->filters[n];
    H5Pclose(properties);
    return same;
}

/* A tool that copies a file keeps its attributes, but may cut out a region, or change its types,
 * its chunks or its compression. */
static bool is_as_expected(const stream_t *stream, int number, hid_t dataset)
{
    if (number < stream->stamps.count) {
        const stamp_t *stamp = &stream->stamps.items[number];
        return has_chunks(dataset, &(codec_t){.rank = stamp->width, .lengths = {0, 2}}) &&
               has_type(dataset, stamp->type);
    }
    const variable_t *variable = &stream->variables.items[number - stream->stamps.count];
    hsize_t shape[H5S_MAX_RANK];
    bool same = shape_of(dataset, shape) == 1 + variable->stored.dimension_count;
    for (int n = 0; n < variable->stored.dimension_count && same; n++)
        same = shape[1 + n] == (hsize_t)variable->stored.dimensions[n].size;
    return same && has_type(dataset, ncvar_type(&variable->stored)) &&
           has_chunks(dataset, &variable->codec);
}

bool survey_datasets(const stream_t *stream, const hdf5_file_t *file, uint64_t *headers)
{
    hid_t opened = open_file(file);
    bool same = true;
    for (int n = 0; n < survey_dataset_count(stream) && same; n++) {
        hid_t dataset = hdf5_open_variable(opened, dataset_name(stream, n));
        same = is_as_expected(stream, n, dataset) && hdf5_find_header(dataset, &headers[n]);
        H5Dclose(dataset);
    }
    close_file(opened);
    return same || hdf5_refuse(file);
}

/* ---- Records ---- */

/* Of a pair of bounds, it reads the later. */
static bool read_stamp(hid_t dataset, hid_t type, hsize_t record, void *value)
{
    const hsize_t start[] = {record, 1}, one[] = {1, 1};
    hid_t space = H5Dget_space(dataset), memory = H5Screate(H5S_SCALAR);
    bool well = H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, one, NULL) >= 0 &&
                H5Dread(dataset, type, memory, space, H5P_DEFAULT, value) >= 0;
    H5Sclose(memory);
    H5Sclose(space);
    return well;
}

static hsize_t shortest_length(const stream_t *stream, hid_t file)
{
    hsize_t shortest = HSIZE_UNDEF, shape[H5S_MAX_RANK];
    for (int n = 0; n < survey_dataset_count(stream); n++) {
        hid_t dataset = hdf5_open_variable(file, dataset_name(stream, n));
        shape_of(dataset, shape);
        shortest = shape[0] < shortest ? shape[0] : shortest;
        H5Dclose(dataset);
    }
    return shortest;
}

/* The steps rise, so it bisects. The first release could leave unreadable records at the end. */
bool survey_records(const stream_t *stream, const hdf5_file_t *file, int64_t step,
                    last_record_t *last)
{
    *last = (last_record_t){.step = -1};
    hid_t opened = open_file(file);
    hid_t steps = hdf5_open_variable(opened, STEP_NAME);
    hid_t times =
        hdf5_open_variable(opened, stream->choices.options.statistics ? BOUNDS_NAME : TIME_NAME);
    for (hsize_t high = shortest_length(stream, opened); last->count < high;) {
        hsize_t middle = last->count + (high - last->count) / 2;
        int64_t found = 0;
        if (read_stamp(steps, H5T_NATIVE_INT64, middle, &found) && found <= step &&
            found > last->step)
            *last = (last_record_t){.count = middle + 1, .step = found};
        else
            high = middle;
    }
    bool well = steps >= 0 && (!last->count ||
                               read_stamp(times, H5T_NATIVE_DOUBLE, last->count - 1, &last->time));
    H5Dclose(times);
    H5Dclose(steps);
    close_file(opened);
    return well || fail("cannot continue '%s': its times cannot be read", file->path);
}

/* ---- Attributes ----
 *
 * Many or large attributes need a heap and B-trees of their own, so HDF5 is left to build them. It
 * does that in an image in memory, after an empty dataset that is as large as the file. What it
 * writes there thus has addresses past the file's end, and can be copied to the file as it is. */

typedef struct attribute_copy {
    arena_t arena;
    hid_t holder;
    const attributes_t *texts;
} attribute_copy_t;

static bool add_attribute(hid_t holder, const char *name, hid_t type, hid_t space,
                          const void *values)
{
    hid_t attribute = H5Acreate2(holder, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, values) >= 0;
    return H5Aclose(attribute) >= 0 && written;
}

static bool add_text(hid_t holder, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    bool well =
        H5Tset_size(type, strlen(text)) >= 0 && add_attribute(holder, name, type, space, text);
    H5Sclose(space);
    H5Tclose(type);
    return well;
}

static herr_t copy_attribute(hid_t root, const char *name, const H5A_info_t *info, void *argument)
{
    attribute_copy_t *copy = argument;
    if (attributes_find(copy->texts, name))
        return 0;
    hid_t attribute = H5Aopen(root, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    /* A string of variable length takes more room in the file than its pointer does here. */
    char **values = arena_allocate(&copy->arena, info->data_size + 1);
    bool well = H5Aread(attribute, type, values) >= 0 &&
                add_attribute(copy->holder, name, type, space, values);
    for (hssize_t n = H5Tis_variable_str(type) > 0 ? H5Sget_simple_extent_npoints(space) : 0;
         n > 0;)
        H5free_memory(values[--n]);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return well ? 0 : -1;
}

/* All its space is allocated at its end, with none kept in reserve. HDF5's default
 * driver would want to know the image's real path, and it has none. */
static hid_t create_image(int image)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_meta_block_size(access, 0);
    H5Pset_small_data_block_size(access, 0);
    H5Pset_fapl_stdio(access);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fcreate(descriptor_path(image), H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    return file;
}

static bool skip_bytes(hid_t image, hsize_t bytes)
{
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, &bytes, NULL);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    bool well = H5Dclose(H5Dcreate2(image, "skipped", H5T_NATIVE_CHAR, space, H5P_DEFAULT, creation,
                                    H5P_DEFAULT)) >= 0;
    H5Sclose(space);
    H5Pclose(creation);
    return well;
}

static bool fill_image(const hdf5_file_t *file, int descriptor, attribute_copy_t *copy,
                       uint64_t *holder)
{
    hid_t opened = open_file(file), image = create_image(descriptor);
    hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    bool well = skip_bytes(image, file->end);
    copy->holder = H5Gcreate2(image, "holder", H5P_DEFAULT, creation, H5P_DEFAULT);
    well = well &&
           H5Aiterate2(opened, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, copy_attribute, copy) >= 0;
    FOR_EACH (text, *copy->texts)
        well = well && add_text(copy->holder, text->name, text->text);
    well = well && hdf5_find_header(copy->holder, holder);
    H5Gclose(copy->holder);
    H5Pclose(creation);
    well = H5Fclose(image) >= 0 && well;
    close_file(opened);
    return (well && *holder >= file->end) || hdf5_refuse(file);
}

static bool copy_image(int image, off_t begin, hdf5_file_t *file)
{
    off_t end = lseek(image, 0, SEEK_END);
    file->end = hdf5_padded((uint64_t)end);
    return check_written(file->path, disk_copy(image, begin, end, file->descriptor, begin) &&
                                         disk_resize(file->descriptor, (off_t)file->end));
}

bool survey_copy_attributes(hdf5_file_t *file, const attributes_t *texts, uint64_t *holder)
{
    enum { ROOM_BYTES = 1 << 20 }; /* for the other attributes */
    attribute_copy_t copy = {.texts = texts};
    int image = memfd_create("sundog", MFD_CLOEXEC);
    off_t most = (off_t)file->end + ROOM_BYTES;
    FOR_EACH (text, *texts)
        most += (off_t)strlen(text->text);
    bool well = check_written(file->path, image >= 0 && fits_size_limit(most)) &&
                fill_image(file, image, &copy, holder) && copy_image(image, (off_t)*holder, file);
    if (image >= 0)
        close(image);
    arena_free(&copy.arena);
    return well;
}
