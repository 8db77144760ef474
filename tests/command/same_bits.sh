#!/usr/bin/env bash
# The ocean model gives the same reports and the same file on every decomposition.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

model=("$srcdir/examples/nemolite2d.stencil" --set nx=33 --set ny=26 --set open_east=1 --steps 40)
run 0 "${model[@]}" --reference --write reference.nc
has out 'ceta = '
mv out reference

for decomposition in 1:3x2 2:1x1 3:2x1 4:1x1 6:1x1; do
    run_on "${decomposition%:*}" 0 "${model[@]}" --blocks "${decomposition#*:}" --write found.nc
    same out reference
    same found.nc reference.nc
done
