/* Where the inputs of a run lie; see inputs.h. */
#include <string.h>

#include "runtime/io/input/coordinate_fields.h"
#include "runtime/io/input/inputs.h"
#include "runtime/io/input/sites.h"
#include "stencils/access.h"
#include "support/units.h"

/* ---- One file, on rank 0 ---- */

/* A program that converts a field is taken to know the units of its input. */
static bool is_converted(arena_t *arena, const input_t *input)
{
    const ncvar_t *stored = &input->target.stored;
    program_t *program = input->target.clock->program;
    statement_list_t statements = pacing_forces(&input->collection.pacing)
                                      ? blend_rest_of_step(program)
                                      : program->sections[SECTION_INIT];
    bool *written = ARENA_NEW(arena, bool, program->fields.count);
    statements_mark_writes(&program->pool, &statements, written);
    return memchr(written + stored->first, true, (size_t)stored->count);
}

static bool check_units(const alignment_t *alignment, const input_t *input)
{
    const ncvar_t *stored = &input->target.stored;
    const char *units = attributes_text(&alignment->site->variable.attributes, "units");
    const site_t *last = atlas_find(alignment->atlas, stored->name);
    attributes_t described = ncvar_descriptions(alignment->arena, stored->program, stored->name);
    const char *own = attributes_text(last ? &last->variable.attributes : &described, "units");
    if (!units_differ(units, own) || (!last && is_converted(alignment->arena, input)))
        return true;
    return fail(
        "%s has the units '%s', but the field '%s' has '%s'%s%s. Convert the values, or take "
        "them as they are with --allow other-units",
        alignment->site->origin, units, stored->name, own, last ? " from " : "",
        last ? last->origin : "");
}

/* A domain that has coordinates of its own compares an input with those. */
static bool lies_on_domain(arena_t *arena, const collection_t *collection)
{
    const domain_t *domain = &collection->stored.program->domain;
    const selection_t *selection = &collection->selection;
    const choice_t *choice = choice_along(selection, AXIS_I);
    return !choice || selection->as_stored || !conventions_of(domain)->check_input ||
           conventions_of(domain)->check_input(arena, selection_group(selection, &collection->file),
                                               collection->file.path, selection->variable,
                                               choice->dimension, domain, collection->stored.axes);
}

/* Gives the alignment the site of the open file, and `orders` those in which it is to be read. */
static bool align_file(const inputs_t *inputs, input_t *input, alignment_t *alignment,
                       orders_t *orders)
{
    collection_t *collection = &input->collection;
    bool anywhere = inputs->allow & SUNDOG_ALLOW_OTHER_COORDINATES;
    netcdf_lock();
    bool loaded =
        (anywhere || lies_on_domain(alignment->arena, collection)) &&
        site_load(alignment, &collection->file, &collection->selection, &collection->stored);
    netcdf_unlock();
    if (!loaded || (!align(alignment) && !anywhere))
        return false;
    for (int n = 0; n < collection->stored.dimension_count; n++) {
        const dimension_t *own = &collection->stored.dimensions[n];
        const choice_t *choice = choice_along(&collection->selection, own->axis);
        const int *order = alignment->orders[own->axis];
        if (!order || !dimension_is_free(&collection->stored, own))
            continue;
        orders->along[own->axis] =
            arena_copy(&collection->arena, order, sizeof(int) * (size_t)own->size);
        if (!choice->reversed)
            input->turned = arena_format(&collection->arena, "%s", choice->name);
    }
    return inputs->allow & SUNDOG_ALLOW_OTHER_UNITS || check_units(alignment, input);
}

static bool align_first_file(const inputs_t *inputs, const atlas_t *atlas, input_t *input,
                             orders_t *orders)
{
    alignment_t alignment = {.arena = &input->site_arena, .atlas = atlas};
    bool well = align_file(inputs, input, &alignment, orders);
    input->site = alignment.site;
    return well;
}

/* It must have the points of the first, as that has been aligned. */
static bool align_later_file(const inputs_t *inputs, input_t *input, orders_t *orders)
{
    site_t first = *input->site;
    first.apart = false;
    arena_t scratch = {0};
    alignment_t alignment = {.arena = &scratch, .atlas = &(atlas_t){.sites = {&first, 1, 1}}};
    bool well = align_file(inputs, input, &alignment, orders);
    arena_free(&scratch);
    return well;
}

