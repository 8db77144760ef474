#!/usr/bin/env bash
# Forcing is held to the run's dates, and inputs to the units of their fields.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen

# forcing FILE UNITS CALENDAR TIMES [BOUNDS]: each record holds its own number.
forcing() {
    local count
    count=$(tr -cd , <<<"$4" | wc -c)
    ncgen -o "$1" <<END
netcdf in {
dimensions: time = UNLIMITED; ends = 2;
variables:
    double time(time); time:units = "$2"; time:calendar = "$3"; int w(time); w:units = "hPa";
    ${5:+double ends_of(time, ends); time:bounds = \"ends_of\";}
data: time = $4; w = $(seq -s, 0 "$count"); ${5:+ends_of = $5;}
}
END
}

# clock DESCRIPTION [STATEMENTS]
clock() {
    printf 'grid 1, 1\nfield w\ndescribe time: %s\nreport w = maxval(w)\n%s\n' "$1" "${2:-}" >p.stencil
}

# gives RECORD STEPS FILE CHOICES [OPTION...]
gives() {
    run 0 p.stencil --reference --steps "$2" --read "w=$3:w,$4" "${@:5}"
    prints "w = $1"
}

# refused STEPS FILE CHOICES TEXT...
refused() {
    run 1 p.stencil --reference --steps "$1" --read "w=$2:w,$3"
    has err "${@:4}"
}

forcing even.nc 'days since 2000-12-31 00:00:00.0' gregorian '1, 1.25, 1.5, 1.75'
forcing gap.nc 'hours since 2001-1-1' standard '0, 6, 18, 24'
forcing late.nc 'hours since 2001-01-01' standard '6, 12, 18'
forcing means.nc 'minutes since 2001-01-01T03:00Z' proleptic_gregorian '0, 360, 720'
forcing ends.nc 'hours since 2001-01-01' standard '6, 12' '0, 6, 6, 12'
forcing next.nc 'hours since 2002-01-01' standard '0, 6, 12, 18'
forcing noleap.nc 'hours since 2001-01-01' noleap '0, 6'
forcing odd.nc 'hours since 2001-01-01' lunar '0, 6'

clock 'units = "seconds since 2001-01-01", per_step = 3600'
gives 3 24 even.nc every=6
gives 1 12 gap.nc every=6
gives 2 13 means.nc every=6
gives 1 12 ends.nc every=6
gives 2 7 even.nc every=6,time=1 # a record ahead, for blending
gives 1 13 late.nc every=6,after=6
gives 0 25 next.nc every=6,cyclic
gives 2 13 gap.nc every=6 --allow other-dates
refused 13 gap.nc every=6 'record 2 is for 2001-01-01 18:00' 'step 13, which starts at 2001-01-01 12:00'
refused 1 next.nc every=6 2002-01-01 '--allow other-dates'
refused 1 late.nc every=6 contradict
refused 4 even.nc every=3 'gives each record 3 hours'
refused 7 even.nc every=12 'would still get the one before'
refused 1 noleap.nc every=6 'noleap calendar'
refused 1 odd.nc every=6 "'lunar' is not a calendar"

# A restart with the next file.
run 0 p.stencil --reference --steps 6 --read w=even.nc:w,every=6 --checkpoint state
gives 1 13 late.nc every=6,after=6 --restart state
run 1 p.stencil --reference --steps 13 --read w=next.nc:w,every=6,after=6 --restart state
has err 2002-01-01

forcing months.nc 'days since 2001-01-01' standard '0, 31, 59, 90'
forcing climate.nc 'days since 1900-01-01' standard '15, 45, 74, 105, 135, 166, 196, 227, 258, 288, 319, 349'
clock 'units = "days since 2001-01-01"'
gives 0 30 months.nc every=30
gives 1 59 months.nc every=31
refused 31 months.nc every=30 'starts at 2001-01-31'
refused 60 months.nc every=31 'record 2 is for 2001-03-01'
clock 'units = "days since 2001-07-01", calendar = "360_day"'
gives 7 400 climate.nc every=30,time=6,cyclic
gives 8 400 climate.nc every=30,time=7,cyclic
refused 1 climate.nc every=30,cyclic 1900-01-16

# Without dates only the spacing counts.
clock 'units = "h"'
gives 2 13 next.nc every=6
gives 1 721 months.nc every=720
refused 13 gap.nc every=6 contradict

# A time that the program advances is compared as each record is read.
clock 'units = "hours since 2001-01-01"' $'scalar time\nstep { time = time + 2 }'
gives 3 12 even.nc every=3
refused 12 gap.nc every=3 'record 2'
gives 0 3 even.nc every=100
refused 4 even.nc every=100 'would still get the one before'

# Dates as MPAS and WRF keep them.
ncgen -o texts.nc <<'END'
netcdf in {
dimensions: Time = 2; letters = 19;
variables: char xtime(Time, letters); int w(Time);
data: xtime = "2001-01-01_00:00:00", "2001-01-01_06:00:00"; w = 0, 1;
}
END
gives 1 6 texts.nc every=3
refused 6 texts.nc every=4 '2001-01-01 06:00'

clock 'units = "1"' 'describe w: units = "Pa"'
refused 1 even.nc time=1 "the units 'hPa'" "'Pa'"
gives 1 1 even.nc time=1 --allow other-units
clock 'units = "1"' $'describe w: units = "Pa"\ninit { w = 100 * w }'
gives 100 1 even.nc time=1

# A field that `init` converts does not inherit its input's units.
need ncdump
clock 'units = "1"' $'scalar ground = 1000\ninit { w = max(w - ground, 0) }'
gives 0 1 even.nc time=1 --write converted.nc
expect 0 ncdump -h converted.nc
lacks out hPa
