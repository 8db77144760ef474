#!/usr/bin/env bash
# Forcing by date, from patterns of files, of fields, scalars and columns.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

# records FILE UNITS TIMES VALUES [CALENDAR] [TYPE_OF_TIMES]
records() {
    ncgen -o "$1" <<END
netcdf in {
dimensions: time = UNLIMITED;
variables: ${6:-double} time(time); time:units = "$2"; time:calendar = "${5:-standard}"; double w(time);
data: time = $3; w = $4;
}
END
}

# clock DESCRIPTION [DECLARATION STATEMENT]: the field `w` is forced, and `total` adds up what the steps see.
clock() {
    printf '%s\n' 'grid 1, 1' 'field w, total' "describe time: $1" "${2:-}" \
        "step { total = total + w; ${3:-} }" 'report w = maxval(w)' 'report total = maxval(total)' >p.stencil
}

# gives LAST TOTAL READ OPTION...
gives() {
    run 0 p.stencil --reference --read "w=$3" "${@:4}"
    prints "w = $1" "total = $2"
}

# refused READ UNTIL TEXT...
refused() {
    run 1 p.stencil --reference --read "w=$1" --until "$2"
    has err "${@:3}"
    lacks err 'set-up'
}

hours='hours since 2001-01-01'
records gap.nc "$hours" '0, 6, 18, 24' '0, 6, 18, 24'
records long.nc "$hours" '0, 6, 12, 48, 54' '0, 6, 12, 48, 54'
records holed.nc "$hours" '0, 1e20, 12' '0, 6, 12'
records back.nc "$hours" '0, 12, 6' '0, 12, 6'
records noleap.nc "$hours" '0, 6' '1, 2' noleap
records days.nc 'days since 2000-12-01' '31, 31.041666, 31.083334, 31.125' '1, 2, 3, 4' standard float
clock "units = \"$hours\""
gives 6 72 gap.nc:w,by=date --steps 18
gives 24 324 gap.nc:w,by=date --until 30
gives 24 300 gap.nc:w,by=date,linear --until 25
gives 4 10 days.nc:w,by=date --steps 4
gives 12 108 long.nc:w,by=date --until 18
gives 47 1128 long.nc:w,by=date,linear,gap=36h --until 2d
gives 2 8 noleap.nc:w,by=date --until 7 --allow other-dates
refused gap.nc:w,by=date 31 'from 2001-01-02 06:00 on' "last record is that of 2001-01-02 in 'gap.nc'"
refused gap.nc:w,by=date,linear 26 'steps after 2001-01-02:'
refused gap.nc:w,by=date,gap=6h 14 'a gap of 12 hours'
refused gap.nc:w,by=date,time=1 1 'first record is that of 2001-01-01 06:00'
refused long.nc:w,by=date 19 "2001-01-01 12:00 in 'long.nc' to 2001-01-03 in 'long.nc'" gap=2d
refused holed.nc:w,by=date 1 'the time of record 1 is missing'
refused back.nc:w,by=date 1 'out of order'
refused noleap.nc:w,by=date 1 "'noleap.nc', from 2001-01-01 on, are in the noleap calendar"

# Files go by their times, not their names. One may repeat the end of the last.
records c1.nc "$hours" '0, 2' '10, 20'
records a2.nc 'minutes since 2001-01-01 04:00' '0, 120, 240' '30, 40, 0'
records b3.nc "$hours" '8, 10' '50, 60'
gives 60 420 '[abc]?.nc:w,by=date' --until 12
gives 60 420 '[abc]?.nc:w,every=2' --until 12
gives 40 40 '[abc]?.nc:w,time=3'
refused '{c1,b3}.nc:w,by=date' 12 'A file seems to be missing' "2001-01-01 02:00 in 'c1.nc'"
refused '{c1,b3}.nc:w,every=2' 8 'seems to be missing' "2001-01-01 08:00 in 'b3.nc'"
refused '{c1,gone}.nc:w,by=date' 1 "'gone.nc'"
refused '{c1,gap}.nc:w,by=date' 1 'both have records from 2001-01-01 on'
refused '{b3,noleap}.nc:w,by=date' 1 "'noleap.nc', from 2001-01-01 on, are in the noleap"
refused 'none*.nc:w,by=date' 1 "no file matches 'none*.nc'"
run 2 p.stencil --reference --read 'w=[abc]?.nc:w,by=date' --write b3.nc
has err 'would replace an input'
for n in 2 10; do records "part$n.nc" 1 '0, 1' "$n, -$n"; done
gives 10 10 'part*.nc:w,every=1' --steps 3

