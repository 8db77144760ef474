#!/usr/bin/env bash
# Kernels and halo copies that work stealing cuts into slices keep their bits. With one block, the
# other workers have nothing to do but steal.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

export SUNDOG_CC=$PWD/tests/programs/quick-cc SUNDOG_SLICE=always

check 1 --blocks 1x1 tests/language/{boundaries,fewer_axes,regions,sweep_fusion,types}.stencil
check 1 --blocks 2x2 tests/language/{boundaries,corners}.stencil
check 1 --blocks 1x1/2 --random={time_blocks,reuse,sweeps,speculation}:1:2

# A row without padding ends within a vector, whose other lanes are in the next slice.
check 1 --blocks 1x1 tests/programs/narrow.stencil
