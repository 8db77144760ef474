/* Lists the GPUs that a process can use, and chooses between CUDA and OpenCL so that all ranks have
 * the same kind. Listing creates no context on a GPU, because the rank's own is not yet chosen. */
#ifndef SUNDOG_RUNTIME_MACHINE_DEVICES_H
#define SUNDOG_RUNTIME_MACHINE_DEVICES_H

#include <mpi.h>
#include <stdint.h>

#include "sundog.h"
#include "support/arena.h"

typedef enum { GPU_NONE, GPU_CUDA, GPU_OPENCL } gpu_kind_t;

/* Identifies a card across processes, which may number their GPUs differently. */
typedef struct gpu_identity {
    char bus[32];  /* as sysfs spells it */
    char uuid[16]; /* for the parts of a partitioned GPU, which share a bus address */
} gpu_identity_t;

typedef struct found_gpu {
    gpu_identity_t identity;
    uint64_t model; /* a hash of its name */
    int number;     /* among StarPU's devices of its kind */
} found_gpu_t;

/* Which OpenCL devices StarPU must find, so that it numbers them as Sundog does. */
typedef struct opencl_view {
    bool loaded; /* whether the drivers are loaded; if not, they must stay unloaded */
    bool with_cpus;
    int device_count;
} opencl_view_t;

typedef struct inventory {
    gpu_kind_t kind;
    LIST(found_gpu_t) gpus;
    const char *reason; /* why there are none */
    opencl_view_t opencl;
} inventory_t;

/* Collective. The GPUs for a context that asks for `device`, of one kind on all ranks. Fails on a
 * rank that lacks what was asked for. */
bool devices_find(arena_t *arena, MPI_Comm ranks, sundog_device device, inventory_t *inventory);

/* Makes the CUDA contexts of the rank's own GPUs. StarPU would abort on one that is in exclusive
 * use, or has no memory left. */
bool devices_open(gpu_kind_t kind, const int_list_t *gpus);

/* Records that StarPU started without OpenCL's drivers. It cannot find them later. */
void devices_forgo_opencl(void);

#endif
