#!/usr/bin/env bash
# A Fortran host with its own parts of a mesh and blocked arrays gets the same bits on any ranks.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
export SUNDOG_CC=$srcdir/tests/programs/quick-cc

host=("${SUNDOG_BUILD:?}/examples/icon_host" "$srcdir/examples/icon_diffusion.stencil" icosahedron:2)
[[ -x ${host[0]} ]] || skip "the Fortran module was not built"
expect 0 "${host[@]}"
mv out alone
expect 0 "${launcher[@]}" -n 3 "${host[@]}"
same out alone

# The host changes only the temperature, so the winds are those of the program alone.
run 0 "${host[1]}" --reference --mesh icosahedron:2 --set nz=6 --steps 3
mv out plain
mv alone out
for name in wind_energy w_energy; do
    near $name "$(awk -v name=$name '$1 == name { print $3 }' plain)" 0
done
awk '$1 == "theta_variance" { value[++n] = $3 } END { exit !(value[1] > value[2]) }' out plain ||
    fail "the host's heating was lost"
