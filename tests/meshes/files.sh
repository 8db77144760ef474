#!/usr/bin/env bash
# Mesh files as different models write them, and faulty ones. All have this mesh, counted from 1:
#
#     4 - 3          edges 1 to 5 join 1-2, 2-3, 3-1, 3-4 and 4-1
#     | / |
#     1 - 2
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

cat >icon.cdl <<'END'
netcdf icon {
dimensions: cell = 2; edge = 5; vertex = 4; nv = 3; nc = 2; ne = 6;
variables:
    int vertex_of_cell(nv, cell), edge_vertices(nc, edge), adjacent_cell_of_edge(nc, edge);
    int edges_of_vertex(ne, vertex);
    int64 edge_of_cell(nv, cell);
    double vlon(vertex), vlat(vertex), weight(nv, cell);
data:
    vertex_of_cell = 1, 1, 2, 3, 3, 4;
    edge_vertices = 1, 2, 3, 3, 4, 2, 3, 1, 4, 1;
    edge_of_cell = 3, 5, 2, 4, 1, 3;
    adjacent_cell_of_edge = 1, -1, 1, 0, 2, -1, 1, 2, 2, 0;
    edges_of_vertex = 1, -1, 2, 4, -1, 1, 3, 0, 3, 2, 4, 5, 5, 2, 0, 0, 5, 2, 0, 0, 5, 2, 0, 0;
    vlon = 0, 0.1, 0.1, 0;
    vlat = 0, 0, 0.1, 0.1;
    weight = 3, 5, 2, 4, 1, 3;
}
END
cat >mpas.cdl <<'END'
netcdf mpas {
dimensions: Time = UNLIMITED; nCells = 2; nEdges = 5; nVertices = 4; maxEdges = 4; TWO = 2;
variables:
    int verticesOnCell(nCells, maxEdges), edgesOnCell(nCells, maxEdges), nEdgesOnCell(nCells);
    int verticesOnEdge(nEdges, TWO), cellsOnEdge(nEdges, TWO);
    double lonVertex(nVertices), latVertex(nVertices), weight(nCells, maxEdges);
data:
    nEdgesOnCell = 3, 3;
    verticesOnCell = 1, 2, 3, 3, 1, 3, 4, 0;
    edgesOnCell = 3, 2, 1, 4, 5, 4, 3, 0;
    verticesOnEdge = 1, 2, 2, 3, 3, 1, 3, 4, 4, 1;
    cellsOnEdge = 1, 3, 1, 3, 1, 2, 2, 0, 2, 0;
    lonVertex = 0, 0.1, 0.1, 0;
    latVertex = 0, 0, 0.1, 0.1;
    weight = 3, 2, 1, 99, 5, 4, 3, 99;
}
END
cat >ugrid.cdl <<'END'
netcdf ugrid {
dimensions: faces = 2; edges = 5; nodes = 4; three = 3; two = 2;
variables:
    int mesh;
        mesh:cf_role = "mesh_topology"; mesh:node_coordinates = "lat lon";
        mesh:face_dimension = "faces"; mesh:face_node_connectivity = "corners";
        mesh:edge_node_connectivity = "ends"; mesh:face_edge_connectivity = "sides";
        mesh:edge_face_connectivity = "links"; mesh:face_face_connectivity = "left_out";
    int corners(three, faces); corners:start_index = 1;
    int ends(edges, two);
    int sides(three, faces);
    float links(edges, two); links:_FillValue = -999.f; links:start_index = "1";
    double lon(nodes), lat(nodes), weight(three, faces);
        lon:units = "degrees_east"; lat:units = "degrees_north";
data:
    corners = 1, 1, 2, 3, 3, 4;
    ends = 0, 1, 1, 2, 2, 0, 2, 3, 3, 0;
    sides = 3, 5, 2, 4, 1, 3;
    links = 1, _, 1, _, 1, 2, 2, _, 2, _;
    lon = 0, 5.729577951308232, 5.729577951308232, 0;
    lat = 0, 0, 5.729577951308232, 5.729577951308232;
    weight = 3, 5, 2, 4, 1, 3;
}
END
cat >p.stencil <<'END'
mesh
mesh field weight[edges_of_cell], vlon[vertex]
report sides = sum(sum((edge + 1) * 10^(2 - edges_of_cell), edges_of_cell) * 1000^(1 - cell))
report misplaced = sum(sum(weight != edge + 1, edges_of_cell))
report spokes = sum(sum(1, edges_of_vertex) * 10^(3 - vertex))
report rim = sum(boundary_edge * 10^(4 - edge))
report east = sum((abs(vlon - 0.1) < 1e-15) * 10^(3 - vertex))
END

