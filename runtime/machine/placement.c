/* Every rank works out the places of all ranks and keeps its own: first GPUs, then cores. */
#include "runtime/machine/placement.h"

#include <limits.h>
#include <stdlib.h>

typedef struct core {
    hwloc_const_cpuset_t processors;
    int use;  /* the ranks that may run on it */
    int load; /* the ranks that have taken it */
} core_t;

typedef struct tenant {
    int rank;
    hwloc_const_cpuset_t binding;
    int_list_t gpus;  /* that it sees */
    int *distances;   /* to each of those */
    int_list_t taken; /* its choices among those */
    int gpu;          /* the first choice, among the node's; or -1 */
    int_list_t cores; /* that it may take, in ascending order */
    int share;        /* how many of them it gets */
    int_list_t units;
} tenant_t;

typedef struct seating {
    arena_t *arena;
    const node_description_t *node;
    LIST(core_t) cores;
    LIST(tenant_t) tenants;
    int *gpu_loads;
    int usable_cores; /* within the quota */
} seating_t;

/* ---- GPUs ---- */

static int distance(hwloc_topology_t topology, hwloc_const_cpuset_t binding,
                    hwloc_const_cpuset_t near)
{
    if (hwloc_bitmap_isincluded(binding, near))
        return 0;
    if (hwloc_bitmap_intersects(binding, near))
        return 1;
    hwloc_obj_t here = hwloc_get_obj_covering_cpuset(topology, binding);
    hwloc_obj_t there = hwloc_get_obj_covering_cpuset(topology, near);
    /* Depths differ between ranks whose control groups show them different topologies. */
    int shared_depth =
        here && there ? hwloc_get_common_ancestor_obj(topology, here, there)->depth : 0;
    return INT_MAX - shared_depth;
}

/* An idle GPU that is far away beats a near one that must be shared. */
static bool is_better_match(const seating_t *seating, const tenant_t *a, int a_device,
                            const tenant_t *b, int b_device)
{
    int a_load = seating->gpu_loads[a->gpus.items[a_device]];
    int b_load = seating->gpu_loads[b->gpus.items[b_device]];
    if (a->gpus.count != b->gpus.count)
        return a->gpus.count < b->gpus.count;
    if (a_load != b_load)
        return a_load < b_load;
    return a->distances[a_device] < b->distances[b_device];
}

/* How many GPUs every rank can have to itself, whatever the others take. Ranks have equal shares of
 * the grid, so more for some would gain nothing. */
static int gpus_for_each(const seating_t *seating)
{
    int least = INT_MAX;
    FOR_EACH (tenant, seating->tenants) {
        int rivals = 0;
        FOR_EACH (other, seating->tenants) {
            bool meets = false;
            FOR_EACH (gpu, other->gpus)
                meets |= list_find(&tenant->gpus, *gpu) >= 0;
            rivals += meets;
        }
        if (rivals && tenant->gpus.count / rivals < least)
            least = tenant->gpus.count / rivals;
    }
    return least;
}

/* An idle GPU like the rank's first, near the rank and then near that one; or -1. */
static int further_device(const seating_t *seating, const tenant_t *tenant)
{
    const node_description_t *node = seating->node;
    int best = -1, best_apart = 0;
    for (int device = 0; device < tenant->gpus.count; device++) {
        int gpu = tenant->gpus.items[device];
        if (seating->gpu_loads[gpu] ||
            (node->gpu_models && node->gpu_models[gpu] != node->gpu_models[tenant->gpu]))
            continue;
        int apart = distance(node->topology, node->gpu_near[tenant->gpu], node->gpu_near[gpu]);
        if (best < 0 || tenant->distances[device] < tenant->distances[best] ||
            (tenant->distances[device] == tenant->distances[best] && apart < best_apart)) {
            best = device;
            best_apart = apart;
        }
    }
    return best;
}

