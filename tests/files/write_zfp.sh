#!/usr/bin/env bash
# --output with ZFP: the bound holds, also where ZFP itself cannot keep it, and the file is small.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump

cat >p.stencil <<'END'
param nx = 701, ny = 401
grid nx, ny, 5
field smooth, got
field masked[i, j], vast[i, j], got_masked[i, j], got_vast[i, j]: f32
field whole[k], got_whole[k]: i32
init {
    smooth = 1000 * k + (i - 300)^2 / 999 - j * i / 777
    masked = i < 50 && j > 7 ? 0 / 0 : i == 60 ? 1 / 0 : (i + 2 * j) / 701
    vast = i % 2 ? 1e30 : j / 7
    whole = 123456789 + k
}
func apart(a, b) = a == b || isnan(a) && isnan(b) ? 0 : abs(a - b)
func is_close(a, b) = maxval(apart(a, b)) <= 0.001 && maxval(apart(a, b)) > 0
report smooth = is_close(got, smooth)
report masked = is_close(got_masked, masked)
report vast = is_close(got_vast, vast)
report whole = maxval(apart(got_whole, whole))
END
run_on 3 0 p.stencil --steps 0 --output lossy.nc:smooth,masked,vast,whole,zfp=0.001
ncdump -hs lossy.nc >header
has header 'smooth:absolute_error_bound = 0.001' 'smooth:_Filter = "32013,'
lacks header whole:absolute_error_bound
(($(stat -c %s lossy.nc) < 701 * 401 * 5)) || fail "the file has more than a byte for each point"
run 0 p.stencil --steps 0 --read got=lossy.nc:smooth --read got_masked=lossy.nc:masked \
    --read got_vast=lossy.nc:vast --read got_whole=lossy.nc:whole
prints 'smooth = 1' 'masked = 1' 'vast = 1' 'whole = 0'
