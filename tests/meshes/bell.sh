#!/usr/bin/env bash
# The cosine bell keeps its mass, and its error falls as the mesh is refined.
# shellcheck source=tests/command/common.sh
source "${srcdir:?}/tests/command/common.sh"

# A quarter of a turn, after which a bell that went the wrong way would be far from the right one.
limit=0.5
for refinement in 3 4 5; do
    run 0 "$srcdir/examples/cosine_bell.stencil" --mesh icosahedron:$refinement \
        --steps $((5 << refinement))
    near turns_made 0.25 1e-15
    below mass_change 1e-15
    below error "$limit"
    limit=$(awk '$1 == "error" { print $3 / 2.5 }' out)
done
