#!/usr/bin/env bash
# check-gpu.sh BUILD_DIR [PATTERN]
# Runs the tests on a GPU, side by side, or only those whose names match an extended regular
# expression. It needs the test programs already built, and no make. Logs go to tests/gpu-logs.
# It uses CUDA, or OpenCL if SUNDOG_TEST_DEVICE=opencl.
set -euo pipefail

build=$(realpath -- "${1:?usage: check-gpu.sh BUILD_DIR [PATTERN]}")
pattern=${2:-.}
cd -- "$(dirname -- "$(realpath -- "$0")")/.."
logs=$build/tests/gpu-logs
rm -rf -- "$logs"
mkdir -p -- "$logs"
device=cuda seconds=240 tuned=4
[[ ${SUNDOG_TEST_DEVICE:-} != opencl ]] || device=opencl seconds=1800 tuned=1 # PoCL compiles slowly
export SUNDOG_TEST_DEVICE=$device SUNDOG_TEST_TIMEOUT=${SUNDOG_TEST_TIMEOUT:-$seconds}

# Containers often have NVIDIA's OpenCL driver, but not the file that names it to the loader.
if [[ $device == opencl && -e /dev/nvidiactl && -z ${OCL_ICD_VENDORS:-} ]]; then
    mkdir -- "$logs/vendors"
    echo libnvidia-opencl.so.1 >"$logs/vendors/nvidia.icd"
    export OCL_ICD_VENDORS=$logs/vendors/
fi

# Being alone, this run also lets StarPU measure the machine undisturbed.
if ! tests/run-test.sh "$build" "$build/sundog" run examples/heat.stencil --device $device \
    >"$logs/first-run.log" 2>&1; then
    grep -E 'cannot run on an? \w+ device' "$logs/first-run.log" && echo "SKIP: no GPU" && exit 77
    cat "$logs/first-run.log"
    exit 1
fi
grep -F '1 rank with' "$logs/first-run.log"

run_one() {
    local name=$1 log=$logs/$1.log status=0 verdict=FAIL
    tests/run-test.sh "$build" "${@:2}" >"$log" 2>&1 || status=$?
    case $status in
    0) verdict=PASS ;;
    77) verdict=SKIP ;;
    esac
    echo "$verdict: $name ($(tail -n 1 "$log" | cut -d ' ' -f 2,3))" | tee -a "$logs/summary"
}

# start NAME TEST [ARGUMENT]...: in the background, once there are two processors for it.
start() {
    [[ $1 =~ $pattern ]] || return 0
    while (($(jobs -pr | wc -l) > ($(nproc) - 1) / 2)); do
        wait -n
    done
    run_one "$@" &
}

# programs NAME RANKS [ARGUMENT]...
programs() {
    start "$1-on-$2" tests/programs/check.sh "${@:2}"
}

# sanitized TOOL NAME TEST [ARGUMENT]...
# Libraries probe CUDA with calls that may fail, so only the faults of kernels and copies count.
sanitized() {
    [[ $device == cuda ]] || return 0
    if [[ $1-$2 =~ $pattern ]] && ! command -v compute-sanitizer >/dev/null; then
        echo "SKIP: $1-$2 (compute-sanitizer is not on the PATH)" | tee -a "$logs/summary"
        return
    fi
    SUNDOG_TEST_RANKS=1 \
        SUNDOG_TEST_WRAPPER="compute-sanitizer --tool $1 --error-exitcode 1 --report-api-errors no" \
        start "$1-$2" "${@:3}"
}

# The longest come first. The reference interpreter runs on the CPU, so agreement with it shows
# that the GPU gives the CPU's bits.
driver=tests/programs/check.sh
programs nemolite2d 2 --no-reference tests/cases/nemolite2d.stencil
programs nemolite2d 1 tests/cases/nemolite2d.stencil
sanitized memcheck halos $driver 2 tests/language/{boundaries,corners,small_blocks}.stencil
sanitized memcheck kernels $driver 1 --blocks 2x1 \
    tests/language/{fewer_axes,fusion,regions,sweep_fusion,types}.stencil
