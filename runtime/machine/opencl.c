#include "runtime/machine/opencl.h"

#if SUNDOG_HAVE_OPENCL

#include <CL/cl_ext.h>
#include <hwloc/opencl.h>
#include <starpu.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "support/error.h"

enum {
    MOST_PLATFORMS = 4,       /* that StarPU looks at */
    LEAST_LOCAL_BYTES = 1024, /* for the accumulator of a reduction */
    LEAST_WORK_GROUP = 64     /* of the kernels that have no variants */
};

const char *opencl_text(arena_t *arena, cl_device_id device, cl_device_info name)
{
    size_t size = 0;
    clGetDeviceInfo(device, name, 0, NULL, &size);
    char *text = arena_allocate(arena, size + 1);
    clGetDeviceInfo(device, name, size, text, NULL);
    return text;
}

static bool has_extension(cl_device_id device, const char *extension)
{
    arena_t arena = {0};
    bool found = strstr(opencl_text(&arena, device, CL_DEVICE_EXTENSIONS), extension);
    arena_free(&arena);
    return found;
}

bool opencl_is_nvidia(cl_device_id device)
{
    return has_extension(device, "cl_nv_compiler_options");
}

bool opencl_has_exact_floats(cl_device_id device)
{
    const cl_device_fp_config needed = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return (OPENCL_FACT(cl_device_fp_config, device, CL_DEVICE_SINGLE_FP_CONFIG) & needed) ==
           needed;
}

bool opencl_did(cl_int status, const char *action)
{
    return status == CL_SUCCESS ||
           fail("OpenCL could not %s: %s (%d)", action, starpu_opencl_error_string(status), status);
}

/* ---- The inventory ---- */

typedef LIST(cl_device_id) device_list_t;

/* In the order in which StarPU numbers them. */
static device_list_t list_devices(arena_t *arena, cl_device_type types)
{
    device_list_t devices = {ARENA_NEW(arena, cl_device_id, STARPU_MAXOPENCLDEVS), 0, 0};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint n = 0; n < platform_count && n < MOST_PLATFORMS; n++) {
        cl_uint room = (cl_uint)(STARPU_MAXOPENCLDEVS - devices.count), count;
        if (room && clGetDeviceIDs(platforms[n], types, room, devices.items + devices.count,
                                   &count) == CL_SUCCESS)
            devices.count += (int)(count < room ? count : room);
    }
    return devices;
}

static bool is_cpu(cl_device_id device)
{
    return OPENCL_FACT(cl_device_type, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
}

/* Why a run cannot use the device, or NULL. */
static const char *why_unusable(cl_device_id device)
{
    if (!has_extension(device, "cl_khr_fp64"))
        return "has no double precision";
    if (!has_extension(device, "cl_khr_int64_base_atomics") ||
        !has_extension(device, "cl_khr_int64_extended_atomics"))
        return "has no 64-bit atomics, which exact sums need";
    if (OPENCL_FACT(cl_uint, device, CL_DEVICE_ADDRESS_BITS) != 64)
        return "has no 64-bit addresses";
    if (OPENCL_FACT(cl_ulong, device, CL_DEVICE_LOCAL_MEM_SIZE) < LEAST_LOCAL_BYTES)
        return "has less than 1 KiB of local memory";
    if (OPENCL_FACT(size_t, device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < LEAST_WORK_GROUP)
        return "has work-groups of fewer than 64 work-items";
    return NULL;
}

/* 2 for a discrete GPU, 1 for an integrated one and 0 for a CPU. */
static int preference(cl_device_id device)
{
    return is_cpu(device) ? 0 : 2 - !!OPENCL_FACT(cl_bool, device, CL_DEVICE_HOST_UNIFIED_MEMORY);
}

static found_gpu_t identify(arena_t *arena, cl_device_id device, int number)
{
    const char *name = opencl_text(arena, device, CL_DEVICE_NAME);
    found_gpu_t gpu = {.number = number, .model = XXH3_64bits(name, strlen(name))};
    cl_device_pci_bus_info_khr pci;
    if (!is_cpu(device) &&
        (clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(pci), &pci, NULL) == 0 ||
         hwloc_opencl_get_device_pci_busid(device, &pci.pci_domain, &pci.pci_bus, &pci.pci_device,
                                           &pci.pci_function) == 0)) {
        snprintf(gpu.identity.bus, sizeof(gpu.identity.bus), "%04x:%02x:%02x.%x", pci.pci_domain,
                 pci.pci_bus, pci.pci_device, pci.pci_function);
        clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, CL_UUID_SIZE_KHR, gpu.identity.uuid, NULL);
    } else {
        snprintf(gpu.identity.bus, sizeof(gpu.identity.bus), "device-%d", number);
    }
    return gpu;
}

inventory_t opencl_inventory(arena_t *arena, bool requested)
{
    inventory_t inventory = {.kind = GPU_OPENCL, .reason = "no OpenCL driver offers a device"};
    cl_device_type types = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
    if (starpu_getenv_number("STARPU_OPENCL_ONLY_ON_CPUS") > 0)
        types = CL_DEVICE_TYPE_CPU;
    else if (starpu_getenv_number("STARPU_OPENCL_ON_CPUS") > 0 ||
             (requested && !list_devices(arena, types).count))
        types |= CL_DEVICE_TYPE_CPU;
    device_list_t devices = list_devices(arena, types);
    inventory.opencl = (opencl_view_t){true, types & CL_DEVICE_TYPE_CPU, devices.count};

    cl_device_id best = NULL;
    FOR_EACH (device, devices) {
        if (why_unusable(*device))
            inventory.reason = arena_format(
                arena, "%s %s", opencl_text(arena, *device, CL_DEVICE_NAME), why_unusable(*device));
        else if ((requested || preference(*device) == 2) &&
                 (!best || preference(*device) > preference(best)))
            best = *device;
    }

    /* Two platforms may offer the same card, so only one is used. */
    for (int n = 0; best && n < devices.count; n++) {
        cl_device_id device = devices.items[n];
        if (!why_unusable(device) && preference(device) == preference(best) &&
            OPENCL_FACT(cl_platform_id, device, CL_DEVICE_PLATFORM) ==
                OPENCL_FACT(cl_platform_id, best, CL_DEVICE_PLATFORM))
            LIST_PUSH(arena, inventory.gpus, identify(arena, device, n));
    }
    return inventory;
}

#endif