static void choose_gpus(seating_t *seating)
{
    int each = gpus_for_each(seating);
    for (;;) {
        tenant_t *best = NULL;
        int best_device = 0;
        FOR_EACH (tenant, seating->tenants)
            for (int device = 0; tenant->gpu < 0 && device < tenant->gpus.count; device++)
                if (!best || is_better_match(seating, tenant, device, best, best_device)) {
                    best = tenant;
                    best_device = device;
                }
        if (!best)
            return;
        best->gpu = best->gpus.items[best_device];
        for (int device = best_device; device >= 0;) {
            LIST_PUSH(seating->arena, best->taken, device);
            seating->gpu_loads[best->gpus.items[device]]++;
            device = best->taken.count < each ? further_device(seating, best) : -1;
        }
    }
}

/* ---- Cores ---- */

static int_list_t cores_within(const seating_t *seating, hwloc_const_cpuset_t a,
                               hwloc_const_cpuset_t b)
{
    int_list_t found = {0};
    for (int c = 0; c < seating->cores.count; c++)
        if (hwloc_bitmap_intersects(seating->cores.items[c].processors, a) &&
            hwloc_bitmap_intersects(seating->cores.items[c].processors, b))
            LIST_PUSH(seating->arena, found, c);
    return found;
}

/* The cores of its binding; only those near its GPUs, if they are enough for all who want them. */
static int_list_t eligible_cores(const seating_t *seating, const tenant_t *tenant)
{
    if (tenant->gpu >= 0) {
        const hwloc_const_cpuset_t *near = seating->node->gpu_near;
        int rivals = 0;
        FOR_EACH (other, seating->tenants)
            rivals += other->gpu >= 0 && hwloc_bitmap_intersects(other->binding, tenant->binding) &&
                      hwloc_bitmap_intersects(near[other->gpu], near[tenant->gpu]);
        hwloc_cpuset_t near_any = hwloc_bitmap_alloc();
        FOR_EACH (device, tenant->taken)
            hwloc_bitmap_or(near_any, near_any, near[tenant->gpus.items[*device]]);
        int_list_t cores = cores_within(seating, tenant->binding, near_any);
        hwloc_bitmap_free(near_any);
        if (cores.count > 0 && cores.count >= rivals)
            return cores;
    }
    return cores_within(seating, tenant->binding, tenant->binding);
}

static int last_core(const tenant_t *tenant)
{
    return tenant->cores.count ? tenant->cores.items[tenant->cores.count - 1] : -1;
}

/* Cores are dealt from the lowest, so ranks whose cores end first must choose first. */
static int compare_turns(const void *left, const void *right)
{
    const tenant_t *a = left, *b = right;
    if (last_core(a) != last_core(b))
        return last_core(a) - last_core(b);
    return a->cores.count != b->cores.count ? a->cores.count - b->cores.count : a->rank - b->rank;
}

/* The least loaded of the rank's cores, and of those the least wanted. */
static core_t *quietest_core(const seating_t *seating, const tenant_t *tenant)
{
    core_t *best = NULL;
    FOR_EACH (c, tenant->cores) {
        core_t *core = &seating->cores.items[*c];
        if (!best || core->load < best->load || (core->load == best->load && core->use < best->use))
            best = core;
    }
    return best;
}

/* Sizes the shares by a trial in which ranks take one free core each, round after round. */
static void size_shares(seating_t *seating)
{
    int taken = 0, before;
    do {
        before = taken;
        FOR_EACH (tenant, seating->tenants) {
            core_t *core = quietest_core(seating, tenant);
            if (core && core->load == 0 && taken < seating->usable_cores) {
                core->load++;
                tenant->share++;
                taken++;
            }
        }
    } while (taken > before);
    FOR_EACH (core, seating->cores)
        core->load = 0;
}

/* Ranks that share a core take different hardware threads of it. */
static void take_core(const seating_t *seating, tenant_t *tenant, core_t *core)
{
    hwloc_topology_t topology = seating->node->topology;
    int_list_t units = {0};
    hwloc_obj_t unit = NULL;
    while ((unit = hwloc_get_next_obj_inside_cpuset_by_type(topology, core->processors,
                                                            HWLOC_OBJ_PU, unit)))
        if (hwloc_bitmap_isset(tenant->binding, unit->os_index))
            LIST_PUSH(seating->arena, units, (int)unit->logical_index);
    if (units.count > 0)
        LIST_PUSH(seating->arena, tenant->units, units.items[core->load++ % units.count]);
}

