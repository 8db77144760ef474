#!/usr/bin/env bash
# The examples on the meshes of ICON, MPAS and FESOM. Each run is held to the reference interpreter.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

check 1 tests/meshes/nabla2.stencil
export SUNDOG_CC=$srcdir/tests/programs/quick-cc
check 1 --blocks 2x1 tests/meshes/{identities,variables}.stencil
check 1 --blocks 1x1/tune tests/meshes/streams.stencil
check 2 --blocks 2x1 tests/meshes/{nabla2,diffusion}.stencil
check 1 --blocks 2x1 tests/meshes/icon_diffusion.stencil
check 3 --blocks 1x1 tests/meshes/nabla2.stencil
check 5 --blocks 1x1 tests/meshes/nabla2.stencil
