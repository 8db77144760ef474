/* The public functions that give a program its mesh, from a file or from a host model's tables. */
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/api/api.h"
#include "runtime/api/mesh_parts.h"
#include "runtime/io/mesh/read.h"

/* An empty mesh in the program's arena; or NULL if the program cannot take one. */
static mesh_t *begin_mesh(sundog_program *program)
{
    program_t *checked = &program->checked;
    if (program->state != PROGRAM_OPEN || checked->mesh) {
        fail_call("a program is given one mesh, before it is loaded");
        return NULL;
    }
    checked->warnings = (text_t){.arena = &checked->arena};
    return ARENA_NEW(&checked->arena, mesh_t, 1);
}

sundog_status sundog_program_read_mesh(sundog_program *program, const char *path)
{
    mesh_t *mesh = GIVEN(program) && GIVEN(path) ? begin_mesh(program) : NULL;
    if (!mesh || !mesh_read(&program->checked.arena, path, mesh, &program->checked.warnings))
        return status_of(false);
    program->checked.mesh = mesh;
    if (mesh->path)
        program_note_file(&program->checked, mesh->path);
    return SUNDOG_OK;
}

/* ---- A host model's tables ---- */

/* MPAS marks a missing neighbour with one more than the last number. */
static int to_index(const sundog_mesh *given, element_kind_t to, int entry)
{
    bool past_the_last = given->first_index == 1 && entry == given->count[to] + 1;
    return entry < given->first_index || past_the_last ? NO_NEIGHBOUR : entry - given->first_index;
}

static bool copy_table(arena_t *arena, const sundog_mesh *given, element_kind_t from,
                       element_kind_t to, table_t *table)
{
    const sundog_table *source = &given->tables[from][to];
    size_t count = (size_t)given->count[from], width = (size_t)source->width;
    if (!source->entries)
        return true;
    if (source->width < 1 || source->width > MOST_SLOTS_STORED)
        return fail_call("the mesh's table %s -> %s has a width of %d; it may be 1 to %d",
                         kind_singular(from), kind_singular(to), source->width, MOST_SLOTS_STORED);
    *table = (table_t){.width = source->width, .entries = ARENA_NEW(arena, int, count *width)};
    for (size_t element = 0; element < count; element++)
        for (size_t slot = 0; slot < width; slot++) {
            size_t place = given->slots_first ? slot * count + element : element * width + slot;
            table->entries[element * width + slot] = to_index(given, to, source->entries[place]);
        }
    return true;
}

static void *copy_array(arena_t *arena, const void *items, size_t bytes, uint64_t *digest)
{
    if (!items)
        return NULL;
    *digest = XXH3_64bits_withSeed(items, bytes, *digest);
    return arena_copy(arena, items, bytes);
}

static bool check_first_index(const sundog_mesh *given)
{
    return given->first_index == 0 || given->first_index == 1 ||
           fail_call("a mesh's first_index is 0 or 1, not %d", given->first_index);
}

static bool check_description(const sundog_mesh *given)
{
    if (!check_first_index(given))
        return false;
    double periods = given->period[0] + given->period[1];
    if (!isfinite(given->radius + periods) ||
        fmin(given->radius, fmin(given->period[0], given->period[1])) < 0 ||
        (given->planar ? given->radius : periods) > 0)
        return fail_call("a mesh may have a positive radius, or positive periods if it is planar");
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++) {
        bool needed = kind != EDGES || given->tables[EDGES][VERTICES].entries;
        if (given->count[kind] < needed || given->count[kind] > MOST_ELEMENTS)
            return fail_call("the mesh has %d %s; it may have 1 to %d", given->count[kind],
                             kind_plural(kind), MOST_ELEMENTS);
        if (given->count[kind] && !needed)
            return fail_call("the mesh counts its edges, but has no table of their vertices; with "
                             "a count of 0, Sundog numbers them");
        if (!given->longitude[kind] != !given->latitude[kind])
            return fail_call("the mesh's %s have only one of longitude and latitude",
                             kind_plural(kind));
    }
    return true;
}

/* `digest` covers what the mesh's fingerprint leaves out, so that ranks can compare that too. */
static bool copy_mesh(arena_t *arena, const sundog_mesh *given, mesh_t *mesh, uint64_t *digest)
{
    *mesh = (mesh_t){.name = "from the host",
                     .planar = given->planar,
                     .radius = given->radius,
                     .period = {given->period[0], given->period[1]}};
    const double lengths[] = {given->radius, given->period[0], given->period[1]};
    *digest = XXH3_64bits(lengths, sizeof(lengths));
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        mesh->count[from] = given->count[from];
        size_t bytes = (size_t)given->count[from] * sizeof(double);
        mesh->longitude[from] = copy_array(arena, given->longitude[from], bytes, digest);
        mesh->latitude[from] = copy_array(arena, given->latitude[from], bytes, digest);
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (!copy_table(arena, given, from, to, &mesh->tables[from][to]))
                return false;
    }
    mesh->cell_ranks =
        copy_array(arena, given->cell_ranks, (size_t)mesh->count[CELLS] * sizeof(int), digest);
    return true;
}

