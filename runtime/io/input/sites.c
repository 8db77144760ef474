#include "runtime/io/input/sites.h"

#include <string.h>

#include "runtime/io/cf/line.h"
#include "runtime/io/cf/load.h"
#include "runtime/io/input/coordinate_fields.h"
#include "runtime/io/input/graph_writer.h"
#include "support/units.h"

#define GROUP_NAME "coordinates"

cf_dimension_t *dimension_to_graph(arena_t *arena, const ncvar_t *stored, const dimension_t *own)
{
    cf_dimension_t *dimension = ARENA_NEW(arena, cf_dimension_t, 1);
    *dimension = (cf_dimension_t){.name = own->name,
                                  .size = own->size,
                                  .axis = own->axis,
                                  .own_name = own->name,
                                  .on_faces = axes_have(axes_on_faces(stored->axes), own->axis),
                                  .periodic = own->axis < AXIS_COUNT &&
                                              stored->program->domain.periodic[own->axis]};
    return dimension;
}

static void foresee(atlas_t *atlas, arena_t *arena, program_t *program, const ncvar_t *stored,
                    const dimension_t *along)
{
    cf_dimension_t *dimension = dimension_to_graph(arena, stored, along);
    site_t site = {.field = stored->name,
                   .origin = arena_format(arena, "the program's field '%s'", stored->name),
                   .path = "",
                   .variable = {.name = stored->name, .dimensions = {&dimension, 1, 1}}};
    cf_variable_t coordinate = site.variable;
    coordinate.type = ncvar_type(stored);
    coordinate.values = coordinate_field_foresee(arena, program, stored, along);
    coordinate.attributes = ncvar_descriptions(arena, program, stored->name);
    attributes_remove(&coordinate.attributes, REFERRING_ATTRIBUTES);
    dimension->name = stored->name;
    dimension->coordinate = &coordinate;
    if (coordinate.values && along->size > 1 && cf_is_monotonic(&coordinate))
        atlas_add(atlas, &site);
}

void sites_foresee(atlas_t *atlas, program_t *program)
{
    arena_t arena = {0};
    ncvar_list_t all = ncvar_all(&arena, program);
    FOR_EACH (stored, all)
        for (int n = 0; n < stored->dimension_count && coordinate_field_is_implied(stored); n++)
            foresee(atlas, &arena, program, stored, &stored->dimensions[n]);
    arena_free(&arena);
}

/* ---- From a file ---- */

/* Makes a dimension of the file one of the field's. */
static void bind(cf_loader_t *loader, site_t *site, int id, const ncvar_t *stored,
                 const dimension_t *own)
{
    cf_binding_t binding = {.id = id, .barred = !dimension_is_free(stored, own)};
    if (!binding.barred) {
        binding.dimension = dimension_to_graph(loader->arena, stored, own);
        LIST_PUSH(loader->arena, site->variable.dimensions, binding.dimension);
    }
    LIST_PUSH(loader->arena, loader->bindings, binding);
}

/* Other attributes, such as cell_methods, do not stay true of a field that a run has changed. */
static void keep_inherited(attributes_t *attributes)
{
    int kept = 0;
    FOR_EACH (attribute, *attributes)
        if (attribute->text && attribute->text[0] &&
            word_is_among(attribute->name, "units long_name standard_name"))
            attributes->items[kept++] = *attribute;
    attributes->count = kept;
}

/* Marks a coordinate that would lead a later --read of the output to another axis. */
static void mark_own_axis(arena_t *arena, const ncvar_t *stored, const cf_dimension_t *dimension)
{
    if (!dimension->coordinate)
        return;
    attributes_t *attributes = &dimension->coordinate->attributes;
    attributes_remove(attributes, OWN_AXIS);
    int meaning = selection_recognise(stored, dimension->name, attributes);
    if (meaning != dimension->axis && (meaning != AXIS_NONE || dimension->axis >= AXIS_COUNT))
        attributes_set_text(arena, attributes, OWN_AXIS, dimension->own_name);
}

