#include "runtime/machine/placement.h"

#include <limits.h>
#include <stdlib.h>

typedef struct core {
    hwloc_const_cpuset_t processors;
    int demand; /* the ranks that may run on it */
    int load;   /* the ranks that have taken it */
} core_t;

/* One of the node's ranks. A GPU's index among those that the rank sees is called a device. */
typedef struct local_rank {
    int rank;
    hwloc_const_cpuset_t binding;
    int_list_t gpus;  /* that it sees */
    int *distances;   /* to each of those */
    int_list_t taken; /* indices into `gpus` */
    int gpu;          /* the first of those, in the node's numbering; or -1 */
    int_list_t cores; /* that it may take, in ascending order */
    int core_count;   /* how many of them it gets */
    int_list_t units;
} local_rank_t;

typedef struct mapping {
    arena_t *arena;
    const node_description_t *node;
    LIST(core_t) cores;
    LIST(local_rank_t) ranks;
    int *gpu_loads;
    int usable_cores; /* within the quota */
} mapping_t;

/* ---- GPUs ---- */

/* How far a set of processors is from those near a GPU. Only the order of the results matters. */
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

/* Ranks that see fewer GPUs choose first. An idle GPU far away beats a shared one nearby. */
static bool is_better_match(const mapping_t *mapping, const local_rank_t *a, int a_device,
                            const local_rank_t *b, int b_device)
{
    int a_load = mapping->gpu_loads[a->gpus.items[a_device]];
    int b_load = mapping->gpu_loads[b->gpus.items[b_device]];
    if (a->gpus.count != b->gpus.count)
        return a->gpus.count < b->gpus.count;
    if (a_load != b_load)
        return a_load < b_load;
    return a->distances[a_device] < b->distances[b_device];
}

/* How many GPUs every rank can have to itself. Subdomains are of equal size, so giving some ranks
 * more would gain nothing. */
static int gpus_for_each(const mapping_t *mapping)
{
    int least = INT_MAX;
    FOR_EACH (local, mapping->ranks) {
        int rivals = 0;
        FOR_EACH (other, mapping->ranks) {
            bool meets = false;
            FOR_EACH (gpu, other->gpus)
                meets |= list_find(&local->gpus, *gpu) >= 0;
            rivals += meets;
        }
        if (rivals && local->gpus.count / rivals < least)
            least = local->gpus.count / rivals;
    }
    return least;
}

/* The idle GPU of the same model that is nearest to the rank, then to its first GPU; or -1. */
static int next_device(const mapping_t *mapping, const local_rank_t *local)
{
    const node_description_t *node = mapping->node;
    int best = -1, best_apart = 0;
    for (int device = 0; device < local->gpus.count; device++) {
        int gpu = local->gpus.items[device];
        if (mapping->gpu_loads[gpu] || node->gpu_models[gpu] != node->gpu_models[local->gpu])
            continue;
        int apart = distance(node->topology, node->gpu_near[local->gpu], node->gpu_near[gpu]);
        if (best < 0 || local->distances[device] < local->distances[best] ||
            (local->distances[device] == local->distances[best] && apart < best_apart)) {
            best = device;
            best_apart = apart;
        }
    }
    return best;
}

static void choose_gpus(mapping_t *mapping)
{
    int each = gpus_for_each(mapping);
    for (;;) {
        local_rank_t *best = NULL;
        int best_device = 0;
        FOR_EACH (local, mapping->ranks)
            for (int device = 0; local->gpu < 0 && device < local->gpus.count; device++)
                if (!best || is_better_match(mapping, local, device, best, best_device)) {
                    best = local;
                    best_device = device;
                }
        if (!best)
            return;
        best->gpu = best->gpus.items[best_device];
        for (int device = best_device; device >= 0;) {
            LIST_PUSH(mapping->arena, best->taken, device);
            mapping->gpu_loads[best->gpus.items[device]]++;
            device = best->taken.count < each ? next_device(mapping, best) : -1;
        }
    }
}

