#!/usr/bin/env bash
# A run whose state gains NaNs or infinities fails and keeps its checkpoint. Masks do not count.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen

# After step `when`, one point of a level is NaN, and another is infinite. Land is NaN from step 1.
cat >grid.stencil <<'END'
param when = 7
grid 70, 5, 3
field t, sea[i, j]
field single: f32
init { sea = (i + j) % 3; t = 1; single = 1 }
step {
    t = sea ? t + 1 : 0 / 0
    on i[68], j[2], k[2] { t = step_number == when ? 0 / 0 : t }
    on i[0], j[4], k[1] { single = step_number == when ? 1e39 : single }
}
report peak = maxval(sea ? t : 0)
END
run 0 grid.stencil --steps 2 --checkpoint state
run_on 2 0 grid.stencil --steps 6 --restart state --checkpoint state
prints 'peak = 7'
cp state good
gained=("field 't', at 1 of its 1050 points" "field 'single', at 1 of its 1050 points" '--allow nan')
run_on 3 1 grid.stencil --blocks 2x1 --steps 20 --restart state --checkpoint state --checkpoint-every 7
has err 'by step 7' "${gained[@]}"
once err 'error:'
run 1 grid.stencil --reference --steps 7 --restart state --checkpoint state --write last.nc
has err "${gained[@]}"
prints_nothing
same good state
[[ ! -e last.nc ]] || fail "a state with NaNs was written"
run 1 grid.stencil --steps 9
has err "${gained[@]}"
run 0 grid.stencil --reference --steps 9 --allow nan
prints 'peak = nan'

cat >mesh.stencil <<'END'
mesh 3
axis tracer = 2
field q[cell, k, tracer], u[edge]
init { q = cell < 9 ? 0 / 0 : 1; u = 1 }
step { q = step_number == 4 && cell == 77 && k == 1 && tracer == 1 ? 1 / 0 : q; u = u + 1 }
END
run_on 2 0 mesh.stencil --mesh icosahedron:1 --steps 3 --checkpoint mesh.nc
run_on 3 1 mesh.stencil --mesh icosahedron:1 --steps 4 --restart mesh.nc
has err "field 'q[1]', at 1 of its 240 points"
lacks err 'q[0]'

# A mask may cover a whole component.
sed -i 's/cell < 9 ?/cell < 9 || tracer == 1 ?/; s/^step.*/step { q = q + 1 }/' mesh.stencil
run 0 mesh.stencil --mesh icosahedron:1 --reference --steps 3

