#!/usr/bin/env bash
# --read: shapes, packing and missing values, seen through --write.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

cat >in.cdl <<'END'
netcdf in {
dimensions: time = UNLIMITED; one = 1; z = 2; y = 2; x = 3;
variables:
    int cube(time, z, one, y, x);
    double along_x(x, one);
    double along_y(y);
    double section(z, x);
    double whole(y, x);
    short packed(y, x); packed:scale_factor = 0.5f; packed:add_offset = 100.; packed:_FillValue = 102s;
    short tenths(y, x); tenths:scale_factor = 0.1;
    byte unsigned(y, x); unsigned:_Unsigned = "true"; unsigned:_FillValue = -1b;
    byte signed(y, x);
    float listed(y, x); listed:missing_value = 1.e20, -9.;
    short ranged(y, x); ranged:valid_range = 0s, 10s; ranged:scale_factor = 4.;
    short real_range(y, x); real_range:valid_range = 100.f, 110.f; real_range:add_offset = 100.f;
    double bounded(y, x); bounded:valid_min = 2.; bounded:valid_max = 4.;
    float unwritten(y, x);
    int64 wide(y, x);
    float texts(y, x); texts:missing_value = "-9999.f, 1.0D+20"; texts:valid_max = "5"; texts:scale_factor = "2";
    float wordy(y, x); wordy:missing_value = "none"; wordy:fill_value = 2;
    double widened(y, x); widened:missing_value = 1.e20f;
    short unpacked(y, x); unpacked:scale_factor = 0.1; unpacked:missing_value = -99.9, -999.;
    byte implied(y, x); implied:valid_range = 0s, 254s;
    short mask(y, x); mask:scale_factor = 1.5259e-05; mask:add_offset = 0.500002;
data:
    cube = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
    along_x = 1, 2, 3;
    along_y = 4, 5;
    section = 1, 2, 3, 4, 5, 6;
    whole = 1.75, -1.75, 2147483647, -2147483648., 0, 7;
    packed = 0, 1, 4, 102, -2, -32767;
    tenths = 0, 1, 10, -32767, 20, 30;
    unsigned = 0, 127, -128, -2, -1, 1;
    signed = 0, 127, -128, -127, -1, 1;
    listed = 1, 1.e20f, 3, -9, 5, NaNf;
    ranged = -1, 0, 5, 10, 11, 3;
    real_range = -1, 0, 5, 10, 11, 105;
    bounded = 1, 2, 3, 4, 5, 3.5;
    unwritten = 1, 2, _, 4, 5, _;
    texts = 1, -9999, 1.e20f, 4, 5, 6;
    wordy = 1, 2, 3, 4, 5, 6;
    widened = 1, 1.e20, 1.e20f, 4, 5, 6;
    unpacked = 10, -999, -9990, 40, 50, 60;
    implied = 0, 127, -128, -2, -1, 1;
    mask = 32767, -32766, 32767, -32766, -32766, -32766;
    wide = 1, 4294967296LL, _, -4, 5, 6;
}
END
ncgen -k nc4 -o in.nc in.cdl

planes=(packed tenths unsigned signed listed ranged real_range bounded unwritten wide
    texts wordy widened unpacked implied)
{
    printf '%s\n' 'grid 3, 2, 2' 'field cube: f32' 'field along_x[i]' 'field along_y[j]' \
        'field section[i, k]' 'field whole[i, j]: i32' 'field seen[i, j]' 'field mask[i, j]: i32'
    printf 'field %s[i, j]\n' "${planes[@]}"
    printf '%s\n' 'init { seen = whole }' 'step { seen = 0 }'
} >p.stencil
reads=()
reads+=(--read "whole=in.nc:whole,truncate")
for name in cube along_x along_y section mask "${planes[@]}"; do
    reads+=(--read "$name=in.nc:$name")
done

run 0 p.stencil --steps 0 "${reads[@]}" --write one.nc
holds one.nc cube '1 2 3 4 5 6 7 8 9 10 11 12'
holds one.nc along_x '1 2 3'
holds one.nc along_y '4 5'
holds one.nc section '1 2 3 4 5 6'
holds one.nc whole '1 -1 2147483647 -2147483648 0 7'
holds one.nc packed '100 100.5 102 _ 99 -16283.5'
holds one.nc tenths '0 0.10000000000000001 1 _ 2 3'
holds one.nc unsigned '0 127 128 254 _ 1'
holds one.nc signed '0 127 -128 -127 -1 1'
holds one.nc listed '1 _ 3 _ 5 _'
holds one.nc ranged '_ 0 20 40 _ 12'
holds one.nc real_range '_ 100 105 110 _ _'
holds one.nc bounded '_ 2 3 4 _ 3.5'
holds one.nc unwritten '1 2 _ 4 5 _'
holds one.nc wide '1 4294967296 _ -4 5 6'
holds one.nc texts '2 _ _ 8 10 _'
holds one.nc wordy '1 _ 3 4 5 6'
holds one.nc widened '1 _ _ 4 5 6'
holds one.nc unpacked '1 _ _ 4 5 6'
holds one.nc implied '0 127 128 254 _ 1'
holds one.nc mask '1 0 1 0 0 0'
holds one.nc seen '1 -1 2147483647 -2147483648 0 7' # init comes after --read

run_on 4 0 p.stencil --steps 0 "${reads[@]}" --write four.nc
same <(ncdump -n out one.nc) <(ncdump -n out four.nc)

printf 'grid 3, 2\nfield h\n' >plane.stencil
run 0 plane.stencil --reference --read h=in.nc:wordy,missing=3,missing=6 --write chosen.nc
holds chosen.nc h '1 _ _ 4 5 _'

# A path is a file's name, whatever it looks like. The grid's own length of 1 is dropped too.
mkdir file:
cp in.nc 'file:/a=b:c\d.nc#mode=bytes'
printf 'grid 1, 3\nfield h\nstep { h = h }\n' >thin.stencil
run 0 thin.stencil --reference --read 'h=file:///a=b:c\d.nc#mode=bytes:along_x' \
    --write 'file:///out\put.nc#mode=nczarr,file'
mv 'file:/out\put.nc#mode=nczarr,file' thin.nc
holds thin.nc h '1 2 3'