/* ---- Cores ---- */

static int_list_t cores_within(const mapping_t *mapping, hwloc_const_cpuset_t a,
                               hwloc_const_cpuset_t b)
{
    int_list_t found = {0};
    for (int c = 0; c < mapping->cores.count; c++)
        if (hwloc_bitmap_intersects(mapping->cores.items[c].processors, a) &&
            hwloc_bitmap_intersects(mapping->cores.items[c].processors, b))
            LIST_PUSH(mapping->arena, found, c);
    return found;
}

/* The cores of its binding; only those near its GPUs, if they are enough for all who want them. */
static int_list_t eligible_cores(const mapping_t *mapping, const local_rank_t *local)
{
    if (local->gpu >= 0) {
        const hwloc_const_cpuset_t *near = mapping->node->gpu_near;
        int rivals = 0;
        FOR_EACH (other, mapping->ranks)
            rivals += other->gpu >= 0 && hwloc_bitmap_intersects(other->binding, local->binding) &&
                      hwloc_bitmap_intersects(near[other->gpu], near[local->gpu]);
        hwloc_cpuset_t near_any = hwloc_bitmap_alloc();
        FOR_EACH (device, local->taken)
            hwloc_bitmap_or(near_any, near_any, near[local->gpus.items[*device]]);
        int_list_t cores = cores_within(mapping, local->binding, near_any);
        hwloc_bitmap_free(near_any);
        if (cores.count > 0 && cores.count >= rivals)
            return cores;
    }
    return cores_within(mapping, local->binding, local->binding);
}

static int last_core(const local_rank_t *local)
{
    return local->cores.count ? local->cores.items[local->cores.count - 1] : -1;
}

/* Cores are dealt from the lowest, so ranks whose cores end first must choose first. */
static int compare_last_cores(const void *left, const void *right)
{
    const local_rank_t *a = left, *b = right;
    if (last_core(a) != last_core(b))
        return last_core(a) - last_core(b);
    return a->cores.count != b->cores.count ? a->cores.count - b->cores.count : a->rank - b->rank;
}

/* Of the rank's least loaded cores, the one in least demand. */
static core_t *least_loaded_core(const mapping_t *mapping, const local_rank_t *local)
{
    core_t *best = NULL;
    FOR_EACH (c, local->cores) {
        core_t *core = &mapping->cores.items[*c];
        if (!best || core->load < best->load ||
            (core->load == best->load && core->demand < best->demand))
            best = core;
    }
    return best;
}

/* Finds how many cores each rank gets, by dealing out the free ones round-robin. */
static void count_cores(mapping_t *mapping)
{
    int taken = 0, before;
    do {
        before = taken;
        FOR_EACH (local, mapping->ranks) {
            core_t *core = least_loaded_core(mapping, local);
            if (core && core->load == 0 && taken < mapping->usable_cores) {
                core->load++;
                local->core_count++;
                taken++;
            }
        }
    } while (taken > before);
    FOR_EACH (core, mapping->cores)
        core->load = 0;
}

/* Ranks that share a core take different hardware threads of it. */
static void take_core(const mapping_t *mapping, local_rank_t *local, core_t *core)
{
    hwloc_topology_t topology = mapping->node->topology;
    int_list_t units = {0};
    hwloc_obj_t unit = NULL;
    while ((unit = hwloc_get_next_obj_inside_cpuset_by_type(topology, core->processors,
                                                            HWLOC_OBJ_PU, unit)))
        if (hwloc_bitmap_isset(local->binding, unit->os_index))
            LIST_PUSH(mapping->arena, units, (int)unit->logical_index);
    if (units.count > 0)
        LIST_PUSH(mapping->arena, local->units, units.items[core->load++ % units.count]);
}

