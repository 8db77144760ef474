#!/usr/bin/env bash
# The language on OpenCL, against the reference interpreter: the programs that reach most of the GPU
# generator for their time. `make check-opencl` runs them all.
# shellcheck source=tests/devices/common.sh
source "${srcdir:?}/tests/devices/common.sh"

check() {
    "$srcdir/tests/programs/check.sh" 2 --blocks 2x1 "$@"
}

check tests/language/corners.stencil --random={100,time_blocks:107,reuse:87}

# Half of the blocks are on the cores, and the device has the smallest work-groups that will do.
SUNDOG_TEST_DEVICE=hybrid SUNDOG_CPU_SHARE=0.5 POCL_MAX_WORK_GROUP_SIZE=64 \
    check tests/language/{carried,mesh_neighbours,points,sweep_fusion}.stencil
