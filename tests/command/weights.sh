#!/usr/bin/env bash
# --weights moves the edges of the ranks' shares, and changes no bit.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CC=$srcdir/tests/programs/quick-cc

cat >bay.stencil <<'END'
param land = 0
grid 6, 60, 2
periodic i, j
field q, sea
field unset[i, j], row[j]
init { q = sin(i + j / 3 + k); sea = j < 12 ? 1 : land }
step { q = q + 0.1 * sea * (q[i-1] + q[j-2] + q[i+1, j+1] - 3 * q) }
report total = sum(q * q)
END

run 0 bay.stencil --steps 6 --reference --write one.nc
mv out expected
run_on 3 0 bay.stencil --steps 3 --weights sea --checkpoint saved --blocks 1x1
has err '3 ranks as 1x3' 'the largest subdomain is 6 x 52'
run_on 2 0 bay.stencil --steps 6 --weights sea --restart saved --write two.nc --blocks 1x1
has err 'the largest subdomain is 6 x 54'
same expected out
same one.nc two.nc

run_on 2 1 bay.stencil --reference --weights sea --set land=-1
once err "weights must be numbers from 0 to 1e+200, but 'sea' is -1 at i = 0, j = 12"
run 1 bay.stencil --reference --weights unset
has err "the weights in 'unset' are all 0"
run 2 bay.stencil --reference --weights row
has err "'row' cannot be the weights, as it lacks the axis i or j"
run 2 bay.stencil --reference --weights ocean
has err ocean
