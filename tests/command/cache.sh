#!/usr/bin/env bash
# The cache of JIT-compiled kernels, as a user meets it.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

# program TYPE: 2^24 + 1 survives only in double precision.
program() {
    cat >p.stencil <<END
param nx = 8
grid nx, 4
periodic i
field h : $1
init { h = 16777217 }
step { h = h[i+1] }
report total = sum(h)
END
}

# total NX VALUE
total() {
    prints "total = $(($1 * 4 * $2))"
}

results() {
    find cache/kernels \( -name '*.so' -o -name '*.cubin' \) "$@" | sort
}

export SUNDOG_CACHE=$PWD/cache TMPDIR=$PWD/tmp
mkdir tmp
program f64

# Ranks race on a cold cache, and leave nothing but sources and results. A second run adds nothing.
run_on 4 0 p.stencil
total 8 16777217
results -printf '%i %T@ %p\n' >cold
[[ -s cold ]] || fail "the cache is empty"
[[ $(find cache/kernels -type f | wc -l) == $((2 * $(wc -l <cold))) ]] || fail "files are left over"
run_on 4 0 p.stencil
results -printf '%i %T@ %p\n' >warm
same cold warm

# A changed shape or type is seen.
run 0 p.stencil --set nx=40
total 40 16777217
program f32
run 0 p.stencil
total 8 16777216

# Damaged results are rebuilt.
results -exec truncate --size 1000 {} +
run 0 p.stencil
total 8 16777216

# A run that is stopped while it compiles, as by Ctrl-Z, holds no other up.
cat >stopping-cc <<END
#!/bin/sh
[ "\$1" = --version ] || ! mkdir stopped 2>/dev/null || { echo \$PPID >pid && kill -STOP \$PPID; }
exec "$srcdir/tests/programs/quick-cc" "\$@"
END
chmod +x stopping-cc
SUNDOG_CC=$PWD/stopping-cc "$SUNDOG" run --device cpu p.stencil >first 2>&1 &
until [[ -s pid ]]; do
    kill -0 $! || fail "the first run has ended"
    sleep 0.05
done
status=0
SUNDOG_CC=$PWD/stopping-cc timeout 50 "$SUNDOG" run --device cpu p.stencil >out 2>err || status=$?
kill -CONT "$(<pid)"
wait $! || fail "the stopped run did not go on"
((status == 0)) || fail "the second run waited or failed"
total 8 16777216

# StarPU reads no files that outlast a run, not even those of a site's settings.
mkdir -p site/bus
touch site/bus/{node,"$(hostname -s)"}.{config,affinity,latency,bandwidth}
STARPU_SILENT=0 STARPU_PERF_MODEL_DIR=$PWD/site STARPU_BUS_CALIBRATE=1 run 0 p.stencil
lacks err calibrat
[[ $(ls cache) == kernels ]] || fail "the cache holds more than kernels"

# Without a usable home, a temporary folder serves and is then removed.
touch file
expect 0 env -u SUNDOG_CACHE -u XDG_CACHE_HOME HOME="$PWD/file/home" \
    "$SUNDOG" run --device "$device" p.stencil
total 8 16777216
[[ -z $(find tmp -name 'sundog-*') ]] || fail "the temporary cache is left"

# A run of no steps fills the cache for a node without a compiler.
compiler=${SUNDOG_CC:-cc}
need "$compiler"
ln -s "$(command -v "$compiler")" kernel-cc
export SUNDOG_CC=$PWD/kernel-cc
sundog 0 run --device cpu p.stencil --steps 0
rm kernel-cc
sundog 0 run --device cpu p.stencil --steps 3
total 8 16777216
program i32
expect 1 "${launcher[@]}" -n 2 "$SUNDOG" run --device cpu p.stencil
once err 'cannot start the C compiler'
has err SUNDOG_CC
prints_nothing

# On a full disk a run goes on, and leaves nothing that hinders the next.
unshare --map-root-user --mount true 2>/dev/null || skip "the rest needs a mount namespace"
export SUNDOG_CC=$srcdir/tests/programs/quick-cc
# shellcheck disable=SC2016 # The inner shell expands these.
expect 0 unshare --map-root-user --mount sh -ec '
    mount -t tmpfs -o size=4k none cache
    echo full >cache/file
    "$@"
    mount -o remount,size=9m cache
    "$@"
    ls cache/kernels/*.so >&2' - "$SUNDOG" run --device cpu p.stencil
prints 'total = 536870944' 'total = 536870944'
