/* Writing all the fields to a netCDF-4 file, for --write and for checkpoints.
 *
 * A field is cut into slabs that are contiguous in the file and do not depend on the ranks. For
 * each, the ranks send their parts to rank 0, which alone touches the file. A failure check comes
 * before each slab, so that a failure stops all ranks at the same place. */
#include "runtime/io/files.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/io/output/coordinates.h"

enum { SLAB_POINTS = 1 << 20 };

typedef struct slab_writer {
    ncfile_t *file;
    sundog_context *context;
    engine_t *engine;
    double *part; /* this rank's part of a slab */

    /* By rank. */
    box_t *subdomains; /* of the field that is being written */
    int *counts, *starts;

    /* NULL on all ranks but 0. */
    double *parts; /* every rank's, one after another */
    void *slab;    /* in the field's type */
} slab_writer_t;

/* Sorts the ranks' parts into the order of the file, with one pattern of bits for NaN. */
static void assemble_slab(const slab_writer_t *writer, sundog_type type, box_t slab)
{
    const double *value = writer->parts;
    for (int rank = 0; rank < writer->context->rank_count; rank++) {
        if (writer->counts[rank] == 0)
            continue;
        box_t part = region_intersect(writer->subdomains[rank], slab);
        FOR_EACH_ROW (j, k, part) {
            int64_t start = box_position(slab, part.along[AXIS_I].begin, j, k);
            for (int n = 0, length = range_count(part.along[AXIS_I]); n < length; n++, value++)
                element_store(type, writer->slab, start + n, isnan(*value) ? NAN : *value);
        }
    }
}

/* `place` is where the variable starts in the file. */
static void put_slab(const slab_writer_t *writer, const ncvar_t *stored, off_t place, int field,
                     box_t slab)
{
    off_t start = 0, size = type_size(stored->type);
    for (const dimension_t *dimension = stored->dimensions;
         dimension < stored->dimensions + stored->dimension_count; dimension++)
        start = start * dimension->size + ncvar_range(stored, field, slab, dimension->axis).begin;
    assemble_slab(writer, stored->type, slab);
    ncfile_check_errno(writer->file,
                       disk_write(writer->file->descriptor, writer->slab,
                                  (size_t)(region_count(slab) * size), place + start * size));
}

static void gather_slab(const slab_writer_t *writer, int field, box_t slab)
{
    const sundog_context *context = writer->context;
    for (int rank = 0, start = 0; rank < context->rank_count; rank++) {
        writer->starts[rank] = start;
        writer->counts[rank] = (int)region_count(region_intersect(writer->subdomains[rank], slab));
        start += writer->counts[rank];
    }
    box_t part = region_intersect(writer->subdomains[context->rank], slab);
    if (!region_is_empty(part))
        writer->engine->functions->copy_out(writer->engine, field, part, writer->part);
    MPI_Gatherv(writer->part, writer->counts[context->rank], MPI_DOUBLE, writer->parts,
                writer->counts, writer->starts, MPI_DOUBLE, 0, context->ranks);
}

/* False on all ranks or on none. */
static bool write_variable(const slab_writer_t *writer, const ncvar_t *stored, off_t place)
{
    box_t subdomain = writer->engine->functions->subdomain(writer->engine, stored->first, true);
    MPI_Allgather(&subdomain, sizeof(box_t), MPI_BYTE, writer->subdomains, sizeof(box_t), MPI_BYTE,
                  writer->context->ranks);
    for (int field = stored->first; field < stored->first + stored->count; field++) {
        engine_want_field(writer->engine, field);
        for (box_t slab = region_nothing(); slab_next(stored->whole, SLAB_POINTS, &slab);) {
            if (!context_agree(writer->context, !writer->file->failed))
                return false;
            gather_slab(writer, field, slab);
            if (writer->parts)
                put_slab(writer, stored, place, field, slab);
        }
    }
    return true;
}

static void define_fields(ncfile_t *file, const ncvar_list_t *fields,
                          const file_coordinates_t *coordinates)
{
    if (coordinates)
        coordinates_define_fields(coordinates, file, -1, fields, (crop_t){0});
    for (int n = 0; n < fields->count && !coordinates; n++)
        ncvar_define(file, &fields->items[n], -1);
    FOR_EACH (stored, *fields)
        ncfile_make_place(file, stored->name);
}

static void write_variables(ncfile_t *file, sundog_context *context, engine_t *engine,
                            const ncvar_list_t *variables, const file_coordinates_t *coordinates)
{
    if (context->rank == 0) {
        define_fields(file, variables, coordinates);
        ncfile_close(file);
    }
    if (file->trial)
        return;
    double *buffers = malloc(sizeof(double) * SLAB_POINTS * (context->rank == 0 ? 3 : 1));
    ncfile_check_errno(file, buffers);
    slab_writer_t writer = {.file = file,
                            .context = context,
                            .engine = engine,
                            .part = buffers,
                            .subdomains = ARENA_NEW(&file->arena, box_t, context->rank_count),
                            .counts = ARENA_NEW(&file->arena, int, context->rank_count),
                            .starts = ARENA_NEW(&file->arena, int, context->rank_count)};
    if (buffers && context->rank == 0) {
        writer.parts = buffers + SLAB_POINTS;
        writer.slab = writer.parts + SLAB_POINTS;
    }
    bool well = true;
    for (int n = 0; n < variables->count; n++)
        well = well && write_variable(&writer, &variables->items[n], ncfile_place(file, n));
    file->failed = file->failed || !well;
    free(buffers);
}

void files_write_variables(ncfile_t *file, sundog_context *context, engine_t *engine,
                           const ncvar_list_t *variables)
{
    write_variables(file, context, engine, variables, NULL);
}

void files_write_fields(ncfile_t *file, sundog_context *context, engine_t *engine,
                        const program_t *program, const inputs_t *inputs)
{
    ncvar_list_t all = ncvar_all(&file->arena, program);
    write_variables(file, context, engine, &all,
                    inputs ? coordinates_choose(&file->arena, inputs, &all, false) : NULL);
}

void files_create(ncfile_t *file, int flags, int64_t step)
{
    ncfile_create(file, flags);
    ncfile_number(file, NC_GLOBAL, "step", NC_INT64, (double)step);
    ncfile_text(file, NC_GLOBAL, "sundog_version", sundog_version());
}

bool files_write(const inputs_t *inputs, int64_t step, const char *path, bool trial)
{
    sundog_context *context = inputs->context;
    ncfile_t file = {.path = path, .trial = trial};
    if (context->rank == 0) {
        files_create(&file, 0, step);
        ncvar_describe_file(&file, inputs->program);
    }
    files_write_fields(&file, context, inputs->engine, inputs->program, inputs);
    return context_agree(context, ncfile_finish(&file));
}
