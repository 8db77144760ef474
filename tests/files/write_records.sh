#!/usr/bin/env bash
# --output: the layout of the file, its records on any ranks, restarts, and what is refused.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump nccopy

ncgen -o in.nc <<'END'
netcdf in {
dimensions: t = 2; depth = 2; y = 2; lon = 3; ends = 2;
variables:
    float lon(lon); lon:units = "degrees_east"; lon:bounds = "lon_ends";
    float lon_ends(lon, ends);
    double depth(depth); depth:positive = "down";
    short lat(t, y, lon); lat:units = "degrees_north";
    int sphere; sphere:earth_radius = 6371000.;
    short theta(t, depth, y, lon); theta:scale_factor = 0.5; theta:units = "K"; theta:long_name = "old";
        theta:coordinates = "lat absent"; theta:grid_mapping = "sphere";
data:
    lon = 10, 20, 30; lon_ends = 5, 15, 15, 25, 25, 35; depth = 5, 50;
    lat = 0, 0, 0, 0, 0, 0, 41, 42, 43, 51, 52, 53;
    theta = _, _, _, _, _, _, _, _, _, _, _, _, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, _;
}
END
cat >p.stencil <<'END'
param dt = 30
grid 3, 2, 2
axis tracer = 2
field heat, spare
field depth[k]: i32
field q[i, j, tracer]: f32
describe heat: long_name = "potential température"
describe q, spare: units = "1"
describe time: units = "seconds since 2000-01-01 00:00:00",
    calendar = "noleap", per_step = dt
step { heat = heat + 100; depth = step_number; q = step_number + 10 * tracer }
END
job=(p.stencil --read 'heat=in.nc:theta,t=1')
chosen=heat,depth,q,every=2

# contents FILE: all but the history.
contents() {
    ncdump -n out "$1" | grep -v ':history = '
}

run 0 "${job[@]}" --steps 7 --blocks 2x2 --output one.nc:$chosen --output last.nc
ncdump -h one.nc >header
has header 'time = UNLIMITED ; // (4 currently)' 'double heat(time, k, y, lon)' 'int depth(time, k)' \
    'float q(time, tracer, y, lon)' 'heat:units = "K"' 'heat:long_name = "potential température"' \
    'q:units = "1"' 'time:calendar = "noleap"' 'lon:bounds = "lon_ends"' 'k:positive = "down"' \
    'short lat(y, lon)' 'q:coordinates = "lat"' 'heat:grid_mapping = "sphere"' ':Conventions = "CF-' \
    'run --device' "--output one.nc:$chosen" 'field q' 'step_number:cdi = "ignore"'
lacks header 'spare('
lacks header scale_factor
lacks header depth:coordinates
holds one.nc time '0 60 120 180'
holds one.nc step_number '0 2 4 6'
holds one.nc lon_ends '5 15 15 25 25 35'
holds one.nc lat '41 42 43 51 52 53'
holds one.nc depth '0 0 2 2 4 4 6 6'
holds one.nc heat "$(echo {0..10} _ {200..210} _ {400..410} _ {600..610} _)"
holds one.nc q "$(echo 0{,,,,,}{,} {2,12,4,14,6,16}{,,,,,})"
holds last.nc step_number 7
holds last.nc spare "$(echo 0{,,,,,}{,})"

# In parallel, also with a colon in the name; and compressed by the ranks.
run_on 3 0 "${job[@]}" --steps 7 --output four.nc:$chosen --output a:b.nc:$chosen \
    --output small.nc:$chosen,deflate=3
ln a:b.nc colon.nc
same <(contents one.nc) <(contents four.nc)
same <(contents one.nc) <(contents colon.nc)
same <(contents one.nc) <(contents small.nc | sed s/,deflate=3//)
ncdump -hs small.nc >header
has header 'heat:_DeflateLevel = 3' 'heat:_Shuffle = "true"'

# A restart takes back the records after its checkpoint, and goes on from there, on other ranks.
outputs=(--output "on.nc:$chosen" --output "small.nc:$chosen,deflate=3")
run_on 2 0 "${job[@]}" --steps 2 --checkpoint state "${outputs[@]}"
run 0 p.stencil --steps 11 --restart state "${outputs[@]}" --reference
run_on 3 0 p.stencil --steps 7 --restart state "${outputs[@]}"
same <(contents one.nc) <(contents on.nc)
same <(contents one.nc) <(contents small.nc | sed s/,deflate=3//)
[[ $(ncdump -h on.nc | grep -o 'from step' | wc -l) == 3 ]] || fail "the history lacks a run"

# A new file starts after the checkpoint's step, and gets its coordinates from the input again.
run 0 "${job[@]}" --steps 6 --restart state --output next.nc:$chosen --reference --checkpoint later
holds next.nc step_number '4 6'
holds next.nc lon '10 20 30'
run 0 p.stencil --steps 2 --restart state --output on.nc:$chosen --reference
run 1 p.stencil --steps 8 --restart later --output on.nc:$chosen --reference
has err "'on.nc': it ends at step 2" 'to step 6'
run 0 p.stencil --steps 8 --restart later --output on.nc:$chosen --reference --allow gaps
holds on.nc step_number '0 2 8'

# refused STATUS TEXT OUTPUT: a restart that would never end does not start.
refused() {
    run "$1" p.stencil --reference --steps 1000000000000 --restart state --output "$3"
    has err "$2"
}
nccopy -d 1 one.nc copy.nc
cp one.nc before.nc
refused 1 "it has $chosen and not heat,every=2" one.nc:heat,every=2
cp in.nc other.nc
refused 1 'not an output of this model' other.nc:$chosen
refused 1 'another program has changed' copy.nc:$chosen
refused 2 "no field 'haet'" one.nc:haet,every=2
refused 2 'every=N (or 6h, 1d, 1month)' one.nc:evry=2
refused 2 'would replace the checkpoint' state:every=2
same one.nc before.nc

# The time may be a scalar that tasks compute. Elements of a mesh are in the order of the mesh.
cat >mesh.stencil <<'END'
mesh 2
field h[cell, k], u[edge]
scalar time
step { h = cell + k / 4 + step_number; u = edge; time = time + minval(h) }
END
run_on 2 0 mesh.stencil --steps 2 --output mesh.nc:every=2 --write end.nc
holds mesh.nc time '0 3'
[[ $(values mesh.nc h) == *" 0 $(values end.nc h)" && $(values end.nc h) == '2 3 4 '* ]] ||
    fail "the mesh's record is wrong"

# A limit of 32 MiB on files stands in for a full disk. A record has 9 MB, in three chunks.
cat >large.stencil <<'END'
grid 1201, 901
field h
func pattern() = i + 1201 * j
step { h = pattern() + step_number }
report wrong = sum(h != pattern() + 2)
END
(
    ulimit -f 32768
    run_on 2 1 large.stencil --steps 1000000000000 --output large.nc:every=1 --checkpoint large
)
once err "cannot write 'large.nc': File too large"
holds large.nc step_number '0 1 2'
run 0 large.stencil --steps 0 --read h=large.nc:h,time=-1 --reference
prints 'wrong = 0'
! compgen -G '*.partial' || fail "a temporary file is left"
