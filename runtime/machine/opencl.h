/* What Sundog asks of OpenCL devices. This header comes before StarPU's, which would settle for
 * OpenCL 1.0. */
#ifndef SUNDOG_RUNTIME_MACHINE_OPENCL_H
#define SUNDOG_RUNTIME_MACHINE_OPENCL_H

#include <config.h>

#if SUNDOG_HAVE_OPENCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>

#include "runtime/machine/devices.h"

/* A property of a device that has this type; 0 if the device does not know it. */
#define OPENCL_FACT(type, device, name)                                                            \
    ({                                                                                             \
        type fact_ = 0;                                                                            \
        clGetDeviceInfo(device, name, sizeof(type), &fact_, NULL);                                 \
        fact_;                                                                                     \
    })

const char *opencl_text(arena_t *arena, cl_device_id device, cl_device_info name);

bool opencl_has(cl_device_id device, const char *extension);

/* Whether its compiler takes inline PTX. */
bool opencl_is_nvidia(cl_device_id device);

/* Whether it keeps subnormal floats, and can round their quotients and roots correctly. */
bool opencl_has_exact_floats(cl_device_id device);

/* Fails with "OpenCL could not <action>". */
bool opencl_did(cl_int status, const char *action);

/* The devices that a run may use. Those on the CPU or beside it are only for a run that `insists`.
 */
inventory_t opencl_inventory(arena_t *arena, bool insists);

#endif

#endif
