#!/usr/bin/env bash
# CDO weighs and remaps fields on every location of a mesh.
# shellcheck source=tests/meshes/common.sh
source "${srcdir:?}/tests/meshes/common.sh"
need cdo

cat >p.stencil <<'END'
mesh
mesh field clat[cell], elat[edge], vlat[vertex]
field c[cell], e[edge], v[vertex]
init { c = sin(clat)^2; e = sin(elat)^2; v = sin(vlat)^2 }
END

# Unweighted, the mean on this mesh would be 1/2.
globe 36 18 | ncgen -o globe.nc
run 0 p.stencil --reference --mesh globe.nc --write last.nc --output records.nc:c,e,v
for file in last.nc records.nc; do
    for field in c e v; do
        for remap in -copy -remapcon,r36x18; do
            expect 0 cdo -s outputf,'mean = %.6f' -fldmean $remap -selname,$field $file
            near mean 0.33333 0.01
        done
    done
done

# The cells that CDO writes are meshes: with poles, with pentagons, and with a boundary.
cat >p.stencil <<'END'
mesh
mesh field cell_area[cell], const[cell]
report rim = sum(boundary_edge)
report euler = sum(cell >= 0) - sum(edge >= 0) + sum(vertex >= 0)
report area = sum(const * cell_area)
END

# has_mesh RIM EULER OPERATOR...
has_mesh() {
    expect 0 cdo -s -f nc setgridtype,unstructured "${@:3}" cells.nc
    expect 0 env PLANET_RADIUS=6371229 cdo -s outputf,%.9g -fldsum -gridarea cells.nc
    local area
    area=$(<out)
    run 0 p.stencil --reference --mesh cells.nc
    has out "rim = $1" "euler = $2"
    near area "$area" 1e-6
}
has_mesh 0 2 -const,1,r12x6
has_mesh 0 2 -const,1,gme4
has_mesh 12 1 -sellonlatbox,0,90,0,60 -const,1,r12x6
