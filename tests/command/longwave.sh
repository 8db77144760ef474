#!/usr/bin/env bash
# The radiation solver with 256 spectral points, which must all share their kernels.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CACHE=$PWD/cache SUNDOG_CC=$srcdir/tests/programs/quick-cc
solver=("$srcdir/examples/longwave.stencil" --set points=256 --set columns=5)

sundog 0 run "${solver[@]}" --reference
mv out expected
run 0 "${solver[@]}"
has out all_up
cmp out expected || fail "the reports are not those of the reference interpreter"

# Spectral points go in batches. The first batch has a kernel, a shorter last one has another, and
# all others share one. Each flux has one.
if [[ $device == cpu ]]; then
    kernels=$(cat cache/kernels/*.c | grep -c '^void longwave_kernel')
    ((kernels <= 5)) || fail "the solver has $kernels kernels"
fi
