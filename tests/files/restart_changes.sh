#!/usr/bin/env bash
# A restart with --change; and that a restart continues only the outputs of its own run.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncgen ncdump

cat >p.stencil <<'END'
param dt = 6, half = dt / 2, nx = 2, start = 0, dx = 1, other = 1
grid nx, 2
field age, area, wind, total
scalar rate = 1
points spot = (0, 0)
describe time: units = "hours since 2001-01-01", per_step = dt
init { age = start; area = dx * dx }
step { age = age + 2 * half * rate * area * other; total = total + wind; at spot { record age } }
report age = maxval(age)
report total = maxval(total)
END

# winds FILE TIMES VALUES
winds() {
    ncgen -o "$1" <<END
netcdf in {
dimensions: time = UNLIMITED; y = 2; x = 2;
variables: int time(time); time:units = "hours since 2001-01-01"; int w(time, y, x);
data: time = $2; w = $(sed -E 's/[0-9]+/&, &, &, &/g' <<<"$3");
}
END
}
winds a.nc '0, 24, 48' '0, 24, 48'
winds b.nc '0, 24, 48' '0, 25, 48'
winds next.nc '24, 48' '24, 0'

# job STATUS OPTION...
job() {
    run "$1" p.stencil --reference "${@:2}"
}

# The time, the forcing and the files go on through two changes.
files=(--read 'wind=a.nc:w,by=date,linear' --output 'o.nc:age,every=2' --record spot=s.csv)
job 0 "${files[@]}" --steps 4 --checkpoint first
job 0 "${files[@]}" --until 36 --restart first --checkpoint second --change dt=3
prints 'age = 36' 'total = 150'
job 1 "${files[@]}" --until 42 --restart second
has err 'parameter dt: 3 in the checkpoint' --change
job 0 "${files[@]}" --until 42 --restart second --change dt=3 --change rate=2
prints 'age = 48' 'total = 225'
holds o.nc time '0 12 24 30 36 42'
has s.csv 10,42,
expect 0 ncdump -h o.nc
has out 'dt from 6 to 3' 'rate from 1 to 2'

# A second try from the first checkpoint cuts off the first try, whose checkpoint then has no output.
job 0 "${files[@]}" --until 40 --restart first --change dt=2
holds o.nc time '0 12 24 28 32 36 40'
job 1 "${files[@]:0:4}" --until 42 --restart second --set dt=3
has err "cannot continue 'o.nc'" 'other inputs, forcing or changes'

# refused STATUS TEXT OPTION...
refused() {
    job "$1" --steps 5 --restart plain "${@:3}"
    has err "$2"
}
job 0 --steps 4 --checkpoint plain
refused 1 'parameter other: 1 in the checkpoint' --change dt=3 --set other=2
refused 1 'changes the grid' --change nx=3
refused 1 "'area' got its value before the first step" --change dx=2
refused 1 'would have no effect' --change start=5
refused 2 "cannot set 'td'" --change td=3
job 0 --steps 5 --restart plain --change dx=2 --allow old-init
job 2 --change dt=3
has err 'needs --restart'

# Runs that differ only in a later record of their forcing, or in a scalar.
job 0 --read wind=a.nc:w,by=date --steps 4 --checkpoint ours --output ours.nc:total,every=1
for theirs in '--read wind=b.nc:w,by=date' '--read wind=a.nc:w,by=date --set rate=2' ''; do
    read -ra options <<<"$theirs"
    job 0 "${options[@]}" --steps 8 --output theirs.nc:total,every=1
    cp theirs.nc kept.nc
    job 1 --read wind=a.nc:w,by=date --steps 6 --restart ours --output theirs.nc:total,every=1
    has err "cannot continue 'theirs.nc'"
    same theirs.nc kept.nc
done

# The next file continues the run's own output. Two runs that part there are told apart too.
cp ours.nc theirs.nc
job 0 --read wind=next.nc:w,by=date --steps 9 --restart ours --checkpoint later --output ours.nc:total,every=1
job 0 --read wind=a.nc:w,by=date --steps 10 --restart ours --output theirs.nc:total,every=1
job 1 --read wind=next.nc:w,by=date --steps 10 --restart later --output theirs.nc:total,every=1
has err 'other inputs, forcing or changes'
job 0 --read wind=next.nc:w,by=date --steps 10 --restart later --output ours.nc:total,every=1
prints 'age = 60' 'total = 96'
