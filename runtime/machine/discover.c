#include "runtime/machine/discover.h"

#include <errno.h>
#include <hwloc/linux.h>
#include <math.h>
#include <string.h>

#include "runtime/machine/environment.h"
#include "support/cgroup.h"
#include "support/error.h"

enum { MAX_GPUS = 32, MASK_WORDS = 128 }; /* Linux has at most 8192 processors */

/* What a rank tells the others of its node. */
typedef struct report {
    unsigned long binding[MASK_WORDS];
    int gpu_count;
    found_gpu_t gpus[MAX_GPUS];
} report_t;

typedef LIST(hwloc_bitmap_t) bitmap_list_t;

/* Reading one file is much quicker than having hwloc discover every PCI device. */
static void find_near_processors(arena_t *arena, const gpu_identity_t *gpu, hwloc_cpuset_t near)
{
    const char *path = arena_format(arena, "/sys/bus/pci/devices/%s/local_cpus", gpu->bus);
    if (hwloc_linux_read_path_as_cpumask(path, near) != 0 || hwloc_bitmap_iszero(near))
        hwloc_bitmap_fill(near);
}

/* Loaded as StarPU loads its own, so that both number the processors alike: without those that a
 * control group forbids. */
static bool load_topology(hwloc_topology_t *topology)
{
    if (hwloc_topology_init(topology) != 0)
        return fail("hwloc cannot start: %s", strerror(errno));
    const char *saved = environment_text("STARPU_HWLOC_INPUT");
    if (saved)
        hwloc_topology_set_xml(*topology, saved);
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
    if (hwloc_topology_load(*topology) == 0)
        return true;
    fail("hwloc cannot read this machine's topology: %s", strerror(errno));
    hwloc_topology_destroy(*topology);
    return false;
}

static void fill_report(hwloc_topology_t topology, const inventory_t *inventory, report_t *report)
{
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology, binding, HWLOC_CPUBIND_PROCESS) != 0 ||
        !hwloc_bitmap_intersects(binding, all))
        hwloc_bitmap_copy(binding, all);
    for (int w = 0; w < MASK_WORDS; w++)
        report->binding[w] = hwloc_bitmap_to_ith_ulong(binding, w);
    hwloc_bitmap_free(binding);

    for (; report->gpu_count < inventory->gpus.count && report->gpu_count < MAX_GPUS;
         report->gpu_count++)
        report->gpus[report->gpu_count] = inventory->gpus.items[report->gpu_count];
}

/* Numbers the GPUs that any rank sees, since a launcher may show each rank different ones. */
static const int_list_t *number_gpus(arena_t *arena, const report_t *reports, int rank_count,
                                     bitmap_list_t *near, uint64_t *models)
{
    int_list_t *seen = ARENA_NEW(arena, int_list_t, rank_count);
    LIST(const gpu_identity_t *) known = {0};
    for (int r = 0; r < rank_count; r++)
        for (int device = 0; device < reports[r].gpu_count; device++) {
            const gpu_identity_t *gpu = &reports[r].gpus[device].identity;
            int number = 0;
            while (number < known.count && memcmp(known.items[number], gpu, sizeof(*gpu)) != 0)
                number++;
            if (number == known.count) {
                LIST_PUSH(arena, known, gpu);
                models[number] = reports[r].gpus[device].model;
                LIST_PUSH(arena, *near, hwloc_bitmap_alloc());
                find_near_processors(arena, gpu, near->items[number]);
            }
            LIST_PUSH(arena, seen[r], number);
        }
    return seen;
}

static placement_t place(arena_t *arena, hwloc_topology_t topology, const report_t *reports,
                         int rank_count, int rank)
{
    bitmap_list_t bindings = {0}, near = {0};
    for (int r = 0; r < rank_count; r++) {
        LIST_PUSH(arena, bindings, hwloc_bitmap_alloc());
        for (int w = 0; w < MASK_WORDS; w++)
            if (reports[r].binding[w])
                hwloc_bitmap_set_ith_ulong(bindings.items[r], w, reports[r].binding[w]);
    }
    uint64_t *models = ARENA_NEW(arena, uint64_t, rank_count * MAX_GPUS);
    const int_list_t *seen = number_gpus(arena, reports, rank_count, &near, models);
    double quota = cgroup_cores();
    node_description_t node = {.topology = topology,
                               .rank_count = rank_count,
                               .bindings = (const hwloc_const_cpuset_t *)bindings.items,
                               .gpu_count = near.count,
                               .gpu_near = (const hwloc_const_cpuset_t *)near.items,
                               .gpus_seen = seen,
                               .gpu_models = models,
                               .core_quota = isfinite(quota) ? quota : 0};
    placement_t placement = placement_choose(arena, &node, rank);
    FOR_EACH (gpu, placement.gpus)
        *gpu = reports[rank].gpus[*gpu].number;
    placement.gpu = placement.gpus.count ? placement.gpus.items[0] : -1;
    FOR_EACH (bitmap, bindings)
        hwloc_bitmap_free(*bitmap);
    FOR_EACH (bitmap, near)
        hwloc_bitmap_free(*bitmap);
    return placement;
}

/* StarPU aborts when a sandbox refuses to bind a worker, so this thread tries first. */
static bool can_bind(hwloc_topology_t topology, const int_list_t *units)
{
    hwloc_cpuset_t before = hwloc_bitmap_alloc();
    bool allowed = hwloc_get_cpubind(topology, before, HWLOC_CPUBIND_THREAD) == 0;
    if (allowed) {
        FOR_EACH (unit, *units) {
            hwloc_obj_t processor = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, *unit);
            allowed &= hwloc_set_cpubind(topology, processor->cpuset, HWLOC_CPUBIND_THREAD) == 0;
        }
        hwloc_set_cpubind(topology, before, HWLOC_CPUBIND_THREAD);
    }
    hwloc_bitmap_free(before);
    return allowed;
}

bool discover_placement(arena_t *arena, MPI_Comm node, const inventory_t *inventory,
                        placement_t *placement)
{
    int rank, rank_count;
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &rank_count);
    report_t *reports = ARENA_NEW(arena, report_t, rank_count);
    hwloc_topology_t topology;
    bool loaded = load_topology(&topology);
    if (loaded)
        fill_report(topology, inventory, &reports[rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, reports, sizeof(report_t), MPI_BYTE, node);
    if (!loaded)
        return false;

    *placement = place(arena, topology, reports, rank_count, rank);
    placement->floating = placement->floating || !can_bind(topology, &placement->units);
    hwloc_topology_destroy(topology);
    return true;
}