static void choose_cores(mapping_t *mapping)
{
    FOR_EACH (local, mapping->ranks) {
        local->cores = eligible_cores(mapping, local);
        FOR_EACH (c, local->cores)
            mapping->cores.items[*c].demand++;
    }
    if (mapping->ranks.count > 1)
        qsort(mapping->ranks.items, mapping->ranks.count, sizeof(local_rank_t), compare_last_cores);
    count_cores(mapping);
    FOR_EACH (local, mapping->ranks)
        FOR_EACH (c, local->cores)
            if (local->units.count < local->core_count && mapping->cores.items[*c].load == 0)
                take_core(mapping, local, &mapping->cores.items[*c]);
    FOR_EACH (local, mapping->ranks)
        if (local->units.count == 0 && local->cores.count > 0)
            take_core(mapping, local, least_loaded_core(mapping, local));
}

static const char *warn_of_idle_cores(const mapping_t *mapping)
{
    int busy = 0, ranks = mapping->node->rank_count;
    FOR_EACH (core, mapping->cores)
        busy += core->load > 0;
    if (mapping->node->gpu_count > 0 || 2 * busy >= mapping->usable_cores)
        return "";
    int each = mapping->usable_cores > ranks ? mapping->usable_cores / ranks : 1;
    return arena_format(
        mapping->arena,
        "sundog: warning: the ranks are bound to %d of this node's %d cores; to use "
        "them all, give mpirun --bind-to none or --map-by slot:PE=%d\n",
        busy, mapping->usable_cores, each);
}

/* ---- The whole node ---- */

static local_rank_t describe_rank(arena_t *arena, const node_description_t *node, int rank)
{
    local_rank_t local = {.rank = rank, .binding = node->bindings[rank], .gpu = -1};
    if (node->gpu_count > 0)
        local.gpus = node->gpus_seen[rank];
    local.distances = ARENA_NEW(arena, int, local.gpus.count);
    for (int device = 0; device < local.gpus.count; device++)
        local.distances[device] =
            distance(node->topology, local.binding, node->gpu_near[local.gpus.items[device]]);
    return local;
}

placement_t placement_choose(arena_t *arena, const node_description_t *node, int rank)
{
    mapping_t mapping = {
        .arena = arena, .node = node, .gpu_loads = ARENA_NEW(arena, int, node->gpu_count)};
    /* Where the system reports no cores, each processor counts as one. */
    int depth = hwloc_get_type_or_below_depth(node->topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = hwloc_get_obj_by_depth(node->topology, depth, 0); core;
         core = core->next_cousin)
        LIST_PUSH(arena, mapping.cores, (core_t){.processors = core->cpuset});
    bool has_quota = node->core_quota > 0 && node->core_quota < mapping.cores.count;
    mapping.usable_cores = has_quota ? (int)node->core_quota : mapping.cores.count;
    for (int r = 0; r < node->rank_count; r++)
        LIST_PUSH(arena, mapping.ranks, describe_rank(arena, node, r));

    choose_gpus(&mapping);
    choose_cores(&mapping);

    /* Under a quota, other containers run on the same cores, and all would pick the first. */
    placement_t placement = {.floating = has_quota,
                             .warning = warn_of_idle_cores(&mapping),
                             .node_cores = mapping.cores.count,
                             .node_domains =
                                 hwloc_get_nbobjs_by_type(node->topology, HWLOC_OBJ_NUMANODE)};
    FOR_EACH (local, mapping.ranks)
        if (local->rank == rank) {
            placement.units = local->units;
            placement.gpus = local->taken;
            placement.gpu = local->taken.count ? local->taken.items[0] : -1;
            placement.gpu_sharers = local->gpu >= 0 ? mapping.gpu_loads[local->gpu] : 1;
        }
    if (placement.units.count == 0) { /* a sandbox whose bindings do not match its topology */
        LIST_PUSH(arena, placement.units, 0);
        placement.floating = true;
    }
    return placement;
}
