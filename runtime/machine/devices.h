/* Finds the GPUs that a process can use, and chooses between CUDA and OpenCL. None of this makes a
 * context on a GPU. */
#ifndef SUNDOG_RUNTIME_MACHINE_DEVICES_H
#define SUNDOG_RUNTIME_MACHINE_DEVICES_H

#include <mpi.h>
#include <stdint.h>

#include "sundog.h"
#include "support/arena.h"

typedef enum { GPU_NONE, GPU_CUDA, GPU_OPENCL } gpu_kind_t;

/* The same for all processes that see the card. */
typedef struct gpu_identity {
    char bus[32];  /* as sysfs spells it */
    char uuid[16]; /* for the parts of a partitioned GPU, which share a bus address */
} gpu_identity_t;

typedef struct found_gpu {
    gpu_identity_t identity;
    uint64_t model; /* a hash of its name */
    int number;     /* among StarPU's devices of its kind */
} found_gpu_t;

/* What StarPU is to see of OpenCL. */
typedef struct opencl_view {
    bool loaded; /* the drivers; if not, they must stay unloaded */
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

/* Notes that StarPU has started without OpenCL's drivers, which it then never sees. */
void devices_forgo_opencl(void);

#endif
