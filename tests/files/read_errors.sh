#!/usr/bin/env bash
# --read: what is refused, and what the message says.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen

cat >in.cdl <<'END'
netcdf in {
dimensions: time = UNLIMITED; y = 2; x = 3;
variables:
    double plain(y, x);
    double row(x);
    char letters(y, x);
    short gappy(y, x); gappy:_FillValue = -1s;
    double vast(y, x);
    double share(y, x);
    short odd(y, x); odd:scale_factor = "half";
    short first(time, x);
    float last(time, x);
data:
    gappy = 1, 2, 3, 4, 5, -1;
    vast = 1, 2, 3, 4, 5, 3e9;
    share = 1, 1, 0, 0, 0.9, 1;
    first = 1, 2, 3, 4, 5, 6;
    last = 1, 2, 3, 4, 5, 6;
}
END
ncgen -k classic -o in.nc in.cdl
printf 'grid 3, 2\nfield h\nfield mask: i32\nstep { h = h }\nreport total = sum(h)\n' >p.stencil

# refused READ TEXT...
refused() {
    run 1 p.stencil --reference --read "$1"
    has err "${@:2}"
    prints_nothing
}
refused h=in.nc:row '(x = 3)' '(j = 2, i = 3)'
refused h=in.nc:nonesuch "no variable 'nonesuch'" 'plain, row, letters'
refused h=in.nc:letters 'does not hold numbers'
refused h=in.nc:odd "'scale_factor'" 'one number'
refused mask=in.nc:vast 3000000000 i32
refused mask=in.nc:share 0.9 ,truncate
refused h=absent.nc:h "'absent.nc'" 'No such file'
refused h=in.cdl:h "'in.cdl' is not a netCDF file"
mkfifo pipe.nc
refused h=pipe.nc:h 'not a regular file'

# The missing value is in the last rank's subdomain alone.
run_on 2 1 p.stencil --read mask=in.nc:gappy
once err "missing values, which the i32 field 'mask' cannot hold"

# Each format is read when whole, and refused when it lacks its last byte.
for format in classic 64-bit-offset cdf5 nc4; do
    ncgen -k "$format" -o whole.nc in.cdl
    head -c -1 whole.nc >cut.nc
    run 1 p.stencil --reference --read mask=whole.nc:first --read h=cut.nc:last
    has err "'cut.nc' is truncated"
done
head -c 60 in.nc >cut.nc
refused h=cut.nc:last 'ends inside its header'

# A lone record variable has no padding, which must not be taken for a missing end.
ncgen -k classic -o lone.nc <<'END'
netcdf lone {
dimensions: time = UNLIMITED; x = 3;
variables: byte v(time, x);
data: v = 1, 2, 3, 4, 5, 6;
}
END
run 0 p.stencil --reference --read h=lone.nc:v
prints 'total = 21'
