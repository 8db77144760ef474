#!/usr/bin/env bash
# --stop-at-nan names the first store of a NaN or an infinity, and lets a mask of them stay.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

# The scalar `fault` picks what goes wrong, so that one compilation serves all the runs.
cat >p.stencil <<'END'
grid 8, 6, 4
periodic i, j
field t, next, passing, flux
field small[i, j]: f32
field profile[k]
scalar fault, turn
func at(x, y) = i == x && j == y
func or_else(f, fallback) = isnan(f) ? fallback : f

stage smooth {
    temp change
    change = or_else(t[i+1] - t, 0) + or_else(t[j-1] - t, 0)
    next = t + change / 4 + (fault == 1 ? t[i-1] : 0)
    swap t, next
}
stage vanish {
    passing = fault == 2 && step_number == 37 && (at(6, 4) || at(1, 5)) ? 0 / 0 : 1
    flux = passing
    passing = 0
}
stage descend {
    backward {
        flux = fault == 3 && k == 1 ? 1 / 0 : flux
        small = fault == 3 && k == 2 && at(7, 3) ? 1e300 : k
    }
}
stage iterate {
    turn = 0
    while turn < 3 || fault == 4 {
        turn = turn + 1
        flux = log(fault == 4 && turn == 3 ? -1 : 1)
        on i[2], j[5] { profile = log(fault == 4 && turn == 2 && k == 3 ? 0 * flux : 1) }
    }
}
init { if fault == 5 { on i[1::2] { flux = 1 / (i - 5) } } }
step { smooth; vanish; descend; iterate }
report sea = sum(!isnan(t))
report heat = sum(or_else(t, 0)^2)
END
echo 'grid 8, 6, 4; field t; init { t = i == 3 && j == 2 && k < 2 ? 0 / 0 : i * j }' >land.stencil
run 0 land.stencil --reference --write land.nc
model=(p.stencil --read t=land.nc:t --stop-at-nan)

run 0 p.stencil --read t=land.nc:t --steps 20 --reference
mv out unchecked
run 0 "${model[@]}" --steps 20 --blocks 2x2 --checkpoint state
has out 'sea = 190'
same unchecked out
cp state before

# finds FAULT TEXT: a run that would never end stops, and saves nothing.
finds() {
    run 1 "${model[@]}" --set fault="$1" --steps 1000000000000 --blocks 2x2 "${@:3}"
    has err "$2"
    prints_nothing
}
finds 1 "p.stencil:13:5: error: in step 1, 'smooth' stores NaN in 'next' at i = 4, j = 2, k = 0"
finds 2 "in step 37, 'vanish' stores NaN in 'passing' at i = 6, j = 4, k = 0" --checkpoint state
same before state
finds 3 "in step 1, 'descend' stores an infinity in 'small' at i = 7, j = 3, k = 2"
finds 4 "in step 1, 'iterate' stores an infinity in 'profile' at i = 2, j = 5, k = 3"
finds 5 "in step 0, 'init' stores an infinity in 'flux' at i = 5, j = 0, k = 0" --reference
run_on 2 1 "${model[@]}" --set fault=2 --steps 37 --blocks 1x2
once err "in step 37, 'vanish' stores NaN in 'passing' at i = 6, j = 4, k = 0"
