#!/usr/bin/env bash
# Real files, against the statistics that Unidata's netCDF4 package for Python gives.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
for file in reduced.nc sub.nc ostia_monthly.nc; do
    [[ -f $SUNDOG_DATA/$file ]] || skip "$file is not in SUNDOG_DATA"
done

cat >p.stencil <<'END'
param nx = 180, ny = 90, nz = 1
grid nx, ny, nz
field v
step { v = v }
report missing = sum(isnan(v))
report least = minval(isnan(v) ? 1e30 : v)
report most = maxval(isnan(v) ? -1e30 : v)
report mean = sum(isnan(v) ? 0 : v) / sum(!isnan(v))
END

# statistics MISSING LEAST MOST MEAN
statistics() {
    near missing "$1" 0
    near least "$2" 1e-6
    near most "$3" 1e-6
    near mean "$4" 1e-6
}
run 0 p.stencil --read "v=$SUNDOG_DATA/reduced.nc:sst"
statistics 4448 -1.79999995 32.9699974 12.9940841
run 0 p.stencil --reference --read "v=$SUNDOG_DATA/reduced.nc:ice"
statistics 13266 0.00999999978 1 0.717811843
run_on 3 0 p.stencil --set nx=432 --set ny=18 --set nz=54 \
    --read "v=$SUNDOG_DATA/ostia_monthly.nc:surface_temperature"
statistics 110970 289.152344 304.350433 300.808438

# Four dimensions are not folded into three.
run 1 p.stencil --reference --set nx=9 --set ny=9 --set nz=20 --read "v=$SUNDOG_DATA/sub.nc:u"
has err '(time = 10, level = 2, latitude = 9, longitude = 9)' '(k = 20, j = 9, i = 9)'
