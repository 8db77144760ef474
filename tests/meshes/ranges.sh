#!/usr/bin/env bash
# Each rank reads a range of a mesh's elements, and sends the values to the ranks that hold them.
# shellcheck source=tests/meshes/common.sh
source "${srcdir:?}/tests/meshes/common.sh"
export SUNDOG_CC=$srcdir/tests/programs/quick-cc

cat >fields.stencil <<'END'
mesh 3
axis tracer = 2
mesh field edge_length[edge], edge_orientation[edges_of_vertex]
field q[edge, k, tracer]
field n[vertex]: i32
report sample = sum(edge == 1000 ? q[k=2, tracer=1] : 0)
END
echo 'use "fields.stencil"; init { q = edge + k / 4 + tracer / 8; n = vertex }' >writer.stencil
mesh=(--mesh icosahedron:3 --steps 0)
run 0 writer.stencil --reference "${mesh[@]}" --write whole.nc

run_on 3 0 fields.stencil "${mesh[@]}" --blocks 2x1 --read q=whole.nc:q --read n=whole.nc:n \
    --write parts.nc
prints 'sample = 1000.625'
values() {
    ncdump -v q,n,edge_length,edge_orientation -p 9,17 "$1" | sed '1,/^data:/d'
}
[[ $(values parts.nc) == "$(values whole.nc)" ]] || fail "three ranks read other values than one"

# Only the last rank meets this value, while the others are sending theirs.
ncgen -o large.nc <<END
netcdf large { dimensions: vertex = 642; variables: double n(vertex); data: n = $(seq -s, 641), 1e10; }
END
run_on 3 1 fields.stencil "${mesh[@]}" --blocks 2x1 --read n=large.nc:n
has err 10000000000 i32
