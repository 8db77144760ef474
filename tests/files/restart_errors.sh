#!/usr/bin/env bash
# What a restart refuses, what it lets pass, and a checkpoint that cannot be written.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

cp "$srcdir/tests/data/restart.stencil" p.stencil
cp "$srcdir/tests/data/checkpoint-1.nc" good
chmod u+w good
size=$(stat -c %s good)

# refused STATUS PROGRAM FILE TEXT...
refused() {
    run "$1" "$2" --reference --steps 5 --restart "$3"
    has err "${@:4}"
    prints_nothing
}

# overwritten POSITION TEXT: makes the file `bad`.
overwritten() {
    cp good bad
    printf %s "$2" | dd of=bad bs=1 seek="$1" conv=notrunc status=none
}

refused 1 p.stencil absent "cannot read 'absent': No such file"
refused 1 p.stencil p.stencil 'is not a netCDF file'
for length in $((size / 2)) $((size - 1)); do
    head -c $length good >bad
    refused 1 p.stencil bad "'bad' is truncated"
done
for position in 0 $((size - 50)); do
    overwritten $position '?'
    refused 1 p.stencil bad "'bad' is damaged"
done
overwritten $((size - 22)) 0002
refused 1 p.stencil bad 'a checkpoint of version 2'

# The blocks, the order, the path and the reports make no other model, nor do the funcs and
# parameters that only reports use.
mkdir elsewhere
{
    echo 'param power = 3; func raised(x) = x^power; report cube = raised(step_number)'
    sed -e '/^report/d' -e 's/#.*//' -e 's/ \([-+*/]\) /\1/g' -e 's/; /\n/g' -e 's/1e-44/10e-45/' \
        -e 's/field a, b/field b, a/' -e 's/$/\r/' p.stencil
} >elsewhere/q.stencil
run 0 elsewhere/q.stencil --reference --steps 3 --restart good --write fields.nc
prints 'cube = 27'
refused 1 p.stencil fields.nc 'a netCDF file, but not a checkpoint'

sed -e 's/nx = 7, gain = 0.3/nx = 8, gain = 0.4/' -e 's/: f32/: f64/' -e 's/mirror/clamp/' \
    -e 's/levels/floors/g' -e 's/far = 1/far = 2/' -e 's|) / 4|) / 5|' p.stencil >other.stencil
run_on 2 1 other.stencil --reference --steps 5 --restart good
once err "'good' is a checkpoint of another model"
has err 'grid: 7 (periodic) x 5 x 2 in the checkpoint, but 8 (periodic) x 5 x 2 in the program' \
    'parameter gain: 0.3 in the checkpoint, but 0.4' 'first value of far: 1 in' \
    'field single: f32[i, j, k] in the checkpoint, but f64[i, j, k]' 'boundary of a: mirror on j[0]' \
    'field levels: only in the checkpoint' 'field floors: only in the program' \
    'func mean: its text has changed' 'step: its text has changed'
lacks err 'stage mix'

# wrong TEXT OPTION...
wrong() {
    run 2 p.stencil --reference "${@:2}"
    has err "$1"
}
wrong 'saved after step 3, but --steps is 2' --restart good --steps 2
wrong 'needs --checkpoint' --checkpoint-every 2
wrong 'would replace the checkpoint' --restart good --write ./good
wrong 'two outputs' --checkpoint both --write both

# A limit of 32 MiB on files stands in for a full disk. The field has 35 MB. The run ends at the
# first checkpoint that fails.
echo 'grid 2100, 2100; field h' >large.stencil
(
    ulimit -f 32768
    run 1 large.stencil --reference --steps 1000000000000 --checkpoint good --checkpoint-every 1 \
        --allow overwrite
)
once err "cannot write 'good': File too large"
same good "$srcdir/tests/data/checkpoint-1.nc"
! compgen -G '*.partial' || fail "a temporary file is left"
