#!/usr/bin/env bash
# Runs that are stopped by signals, or killed at random moments, go on to the bits of an unbroken
# one, and a long run's memory stays flat. SUNDOG_TEST_KILLS is the number of kills, and
# SUNDOG_TEST_STEPS and SUNDOG_TEST_LONG_RANKS are the length and the ranks of that run.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump pgrep pkill ps

cp "$srcdir/tests/data/restart.stencil" p.stencil
run 0 p.stencil --steps 0 --checkpoint state
endless=(run p.stencil --device "$device" --steps 1000000000000 --restart state --checkpoint state)
job=
trap '[[ -z $job ]] || { pkill -KILL -P "$job"; kill -KILL "$job"; }; rm -rf -- "$scratch"' EXIT

# await WHAT CONDITION...: waits for something that the job is to do, and shows where it is stuck.
await() {
    local deadline=$((SECONDS + ${patience:-60}))
    until "${@:2}"; do
        kill -0 "$job" 2>/dev/null || "${@:2}" || fail "the run ended before $1"
        if ((SECONDS > deadline)); then
            ps -L -o pid,tid,stat,wchan:20,pending,blocked,ignored,caught,comm -p "$job" --ppid "$job"
            fail "the run never came to $1"
        fi
        sleep "${pause:-0.02}"
    done
}

# start COMMAND...: in the background, with no signal blocked, until it has begun its steps.
start() {
    echo "+ $*"
    : >err
    env --default-signal "$@" >out 2>err </dev/null &
    job=$!
    await 'its steps' grep -q 'going on after' err
}

has_ended() {
    ! kill -0 "$job" 2>/dev/null
}

finish() {
    await 'its end' has_ended
    status=0
    wait "$job" 2>/dev/null || status=$?
    job=
}

saved_step() {
    ncdump -h state | sed -n 's/.*:step = \([0-9]*\)LL.*/\1/p'
}

has_saved() {
    (($(saved_step) >= $1))
}

# stop SIGNAL PROCESS
stop() {
    sleep 0.1
    kill -s "$1" "$2"
    finish
    once err "stopped by a signal; saved step $(saved_step) to 'state'"
    prints_nothing
}

start "$SUNDOG" "${endless[@]}"
stop TERM "$job"
[[ $status == 3 ]] || fail "the status is $status"

# The signal reaches only one rank, and then all of them through the launcher.
start "${launcher[@]}" -n 2 "$SUNDOG" "${endless[@]}"
stop TERM "$(pgrep -n -x sundog -P "$job,$(pgrep -d , -P "$job")")" # MPICH has a proxy between
[[ $status == 3 ]] || fail "the status is $status"
start "${launcher[@]}" -n 2 "$SUNDOG" "${endless[@]}"
stop USR1 "$job"
[[ $status == 3 ]] || fail "the status is $status"

# A second signal ends a run that never comes to the end of its step.
printf 'grid 2, 2\nfield a\nscalar n\nstep { while n >= 0 { n = n + 1 } }\n' >stuck.stencil
run 0 stuck.stencil --reference --steps 0 --checkpoint stuck
for second in TERM INT; do
    start "$SUNDOG" run stuck.stencil --reference --restart stuck --checkpoint stuck
    sleep 0.3
    kill -s TERM "$job"
    sleep 0.3
    has_ended || kill -s $second "$job"
    finish
    # On a busy machine the first signal may still come before the step.
    [[ $status == $((128 + $(kill -l $second))) || $status == 3 ]] || fail "the status is $status"
done

# A batch system signals every process of a job, perhaps while kernels are being compiled.
if [[ $device == cpu ]]; then
    cat >signalling-cc <<END
#!/bin/bash
mkdir "$PWD/signalled" 2>/dev/null && kill -TERM \$PPID \$\$
exec "$srcdir/tests/programs/quick-cc" "\$@"
END
    chmod +x signalling-cc
    printf 'grid 4, 4\nfield a\ninit { a = i }\nstep { a = a / 2 }\n' >early.stencil
    SUNDOG_CACHE=$PWD/cache SUNDOG_CC=$PWD/signalling-cc run 3 early.stencil --checkpoint early
    has err 'stopped by a signal; saved step 0'
fi

last=$(($(saved_step) + 5))
run 0 p.stencil --steps $last --restart state --checkpoint state
run 0 p.stencil --steps $last --reference --checkpoint unbroken
same unbroken state

# Nearly all the time of these runs goes into saving. A record's index is written before a save.
rm state unbroken
run 0 p.stencil --steps 0 --checkpoint state --output killed.nc:every=3
RANDOM=1
for ((kills = 0; kills < ${SUNDOG_TEST_KILLS:-4}; kills++)); do
    before=$(saved_step)
    start "$SUNDOG" "${endless[@]}" --checkpoint-every 2 --output killed.nc:every=3
    await 'a save' has_saved $((before + 1))
    sleep "0.0$((RANDOM % 90 + 10))"
    kill -s KILL "$job"
    finish
    (($(saved_step) % 2 == 0)) || fail "step $(saved_step) was not due to be saved"
done

# Fields of this model add up every step's, so a fault in any of the restarts would last.
last=$(($(saved_step) + 5))
run 0 p.stencil --steps $last --restart state --checkpoint state --output killed.nc:every=3
! compgen -G '*.partial' || fail "a killed run's file is left"
run 0 p.stencil --steps $last --reference --checkpoint unbroken --output unbroken.nc:every=3
same unbroken state
same <(ncdump -p 9,17 killed.nc | sed 1,/^data:/d) <(ncdump -p 9,17 unbroken.nc | sed 1,/^data:/d)

# Halos, a sum, forcing, records and saves. The first fifth of the steps warms up.
steps=${SUNDOG_TEST_STEPS:-10000}
rm state
run 0 p.stencil --steps 0 --checkpoint state
start "${launcher[@]}" -n "${SUNDOG_TEST_LONG_RANKS:-1}" "$SUNDOG" "${endless[@]}" --blocks 2x1 \
    --checkpoint-every $((steps / 10)) --read row=unbroken.nc:row,every=500,cyclic \
    --output long.nc:a,every=100
kilobytes() {
    ps -o rss= --ppid "$job" | sort -n | tail -n 1
}
patience=$((120 + steps / 200)) pause=0.3
await 'a fifth of its steps' has_saved $((steps / 5))
early=$(kilobytes)
await 'all its steps' has_saved "$steps"
late=$(kilobytes)
stop USR1 "$job"
echo "the largest rank had $early kB after $((steps / 5)) steps, and $late kB after $steps"
((late - early < 4096)) || fail "memory has grown"
