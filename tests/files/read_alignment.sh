#!/usr/bin/env bash
# --read: inputs are aligned by their coordinates, or refused.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump nccopy

# map FILE LONS LATS [VARIABLES [DATA]]: w is lon + 1000 * lat, with longitudes from 0 to 360, and
# the same at two times.
map() {
    local lons lats w=() lat lon
    read -ra lons <<<"$2"
    read -ra lats <<<"$3"
    local IFS=,
    for lat in "${lats[@]}"; do
        for lon in "${lons[@]}"; do
            w+=($(((lon + 360) % 360 + 1000 * lat)))
        done
    done
    ncgen -k nc4 -o "$1" <<END
netcdf in {
dimensions: time = 2; lat = ${#lats[@]}; lon = ${#lons[@]}; ends = 2;
variables:
    float lon(lon); lon:units = "degrees_east"; double lat(lat); lat:units = "degrees_north";
    int w(lat, lon), turned(time, lat, lon); turned:_ChunkSizes = 2, 2, 3; turned:_DeflateLevel = 1;
    ${4:-}
data: lon = ${lons[*]}; lat = ${lats[*]}; w = ${w[*]}; turned = ${w[*]}, ${w[*]}; ${5:-}
}
END
}
map a.nc '0 90 180 270' '-30 0 30'
map b.nc '-180 -90 0 90' '30 0 -30' \
    'double lat_ends(lat, ends), lon_ends(lon, ends); lat:bounds = "lat_ends"; lon:bounds = "lon_ends";' \
    'lat_ends = 45, 15, 15, -15, -15, -45; lon_ends = -225, -135, -135, -45, -45, 45, 45, 135;'
map c.nc '270 180 90 0' '0 30 -30'
cat >p.stencil <<'END'
grid 4, 3
field a, b, c
scalar most
step { most = max(most, maxval(abs(a - b) + abs(a - c))) }
report difference = most
END
model=(p.stencil --reference)

# Reversed, rotated and shuffled, as forcing too. The bounds of the second input serve the first.
run_on 3 0 p.stencil --steps 2 --read a=a.nc:w --read b=b.nc:turned,every=1 --read c=c.nc:w --output o.nc
prints 'difference = 0'
holds o.nc lat '-30 0 30'
holds o.nc lat_ends '-45 -15 -15 15 15 45'
holds o.nc lon_ends '-45 45 45 135 135 225 225 315'
holds o.nc b "$(values a.nc w)"

# The first input sets the order, and a choice can turn it.
run 0 "${model[@]}" --read b=b.nc:w --read a=a.nc:w --read c=c.nc:w --write o.nc
holds o.nc a "$(values b.nc w)"
holds o.nc lon '-180 -90 0 90'
run 0 "${model[@]}" --read b=b.nc:w,lat=-j --read a=a.nc:w --read c=c.nc:w --write o.nc
prints 'difference = 0'
holds o.nc lat_ends '-45 -15 -15 15 15 45'
run 1 "${model[@]}" --read a=a.nc:w --read b=a.nc:w,lat=-j
has err 'leave out the minus sign'
run 0 "${model[@]}" --read a=a.nc:w --read b=b.nc:w,as_stored --write o.nc
holds o.nc b "$(values b.nc w)"

# A checkpoint is an input with the coordinates of its run.
run 0 "${model[@]}" --read a=b.nc:w --checkpoint saved.nc
run 0 "${model[@]}" --read b=a.nc:w --read a=saved.nc:a --read c=c.nc:w
prints 'difference = 0'

# A series says where its stations are, in every job.
printf 'name, i, j\nnear, 1, 0\nfar, 3, 2\n' >gauges.csv
printf 'grid 4, 3\nfield a\npoints gauges = "gauges.csv"\nstep { at gauges { record a } }\n' >gauges.stencil
run 0 gauges.stencil --reference --read a=b.nc:w --record gauges=gauges.nc --checkpoint gauged.nc
run 0 gauges.stencil --reference --steps 2 --restart gauged.nc --record gauges=gauges.nc
holds gauges.nc lon '-90 90'
holds gauges.nc lat '30 -30'
holds gauges.nc step '1 2'

# A coordinate that cannot be foreseen is compared once `init` has computed it.
cat >late.stencil <<'END'
grid 4, 3
field a, lat[j]
describe lat: units = "degrees_north"
init { lat = j; lat = 30 * lat - 30 }
END
run 0 late.stencil --read a=a.nc:w
run 1 late.stencil --reference --read a=b.nc:w
has err "another order than 'lat'"

# A restart neither continues the output of a run with other inputs, nor replaces its own input.
run 0 "${model[@]}" --steps 2 --read a=a.nc:w --checkpoint member.nc
run 0 "${model[@]}" --steps 4 --read a=b.nc:w --output other.nc:c,every=2
run 1 "${model[@]}" --steps 4 --restart member.nc --output other.nc:c,every=2
holds other.nc step_number '0 2 4'
run 2 "${model[@]}" --steps 4 --restart member.nc --write a.nc
has err 'input'

# A restart has the order and the coordinates of the first job, though its first inputs are gone.
cp a.nc gone.nc
forcing=(--read 'b=b.nc:turned,every=2')
run 0 "${model[@]}" --steps 1 --read a=gone.nc:w --read c=c.nc:w "${forcing[@]}" --checkpoint state
rm gone.nc
run_on 2 0 p.stencil --steps 2 --restart state "${forcing[@]}" --checkpoint state
run 0 "${model[@]}" --steps 4 --restart state "${forcing[@]}" --output later.nc
prints 'difference = 0'
holds later.nc lat '-30 0 30'
holds later.nc lon_ends '-45 45 45 135 135 225 225 315'
map shifted.nc '0 90 180 270' '-20 10 40'
run 1 "${model[@]}" --steps 4 --restart state --read b=shifted.nc:turned,every=2,after=2
has err "other coordinates than variable 'w' of 'gone.nc'"

run 0 "${model[@]}" --steps 2 --read a=b.nc:w --output turned.nc:a,every=1
run 1 "${model[@]}" --steps 4 --restart state "${forcing[@]}" --output turned.nc:a,every=1
has err "'a' has other coordinates than in the checkpoint"

run_on 2 1 p.stencil --read a=a.nc:w --read b=shifted.nc:w
once err 'lat from -20 to 40 degrees_north, against lat from -30 to 30'
run 0 "${model[@]}" --read a=a.nc:w --read b=shifted.nc:w --allow other-coordinates --output o.nc:b
holds o.nc lat '-20 10 40'

# Staggered longitudes stay east of their cells when they are rotated.
map east.nc '-135 -45 45 135' '30 0 -30'
printf 'grid 4, 3\nfield a, b, u\n' >flow.stencil
run 0 flow.stencil --reference --read a=a.nc:w --read u=east.nc:w --output o.nc:u
holds o.nc lon '45 135 225 315'
holds o.nc u "$(echo -{29955,29865,29775,29685} 45 135 225 315 30{045,135,225,315})"

# Without a sign that it is staggered, an input that lies half a cell away is on another grid.
run 1 flow.stencil --reference --read u=east.nc:w --read a=a.nc:w --read b=east.nc:w
has err 'other coordinates' 'half a cell away'
run 0 flow.stencil --reference --read a=a.nc:w --read b=east.nc:w --allow other-coordinates
ncdump east.nc | sed 's/\blon\b/LON1_4/g' | ncgen -k nc4 -o renamed.nc
run 1 flow.stencil --reference --read a=a.nc:w --read b=renamed.nc:w
ncdump east.nc | sed 's/\blon\b/xq/g' | ncgen -k nc4 -o renamed.nc
run 0 flow.stencil --reference --read a=a.nc:w --read b=renamed.nc:w
map stress.nc '45 135 225 315' '-30 0 30' 'w:standard_name = "surface_downward_x_stress";'
run 0 flow.stencil --reference --read a=a.nc:w --read b=stress.nc:w
run 1 "${model[@]}" --steps 4 --restart state --read b=east.nc:turned,every=2,after=2
has err 'other coordinates' # a field does not move half a cell

# Coordinates that the program computes come before those of any input.
cat >own.stencil <<'END'
grid 4, 3
field lon[i], lat[j], b
describe lon: units = "degrees_east"
describe lat: units = "degrees_north"
init { lon = 90 * i; lat = 30 * (j - 1) }
report difference = maxval(abs(lon + 1000 * lat - b))
END
run 0 own.stencil --reference --read b=b.nc:w --output o.nc
prints 'difference = 0'
ncdump -h o.nc >header
has header 'double b(time, lat, lon)' 'lat:bounds = "lat_ends"'
run 1 own.stencil --reference --read b=shifted.nc:w
has err "the program's field 'lat'"
sed -i 's/lon.i., lat.j./lon, lat/' own.stencil
run 0 own.stencil --reference --read b=b.nc:w --output o.nc
prints 'difference = 0'
holds o.nc lat "$(echo -30{,,,} 0{,,,} 30{,,,})"

# Levels, in other units and directions. Bare indices say nothing.
ncgen -o levels.nc <<'END'
netcdf levels {
dimensions: pa = 3; hpa = 3; other = 3; depth = 3; z = 3; km = 3; up = 3; level = 3;
variables:
    double pa(pa), hpa(hpa), other(other), depth(depth), z(z), km(km), up(up), level(level);
    pa:units = "Pa"; hpa:units = "millibars"; other:units = "hPa";
    depth:units = "m"; depth:positive = "down"; z:units = "cm"; z:positive = "up";
    km:units = "km"; km:positive = "down"; up:units = "m"; up:positive = "up";
data:
    pa = 100000, 85000, 50000; hpa = 500, 850, 1000; other = 1000, 700, 500; level = 1, 2, 3;
    depth = 5, 15, 40; z = -4000, -1500, -500; km = 5, 15, 40; up = 5, 15, 40;
}
END
printf 'grid 1, 1, 3\nfield a[k], b[k]\n' >levels.stencil
# levels STATUS FIRST SECOND
levels() {
    run "$1" levels.stencil --reference --read "a=levels.nc:$2" --read "b=levels.nc:$3" --write o.nc
}
levels 0 pa hpa
holds o.nc b '1000 850 500'
levels 0 depth z
holds o.nc b '-500 -1500 -4000'
levels 0 pa level
for pair in pa,other pa,depth depth,km depth,up; do
    levels 1 "${pair%,*}" "${pair#*,}"
    has err 'other coordinates'
done

# Auxiliary coordinates with nothing but their names, against radians.
ncgen -o named.nc <<<'netcdf in { dimensions: y = 3; x = 4; variables: int lon(x), lat(y);
    data: lon = 0, 90, 180, 270; lat = -30, 0, 30; }'