# judge STATUS INIT STEP [OPTION]...: the fields a, b and c have levels, and `land` has none.
judge() {
    printf 'grid 4, 4, 2\nperiodic i, j\nfield a, b, c, land[i, j]\nscalar s = 1\n%s\n%s\n' \
        "init { land = i == 0 ? 0 / 0 : 0; $2 }" "step { $3 }" >p.stencil
    run "$1" p.stencil --reference --steps 5 "${@:4}"
}
# A mask may be handed down, be taken on later, shrink, or change places.
judge 0 '' 'a = a + c; c = b; b = land'
judge 0 '' 'if step_number > 3 { a = a + land }'
judge 0 'a = 0 / 0' 'a = isnan(a) && i < step_number - 2 ? 1 : a'
judge 0 'a = land; b = j == 0 ? 0 / 0 : 0' 'swap a, b' --steps 6
# No later step reads these.
judge 0 '' 'on i[1:] { b = 1 / (step_number - 5) }; a = a + min(b, 1); c = 0 / (step_number - 5)'
judge 0 '' 's = 1 / (step_number - 5); a = a + min(s, 1)'
judge 0 '' 'a = step_number == 3 ? 0 : a + land[i-1]' --steps 3 --checkpoint reset.nc
run 0 p.stencil --reference --steps 5 --restart reset.nc
# A mask may not spread, move, or be the whole field.
judge 1 'a = land' 'a = a + a[i-1]' --steps 2
has err "field 'a', at 8 of its 32 points"
judge 1 'a = land' 'a = a[i-1]' --steps 2
judge 1 'a = land' 'a = a - sum(a)' --steps 1
judge 1 'b = 0 / 0' 'b = b + 1; a = a + 1 / (step_number - 3)'
judge 1 '' 'a = a + 1; s = s * 1e100'
has err "scalar 's', which is infinite"
judge 1 '' 's = s + 1 / maxval(a)'
judge 0 '' 'b = b + min(s, 1); s = 1 / maxval(a)'
judge 1 's = sum(a) / sum(b)' 's = s / 2'
has err "scalar 's', which is NaN"
judge 0 's = 0 / 0' 'if isnan(s) && maxval(a) > 9 { s = step_number }'
# A mask may not be all that the step computes, though it is there from the start or from step 1.
judge 1 'a = b / c' 'a = i > 0 ? a + 1 : 0'
has err "field 'a', at 24 of its 32 points"
judge 1 'a = sqrt(-1)' 'b = a + 1; a = b'
judge 1 'b = 0 / 0' 'a = a + b'
judge 1 '' 'on i[1:] { a = a + b / c }' --steps 1
judge 1 '' 'a = a + b / c; on i[0] { a = 1 }; on j[-1] { a = 2 }'
run_on 2 1 p.stencil
has err "field 'a', at 18 of its 32 points"
# NaN may stand for a value that is yet to come.
judge 0 'a = 0 / 0' 'a = b > 9 ? 0 : a + 1' --checkpoint unset.nc
run 0 p.stencil --reference --steps 7 --restart unset.nc
judge 0 'a = i == 0 ? 0 : 0 / 0' 'on i[1:] { if b > 9 { a = a[i-1] + 1 } }'
judge 0 'a = 0 / 0; b = a' 'c = step_number > 2 ? c + a : c; a = b; b = c' --steps 1
# One point of sea is enough.
judge 0 'b = i == 2 && j == 2' 'on i[1:] { a = (a + b) / b * b }'

# The gaps of forcing come and go, also in a copy of its last record, until they enter a sum.
ncgen -o inputs.nc "$srcdir/tests/data/forced-1/inputs.cdl"
cat >forced.stencil <<'END'
param careless = 0
grid 2, 2
field wind, last, total
step { total = total + (isnan(last) && !careless ? 0 : last); last = wind; wind = wind / 2 }
END
forced=(forced.stencil --read 'wind=inputs.nc:v,every=2')
run 0 "${forced[@]}" --reference --steps 5 --checkpoint forced.nc --checkpoint-every 1
run 0 "${forced[@]}" --steps 8 --restart forced.nc
run 1 "${forced[@]}" --reference --steps 8 --set careless=1
has err "field 'total', at 2 of its 4 points"
lacks err "'wind'"

# A running minimum may be reset to its infinity, but may not gain NaNs.
cat >least.stencil <<'END'
scalar root = 1
grid 6, 4
field least
init { least = 1 / 0 }
step { least = min(least, 5) * sqrt(root); if step_number == 4 { least = 1 / 0 } }
END
run_on 2 0 least.stencil --steps 4 --checkpoint least.nc
run 0 least.stencil --reference --steps 3 --checkpoint finite.nc
run 0 least.stencil --reference --steps 4 --restart finite.nc
sed -i 's/least = 1 \/ 0 } }/root = -1 } }/' least.stencil
run_on 2 1 least.stencil --steps 6
has err "field 'least', at 24 of its 24 points"

# A mask that is the same at each check is only kept once. One that moves has the same size.
cat >coast.stencil <<'END'
param when = 9
grid 1100, 500, 2
periodic i
field t
init { t = (i + 3 * j + k) % 37 < 20 ? 0 / 0 : 1 }
step { t = step_number == when && j == 499 && k == 1 ? t[i-1] : t + 1 }
END
run 0 coast.stencil --blocks 1x1 --steps 3
run 1 coast.stencil --blocks 1x1 --steps 3 --set when=3
has err "field 't', at 30 of its 1100000 points"
