#!/usr/bin/env bash
# A stored field of more than 2^31 points, which takes 8.6 GB.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

free=$(awk '$1 == "MemAvailable:" { print int($2 / 1e6) }' /proc/meminfo)
if [[ -r /sys/fs/cgroup/memory.max && $(</sys/fs/cgroup/memory.max) != max ]]; then
    limit=$(($(</sys/fs/cgroup/memory.max) / 10 ** 9))
    free=$((limit < free ? limit : free))
fi
((free >= 16)) || skip "it needs 16 GB of free memory, and there are $free"

cat >p.stencil <<'END'
grid 2048, 2048, 513
field a: i32
step { a = i + 2048 * j + k }
report first = sum(a) on k[0]
report last = sum(a) on k[-1]
report corner = a on i[-1], j[-1], k[-1]
END
run 0 p.stencil --blocks 1x1
plane=$((2048 * 2048))
prints "first = $((plane * (plane - 1) / 2))" "last = $((plane * (plane - 1) / 2 + 512 * plane))" \
    "corner = $((plane - 1 + 512))"