ncgen -o radians.nc <<<'netcdf in { dimensions: lat = 3; variables: float lat(lat); lat:units = "radian";
    data: lat = 0.5236, 0, -0.5236; }'
printf 'grid 4, 3\nfield a[j], b[j]\n' >profiles.stencil
run 0 profiles.stencil --reference --read a=named.nc:lat --read b=radians.nc:lat --output o.nc
[[ $(values o.nc b) == -0.52* ]] || fail "the radians are upside down"
has <(ncdump -h o.nc) 'b(time, y)'

# Curvilinear grids: upside down, staggered, elsewhere, and in another projection.
ncgen -o curved.nc <<'END'
netcdf curved {
dimensions: y = 2; x = 3; rlon = 3;
variables:
    float lon(y, x), lat(y, x), lon2(y, x), lat2(y, x), lon_u(y, x), lon3(y, x), rlon(rlon);
    lon:units = "degrees_east"; lon2:units = "degrees_east"; lon3:units = "degrees_east";
    lon_u:units = "degrees_east"; lat:units = "degrees_north"; lat2:units = "degrees_north";
    int h(y, x), flipped(y, x), u(y, x), far(y, x), pole1, pole2, p1(y, rlon), p2(y, rlon);
    h:coordinates = "lon lat"; flipped:coordinates = "lon2 lat2"; u:coordinates = "lon_u lat";
    far:coordinates = "lon3 lat"; p1:grid_mapping = "pole1"; p2:grid_mapping = "pole2";
    pole1:grid_north_pole_latitude = 40.; pole2:grid_north_pole_latitude = 39.25;
data:
    lon = -2, 0, 2, -1, 1, 3; lat = 50, 50, 50, 52, 52, 52; h = 1, 2, 3, 4, 5, 6;
    lon2 = 359, 1, 3, 358, 0, 2; lat2 = 52, 52, 52, 50, 50, 50; flipped = 4, 5, 6, 1, 2, 3;
    lon_u = -1, 1, 3, 0, 2, 4; u = 1, 2, 3, 4, 5, 6; lon3 = 8, 10, 12, 9, 11, 13; rlon = -1, 0, 1;
}
END
printf 'grid 3, 2\nfield h, b, u\n' >curved.stencil
run 0 curved.stencil --reference --read h=curved.nc:h --read b=curved.nc:flipped --read u=curved.nc:u \
    --output o.nc
