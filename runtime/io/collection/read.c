/* Filling a field from a netCDF variable. Each rank reads its own subdomain, in the order that the
 * selection gives.
 *
 * A compressed chunk is inflated whole, however little of it is wanted. So the subdomain is cut
 * into tiles of whole chunks, and a chunk that is needed twice is kept in HDF5's cache meanwhile:
 * for the slabs of a large chunk, the components of a field array, or the records of forcing. */
#include "runtime/io/files.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "runtime/io/cf/decoding.h"
#include "runtime/io/collection/selection.h"

enum { SLAB_POINTS = 1 << 20, MOST_CACHE_BYTES = 1 << 30 };

typedef struct reader {
    arena_t arena;
    const input_file_t *file;
    const selection_t *selection;
    const ncvar_t *target;
    engine_t *engine;
    const char *subject; /* the variable and its file, for messages */
    int group;
    nc_type type;
    decoding_t decoding;

    /* By axis: the index in the file of each index of the field; NULL if they are the same. A face
     * that the file lacks has that of its neighbour, until it is cleared. */
    const int *sources[MOST_DIMENSIONS];

    /* The file is cut at the multiples of these. A slab is smaller only than a very large chunk. */
    int tile[AXIS_COUNT], slab[AXIS_COUNT];
    int field;            /* the component that is being read */
    double *raw, *values; /* a slab, in the file's order and in the field's */
} reader_t;

static bool check_netcdf(const reader_t *reader, int status)
{
    return status == NC_NOERR || fail("cannot read %s: %s", reader->subject, nc_strerror(status));
}

static bool choose_decoding(reader_t *reader)
{
    int netcdf = reader->group, variable = reader->selection->variable;
    if (!check_netcdf(reader, nc_inq_vartype(netcdf, variable, &reader->type)))
        return false;
    if (reader->file->exact)
        return true;
    attributes_t attributes = attributes_read(&reader->arena, netcdf, variable);
    if (!decoding_make(&reader->decoding, &reader->arena, reader->type, &attributes,
                       reader->subject))
        return false;
    FOR_EACH (value, reader->selection->missing)
        decoding_add_missing(&reader->decoding, &reader->arena, *value);
    return true;
}

/* ---- Indices ---- */

/* Where an index of the field lies among those that a choice leaves; outside them if it lacks it.
 */
static int place_in_choice(const reader_t *reader, const choice_t *choice, int index)
{
    const int *order = reader->selection->orders[choice->axis];
    int place = (order ? order[index] : index) - choice->lead;
    return place < 0 && choice->wraps ? place + (int)choice->length : place;
}

static bool lacks_faces(const choice_t *choice, const dimension_t *own)
{
    return choice && choice->length < (size_t)own->size;
}

static void find_sources(reader_t *reader, const dimension_t *own)
{
    const choice_t *choice = choice_along(reader->selection, own->axis);
    reader->sources[own->axis] = reader->selection->orders[own->axis];
    if (!choice ||
        (choice->length == choice->file_length && !choice->lead && !lacks_faces(choice, own)))
        return;
    int *sources = ARENA_NEW(&reader->arena, int, own->size);
    for (int index = 0; index < own->size; index++) {
        int place =
            max_int(0, min_int(place_in_choice(reader, choice, index), (int)choice->length - 1));
        sources[index] = (int)((int64_t)choice->index + place * choice->slice.stride);
    }
    reader->sources[own->axis] = sources;
}

static int source(const reader_t *reader, int axis, int index)
{
    return reader->sources[axis] ? reader->sources[axis][index] : index;
}

static range_t source_hull(const reader_t *reader, int axis, range_t range)
{
    if (!reader->sources[axis])
        return range;
    int least = INT32_MAX, most = 0;
    for (int index = range.begin; index < range.end; index++) {
        least = min_int(least, source(reader, axis, index));
        most = max_int(most, source(reader, axis, index));
    }
    return range_make(least, most + 1, 1);
}

/* ---- One slab ---- */

/* A whole number that was packed or rounded comes back a little off, and must not lose 1 by that.
 */
