#!/usr/bin/env bash
# A requirement that fails ends the run with its place and its values, and so does a solver of the
# library that gives up.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

cat >drain.stencil <<'END'
param endless = 0
grid 4, 4
field h
scalar turns
stage check { require minval(h) > 0, "100%s dry" }
init { h = 2.5 + i }
step {
    h = h - 1
    check
    while endless && step_number == 4 { turns = turns + 1 }
}
END
run 0 drain.stencil --steps 2
run_on 2 1 drain.stencil --steps 5
once err "drain.stencil:5:15: error: 100%s dry (in step 3, with minval = -0.5)"
has err "drain.stencil:9:5: note: in the stage 'check', called here"
run 1 drain.stencil --reference --steps 5 --set endless=1
has err "in step 3"

printf 'grid 2, 2\nscalar s = 0 / 0\ninit { require s, "a number" }\n' >nan.stencil
run 1 nan.stencil --reference
has err "a number (before the first step, with s = nan)"

cat >solve.stencil <<'END'
use "c_grid.stencil"
use "conjugate_gradients.stencil"
param in_parts = 0, size = 2
grid 15, 8
periodic j
field x, right, residual, direction, product
boundary x, direction: 0
stage poisson(product, f) { product = -cgrid_laplacian(f, 1, 1) }
step {
    right = size
    if in_parts {
        residual = right
        cg_start(direction, residual, right)
        while cg_continues() {
            cg_turn(direction, residual, residual)
            poisson(product, direction)
            cg_advance(x, direction, residual, product)
        }
    } else {
        cg_solve(x, right, poisson)
    }
}
report peak = maxval(x)
END
for in_parts in 0 1; do
    solve=(solve.stencil --reference --set "in_parts=$in_parts")
    run 0 "${solve[@]}" --set cg_max_iterations=8
    near peak 64 1e-10
    for setting in cg_max_iterations=7 cg_max_iterations=0 size=1e200; do
        run 1 "${solve[@]}" --set "$setting"
        has err "did not converge" "residual = " "solve.stencil:"
    done
    run 0 "${solve[@]}" --set cg_max_iterations=3 --set cg_tolerance=0
done

# In f32 the residual that the iteration keeps reaches a tolerance that the true one does not.
sed 's/^field x, .*/&: f32/; s/right = size/right = size + sin(i + j)/' solve.stencil >single.stencil
run 1 single.stencil --reference
has err "stalled in rounding errors"
run 0 single.stencil --reference --set cg_tolerance=1e-4

# A requirement is no part of the model, so a run may gain one between its checkpoint and its restart.
sed '/^stage check/s/{.*}/{ }/' drain.stencil >unchecked.stencil
run 0 unchecked.stencil --reference --steps 1 --checkpoint saved.nc
run 1 drain.stencil --reference --steps 4 --restart saved.nc
has err "in step 3"

# So the library's solver is the same model as it was before it had any.
run 0 "$srcdir/tests/data/solver-1/model.stencil" --reference --steps 2 \
    --restart "$srcdir/tests/data/solver-1/checkpoint.nc"
near total 6 1e-14
