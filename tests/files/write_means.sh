#!/usr/bin/env bash
# Means and extremes over time: their values, bounds and weights, and restarts in mid-interval.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump

# same_data FILE FILE: they differ at most in their global attributes.
same_data() {
    same <(ncdump -p 9,17 "$1" | sed '1d; /^\/\/ global/,/^data:/d') \
        <(ncdump -p 9,17 "$2" | sed '1d; /^\/\/ global/,/^data:/d')
}

cat >p.stencil <<'END'
grid 2, 2
field h, gaps
field n: i32
scalar count = 0
describe time: units = "hours since 2001-01-30", per_step = 6
describe h: cell_methods = "area: mean"
describe total: units = "m"
step {
    h = h + 1; n = n + 1; count = count + 1
    gaps = j == 1 || i == 1 && h % 2 == 0 ? 0 / 0 : h
}
report total = sum(h)
END
files() {
    echo --output "$1"-day.nc:h,gaps,n,count,total,every=1d,mean,min,max \
        --output "$1"-month.nc:h,every=1month,mean,single --output "$1"-now.nc:h,total,every=10h
}
read -ra whole < <(files whole)
run 0 p.stencil --steps 10 "${whole[@]}" --output all.nc:h,max
has err "'whole-day.nc' has no record from step 9 on"
holds whole-day.nc time '12 36'
holds whole-day.nc time_bnds '0 24 24 48'
holds whole-day.nc step_number '4 8'
holds whole-day.nc h '2.5 2.5 2.5 2.5 6.5 6.5 6.5 6.5'
holds whole-day.nc n '2.5 2.5 2.5 2.5 6.5 6.5 6.5 6.5'
holds whole-day.nc n_min '1 1 1 1 5 5 5 5'
holds whole-day.nc gaps '2.5 2 _ _ 6.5 6 _ _'
holds whole-day.nc gaps_max '4 3 _ _ 8 7 _ _'
holds whole-day.nc count '2.5 6.5'
holds whole-day.nc total '10 26'
holds whole-day.nc total_max '16 32'
holds whole-month.nc time_bnds '0 48'
holds whole-month.nc h '4.5 4.5 4.5 4.5'
holds whole-now.nc time '0 12 24 30 42 54 60'
holds whole-now.nc total '0 8 16 20 28 36 40'
holds all.nc h '10 10 10 10'
holds all.nc time_bnds '0 60'
expect 0 ncdump -h whole-day.nc
has out 'time:bounds = "time_bnds"' 'h:cell_methods = "area: mean time: mean"' 'int n_max' \
    'n_min:cell_methods = "time: minimum"' 'total_max:units = "m"'
expect 0 ncdump -h whole-month.nc
has out 'float h('

# Three jobs, on other ranks and engines. The second had gone on past its checkpoint.
read -ra parts < <(files parts)
run_on 2 0 p.stencil --steps 3 "${parts[@]}" --checkpoint state
run 0 p.stencil --reference --steps 6 "${parts[@]}" --restart state --checkpoint state
run 0 p.stencil --reference --steps 9 "${parts[@]}" --restart state
run 0 p.stencil --steps 10 "${parts[@]}" --restart state
for file in day month now; do
    same_data whole-$file.nc parts-$file.nc
done

# An output that is new starts at the restart, and says so. One that a job left out has a gap.
job=(p.stencil --reference --restart state)
run 0 "${job[@]}" --steps 12 --output new.nc:h,every=24h,mean
holds new.nc time_bnds '36 48 48 72'
holds new.nc h '7.5 7.5 7.5 7.5 10.5 10.5 10.5 10.5'
run 0 "${job[@]}" --steps 7 --checkpoint without
for output in parts-day.nc:h,gaps,n,count,total,every=1d,mean,min,max parts-now.nc:h,total,every=10h; do
    run 0 p.stencil --reference --steps 5 --output $output
    run 1 p.stencil --reference --steps 9 --restart without --output $output
    has err 'would lack the records' '--allow gaps'
done
run 1 "${job[@]}" --steps 9 --output parts-month.nc:h,every=1month,max,single
has err 'it has h,every=1month,mean,single and not'

# A state weighs as much as its step lasts, whether or not the host can foresee the time.
for length in 'step_number % 2 == 1 ? 6 : 18' 'maxval(h) % 2 == 0 ? 6 : 18'; do
    cat >varying.stencil <<END