holds o.nc b '1 2 3 4 5 6'
ncdump -h o.nc >header
has header 'b:coordinates = "lon lat"' 'u:coordinates = "lon_u lat"'
run 1 curved.stencil --reference --read h=curved.nc:h --read b=curved.nc:far
has err 'lon3 from 8 to 13'
ncdump curved.nc | sed 's/^  -2, 0, 2,/  -1, 1, 3,/; s/^  -1, 1, 3 ;/  0, 2, 4 ;/' | ncgen -o moved.nc
run 0 curved.stencil --reference --read h=curved.nc:h --read u=moved.nc:h
run 1 curved.stencil --reference --read h=curved.nc:h --read b=moved.nc:h
has err 'half a cell away'
run 1 curved.stencil --reference --read h=curved.nc:p1 --read b=curved.nc:p2
has err grid_north_pole_latitude

# Face m lies before cell m, so east faces move on by one round a periodic axis.
map faces.nc '0 90 180 270' '45 15 -15 -45'
cat >faces.stencil <<'END'
grid 4, 3
periodic i
field h, u[face i, j], v[i, face j]
END
run 0 faces.stencil --reference --read h=a.nc:w --read u=east.nc:w --read v=faces.nc:w --output o.nc
holds o.nc lon_2 '-45 45 135 225'
holds o.nc lat_2 '-45 -15 15 45'
[[ $(values o.nc u) == '-29685 -29955 '* && $(values o.nc v) == '-45000 '* ]] || fail "faces are misplaced"
run 1 faces.stencil --reference --read h=a.nc:w --read u=a.nc:w
has err 'faces that lie before their cells'

