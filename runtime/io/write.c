/* Writing the fields to a netCDF-4 file.
 *
 * A field is cut into slabs that are contiguous in the file and do not depend on the ranks. For
 * each, the ranks send their parts to rank 0, which alone touches the file. Before each slab the
 * ranks ask whether all is still well, so that a failure stops them all at the same place. */
#include "runtime/io/files.h"

#include <errno.h>
#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/atomic_file.h"

enum { SLAB_POINTS = 1 << 20 };

typedef struct output {
    arena_t arena;
    engine_t *engine;
    const program_t *program;
    const char *path;
    const annex_t *annex;
    stored_list_t stored;
    int current; /* the one being written */
    MPI_Comm ranks;
    int rank, rank_count;
    bool well;         /* nothing has failed on this rank */
    double *part;      /* this rank's part of a slab */
    box_t *subdomains; /* of the field being written, by rank */
    int *counts, *starts;

    /* On rank 0 only. */
    double *parts; /* every rank's, one after another */
    void *slab;    /* in the field's type */
    replacement_t place;
    int file;       /* or -1 */
    int *variables; /* for each of `stored` */
} output_t;

/* Keeps the first failure. */
static bool stop(output_t *output, const char *reason)
{
    if (output->well)
        fail_to_write(output->path, reason);
    output->well = false;
    return false;
}

static bool check_system(output_t *output, bool succeeded)
{
    return succeeded || stop(output, strerror(errno));
}

static bool check_netcdf(output_t *output, int status)
{
    return status == NC_NOERR || stop(output, nc_strerror(status));
}

/* ---- The file, on rank 0 ---- */

static bool check_space(output_t *output)
{
    enum { VARIABLE_BYTES = 1 << 12 }; /* generous, for its description */
    off_t bytes =
        stored_description_bytes(output->program) + (output->annex ? output->annex->bytes : 0);
    FOR_EACH (stored, output->stored)
        bytes +=
            VARIABLE_BYTES + type_size(stored->type) * region_count(stored->whole) * stored->count;
    return check_system(output, files_reserve(output->place.descriptor, 0, bytes));
}

/* A checkpoint has nothing that is not part of the model. */
static bool define_variable(output_t *output, int number)
{
    const stored_t *stored = &output->stored.items[number];
    int *variable = &output->variables[number];
    return check_netcdf(output, stored_define(output->file, stored, -1, variable)) &&
           (output->annex ||
            check_netcdf(output, stored_describe_field(output->file, *variable, stored)));
}

static bool define_contents(output_t *output, long long step)
{
    int file = output->file;
    check_netcdf(output, nc_set_fill(file, NC_NOFILL, NULL));
    check_netcdf(output, nc_put_att_longlong(file, NC_GLOBAL, "step", NC_INT64, 1, &step));
    check_netcdf(output, stored_put_text(file, NC_GLOBAL, "sundog_version", sundog_version()));
    check_netcdf(output, output->annex ? output->annex->add_attributes(output->annex, file)
                                       : stored_describe_file(file, output->program));
    for (int n = 0; n < output->stored.count && output->well; n++)
        define_variable(output, n);
    return output->well && check_netcdf(output, nc_enddef(file));
}

static void start_file(output_t *output, int64_t step)
{
    output->variables = ARENA_NEW(&output->arena, int, output->stored.count);
    output->parts = malloc(SLAB_POINTS * sizeof(double));
    output->slab = malloc(SLAB_POINTS * sizeof(double));
    output->well = check_system(output, output->parts && output->slab) && output->well &&
                   replacement_begin(&output->place, &output->arena, output->path, output->annex);
    int file = -1;
    if (output->well && check_space(output) &&
        check_netcdf(output, nc_create(output->place.alias, NC_NETCDF4 | NC_CLOBBER, &file))) {
        output->file = file;
        define_contents(output, step);
    }
}

static void finish_file(output_t *output, bool whole)
{
    if (output->file >= 0)
        whole = check_netcdf(output, nc_close(output->file)) && whole;
    if (whole && output->annex)
        whole = check_system(output, output->annex->seal(output->place.descriptor));
    if (!replacement_end(&output->place, whole) && whole)
        output->well = false;
}

/* Sorts the ranks' parts into the order of the file, with one pattern of bits for NaN. */
static void assemble_slab(output_t *output, sundog_type type, box_t slab)
{
    const range_t *whole = slab.along;
    const double *value = output->parts;
    for (int rank = 0; rank < output->rank_count; rank++) {
        if (output->counts[rank] == 0)
            continue;
        box_t part = region_intersect(output->subdomains[rank], slab);
        for (int k = part.along[AXIS_K].begin; k < part.along[AXIS_K].end; k++) {
            for (int j = part.along[AXIS_J].begin; j < part.along[AXIS_J].end; j++) {
                int64_t row = (k - whole[AXIS_K].begin) * range_count(whole[AXIS_J]) +
                              (j - whole[AXIS_J].begin);
                int64_t start = row * range_count(whole[AXIS_I]) - whole[AXIS_I].begin;
                for (int i = part.along[AXIS_I].begin; i < part.along[AXIS_I].end; i++, value++)
                    element_store(type, output->slab, start + i, isnan(*value) ? NAN : *value);
            }
        }
    }
}

