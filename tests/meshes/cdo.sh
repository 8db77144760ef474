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
