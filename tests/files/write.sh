#!/usr/bin/env bash
# --write: the layout of the file, its independence of the ranks, and large fields.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump

cat >p.stencil <<'END'
grid 3, 2, 2
field cube
field plane[i, j]: f32
field column[k]: i32
field edge[j]
stage count {
    temp next
    next = cube + 1
    cube = next
}
init { cube = 100 * k + 10 * j + i; plane = (i - 1) / j; column = 7 - k; edge = j / 4 }
step { count }
END
umask 022
run 0 p.stencil --steps 3 --write one.nc
[[ $(ncdump -k one.nc) == netCDF-4 ]] || fail "not netCDF-4"
[[ $(stat -c %a one.nc) == 644 ]] || fail "the umask was ignored"
ncdump -h one.nc >header
version=$("$SUNDOG" --version)
has header 'double cube(k, j, i)' 'float plane(j, i)' 'int column(k)' 'double edge(j)' \
    ':step = 3LL' ":sundog_version = \"${version#sundog }\""
lacks header next
holds one.nc cube '3 4 5 13 14 15 103 104 105 113 114 115'
holds one.nc plane '-Infinityf _ Infinityf -1 0 1'
holds one.nc column '7 6'
holds one.nc edge '0 0.25'

# A file is replaced through a link to it, and keeps its permissions.
echo old >target.nc
chmod 640 target.nc
ln -s target.nc link.nc
run_on 3 0 p.stencil --steps 3 --write link.nc
[[ -L link.nc && $(stat -c %a target.nc) == 640 ]] || fail "the link or the permissions are lost"
same one.nc target.nc

# A level of this field is more than one slab. It goes out on two ranks and comes back on three.
cat >large.stencil <<'END'
grid 1201, 901, 2
field h: f32
func pattern(offset) = offset + i + 1201 * (j + 901 * k)
step { h = pattern(1) }
report wrong = sum(h != pattern(1))
END
run_on 2 0 large.stencil --write large.nc
run_on 3 0 large.stencil --steps 0 --read h=large.nc:h --write large.nc
prints 'wrong = 0'
! compgen -G '*.partial' || fail "a temporary file is left"
