#!/usr/bin/env bash
# --read with choices: records and levels, the order of dimensions, field arrays, sizes and forcing.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

# Every value is 1000 * time + 100 * level + 10 * y + x.
numbers() {
    local IFS=,
    echo "$*"
}
ncgen -o in.nc <<END
netcdf in {
dimensions: time = UNLIMITED; level = 2; north = 2; east = 3; twin = 2; other = 2; another = 2; month = 2;
variables:
    float east(east); east:units = "degrees_east";
    float north(north); north:axis = "Y";
    float twin(twin); twin:standard_name = "longitude";
    short plain(time, level, north, east);
    short turned(time, east, level, north);
    short square(twin, north), half_known(twin, other), unknown(other, another), last_first(north, east, month);
data:
    plain = $(numbers {0,1,2}{0,1}{0,1}{0,1,2} | sed -E 's/(^|,)0+([0-9])/\1\2/g');
    turned = $(numbers {0,1,2}_{0,1,2}_{0,1}{0,1} | sed -E 's/_(.)_(..)/\2\1/g; s/(^|,)0+([0-9])/\1\2/g');
    square = 0, 10, 1, 11; half_known = 0, 10, 1, 11; unknown = 0, 1, 10, 11;
    last_first = 0, 1000, 0, 1000, 0, 1000, 0, 1000, 0, 1000, 0, 1000;
}
END
cat >p.stencil <<'END'
param nx = 3, ny = 2
grid nx, ny, 2
axis record = 3
field last, by_name, by_meaning, plane[i, j], section[i, k], array[i, j, k, record]
END
run_on 3 0 p.stencil --blocks 1x2 --steps 0 --write out.nc --set nx=in.nc:east --set ny=in.nc:north \
    --read last=in.nc:plain,time=-1 --read plane=in.nc:plain,level=1,time=1 \
    --read by_name=in.nc:turned,time=2,east=i,north=j --read by_meaning=in.nc:turned,time=2 \
    --read section=in.nc:turned,north=1,time=1 --read array=in.nc:turned,time=record
lacks err warning
for field in last by_name by_meaning; do
    holds out.nc $field "$(echo 2{0,1}{0,1}{0,1,2})"
done
holds out.nc plane "$(echo 11{0,1}{0,1,2})"
holds out.nc section "$(echo 1{0,1}1{0,1,2})"
holds out.nc array "$(values in.nc plain)"
ncdump -h out.nc >header
has header 'double array(record, k, j, i)'

# On a square grid too the meanings decide, and the order only where there are none.
printf 'grid 2, 2\nfield square, half_known, unknown, forced, section\n' >square.stencil
run 0 square.stencil --reference --steps 0 --write out.nc --read square=in.nc:square \
    --read half_known=in.nc:half_known --read unknown=in.nc:unknown \
    --read forced=in.nc:square,north=i --read section=in.nc:plain,time=0,east=0
lacks err warning
for field in square half_known unknown; do
    holds out.nc $field '0 1 10 11'
done
holds out.nc forced '0 10 1 11'
holds out.nc section '0 10 100 110'

# One component can be read alone.
run 0 p.stencil --reference --steps 0 --write out.nc --read 'array[1]=in.nc:plain,time=2'
zeros=$(echo 0{,,,,,,,,,,,})
holds out.nc array "$zeros $(echo 2{0,1}{0,1}{0,1,2}) $zeros"

# refused STATUS READ TEXT...
refused() {
    run "$1" p.stencil --reference --steps 7 --read "$2"
    has err "${@:3}"
}
refused 1 plane=in.nc:plain '(time = 3, level = 2, north = 2, east = 3)' '(j = 2, i = 3)' 'add ,time=0,level=0'
refused 1 plane=in.nc:turned '(j = 2, i = 3)' 'add ,time=0,level=0'
run 1 p.stencil --reference --set nx=2 --set ny=3 --read plane=in.nc:turned,time=0,level=0
has err '(j = 3, i = 2)' 'unless you add ,east=AXIS,north=AXIS'
refused 1 last=in.nc:plain,time=3 'there is no time=3'
refused 2 last=in.nc:plain,tim=0 "'tim=0' is none of" 'time = 3'
refused 2 plane=in.nc:plain,time=0,level=k "'k' is neither an index nor an axis"
refused 1 last=in.nc:plain,every=2 'last until step 6, not 7'
sundog 1 check p.stencil --set nx=in.nc:x
has err "no dimension 'x'" 'east = 3'

# Each step appends the record that it sees to a number, and spoils the field.
cat >forced.stencil <<'END'
grid 3, 2
field wind, seen
init { seen = 9 }
step { seen = 10 * seen + floor(wind / 1000); wind = wind + 3000 }
report seen = maxval(seen)
END
forced=(forced.stencil --read 'wind=in.nc:plain,level=0,time=1,every=2,cyclic')
run 0 "${forced[@]}" --steps 9 --reference
prints 'seen = 9142503142'
run_on 2 0 "${forced[@]}" --steps 3 --checkpoint state
run 0 "${forced[@]}" --steps 4 --checkpoint state --restart state --reference
run 0 "${forced[@]}" --steps 9 --restart state --blocks 3x1
prints 'seen = 9142503142'
run 0 forced.stencil --steps 7 --restart state --reference --read wind=in.nc:plain,level=0,every=1,after=4
prints 'seen = 91425012'
run 0 forced.stencil --steps 2 --reference --read wind=in.nc:last_first,every=1
prints 'seen = 901'

# What `init` replaces unseen would be read in vain.
cat >lost.stencil <<'END'
grid 3, 2
field lost, scaled, edged, copied, copy
init {
    repeat 2 { copy = copied }; copied = 0; scaled = 2 * scaled; on i[0] { edged = 1 }
    lost = 1
}
END
run 0 lost.stencil --reference --read={scaled,edged,copied}=in.nc:plain,time=0,level=0
run 0 lost.stencil --reference --read=lost=in.nc:plain,time=0,level=0 --allow lost-input
run 1 lost.stencil --reference --read=lost=in.nc:plain,time=0,level=0
has err lost.stencil:5 "assigns all of 'lost', so what is read from 'in.nc' would be lost"

# Extra dimensions follow k, so the first is the fastest; unless only the other order fits.
printf 'grid 1, 1\naxis g = 2\naxis h = 2\naxis m = 3\nfield q[g, h], r[g, m]\n' >extra.stencil
ncgen -o extra.nc <<<'netcdf in { dimensions: a = 2; b = 2; c = 3; variables: int b(b), q(a, b), r(a, c);
    data: b = 7, 8; q = 1, 2, 3, 4; r = 1, 2, 3, 4, 5, 6; }'
run 0 extra.stencil --reference --read q=extra.nc:q --write out.nc
run 0 extra.stencil --reference --read q=out.nc:q --read r=extra.nc:r --write again.nc
holds again.nc q '1 3 2 4'
holds again.nc r '1 2 3 4 5 6'
