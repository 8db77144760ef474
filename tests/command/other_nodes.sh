#!/usr/bin/env bash
# The start of a run on nodes unlike this one, which hwloc and a mock of CUDA imitate.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CC=$srcdir/tests/programs/quick-cc STARPU_SILENT=0
echo 'grid 8, 8; field h; step { h = h + 1 } report total = sum(h)' >p.stencil

# StarPU would measure every pair of NUMA domains.
HWLOC_SYNTHETIC='node:8 core:2 pu:1' STARPU_NCPU=2 sundog 0 run --device cpu p.stencil
prints 'total = 64'
lacks err calibrat

# What a site has set for other programs of StarPU's does not count.
STARPU_DISABLE_KERNELS=1 STARPU_SCHED=none sundog 0 run --device cpu p.stencil
prints 'total = 64'
lacks err policy

# With fewer workers than cores, none of them shares one.
STARPU_NCPU=1 sundog 0 doctor --device cpu
lacks out 'share processors'
most_gpus=$(sed -nE 's/.* cores and ([0-9]+) CUDA.*/\1/p' out)

grep -q 'SUNDOG_HAVE_CUDA 1' "$SUNDOG_BUILD/config.h" || skip "the rest needs a build with CUDA"

# A CUDA runtime whose GPUs are all in exclusive use by others. It notes those that are asked for.
cat >mock.c <<END
#include <stdio.h>
int cudaGetDeviceCount(int *count)
{
    *count = 3 * $most_gpus;
    return 0;
}
int cudaSetDevice(int number)
{
    FILE *file = fopen("opened", "a");
    fprintf(file, "%d\n", number);
    fclose(file);
    return 46; /* cudaErrorDevicesUnavailable */
}
int cudaInitDevice(int number, unsigned device_flags, unsigned flags)
{
    return cudaSetDevice(number);
}
END
expect 0 "$SUNDOG_CC" -shared -fPIC -o mock.so mock.c
mocked=(env LD_PRELOAD="$PWD/mock.so" CUDA_VISIBLE_DEVICES= "$SUNDOG")

# A run on the CPU leaves the GPUs alone.
expect 0 "${mocked[@]}" run --device cpu p.stencil
prints 'total = 64'
[[ ! -e opened ]] || fail "GPUs were opened"

# A busy GPU is an error, and no rank takes a GPU that StarPU has no room for.
expect 1 "${launcher[@]}" -n 2 "${mocked[@]}" run --device cuda p.stencil
once err 'cannot use GPU 0'
[[ $(sort -n opened | xargs) == "0 $((most_gpus / 2))" ]] || fail "opened: $(xargs <opened)"
