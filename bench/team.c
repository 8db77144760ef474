#include "bench/team.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/machine/context.h"

/* Not from omp.h, which clang-tidy does not find without an OpenMP library of its own. */
void omp_set_num_threads(int count);

struct team {
    const placement_t *placement;
    hwloc_topology_t topology;
    hwloc_cpuset_t own_binding; /* of the main thread, which is also the first thread */
};

team_t *team_create(bench_t *bench)
{
    team_t *team = ARENA_NEW(&bench->arena, team_t, 1);
    team->placement = &bench->context->placement;
    team->own_binding = hwloc_bitmap_alloc();
    if (hwloc_topology_init(&team->topology) || hwloc_topology_load(team->topology) ||
        hwloc_get_cpubind(team->topology, team->own_binding, HWLOC_CPUBIND_THREAD))
        give_up("hwloc cannot describe this machine: %s", strerror(errno));
    return team;
}

int team_size(const team_t *team)
{
    return team->placement->units.count;
}

static void take_seat(const team_t *team, int thread)
{
    hwloc_obj_t unit = hwloc_get_obj_by_type(team->topology, HWLOC_OBJ_PU,
                                             (unsigned)team->placement->units.items[thread]);
    if (!team->placement->floating &&
        hwloc_set_cpubind(team->topology, unit->cpuset, HWLOC_CPUBIND_THREAD))
        give_up("cannot bind a thread: %s", strerror(errno));
}

double team_time(const team_t *team, team_work_t *work, void *data)
{
    int size = team_size(team);
    double start = 0, end = 0;
#pragma omp parallel num_threads(size)
    {
#pragma omp for schedule(static)
        for (int thread = 0; thread < size; thread++)
            take_seat(team, thread);
#pragma omp single
        start = clock_seconds();
#pragma omp for schedule(static)
        for (int thread = 0; thread < size; thread++)
            work(thread, data);
#pragma omp single
        end = clock_seconds();
    }
    hwloc_set_cpubind(team->topology, team->own_binding, HWLOC_CPUBIND_THREAD);
    return end - start;
}

void team_begin(const team_t *team)
{
    let_threads_sleep();
    omp_set_num_threads(team_size(team));
#pragma omp parallel for schedule(static)
    for (int thread = 0; thread < team_size(team); thread++)
        take_seat(team, thread);
}

void team_end(const team_t *team)
{
    hwloc_set_cpubind(team->topology, team->own_binding, HWLOC_CPUBIND_THREAD);
    let_threads_sleep();
}

void *team_allocate(size_t bytes)
{
    enum { STAGGER = 9 * 128 };
    static size_t arrays;
    size_t lead = arrays++ * STAGGER % (size_t)getpagesize();
    char *pages =
        mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        give_up("cannot get %zu bytes of memory: %s", bytes, strerror(errno));
    madvise(pages, lead + bytes, MADV_HUGEPAGE);
    return pages + lead;
}

void team_free(void *array, size_t bytes)
{
    size_t lead = (uintptr_t)array % (size_t)getpagesize();
    munmap((char *)array - lead, lead + bytes);
}
