/* Queries of OpenCL devices, and the choice of those that can run Sundog's kernels. Include this
 * header before StarPU's, which would otherwise select the API of OpenCL 1.0. */
#ifndef SUNDOG_RUNTIME_MACHINE_OPENCL_H
#define SUNDOG_RUNTIME_MACHINE_OPENCL_H

#include <config.h>

#if SUNDOG_HAVE_OPENCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>

#include "runtime/machine/devices.h"

/* A property of a device, of this C type; 0 if the driver does not report it. */
#define OPENCL_FACT(type, device, name)                                                            \
    ({                                                                                             \
        type fact_ = 0;                                                                            \
        clGetDeviceInfo(device, name, sizeof(type), &fact_, NULL);                                 \
        fact_;                                                                                     \
    })

const char *opencl_text(arena_t *arena, cl_device_id device, cl_device_info name);

/* Whether its compiler takes inline PTX. */
bool opencl_is_nvidia(cl_device_id device);

/* Whether it keeps subnormal floats, and can round their quotients and roots correctly. */
bool opencl_has_exact_floats(cl_device_id device);

/* Fails with "OpenCL could not <action>". */
bool opencl_did(cl_int status, const char *action);

/* The usable devices. CPUs and integrated GPUs count only if the user `requested` OpenCL. */
inventory_t opencl_inventory(arena_t *arena, bool requested);

#endif

#endif
