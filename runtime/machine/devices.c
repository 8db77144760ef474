#include "runtime/machine/devices.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/machine/opencl.h"
#include "support/error.h"

#if SUNDOG_HAVE_CUDA

#include <cuda_runtime_api.h>

static found_gpu_t identify(int device)
{
    found_gpu_t gpu = {.number = device};
    gpu_identity_t *identity = &gpu.identity;
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, device) == cudaSuccess) {
        snprintf(identity->bus, sizeof(identity->bus), "%04x:%02x:%02x.0", properties.pciDomainID,
                 properties.pciBusID, properties.pciDeviceID);
        memcpy(identity->uuid, properties.uuid.bytes, sizeof(identity->uuid));
        gpu.model = XXH3_64bits(properties.name, strlen(properties.name));
    } else {
        cudaGetLastError();
        snprintf(identity->bus, sizeof(identity->bus), "device-%d", device);
    }
    return gpu;
}

static inventory_t find_cuda(arena_t *arena)
{
    inventory_t inventory = {.kind = GPU_CUDA};
    int count = 0, driver = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    for (int device = 0; status == cudaSuccess && device < count; device++)
        LIST_PUSH(arena, inventory.gpus, identify(device));
    if (inventory.gpus.count)
        return inventory;
    cudaDriverGetVersion(&driver);
    cudaGetLastError();
    inventory.reason = driver == 0
                           ? "no CUDA driver is installed"
                           : cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
    return inventory;
}

bool devices_open(gpu_kind_t kind, const int_list_t *gpus)
{
    for (int n = 0; kind == GPU_CUDA && n < gpus->count; n++) {
        cudaError_t status = cudaInitDevice(gpus->items[n], 0, 0);
        if (status == cudaSuccess)
            continue;
        cudaGetLastError();
        return fail(
            "cannot use GPU %d: %s. Another process may hold it or its memory; choose "
            "others in CUDA_VISIBLE_DEVICES, start one rank for each GPU, or run on the CPU",
            gpus->items[n], cudaGetErrorString(status));
    }
    return true;
}

#else

bool devices_open(gpu_kind_t kind, const int_list_t *gpus)
{
    (void)kind, (void)gpus;
    return true;
}

static inventory_t find_cuda(arena_t *arena)
{
    (void)arena;
    return (inventory_t){.reason = "this Sundog was built without CUDA"};
}

#endif

static bool started_without_opencl;

void devices_forgo_opencl(void)
{
    started_without_opencl = true;
}

/* Loading OpenCL's drivers takes time, so `auto` first asks whether Linux knows of any GPU. */
static bool has_gpu_files(void)
{
    glob_t found;
    bool any = glob("/dev/{kfd,dri/renderD*,nvidia[0-9]*}", GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static inventory_t find_opencl(arena_t *arena, bool requested)
{
    if (started_without_opencl)
        return (inventory_t){.reason = "an earlier context of this process started without OpenCL"};
    if (!requested && !has_gpu_files())
        return (inventory_t){0};
#if SUNDOG_HAVE_OPENCL
    return opencl_inventory(arena, requested);
#else
    (void)arena;
    return (inventory_t){.reason = "this Sundog was built without OpenCL"};
#endif
}

static bool all_have_one(MPI_Comm ranks, const inventory_t *inventory)
{
    int fewest = inventory->gpus.count;
    MPI_Allreduce(MPI_IN_PLACE, &fewest, 1, MPI_INT, MPI_MIN, ranks);
    return fewest > 0;
}

bool devices_find(arena_t *arena, MPI_Comm ranks, sundog_device device, inventory_t *inventory)
{
    *inventory = (inventory_t){0};
    if (device == SUNDOG_DEVICE_CPU)
        return true;
    if (device != SUNDOG_DEVICE_OPENCL) {
        *inventory = find_cuda(arena);
        if (device == SUNDOG_DEVICE_CUDA)
            return inventory->gpus.count ||
                   fail("cannot run on a CUDA device: %s", inventory->reason);
        if (all_have_one(ranks, inventory))
            return true;
    }
    const char *without_cuda = inventory->reason;
    *inventory = find_opencl(arena, device != SUNDOG_DEVICE_AUTO);
    if (device == SUNDOG_DEVICE_OPENCL)
        return inventory->gpus.count ||
               fail("cannot run on an OpenCL device: %s", inventory->reason);
    if (all_have_one(ranks, inventory))
        return true;
    if (device == SUNDOG_DEVICE_HYBRID)
        return fail("a hybrid run needs a GPU for every rank: %s; %s",
                    without_cuda ? without_cuda : "another rank has no CUDA device",
                    inventory->gpus.count ? "another rank has no OpenCL device"
                                          : inventory->reason);
    *inventory = (inventory_t){.opencl = inventory->opencl};
    return true;
}
