#!/usr/bin/env bash
# Outputs say where a mesh's elements are, and inputs must lie at the same places.
# shellcheck source=tests/meshes/common.sh
source "${srcdir:?}/tests/meshes/common.sh"

cat >p.stencil <<'END'
mesh
field c[cell], e[edge], v[vertex]
init { c = c + cell; e = e + edge; v = v + vertex }
END

# A periodic mesh of squares has as many vertices as cells.
squares 4 3 1 | sed 's/^data:/:x_period = 40.; :y_period = 30.; &/' >torus.cdl
ncgen -o torus.nc torus.cdl
run 0 p.stencil --reference --mesh torus.nc --write last.nc --output records.nc
for file in last.nc records.nc; do
    expect 0 ncdump -h $file
    has out 'c:coordinates = "mesh_face_x mesh_face_y"' 'c:cell_measures = "area: mesh_face_area"'
    has out 'mesh_edge_y:bounds = "mesh_edge_y_bounds"' 'v:cell_measures = "area: mesh_node_area"'
    holds $file mesh_face_x '5 15 25 35 5 15 25 35 5 15 25 35'
    [[ $(values $file mesh_face_x_bounds) == *' 30 40 40 30' ]] || fail "the last cell is torn"
    [[ $(values $file mesh_node_x_bounds) == *' 25 25 25 '* ]] || fail "no dual cells"
    [[ $(values $file mesh_edge_area | tr ' ' '\n' | sort -u) == 50 ]] || fail "wrong areas of edges"
    run 0 p.stencil --reference --mesh torus.nc --read c=$file:c --read e=$file:e --read v=$file:v
done
run 1 p.stencil --reference --mesh torus.nc --read c=last.nc:v
has err 'lies on vertices, but the field is on cells'
run 0 p.stencil --reference --mesh torus.nc --read c=last.nc:v --allow other-coordinates
ncgen -o plain.nc <<<'netcdf p { dimensions: nVertices = 12; n = 12; variables: int a(nVertices), b(n); }'
run 1 p.stencil --reference --mesh torus.nc --read c=plain.nc:a
has err 'lies on vertices'
run 0 p.stencil --reference --mesh torus.nc --read v=plain.nc:a --read c=plain.nc:b --allow nan

# The same tables, one cell further east.
globe 12 6 >globe.cdl
ncgen -o globe.nc globe.cdl
lattice 12 6 0 -150 30 -90 30 degrees_east degrees_north | ncgen -o turned.nc
run 0 p.stencil --reference --mesh globe.nc --write globe-fields.nc
for field in c e v; do
    run 0 p.stencil --reference --mesh globe.nc --read $field=globe-fields.nc:$field
    run 1 p.stencil --reference --mesh turned.nc --read $field=globe-fields.nc:$field
    has err 'lies on another mesh' 'other-coordinates'
done

# A checkpoint and an output of the first release go on.
cp "$srcdir"/tests/data/mesh-1/* .
chmod u+w ./*.nc
run 0 model.stencil --reference --mesh icosahedron:0 --restart checkpoint.nc --steps 4 --output output.nc:h,every=1
holds output.nc step_number '0 1 2 3 4'
prints 'total = 270'

# A restart needs the same place, and not just the same tables.
run 0 p.stencil --reference --mesh globe.nc --checkpoint saved.nc
for mesh in turned.nc globe.nc,radius=1000; do
    run 1 p.stencil --reference --mesh $mesh --restart saved.nc --steps 2
    has err 'is for a mesh with the tables' other-coordinates
done
