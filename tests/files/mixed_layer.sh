#!/usr/bin/env bash
# The example of a mixed layer: a year in three jobs from monthly files, against an unbroken run and
# against means that awk takes from every step's output.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"
need ncdump ncgen
ostia=$SUNDOG_DATA/ostia_monthly.nc
[[ -f $ostia ]] || skip "ostia_monthly.nc is not in SUNDOG_DATA"

# As `cdo splityearmon` would, for the months from December 2006 to January 2008.
read -ra times <<<"$(values "$ostia" time)"
axes="latitude = $(values "$ostia" latitude | tr ' ' ,); longitude = $(values "$ostia" longitude | tr ' ' ,);"
values "$ostia" surface_temperature | tr ' ' '\n' | split -l $((18 * 432)) -d - record
for record in $(seq -w 8 21); do
    ncgen -o "sst-$record.nc" <<END
netcdf month {
dimensions: time = UNLIMITED; latitude = 18; longitude = 432;
variables:
    double time(time); time:units = "hours since 1970-01-01";
    float latitude(latitude); latitude:units = "degrees_north";
    float longitude(longitude); longitude:units = "degrees_east";
    float surface_temperature(time, latitude, longitude); surface_temperature:units = "K";
data: time = ${times[10#$record]}; $axes surface_temperature = $(paste -sd, "record$record");
}
END
done

model=("$srcdir/examples/mixed_layer.stencil" --set dt=86400 --read "latitude=$ostia:latitude"
    --read 'air=sst-*.nc:surface_temperature,by=date,linear')
means=temperature,depth,heating,every=1month,mean
job=("${model[@]}" --checkpoint state.nc --output "monthly.nc:$means")
run 0 "${job[@]}" --until 2007-05-10
run_on 2 0 "${job[@]}" --until 2007-09-01 --restart state.nc
run 0 "${job[@]}" --until 2008-01-01 --restart state.nc --reference
near sea_points 5721 0
near mean_temperature 300.5 0.005
below mean_misfit 1
mv out jobs

# The region has the coast of Gabon.
run 0 "${model[@]}" --until 1year --output "unbroken.nc:$means" \
    --output 'coast.nc:depth,every=1month,mean,i=5:15' --output 'steps.nc:depth,every=1,i=5:15'
same out jobs
for name in time time_bnds temperature depth heating; do
    [[ $(values monthly.nc "$name") == "$(values unbroken.nc "$name")" ]] || fail "$name differs"
done
lengths='31 28 31 30 31 30 31 31 30 31 30 31'
holds monthly.nc time "$(awk '{ for (n = 1; n <= NF; n++) { print 86400 * (day + $n / 2); day += $n } }' \
    OFMT=%d <<<"$lengths" | paste -sd' ')"

{ values coast.nc depth && echo && values steps.nc depth; } | awk -v lengths="$lengths" -v points=180 '
    NF && !months { months = split(lengths, days); split($0, found); next }
    NF {
        for (month = 1; month <= months; first += days[month++])
            for (p = 1; p <= points; p++) {
                sum = 0
                for (step = first + 1; step <= first + days[month]; step++) sum += $(step * points + p)
                own = found[(month - 1) * points + p]
                if ($(points + p) == "_") { land++; wrong += own != "_" }
                else { sea++; wrong += (own / (sum / days[month]) - 1)^2 > 1e-28 }
            }
    }
    END { exit wrong || !land || !sea }' || fail "the means are not those of the steps"

rm sst-13.nc
run 1 "${model[@]}" --until 1year --output late.nc:depth,every=1month
has err "2007-04-16 in 'sst-12.nc' to 2007-06-16 in 'sst-14.nc'" 'A file seems to be missing'
[[ ! -e late.nc ]] || fail "the run started"

if command -v cdo >/dev/null; then
    expect 0 cdo -s showmon monthly.nc
    prints "$(printf ' %s' {1..12})"
fi
