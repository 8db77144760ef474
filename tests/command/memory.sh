#!/usr/bin/env bash
# Too little memory gives a message, and never an abort or a kill; and `plan` says how much is enough.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

export SUNDOG_CC=$srcdir/tests/programs/quick-cc
ulimit -c 0

cat >p.stencil <<'END'
param n = 128
grid n, n
periodic i, j
field h
init { h = i }
step { h = h[i-1] + h[i+1] + h[j-1] + h[j+1] - 3 * h }
report total = sum(h)
END
model=(p.stencil --blocks 16x16)
mesh=("$srcdir/examples/mesh_diffusion.stencil" --mesh icosahedron:9)

# The kernel compiler is a child that has ended by then, so the run itself notes its peak.
cat >peak.c <<'END'
#include <stdio.h>
#include <sys/resource.h>
__attribute__((destructor)) static void note_peak(void)
{
    struct rusage usage;
    FILE *file = fopen("peak", "w");
    getrusage(RUSAGE_SELF, &usage);
    fprintf(file, "%ld\n", 1024 * usage.ru_maxrss);
    fclose(file);
}
END
expect 0 "$SUNDOG_CC" -shared -fPIC -o peak.so peak.c
sundog 0 run --device cpu "${model[@]}" --steps 0
expect 0 env LD_PRELOAD="$PWD/peak.so" "$SUNDOG" run --device cpu "${model[@]}" --steps 20
sundog 0 plan "${model[@]}" --format json
planned=$(sed -nE 's/.*"rank_bytes": ([0-9]+).*/\1/p' out)
(($(<peak) <= planned && planned <= 3 * $(<peak))) || fail "planned $planned bytes, and took $(<peak)"

# ---- A limit on addresses, from just above what loading the command takes ----

# limited MB ARGUMENT...: gives the status.
limited() {
    (ulimit -v $(($1 * 1000)) && exec timeout 120 "$SUNDOG" "${@:2}" >out 2>err)
}

least=20
until limited $least --version 2>/dev/null; do
    (((least += 10) < 4000)) || skip "the command does not start under ulimit -v"
done
((least += 10))

refusals=0
for ((mb = least; ; mb += 10 + (mb - least) / 8)); do
    limited $mb run --device cpu "${model[@]}" --output o.nc:h && break
    (($? == 1)) || fail "the run did not end properly within $mb MB"
    has err 'sundog: error:' memory
    ((++refusals < 40)) || fail "the run never starts"
done
((refusals > 0)) || fail "the limit had no effect"

limited $((least + 50)) plan "${mesh[@]}" || (($? == 1)) || fail "planning did not end properly"
has err 'out of memory' 'ulimit -v'

# ---- A control group's limit, which Linux enforces by killing: here its files are imitated ----

unshare --map-root-user --mount true 2>/dev/null || skip "the rest needs a mount namespace"
mkdir -p group/memory
echo 30000000 | tee group/memory.max >group/memory/memory.limit_in_bytes
echo 0 | tee group/memory.current >group/memory/memory.usage_in_bytes
in_group=(unshare --map-root-user --mount sh -c 'mount --bind group /sys/fs/cgroup && exec "$@"' -)

expect 1 "${in_group[@]}" "$SUNDOG" run --device cpu "${model[@]}"
has err 'of memory on a node that has 30.0 MB free' 'use fewer blocks'
expect 1 "${in_group[@]}" "$SUNDOG" plan "${mesh[@]}"
has err 'out of memory' 'give the job more memory'
