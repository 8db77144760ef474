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

site_t *site_of_coordinate(arena_t *arena, const ncvar_t *stored, const dimension_t *along,
                           double *values)
{
    cf_dimension_t *dimension = dimension_to_graph(arena, stored, along);
    site_t *site = ARENA_NEW(arena, site_t, 1);
    *site = (site_t){.field = stored->name,
                     .origin = arena_format(arena, "the program's field '%s'", stored->name),
                     .path = "",
                     .variable.name = stored->name};
    LIST_PUSH(arena, site->variable.dimensions, dimension);
    cf_variable_t *coordinate = dimension->coordinate = ARENA_NEW(arena, cf_variable_t, 1);
    *coordinate = site->variable;
    coordinate->type = ncvar_type(stored);
    coordinate->values = values;
    coordinate->attributes = ncvar_descriptions(arena, stored->program, stored->name);
    attributes_remove(&coordinate->attributes, REFERRING_ATTRIBUTES);
    dimension->name = stored->name;
    return values && along->size > 1 && cf_is_monotonic(coordinate) ? site : NULL;
}

void sites_foresee(atlas_t *atlas, program_t *program)
{
    arena_t arena = {0};
    ncvar_list_t all = ncvar_all(&arena, program);
    FOR_EACH (stored, all)
        for (int n = 0; n < stored->dimension_count && coordinate_field_is_implied(stored); n++) {
            const dimension_t *along = &stored->dimensions[n];
            const site_t *site = site_of_coordinate(
                &arena, stored, along, coordinate_field_foresee(&arena, program, stored, along));
            if (site)
                atlas_add(atlas, site);
        }
    arena_free(&arena);
}

/* ---- From a file ---- */

/* Makes a dimension of the file one of the field's. */
static void bind(cf_loader_t *loader, site_t *site, cf_binding_t binding, const ncvar_t *stored,
                 const dimension_t *own)
{
    binding.barred = !dimension_is_free(stored, own);
    if (!binding.barred) {
        binding.dimension = dimension_to_graph(loader->arena, stored, own);
        LIST_PUSH(loader->arena, site->variable.dimensions, binding.dimension);
    }
    LIST_PUSH(loader->arena, loader->bindings, binding);
}

static cf_binding_t binding_of(const choice_t *choice, int id, const dimension_t *own)
{
    size_t room = (size_t)(own->size - choice->lead);
    return (cf_binding_t){.id = id,
                          .index = choice->index,
                          .count = choice->length < room ? choice->length : room,
                          .stride = (ptrdiff_t)choice->slice.stride,
                          .lead = choice->lead};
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

static const char *dimension_attribute(arena_t *arena, int axis)
{
    return arena_format(arena, "dimension_%d", axis);
}

/* The dimension of a saved site that stands for one of a checkpoint's variable, or -1. */
static int saved_dimension(const cf_loader_t *loader, int id, const choice_t *choice)
{
    const char *name = files_text(loader->arena, loader->netcdf, id,
                                  dimension_attribute(loader->arena, choice->meaning));
    int dimension = -1;
    size_t length = 0;
    bool found = nc_inq_dimid(loader->netcdf, name, &dimension) == NC_NOERR &&
                 nc_inq_dimlen(loader->netcdf, dimension, &length) == NC_NOERR;
    return found && length == choice->file_length ? dimension : -1;
}

/* A checkpoint's variables have no coordinates of their own. This turns the loader to the saved
 * site that tells most of where one lies, and gives its id; or -1 if there is none. */
static int enter_saved_site(cf_loader_t *loader, const selection_t *selection)
{
    cf_loader_t inner = *loader;
    int count = 0, best = -1, best_score = 1;
    if (nc_inq_grp_ncid(loader->netcdf, GROUP_NAME, &inner.netcdf) == NC_NOERR)
        nc_inq_nvars(inner.netcdf, &count);
    for (int id = 0; id < count; id++) {
        bool own =
            strcmp(files_text(inner.arena, inner.netcdf, id, "site_field"), selection->name) == 0;
        int score = own;
        FOR_EACH (choice, selection->choices)
            score += 2 * (choice->axis != AXIS_NONE && saved_dimension(&inner, id, choice) >= 0);
        if (score > best_score &&
            (own || !files_text(inner.arena, inner.netcdf, id, "site_apart")[0])) {
            best = id;
            best_score = score;
        }
    }
    inner.marked = true;
    if (best >= 0)
        *loader = inner;
    return best;
}

bool site_load(alignment_t *alignment, const input_file_t *file, const selection_t *selection,
               const ncvar_t *stored)
{
    arena_t *arena = alignment->arena;
    cf_loader_t loader = {
        .arena = arena, .netcdf = selection_group(selection, file), .path = file->path};
    site_t *site = alignment->site = ARENA_NEW(arena, site_t, 1);
    *site = (site_t){.field = stored->name,
                     .origin = selection_in_words(arena, selection, file->path),
                     .path = file->path,
                     .variable.name = arena_format(arena, "%s", selection->name),
                     .apart = selection->as_stored};
    int saved = enter_saved_site(&loader, selection);
    for (const dimension_t *own = stored->dimensions;
         own < stored->dimensions + stored->dimension_count; own++) {
        const choice_t *choice = choice_along(selection, own->axis);
        if (!choice)
            continue;
        int id = saved < 0 ? choice->dimension : saved_dimension(&loader, saved, choice);
        bind(&loader, site, binding_of(choice, id, own), stored, own);
        alignment->exempt |= (unsigned)choice->overridden << own->axis;
        if (choice->reversed) {
            int *order = ARENA_NEW(arena, int, own->size);
            order_make(order, own->size, own->size - 1, true, false);
            alignment->orders[own->axis] = order;
        }
    }
    FOR_EACH (choice, selection->choices)
        if (choice->axis == AXIS_NONE && saved < 0)
            LIST_PUSH(arena, loader.bindings,
                      {.id = choice->dimension,
                       .index = choice->index,
                       .moves = pacing_forces(&selection->pacing) && choice == selection->records});
    if (!cf_load(&loader, saved < 0 ? selection->variable : saved, &site->variable))
        return false;
    if (saved >= 0)
        site->variable.attributes.count = 0;
    keep_inherited(&site->variable.attributes);
    FOR_EACH (dimension, site->variable.dimensions)
        mark_own_axis(arena, stored, *dimension);
    alignment->coordinates = loader.loaded;
    return true;
}

/* ---- Checkpoints ---- */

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
            bind(loader, &site, (cf_binding_t){.id = dimension}, &stored, own);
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
