#!/usr/bin/env bash
# A restart gives the bits of an unbroken run, on other ranks, blocks and devices.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump

cp "$srcdir/tests/data/restart.stencil" p.stencil
run 0 p.stencil --reference --steps 40 --write unbroken.nc --checkpoint unbroken.ck
has out 'steps = 40' 'gap = nan' 'zero = -0' 'far = -inf' 'signed = -inf'
mv out reports

# From the CPU to the device under test and back, through one file.
run_on 2 0 p.stencil --device cpu --steps 0 --checkpoint state
run 0 p.stencil --blocks 2x2 --steps 9 --restart state --checkpoint state --checkpoint-every 4
has err 'going on after step 0' '9 steps in' "saved step 9 to 'state'"
run_on 3 0 p.stencil --device cpu --steps 40 --restart state --checkpoint state --write resumed.nc
once err '31 steps in'
same reports out
same unbroken.nc resumed.nc
same unbroken.ck state

# A file of version 1 is still read. Neither init nor --read has any effect.
run 0 p.stencil --reference --steps 40 --restart "$srcdir/tests/data/checkpoint-1.nc" \
    --read a=absent.nc:a --write resumed.nc
has err 'going on after step 3'
same reports out
same unbroken.nc resumed.nc

# The series and the output of a released Sundog, which have rows past its checkpoint, are continued.
cp -r "$srcdir/tests/data/run-1" old
chmod -R u+w old
mkdir new
files=(--steps 9 --record gauges=series.nc --record gauges=series.csv
    --output output.nc:every=2)
(cd old && run 0 model.stencil "${files[@]}" --restart checkpoint.nc)
(cd new && run 0 ../old/model.stencil "${files[@]}" --reference)
same new/series.nc old/series.nc
same new/series.csv old/series.csv
holds old/output.nc step_number '0 2 4 6 8'
holds old/output.nc level "$(values new/output.nc level)"

# That release put the rows of 30 series or more in the wrong place, and a restart moves them.
wide=(--steps 9 --record gauges=wide.nc)
(cd old && run 0 wide.stencil "${wide[@]}" --restart wide-checkpoint.nc)
(cd new && run 0 ../old/wide.stencil "${wide[@]}" --reference)
same new/wide.nc old/wide.nc
holds old/wide.nc s39 '40 41 42 43 44 45 46 47 48'
# If a kill has also left part of a row there, the file is refused and left as it is.
{ cat "$srcdir/tests/data/run-1/wide.nc" && echo 'half of a row'; } | tee old/wide.nc >torn.nc
(cd old && run 1 wide.stencil "${wide[@]}" --restart wide-checkpoint.nc && has err 'rows are damaged')
same torn.nc old/wide.nc

# A checkpoint is a netCDF file, as docs/restart.md describes it.
ncdump -h state >header
has header ':sundog_checkpoint = 1 ;' ':step = 40LL' ':scalar_zero = -0.' 'parameter gain: 0.3\n'
holds state levels '40 80'

# Stretches, saves and the restart all cut through time blocks.
cat >blocked.stencil <<'END'
grid 24, 16
periodic i, j
field a, b
init { a = sin(i * j) }
step { b = (a[i-1] + a[j+1]) / 2 + step_number; swap a, b }
END
rm state unbroken.ck
run 0 blocked.stencil --steps-per-pass 3 --steps 50 --checkpoint state --checkpoint-every 11
run 0 blocked.stencil --steps-per-pass 3 --steps 99 --restart state --checkpoint state
run 0 blocked.stencil --reference --steps 99 --checkpoint unbroken.ck
same unbroken.ck state

# The last face belongs to other ranks and blocks in each job. It alone gains a NaN, in step 6.
cat >faces.stencil <<'END'
grid 6, 4, 2
periodic j
field h, u[face i, j, k], v[i, face j, k], w[i, j, face k]
init { u = i * i + j; v = j + k; w = k * i }
step {
    h = h + u[i+1] - u + v[j+1] - v + w[k+1] - w
    u = u + 1
    on i[-1] { u = step_number < 6 ? u / 2 : 0 / 0 }
}
END
run 0 faces.stencil --reference --steps 5 --checkpoint faces.ck
run_on 3 0 faces.stencil --steps 2 --checkpoint faces
run_on 2 0 faces.stencil --blocks 2x1 --steps 5 --restart faces --checkpoint faces
same faces.ck faces
run_on 2 1 faces.stencil --blocks 2x1 --steps 6 --restart faces
has err "field 'u', at 8 of its 56 points"

# A mesh is cut anew for other ranks. Field arrays keep their components, and their empty slots.
cat >mesh.stencil <<'END'
mesh 2
axis tracer = 2
field q[cell, k, tracer], flux[edges_of_vertex]: f32
init { q = cell % 7 + k + 10 * tracer }
step {
    q = sum(q[cells_of_cell], cells_of_cell) / 3 + step_number
    flux = flux / 2 + edge + step_number
}
END
rm state unbroken.ck
run 0 mesh.stencil --mesh icosahedron:1 --reference --steps 5 --checkpoint unbroken.ck
run_on 3 0 mesh.stencil --mesh icosahedron:1 --steps 2 --checkpoint state
run_on 2 0 mesh.stencil --mesh icosahedron:1 --steps 5 --blocks 2x1 --restart state --checkpoint state
same unbroken.ck state
run 1 mesh.stencil --mesh icosahedron:2 --reference --steps 5 --restart state
has err 'another model'