sanitized memcheck stages "$build/tests/api/test_stages"
sanitized racecheck reductions $driver 1 tests/language/{exact_sums,reductions}.stencil
sanitized memcheck tuned $driver 1 --blocks 2x1/tune --random={time_blocks:107,reuse:87,sweeps:8}
start optimised tests/programs/optimised.sh
start overlap tests/programs/overlap.sh
SUNDOG_TEST_RANKS=2 start api-overlap "$build/tests/api/test_overlap"
for name in bell examples files random ranges; do
    start "mesh-$name" "tests/meshes/$name.sh"
done
programs division 1 --blocks 1x1/tune tests/language/division.stencil
programs tuned 1 --blocks 1x1/tune tests/language/{boundaries,fewer_axes,sweep*,types}.stencil
for family in time_blocks reuse steady sweeps masks speculation; do
    programs "tuned-$family" 1 --blocks 1x1/tune --random "$family:10:$((2 * tuned))"
    programs "tuned-$family" 2 --blocks 1x1/tune --random "$family:20:$tuned"
done
programs grids 2 --blocks 1x1 --random grids:1:8
programs generic 1 --blocks 1x1 --random generic:1:5 --random grids:9:8 --random spellings:1:8
programs driven 1 --blocks 1x1 --random driven:1:6
programs solvers 1 --blocks 1x1 --random solvers:1:24
programs solvers 2 --blocks 1x1,2x1 --random solvers:30:6
sanitized racecheck solvers $driver 1 --random solvers:1:3
for ranks in 1 2; do
    blocks=$((3 - ranks))x$((3 - ranks))
    programs language-a-e $ranks --blocks $blocks tests/language/[a-e]*.stencil
    programs language-f-p $ranks --blocks $blocks tests/language/[f-p]*.stencil
    programs language-q-z $ranks --blocks $blocks tests/language/[q-z]*.stencil
    programs cases $ranks tests/cases/[!n]*.stencil
    programs random $ranks --blocks $blocks --random "${ranks}00:10"
    for name in access checking failures host_{arrays,state} meshes misuse optimised scheduling stages; do
        SUNDOG_TEST_RANKS=$ranks start "api-$name-on-$ranks" "$build/tests/api/test_$name"
    done
done
for script in tests/programs/{docs,large}.sh \
    tests/command/{doctor,earthquake,fast_math,fortran_calls,fortran_gpu,host_gpu,longwave,profile,reports}.sh \
    tests/command/{same_bits,state_check,stop,stop_at_nan,trace,tracer,tune,tune_plans,until,weights}.sh \
    tests/files/{data,large_field,read,read_alignment,read_choices,restart,restart_signals,series,smooth_sst}.sh \
    tests/files/{forcing,point_places,write,write_means,write_records}.sh; do
    start "$(basename "$script" .sh)" "$script"
done
start devices-examples tests/devices/examples.sh all
for name in hybrid programs stages tiles; do
    start "devices-$name" "tests/devices/$name.sh"
done
SUNDOG_TEST_DEVICE=hybrid SUNDOG_CPU_SHARE=0.5 \
    programs hybrid-random 1 --blocks 2x2 --random 100:10
wait

[[ -s $logs/summary ]] || { echo "No test has a name that matches $pattern" && exit 2; }
while read -r _ name _; do
    printf '\n--- %s\n' "$logs/$name.log"
    tail -n 25 "$logs/$name.log"
done < <(grep ^FAIL "$logs/summary")
count() {
    grep -c "^$1" "$logs/summary" || true
}
echo "$(count PASS) passed, $(count FAIL) failed, $(count SKIP) skipped in $SECONDS s"
[[ $(count FAIL) == 0 ]]
