#include "support/memory.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/cgroup.h"
#include "support/error.h"

enum {
    STEP = 8 << 20,    /* of growth between two looks at the system's files */
    RESERVE = 16 << 20 /* for the libraries, whose allocations are not counted */
};

static atomic_size_t taken, allowed = STEP;

double memory_free(void)
{
    double available = 1024 * cgroup_read_number("/proc", "meminfo", "MemAvailable:", 0);
    if (isnan(available))
        available = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmax(0, fmin(available, cgroup_free_memory()));
}

static double room_under(int resource, const char *label)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    double used = 1024 * cgroup_read_number("/proc/self", "status", label, 0);
    return fmax(0, (double)limit.rlim_cur - fmax(used, 0));
}

double memory_free_addresses(void)
{
    return fmin(room_under(RLIMIT_AS, "VmSize:"), room_under(RLIMIT_DATA, "VmData:"));
}

bool memory_check_addresses(double bytes, const char *user)
{
    double room = memory_free_addresses();
    return bytes <= room ||
           fail("%s needs %.0f MB more memory, and the limit on this process leaves %.0f MB; raise "
                "ulimit -v and -d, or the job's limit on virtual memory",
                user, bytes / 1e6, room / 1e6);
}

void memory_demand(size_t bytes)
{
    if (bytes > 0 && (double)bytes + RESERVE > fmin(memory_free(), memory_free_addresses()))
        memory_exhausted(bytes);
}

void memory_take(size_t bytes)
{
    size_t total = atomic_fetch_add(&taken, bytes) + bytes;
    if (total <= allowed)
        return;
    allowed = total + STEP;
    memory_demand(bytes + STEP);
}

void memory_give_back(size_t bytes)
{
    taken -= bytes;
}

/* Other threads are still at work, so no exit handlers may run. A launcher ends the other ranks. */
void memory_exhausted(size_t bytes)
{
    bool by_limit = memory_free_addresses() < memory_free();
    fflush(stdout);
    fprintf(stderr,
            "sundog: error: out of memory, when %.1f MB more were needed; %s, or use a smaller "
            "program or mesh, fewer blocks, or fewer ranks on a node\n",
            (double)bytes / 1e6, by_limit ? "raise ulimit -v and -d" : "give the job more memory");
    _exit(EXIT_FAILURE);
}
