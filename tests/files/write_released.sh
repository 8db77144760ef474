#!/usr/bin/env bash
# The outputs and series of the first release are continued: one that two ranks wrote through MPI-IO,
# a compressed one, and series that have the step for a time although the program has a scalar.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump nccopy

cp "$srcdir"/tests/data/run-2/* .
chmod u+w -- *
run 0 model.stencil --reference --steps 70 --output unbroken.nc:every=1 \
    --output sparse.nc:every=10,deflate=1
files=(--record gauges=series.nc --record gauges=series.csv --output parallel.nc:every=1
    --output 'deflated.nc:every=10,deflate=1' --restart checkpoint.nc --checkpoint checkpoint.nc)
run_on 2 0 model.stencil --steps 43 "${files[@]}"

# So is a copy that a tool has made in between.
nccopy deflated.nc copy.nc
mv copy.nc deflated.nc
run 0 model.stencil --reference --steps 70 "${files[@]}"
for variable in q time step_number; do
    holds parallel.nc $variable "$(values unbroken.nc $variable)"
    holds deflated.nc $variable "$(values sparse.nc $variable)"
done
[[ $(ncdump -h parallel.nc | grep -o 'from step' | wc -l) == 4 ]] || fail "the history lacks a run"
holds series.nc time "$(seq -s ' ' 70)"
holds series.nc top "$(seq -s ' ' 3 3 210)"
same <(tail -n +2 series.csv) <(seq 70 | awk '{ print $1 "," $1 ",1," 3 * $1 }')
