# shellcheck shell=bash
# Sourced by the tests of the sundog command. A test runs in a fresh folder and stops at its first
# failure. The environment gives:
#   SUNDOG              the command
#   MPIRUN              the launcher and its options, without -n
#   srcdir              the root of the sources
#   SUNDOG_DATA         the folder of the sample netCDF files
#   SUNDOG_TEST_DEVICE  cpu (the default) or cuda
set -euo pipefail

SUNDOG=$(realpath -- "${SUNDOG:?}")
srcdir=$(realpath -- "${srcdir:?}")
SUNDOG_DATA=$(realpath -m -- "${SUNDOG_DATA:-no-data}")
read -ra launcher <<<"${MPIRUN:-mpirun}"
device=${SUNDOG_TEST_DEVICE:-cpu}
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd -- "$scratch"

skip() {
    echo "skipped: $*"
    exit 77
}

need() {
    local tool
    for tool in "$@"; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
}

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*"
    tail -n 40 out err 2>/dev/null || true
    exit 1
}

# expect STATUS COMMAND...: runs a command, and leaves what it printed in the files out and err.
expect() {
    local wanted=$1 status=0
    shift
    echo "+ $*"
    timeout -k 5 120 "$@" >out 2>err </dev/null || status=$?
    [[ $status == "$wanted" ]] || fail "the status is $status, not $wanted"
}

# sundog STATUS ARGUMENT...
sundog() {
    expect "$1" "$SUNDOG" "${@:2}"
}

# run STATUS ARGUMENT...
run() {
    sundog "$1" run --device "$device" "${@:2}"
}

# run_on RANKS STATUS ARGUMENT...
run_on() {
    expect "$2" "${launcher[@]}" -n "$1" "$SUNDOG" run --device "$device" "${@:3}"
}

# has FILE TEXT...: each text is in the file.
has() {
    local text
    for text in "${@:2}"; do
        grep -qF -- "$text" "$1" || fail "$1 lacks: $text"
    done
}

lacks() {
    ! grep -qF -- "$2" "$1" || fail "$1 has: $2"
}

# once FILE TEXT
once() {
    [[ $(grep -cF -- "$2" "$1") == 1 ]] || fail "$1 does not have exactly once: $2"
}

# prints LINE...: standard output is exactly these lines.
prints() {
    diff <(printf '%s\n' "$@") out || fail "standard output differs"
}

prints_nothing() {
    [[ ! -s out ]] || fail "standard output is not empty"
}

same() {
    cmp -- "$1" "$2" || fail "$1 and $2 differ"
}

# near REPORT VALUE RELATIVE_TOLERANCE
near() {
    awk -v name="$1" -v wanted="$2" -v tolerance="$3" '
        $1 == name && $3 ~ /^-?[0-9]/ { good = ($3 - wanted)^2 <= (tolerance * wanted)^2 }
        END { exit !good }' out || fail "$1 is not within $3 of $2"
}

# below REPORT LIMIT
below() {
    awk -v name="$1" -v limit="$2" '$1 == name && $3 ~ /^-?[0-9]/ { good = $3^2 < limit^2 }
        END { exit !good }' out || fail "the size of $1 is not below $2"
}

# values FILE VARIABLE: the values on one line, with _ for a missing one.
values() {
    ncdump -p 9,17 -v "$2" "$1" | sed -e '1,/^data:/d' -e "s/^ $2 =//" | tr -s ',;}\n ' ' ' |
        sed -e 's/^ //' -e 's/ $//'
}

# holds FILE VARIABLE VALUES
holds() {
    local found
    found=$(values "$1" "$2")
    [[ $found == "$3" ]] || fail "$2 of $1 is '$found', not '$3'"
}

# block LANGUAGE PAGE: the first block of a page of the sources that is fenced with that name.
block() {
    awk -v fence="\`\`\`$1" '$0 == fence { inside = 1; next } inside && /^```/ { exit } inside' \
        "$srcdir/$2"
}