grid 2, 2
field h
scalar time = 0
describe time: units = "hours since 2001-02-28", calendar = "360_day"
step { time = time + ($length); h = h + 1 }
END
    outputs=(--output 'v.nc:h,every=1d,mean,i=0,j=0' --output 'm.nc:h,every=1month,mean,i=0,j=0'
        --output 's.nc:h,every=3,mean,i=0,j=0')
    run 0 varying.stencil --steps 3 "${outputs[@]}" --checkpoint varying --allow overwrite
    run 0 varying.stencil --steps 6 "${outputs[@]}" --restart varying
    holds v.nc h '1.75 3.75 5.75'
    holds m.nc time_bnds '0 72'
    holds m.nc h 3.75
    holds s.nc time_bnds '0 30 30 72'
    holds s.nc h '2 5'
done

# So it does if a restart changes the step. Other outputs and checks do not disturb an interval.
cat >changed.stencil <<'END'
param dt = 6
grid 1, 1
field h, twice
describe time: units = "hours since 2001-01-01", per_step = dt
step { h = h + dt; twice = 2 * h }
END
job=(changed.stencil --reference --output 'c.nc:h,twice,every=1d,mean')
run 0 "${job[@]}" --steps 2 --checkpoint changed
run 0 --output other.nc:max "${job[@]}" --steps 4 --restart changed --change dt=12 --stop-at-nan
holds c.nc time_bnds '0 24'
holds c.nc twice 33

# A report may be a sum in several parts.
echo 'grid 2, 2; axis m = 3; field q[i, j, m]; step { q = q + 1 }; report r = sum(q)' >parts.stencil
run 0 parts.stencil --steps 2 --output q.nc:r,mean
prints 'r = 24'
holds q.nc r 18

# On a mesh, with a level of a field array.
cat >mesh.stencil <<'END'
mesh 3
axis m = 2
field q[cell, k, m]
step { q = q + k + 10 * m }
END
job=(mesh.stencil --mesh icosahedron:0 --output 'q.nc:q,every=4,mean,k=-1')
run 0 "${job[@]}" --reference --steps 2 --checkpoint mesh
run_on 2 0 "${job[@]}" --steps 4 --restart mesh
[[ $(values q.nc q | tr ' ' '\n' | uniq -c | xargs) == '20 5 20 30' ]] || fail "q is wrong"
run 2 mesh.stencil --mesh icosahedron:0 --output q.nc:i=0:5
has err 'describes the whole mesh'

# A region keeps its coordinates. Words such as "mean" are still free as names.
cat >region.stencil <<'END'
grid 5, 4, 3
field lon[i], t, mean[i, j]
describe lon: units = "degrees_east"
init { lon = 10 * i; t = i + 10 * j + 100 * k; mean = 7 }
step { t = t + 1000 }
report max = maxval(t)
END
run_on 2 0 region.stencil --steps 2 --output r.nc:t,mean,max,every=2,i=1:3,j=-3:-1,k=2,deflate=1 \
    --output both.nc:mean,statistic=mean,i=0,j=3: --output peak.nc:t,every=2,max,i=4,j=1:3,level=1
holds r.nc t '211 212 221 222 2211 2212 2221 2222'
holds r.nc lon '10 20'
holds r.nc j '1 2'
holds r.nc k 2
holds r.nc mean '7 7 7 7 7 7 7 7'
holds r.nc max '234 2234'
holds both.nc mean 7
holds peak.nc t '2114 2124'

# refused STATUS CHOICES TEXT
refused() {
    run "$1" region.stencil --reference --output "bad.nc:$2"
    has err "$3"
    [[ ! -e bad.nc ]] || fail "a file was made"
}
refused 2 t,i=2:9 'runs from 0 to 4'
refused 2 t,j=3:2 'is empty'
refused 2 mean,k=1 'no field with that axis'
refused 2 tt 'Its scalars and reports are max'
refused 2 t,every=1parsec 1parsec
refused 1 t,every=1d "needs the program's time to have units"

echo 'grid 2, 2; field h, time_bnds; scalar s; step { h = 1e40; s = 1e40 }' >large.stencil
for name in h s; do
    run 1 large.stencil --reference --output large.nc:$name,every=1,single
    has err "the value 1e+40 of '$name' in single precision"
    holds large.nc step_number 0
done
run 2 large.stencil --reference --output large.nc:mean
has err 'the name of the bounds'