bool site_load(alignment_t *alignment, const input_file_t *file, const selection_t *selection,
               const ncvar_t *stored)
{
    arena_t *arena = alignment->arena;
    cf_loader_t loader = {.arena = arena, .netcdf = file->netcdf, .path = file->path};
    site_t *site = alignment->site = ARENA_NEW(arena, site_t, 1);
    *site = (site_t){.field = stored->name,
                     .origin = selection_in_words(arena, selection, file),
                     .path = file->path,
                     .variable.name = selection->name,
                     .apart = selection->as_stored};
    for (const dimension_t *own = stored->dimensions;
         own < stored->dimensions + stored->dimension_count; own++) {
        const choice_t *choice = choice_along(selection, own->axis);
        if (!choice)
            continue;
        bind(&loader, site, choice->dimension, stored, own);
        alignment->exempt |= (unsigned)choice->overridden << own->axis;
        if (choice->reversed) {
            int *order = ARENA_NEW(arena, int, own->size);
            order_make(order, own->size, own->size - 1, true, false);
            alignment->orders[own->axis] = order;
        }
    }
    FOR_EACH (choice, selection->choices)
        if (choice->axis == AXIS_NONE)
            LIST_PUSH(arena, loader.bindings, {.id = choice->dimension, .index = choice->index});
    if (!cf_load(&loader, selection->variable, &site->variable))
        return false;
    keep_inherited(&site->variable.attributes);
    FOR_EACH (dimension, site->variable.dimensions)
        mark_own_axis(arena, stored, *dimension);
    alignment->coordinates = loader.loaded;
    return true;
}

/* ---- Checkpoints ---- */

static const char *dimension_attribute(arena_t *arena, int axis)
{
    return arena_format(arena, "dimension_%d", axis);
}

static void save_site(graph_writer_t *writer, const site_t *site, int number)
{
    ncfile_t *file = writer->file;
    const char *name = arena_format(&file->arena, "site%s%s%d", CF_MARK, CF_MARK, number);
    int id = ncfile_variable(file, name, NC_INT, 0, NULL);
    ncfile_put(file, id, NULL, NULL, &site->shift);
    ncfile_text(file, id, "site_field", site->field);
    ncfile_text(file, id, "site_variable", site->variable.name);
    ncfile_text(file, id, "site_origin", site->origin);
    ncfile_text(file, id, "site_path", site->path);
    if (site->apart)
        ncfile_text(file, id, "site_apart", "true");
    FOR_EACH (dimension, site->variable.dimensions)
        ncfile_text(file, id, dimension_attribute(&file->arena, (*dimension)->axis),
                    graph_write_dimension(writer, *dimension));
    graph_write_attributes(writer, &site->variable, id);
}

void sites_save(const atlas_t *atlas, ncfile_t *file)
{
    int root = file->netcdf;
    if (!atlas->sites.count || file->failed ||
        !ncfile_check(file, nc_def_grp(root, GROUP_NAME, &file->netcdf)))
        return;
    graph_writer_t writer = {.file = file, .marks_are_removed = true};
    FOR_EACH (site, atlas->sites)
        if (site->path[0])
            save_site(&writer, site, (int)(site - atlas->sites.items));
    file->netcdf = root;
}

bool sites_are_saved(const input_file_t *checkpoint)
{
    return nc_inq_grp_ncid(checkpoint->netcdf, GROUP_NAME, &(int){0}) == NC_NOERR;
}

static bool restore_site(atlas_t *atlas, const program_t *program, cf_loader_t *loader, int id)
{
    attributes_t attributes = attributes_read(loader->arena, loader->netcdf, id);
    site_t site = {.field = attributes_text(&attributes, "site_field"),
                   .origin = attributes_text(&attributes, "site_origin"),
                   .path = attributes_text(&attributes, "site_path"),
                   .variable.name = attributes_text(&attributes, "site_variable"),
                   .apart = attributes_find(&attributes, "site_apart")};
    ncvar_t stored;
    if (!site.field[0])
        return true;
    if (!ncvar_find(program, site.field, &stored))
        return false;
    nc_get_var1_int(loader->netcdf, id, NULL, &site.shift);
    for (const dimension_t *own = stored.dimensions;
         own < stored.dimensions + stored.dimension_count; own++) {
        const char *name =
            attributes_text(&attributes, dimension_attribute(loader->arena, own->axis));
        int dimension = 0;
        if (nc_inq_dimid(loader->netcdf, name, &dimension) == NC_NOERR)
            bind(loader, &site, dimension, &stored, own);
    }
    if (!cf_load(loader, id, &site.variable))
        return false;
    keep_inherited(&site.variable.attributes);
    atlas_add(atlas, &site);
    return true;
}

bool sites_restore(atlas_t *atlas, const program_t *program, const input_file_t *checkpoint)
{
    int group = 0, count = 0;
    nc_inq_grp_ncid(checkpoint->netcdf, GROUP_NAME, &group);
    nc_inq_nvars(group, &count);
    bool well = true;
    for (int id = 0; id < count && well; id++) {
        arena_t arena = {0};
        cf_loader_t loader = {
            .arena = &arena, .netcdf = group, .path = checkpoint->path, .marked = true};
        well = restore_site(atlas, program, &loader, id);
        arena_free(&arena);
    }
    return well;
}
