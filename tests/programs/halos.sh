#!/usr/bin/env bash
# The programs that are hardest on exchanges, on more decompositions.
# shellcheck source=tests/programs/common.sh
source "${srcdir:?}/tests/programs/common.sh"

# language.sh runs the same programs with optimised kernels.
export SUNDOG_CC=$PWD/tests/programs/quick-cc

programs=(tests/language/{boundaries,corners,exchanges,periodic,small_blocks}.stencil)
check 1 --blocks 1x1,3x2 "${programs[@]}"
SUNDOG_COPY=direct check 1 --blocks 3x2 "${programs[@]}"
check 4 --blocks 1x1 "${programs[@]}"
check 6 --blocks 1x1 tests/language/{exact_sums,regions,small_blocks}.stencil
