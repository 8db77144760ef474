"""Copies values from fixed places along i and j, where no short shift reaches them.

A stencil program cannot read `a(n, j)` from another place along i. But it can assign that column to
a field without i, which is then read anywhere.
"""

from dataclasses import replace
from functools import partial

from ..ir import build
from ..ir.expressions import Expr, Ref, Variable, indices, references
from ..ir.statements import Assign, Block, Declare, Loop, Order, Statement, accesses, rewrite_block
from .axes import HORIZONTAL, Mapping

_LONGEST_SHIFT = 4


def position(statement: Statement, axis: str, mapping: Mapping) -> Expr | None:
    """Where a statement outside all loops along the axis is computed."""
    if not isinstance(statement, Assign):
        return None
    refs = [statement.target, *(ref for e in statement.expressions() for ref in references(e))]
    subscripts = (mapping.subscript(ref, axis) for ref in (refs[:1] if axis == "k" else refs))
    return next(filter(None, subscripts), None)


def copy_edges(block: Block, mapping: Mapping, closed: tuple[str, ...] = HORIZONTAL) -> Block:
    """`closed` has the horizontal axes along which no loop is running."""
    result: list[Statement] = []
    for statement in block:
        if isinstance(statement, Loop) and statement.axis in closed:
            inner = tuple(axis for axis in closed if axis != statement.axis)
            copies, statement = _before_loop(statement, mapping)
        else:
            copies, statement = _before_statement(statement, mapping, closed)
            inner = closed
        result += copy_edges(copies, mapping, closed)
        result.append(statement.with_blocks(partial(copy_edges, mapping=mapping, closed=inner)))
    return result


def _before_statement(
    statement: Statement, mapping: Mapping, closed: tuple[str, ...]
) -> tuple[Block, Statement]:
    places = {axis: position(statement, axis, mapping) for axis in closed}
    copies: list[Statement] = []

    def is_far(ref: Ref, axis: str) -> bool:
        subscript, place = mapping.subscript(ref, axis), places[axis]
        gap = build.difference(subscript, place) if subscript and place else None
        return bool(subscript) and (gap is None or abs(gap) > _LONGEST_SHIFT)

    def copied(expr: Expr) -> Expr:
        if not isinstance(expr, Ref) or not any(is_far(expr, axis) for axis in closed):
            return expr
        edge = Variable(f"{expr.variable.name}_edge", expr.type)
        mapping.edges.add(edge)
        copies.extend([Declare(statement.place, edge), Assign(statement.place, Ref(edge), expr)])
        return Ref(edge)

    changed = statement.with_expressions(lambda expr: build.rewrite(expr, copied))
    return copies, changed


def _before_loop(loop: Loop, mapping: Mapping) -> tuple[Block, Statement]:
    copies: list[Statement] = []
    edges: dict[Expr, Expr] = {}
    for read in accesses([loop]):
        subscript, array = mapping.subscript(read.ref, loop.axis), read.ref.variable
        if not subscript or loop.index in indices(subscript) or read.ref in edges:
            continue
        inner = [one for one in read.loops[1:] if one.index in indices(read.ref)]
        own = {one.index for one in inner}
        kept = [n for n, part in enumerate(read.ref.subscripts) if indices(part) & own]
        edge = Variable(f"{array.name}_edge", array.type, tuple(array.bounds[n] for n in kept))
        mapping.edges.add(edge)
        mapping.arrays[edge] = tuple(mapping.arrays[array][n] for n in kept)
        edges[read.ref] = target = Ref(edge, tuple(read.ref.subscripts[n] for n in kept))
        copy: Statement = Assign(read.statement.place, target, read.ref)
        for one in reversed(inner):
            order = Order.PARALLEL if one.order == Order.SWEEP else one.order
            copy = replace(one, body=[copy], order=order, reductions={})
        copies += [Declare(loop.place, edge), copy]
    if not edges:
        return [], loop
    return copies, rewrite_block([loop], lambda e: edges.get(e, e) if isinstance(e, Ref) else e)[0]
