#!/usr/bin/env bash
# The grammar of the command line, its help, and the exit statuses.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

cat >p.stencil <<'END'
param n = 8
grid n, 8
periodic i, j
field h
stage spread { h = h[i-1] + h[j+1] }
step { spread }
report total = sum(h)
END

sundog 0 --version
grep -qE '^sundog [0-9]+\.[0-9]+' out || fail "no version"
sundog 0 --help
has out 'sundog run FILE' 'sundog plan FILE' 'sundog check FILE'
! grep -E '^  --' out | grep -vE '^.{32} [^ ].{0,47}$' || fail "an option's meaning is out of its column"
sundog 0 run --help
has out --steps --set --device --blocks --reference --read --write --plot --trace
lacks out --ranks
sundog 0 plan p.stencil -h
has out --ranks --format --blocks
lacks out '--steps N'

# wrong TEXT ARGUMENT...: a wrong call, whose message has the text.
wrong() {
    sundog 2 "${@:2}"
    has err "$1"
    once err 'error:'
    prints_nothing
}
wrong 'no command'
wrong "unknown command 'p.stencil'" p.stencil
wrong 'no program' check
wrong "'p.stencil' and 'q.stencil'" check p.stencil q.stencil
for option in --colour --rank -x; do
    wrong "unknown option '$option'" plan p.stencil "$option" 1
done
wrong "--steps is not an option of 'plan'" plan p.stencil --steps 1
wrong "--blocks is not an option of 'check'" check p.stencil --blocks=1x1
wrong "--ranks is not an option of 'run'" run p.stencil --ranks 2
wrong '--ranks needs a value' plan p.stencil --ranks
wrong '--ranks needs a value' plan p.stencil --ranks --format dot
for value in '' 0 -1 +2 ' 2' 2.0 2x 1e1 0x2 4294967297 99999999999999999999; do
    wrong "not '$value'" plan p.stencil --ranks "$value"
done
for value in '' 2 2x x2 0x1 2x0 2x-1 2x2x2 2,2 4294967297x1; do
    wrong "not '$value'" plan p.stencil --blocks "$value"
done
for value in n n= =8 n=eight n=8x 'n= 8' n=8,5 n=nan n=inf n=1e999 n=0x8; do
    wrong "not '$value'" check p.stencil --set "$value"
done
for value in '' 0 9 -1 2.5; do
    wrong "from 1 to 8, not '$value'" run p.stencil --steps-per-pass "$value"
done
for option in --tune --fast-math; do
    wrong 'no value' run p.stencil "$option=1"
    wrong "$option is not an option of 'plan'" plan p.stencil "$option"
done
wrong 'text, dot, json or ir' plan p.stencil --format yaml
wrong "not '1.5'" run p.stencil --steps 1.5
wrong 'auto, cpu, cuda, opencl or hybrid' run p.stencil --device gpu
wrong 'no value' run p.stencil --reference=yes
wrong 'some of nan, overwrite' run p.stencil --allow nan,everything
wrong 'FIELD=FILE.nc:VARIABLE' run p.stencil --read h=in.nc
wrong 'FIELD=FILE.png' run p.stencil --plot h.png
wrong 'once' run p.stencil --write a.nc --write b.nc
wrong nonesuch check p.stencil --set nonesuch=1

# Both spellings of an option, on both sides of the file.
sundog 0 plan p.stencil --ranks 4 --blocks 2x1 --set n=16
has out spread
mv out first
sundog 0 plan --ranks=4 --set=n=1.6e1 p.stencil --blocks=2x1
same out first
sundog 0 plan p.stencil --blocks 2x1 --set n=16
! cmp -s out first || fail "--ranks changes nothing"
sundog 0 plan p.stencil --format dot
has out digraph
sundog 0 plan p.stencil --format json
[[ $(head -c 1 out) == '{' ]] || fail "not JSON"

cp -- p.stencil -p.stencil
sundog 0 check -- -p.stencil
prints_nothing

sundog 1 check absent.stencil
has err absent.stencil
printf 'grid 4, 4\nfield h\nstep { h = nonesuch }\n' >bad.stencil
for command in check plan run; do
    sundog 1 "$command" bad.stencil
    once err 'bad.stencil:3:12: error:'
    has err 'step { h = nonesuch }' '           ^'
    prints_nothing
done

# shellcheck disable=SC2016 # The inner shell expands it.
expect 1 bash -c '"$0" plan p.stencil >/dev/full' "$SUNDOG"
has err 'cannot write to standard output'

# Runs without a launcher would share Open MPI's session folder, and remove it under each other.
mkdir sessions
touch sessions/ompi.{"$HOSTNAME","${HOSTNAME%%.*}"}."$UID"
TMPDIR=$PWD/sessions run 0 p.stencil --reference
