"""Scalar replacement of small local arrays that are filled element by element.

Such an array often holds a property of each species, which decides branches and subscripts. The
loops over it are unrolled, so that propagation can see those values. So are the loops over the
directions of a lattice.
"""

import math
from collections import defaultdict

from ..ir import build
from ..ir.expressions import Const, Expr, Op, Ref, Variable, indices
from ..ir.folding import integer_of
from ..ir.statements import (
    Access,
    Block,
    Declare,
    Kernel,
    Loop,
    Statement,
    accesses,
    fresh_copy,
    rewrite_block,
    transform,
)

_MOST_ELEMENTS = 32


def scalarise_small_arrays(kernel: Kernel) -> None:
    uses = _small_arrays(kernel.body)
    every = (access for some in uses.values() for access in some)
    unrolled = {index for access in every for index in indices(access.ref)}
    body = _unroll(kernel.body, unrolled | _directions(kernel.body))
    elements: dict[Variable, dict[Expr, Ref]] = {array: {} for array in _small_arrays(body)}

    def element(expr: Expr) -> Expr:
        if not isinstance(expr, Ref) or expr.variable not in elements:
            return expr
        name = "_".join([expr.variable.name, *(str(integer_of(s)) for s in expr.subscripts)])
        return elements[expr.variable].setdefault(expr, Ref(Variable(name, expr.type)))

    def declare(statement: Statement) -> Block:
        if not isinstance(statement, Declare) or statement.variable not in elements:
            return [statement]
        return [Declare(statement.place, r.variable) for r in elements[statement.variable].values()]

    kernel.body = transform(rewrite_block(body, element), declare)


def _directions(block: Block) -> set[Variable]:
    """The short loops in a wrapped subscript, such as q in `modulo(i - cx(q), n)`."""
    found = set()
    for access in accesses(block):
        terms = (t for s in access.ref.subscripts for t, _ in build.split(s).terms)
        mixed = [indices(term) for term in terms if isinstance(term, Op) and len(indices(term)) > 1]
        short = {loop.index for loop in access.loops if loop.has_at_most(_MOST_ELEMENTS)}
        found |= {index for some in mixed for index in some & short}
    return found


def _small_arrays(block: Block) -> dict[Variable, list[Access]]:
    uses = defaultdict(list)
    for access in accesses(block):
        if access.ref.subscripts and not access.ref.variable.host:
            uses[access.ref.variable].append(access)
    return {array: some for array, some in uses.items() if _is_small(array, some)}


def _is_small(array: Variable, uses: list[Access]) -> bool:
    extents = [integer_of(build.extent(*pair)) or _MOST_ELEMENTS + 1 for pair in array.bounds]
    for use in uses:
        short = [Ref(loop.index) for loop in use.loops if loop.has_at_most(_MOST_ELEMENTS)]
        if not all(isinstance(s, Const) or s in short for s in use.ref.subscripts):
            return False
    is_listed = any(use.writes and not indices(use.ref) for use in uses)
    return is_listed and math.prod(extents) <= _MOST_ELEMENTS


def _unroll(block: Block, chosen: set[Variable]) -> Block:
    def rule(loop: Statement) -> Block:
        if not isinstance(loop, Loop) or loop.index not in chosen:
            return [loop]
        turns = range(integer_of(loop.turns) or 0)
        values = (build.substitution({loop.index: loop.index_at(turn)}) for turn in turns)
        return [s for value in values for s in fresh_copy(rewrite_block(loop.body, value))]

    return transform(block, rule)
