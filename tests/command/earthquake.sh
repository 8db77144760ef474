#!/usr/bin/env bash
# The earthquake example: its seismograms, its absorbing layer, its free surface, and its bits
# on several ranks.
# shellcheck source=tests/command/common.sh
. "${srcdir:?}/tests/command/common.sh"

model=("$srcdir/examples/earthquake.stencil" --set width=0.08)

# The waves leave. Without damping they would go round for ever, at more than 1e-3.
run 0 "${model[@]}" --set n=40 --set layer=12 --steps 200 --record stations=found.csv
below largest 2e-5
[[ $(wc -l <found.csv) == $((1 + 3 * 201)) ]] || fail "samples are missing"
compare=(awk -v r=8 -v width=0.08 -f "$srcdir/tests/command/earthquake.awk")
expect 0 "${compare[@]}" found.csv
below waves 0.03
below echo 0.015

# So the waves arrive on time: a step's delay would show.
awk -F , -v OFS=, 'NR > 1 { $1++ } 1' found.csv >late.csv
expect 0 "${compare[@]}" late.csv
grep -q '^waves = 0\.[1-9]' out || fail "late waves pass for right"

# Lamb's problem, with a pulse so short that the grid hardly resolves its Rayleigh wave.
run 0 "${model[@]}" --set n=40 --set layer=12 --set lamb=1 --steps 200 --record stations=lamb.csv
below largest 1e-4
expect 0 awk -v r=8 -v width=0.08 -f "$srcdir/tests/command/lamb.awk" lamb.csv
below error 0.06

# The fault lies where four blocks of two ranks meet.
export SUNDOG_CC=$srcdir/tests/programs/quick-cc
small=("${model[@]}" --set n=12 --set layer=3 --set surface=1 --steps 20)
run 0 "${small[@]}" --reference --record stations=reference.nc
mv out reference
run_on 2 0 "${small[@]}" --blocks 2x1 --record stations=ranks.nc
has err '2 ranks as 1x2, each with 2x1 blocks'
same out reference
same ranks.nc reference.nc

# The surface and so thin a layer are stable.
run 0 "${model[@]}" --set n=12 --set layer=3 --set surface=1 --steps 600
below largest 1e-4