static void choose_cores(seating_t *seating)
{
    FOR_EACH (tenant, seating->tenants) {
        tenant->cores = eligible_cores(seating, tenant);
        FOR_EACH (c, tenant->cores)
            seating->cores.items[*c].use++;
    }
    if (seating->tenants.count > 1)
        qsort(seating->tenants.items, seating->tenants.count, sizeof(tenant_t), compare_turns);
    size_shares(seating);
    FOR_EACH (tenant, seating->tenants)
        FOR_EACH (c, tenant->cores)
            if (tenant->units.count < tenant->share && seating->cores.items[*c].load == 0)
                take_core(seating, tenant, &seating->cores.items[*c]);
    FOR_EACH (tenant, seating->tenants)
        if (tenant->units.count == 0 && tenant->cores.count > 0)
            take_core(seating, tenant, quietest_core(seating, tenant));
}

static const char *warn_of_idle_cores(const seating_t *seating)
{
    int busy = 0, ranks = seating->node->rank_count;
    FOR_EACH (core, seating->cores)
        busy += core->load > 0;
    if (seating->node->gpu_count > 0 || 2 * busy >= seating->usable_cores)
        return "";
    int each = seating->usable_cores > ranks ? seating->usable_cores / ranks : 1;
    return arena_format(
        seating->arena,
        "sundog: warning: the ranks are bound to %d of this node's %d cores; to use "
        "them all, give mpirun --bind-to none or --map-by slot:PE=%d\n",
        busy, seating->usable_cores, each);
}

/* ---- The whole ---- */

static tenant_t describe_tenant(arena_t *arena, const node_description_t *node, int rank)
{
    tenant_t tenant = {.rank = rank, .binding = node->bindings[rank], .gpu = -1};
    if (node->gpus_seen && node->gpu_count > 0)
        tenant.gpus = node->gpus_seen[rank];
    else
        for (int gpu = 0; gpu < node->gpu_count; gpu++)
            LIST_PUSH(arena, tenant.gpus, gpu);
    tenant.distances = ARENA_NEW(arena, int, tenant.gpus.count);
    for (int device = 0; device < tenant.gpus.count; device++)
        tenant.distances[device] =
            distance(node->topology, tenant.binding, node->gpu_near[tenant.gpus.items[device]]);
    return tenant;
}

placement_t placement_choose(arena_t *arena, const node_description_t *node, int rank)
{
    seating_t seating = {
        .arena = arena, .node = node, .gpu_loads = ARENA_NEW(arena, int, node->gpu_count)};
    /* Where the system reports no cores, each processor counts as one. */
    int depth = hwloc_get_type_or_below_depth(node->topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = hwloc_get_obj_by_depth(node->topology, depth, 0); core;
         core = core->next_cousin)
        LIST_PUSH(arena, seating.cores, (core_t){.processors = core->cpuset});
    bool rationed = node->core_quota > 0 && node->core_quota < seating.cores.count;
    seating.usable_cores = rationed ? (int)node->core_quota : seating.cores.count;
    for (int r = 0; r < node->rank_count; r++)
        LIST_PUSH(arena, seating.tenants, describe_tenant(arena, node, r));

    choose_gpus(&seating);
    choose_cores(&seating);

    /* Under a quota, other containers run on the same cores, and all would pick the first. */
    placement_t placement = {.floating = rationed, .warning = warn_of_idle_cores(&seating)};
    FOR_EACH (tenant, seating.tenants)
        if (tenant->rank == rank) {
            placement.units = tenant->units;
            placement.gpus = tenant->taken;
            placement.gpu = tenant->taken.count ? tenant->taken.items[0] : -1;
            placement.gpu_sharers = tenant->gpu >= 0 ? seating.gpu_loads[tenant->gpu] : 1;
        }
    if (placement.units.count == 0) { /* a sandbox whose bindings do not match its topology */
        LIST_PUSH(arena, placement.units, 0);
        placement.floating = true;
    }
    return placement;
}
