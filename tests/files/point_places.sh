#!/usr/bin/env bash
# Records between grid points and on meshes: their values, and the stations' places in the files.
# shellcheck source=tests/meshes/common.sh
source "${srcdir:?}/tests/meshes/common.sh"

# The first point is where blocks meet, the second across the periodic edge, the third beside a NaN.
cat >grid.stencil <<'END'
grid 8, 6, 3
periodic i
field f, w[i, j, face k], lon[i], lat[j]
describe lon: units = "degrees_east"
describe lat: units = "degrees_north"
points probes(gain) = "probes.csv"
points top = (1.5, 1, 2.5)
init { f = j == 4 ? 0 / 0 : i + 10 * j + 100 * k; w = k; lon = 45 * i; lat = 10 * j }
step {
    at probes { record f, scaled = gain * lat }
    at top { record w }
}
END
printf '%s\n' 'name;i;j;k;gain' 'a;3,5;2,5;0,25;2' 'b;7,75;0;2;3' 'c;0;5;1;1' >probes.csv
run 0 grid.stencil --reference --record probes=one.nc --record top=top.nc
holds one.nc f '53.5 201.75 150'
holds one.nc scaled '50 0 50'
holds one.nc i '3.5 7.75 0'
holds one.nc lon '157.5 348.75 0'
holds one.nc lat '25 0 50'
holds top.nc w 2.5
run_on 2 0 grid.stencil --blocks 2x2 --record probes=two.nc --checkpoint state.nc
same one.nc two.nc

printf '%s\n' '3,5;2,5;0,25;2' '7,75;0;2;3' '0;5;1;1' >probes.csv
run 0 grid.stencil --reference --record probes=plain.nc
holds plain.nc f '53.5 201.75 150'
printf '%s\n' 'name,i,j,k,gain' 'a,3.6,2.5,0.25,2' 'b,7.75,0,2,3' 'c,0,5,1,1' >probes.csv
run 1 grid.stencil --reference --restart state.nc --steps 2
has err 'points probes'

cat >mesh.stencil <<'END'
mesh
field h[cell]
points gauges = "gauges.txt"
init { h = cell }
step { at gauges { h = h + 100; record h } }
END

# finds MESH TABLE CELLS
finds() {
    printf '%b' "$2" >gauges.txt
    run 0 mesh.stencil --reference --mesh "$1" --record gauges=found.nc
    holds found.nc cell "$3"
}

# refuses MESH TABLE MESSAGE...
refuses() {
    printf '%b' "$2" >gauges.txt
    sundog 1 check mesh.stencil --mesh "$1"
    has err "${@:3}"
}

globe 8 4 | ncgen -o globe.nc
finds globe.nc 'Station,Latitude,Longitude\npier,10,20\nwest,-10,350\npole,90,0\nline,-80,180\n' '20 11 24 0'
holds found.nc lon '20 350 0 180'
run_on 3 0 mesh.stencil --mesh globe.nc --record gauges=three.nc
same found.nc three.nc
holds three.nc h '120 111 124 100'
refuses globe.nc '10 20\n' 'add a header'
refuses globe.nc 'pier,10,20\n' 'cell, or lon and lat'

squares 3 2 0 | ncgen -o plane.nc
finds plane.nc 'x y\n25 15\n0 0\n10 5\n30 20\n' '5 0 0 5'
finds plane.nc 'pier 4\nbuoy 2\n' '4 2'
holds found.nc x '15 25'
holds found.nc y '15 5'
refuses plane.nc 'name,x,y\nhill,31,5\n' "'hill' at (31, 5) is outside" 'nearest cell is number 2'

squares 4 3 1 | ncgen -o torus.nc
finds torus.nc,x_period=40,y_period=30 'x,y\n35,25\n-5,-5\n45,44\n' '11 11 4'
refuses torus.nc 'x,y\n5,5\n' x_period
