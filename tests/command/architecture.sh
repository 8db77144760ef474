#!/usr/bin/env bash
# The IR, the plan and the kernel that docs/architecture.md shows are those of its program, and the
# files that it names exist.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

page=$srcdir/docs/architecture.md

# fenced TAG: the lines of the page's blocks with that tag.
fenced() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" "$page" | grep -v '^```'
}

# shown TAG FILE: each such line is in the file, unless it stands for a gap.
shown() {
    local lines
    mapfile -t lines < <(fenced "$1" | grep -vxF -e ... -e '')
    ((${#lines[@]} > 0)) || fail "the page has no block of $1"
    has "$2" "${lines[@]}"
}

fenced stencil >diffuse.stencil
sundog 0 plan diffuse.stencil --format ir
shown ir out
sundog 0 plan diffuse.stencil --ranks 2
shown plan out
SUNDOG_CACHE=$PWD/cache SUNDOG_CC=$srcdir/tests/programs/quick-cc \
    sundog 0 run diffuse.stencil --device cpu
cat cache/*/*.c >kernels
shown c kernels

while read -r path; do
    [[ -e $srcdir/$path ]] || fail "the page names $path, which does not exist"
done < <(grep -oE '\b(support|mesh|stencils|graph|halo|explain|profile|runtime|cli)/[a-z_/.]*[a-z/]' "$page")
