#!/usr/bin/env bash
# Fortran routines that call programs, as translated ones do, on the tests' device.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

calls=${SUNDOG_BUILD:?}/tests/api/fortran_calls
[[ -x $calls ]] || skip "the Fortran module was not built"
export SUNDOG_DEVICE=$device SUNDOG_CACHE=$scratch/cache SUNDOG_CC=$srcdir/tests/programs/quick-cc

# agrees CASE
agrees() {
    SUNDOG_TRANSLATED=original expect 0 "$calls" "$1"
    mv out original
    expect 0 "$calls" "$1"
    same out original
    [[ ! -s err ]] || fail "it has printed a warning"
}

agrees blocks
SUNDOG_TRANSLATED=check expect 0 "$calls" blocks
same out original

# Other sizes, strides and addresses find the kernels that are there.
find cache -name '*.c' -o -name '*.cu' -o -name '*.cl' | sort >compiled
[[ -s compiled ]] || fail "nothing was compiled"
agrees sizes
find cache -name '*.c' -o -name '*.cu' -o -name '*.cl' | sort | diff - compiled || fail "it compiled again"

agrees mpi
[[ $device != cpu ]] || agrees mpi_later

expect 0 "$calls" column
prints '0 1.75 2.00 3.75 4.00 5.75 6.00 1.75'
SUNDOG_TRANSLATED=check expect 1 "$calls" column
has err 'in call 2 of nudge, the translation gives c(2) = 3.75, and the original 3.75000'
SUNDOG_TRANSLATED=check=1e-6 expect 0 "$calls" column
SUNDOG_TRANSLATED=check=1e-8 expect 1 "$calls" column
SUNDOG_TRANSLATED=yes expect 1 "$calls" column
has err "SUNDOG_TRANSLATED must be"
SUNDOG_DEVICE=abacus expect 1 "$calls" column
has err SUNDOG_DEVICE

expect 0 "$calls" overlap
prints 2
once err "the array of 'c', which is written, overlaps that of 't'"
once err 'so the original runs'
