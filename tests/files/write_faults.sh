#!/usr/bin/env bash
# The command on a disk that fails: real kills, a full disk on one of two ranks, and no locks.
# test_faults.c goes through every write, in one process.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump

read -ra compiler <<<"${KERNEL_CC:-cc}"
"${compiler[@]}" -shared -fPIC -D_GNU_SOURCE -I"$srcdir" -o faulty_disk.so \
    "$srcdir/tests/files/faulty_disk.c"
cat >p.stencil <<'END'
grid 4, 2
field a, b
points g = (0, 0)
step { a = a + 1; b = a + i; at g { record a } }
report top = maxval(b)
END
mkdir disk
faulty=(env "LD_PRELOAD=$PWD/faulty_disk.so" "FAULT_FOLDER=$(realpath disk)"
    "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")
job=("$SUNDOG" run p.stencil --reference --steps 6 --output disk/o.nc:every=1 --record g=disk/g.nc
    --checkpoint disk/state --checkpoint-every 2)

# recover: all files open, and a restart completes them.
recover() {
    local file restart=()
    for file in disk/{o.nc,g.nc,state}; do
        [[ ! -e $file ]] || expect 0 ncdump "$file"
    done
    [[ ! -e disk/state ]] || restart=(--restart disk/state)
    expect 0 "${job[@]}" "${restart[@]}"
    holds disk/o.nc a "$(echo {0..6}{,,,,,,,} | tr -s ' ')"
    holds disk/g.nc a '1 2 3 4 5 6'
    [[ $(ls -A disk) == $'g.nc\no.nc\nstate' ]] || fail "a temporary file is left"
    rm disk/*
}
for at in 20 45 70 95; do
    expect 137 "${faulty[@]}" FAULT=kill FAULT_AT=$at "${job[@]}"
    recover
done

# Only the second rank's disk fills up, after the first checkpoint.
parallel=("$SUNDOG" run --device "$device" p.stencil --steps 6 --output disk/o.nc:every=1
    --record g=disk/g.nc --checkpoint disk/state --checkpoint-every 2)
fill_up() { # FILE AT
    expect 1 "${launcher[@]}" -n 1 "${parallel[@]}" : -n 1 "${faulty[@]}" FAULT=full "FAULT_AT=$2" \
        "FAULT_FOLDER=$(realpath disk)/$1" "${parallel[@]}"
    [[ $(values disk/o.nc step_number) == '0 1 2'* ]] || fail "the checkpoint's records are lost"
}
fill_up o.nc 6
once err "cannot write 'disk/o.nc': No space left on device"
recover
fill_up sundog- 3 # the temporary file of the second checkpoint, which is written beside the steps
once err "cannot write 'disk/state': No space left on device"
holds disk/state a '2 2 2 2 2 2 2 2'
recover

# A result that fails at the end leaves the old file, and costs nothing else.
echo precious | tee disk/{end,last}.nc >disk/a.png
expect 1 "${faulty[@]}" FAULT=full FAULT_AT=25 "$SUNDOG" run p.stencil --reference \
    --output disk/last.nc
has disk/last.nc precious
rm disk/last.nc
expect 1 "${faulty[@]}" FAULT=full FAULT_AT=1 "$SUNDOG" run p.stencil --reference \
    --write disk/end.nc --plot a=disk/a.png --plot a=good.png
prints 'top = 4'
has err "cannot write 'disk/end.nc': No space" "cannot write 'disk/a.png': No space"
has disk/end.nc precious
has disk/a.png precious
[[ -s good.png && $(ls -A disk) == $'a.png\nend.nc' ]] || fail "a file is missing, or one is left"

expect 0 "${faulty[@]}" FAULT_NO_LOCKS=1 "${job[@]}" --steps 3 --write disk/end.nc
expect 0 "${faulty[@]}" FAULT_NO_LOCKS=1 "${job[@]}" --restart disk/state
holds disk/o.nc step_number '0 1 2 3 4 5 6'
expect 0 "${faulty[@]}" FAULT_NO_LOCKS=1 "$SUNDOG" run p.stencil --reference --read a=disk/end.nc:a
prints 'top = 7'

# A second run is noticed there too, even while the first is stopped. A kill frees the files.
lockless=("${faulty[@]}" FAULT_NO_LOCKS=1 "$SUNDOG" run p.stencil --reference --write disk/end.nc)
"${lockless[@]}" --steps 1000000000000 --record g=disk/long.csv 2>/dev/null &
first=$!
trap 'kill -KILL $first 2>/dev/null; rm -rf -- "$scratch"' EXIT
until [[ -s disk/long.csv ]]; do
    kill -0 $first || fail "the first run has ended"
    sleep 0.1
done
kill -STOP $first
expect 1 "${lockless[@]}"
has err 'another run is writing it'

# Seen from another node, the first run is alive for as long as it renews its lock files.
for lock in disk/.sundog-*.lock; do
    printf 'another node\n1 1\n' >"$lock"
done
kill -CONT $first
expect 1 "${lockless[@]}"
has err 'another run is writing it'
kill -KILL $first
wait $first || true
trap 'rm -rf -- "$scratch"' EXIT
expect 0 "${lockless[@]}" --record g=disk/long.csv
! compgen -G 'disk/.sundog-*' || fail "a lock is left"

# A kill between two pages of a write leaves whole lines, and a restart mends even half a one.
rows=("$SUNDOG" run p.stencil --reference --steps 2000)
expect 0 "${rows[@]}" --record g=whole.csv
expect 0 "${rows[@]}" --steps 100 --record g=disk/g.csv --checkpoint early
expect 137 "${faulty[@]}" FAULT=split FAULT_AT=1 "${rows[@]}" --record g=disk/g.csv --restart early
for _ in {1..100}; do
    [[ $(stat -c %s disk/g.csv) == 4096 ]] || break
    sleep 0.1
done
[[ $(stat -c %s disk/g.csv) -gt 4096 && -z $(tail -c 1 disk/g.csv) ]] || fail "a line is torn"
truncate -s 4096 disk/g.csv
expect 0 "${rows[@]}" --record g=disk/g.csv --restart early
same whole.csv disk/g.csv