static bool make_integers(const reader_t *reader, double *values, int64_t count)
{
    double step = reader->decoding.packed ? fabs(reader->decoding.scale) : 0;
    double slack = fmax(step / 2, fmin(2 * step, 1e-3)); /* packers keep some codes for gaps */
    for (double *value = values; value < values + count; value++) {
        if (isnan(*value))
            return fail("%s has missing values, which the i32 field '%s' cannot hold; read it into "
                        "an f32 or f64 field, where they become NaN",
                        reader->subject, reader->target->name);
        if (fabs(*value - rint(*value)) <= fmax(slack, fmin(4 * FLT_EPSILON * fabs(*value), 0.01)))
            *value = rint(*value);
        if (isfinite(*value) && *value != trunc(*value) && !reader->selection->truncates)
            return fail(
                "%s has the value %g, whose fraction the i32 field '%s' would lose; read it "
                "into an f32 or f64 field, or add ,truncate",
                reader->subject, *value, reader->target->name);
        if (trunc(*value) < INT32_MIN || trunc(*value) > INT32_MAX)
            return fail("%s has the value %.17g, which the i32 field '%s' cannot hold",
                        reader->subject, *value, reader->target->name);
    }
    return true;
}

static bool check_singles(const reader_t *reader, const double *values, int64_t count)
{
    for (const double *value = values; value < values + count; value++)
        if (fabs(*value) > FLT_MAX && isfinite(*value) && isinf((float)*value))
            return fail("%s has the value %.17g, which the f32 field '%s' cannot hold; if it marks "
                        "a gap, add ,missing=%.17g",
                        reader->subject, *value, reader->target->name, *value);
    return true;
}

static void clear_empty_slots(const reader_t *reader, box_t slab, double *values)
{
    const program_t *program = reader->target->program;
    if (!domain_is_indirect(&program->domain, reader->target->axes) || reader->file->exact)
        return;
    FOR_EACH_ROW (j, k, slab)
        for (int i = slab.along[AXIS_I].begin; i < slab.along[AXIS_I].end; i++, values++)
            *values = ncvar_is_empty_slot(program, reader->field, i) ? 0 : *values;
}

static void clear_lacking_faces(const reader_t *reader, const dimension_t *own, box_t slab,
                                double *values)
{
    const choice_t *choice = choice_along(reader->selection, own->axis);
    if (!lacks_faces(choice, own))
        return;
    for (int index = slab.along[own->axis].begin; index < slab.along[own->axis].end; index++) {
        int place = place_in_choice(reader, choice, index);
        if (place >= 0 && (size_t)place < choice->length)
            continue;
        box_t face = slab;
        face.along[own->axis] = range_make(index, index + 1, 1);
        FOR_EACH_ROW (j, k, face)
            for (int i = face.along[AXIS_I].begin; i < face.along[AXIS_I].end; i++)
                values[box_position(slab, i, j, k)] = 0;
    }
}

/* Brings a slab from the file's order to the field's. `hull` is what has been read. */
static double *reorder(const reader_t *reader, box_t slab, box_t hull, const int64_t strides[])
{
    bool same = true;
    for (int64_t axis = 0, stride = 1; axis < AXIS_COUNT; stride *= range_count(slab.along[axis++]))
        same = same && !reader->sources[axis] &&
               (strides[axis] == stride || range_count(slab.along[axis]) == 1);
    if (same)
        return reader->raw;
    double *value = reader->values;
    FOR_EACH_ROW (j, k, slab) {
        int64_t row = (source(reader, AXIS_J, j) - hull.along[AXIS_J].begin) * strides[AXIS_J] +
                      (source(reader, AXIS_K, k) - hull.along[AXIS_K].begin) * strides[AXIS_K] -
                      hull.along[AXIS_I].begin * strides[AXIS_I];
        for (int i = slab.along[AXIS_I].begin; i < slab.along[AXIS_I].end; i++)
            *value++ = reader->raw[row + source(reader, AXIS_I, i) * strides[AXIS_I]];
    }
    return reader->values;
}

