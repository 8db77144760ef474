#!/usr/bin/env bash
# Reuse buffers on a mesh whose coordinates are scrambled, so that tiles have more neighbours than fit.
# shellcheck source=tests/devices/common.sh
source "${srcdir:?}/tests/devices/common.sh"
need ncgen

awk 'BEGIN {
    for (n = 0; n < 31 * 31; n++) {
        x = x (n ? "," : "") n * 7919 % 89 + n / 1000
        y = y (n ? "," : "") n * n % 83 + sqrt(n) / 100
        if (n < 30 * 31 && n % 31 < 30)
            cells = cells (n ? "," : "") n "," n + 1 "," n + 32 "," n "," n + 32 "," n + 31
    }
    print "netcdf scrambled { dimensions: node = 961; face = 1800; slot = 3;"
    print "variables: int mesh, corners(face, slot), x(node), y(node);"
    print "mesh:cf_role = \"mesh_topology\"; mesh:node_coordinates = \"x y\";"
    print "mesh:face_node_connectivity = \"corners\";"
    print "data: corners = " cells "; x = " x "; y = " y "; }"
}' | ncgen -o scrambled.nc
cat >gradients.stencil <<'END'
mesh 19
field u[edge, k], slope[edge, k]
init { u = edge * k / 7 }
step {
    slope = sum(sum(u, edges_of_cell), cells_of_edge, -1, 1) +
        sum(sum(u * u, edges_of_vertex), vertices_of_edge, -2, 3)
}
END

export SUNDOG_CACHE=$PWD/cache
on_cpu gradients.stencil --mesh scrambled.nc
as_on_cpu 1 gradients.stencil --mesh scrambled.nc
grep -rqF '= sd_enter(' cache/kernels || fail "the kernel has no tiles"
