#!/usr/bin/env bash
# The examples on global grids: a flow over the poles, and a tracer that crosses a tripolar fold.
# shellcheck source=tests/command/common.sh
. "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CC=$srcdir/tests/programs/quick-cc

# Half the spacing gives a sixteenth of each error. A fourteenth is an order of 3.8.
flow=("$srcdir/examples/global_flow.stencil" --steps 1000)
run 0 "${flow[@]}" --set n=8
below height_error 3e-3
mv out coarse
run 0 "${flow[@]}" --set n=16
has err 'stopped after step 494'
for error in height_error wind_error worst_height_error; do
    below $error "$(awk -v name=$error '$1 == name { print $3 / 14 }' coarse)"
done

# After 3/8 of a turn, dye that went the wrong way round would be far from the exact solution.
dye=("$srcdir/examples/tripolar.stencil" --set n=24 --steps 180)
run 0 "${dye[@]}"
below mass_change 1e-14
near crossed 1 0.02
below error 0.1
lacks out 'least = -'

# The fold joins two blocks of the northern rank.
mv out one_rank
run_on 2 0 "${dye[@]}" --blocks 2x1
has err '2 ranks as 1x2, each with 2x1 blocks'
same out one_rank
