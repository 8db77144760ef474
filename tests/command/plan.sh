#!/usr/bin/env bash
# What `sundog plan` prints. tests/unit/test_exchange.c checks the volumes.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

block stencil docs/plan.md >upwind.stencil
sundog 0 plan upwind.stencil --ranks 2
block text docs/plan.md >manual
# The memory depends on how StarPU was built.
same <(sed '/^memory/s/[0-9.]* [kM]B/N/g' manual) <(sed '/^memory/s/[0-9.]* [kM]B/N/g' out)

sundog 0 plan upwind.stencil --ranks 2 --blocks 2x1
has out 'blocks  2 x 1 on each rank' 'copied within ranks'

sundog 0 plan upwind.stencil --ranks 2 --format json
tr -d ' \n' <out >flat
has flat '"per_step":{"messages":2,"bytes":128,' '"first_step":{"messages":2,"bytes":256,' \
    '"read":"q[i-1]","stage":"advect","at":"upwind.stencil:6"'

sundog 0 plan upwind.stencil --ranks 2 --format dot
has out 'digraph plan {' 'x1 [label="exchange' 'x1 -> n1;' 'n1 -> n2;'

# The IR. The manual has the real list of passes, and a part of the real text.
sundog 0 plan upwind.stencil --format ir
sed -nE 's/^== (.*) ==.*/\1/p' out >passes
# shellcheck disable=SC2016 # The backquotes are Markdown's.
sed -nE '/^## The passes/,/^## [^T]/s/^\| `([a-z ]+)` .*/\1/p' "$srcdir/docs/plan.md" >documented
same documented passes
block ir docs/plan.md >manual
[[ -s manual && $(<out) == *"$(<manual)"* ]] || fail "the manual's IR is not the real one"
has out '== hoisting == no change' 'node 2 after 1:' 'buffer 2 holds q_new'

cat >passes.stencil <<'END'
grid 64, 32, 10
field h, p: f32
field depth[i, j], wet[i, j]
boundary h: clamp
scalar dt = 0.1
points gauges = (3, 4, 5)
init { depth = i + j; wet = i >= 0 }
step {
    temp t, once
    once = 2 * dt * h[i-1]
    on i[1:-1] { if wet > 0 { h = once + exp(depth) * sin(depth) } }
    forward { on k[0] { t = h }; on k[1:] { t = t[k-1] + h[k+1] } }
    backward { p = t }
    while sum(p) > 1 { p = p / 2 }
    at gauges { record h }
}
END
sundog 0 plan passes.stencil --format ir
has out 'field p[i, j, k]: f32' 'boundary h: clamp on k' '# step, passes.stencil:11' \
    'on i[1:63] { if wet > 0 { h = f32(once + prepared1) } }' '# not stored: once' \
    'uniform @0 = 2 * dt' 'fast on i[1:63] {' 'guard wet > 0' 'columns t' 'forward on k[9] {' \
    'h[k=9]' 'while sum > 1' 'p = p / 2f' 'at gauges { record h = h }'
sundog 0 plan "$srcdir/examples/heat.stencil" --format ir --steps-per-pass 2
has out 'time block of 2 steps {'
sundog 0 plan "$srcdir/examples/mesh_diffusion.stencil" --format ir --mesh icosahedron:1
has out 'mesh 80 cells, 120 edges, 42 vertices' 'heat[cells_of_edge=1][edges_of_cell=0]'

# Loops, branches, and a read that only fusion makes.
cat >control.stencil <<'END'
grid 64, 8
periodic i
field t, next, w, q
scalar change = 1
stage solve {
    while change > 1e-9 {
        next = (t[i-1] + w[i+1]) / 2
        change = maxval(abs(next - t))
        swap t, next
    }
}
stage twice {
    temp once
    once = q[i+1]
    q = once[i+1]
}
step {
    solve
    if change > 0 { repeat 5 { twice } } else { q = 0 }
}
END
sundog 0 plan control.stencil --ranks 2
has out 'every turn  t[i-1] in solve, control.stencil:7' 'once        w[i+1] in solve' \
    'q[i+2] (fused) in twice, control.stencil:14' 'swap t, next' 'repeat 5' 'else:' \
    'one turn of each while' 'every step: 12 messages, 1408 B'

