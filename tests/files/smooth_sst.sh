#!/usr/bin/env bash
# The example that smooths sea-surface temperature, against the same filter written in awk.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump
[[ -f $SUNDOG_DATA/reduced.nc ]] || skip "reduced.nc is not in SUNDOG_DATA"

# Each sea point moves towards each of its neighbours that is sea. The scale is 0.01 as a float.
values "$SUNDOG_DATA/reduced.nc" sst | tr ' ' '\n' | awk -v nx=180 -v steps=20 '
    function east(p) { return p - p % nx + (p + 1) % nx }
    function west(p) { return p - p % nx + (p + nx - 1) % nx }
    function towards(p, q) { return (q in t) ? t[q] - t[p] : 0 }
    $1 != "_" { t[NR - 1] = $1 * 0.00999999977648258209 }
    END {
        while (steps-- > 0) {
            for (key in t) {
                p = key + 0
                pull[p] = towards(p, east(p)) + towards(p, west(p)) + towards(p, p + nx) + towards(p, p - nx)
            }
            for (p in pull) t[p] += pull[p] / 8
        }
        coldest = 99
        for (key in t) {
            p = key + 0
            count++
            total += t[p]
            squares += towards(p, east(p))^2 + towards(p, p + nx)^2
            if (t[p] < coldest) coldest = t[p]
            if (t[p] > warmest) warmest = t[p]
        }
        printf "sea_points %d\nmean %.17g\ncoldest %.17g\nwarmest %.17g\nroughness %.17g\n",
            count, total / count, coldest, warmest, sqrt(squares / count)
    }' >expected
has expected 'sea_points 11752'

arguments=("$srcdir/examples/smooth_sst.stencil" --read "sst=$SUNDOG_DATA/reduced.nc:sst" --steps 20)
run 0 "${arguments[@]}" --write one.nc
while read -r name value; do
    near "$name" "$value" 1e-11
done <expected
mv out one

run_on 4 0 "${arguments[@]}" --write four.nc
same out one
same one.nc four.nc
