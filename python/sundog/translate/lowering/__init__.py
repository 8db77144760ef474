"""From syntax trees to scalar loops.

Lowering walks the statements of a part in order. It inlines every call, writes array syntax as
loops, follows pointers to their targets, and turns jumps into conditions. Expressions hold calls,
and calls hold statements, so these modules import each other.
"""
