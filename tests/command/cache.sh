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
