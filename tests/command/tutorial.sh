#!/usr/bin/env bash
# Follows docs/tutorial.md as a reader would. Blocks fenced as `stencil` or `text` are added to the
# program, and the commands in blocks fenced as `console` must print what the page shows.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

need ncdump
export SUNDOG_CC=$srcdir/tests/programs/quick-cc
PATH=${SUNDOG%/*}:$PATH
program=shallow_water.stencil
example=$srcdir/examples/$program

# add FILE: appends the lines to the program, and deletes the stages that they replace.
add() {
    local stage
    if [[ -e $program ]]; then
        while read -r stage; do
            sed -i "/^$stage\$/,/^}\$/d" $program
        done < <(grep '^stage ' "$1")
        echo >>$program
    fi
    cat -- "$1" >>$program
}

# shows FILE SHOWN: the file has exactly the lines shown, where `...` stands for any lines.
shows() {
    local pattern
    pattern=$(sed -e 's/[^[:alnum:]]/\\&/g' -e 's/^\\\.\\\.\\\.$/*/' "$2")
    # Both start and end with a line feed, and `...` may stand for no line at all.
    pattern=$'\n'$pattern$'\n'
    # shellcheck disable=SC2053
    [[ $'\n'$(<"$1")$'\n' == ${pattern//$'\n*\n'/$'\n*'} ]] ||
        fail "the page shows something else:"$'\n'"$(diff "$2" "$1")"
}

# outline FILE: a profile's headings, and the names of its kernels and exchanges. The rest is times.
outline() {
    awk '/^(Stages|Exchanges|Workers)$/ { table = $0; print; getline; $1 = $1; print; next }
        !NF { table = "" }
        table ~ /Stages|Exchanges/ && $1 ~ /^[0-9]/ { print table, $NF }' "$1" | sort
}

# try FILE: runs the command on the first line, and compares its output with the other lines.
try() {
    local command
    command=$(sed -n -e 's/sundog run/& --device cpu/' -e '1s/^\$ //p' "$1")
    command=${command/#mpirun/${launcher[*]}}
    tail -n +2 "$1" >shown
    if grep -q 'error: ' shown; then
        expect 1 bash -c "$command"
        shows err shown
    elif [[ $command == 'sundog profile'* ]]; then
        expect 0 bash -c "$command"
        diff <(outline shown) <(outline out) || fail "the profile has another outline"
    else
        expect 0 bash -c "$command"
        shows out shown
    fi
}

# One numbered file for each piece of the program, and for each command with its output.
mkdir page
awk '/^```/ { fence = substr($0, 4); n++; next }
    fence == "console" && /^\$ / { n++ }
    fence == "console" { print >sprintf("page/%03d.command", n) }
    fence == "stencil" || fence == "text" { print >sprintf("page/%03d.lines", n) }' \
    "$srcdir/docs/tutorial.md"

for piece in page/*; do
    case $piece in
    *.lines) add "$piece" ;;
    *.command) try "$piece" ;;
    esac
done
[[ -s gravity.png && -s kelvin.png && -s trace/profile.html ]] || fail "a file was not written"

# The example is the reader's model, since it accepts the reader's checkpoint and ends with the same
# bits. It also meets its own `# expect` lines.
sundog 0 run --device cpu "$example" --steps "$(sed -n 's/^# steps //p' "$example")" \
    --restart state.nc --write example.nc
same example.nc unbroken.nc
grep '^# expect ' "$example" >expected
while read -r _ _ report _ value _ tolerance; do
    near "$report" "$value" "$tolerance"
done <expected
