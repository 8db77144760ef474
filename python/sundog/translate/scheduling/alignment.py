"""Shifts each loop so that its index is the point that it writes.

A statement of a stencil program writes at its own point, so `a(k + 1) = b(k)` for k from 1 becomes
`a(k) = b(k - 1)` for k from 2. A parallel loop that writes at several offsets is first distributed
into one loop for each statement. A sweep keeps writes one level ahead, for the writer to defer.
"""

from dataclasses import replace
from functools import partial

from ..ir import build
from ..ir.expressions import LOGICAL, TRUE, Expr, Ref, Variable, integer, is_static
from ..ir.ranges import Ranges
from ..ir.statements import (
    Assign,
    Block,
    Declare,
    If,
    Loop,
    Order,
    Statement,
    accesses,
    is_certain,
    rewrite_block,
)
from .axes import Mapping
from .orders import written_offsets


def align(block: Block, mapping: Mapping, ranges: Ranges = Ranges()) -> Block:
    result: list[Statement] = []
    for statement in block:
        inner = ranges
        if isinstance(statement, Loop):
            if statement.order == Order.PARALLEL and len(written_offsets(statement, mapping)) > 1:
                result += align(_Distribution(mapping, ranges).of(statement), mapping, ranges)
                continue
            if statement.order != Order.SERIAL:
                statement = _shifted(statement, _offset(statement, mapping))
            inner = ranges.inside([statement])
        result.append(statement.with_blocks(partial(align, mapping=mapping, ranges=inner)))
    return result


def _offset(loop: Loop, mapping: Mapping) -> Expr:
    if offsets := written_offsets(loop, mapping):
        return min(offsets, key=lambda one: (build.difference(one, offsets[0]) or 0) * loop.step)
    certain = filter(is_certain, accesses(loop.body))
    reads = (mapping.offset(access.ref, loop) for access in certain if not access.loops)
    found = [offset for offset in reads if offset and is_static(offset)]
    return integer(0) if integer(0) in found or not found else found[0]


def _shifted(loop: Loop, offset: Expr) -> Loop:
    last = loop.index_at(build.add(loop.turns, -1)) if loop.step < -1 else loop.last
    body = loop.body
    if offset != integer(0):
        old = build.subtract(Ref(loop.index), offset)
        body = rewrite_block(body, build.substitution({loop.index: old}))
    return replace(
        loop, first=build.add(loop.first, offset), last=build.add(last, offset), body=body
    )


class _Distribution:
    """Private variables and conditions become arrays, which outlast the loops."""

    def __init__(self, mapping: Mapping, ranges: Ranges) -> None:
        self._mapping, self._ranges = mapping, ranges
        self._result: list[Statement] = []
        self._expanded: dict[Variable, Ref] = {}

    def of(self, loop: Loop) -> Block:
        self._block(loop.body, [loop], TRUE)
        return rewrite_block(self._result, self._with_subscripts)

    def _with_subscripts(self, expr: Expr) -> Expr:
        if not isinstance(expr, Ref) or expr.variable not in self._expanded:
            return expr
        array = self._expanded[expr.variable]
        return Ref(array.variable, array.subscripts + expr.subscripts)

    def _block(self, block: Block, loops: list[Loop], guard: Expr) -> None:
        for statement in block:
            if isinstance(statement, Declare):
                self._expand(statement.variable, loops)
            elif isinstance(statement, Loop):
                self._block(statement.body, [*loops, statement], guard)
            elif isinstance(statement, If):
                mask = Ref(Variable("mask", LOGICAL))
                self._expand(mask.variable, loops)
                self._emit(
                    Assign(statement.place, mask, build.both(guard, statement.condition)), loops
                )
                self._block(statement.body, loops, mask)
                self._block(statement.otherwise, loops, build.both(guard, build.negation(mask)))
            else:
                self._emit(
                    statement if guard == TRUE else If(statement.place, guard, [statement]), loops
                )

    def _emit(self, statement: Statement, loops: list[Loop]) -> None:
        for loop in reversed(loops):
            statement = replace(loop, body=[statement])
        self._result.append(statement)

    def _expand(self, variable: Variable, loops: list[Loop]) -> None:
        extreme = self._ranges.inside(loops).extreme
        bounds = tuple((extreme(loop.low, False), extreme(loop.high, True)) for loop in loops)
        array = replace(variable.twin(), bounds=bounds + variable.bounds)
        axes = self._mapping.arrays
        axes[array] = tuple(loop.axis for loop in loops) + axes.get(variable, ())
        self._expanded[variable] = Ref(array, tuple(Ref(loop.index) for loop in loops))
        self._result.append(Declare(loops[0].place, array))