/* A scalar or a column has no site, so this keeps the units of its first file in `*units`. */
static bool check_small_file(const inputs_t *inputs, input_t *input, const char **units,
                             orders_t *orders)
{
    collection_t *collection = &input->collection;
    const input_file_t *file = &collection->file;
    netcdf_lock();
    const char *own = files_text(&collection->arena, selection_group(&collection->selection, file),
                                 collection->selection.variable, "units");
    bool well = input->target.kind != TARGET_COLUMN ||
                target_order_points(&input->target, collection, orders);
    netcdf_unlock();
    *units = *units ? *units : own;
    return well &&
           (inputs->allow & SUNDOG_ALLOW_OTHER_UNITS || !units_differ(own, *units) ||
            fail("variable '%s' has the units '%s' in '%s', but '%s' in '%s'. Convert the "
                 "values, or take them as they are with --allow other-units",
                 collection->variable, own, file->path, *units, collection->files.items[0].path));
}

static bool find_orders(const inputs_t *inputs, const atlas_t *atlas, input_t *input,
                        orders_t *orders)
{
    const char *units = NULL;
    bool well = true, has_site = input->target.kind == TARGET_FIELDS;
    for (int n = 0; n < input->collection.files.count && well; n++)
        well = collection_enter(&input->collection, n) &&
               (!has_site ? check_small_file(inputs, input, &units, &orders[n])
                : n       ? align_later_file(inputs, input, &orders[n])
                          : align_first_file(inputs, atlas, input, orders));
    return well;
}

/* ---- All files, on all ranks ---- */

static void share_orders(const sundog_context *context, collection_t *collection, orders_t *orders)
{
    for (int n = 0; n < collection->stored.dimension_count; n++) {
        const dimension_t *own = &collection->stored.dimensions[n];
        int *order = (int *)orders->along[own->axis], moves = order != NULL;
        MPI_Bcast(&moves, 1, MPI_INT, 0, context->ranks);
        if (!moves)
            continue;
        orders->along[own->axis] = order =
            order ? order : ARENA_NEW(&collection->arena, int, own->size);
        MPI_Bcast(order, own->size, MPI_INT, 0, context->ranks);
    }
}

/* Collective. The orders for each of the input's files; or NULL after a failure. */
static const orders_t *align_input(const inputs_t *inputs, const atlas_t *atlas, input_t *input)
{
    sundog_context *context = inputs->context;
    collection_t *collection = &input->collection;
    orders_t *orders = ARENA_NEW(&collection->arena, orders_t, collection->files.count);
    if (!context_agree(context, context->rank > 0 || find_orders(inputs, atlas, input, orders)))
        return NULL;
    for (int n = 0; n < collection->files.count; n++)
        share_orders(context, collection, &orders[n]);
    return orders;
}

bool inputs_align(inputs_t *inputs, input_t *input)
{
    if (!inputs->foreseen && inputs->context->rank == 0)
        sites_foresee(&inputs->atlas, inputs->program);
    inputs->foreseen = true;
    input->collection.orders = align_input(inputs, &inputs->atlas, input);
    return input->collection.orders;
}

void input_keep_site(atlas_t *atlas, input_t *input, bool wanted)
{
    if (input->site && wanted)
        atlas_add(atlas, input->site);
    input->site = NULL;
    arena_free(&input->site_arena);
}

/* ---- Coordinates that `init` computes ---- */

static bool agrees_with_inputs(const inputs_t *inputs, arena_t *arena, const ncvar_t *stored,
                               double *values)
{
    const dimension_t *along = stored->dimensions;
    alignment_t alignment = {arena, &inputs->atlas,
                             .site = site_of_coordinate(arena, stored, along, values)};
    if (!alignment.site || atlas_find(&inputs->atlas, stored->name))
        return true;
    LIST_PUSH(arena, alignment.coordinates,
              alignment.site->variable.dimensions.items[0]->coordinate);
    return align(&alignment) && (!alignment.orders[along->axis] ||
                                 fail("the inputs have their points along %s in another order than "
                                      "'%s', which `init` computed "
                                      "after they had been read. Give it by one formula of the "
                                      "index and parameters, so that they are "
                                      "aligned with it, or use --allow other-coordinates",
                                      along->name, stored->name));
}

