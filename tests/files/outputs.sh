#!/usr/bin/env bash
# Outputs are checked before the run.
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
run 0 p.stencil --reference --write in

# refused STATUS TEXT OPTION...: a run that would never end does not start.
refused() {
    run "$1" p.stencil --reference --steps 1000000000000 "${@:3}"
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
refused 2 'would replace an input' --read height=in:height --plot height=./in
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

ln -s absent/h.png dangling.png
refused 1 "'dangling.png': its folder does not exist" --plot height=dangling.png
refused 2 "a frame of 'h.png' would replace" --plot height=h.png:every=5 --plot height=./h-00000010.png

# What is written only at the end is tried at the start.
refused 2 "the field 'height' twice" --output last.nc:height,height
echo precious >folder/out.nc
(
    ulimit -f 32768 # the field has 35 MB
    refused 1 "cannot write 'folder/out.nc': File too large" --set n=2100 --write folder/out.nc
)
has folder/out.nc precious
[[ $(ls -A folder) == out.nc ]] || fail "a temporary file is left"
