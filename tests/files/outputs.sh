#!/usr/bin/env bash
# Outputs are checked before the run, and one that fails later costs nothing else.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

cat >p.stencil <<'END'
param n = 4
grid n, n
field height
step { height = height + 1 }
report top = maxval(height)
END
cp p.stencil original
ln -s p.stencil link.nc
mkdir folder
mkfifo pipe
echo data >in

# refused STATUS TEXT OPTION...: a run that would never end does not start.
refused() {
    run "$1" p.stencil --steps 1000000000000 "${@:3}"
    has err "$2"
    prints_nothing
}
refused 2 height --plot hieght=h.png
refused 2 height --read hieght=in.nc:h
refused 2 twice --read height=in.nc:a --read height=in.nc:b
refused 1 "'absent/out.nc': its folder does not exist" --write absent/out.nc
refused 1 'it is a folder' --plot height=folder
refused 1 'not a regular file' --write pipe
refused 2 'would replace the program' --write link.nc
refused 2 'two outputs' --write both --plot height=folder/../both
refused 2 'would replace an input' --read height=in:h --plot height=./in
same p.stencil original

# Choices with the wrong punctuation do not become part of a name, and a name promises no other format.
refused 2 "'out.nc,every=2' for the name of a file; write as in --output out.nc:" --output out.nc,every=2
for slip in --output=out.nc:height:every=2 --output=height=out.nc --write=out.nc:height \
    --plot=height=h.png,k=0 --checkpoint=state:every=10 --read=height=in.nc:h:time=0; do
    refused 2 'for the name of a file' "$slip" --reference
done
refused 2 "--plot writes PNG, so its file cannot be called 'h.PDF'" --plot height=h.PDF
refused 2 '--write writes netCDF' --write out.csv
run 0 p.stencil --reference --write n=4,dt=0.5.nc --output ./height=1.nc4
[[ -s n=4,dt=0.5.nc && -s height=1.nc4 ]] || fail "a name with '=' is not written"

# A link into a missing folder fails only when the picture is written.
ln -s absent/h.png dangling.png
run_on 2 1 p.stencil --plot height=dangling.png --plot height=good.png
prints 'top = 1'
once err "cannot write 'dangling.png'"
[[ -s good.png ]] || fail "the second picture was not written"

# A limit of 32 MiB on files stands in for a full disk. The field has 35 MB.
echo precious >folder/out.nc
(
    ulimit -f 32768
    run_on 2 1 p.stencil --set n=2100 --write folder/out.nc
)
prints 'top = 1'
once err "cannot write 'folder/out.nc': File too large"
has folder/out.nc precious
[[ $(ls -A folder) == out.nc ]] || fail "a temporary file is left"
