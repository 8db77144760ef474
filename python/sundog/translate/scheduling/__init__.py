"""Maps loops and arrays to a grid.

`axes` proposes an axis for each dimension, and `orders` tries to run each loop in parallel or as a
sweep, which `dependences` must prove right. If a loop along i or j is not parallel, its dimension
is barred from those axes, and `search` starts again. `edges` and `alignment` then bring the
statements into the form that a stencil program needs.
"""