# Labels, as strings and as letters.
ncgen -k nc4 -o labels.nc <<'END'
netcdf labels {
dimensions: species = 3; n = 3; width = 4;
variables: string species(species); char names(n, width); int a(species), b(n); b:coordinates = "names";
data: species = "O3", "NO2", "CO"; names = "CO  ", "O3", "NO2"; a = 1, 2, 3; b = 3, 1, 2;
}
END
printf 'grid 1, 1\naxis gas = 3\nfield a[gas], b[gas]\n' >labels.stencil
run 0 labels.stencil --reference --read a=labels.nc:a --checkpoint labelled --output o.nc
has <(ncdump o.nc) '"NO2"'
run 0 labels.stencil --reference --read a=labels.nc:a --read b=labels.nc:b --write o.nc
holds o.nc b '1 2 3'

# Chunks that are larger than a slab, that span components, and that the ranks cut across.
cat >large.stencil <<'END'
grid 1201, 901
axis m = 2
field q[i, j, m]: i32
field back[i, j, m]: i32
init { q = i + 1201 * (j + 901 * m) }
report wrong = sum(sum(back != 1200 - i + 1201 * (900 - j + 901 * m), m))
END
run 0 large.stencil --reference --write large.nc
nccopy -V q -d 1 -c q:2,901,1201 large.nc whole.nc
nccopy -V q -d 1 -c q:1,700,1000 large.nc parts.nc
run 0 large.stencil --reference --read back=whole.nc:q,i=-i,j=-j
prints 'wrong = 0'
run_on 2 0 large.stencil --read back=parts.nc:q,i=-i,j=-j
prints 'wrong = 0'

# A formula for the levels is dropped if forcing moves on along one of its terms.
ncgen -o sigma.nc <<'END'
netcdf in {
dimensions: time = 2; lev = 2;
variables: double lev(lev), ps(time), ta(time, lev); lev:axis = "Z";
    lev:formula_terms = "sigma: lev ps: ps";
data: lev = 0.9, 0.5; ps = 1000, 990; ta = 1, 2, 3, 4;
}
END
printf 'grid 1, 1, 2\nfield ta[k]\n' >sigma.stencil
run 0 sigma.stencil --reference --read ta=sigma.nc:ta,time=1 --write held.nc
holds held.nc ps 990
run 0 sigma.stencil --reference --read ta=sigma.nc:ta,every=1 --write moving.nc
expect 0 ncdump -h moving.nc
lacks out formula_terms
