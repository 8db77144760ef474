#!/usr/bin/env bash
# The files of ESMF, SCRIP, CDO and FESOM. Most have a square beside a triangle, counted from 1:
#
#     4 - 3
#     |   | \
#     1 - 2 - 5
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen

cat >esmf.cdl <<'END'
netcdf esmf {
dimensions: nodeCount = 5; elementCount = 2; maxNodePElement = 4; coordDim = 2; connectionCount = 7;
variables:
    double nodeCoords(nodeCount, coordDim); nodeCoords:units = "degrees";
    int elementConn(elementCount, maxNodePElement); elementConn:_FillValue = -1;
    byte numElementConn(elementCount);
    double centerCoords(elementCount, coordDim);
    int depth(elementCount);
data:
    nodeCoords = -1, 10, 0, 10, 0, 11, -1, 11, 1, 10;
    elementConn = 1, 2, 3, 4, 2, 5, 3, _;
    numElementConn = 4, 3;
    centerCoords = -0.5, 10.5, 0.25, 10.25;
    depth = 30, 4;
}
END
cat >scrip.cdl <<'END'
netcdf scrip {
dimensions: grid_size = 2; grid_corners = 4; grid_ysize = 1;
variables:
    double grid_corner_lon(grid_size, grid_corners), grid_corner_lat(grid_size, grid_corners);
    grid_corner_lon:units = "degrees"; grid_corner_lat:units = "degrees";
    double grid_center_lon(grid_size), grid_center_lat(grid_size);
    int depth(grid_size);
data:
    grid_corner_lon = 359, 360, 360, 359, 0, 1, 0, 0;
    grid_corner_lat = 10, 10, 11, 11, 10, 10, 11, 11;
    grid_center_lon = 359.5, 0.25; grid_center_lat = 10.5, 10.25;
    depth = 30, 4;
}
END
sed -e 's/grid_corner_\(l..\)/\1_bnds/g; s/grid_center_//g; s/grid_size/ncells/g' \
    -e 's/lon_bnds:units.*//; s/int depth/lon:units = "degrees_east"; lat:units = "degrees_north"; &/' \
    -e 's/int depth/lon:bounds = "lon_bnds"; lat:bounds = "lat_bnds"; &/' scrip.cdl >cdo.cdl

cat >p.stencil <<'END'
mesh
mesh field cell_area[cell], depth[cell]
report cells = sum(cell >= 0)
report inner = sum(1 - boundary_edge)
report vertices = sum(vertex >= 0)
report depths = sum(depth * (cell + 1))
report ratio = maxval(cell_area) / minval(cell_area)
END