# A restart goes on with the next file, or is refused. The step halves the record that it holds.
records early.nc "$hours" '-1, 1, 3' '8, 16, 32'
records later.nc "$hours" '5, 7' '64, 128'
records other.nc "$hours" '-1, 1, 3, 5' '8, 16, 33, 64'
clock "units = \"$hours\"" '' 'w = w / 2'
gives 16 176 '{early,later}.nc:w,by=date' --until 7
gives 16 64 early.nc:w,by=date --until 4 --checkpoint state
gives 16 176 later.nc:w,by=date --until 7 --restart state
gives 16 176 '{early,later}.nc:w,by=date' --until 7 --restart state
gives 16 193 other.nc:w,by=date,after=4 --until 7 --restart state
run 1 p.stencil --reference --read w=other.nc:w,by=date --until 7 --restart state
has err 'has other values'
run 1 p.stencil --reference --read w=b3.nc:w,by=date --until 7 --restart state
has err 'no forcing for the steps from 2001-01-01 04:00 on'

# A climatology of the year 0 serves any year and calendar. A leap day is passed over.
records climate.nc 'days since 0000-01-01' "$(seq -s, 15 30 345)" "$(seq -s, 1 12)" THIRTY_DAY_MONTHS
records daily.nc 'days since 2000-01-01' "$(seq -s, 0 365)" "$(seq -s, 0 365)"
clock 'units = "days since 2003-01-01"'
gives 1 181 climate.nc:w,by=date,cyclic --until 2003-01-17 --checkpoint climate
gives 2 2621 climate.nc:w,by=date,cyclic --until 2004-03-01 --restart climate
gives 60 1771 daily.nc:w,by=date,cyclic --until 2003-03-02
gives 60 68566 daily.nc:w,by=date,cyclic --until 2004-03-02
records numbered.nc '' "$(seq -s, 1 12)" "$(seq -s, 1 12)"
records cdo.nc 'days since 2000-01-01' "375, 405, $(seq -s, 75 30 345)" "$(seq -s, 1 12)" 360_day
gives 3 90 numbered.nc:w,by=date,cyclic --until 2003-03-02
gives 6.5 6.5 numbered.nc:w,by=date,cyclic,linear --until 1
gives 2 2621 cdo.nc:w,by=date,cyclic --until 2004-03-01
clock 'units = "hours since 2100-02-28 18:00", calendar = "julian"'
gives 5 138 gap.nc:w,by=date,linear,cyclic --steps 12

# A time step that varies, whether or not it can be foreseen. Linear forcing then gives the time.
for length in '1 + step_number % 3' '1 + step_number % 3 + 0 * maxval(total)'; do
    clock "units = \"$hours\"" 'scalar time' "time = time + $length"
    gives 18 93 gap.nc:w,by=date,linear --until 20
    refused gap.nc:w,by=date,linear 30 'steps after 2001-01-02:'
done

# The generated code gives the interpreter's bits: for fields in both precisions, which are read
# ahead, a scalar, and columns whose stations are in another order. Also across a restart.
printf '%s\n' 'grid 96, 48' 'field w, q: f32' 'step { w = sin(i + j * step_number); q = w / 3 }' \
    "describe time: units = \"$hours\", per_step = 7" >maker.stencil
