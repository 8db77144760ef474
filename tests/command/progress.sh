#!/usr/bin/env bash
# Progress appears on a terminal, under mpirun too, and nowhere else.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need script

# Ranks meet after every step, which is slow on busy cores, so the steps are few and long.
printf 'grid 400, 400\nfield h\nstep { h = h + 1 }\nreport top = maxval(h)\n' >p.stencil
line=$'\rstep [0-9]+ of [0-9]+ \\([0-9]+%\\), [0-9.]+ steps/s, [^\r]* left\e\\[K'

# lengthen FUNCTION: calls it with ever more steps, until they take long enough to show progress.
steps=2
lengthen() {
    "$1"
    until grep -qE 'steps in (1\.[3-9][0-9]* s|([2-9]|[0-9]{2,})[.0-9]* s|[0-9]+ min)' out err; do
        grep -qF "$steps steps in" out err || fail "no timing"
        steps=$(cat out err | awk -v steps="$steps" '
            / steps in / { ms = $(NF - 5) * ($(NF - 4) == "us," ? 0.001 : $(NF - 4) == "s," ? 1000 : 1) }
            END { printf "%.0f", steps * (ms < 16 ? 100 : 1600 / ms) }')
        "$1"
    done
}

on_terminal() {
    expect 0 env SHELL="$BASH" script -qec \
        "$(printf '%q ' "${prefix[@]}" "$SUNDOG" run p.stencil --reference --steps "$steps")" /dev/null
}

shows_progress() {
    grep -qE "$line" out || fail "no progress"
    has out $'\r\e[K' "top = $steps"
}

prefix=()
lengthen on_terminal
shows_progress

steps=200
if [[ $("${launcher[@]}" --version 2>&1) == *'Open MPI'* ]]; then
    prefix=("${launcher[@]}" -n 2)
    lengthen on_terminal
    shows_progress
fi

into_files() {
    run_on 2 0 p.stencil --reference --steps "$steps"
}
lengthen into_files
lacks err $'\r'
prints "top = $steps"
