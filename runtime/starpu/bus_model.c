/* The formats are those that src/core/perfmodel/perfmodel_bus.c of StarPU 1.4 reads. */
#include "runtime/starpu/bus_model.h"

#include <starpu.h>
#include <string.h>

#include "runtime/machine/cache.h"
#include "stencils/region.h"
#include "support/error.h"

static const char *path_of(arena_t *arena, const char *folder, const char *suffix)
{
    return arena_format(arena, "%s/bus/" BUS_MODEL_HOST ".%s", folder, suffix);
}

static const char *configuration(arena_t *arena, bus_counts_t counts)
{
    text_t text = {.arena = arena};
    text_add(&text, "%d\n%d\n%d\n%d\n", counts.cores, counts.numa_domains, counts.cuda_devices,
             counts.opencl_devices);
    for (int kind = STARPU_OPENCL_RAM + 1; kind < STARPU_NRAM; kind++)
        text_add(&text, "0\n");
    return text_string(&text);
}

/* For each GPU, the NUMA domains from the nearest on. Workers are bound without regard to it. */
static const char *affinities(arena_t *arena, bus_counts_t counts)
{
    text_t text = {.arena = arena};
    text_add(&text, "# GPU\tNUMA0\t\n");
    for (int gpu = 0; gpu < counts.cuda_devices + counts.opencl_devices; gpu++) {
        text_add(&text, "%d\t", gpu < counts.cuda_devices ? gpu : gpu - counts.cuda_devices);
        for (int domain = 0; domain < counts.numa_domains; domain++)
            text_add(&text, "%d\t", domain);
        text_add(&text, "\n");
    }
    return text_string(&text);
}

/* The same value between all memories. StarPU ignores the last column of a row. */
static const char *matrix(arena_t *arena, bus_counts_t counts, int value)
{
    int memories = counts.numa_domains + counts.cuda_devices + counts.opencl_devices;
    int size = min_int(memories + 1, STARPU_MAXNODES);
    text_t text = {.arena = arena};
    for (int from = 0; from < size; from++)
        for (int to = 0; to < size; to++)
            text_add(&text, "%d%c", from == to ? 0 : value, to + 1 < size ? '\t' : '\n');
    return text_string(&text);
}

static int write_files(arena_t *arena, const char *folder, bus_counts_t counts)
{
    enum { MICROSECONDS = 10, MB_PER_SECOND = 10000 };
    counts.numa_domains = min_int(counts.numa_domains, STARPU_MAXNUMANODES);
    counts.cuda_devices = min_int(counts.cuda_devices, STARPU_MAXCUDADEVS);
    const struct {
        const char *suffix, *text;
    } files[] = {{"config", configuration(arena, counts)},
                 {"affinity", affinities(arena, counts)},
                 {"latency", matrix(arena, counts, MICROSECONDS)},
                 {"bandwidth", matrix(arena, counts, MB_PER_SECOND)},
                 {"platform.xml", ""}, /* these two, for simulations, only have to exist */
                 {"platform.v4.xml", ""}};
    int error = folder_make(arena, arena_format(arena, "%s/bus", folder));
    for (int n = 0; n < COUNT_OF(files) && !error; n++)
        error = file_write(arena, path_of(arena, folder, files[n].suffix), files[n].text,
                           strlen(files[n].text));
    return error;
}

static const char *create_in(arena_t *arena, const char *parent, bus_counts_t counts)
{
    const char *folder = folder_make_private(arena, parent);
    int error = folder ? write_files(arena, folder, counts) : 0;
    if (!error)
        return folder;
    folder_remove(folder);
    fail("cannot write StarPU's settings in '%s': %s; TMPDIR can name another place", folder,
         strerror(error));
    return NULL;
}

/* StarPU aborts where it cannot lock a file, and a full disk must not stop a run whose kernels are
 * in the cache. So a file system in memory is the first choice. */
const char *bus_model_create(arena_t *arena, bus_counts_t counts)
{
    const char *folder = create_in(arena, "/dev/shm", counts);
    return folder ? folder : create_in(arena, NULL, counts);
}

bool bus_model_was_taken(arena_t *arena, const char *folder)
{
    return cache_read(arena, path_of(arena, folder, "platform.xml")).size == 0;
}
