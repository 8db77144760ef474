#!/usr/bin/env bash
# --read of ranges, of variables in groups, and of the staggered variables of ROMS, MOM6 and WRF.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

ncgen -k nc4 -o in.nc <<'END'
netcdf in {
dimensions: time = 3; lat = 2; lon = 6;
variables:
    double time(time); time:units = "days since 2001-01-01";
    double lon(lon); lon:units = "degrees_east";
data: time = 0, 1, 2; lon = 0, 10, 20, 30, 40, 50;
group: ocean {
    variables: double lat(lat); lat:units = "degrees_north";
    data: lat = 5, -5;
    group: surface {
        dimensions: depth = 4;
        variables: short t(time, lat, lon);
        data: t = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
            40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51;
    }
}
}
END
printf '%s\n' 'param nx = 3' 'grid nx, 2' 'field t' 'scalar s' 'report s = s' \
    'describe time: units = "days since 2001-01-01"' >p.stencil

# reads CHOICES VALUES LONGITUDES [OPTION...]
reads() {
    run 0 p.stencil --reference --read "t=in.nc:ocean/surface/t,$1" --write out.nc "${@:4}"
    holds out.nc t "$2"
    holds out.nc lon "$3"
}
reads time=1,lon=2:5 '22 23 24 28 29 30' '20 30 40'
holds out.nc lat '5 -5'
reads lon=-3:,lat=-j,time=-1 '49 50 51 43 44 45' '30 40 50'
reads lon=1::2,lon=-i,time=0:1 '5 3 1 11 9 7' '50 30 10'
reads lon=:-2,by=date '40 41 42 43 46 47 48 49' '0 10 20 30' --until 3d --set nx=in.nc:ocean/surface/depth
reads lon=:3,time=:2,every=1,cyclic '0 1 2 6 7 8' '0 10 20' --steps 3
run_on 2 0 p.stencil --read t=in.nc:/ocean/surface/t,time=0,lon=::2 --read s=in.nc:lon,lon=4 --write out.nc
holds out.nc t '0 2 4 6 8 10'
prints 's = 40'

# refused STATUS VARIABLE TEXT
refused() {
    run "$1" p.stencil --reference --read "t=in.nc:$2"
    has err "$3"
}
refused 1 t 'ocean/lat, ocean/surface/t'
refused 1 ocean/surface/t,time=0,lon=4:7 'there is no lon=4:7'
refused 1 ocean/surface/t,time=0,lon=1:3 'lon = 2 of 6'
refused 2 ocean/surface/t,time=0,lon=::0 'nor a range'

# A face that the model leaves out is 0, and on a periodic axis the last is the first.
ncgen -o models.nc <<'END'
netcdf in {
dimensions: eta_rho = 2; xi_rho = 3; eta_u = 2; xi_u = 2; eta_v = 1; xi_v = 3; xh = 3; xq = 3; yh = 2;
    Time = 2; DateStrLen = 19; south_north = 2; west_east_stag = 4;
variables:
    double h(eta_rho, xi_rho); h:coordinates = "lon_rho lat_rho";
    double u(eta_u, xi_u); u:coordinates = "lon_u lat_u";
    double v(eta_v, xi_v);
    double lon_rho(eta_rho, xi_rho); lon_rho:units = "degree_east";
    double lat_rho(eta_rho, xi_rho); lat_rho:units = "degree_north";
    double lon_u(eta_u, xi_u); lon_u:units = "degree_east";
    double lat_u(eta_u, xi_u); lat_u:units = "degree_north";
    double xh(xh); xh:units = "degrees_east";
    double xq(xq); xq:units = "degrees_east";
    double zos(yh, xh), uo(yh, xq);
    char Times(Time, DateStrLen);
    float XTIME(Time); XTIME:units = "minutes since simulation start";
    float U(Time, south_north, west_east_stag);
data:
    h = 1, 1, 1, 1, 1, 1; u = 1, 2, 3, 4; v = 7, 8, 9;
    lon_rho = 10, 12, 14, 10, 12, 14; lat_rho = 50, 50, 50, 51, 51, 51;
    lon_u = 11, 13, 11, 13; lat_u = 50, 50, 51, 51;
    xh = 60, 180, 300; xq = 120, 240, 360; zos = 1, 1, 1, 1, 1, 1; uo = 1, 2, 3, 4, 5, 6;
    Times = "2001-01-01_00:00:00", "2001-01-03_00:00:00"; XTIME = 0, 2880;
    U = 0, 0, 0, 0, 0, 0, 0, 0, 2, 4, 6, 2, 8, 10, 12, 8;
}
END
printf '%s\n' 'grid 3, 2' 'field h, u[face i, j], v[i, face j]' \
    'describe time: units = "days since 2001-01-01"' >closed.stencil
sed '1a periodic i' closed.stencil >periodic.stencil

# faces PROGRAM VALUES OPTION...
faces() {
    run 0 "$1.stencil" --write out.nc "${@:3}" --reference
    holds out.nc u "$2"
}
faces closed '0 1 2 0 0 3 4 0' --read h=models.nc:h --read u=models.nc:u --read v=models.nc:v
holds out.nc v '0 0 0 7 8 9 0 0 0'
holds out.nc lon_u '9 11 13 15 9 11 13 15'
faces closed '0 1 2 3 0 4 5 6' --read h=models.nc:zos --read u=models.nc:uo
holds out.nc xq '0 120 240 360'
faces periodic '3 1 2 6 4 5' --read u=models.nc:uo --read h=models.nc:zos
mv out.nc own.nc
faces periodic '3 1 2 6 4 5' --read u=own.nc:u
faces closed '1 2 3 1 4 5 6 4' --read u=models.nc:U,by=date,linear --until 2d
faces periodic '2 4 6 8 10 12' --read u=models.nc:U,Time=1
run 1 closed.stencil --reference --read u=models.nc:zos
has err '(yh = 2, xh = 3)' 'i_face = 4'
