#!/usr/bin/env bash
# Blocks on the cores beside blocks on a device: by a given share, by timing, and for want of memory.
# shellcheck source=tests/devices/common.sh
source "${srcdir:?}/tests/devices/common.sh"

cat >p.stencil <<'END'
param nx = 256, ny = 512
grid nx, ny
periodic i, j
field a, b
scalar total = 0
init { a = (7 * i + 11 * j * j) % 17 }
step {
    b = (a[i-1] + a[i+1, j+1] + a[j-1]) / 3 + total / 1e9
    swap a, b
    total = sum(a)
}
report last = total
END
model=(p.stencil --steps 5)
on_cpu "${model[@]}"

# ---- A given share ----

gpu=$device device=hybrid
SUNDOG_CPU_SHARE=0.25 as_on_cpu 1 "${model[@]}" --blocks 1x8
has err 'but 2 of them on'
SUNDOG_CPU_SHARE=0.75 as_on_cpu 2 "${model[@]}" --blocks 1x4
has err 'but 3 of them on'
printf 'grid 1, 1, 4\nfield f\nscalar s = 1\nstep { f = f + k + s; s = sum(f) / 8 }\nreport s = s\n' >sole.stencil
SUNDOG_CPU_SHARE=0.5 run 0 sole.stencil --steps 3
prints 's = 4.6875'
for share in half 1.5 -0.1 nan; do
    SUNDOG_CPU_SHARE=$share run 2 "${model[@]}"
    has err "SUNDOG_CPU_SHARE takes a number from 0 to 1, not '$share'"
done

# ---- By timing: the outcome depends on the machine, but the second run keeps to it ----

# The kernels are shared with the other tests, and the times are not.
mkdir -p own "${SUNDOG_CACHE:?}/kernels"
ln -s "$SUNDOG_CACHE/kernels" own
export SUNDOG_CACHE=$PWD/own
as_on_cpu 1 "${model[@]}" --blocks 1x8
grep -E 'of them on|the cores take no blocks' err | sed 's/ in [0-9.]* s.*//' >first
lacks err error
cat own/tuning/*.step >timed
as_on_cpu 1 "${model[@]}" --blocks 1x8
has err "$(cat first)"
same timed <(cat own/tuning/*.step)

# A damaged time is measured again.
times=(own/tuning/*.step)
truncate --size 3 "${times[@]}"
as_on_cpu 1 "${model[@]}" --blocks 1x8
(($(grep -l 's for a step' "${times[@]}" | wc -l) >= 2)) || fail "the times were not measured again"

# ---- Memory: the fields have 2 MiB and their halos ----

device=$gpu
export STARPU_LIMIT_OPENCL_MEM=1 STARPU_LIMIT_CUDA_MEM=1
as_on_cpu 1 "${model[@]}"
has err 'of GPU memory, so its cores take' 'of them on'
as_on_cpu 2 "${model[@]}" --blocks 1x4
has err 'so its cores take 1 of its 4 blocks'
run 1 "${model[@]}" --blocks 1x1
has err 'a block needs' 'use more blocks'
run 1 "${model[@]}" --set nx=4000000 --set ny=4000000
has err 'of memory on a node that has'
