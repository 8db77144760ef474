#!/usr/bin/env bash
# examples/translated builds with make and with CMake, gives its original's numbers, and follows
# changes to its Fortran. Its program also runs alone, with the same bits on several ranks.
# shellcheck source=tests/install/common.sh
source "${srcdir:?}/tests/install/common.sh"

translate=${SUNDOG_BUILD:?}/venv/bin/sundog-translate
[[ -x $translate ]] || skip "./quickstart python has not been run"
[[ -e $libdir/libsundog_fortran.so ]] || skip "the Fortran module was not built"
need cmake
export SUNDOG SUNDOG_CC=$srcdir/tests/programs/quick-cc
export LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset MAKEFLAGS

cp "$srcdir"/examples/translated/{Makefile,CMakeLists.txt,*.f90} .
linking=$(package=sundog-fortran staged_pkg_config --cflags --libs)

# agrees PROGRAM: with the original as it is now.
agrees() {
    expect 0 make original
    expect 0 ./original
    mv out expected
    expect 0 "$1"
    same out expected
    [[ ! -s err ]] || fail "the original ran in the translation's place"
}

expect 0 make TRANSLATE="$translate" SUNDOG_FLAGS="$linking"
agrees ./model
mv expected first
expect 0 cmake -S . -B build -DSundog_DIR="$libdir/cmake/sundog" -DSUNDOG_TRANSLATE="$translate" \
    -DSUNDOG_COMMAND="$SUNDOG"
expect 0 cmake --build build

sed -i 's/lifetime = 400/lifetime = 40/' physics.f90
expect 0 make TRANSLATE="$translate" SUNDOG_FLAGS="$linking"
expect 0 cmake --build build
agrees ./model
agrees build/model
! cmp -s expected first || fail "the change made no difference"

{
    cat translated/time_step.stencil
    echo 'init { wind = 0.1 * k - 0.5; diffusivity = 0.3; emission = random(1) }'
} >alone.stencil
run 0 alone.stencil --steps 5
grep '^smoke_sum = ' out >one_rank
run_on 2 0 alone.stencil --steps 5
has out "$(<one_rank)"