static bool read_slab(reader_t *reader, box_t slab)
{
    size_t start[NC_MAX_VAR_DIMS], count[NC_MAX_VAR_DIMS];
    int64_t strides[AXIS_COUNT] = {0}, stride = 1, points = region_count(slab);
    box_t hull = slab;
    for (int n = reader->selection->choices.count - 1; n >= 0; n--) {
        const choice_t *choice = &reader->selection->choices.items[n];
        start[n] = choice->index;
        count[n] = 1;
        if (choice->axis == AXIS_NONE)
            continue;
        range_t range = source_hull(reader, choice->axis,
                                    ncvar_range(reader->target, reader->field, slab, choice->axis));
        start[n] = range.begin;
        count[n] = range_count(range);
        if (choice->axis < AXIS_COUNT) {
            hull.along[choice->axis] = range;
            strides[choice->axis] = stride;
        }
        stride *= range_count(range);
    }
    if (!check_netcdf(reader, nc_get_vara_double(reader->group, reader->selection->variable, start,
                                                 count, reader->raw)))
        return false;
    double *values = reorder(reader, slab, hull, strides);
    decode(&reader->decoding, values, (size_t)points);
    clear_empty_slots(reader, slab, values);
    for (int n = 0; n < reader->target->dimension_count; n++)
        clear_lacking_faces(reader, &reader->target->dimensions[n], slab, values);
    sundog_type type = reader->target->type;
    if ((type == SUNDOG_I32 && !make_integers(reader, values, points)) ||
        (type == SUNDOG_F32 && reader->type != NC_FLOAT && !check_singles(reader, values, points)))
        return false;
    reader->engine->functions->copy_in(reader->engine, reader->field, slab, values);
    return true;
}

/* ---- Tiles ---- */

/* Calls `read` for each part of a box that comes from one cell of the file, when the file is cut at
 * the multiples of `lengths`. It cuts along `axis` and those below it. */
static bool read_parts(reader_t *reader, box_t box, int axis, const int lengths[],
                       bool (*read)(reader_t *, box_t))
{
    if (axis < 0)
        return read(reader, box);
    range_t all = box.along[axis];
    for (int begin = all.begin, end = begin; begin < all.end; begin = end) {
        int cell = source(reader, axis, begin) / lengths[axis];
        while (end < all.end && source(reader, axis, end) / lengths[axis] == cell)
            end++;
        box.along[axis] = range_make(begin, end, 1);
        if (!read_parts(reader, box, axis - 1, lengths, read))
            return false;
    }
    return true;
}

static bool read_tile(reader_t *reader, box_t tile)
{
    const ncvar_t *target = reader->target;
    for (reader->field = target->first; reader->field < target->first + target->count;
         reader->field++)
        if (!read_parts(reader, tile, AXIS_K, reader->slab, read_slab))
            return false;
    return true;
}

static bool runs_along_grid(const choice_t *choice)
{
    return choice->axis != AXIS_NONE && choice->axis < AXIS_COUNT;
}

/* A tile has as many chunks as fit in a slab, along the file's fastest dimensions first. Returns
 * the most points of a slab, which in the field may have a face more at each end. */
static size_t shape_tiles(reader_t *reader, const size_t *chunk)
{
    const selection_t *selection = reader->selection;
    size_t tile_points = 1, slab_points = 1, most_points = 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        reader->tile[axis] = reader->slab[axis] = 1;
    for (int n = 0; n < selection->choices.count; n++)
        tile_points *= runs_along_grid(&selection->choices.items[n]) ? chunk[n] : 1;
    for (int n = selection->choices.count - 1; n >= 0; n--) {
        const choice_t *choice = &selection->choices.items[n];
        if (!runs_along_grid(choice))
            continue;
        int chunks = max_int(1, min_int((int)((choice->file_length + chunk[n] - 1) / chunk[n]),
                                        (int)(SLAB_POINTS / tile_points)));
        tile_points *= (size_t)chunks;
        int tile = reader->tile[choice->axis] = chunks * (int)chunk[n];
        slab_points *= reader->slab[choice->axis] = min_int(tile, (int)(SLAB_POINTS / slab_points));
        most_points *= (size_t)reader->slab[choice->axis] + (choice->stagger ? 2 : 0);
    }
    return most_points;
}

