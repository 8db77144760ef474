#!/usr/bin/env bash
# The CUDA host model agrees with its own kernels, and StarPU moves none of its fields.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

[[ $device == cuda ]] || skip "it needs a CUDA device"
expect 0 "${SUNDOG_BUILD:?}/examples/host_gpu" trace
prints '0 of 16384 values differ after 10 steps'
has trace/paje.trace 'hand to the host'

# A transfer is a link whose key starts with com_, and its value is its bytes. A field has 131,072,
# and the map of its NaNs a bit for each point.
# shellcheck disable=SC2016 # These are awk's fields.
expect 0 awk '$7 ~ /^com_/ && $5 >= 4096' trace/paje.trace
prints_nothing