run 0 maker.stencil --reference --steps 8 --output fields.nc:every=1
ncgen -o rivers.nc <<END
netcdf in {
dimensions: time = 3; station = 3; letters = 5;
variables: int time(time); time:units = "$hours"; char name(station, letters); double flow(station, time);
data: time = 0, 16, 60; name = "Loire", "Rhine", "Seine"; flow = 1, 2, 3, 0, 0, 0, 100, 200, 300;
}
END
records co2.nc "$hours" '0, 20, 60' '280, 300, 420'
cat >all.stencil <<END
grid 96, 48
periodic i, j
field held, wind, h, seine
field gust: f32
scalar co2
points rivers(flow) = ("Seine", 3, 4, 0), ("Loire", 50.5, 30, 0)
describe time: units = "$hours", per_step = 0.9
step {
    at rivers { h = h + flow; seine = flow }
    h = (h[i-1] + h[j+1]) / 2 + wind[i+1] * co2 + gust[j-1] + held[i-1]
}
report h = sum(h * (i + j))
report seine = sum(seine) on i[3]
report co2 = co2
END
all=(all.stencil --read 'held=fields.nc:w,by=date' --read 'wind=fields.nc:w,by=date,linear'
    --read 'gust=fields.nc:q,by=date,linear' --read 'co2=co2.nc:w,by=date,linear'
    --read 'rivers.flow=rivers.nc:flow,by=date')
run 0 "${all[@]}" --until 50 --reference
has out 'seine = 200'
near co2 388.5 1e-14
mv out expected
run 0 "${all[@]}" --until 17 --blocks 2x2 --steps-per-pass 3 --checkpoint all.nc
run_on 2 0 "${all[@]}" --until 50 --restart all.nc
same out expected
sed -i 's/"Seine"/"Rhone"/' all.stencil
run 1 "${all[@]}" --reference
has err "'rivers.nc' has no station 'Rhone'"

# Later files are aligned with the first. On a mesh, a field array is blended as on a grid.
for case in 1:'0, 90':'1, 2':K 2:'90, 0':'4, 3':K 3:'0, 45':'5, 6':K 4:'0, 90':'5, 6':degC; do
    IFS=: read -r hour longitudes numbers units <<<"$case"
    ncgen -o "map$hour.nc" <<END
netcdf in {
dimensions: lon = 2;
variables: int time; time:units = "$hours"; int lon(lon); lon:units = "degrees_east"; int w(lon); w:units = "$units";
data: time = $((hour - 1)); lon = $longitudes; w = $numbers;
}
END
done
printf '%s\n' 'grid 2, 1' 'field w' "describe time: units = \"$hours\"" 'report w = sum(w * i)' >p.stencil
run 0 p.stencil --reference --read 'w=map[12].nc:w,by=date' --steps 2
prints 'w = 4'
run 0 p.stencil --reference --read 'w=map[1].nc:w,by=date' --checkpoint maps
run 0 p.stencil --reference --read 'w=map[2].nc:w,by=date' --steps 2 --restart maps
prints 'w = 4'
refused 'map[123].nc:w,by=date' 1 "'map3.nc' is on other coordinates"
refused 'map[14].nc:w,by=date' 1 "'map4.nc' has the units 'degC'"

printf '%s\n' mesh 'axis kind = 2' 'field q[cell, kind], total[cell]' 'param dt = 1, makes = 0' \
    "describe time: units = \"$hours\", per_step = dt" 'report total = sum(total)' \
    'step { if makes { q = step_number * (1 + kind) } else { total = total + q[kind=1] } }' >mesh.stencil
run 0 mesh.stencil --mesh icosahedron:0 --reference --set makes=1 --steps 2 --output q.nc:q,every=1
run 0 mesh.stencil --mesh icosahedron:0 --set dt=0.5 --until 2 --read q=q.nc:q,by=date,linear
prints 'total = 120'
