#!/usr/bin/env bash
# --until, --report-every and --settings.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

# clock DECLARATION [STATEMENT]
clock() {
    printf '%s\n' 'grid 2, 2' 'field n' "$1" "step { n = n + 1; ${2:-} }" 'report steps = maxval(n)' >p.stencil
}

# takes STEPS TIME [OPTION...]
takes() {
    run 0 p.stencil --reference --until "$2" "${@:3}"
    prints "steps = $1"
}

# refused STATUS TIME TEXT [OPTION...]
refused() {
    run "$1" p.stencil --reference --until "$2" "${@:4}"
    has err "$3"
}

for case in standard:60 noleap:59 360_day:60; do
    clock "describe time: units = \"days since 2004-01-01\", calendar = \"${case%:*}\""
    takes "${case#*:}" 2004-03-01
done
takes 59 2004-02-30
clock 'describe time: units = "seconds since 2001-01-31 12:00", per_step = 3600'
takes 2 3601
takes 36 1.5d
takes 672 1month
takes 18 2001-02-01T06:00
takes 5 1year --steps 5
takes 0 0
refused 1 2001-02-29 "no date '2001-02-29'"
refused 2 2001-01-01 'its time is 2001-01-31 12:00 already'
refused 2 10x 'not a duration'
clock ''
takes 3 3
refused 1 1d 'describe time: units'

# Ten steps of 0.1 add up to less than 1, and reach it all the same; also after a restart.
for length in 0.1 'maxval(n > 0) / 10'; do
    clock 'scalar time' "time = time + $length"
    takes 10 1 --checkpoint state --allow overwrite
    takes 10 1 --restart state
    takes 3000 300 --restart state --checkpoint state
done
refused 2 1 already --restart state
run_on 2 0 p.stencil --until 1 --report-every 4
prints '# step 4, time 0.4' 'steps = 4' '# step 8, time 0.7999999999999999' 'steps = 8' \
    '# step 10, time 0.9999999999999999' 'steps = 10'
clock $'scalar time\ninit { time = 7 }' 'if time < 9 { time = time + 1 } else { time = time + 4 }'
takes 4 14
clock 'scalar time' 'time = time + 1; if time > 2 { stop }'
takes 3 9
clock 'scalar time'
refused 1 1 'would not end'
clock 'scalar time' 'time = min(time + 1, 5)'
refused 1 6 'has not risen above 5 in 65536 steps'
clock 'scalar time' 'time = time + sqrt(2 - maxval(n))'
refused 1 6 "scalar 'time', which is NaN"

printf '%s\n' 'param dt = 1, nSteps = 2, wet = 3, kept = 4' 'grid 1, 1' \
    'report a = dt' 'report b = nSteps' 'report c = wet' 'report d = kept' >p.stencil

# settles TEXT A B C [OPTION...]
settles() {
    printf '%b' "$1" >settings
    run 0 p.stencil --reference --settings settings "${@:5}"
    prints "a = $2" "b = $3" "c = $4" 'd = 4'
}
settles '\xEF\xBB\xBF# a run\r\ndt = 0.5  # s\r\n\r\nwet=false\r\nnSteps = 9' 0.5 7 0 --set nSteps=7
# shellcheck disable=SC2016 # old namelists have dollars
settles 'A title = 1\n &RUN DT=2.5D-1, NSTEPS =\n 10_8 ! steps\n kept = , /\n$b wet=.T.$end\ndt = 8\n' 0.25 10 1
settles '&run dt = 0.25+000, nsteps = 1*10, wet = 1*T /' 0.25 10 1

# unsettled STATUS TEXT MESSAGE
unsettled() {
    printf '%b' "$2" >settings
    sundog "$1" check p.stencil --settings settings
    has err "$3"
}
unsettled 1 'wet = 1\ndt = 0,5' "line 2 of 'settings' has '5'"
unsettled 1 '&a dt = 1/3 /' "'/3 /' at the end of a group"
unsettled 1 '&a dt = 2*3 /' 'needs one finite number'
unsettled 1 '&a dt = 1.5-1 /' 'needs one finite number'
unsettled 1 '&a dt = "x" /' 'needs one finite number'
unsettled 1 '&a dt = 1\n&b wet = 1 /' "has no '/'"
unsettled 1 '&a dt = 1 /\n&b DT = 2 /' 'different values in two groups'
unsettled 2 '&a td = 1 /' "cannot set 'td'"
