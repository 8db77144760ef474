#!/usr/bin/env bash
# The make rule of docs/porting.md compiles kernels that then serve any ranks, parameters and
# horizontal sizes, on a node with no compiler and no writable home.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

device=cpu
cat >smooth.stencil <<'END'
param nx = 4, ny = 2, nz = 3, rim = 1, alpha = 0.25, beta = 0.25
grid nx, ny, nz
periodic i
field t, u, column[k]
boundary t, u: -mirror on j, k
boundary u: beta on j[0], k[-1]
points wells(rate) = (nx - 1, 0, 0, 2), (1, ny - 1, 1, 3)
init { t = (i * j)[i-1] + k / nx; column = k / beta }
step {
    u = t + alpha * (t[i-1] + t[j+1] - 2 * t) / (2 * beta) + column
    on j[rim:ny-rim] { t = u[j-1] + u[k+1] }
    on i[1:-1:2], j[-1] { t = u[j+1] }
    forward { on i[-rim:], k[1:] { t = t + t[k-1] } }
    at wells { t = t + rate * u[j+1, k-1] / ny }
}
report total = sum(t * t)
report edge = maxval(t) on i[::3], j[-2]
END
block make docs/porting.md >Makefile
expect 0 env -u MAKEFLAGS PATH="${SUNDOG_BUILD:?}:$PATH" make ARCH=native
changed=(smooth.stencil --steps 3 --set alpha=0.1 --set beta=3 --set nx=37 --set ny=14 --set rim=2)
run 0 "${changed[@]}" --reference
mv out expected

# As root, permissions would not keep anybody from writing.
touch home
bare=(env -u SUNDOG_CACHE -u XDG_CACHE_HOME HOME="$PWD/home" SUNDOG_CC=no-such-compiler)
expect 1 "${bare[@]}" "$SUNDOG" run --device cpu "${changed[@]}"
has err "cannot start the C compiler"
expect 0 "${bare[@]}" "${launcher[@]}" -n 3 "$SUNDOG" run --device cpu "${changed[@]}" \
    --kernels kernels --blocks 2x1
same out expected

# A grid that outgrows the caches takes kernels of another form, from the same folder.
large=(smooth.stencil --steps 2 --set nx=2501 --set ny=700)
run 0 "${large[@]}" --reference
mv out large
expect 0 "${bare[@]}" STARPU_NCPU=2 "$SUNDOG" run --device cpu "${large[@]}" --kernels kernels
same out large

# The default processor has the shortest vectors, and on x86-64 no comparison of their masks.
cat >masks.stencil <<'END'
grid 21, 3
periodic i, j
field a, b : f32
field c
init { a = i % 5 - j; c = i - 7 }
step {
    if a + 0.1 > a[i+1] - a[i-1] { b = 0.2 * a * a[j+1] >= 0 ? c : max(a, a[i+2]) }
    if !(a > c) && (floor(b) != 1) > c { c = min(b, c) + 1 }
}
report total = sum(b + c * i)
END
sundog 0 compile masks.stencil --kernels masks
run 0 masks.stencil --steps 2 --reference
mv out masked
run 0 masks.stencil --steps 2 --kernels masks
same out masked

# What changes the program's structure needs kernels of its own, which the folder holds as well.
export SUNDOG_CC=$srcdir/tests/programs/quick-cc
run 1 "${changed[@]}" --kernels kernels --set nz=4
has err "'kernels' has no kernels of this program for a CPU" "Another number of levels"
run 1 smooth.stencil --kernels kernels
has err "compile into the same folder again, with this run's parameters"
sundog 0 compile smooth.stencil --kernels kernels
run 0 smooth.stencil --steps 3 --reference
mv out tiny
run 0 smooth.stencil --steps 3 --kernels kernels
same out tiny
run 0 "${changed[@]}" --kernels kernels
same out expected

sizes=(--set nx=19 --set ny=13 --steps 2)
for example in heat horizontal_diffusion nemolite2d vertical_advection; do
    model=$srcdir/examples/$example.stencil
    sundog 0 compile "$model" --kernels examples
    run 0 "$model" "${sizes[@]}" --reference --write expected.nc
    expect 0 "${bare[@]}" "$SUNDOG" run --device cpu "$model" "${sizes[@]}" --kernels examples \
        --write found.nc
    same found.nc expected.nc
done

# The place of a NaN follows from the sizes too.
echo 'param nx = 50; grid nx, 9; field t; step { t = 1 / (i + j - nx - 6) }' >pole.stencil
sundog 0 compile pole.stencil --kernels examples --stop-at-nan
run 1 pole.stencil --steps 1 --kernels examples --stop-at-nan --set nx=20
has err "i = 19, j = 7"

run 2 smooth.stencil --kernels kernels --tune
has err "cannot be tuned"
truncate -s 4000 kernels/*.so
run 1 smooth.stencil --kernels kernels
has err "is damaged"

# No processor has both AMD's FMA4 and AVX-512.
if [[ $(uname -m) == x86_64 ]]; then
    arch=bdver2 lacked=fma4
    ! grep -qw fma4 /proc/cpuinfo || arch=x86-64-v4 lacked=avx512f
    sundog 0 compile smooth.stencil --kernels foreign --arch $arch
    run 1 smooth.stencil --kernels foreign
    has err "instructions that this one lacks:" " $lacked"
    sundog 0 compile smooth.stencil --kernels foreign --arch native
    run 0 smooth.stencil --steps 3 --kernels foreign
    same out tiny
fi

sundog 2 compile smooth.stencil
has err "needs --kernels"
sundog 1 compile smooth.stencil --kernels home/below
has err "cannot write kernels to 'home/below'"
sundog 1 compile smooth.stencil --kernels kernels --arch 'no such; thing'
has err "could not compile"
sundog 2 compile smooth.stencil --kernels kernels --arch sm_x
has err "like sm_90"
if grep -q 'SUNDOG_HAVE_CUDA 1' "$SUNDOG_BUILD/config.h"; then
    sundog 0 compile smooth.stencil --kernels kernels --arch sm_90 --set nx=30 --set ny=20
    expect 0 ls kernels/*.sm_90.cubin
fi
