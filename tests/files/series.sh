#!/usr/bin/env bash
# --record: the samples, their files, and how a restart continues them.
# shellcheck source=tests/command/common.sh
. "${srcdir:?}/tests/command/common.sh"
need ncdump

cat >gauges.stencil <<'END'
grid 6, 4
periodic i, j
field level
points springs(flow) = (2, 1, 1), (3, 1, 0.1), (2, 2, 0.01), (3, 2, 1e-3), (2, 1, 1e-4)
points gauges(lat) = "gauges.csv"
init { level = 10 * i + j; at gauges { record level } }
step {
    at gauges { record slope = level[i+1] - level }
    level = (level[i-1] + level[j-1]) / 2
    at springs { level = level + flow * sin(step_number) }
    if step_number % 2 == 0 { at gauges { record level } }
}
END
printf '%s\n' name,i,j,lat '"Brest, ""old""",5,0,48.5' Århus,0,3,56 middle,2,1,0 >gauges.csv

run 0 gauges.stencil --record gauges=one.nc --record gauges=one.csv
diff - one.csv <<'END' || fail "the CSV file differs"
step,time,station,level,slope
0,0,"Brest, ""old""",50,
0,0,Århus,3,
0,0,middle,21,
1,1,"Brest, ""old""",,-50
1,1,Århus,,10
1,1,middle,,10
END
holds one.nc level '50 3 21 _ _ _'
holds one.nc slope '_ _ _ -50 10 10'
holds one.nc step '0 1'
holds one.nc i '5 0 2'
holds one.nc lat '48.5 56 0'
expect 0 ncdump one.nc
has out ':featureType = "timeSeries"' 'cf_role = "timeseries_id"' 'double level(time, station)' \
    '"Brest, \"old\""' 'lat:units = "degrees_north"'

# Described times and units.
described='describe level: units = "m"; describe time: units = "s"'
cat gauges.stencil - <<<"$described, per_step = 0.25" >timed.stencil
run 0 timed.stencil --steps 2 --reference --record gauges=timed.nc --record gauges=timed.csv
holds timed.nc time '0 0.25 0.5'
has timed.csv '2,0.5,middle,'
expect 0 ncdump -h timed.nc
has out 'level:units = "m"' 'time:units = "s"'

# A scalar `time` is the time of series and outputs alike, whether or not tasks compute it.
for change in 'step_number / 4' 'maxval(h) / 4'; do
    echo "grid 2, 2; field h; scalar time = 10; points g = (0, 0); describe time: units = \"s\"
          init { at g { record h } }
          step { h = h + 1; at g { record h }; time = time + $change }" >clock.stencil
    files=(--record g=clock.nc --record g=clock.csv --output fields.nc:every=1 --checkpoint clock)
    rm -f clock
    run 0 clock.stencil --steps 2 "${files[@]}"
    run 0 clock.stencil --steps 3 "${files[@]}" --restart clock
    holds clock.nc time '10 10.25 10.75 11.5'
    holds fields.nc time '10 10.25 10.75 11.5'
    has clock.csv '0,10,1,0' '3,11.5,1,3'
done
expect 0 ncdump -h clock.nc
has out 'time:units = "s"'

# The same bytes on any decomposition, through several sample buffers.
run 0 gauges.stencil --steps 600 --reference --record gauges=whole.nc --record gauges=whole.csv
[[ $(wc -l <whole.csv) == $((1 + 3 * 601)) ]] || fail "samples are missing"
run_on 2 0 gauges.stencil --steps 600 --blocks 1x2 --record gauges=ranks.nc
same whole.nc ranks.nc

# A run was killed well after its checkpoint, in the middle of a row.
both=(--record gauges=cut.nc --record gauges=cut.csv)
run 0 gauges.stencil --steps 301 --checkpoint saved.nc "${both[@]}"
for ending in nc csv; do
    cp cut.$ending early.$ending
    head -c -20 whole.$ending >cut.$ending
done
run 0 gauges.stencil --steps 301 --restart saved.nc "${both[@]}"
same early.nc cut.nc
same early.csv cut.csv
inode=$(stat -c %i cut.nc)
run_on 3 0 gauges.stencil --steps 600 --restart saved.nc "${both[@]}" --record gauges=later.nc
[[ $(stat -c %i cut.nc) == "$inode" ]] || fail "a file with no rows to drop was copied"
same whole.nc cut.nc
same whole.csv cut.csv
holds later.nc step "$(seq -s ' ' 302 600)"

# A row that was cut short is dropped, even if the header counts it. So is a partial header.
head -c -8 early.nc >short.nc
head -c 100 early.nc >stub.nc
files=(--steps 302 --restart saved.nc --reference --record gauges=short.nc --record gauges=stub.nc)
run 1 gauges.stencil "${files[@]}"
has err "'short.nc': it ends at step 300"
run 0 gauges.stencil "${files[@]}" --allow gaps
holds short.nc step "$(seq -s ' ' 0 300) 302"
holds stub.nc step 302

# The header of many series at one point is larger than netCDF's usual buffer.
echo "grid 2, 2; points one = (0, 0); step { at one { $(seq -f 'record s%g = step_number' 100) } }" \
    >wide.stencil
run 0 wide.stencil --reference --steps 2 --checkpoint wide.ck --record one=wide.nc
run 0 wide.stencil --reference --steps 3 --restart wide.ck --record one=wide.nc
holds wide.nc s100 '1 2 3'

# Series are gathered while the writer threads gather an output stream.
run_on 2 0 gauges.stencil --steps 600 --record gauges=ranks.nc --output fields.nc:every=3
same whole.nc ranks.nc

# Nothing of the user's is lost.
echo precious >other.nc
run 1 gauges.stencil --steps 302 --restart saved.nc --record gauges=other.nc
has err "cannot continue 'other.nc'"
has other.nc precious
run 2 gauges.stencil --record gauges=gauges.csv
has err "would replace the program, or a file that it is made from"
run 2 gauges.stencil --record gauges=both.nc --checkpoint both.nc
has err "two outputs"
run 2 gauges.stencil --record gauges=cut.nc --record springs=springs.nc
has err "records nothing at 'springs'. It records at 'gauges'"
same whole.nc cut.nc
(
    ulimit -f 8192
    printf '%s\n' "grid 100, 100; field a; points all = \"all.txt\"; step { at all { record a } }" \
        >many.stencil
    for j in {0..99}; do seq -f "%g $j" 0 99; done >all.txt
    run 1 many.stencil --steps 1000000 --reference --record all=many.nc
    has err "cannot write 'many.nc': File too large"
)
[[ $(values many.nc step) == '1 2 3 '* ]] || fail "the rows before the failure are lost"
! compgen -G '*.partial' || fail "a temporary file is left"
sed -i 's/middle,2/middle,3/' gauges.csv
run 1 gauges.stencil --steps 302 --restart saved.nc
has err "another model" "points gauges"
