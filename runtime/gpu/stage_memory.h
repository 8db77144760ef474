/* The memory of a CUDA or an OpenCL device, as the stage check allocates and copies it. */
#ifndef SUNDOG_RUNTIME_GPU_STAGE_MEMORY_H
#define SUNDOG_RUNTIME_GPU_STAGE_MEMORY_H

#include "runtime/machine/devices.h"
#include "stencils/debug/stage_patch.h"

/* For the thread that drives such a GPU. */
const stage_device_t *gpu_stage_device(gpu_kind_t kind);

#endif