bool inputs_check_computed(const inputs_t *inputs)
{
    if (!inputs->list.count || inputs->allow & SUNDOG_ALLOW_OTHER_COORDINATES)
        return true;
    arena_t arena = {0};
    bool well = true;
    ncvar_list_t all = ncvar_all(&arena, inputs->program);
    FOR_EACH (stored, all) {
        if (!well || stored->dimension_count != 1 || !coordinate_field_is_implied(stored) ||
            !ncvar_is_written(stored, SECTION_INIT) || ncvar_is_written(stored, SECTION_STEP) ||
            coordinate_field_foresee(&arena, inputs->program, stored, stored->dimensions))
            continue;
        well = context_agree(inputs->context, inputs->engine->functions->wait(inputs->engine));
        double *values =
            well ? coordinate_field_gather(&arena, inputs->context, inputs->engine, stored) : NULL;
        well = well && context_agree(inputs->context,
                                     !values || agrees_with_inputs(inputs, &arena, stored, values));
    }
    arena_free(&arena);
    return well;
}

/* ---- Restarts ---- */

void inputs_save_coordinates(const inputs_t *inputs, ncfile_t *file)
{
    sites_save(&inputs->atlas, file);
}

bool inputs_check_as_stored(const inputs_t *inputs, const char *checkpoint)
{
    FOR_EACH (input, inputs->list)
        if ((*input)->forcing && (*input)->turned)
            return fail(
                "'%s' is of a release that read forcing in the order in which it is stored, "
                "but '%s' would now be put in another order along '%s'. Add ,as_stored to "
                "go on as before, or start the run again",
                checkpoint, (*input)->collection.path, (*input)->turned);
    return true;
}

bool inputs_restore_coordinates(inputs_t *inputs, const input_file_t *checkpoint)
{
    if (!sites_are_saved(checkpoint))
        return true;
    atlas_t atlas = {0};
    bool root = inputs->context->rank == 0;
    if (root)
        sites_foresee(&atlas, inputs->program);
    bool well =
        context_agree(inputs->context, !root || sites_restore(&atlas, inputs->program, checkpoint));
    const orders_t **aligned = ARENA_NEW(&inputs->arena, const orders_t *, inputs->list.count + 1);
    for (int n = 0; n < inputs->list.count; n++) {
        input_t *input = inputs->list.items[n];
        aligned[n] =
            well && input->forcing ? align_input(inputs, &atlas, input) : input->collection.orders;
        well = well && aligned[n];
        input_keep_site(&atlas, input, well);
    }
    for (int n = 0; n < inputs->list.count && well; n++)
        inputs->list.items[n]->collection.orders = aligned[n];
    arena_free(well ? &inputs->atlas.arena : &atlas.arena);
    inputs->atlas = well ? atlas : inputs->atlas;
    inputs->foreseen = inputs->foreseen || well;
    inputs->restored = inputs->restored || well;
    return well;
}

/* The output is taken for one more input, which must need no aligning. A file that does not fit the
 * field at all is refused by the checks of its header. */
bool inputs_check_continued(const inputs_t *inputs, const input_file_t *output,
                            const ncvar_t *stored)
{
    arena_t arena = {0};
    attributes_t described = ncvar_descriptions(&arena, inputs->program, stored->name);
    bool comparable = inputs->restored && !(inputs->allow & SUNDOG_ALLOW_OTHER_COORDINATES) &&
                      !attributes_find(&described, "coordinates");
    FOR_EACH (site, inputs->atlas.sites)
        comparable = comparable && !site->apart;
    selection_t selection;
    alignment_t alignment = {.arena = &arena, .atlas = &inputs->atlas};
    bool same = true;
    if (comparable &&
        selection_make(&selection, &arena, output, arena_format(&arena, "%s,time=0", stored->name),
                       stored) &&
        site_load(&alignment, output, &selection, stored)) {
        alignment.site->field = ""; /* the first release gave all fields the same stagger */
        same = align(&alignment);
        for (int axis = 0; axis < MOST_DIMENSIONS; axis++)
            same = same && !alignment.orders[axis];
    }
    arena_free(&arena);
    return same ||
           fail("the restarted run cannot go on with '%s', where '%s' has other coordinates "
                "than in the checkpoint, or another order. Move it away, or name another file",
                output->path, stored->name);
}
