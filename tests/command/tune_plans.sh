#!/usr/bin/env bash
# A run that changes its plan keeps its bits, and the cache keeps the winner. With SUNDOG_TUNE=blind
# the first challenger wins and the second loses, so nothing here depends on a time.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CACHE=$PWD/cache SUNDOG_CC=$srcdir/tests/programs/quick-cc SUNDOG_TUNE=blind

# The run since the last call has kept one challenger. With an argument, it has given one up too.
changed_plans() {
    cat cache/tuning/*.plan >record
    has record 'displaced by' ${1:+against}
    rm -r cache/tuning
}

# ---- Steps in a pass ----

cat >waves.stencil <<'END'
grid 40, 18
periodic i
field now, before, depth
field dye: f32
boundary now, before, dye: mirror on j
init { depth = 2 + i % 3; now = i * j; before = j; dye = i }
step {
    before = 1.9 * now - 0.9 * before + 0.01 * log(depth) * (now[i-1] + now[j+1] - 2 * now)
    swap now, before
    dye = 0.5 * (dye[i+1] + dye[j-1]) + step_number
}
report height = sum(now * i + before * j)
report colour = sum(dye * j)
END

run 0 waves.stencil --steps 150 --reference --output expected.nc:now,dye,every=13
mv out expected
run 0 waves.stencil --steps 150 --blocks 2x2 --output one.nc:now,dye,every=13
same out expected
changed_plans both
if command -v ncdump >/dev/null; then
    holds one.nc now "$(values expected.nc now)"
    holds one.nc dye "$(values expected.nc dye)"
fi

run_on 2 0 waves.stencil --steps 90 --checkpoint state.nc
changed_plans
run 0 waves.stencil --steps 150 --restart state.nc
same out expected

# ---- The record ----

record=$(echo cache/tuning/*.plan)
for_device=(--gpu)
[[ $device != cpu ]] || for_device=()
sundog 0 plan waves.stencil "${for_device[@]}"
has out "$(head -n 1 "$record")"
sundog 0 plan waves.stencil --ranks 3
lacks out 'timed on'

kernels() {
    find cache/kernels -type f | wc -l
}

# The next run starts with the winner, whose kernels no run has needed so far.
export SUNDOG_TUNE=never
run 0 waves.stencil --steps 150
before=$(kernels)
echo 'fusion +0, steps per pass 5' >"$record"
run 0 waves.stencil --steps 150
same out expected
(($(kernels) > before)) || fail "the record was not used"

# A damaged record leaves the model's plan.
rm "$record"
run 0 waves.stencil --steps 150
before=$(kernels)
for damaged in 'fusion +0, steps per pass 6' 'fusion +9, steps per pass 2\n' '\0\377\n' \
    'fusion +0, steps per pass 99999\n'; do
    printf '%b' "$damaged" >"$record"
    run 0 waves.stencil --steps 150
    same out expected
    (($(kernels) == before)) || fail "a damaged record was used"
done
rm -r cache/tuning
export SUNDOG_TUNE=blind

# What the user has chosen stays.
run 0 waves.stencil --steps 60 --steps-per-pass 1
cat cache/tuning/*.plan >record
! grep -v 'steps per pass 1\|timed on\|^$' record || fail "other steps per pass were tried"
rm -r cache/tuning

# ---- With real times, whatever they are ----

cat >drift.stencil <<'END'
grid 24, 8
periodic i, j
field h
init { h = i * j }
step { h = h[i-1] + 1 }
report total = sum(h * i)
END

run 0 drift.stencil --steps 5000 --reference
mv out expected
SUNDOG_TUNE=auto run 0 drift.stencil --steps 5000 --tune
same out expected
cat cache/tuning/*.plan >record
has record ' ms, '
rm -r cache/tuning

# ---- Fusion, with scalars, a loop, sources, receivers and forcing ----

cat >mixed.stencil <<'END'
grid 64, 48, 2
periodic i, j
field a, b, c, push, across[j]
scalar total = 1, turns = 0, left = 0
points springs(flow) = (4, 6, 0, 2), (40, 30, 1, 0.5)
points gauges = (5, 6, 0), (60, 40, 1)
init { a = 1 + i % 5; b = 2 + j % 3; c = 1 + k }
step {
    temp light, middling, heavy
    light = a / b
    a = 1 + 0.1 * (light[i-1] + light[i+1] + light[j-1] + light[j+1]) + push / total
    middling = exp(-a)
    b = 2 + middling[i-1] * middling[j+1] + across / total
    heavy = exp(sin(b) * log(a)) + cos(c)
    c = 0.2 * (c + heavy[i-1] + heavy[i+1] + heavy[j-1] + heavy[j+1])
    at springs { c = c + flow }
    across = sum(a, i, k)
    total = sum(c)
    left = maxval(a)
    while left > 1 { left = left / 2; turns = turns + 1 }
    at gauges { record a, c }
}
report all = sum(a * i + b * j + c) + total + turns
END

cat >wind.stencil <<'END'
grid 64, 48, 2
field push
step { push = (i + j) % 7 * step_number }
END
run 0 wind.stencil --steps 12 --reference --output wind.nc:push,every=1
mixed=(mixed.stencil --steps 70 --read 'push=wind.nc:push,every=10')

run 0 "${mixed[@]}" --reference --record gauges=expected.csv
mv out expected
run_on 2 0 "${mixed[@]}" --record gauges=two.csv
same out expected
same two.csv expected.csv
if [[ $device == cpu ]]; then # a GPU may have no other plan for it
    changed_plans
fi
rm -rf cache/tuning

# ---- A mesh ----

cat >sphere.stencil <<'END'
mesh 30
mesh field clat[cell]
field a[cell, k], b[cell, k], c[cell, k]
init { a = 1 + k + clat^2; b = 2 + clat; c = k }
step {
    temp light[cell, k], middling[cell, k], heavy[cell, k]
    light = a / b
    a = 1 + 0.1 * sum(light[cells_of_cell], cells_of_cell)
    middling = exp(-a)
    b = 2 + 0.1 * b + sum(middling[cells_of_cell], cells_of_cell)
    heavy = exp(sin(b)) * cos(c)
    c = 0.1 * sum(heavy[cells_of_cell], cells_of_cell) + 0.9 * c
}
report all = sum(a * clat + b + c)
END

run 0 sphere.stencil --mesh icosahedron:2 --steps 60 --reference
mv out expected
run_on 2 0 sphere.stencil --mesh icosahedron:2 --steps 60
same out expected
changed_plans