static bool take_whole(program_t *program, const sundog_mesh *given, mesh_t *mesh,
                       host_elements_t *host)
{
    uint64_t digest = 0;
    if (!check_description(given) || !copy_mesh(&program->arena, given, mesh, &digest) ||
        !mesh_complete(&program->arena, mesh, &program->warnings))
        return false;
    mesh->host = host;
    program->mesh = mesh;
    program->fingerprint ^= digest;
    return true;
}

sundog_status sundog_program_set_mesh(sundog_program *program, const sundog_mesh *mesh)
{
    mesh_t *own = GIVEN(program) && GIVEN(mesh) ? begin_mesh(program) : NULL;
    return status_of(own && take_whole(&program->checked, mesh, own, NULL));
}

/* ---- A host model's own part on each rank ---- */

static bool copy_elements(arena_t *arena, const sundog_mesh_part *part, element_kind_t kind,
                          host_elements_t *host)
{
    int count = part->local.count[kind], first = part->local.first_index;
    if (count < 0 || count > MOST_ELEMENTS)
        return fail_call("a part of the mesh has %d %s; it may have 0 to %d", count,
                         kind_plural(kind), MOST_ELEMENTS);
    if (count && !part->numbers[kind])
        return fail_call("a part of the mesh lacks the numbers of its %s", kind_plural(kind));
    *host = (host_elements_t){count, ARENA_NEW(arena, int, count), ARENA_NEW(arena, bool, count)};
    for (int n = 0; n < count; n++) {
        int number = part->numbers[kind][n];
        if (number < first || number - first >= MOST_ELEMENTS)
            return fail_call("a part of the mesh gives its %s %d (counting from 0) the number %d; "
                             "numbers run from %d to at most %d",
                             kind_singular(kind), n, number, first, MOST_ELEMENTS - 1 + first);
        host->numbers[n] = number - first;
        host->owned[n] = !part->owned[kind] || part->owned[kind][n];
    }
    return true;
}

/* The part becomes a mesh by the rank's own indices, with `host` in the lasting arena. */
static bool copy_part(arena_t *lasting, arena_t *scratch, const sundog_mesh_part *part,
                      mesh_t *local)
{
    if (part->local.cell_ranks)
        return fail_call("a part of a mesh takes no `cell_ranks`: its rank has the cells it owns");
    host_elements_t *host = ARENA_NEW(lasting, host_elements_t, LOCATION_COUNT);
    bool well = check_first_index(&part->local);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        well = well && copy_elements(lasting, part, kind, &host[kind]);
    well = well && copy_mesh(scratch, &part->local, local, &(uint64_t){0});
    local->host = host;
    return well;
}

sundog_status sundog_context_set_mesh(sundog_context *context, sundog_program *program,
                                      const sundog_mesh_part *part)
{
    if (!GIVEN(context) || !context_same_call(context, __func__, 0))
        return status_of(false);
    arena_t scratch = {0};
    mesh_t local = {0}, *own = GIVEN(program) && GIVEN(part) ? begin_mesh(program) : NULL;
    sundog_mesh whole;
    bool copied = own && copy_part(&program->checked.arena, &scratch, part, &local);
    bool done = context_agree(context, copied) && copied &&
                mesh_parts_join(&scratch, context, &local, &whole) &&
                context_agree(context, take_whole(&program->checked, &whole, own, local.host));
    arena_free(&scratch);
    return status_of(done);
}

/* ---- Queries ---- */

bool sundog_program_mesh(const sundog_program *program, sundog_mesh *mesh)
{
    const mesh_t *own = program ? program->checked.mesh : NULL;
    if (!own || !mesh)
        return own;
    *mesh = (sundog_mesh){.cell_ranks = own->cell_ranks,
                          .planar = own->planar,
                          .radius = own->planar ? 0 : mesh_radius(own)};
    for (int axis = 0; axis < 2 && own->planar; axis++)
        mesh->period[axis] = own->period[axis] > 0 ? own->period[axis] : 0;
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        mesh->count[from] = own->count[from];
        mesh->longitude[from] = own->longitude[from];
        mesh->latitude[from] = own->latitude[from];
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (!own->tables[from][to].overflow)
                mesh->tables[from][to] =
                    (sundog_table){own->tables[from][to].entries, own->tables[from][to].width};
    }
    return true;
}

int sundog_program_field_location(const sundog_program *program, const char *field)
{
    if (!program || !field || program->state != PROGRAM_LOADED)
        return -1;
    FOR_EACH (own, program->checked.fields)
        if (!own->temporary && (strcmp(own->name, field) == 0 ||
                                (own->field_array && strcmp(own->field_array->name, field) == 0)))
            return axes_location(own->axes);
    return -1;
}
