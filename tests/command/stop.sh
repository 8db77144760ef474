#!/usr/bin/env bash
# How `stop` and a failed `require` end a run, with its files.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump

cat >stops.stencil <<'END'
grid 4, 4
field h
points gauge = (1, 1)
step { h = h + 1; if sum(h) >= 16 * 13 { stop }; at gauge { record h }; h = h + 0.5 }
report h = maxval(h)
report steps = step_number
END
files=(--output 'o.nc:every=3' --record gauge=g.nc --checkpoint state)
run 0 stops.stencil "${files[@]}" --steps 4
lacks err stopped
run_on 2 0 stops.stencil "${files[@]}" --restart state --checkpoint-every 2 --write last.nc
prints 'h = 13.5' 'steps = 9'
has err 'the program stopped after step 9' 'saved step 9'
holds o.nc step_number '0 3 6 9'
holds g.nc h '1 2.5 4 5.5 7 8.5 10 11.5 13'
# An unbroken run takes no further step, and so neither does a restart.
run 0 stops.stencil --reference --restart state --steps 20
prints 'h = 13.5' 'steps = 9'
run 0 stops.stencil --reference --plot h=h.png:every=3
prints 'h = 13.5' 'steps = 9'
[[ -e h-00000009.png && ! -e h-00000012.png ]] || fail "the frames do not end with the run"

# If the forcing runs out first, the steps so far are kept.
printf 'grid 4, 4\nfield h\nstep { if maxval(h) > 99 { stop } }\n' >forced.stencil
run 1 forced.stencil --reference --read h=o.nc:h,every=3 --checkpoint forced
has err 'last until step 12' 'saved step 12'

cat >requires.stencil <<'END'
grid 4, 4
field h
points gauge = (1, 1)
step {
    h = h + 1
    require maxval(h) < 6, "the water is too high"
    at gauge { record h }
}
END
rm state
run 0 requires.stencil "${files[@]}" --steps 2
cp state good
run 1 requires.stencil --reference --restart state --checkpoint state --checkpoint-every 6 --steps 9
has err 'requires.stencil:6:' 'the water is too high' 'in step 6'
same good state
# It is noticed long before the last step, and the files end with the last good one.
run_on 2 1 requires.stencil "${files[@]:0:4}" --restart state --steps 1000000000000
once err 'error: the water is too high'
prints_nothing
holds g.nc h '1 2 3 4 5'
[[ $(values o.nc step_number) =~ ^'0 3'( _)*$ ]] || fail "the output has the records of later steps"
