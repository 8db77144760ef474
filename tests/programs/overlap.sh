#!/usr/bin/env bash
# Blocks that are split into an interior and boundary strips, however small, keep their bits.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

export SUNDOG_CC=$PWD/tests/programs/quick-cc SUNDOG_OVERLAP=always

# halos.sh has these decompositions too, so their kernels are compiled once.
check 4 --blocks 1x1 tests/language/{boundaries,periodic}.stencil

# These also have the buffers and the sends of a CUDA-aware MPI.
SUNDOG_RECEIVE=direct check 4 --blocks 1x1 tests/language/{corners,exchanges}.stencil
SUNDOG_RECEIVE=direct check 2 --blocks 2x1/2 --random=time_blocks:1:2 --random=reuse:1:2

# Boundary strips wait for the copies from a rank's other blocks too.
SUNDOG_COPY=direct check 2 --blocks 2x1/2 --random=time_blocks:1:2 --random=reuse:1:2