# The examples, and a job of more than 2^32 points.
sundog 0 plan "$srcdir/examples/nemolite2d.stencil" --ranks 4
has out continuity momentum_u flather_v ' eta[j+'
grep -qE '^ +depth_t .* once ' out || fail "the depth is not sent once"
sundog 0 plan "$srcdir/examples/horizontal_diffusion.stencil" --ranks 10000 --blocks 4x4 \
    --set nx=1000000 --set ny=1000000
has out 'grid    1000004 x 1000004 x 80' 'phi[i-2..i+2, j-2..j+2]' 'every step: no messages'

# A halo of constants is filled once, unless other blocks copy into the same array.
cat >walls.stencil <<'END'
grid 16, 16
field a
boundary a: 0
step { a = a[j-1] + a[j+1] }
END
sundog 0 plan walls.stencil
grep -q 'south.* once ' out || fail "the constant halo is not filled once"
sundog 0 plan walls.stencil --blocks 1x2
grep -q 'south.* every step ' out || fail "the halo between blocks is not filled in every step"

# What components have in common is said once, and their bytes add up. JSON keeps them apart.
sundog 0 plan "$srcdir/examples/longwave.stencil" --set points=256
has out 'on_level[0..255][k..k+1]' 'for other components, '
(($(wc -l <out) < 100)) || fail "the plan is long"
cat >components.stencil <<'END'
grid 64, 8
periodic i
axis g = 12
axis m = 3
field q[i, j, g, m], gap[i, j, g]
step { q = q[i-1]; on g[:3] { gap = 1 }; on g[4:] { gap = 2 } }
END
sundog 0 plan components.stencil --ranks 2
has out 'reads   q[0..11,0..2][i-1]' 'gap[0..2], gap[4..11]' 'q[0..11,0..2]  west      1  4608 B' \
    'for other components'
sundog 0 plan components.stencil --ranks 2 --format json
has out '"field": "q[7,1]"'

# The summary fits a screen, and has the largest kernels first.
{
    printf 'grid 64, 64\nperiodic i, j\nfield a, b, c, d\nscalar s\nstep {\n'
    for n in {1..30}; do echo "s = sum(a); a = a[i+1] * s + $n"; done
    printf 'repeat 3 { b = b[j+1] + c * d }\n}\n'
} >long.stencil
sundog 0 plan long.stencil --ranks 2
sed '/^Stages of/,$d' out >summary
(($(wc -l <summary) <= 30)) || fail "the summary is long"
has summary 'Summary of a step' 'work   33 kernels' 'halos  3' ' more'
grep -A1 share summary >first
has first '393 kB' 'long.stencil:36), 3 times'

# The figures of the prediction.
sundog 0 plan upwind.stencil --ranks 2 --memory-bandwidth 0.001 --link-bandwidth 6.4e-5 --latency 2000
has out 'Predicted time of a step: 9.4 ms' 'kernels     6.14 ms' 'waiting     3 ms' 'latency of 2 ms'
sundog 0 plan "$srcdir/examples/elastic_waves.stencil" --ranks 10000 --gpu \
    --set nx=40000 --set ny=20000 --set nz=250
has out 'grid    40000 x 20000 x 250' 'at 2500 GB/s' 'latency of 50 us'
for option in --memory-bandwidth --link-bandwidth --latency; do
    for value in 0 3,5; do
        sundog 2 plan upwind.stencil "$option=$value"
        has err "$option takes a number above 0, not '$value'"
    done
    sundog 2 plan upwind.stencil "$option" 1e300
    has err 'must be between'
done

# A path stays text in every format.
awkward=$'a"b\\c&amp;%s\n\xff.stencil'
cp upwind.stencil "$awkward"
sundog 0 plan "$awkward"
has out 'a"b\c&amp;%s??.stencil:6'
sundog 0 plan "$awkward" --format ir
has out 'a"b\c&amp;%s?'
sundog 0 plan "$awkward" --format dot
has out 'tooltip="a\"b\\c&amp;amp;%s??.stencil:6"'
sundog 0 plan "$awkward" --format json
has out '"at": "a\"b\\c&amp;%s\n?.stencil:6"'

sundog 2 plan upwind.stencil --ranks 100000000
has err 'ranks'
prints_nothing
