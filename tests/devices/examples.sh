#!/usr/bin/env bash
# examples.sh [all]
# The examples give the CPU's bits on a device: on two ranks, and on one, which with PoCL has two
# devices. Those that take longest to compile are only among `all`.
# shellcheck source=tests/devices/common.sh
source "${srcdir:?}/tests/devices/common.sh"

# This nearly halves the time. programs.sh has optimised kernels.
export POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable

slow='cloverleaf|cosine_bell|earthquake|elastic|global_flow|longwave|miniweather'
slow+='|icon_diffusion|icon_weights'
for example in "$srcdir"/examples/*.stencil; do
    [[ ${1:-} == all || ! ${example##*/} =~ ^($slow) ]] || continue
    model=("$example" --steps 3)
    ! grep -q -- --mesh "$example" || model+=(--mesh icosahedron:2)
    case ${example##*/} in
    earthquake.stencil) model+=(--set n=24 --set layer=4) ;;
    smooth_sst.stencil)
        [[ ! -f $SUNDOG_DATA/reduced.nc ]] || model+=(--read "sst=$SUNDOG_DATA/reduced.nc:sst")
        ;;
    esac
    on_cpu "${model[@]}"
    as_on_cpu 2 "${model[@]}" --blocks 1x1
    blocks=$(sed -n 's/.*2 ranks as \([12]x[12]\).*/\1/p' err)
    POCL_DEVICES='pthread pthread' as_on_cpu 1 "${model[@]}" --blocks "${blocks:-1x2}"
done
