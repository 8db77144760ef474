#!/usr/bin/env bash
# What a mesh's file says of its surface: coinciding nodes, poles, radius and periods.
# shellcheck source=tests/meshes/common.sh
source "${srcdir:?}/tests/meshes/common.sh"

cat >count.stencil <<'END'
mesh
mesh field cell_area[cell], dual_area[vertex]
report cells = sum(cell >= 0)
report edges = sum(edge >= 0)
report vertices = sum(vertex >= 0)
report walls = sum(boundary_edge)
report rim = sum(boundary_vertex)
report area = sum(cell_area)
report dual = sum(dual_area)
END
counts() {
    has out "cells = $1" "edges = $2" "vertices = $3" "walls = $4" "rim = $5"
}
sphere=5.1010114020777913e14

# Each pole is listed 41 times, and the date line twice.
globe 40 4 >globe.cdl
ncgen -o globe.nc globe.cdl
run 0 count.stencil --reference --mesh globe.nc --write merged.nc
counts 160 280 122 0 0
near area $sphere 1e-12
near dual $sphere 1e-12
has err '83 of its 205 nodes coincide' ',unmerged'
run 0 count.stencil --reference --mesh merged.nc
counts 160 280 122 0 0
run 0 count.stencil --reference --mesh globe.nc,unmerged --write apart.nc
counts 160 364 205 88 88
run 0 count.stencil --reference --mesh apart.nc
counts 160 364 205 88 88

# The file's variables on nodes are still found.
printf 'mesh\nmesh field y[vertex], vlat[vertex]\nreport off = maxval(abs(y * pi / 180 - vlat)) > 1e-9\n' >y.stencil
run 0 y.stencil --reference --mesh globe.nc
prints 'off = 0'

# Only the tables that a pole overflows are refused.
printf 'mesh\nreport most = maxval(sum(1, cells_of_vertex))\n' >around.stencil
run 1 around.stencil --reference --mesh globe.nc
has err cells_of_vertex 'has 40 neighbouring cells'
globe 24 2 | ncgen -o m.nc
run 0 around.stencil --reference --mesh m.nc
prints 'most = 24'

# The radius, from a file, from its name, and from an output.
edited() {
    sed -e "$2" "$1.cdl" | ncgen -o m.nc
}
for statement in ':sphere_radius = 1000.;' 'mesh:earth_radius = 1000.;' ':semi_major_axis = 1000.;'; do
    edited globe "s/^data:/$statement &/"
    run 0 count.stencil --reference --mesh m.nc --write small.nc
    near area 12566370.614359172 1e-12
done
for mesh in small.nc globe.nc,radius=1e3 icosahedron:1,radius=1000; do
    run 0 count.stencil --reference --mesh $mesh
    near dual 12566370.614359172 1e-12
done
edited globe 's/^data:/:semi_major_axis = 6378137.; :inverse_flattening = 298.257; &/'
run 0 count.stencil --reference --mesh m.nc
near area $sphere 1e-12
edited globe 's/^data:/:sphere_radius = 1.; double areaCell(face); &/'
run 0 count.stencil --reference --mesh m.nc
near area $sphere 1e-12
printf 'mesh\nmesh field cell_area[cell], areaCell[cell]\n' >mixed.stencil
run 1 mixed.stencil --reference --mesh m.nc
has err "'areaCell'" ',radius=1 or'
sundog 1 check count.stencil --mesh globe.nc,radius=-1
has err radius=METRES

# A plane, and one that wraps around.
squares 5 4 0 >plane.cdl
squares 5 4 1 >torus.cdl
ncgen -o plane.nc plane.cdl
ncgen -o torus.nc torus.cdl
run 0 count.stencil --reference --mesh plane.nc
prints 'cells = 20' 'edges = 49' 'vertices = 30' 'walls = 18' 'rim = 18' 'area = 2000' 'dual = 2000'
run 1 count.stencil --reference --mesh torus.nc
has err overlap x_period
run 0 count.stencil --reference --mesh torus.nc,x_period=50,y_period=40 --write wrapped.nc
run 0 count.stencil --reference --mesh wrapped.nc
prints 'cells = 20' 'edges = 40' 'vertices = 20' 'walls = 0' 'rim = 0' 'area = 2000' 'dual = 2000'

# Tables that do not say which way they lie, or where they count from; and other doubts.
squares 3 2 0 transposed | ncgen -o m.nc
run 0 count.stencil --reference --mesh m.nc
has out 'cells = 6' 'area = 600'
edited plane 's/node = 30/node = 31/; s/corners:start_index = 1;//; s/^\( *[xy] = .*\);/\1, 99;/'
run 0 count.stencil --reference --mesh m.nc
has out 'area = 2000'
edited plane 's/corners = 1, 2, 8, 7/corners = 1, 2, 7, 8/'
sundog 1 check count.stencil --mesh m.nc
has err 'two sides of cell 0' cross
edited plane 's/^data:/int other; other:cf_role = "mesh_topology"; &/'
sundog 1 check count.stencil --mesh m.nc
has err 'several meshes (mesh, other)'
sundog 0 check count.stencil --mesh m.nc,topology=mesh
edited plane 's/^data:/mesh:edge_dimension = "edge"; double u(edge); &/; s/node = 30;/& edge = 49;/'
printf 'mesh\nmesh field u[edge]\n' >u.stencil
run 1 u.stencil --reference --mesh m.nc
has err 'cannot be placed on edges'

# A plane has x and y for its centres, and a sphere does not.
cat >centres.stencil <<'END'
mesh
mesh field cell_circumcenter_cartesian_x[cell], edge_middle_cartesian_y[edge]
report east = maxval(cell_circumcenter_cartesian_x)
report north = maxval(edge_middle_cartesian_y)
END
squares 3 2 0 | ncgen -o m.nc
run 0 centres.stencil --reference --mesh m.nc
prints 'east = 25' 'north = 20'
run 1 centres.stencil --reference --mesh icosahedron:0
has err 'lies on a sphere'
