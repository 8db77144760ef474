#!/usr/bin/env bash
# run-test.sh BUILD_DIR TEST [ARGUMENT]...
# Runs one test, a script or a program, with the environment that docs/testing.md describes.
set -euo pipefail

SUNDOG_BUILD=$(realpath -- "${1:?usage: run-test.sh BUILD_DIR TEST [ARGUMENT]...}")
shift
srcdir=$(realpath -- "$(dirname -- "$0")/..")
SUNDOG_DATA=$(realpath -m -- "${SUNDOG_DATA:-$srcdir/../shared/cases/data}")
export SUNDOG_BUILD srcdir SUNDOG_DATA SUNDOG=$SUNDOG_BUILD/sundog MPIRUN=${MPIRUN:-mpirun}
export SUNDOG_TEST_DEVICE=${SUNDOG_TEST_DEVICE:-cpu} SUNDOG_CACHE=$SUNDOG_BUILD/tests/cache
export SUNDOG_LIBRARY=$srcdir/stencils/library
# Every plan that a test makes is checked after each compiler pass.
export SUNDOG_VERIFY_IR=1
# PoCL would compile each kernel a second time, when it is first launched.
export POCL_CACHE_DIR=$SUNDOG_CACHE/pocl POCL_WORK_GROUP_SPECIALIZATION=0

# Unless told otherwise, Open MPI refuses root, and more ranks than cores (4 and 5 differ).
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
# It would also search for fast networks at every start, and linger after a rank has failed.
export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1} OMPI_MCA_odls_base_sigkill_timeout=0
# Through hwloc it would load PoCL, whose compiler takes over SIGUSR1, which is then not passed on.
export HWLOC_COMPONENTS=-opencl

[[ $1 != */tests/api/test_* ]] || set -- "$srcdir/tests/api/launch.sh" "$@"

# The processors are cut into sets of two or more. A test spends much of its time in one process,
# so a set has two seats; with more, idle workers' spinning would starve the busy ones.
processors=()
for range in $(LC_ALL=C taskset -cp $$ | sed -e 's/.*: //' -e 's/,/ /g'); do
    mapfile -t -O ${#processors[@]} processors < <(seq "${range%-*}" "${range#*-}")
done
size=$((${#processors[@]} < 24 ? 2 : ${#processors[@]} / 8))
sets=$((${#processors[@]} < size ? 1 : ${#processors[@]} / size))
if ((sets > 1)); then
    # Open MPI would bind the ranks of every test to the machine's first cores.
    export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
fi

mkdir -p "$SUNDOG_CACHE"
for ((seat = 0; ; seat = (seat + 1) % (2 * sets))); do
    exec {lock}>"$SUNDOG_CACHE/seat-$seat.lock"
    flock --timeout 0.1 --conflict-exit-code 75 $lock && break
    (($? == 75)) || exit 99
    exec {lock}>&-
done

own=$(IFS=, && echo "${processors[*]:seat%sets*size:size}")
status=0 TIMEFORMAT="took %0R s on processors $own, which worked %1U + %1S s"
# A process that the test leaves behind must not keep the lock.
time taskset -c "$own" timeout --verbose -k 10 "${SUNDOG_TEST_TIMEOUT:-600}" "$@" \
    </dev/null {lock}>&- || status=$?
exit $status
