#!/usr/bin/env bash
# Every `sundog` command in the fenced blocks of the README succeeds, as typed.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

ln -s "$srcdir/examples" examples
ln -s "${SUNDOG_BUILD:?}" build
[[ ! -d $SUNDOG_DATA ]] || find "$SUNDOG_DATA" -name '*.nc' -exec ln -s {} . \;
PATH=$SUNDOG_BUILD:$PATH

# Without prompts, and with continued lines joined.
awk '/^```/ { inside = !inside; next }
    inside && sub(/\\$/, "") { start = start $0; next }
    inside { $0 = start $0; start = ""; sub(/^\$ /, ""); print }' "$srcdir/README.md" |
    grep -E '^(mpirun .*)?(build/)?(sundog|examples/tracer)( |$)' >commands ||
    fail "the README shows no command"

while read -r command; do
    if [[ $command == *'--device cuda'* && $device != cuda ]]; then
        echo "not run, for want of a GPU: $command"
    elif [[ $command =~ --read\ [^=]*=([^:]*): && ! -e ${BASH_REMATCH[1]} ]]; then
        echo "not run, for want of its input: $command"
    else
        # A program that is not among the examples is the one that the page shows first.
        if [[ $command =~ \ ([a-z_]+\.stencil) ]]; then
            block stencil README.md >"${BASH_REMATCH[1]}"
        fi
        expect 0 bash -o pipefail -c "${command/#mpirun/${launcher[*]}}"
    fi
done <commands

# The commands also draw the pictures that the README shows.
pictures=$(grep -o 'docs/images/[^")]*' "$srcdir/README.md") || fail "the README shows no picture"
for picture in $pictures; do
    [[ -s $srcdir/$picture ]] || fail "$picture is missing"
    [[ -s ${picture##*/} ]] || fail "no command of the README draws $picture"
done