# make_mesh FORMAT [EDIT]: m.nc, after a sed script.
make_mesh() {
    sed -e "${2:-}" "$1.cdl" | ncgen -k nc4 -o m.nc
}

finds_the_mesh() {
    prints 'sides = 321543' 'misplaced = 0' 'spokes = 3232' 'rim = 11011' 'east = 110'
    lacks err warning
}

for format in ugrid mpas icon; do
    make_mesh $format
    run 0 p.stencil --reference --mesh m.nc
    finds_the_mesh
done

# Output has the mesh, with its numbers and slots, and its own dimensions whatever an input's are.
ncgen -o in.nc <<'END'
netcdf in { dimensions: n = 4; variables: double n(n), east(n); data: n = 1, 2, 3, 4; east = 0, 0.1, 0.1, 0; }
END
SUNDOG_CC=$srcdir/tests/programs/quick-cc run_on 2 0 p.stencil --mesh m.nc --read vlon=in.nc:east \
    --write last.nc --output series.nc:weight,vlon
for file in last.nc series.nc; do
    holds $file mesh_face_nodes '0 1 2 0 2 3'
    holds $file mesh_edge_faces '0 _ _ 0 0 1 _ 1 1 _'
    expect 0 ncdump -h $file
    has out UGRID-1.0 'vertex) ;' 'vlon:location = "node"' 'weight:mesh = "mesh_topology"'
    has out 'vlon:coordinates = "mesh_node_lon mesh_node_lat"' 'mesh_face_nodes:cdi = "ignore"'
    lacks out 'n) ;'
done
holds last.nc weight '3 5 2 4 1 3'
run 0 p.stencil --reference --mesh last.nc
finds_the_mesh

# A wrong table is named and replaced. A variable that follows its slots is then of no use.
make_mesh ugrid 's/sides = 3, 5, 2, 4/sides = 3, 5, 2, 2/'
run 1 p.stencil --reference --mesh m.nc
has err "variable 'weight'" 'table sides, which is wrong'
grep -v misplaced p.stencil | sed 's/weight.edges_of_cell., //' >q.stencil
run_on 2 0 q.stencil --reference --mesh m.nc
once err 'm.nc: warning: table sides contradicts corners and ends at 1 of 2 cells, first at number 1'
has out 'sides = 123345'

# With other cells for the edges, the file's directions of their normals no longer hold.
make_mesh icon 's/of_edge = 1, -1, 1,/of_edge = 1, -1, 2,/; s/weight/orientation_of_normal/'
printf 'mesh\nmesh field orientation_of_normal[edges_of_cell]\nreport out = sum(orientation_of_normal)' >n.stencil
run 0 n.stencil --reference --mesh m.nc
has err 'table adjacent_cell_of_edge contradicts'
prints 'out = 4'

# refused FORMAT EDIT TEXT...
refused() {
    make_mesh "$1" "$2"
    sundog 1 check q.stencil --mesh m.nc
    has err "${@:3}"
}
refused icon 's/3, 3, 4;/3, 3, 9;/' 'vertex_of_cell' 'cell 1 the vertex 8' 'does not exist'
refused icon 's/2, 3, 1, 4, 1;/2, 3, 1, 4, 2;/' 'vertex_of_cell and edge_vertices contradict'
refused icon 's/0, 0, 0.1, 0.1/0, 0, 50, 50/' 'vertex 2' 'not a longitude and latitude in radians'
refused icon 's/vlon/other/' "lacks the variable 'vlon'"
refused icon 's/vertex_of_cell/other/' 'holds no mesh'
refused mpas 's/nEdgesOnCell = 3, 3/nEdgesOnCell = 3, 2/' 'verticesOnCell' 'three or more'
refused mpas 's/verticesOnEdge/other/' 'edgesOnCell' 'vertices of its edges'
refused ugrid 's/"corners"/"other"/' "lacks the variable 'other'"
refused ugrid 's/links(edges/links(faces/; /links =/d' "'links'" 'for 2 edges, but the mesh has 5'
sundog 1 check q.stencil --mesh absent.nc
has err absent.nc
sundog 1 check q.stencil --mesh icosahedron:11
has err 'from 0 to 10'
sundog 1 check q.stencil --mesh icosahedron
has err 'as in icosahedron:4'

make_mesh icon
printf 'mesh\nmesh field depth[cell]\n' >q.stencil
run 1 q.stencil --reference --mesh m.nc
has err 'q.stencil:2:' "no variable 'depth'" cell_area weight
printf 'mesh\nmesh field weight[edge]\n' >q.stencil
run 1 q.stencil --reference --mesh m.nc
has err '(nv = 3, cell = 2)' 'has shape (edge = 5)'
