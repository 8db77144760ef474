"""sundog-translate, which turns Fortran into stencil programs and the Fortran that calls them.

A package may import only those above it:

    ir/          Expressions and statements, and proofs about their integers and conditions.
    reading/     From files to fparser's trees, and from those to scopes and symbols.
    lowering/    From trees to scalar loops, with every call inlined.
    passes/      Simplifications of those loops that hold for any mapping to a grid.
    scheduling/  The mapping: an axis for each dimension, and an order for each loop.
    writing/     The program as JSON, and the Fortran that takes the original's place.

`parts` divides a routine and takes each part as far as its schedule, with `marks` and `promotion`.
`translation` has the parts written, and `command` is the command line.
"""
