#!/usr/bin/env bash
# Autotuning (--tune) keeps the fastest variants for later runs, and changes no result. With one step
# in a pass, the program has no other plan; tune_plans.sh tries those.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CACHE=$PWD/cache SUNDOG_CC=$srcdir/tests/programs/quick-cc

cat >p.stencil <<'END'
grid 140, 12
periodic i, j
field h
init { h = i * j }
step { h = 0.3 * (h[i-1] + h[j+1] + h) }
report total = sum(h)
END

job=(p.stencil --steps-per-pass 1)

# A run that gives the reference's reports.
exact() {
    run 0 "${job[@]}" --steps 80
    same out expected
    lacks err tuning
}

sources() {
    find cache/kernels -name '*.c' -o -name '*.cu' -o -name '*.cl' | sort
}

run 0 "${job[@]}" --steps 80 --reference
mv out expected
exact
sources >defaults

run 0 "${job[@]}" --steps 3 --tune
once err 'warning: tuning needs more steps'
[[ ! -e cache/tuning ]] || fail "a run that did not finish tuning kept a record"

run 0 "${job[@]}" --steps 80 --tune
lacks err tuning
records=(cache/tuning/*.txt)
[[ ${#records[@]} == 1 && -s ${records[0]} ]] || fail "there is not one record"
record=${records[0]}
sed -n 's/.* ms  //p' "$record" >variants
(($(wc -l <variants) > 1)) || fail "the record has no times of several variants"
grep -qxF -- "$(head -n 1 "$record")" variants || fail "the winner is not among the variants"

# A later run compiles the variant that the record names.
tail -n 1 variants >"$record"
find cache/kernels -type f | grep -vFf <(sed 's/\.[a-z]*$//' defaults) | xargs rm --
exact
! sources | cmp -s - defaults || fail "the record was not used"

# A record that is cut short, or is not text, leaves the default.
find cache/kernels -type f | grep -vFf <(sed 's/\.[a-z]*$//' defaults) | xargs rm --
tail -n 1 variants | head -c -3 >"$record"
exact
printf '\0\377rows=99999\n' >"$record"
exact
sources | cmp -s - defaults || fail "a damaged record was used"

# A run that tunes by itself says nothing, and keeps a record; but a short one does not tune.
rm -r cache/tuning
exact
[[ ! -e cache/tuning ]] || fail "a short run tuned"
SUNDOG_TUNE=early run 0 "${job[@]}" --steps 100
lacks err tuning
[[ -s $record ]] || fail "a run that tuned by itself kept no record"
rm -r cache/tuning
SUNDOG_TUNE=early run_on 2 0 "${job[@]}" --steps 80
same out expected

run_on 2 0 "${job[@]}" --steps 80 --tune
same out expected
lacks err tuning

# A run that looks at every step never uses its time block, so it tunes the step instead.
rm -r cache/tuning
SUNDOG_TUNE=early run 0 p.stencil --steps 100 --steps-per-pass 2 --output each.nc:h,every=1
records=(cache/tuning/*.txt)
[[ -s ${records[0]} ]] || fail "the step was not tuned"

rm -r cache/tuning
touch cache/tuning
run 0 "${job[@]}" --steps 80 --tune
same out expected
once err 'could not be kept'
