#!/usr/bin/env bash
# No output replaces what a run is made from, or what another run is writing, and no file of another
# model is continued.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

mkdir kept
echo 'func one() = 1' >kept/lib.stencil
printf '%s\n' name,i,j pier,0,0 >kept/table.txt
cat >kept/p.stencil <<'END'
use "lib.stencil"
param gain = 1
grid 2, 2
field t, h
points g = "table.txt"
step { h = h + t + gain * one(); at g { record h } }
END
ncgen -o kept/forcing.nc <<'END'
netcdf forcing {
dimensions: time = 2; y = 2; x = 2;
variables: double t(time, y, x);
data: t = 1, 1, 1, 1, 2, 2, 2, 2;
}
END
echo 'grid 2, 2; field h, more' >wider.stencil
job=(kept/p.stencil --reference)
run 0 "${job[@]}" --steps 2 --checkpoint kept/state --record g=own.csv
run 0 "${job[@]}" --steps 2 --checkpoint unrecorded
run 0 wider.stencil --reference --write kept/wider.nc
cp -r kept original
ln -s kept/lib.stencil soft
ln kept/table.txt hard
ln -s kept linked

# refused TEXT OPTION...
refused() {
    run 2 "${job[@]}" "${@:2}"
    has err "$1"
}
refused 'would replace the program' --checkpoint soft --allow overwrite
refused 'would replace the program' --record g=hard
refused 'would replace an input' --read t=kept/forcing.nc:t,every=1 --write linked/forcing.nc
refused 'a file that it is made from' --set gain=kept/forcing.nc:x --output kept/../kept/forcing.nc
refused 'holds more than an earlier final state' --read h=kept/wider.nc:h --write kept/wider.nc
refused 'would replace the checkpoint' --output linked/state
refused 'would replace the checkpoint' --read h=kept/wider.nc:h --plot h=kept/state
diff -r original kept || fail "a file has changed, or a lock is left"
run 0 "${job[@]}" --read h=kept/wider.nc:h --write kept/wider.nc --allow overwrite

# A link to a file that does not exist yet names that file.
ln -s kept/new.nc ahead.nc
refused 'two outputs' --write ahead.nc --output kept/new.nc
run 0 "${job[@]}" --checkpoint ahead.nc
[[ -L ahead.nc && -s kept/new.nc ]] || fail "the link was replaced"

echo precious >kept/data.rec
run 1 "${job[@]}" --trace kept
has err "would replace 'kept/data.rec'"
has kept/data.rec precious

# A run keeps all its files to itself from the start, and lets readers in. A kill frees them.
"$SUNDOG" run "${job[@]}" --steps 1000000000000 --record g=r.csv --output o.nc:every=1000 \
    --write end.nc --checkpoint saved 2>/dev/null &
first=$!
trap 'kill -KILL $first 2>/dev/null; rm -rf -- "$scratch"' EXIT
until [[ $(values o.nc step_number 2>/dev/null) == 0* ]]; do
    kill -0 $first || fail "the first run has ended"
    sleep 0.1
done
kill -STOP $first
ln -s o.nc other.nc
for option in --record=g=r.csv --output=other.nc --write=end.nc --checkpoint=saved; do
    run 1 "${job[@]}" $option
    has err 'another run is writing it'
done
ln o.nc hard.nc
run 1 "${job[@]}" --steps 3 --restart kept/state --output hard.nc:every=1000
has err 'another run is writing it'
kill -KILL $first
wait $first || true
trap 'rm -rf -- "$scratch"' EXIT
files=(--record g=r.csv --record g=r.nc --output o.nc:every=1)
run 0 "${job[@]}" --steps 3 --set gain=5 "${files[@]}" --write end.nc --checkpoint saved
! compgen -G '.sundog-*' || fail "a lock is left"

# The checkpoint is of gain = 1, and these files are not.
cat r.csv r.nc o.nc >before
for option in --record=g=r.csv --record=g=r.nc --output=o.nc:every=1 --output=o.nc; do
    run 1 "${job[@]}" --steps 4 --restart kept/state $option
    has err 'cannot continue' model
done
run 1 "${job[@]}" --steps 4 --restart unrecorded --record g=r.csv
has err 'may be of another model'
same before <(cat r.csv r.nc o.nc)

# Nor are those of the same model continued if their time means something else, or a line is foreign.
cat kept/p.stencil - <<<'describe time: units = "days since 2001-01-01"' >kept/days.stencil
cat kept/p.stencil - <<<'describe time: per_step = 2' >kept/slow.stencil
for other in days slow; do
    run 0 kept/$other.stencil --reference --steps 3 "${files[@]}"
    for option in --record=g=r.nc --output=o.nc:every=1; do
        run 1 "${job[@]}" --steps 4 --restart kept/state $option
        has err 'cannot continue' 'its time'
    done
done
run 0 "${job[@]}" --steps 3 --record g=r.csv
sed -i '2a # a note' r.csv
run 1 "${job[@]}" --steps 4 --restart kept/state --record g=r.csv
has err 'its line 3'
has r.csv '3,3,pier,3'
