#!/usr/bin/env bash
# The Fortran module's arrays and stages on a GPU.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

[[ $device == cuda ]] || skip "it needs a CUDA device"
[[ -x ${SUNDOG_BUILD:?}/tests/api/fortran_gpu ]] || skip "the Fortran module was not built"
expect 0 "$SUNDOG_BUILD/tests/api/fortran_gpu"
