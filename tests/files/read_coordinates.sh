#!/usr/bin/env bash
# Each variable of an output has its own coordinates, with all that they refer to.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

# header FILE TEXT...
header() {
    ncdump -h "$1" >header
    has header "${@:2}"
}

ncgen -o in.nc <<'END'
netcdf in {
dimensions: time = 1; lev = 2; xc = 3; xe = 3; y = 2; ends = 2;
variables:
    double xc(xc), xe(xe), y(y), lev(lev), lev_ends(lev, ends), a(lev), b(lev), a_ends(lev, ends), p0, height;
    xc:units = "degrees_east"; xe:units = "degrees_east"; y:units = "degrees_north";
    lev:standard_name = "atmosphere_hybrid_sigma_pressure_coordinate"; lev:positive = "down";
    lev:formula_terms = "a: a b: b p0: p0 ps: ps"; lev:bounds = "lev_ends";
    lev_ends:formula_terms = "a: a_ends p0: p0 ps: ps"; height:standard_name = "height";
    char crs; crs:grid_mapping_name = "latitude_longitude";
    float h(y, xc), u(y, xe), ps(time, y, xc), t(time, lev, y, xc), area(y, xc);
    h:grid_mapping = "crs: xc y"; h:cell_measures = "area: area volume: absent"; h:coordinates = "height";
    t:units = "K"; u:units = "m s-1";
data:
    xc = 5, 15, 25; xe = 10, 20, 30; y = 5, 15; lev = 0.3, 0.8; lev_ends = 0, 0.5, 0.5, 1; height = 2;
    a = 0.2, 0.1; b = 0.1, 0.7; a_ends = 0, 0.2, 0.2, 0; p0 = 1e5; area = 1, 1, 1, 2, 2, 2;
    h = 1, 2, 3, 4, 5, 6; u = 1, 2, 3, 4, 5, 6; ps = 1, 2, 3, 4, 5, 6; t = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
}
END
cat >p.stencil <<'END'
grid 3, 2, 2
field u[i, j], h[i, j], speed[i, j], flux[i, j], other[i, j], surface[i, j], t
describe flux: coordinates = "xe"
init { t = t - 273.15 }
step { speed = abs(u); surface = surface + 1 }
END
job=(p.stencil --reference --read u=in.nc:u --read h=in.nc:h --read t=in.nc:t)
run 0 "${job[@]}" --read surface=in.nc:ps --output all.nc --output t.nc:t,every=1 --write end.nc \
    --checkpoint state
header all.nc 'u(time, y, xe)' 'h(time, y, xc)' 'speed(time, y, xe)' 'flux(time, y, xe)' 'other(time, y, xc)' \
    'h:grid_mapping = "crs: xc y"' 'other:cell_measures = "area: area"' 'h:coordinates = "height"' \
    'lev:formula_terms = "a: a b: b p0: p0 ps: surface"' 'lev_ends:formula_terms = "a: a_ends' 'u:units'
lacks header 'other:coordinates'
lacks header $'\tt:units' # init has converted it
header end.nc 'u(y, xe)' 't(lev, y, xc)' 'double xe(xe)'
holds t.nc surface '1 2 3 4 5 6 2 3 4 5 6 7' # the formula needs it

# A restart needs no input for the same header, and goes on with a file that has gained a field.
mv in.nc away.nc
run 0 p.stencil --reference --steps 2 --restart state --output again.nc --output t.nc:t,every=1
same <(ncdump -hn out all.nc | grep -v :history) <(ncdump -hn out again.nc | grep -v :history)
holds t.nc surface '1 2 3 4 5 6 2 3 4 5 6 7 3 4 5 6 7 8'
mv away.nc in.nc
run 0 "${job[@]}" --output t.nc:t
header t.nc 'ps: ps"' 'float ps(y, xc)'

# Bare indices give way to real coordinates.
run 0 p.stencil --reference --output bare.nc
run 0 p.stencil --reference --read other=bare.nc:other --read h=in.nc:h --output mixed.nc
header mixed.nc 'other(time, y, xc)' 'speed(time, y, xc)'

# Coordinates that the program computes have no time, unless they change.
cat >own.stencil <<'END'
grid 3, 2, 2
axis ends = 2
field lon[i], lat[j], east[i], lon_ends[i, ends], z, h[i, j], u[i, j], t, w[i, j, face k]
describe lon, east: units = "degrees_east"
describe lat: units = "degrees_north"
describe lon: bounds = "lon_ends"
describe u: coordinates = "east lat absent"
describe t: coordinates = "z"
init { lon = 10 * i; east = lon + 5; lat = 5 * j; lon_ends = lon + 10 * ends - 5 }
step { z = z + 1 }
END
run_on 2 0 own.stencil --output own.nc:h,u,t,w,lat --write end.nc
header own.nc 'double lon(lon)' 'h(time, lat, lon)' 'u(time, lat, east)' 'lon_ends(lon, ends)' \
    'z(time, k, lat, lon)' 'u:coordinates = "east lat"' 'w(time, k_face, lat, lon)'
holds own.nc lon_ends '-5 5 5 15 15 25'
holds own.nc k_face '-0.5 0.5 1.5'
holds end.nc east '5 15 25'

cat >curved.stencil <<'END'
grid 3, 2
field lon, lat, h
describe lon: units = "degrees_east"
describe lat: standard_name = "latitude"
init { lon = 10 * i + j; lat = 5 * j - i }
END
run 0 curved.stencil --reference --output curved.nc:h
header curved.nc 'h:coordinates = "lon lat"' 'double lat(j, i)'
holds curved.nc lon '0 10 20 1 11 21'