/* How many chunks are needed again after others have been read. */
static double chunks_to_keep(const reader_t *reader, const size_t *chunk, box_t subdomain)
{
    const selection_t *selection = reader->selection;
    double in_tile = 1, in_subdomain = 1, in_array = 1;
    bool spans_slabs = false, spans_components = false, spans_records = false;
    for (int n = 0; n < selection->choices.count; n++) {
        const choice_t *choice = &selection->choices.items[n];
        double all = ceil((double)choice->file_length / (double)chunk[n]);
        if (runs_along_grid(choice)) {
            range_t hull = source_hull(reader, choice->axis, subdomain.along[choice->axis]);
            in_tile *= (double)reader->tile[choice->axis] / (double)chunk[n];
            in_subdomain *= fmin(all, 1 + ceil(range_count(hull) / (double)chunk[n]));
            spans_slabs = spans_slabs || reader->slab[choice->axis] < reader->tile[choice->axis];
        } else if (choice->axis != AXIS_NONE) {
            in_array *= all;
            spans_components = spans_components || chunk[n] > 1;
        } else if (choice == selection->records) {
            spans_records = chunk[n] > 1;
        }
    }
    return spans_records      ? in_subdomain * in_array
           : spans_components ? in_tile * in_array
                              : spans_slabs;
}

/* Setting the cache empties it, so it is left alone once it is large enough. */
static void size_cache(const reader_t *reader, const size_t *chunk, double chunks)
{
    int netcdf = reader->group, variable = reader->selection->variable;
    size_t chunk_bytes = 0, bytes = 0, slots = 0;
    float preemption = 0;
    nc_inq_type(netcdf, reader->type, NULL, &chunk_bytes);
    for (int n = 0; n < reader->selection->choices.count; n++)
        chunk_bytes *= chunk[n];
    size_t kept = (size_t)fmin(chunks, fmax(1, floor(MOST_CACHE_BYTES / (double)chunk_bytes)));
    size_t wanted_slots = (kept < 1 << 16 ? 16 * kept : 1 << 20) + 1; /* against collisions */
    nc_get_var_chunk_cache(netcdf, variable, &bytes, &slots, &preemption);
    if (kept * chunk_bytes > bytes || wanted_slots > slots)
        nc_set_var_chunk_cache(netcdf, variable,
                               kept * chunk_bytes > bytes ? kept * chunk_bytes : bytes,
                               wanted_slots > slots ? wanted_slots : slots, preemption);
}

static bool read_subdomain(reader_t *reader)
{
    const selection_t *selection = reader->selection;
    box_t subdomain =
        reader->engine->functions->subdomain(reader->engine, reader->target->first, false);
    if (region_is_empty(subdomain))
        return true;
    size_t chunk[NC_MAX_VAR_DIMS];
    int storage = NC_CONTIGUOUS;
    nc_inq_var_chunking(reader->group, selection->variable, &storage, chunk);
    for (int n = 0; n < selection->choices.count; n++)
        chunk[n] = storage == NC_CHUNKED && chunk[n] > 0 && chunk[n] < INT32_MAX ? chunk[n] : 1;
    size_t points = shape_tiles(reader, chunk);
    if (storage == NC_CHUNKED)
        size_cache(reader, chunk, chunks_to_keep(reader, chunk, subdomain));
    reader->raw = malloc(2 * points * sizeof(double));
    if (!reader->raw)
        return fail("out of memory while reading '%s'", reader->file->path);
    reader->values = reader->raw + points;
    bool done = read_parts(reader, subdomain, AXIS_K, reader->tile, read_tile);
    free(reader->raw);
    return done;
}

bool files_fill(const input_file_t *file, const selection_t *selection, engine_t *engine,
                const ncvar_t *stored)
{
    reader_t reader = {.file = file, .selection = selection, .target = stored, .engine = engine};
    reader.subject = selection_in_words(&reader.arena, selection, file->path);
    reader.group = selection_group(selection, file);
    for (int n = 0; n < stored->dimension_count; n++)
        find_sources(&reader, &stored->dimensions[n]);
    bool done = choose_decoding(&reader) && read_subdomain(&reader);
    arena_free(&reader.arena);
    return done;
}

bool files_read(input_file_t *file, engine_t *engine, const ncvar_t *stored)
{
    selection_t selection;
    return selection_make(&selection, &file->arena, file, stored->name, stored) &&
           (!engine || files_fill(file, &selection, engine, stored));
}

void files_note_change(engine_t *engine, const ncvar_t *stored)
{
    for (int n = 0; n < stored->count; n++)
        engine->functions->field_changed(engine, stored->first + n);
}
