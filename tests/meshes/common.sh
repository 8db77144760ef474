# shellcheck shell=bash
# Sourced by the tests of meshes, to write UGRID files as CDL.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

# lattice NX NY WRAPS X0 DX Y0 DY X_UNITS Y_UNITS [transposed]: quadrilaterals, counted from 1.
lattice() {
    awk -v nx="$1" -v ny="$2" -v wraps="$3" -v x0="$4" -v dx="$5" -v y0="$6" -v dy="$7" \
        -v east="$8" -v north="$9" -v transposed="${10:-}" '
    function corner(cell, n) {
        return (cell % nx + (n == 1 || n == 2)) % px + (int(cell / nx) + (n > 1)) % py * px + 1
    }
    BEGIN {
        px = nx + !wraps; py = ny + !wraps; cells = nx * ny
        for (n = 0; n < px * py; n++) {
            x = x (n ? ", " : "") x0 + n % px * dx
            y = y (n ? ", " : "") y0 + int(n / px) * dy
        }
        for (n = 0; n < 4 * cells; n++)
            corners = corners (n ? ", " : "") \
                (transposed ? corner(n % cells, int(n / cells)) : corner(int(n / 4), n % 4))
        print "netcdf m { dimensions: node = " px * py "; face = " cells "; slot = 4; variables:"
        print "int mesh; mesh:cf_role = \"mesh_topology\"; mesh:node_coordinates = \"x y\";"
        print "mesh:face_node_connectivity = \"corners\";"
        print "int corners(" (transposed ? "slot, face" : "face, slot") "); corners:start_index = 1;"
        print "double x(node), y(node); x:units = \"" east "\"; y:units = \"" north "\";"
        print "data:\nx = " x ";\ny = " y ";\ncorners = " corners ";\n}"
    }'
}

# globe NX NY: the whole sphere, with every node of its rectangle of longitudes and latitudes.
globe() {
    lattice "$1" "$2" 0 -180 $((360 / $1)) -90 $((180 / $2)) degrees_east degrees_north
}

# squares NX NY WRAPS [transposed]: with sides of 10 m.
squares() {
    lattice "$1" "$2" "$3" 0 10 0 10 m m "${4:-}"
}
