#!/usr/bin/env bash
# A restart has the inputs, the forcing, the time and the coordinates of its checkpoint, or is
# refused. No checkpoint is replaced by an earlier one.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump ncgen

old=$srcdir/tests/data/forced-1
cp "$old"/*.stencil .
ncgen -o inputs.nc "$old/inputs.cdl"
cp inputs.nc moved.nc
depth=(--read depth=inputs.nc:depth)
wind=(--read 'wind=inputs.nc:u,every=2')
mesh=(mesh.stencil --mesh icosahedron:0 --read 'wind=inputs.nc:w,every=2')

# The checkpoints of the first release go on to the values of its unbroken runs.
run 0 grid.stencil --reference --steps 8 --restart "$old/grid.nc" "${depth[@]}" "${wind[@]}"
prints 'total = 270'
sed 's/lat = -30, 30/lat = 30, -30/' "$old/inputs.cdl" | ncgen -o turned.nc
run 1 grid.stencil --reference --steps 8 --restart "$old/grid.nc" "${depth[@]}" --read wind=turned.nc:u,every=2
has err as_stored
run 0 grid.stencil --reference --steps 8 --restart "$old/grid.nc" "${depth[@]}" --read wind=turned.nc:u,every=2,as_stored
prints 'total = 270'
run 0 "${mesh[@]}" --reference --steps 5 --restart "$old/mesh.nc" --checkpoint mesh.nc
run_on 3 0 "${mesh[@]}" --steps 8 --restart mesh.nc
prints 'total = 350.30291748046875'

run_on 2 0 grid.stencil --steps 3 "${depth[@]}" "${wind[@]}" --checkpoint state

# again STATUS OPTION...
again() {
    run "$1" grid.stencil --reference --steps 8 --restart state "${@:2}"
}
# refused TEXT OPTION...
refused() {
    again 1 "${@:2}"
    has err "$1"
    lacks err 'going on'
}

# Files may move or be gone, and other words may name the same records.
again 0 --read depth=moved.nc:depth --read wind=moved.nc:u,time=1,after=2,every=2
prints 'total = 270'
again 0 --read depth=gone.nc:depth --read wind=moved.nc:u,time=2,after=4,every=2
prints 'total = 270'

refused "'wind' was forced by --read 'wind=inputs.nc:u,every=2', and now has no forcing"
refused 'has other values' --read wind=inputs.nc:v,every=2
refused 'at other steps' --read wind=inputs.nc:u,every=3 --allow other-dates
refused 'starts too late' --read wind=inputs.nc:u,time=3,every=2,after=6
refused "'depth' was not forced" "${wind[@]}" --read depth=inputs.nc:u,every=2
refused 'started from other values' "${wind[@]}" --read depth=inputs.nc:height
refused 'did not read it' "${wind[@]}" --read total=inputs.nc:height
again 0 --allow new-inputs
prints 'total = 65.25'

# A new output has the coordinates of inputs that are no longer read.
again 0 --steps 4 --output second.nc:total
holds second.nc lat '-30 30'

# No record is due in step 4. Its checkpoint still knows of the forcing.
again 0 --steps 4 --checkpoint later
run 1 grid.stencil --reference --steps 5 --restart later
has err 'now has no forcing' 'after=4'

refused 'per_step = 6' "${wind[@]}" --set dt=3 --allow other-dates
for change in 's/2001/2002/' 's/per_step/calendar = "noleap", &/'; do
    sed "$change" grid.stencil >other.stencil
    run 1 other.stencil --reference --steps 4 --restart state
    has err 'time would jump'
done
run 0 other.stencil --reference --steps 4 --restart state --allow new-time
sed 's/2001-01-01"/2001-1-1 00:00", calendar = "gregorian", long_name = "t"/' grid.stencil >other.stencil
run 0 other.stencil --reference --steps 4 --restart state

# A job that forgets --restart, or goes back, is refused before its first step.
cp later good
run 1 grid.stencil --reference --steps 9 --checkpoint later --checkpoint-every 3
has err "'later' is a checkpoint of step 4, which one of step 3 would replace"
again 1 --steps 3 --checkpoint later
same good later
again 0 --steps 3 --checkpoint later --allow overwrite

printf 'grid 2, 2\nfield t, total\ninit { t = t - 8 }\nstep { total = total + t }\n' >converts.stencil
run 1 converts.stencil --reference --read t=inputs.nc:u,every=2
has err 'converts.stencil:3:8: error:' "assigns 't'"
run 0 converts.stencil --reference --read t=inputs.nc:u,every=2 --allow forced-init