static void put_slab(output_t *output, int field, box_t slab)
{
    const stored_t *stored = &output->stored.items[output->current];
    size_t start[MOST_DIMENSIONS], count[MOST_DIMENSIONS];
    for (int n = 0; n < stored->dimension_count; n++) {
        range_t range = stored_range(stored, field, slab, stored->dimensions[n].axis);
        start[n] = range.begin;
        count[n] = range_count(range);
    }
    assemble_slab(output, stored->type, slab);
    check_netcdf(output, nc_put_vara(output->file, output->variables[output->current], start, count,
                                     output->slab));
}

/* ---- All ranks ---- */

static bool all_well(const output_t *output)
{
    int well = output->well;
    MPI_Allreduce(MPI_IN_PLACE, &well, 1, MPI_INT, MPI_LAND, output->ranks);
    return well;
}

static void write_slab(output_t *output, int field, box_t slab)
{
    for (int rank = 0, start = 0; rank < output->rank_count; rank++) {
        output->starts[rank] = start;
        output->counts[rank] = (int)region_count(region_intersect(output->subdomains[rank], slab));
        start += output->counts[rank];
    }
    box_t part = region_intersect(output->subdomains[output->rank], slab);
    if (!region_is_empty(part))
        output->engine->functions->copy_out(output->engine, field, part, output->part);
    MPI_Gatherv(output->part, output->counts[output->rank], MPI_DOUBLE, output->parts,
                output->counts, output->starts, MPI_DOUBLE, 0, output->ranks);
    if (output->rank == 0)
        put_slab(output, field, slab);
}

/* Writes a box that is whole along `axis` and the faster axes, and one point thick along the rest.
 * False on all ranks or on none. */
static bool write_box(output_t *output, int field, box_t box, int axis)
{
    int size = range_count(box.along[axis]);
    int64_t layer_points = region_count(box) / size;
    int layers = max_int(1, (int)(SLAB_POINTS / layer_points));
    for (int64_t begin = 0; begin < size; begin += layers) {
        box.along[axis] =
            range_make((int)begin, (int)begin + min_int(layers, size - (int)begin), 1);
        if (axis > AXIS_I && layer_points > SLAB_POINTS) {
            if (!write_box(output, field, box, axis - 1))
                return false;
        } else if (all_well(output)) {
            write_slab(output, field, box);
        } else {
            return false;
        }
    }
    return true;
}

static bool write_fields(output_t *output)
{
    for (; output->current < output->stored.count; output->current++) {
        const stored_t *stored = &output->stored.items[output->current];
        box_t subdomain = output->engine->functions->subdomain(output->engine, stored->first, true);
        MPI_Allgather(&subdomain, sizeof(box_t), MPI_BYTE, output->subdomains, sizeof(box_t),
                      MPI_BYTE, output->ranks);
        for (int field = stored->first; field < stored->first + stored->count; field++) {
            engine_want_field(output->engine, field);
            if (!write_box(output, field, stored->whole, AXIS_K))
                return false;
        }
    }
    return all_well(output);
}

bool files_write(engine_t *engine, const program_t *program, MPI_Comm ranks, int64_t step,
                 const char *path, const annex_t *annex)
{
    output_t output = {.engine = engine,
                       .program = program,
                       .path = path,
                       .annex = annex,
                       .ranks = ranks,
                       .well = true,
                       .part = malloc(SLAB_POINTS * sizeof(double)),
                       .place.descriptor = -1,
                       .file = -1};
    check_system(&output, output.part != NULL);
    MPI_Comm_rank(ranks, &output.rank);
    MPI_Comm_size(ranks, &output.rank_count);
    output.subdomains = ARENA_NEW(&output.arena, box_t, output.rank_count);
    output.counts = ARENA_NEW(&output.arena, int, output.rank_count);
    output.starts = ARENA_NEW(&output.arena, int, output.rank_count);
    output.stored = stored_all(&output.arena, program);
    files_lock();
    if (output.rank == 0)
        start_file(&output, step);
    bool whole = write_fields(&output);
    if (output.rank == 0)
        finish_file(&output, whole);
    files_unlock();
    free(output.part);
    free(output.parts);
    free(output.slab);
    arena_free(&output.arena);
    return output.well;
}