# reads FORMAT EDIT [WARNING]
reads() {
    sed "$2" "$1.cdl" | ncgen -o mesh.nc
    run 0 p.stencil --reference --mesh mesh.nc
    has out 'cells = 2' 'inner = 1' 'vertices = 5' 'depths = 38'
    near ratio 2 0.002
    if (($# > 2)); then once err "$3"; else lacks err warning; fi
}

# refused FORMAT EDIT MESSAGE...
refused() {
    sed "$2" "$1.cdl" | ncgen -o mesh.nc
    run 1 p.stencil --reference --mesh mesh.nc
    has err "${@:3}"
}

as_list='s/Conn(elementCount, maxNodePElement)/Conn(connectionCount)/; s/3, _;/3;/'
reads esmf ''
reads esmf "$as_list"
reads esmf '/numElementConn/d; s/3, _;/3, 3;/'
reads esmf 's/3, _;/3, 99;/'
reads esmf 's/= 1, 2, 3, 4, 2, 5, 3/= 0, 1, 2, 3, 1, 4, 2/'
reads esmf 's/= 1, 2, 3, 4, 2, 5, 3/= 0, 1, 2, 3, 1, 4, 2/; s/:_FillValue/:start_index = 0; elementConn&/'
reads esmf 's/"degrees"/"km"/'
has out 'ratio = 2'
reads esmf 's/(nodeCount, coordDim)/(coordDim, nodeCount)/; s/nodeCoords = .*/nodeCoords = -1, 0, 0, -1, 1, 10, 10, 11, 11, 10;/'
reads esmf 's/centerCoords = .*/centerCoords = 0, 0, 0, 0;/' 'the centres are computed'
reads esmf 's/nodeCount = 5/nodeCount = 6/; s/1, 10;/1, 10, 360, 11;/; s/5, 3, _/5, 6, _/' 'are merged'
refused esmf "$as_list; s/Conn = 4, 3/Conn = 4, 4/" 'lists 7 vertices' 'adds up to 8'
refused esmf 's/Conn = 4, 3/Conn = 5, 3/' 'gives cell 0 (counting from 0) 5 vertices'
refused esmf 's/2, 5, 3/2, 6, 3/' 'which does not exist'
refused esmf 's/:_FillValue/:polygon_break_value = -8; elementConn&/; s/2, 3, 4/2, -8, 4/' 'several polygons'
refused esmf 's/coordDim = 2/coordDim = 3/' 'has 3 coordinates'

radians='s/_lon = 359, .*/_lon = 0, .01, .01, 0, .01, .02, .01, .01;/; /center/d
    s/_lat = 10, .*/_lat = 0, 0, .01, .01, 0, 0, .01, .01;/'
reads scrip ''
reads scrip '/:units/d'
reads scrip 's/1, 0, 0;/1, 0, _;/; s/11, 11;/11, _;/'
reads scrip 's/(grid_size, grid_corners)/(grid_ysize, grid_size, grid_corners)/g'
reads scrip "$radians; s/degrees/radians/g"
reads scrip 's/= 359.5, 0.25/= _, _/' 'the centres are computed'
refused scrip "$radians; /:units/d" 'could be degrees or radians'
refused scrip 's/0, 1, 0, 0;/0, 0, 0, 0;/' 'gives cell 1' 'three or more'
reads cdo ''

# A whole sphere closes at its poles and at the date line, and its output is the same mesh.
awk 'BEGIN {
    for (n = 0; n < 4 * 32; n++) {
        cell = int(n / 4); corner = n % 4
        x = x (n ? ", " : "") 45 * (cell % 8 + (corner == 1 || corner == 2))
        y = y (n ? ", " : "") 45 * (int(cell / 8) + (corner > 1)) - 90
    }
    print "netcdf globe { dimensions: grid_size = 32; grid_corners = 4; variables:"
    print "float grid_corner_lon(grid_size, grid_corners), grid_corner_lat(grid_size, grid_corners);"
    print "data: grid_corner_lon = " x "; grid_corner_lat = " y "; }"
}' | ncgen -o globe.nc
cat >globe.stencil <<'END'
mesh
mesh field cell_area[cell]
report walls = sum(boundary_edge)
report vertices = sum(vertex >= 0)
report covered = sum(cell_area) / (4 * pi * 6371229^2)
END
for mesh in globe.nc written.nc; do
    run 0 globe.stencil --reference --mesh $mesh --write next.nc
    has out 'walls = 0' 'vertices = 26'
    near covered 1 1e-12
    mv next.nc written.nc
done

# FESOM's own `cell_area` is for its nodes. Two more triangles close the mesh to a channel.
cat >fesom.cdl <<'END'
netcdf fesom {
dimensions: ncells = 6; ntriags = 4; Three = 3;
variables:
    double lon(ncells), lat(ncells), cell_area(ncells); int triag_nodes(ntriags, Three);
data:
    lon = 0, 1, 2, 0, 1, 2; lat = 0, 0, 0, 1, 1, 1; cell_area = 1, 1, 1, 1, 1, 1;
    triag_nodes = 1, 2, 5, 1, 5, 4, 2, 3, 6, 2, 6, 5;
}
END
ncgen -o fesom.nc fesom.cdl
run 0 globe.stencil --reference --mesh fesom.nc
has out 'walls = 6' 'vertices = 6'
near covered 4.848e-5 0.001
sed 's/ntriags = 4/ntriags = 6/; s/2, 6, 5;/2, 6, 5, 3, 1, 4, 3, 4, 6;/' fesom.cdl | ncgen -o channel.nc
run 1 globe.stencil --reference --mesh channel.nc
has err overlap 'give it x and y'
