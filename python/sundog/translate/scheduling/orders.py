"""Chooses how each loop runs, given the axes.

A loop along i or j must be parallel. One along k is parallel if it can be, else a sweep, else
written out level by level. Each order is tried with the loops inside it already chosen.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace

from ..errors import Place
from ..ir import build
from ..ir.expressions import Expr, Ref, Variable, indices, is_immutable
from ..ir.ranges import Ranges
from ..ir.statements import (
    Access,
    Assign,
    Block,
    Loop,
    Order,
    Statement,
    While,
    accesses,
    declared,
    statements,
)
from . import dependences, masks
from .axes import EXTRA, HORIZONTAL, ComponentsError, ConflictError, Mapping, OrderedSumError
from .dependences import Dependence
from .reductions import reduction_of

_MOST_EDGE_TURNS = 4  # a loop along i or j with so few turns may be written out


@dataclass(frozen=True)
class _Around:
    mapping: Mapping
    exact_sums: bool
    ranges: Ranges = field(default_factory=Ranges)

    def running(self) -> list[Loop]:
        return [loop for loop in self.ranges.loops if loop.order != Order.SERIAL]

    def is_constant(self, expr: Expr, inner: list[Loop] | None = None) -> bool:
        """Whether it is one when the serial loops are written out."""
        loops = (*self.ranges.loops, *(inner or ()))
        moving = {loop.index for loop in loops if loop.order != Order.SERIAL}
        return is_immutable(expr) and not indices(expr) & moving


def choose_orders(body: Block, mapping: Mapping, exact_sums: bool) -> Block:
    return _block(body, _Around(mapping, exact_sums))


def _block(block: Block, around: _Around) -> Block:
    return [_statement(statement, around) for statement in block]


def _statement(statement: Statement, around: _Around) -> Statement:
    open_axes = [loop.axis for loop in around.running()]
    if isinstance(statement, Assign):
        for n, axis in enumerate(around.mapping.arrays.get(statement.target.variable, ())):
            is_free = axis not in (*HORIZONTAL, *open_axes)
            if is_free and not around.is_constant(statement.target.subscripts[n]):
                return _statement(masks.over_all_places(statement, n, around.mapping), around)
    if not isinstance(statement, Loop):
        return statement.with_blocks(lambda block: _block(block, around))
    loop = masks.with_constant_bounds(statement, around.is_constant, around.ranges)
    axis = around.mapping.loops.get(loop.index, EXTRA)
    if axis != EXTRA and axis not in open_axes:
        for order in (Order.PARALLEL, Order.SWEEP) if axis == "k" else (Order.PARALLEL,):
            candidate = _ordered(replace(loop, order=order, axis=axis), around)
            try:
                return (_parallel if order == Order.PARALLEL else _sweep)(candidate, around)
            except ComponentsError:
                raise
            except ConflictError:
                if axis != "k" and not loop.has_at_most(_MOST_EDGE_TURNS):
                    raise
    return _ordered(loop, around)


def _ordered(loop: Loop, around: _Around) -> Loop:
    return replace(
        loop, body=_block(loop.body, replace(around, ranges=around.ranges.inside([loop])))
    )


def _conflict(loop: Loop, reason: str, place: Place, is_spatial: bool = True) -> ConflictError:
    return ConflictError(reason, place, loop.index, is_spatial)


def _parallel(loop: Loop, around: _Around) -> Loop:
    reductions = {}
    for variable, uses in dependences.shared_accesses(loop).items():
        if broken := dependences.reversed_by_parallel(loop, uses, around.ranges):
            reductions[variable] = _as_reduction(loop, uses, broken, around)
    loop = replace(loop, reductions=reductions)
    _check_subscripts(loop, around)
    if len(written_offsets(loop, around.mapping)) > 1 and not _can_distribute(loop):
        raise _conflict(loop, "this loop writes at several offsets from its index", loop.place)
    return loop


def _as_reduction(loop: Loop, uses: list[Access], broken: Dependence, around: _Around) -> str:
    """Only a reduction can be parallel in spite of a dependence."""
    target, place = broken.later.ref, broken.later.statement.place
    variable, family = target.variable, reduction_of(uses)
    is_recurrence = broken.earlier.ref != target and loop.index in indices(target)
    is_private = any(variable in declared(outer.body) for outer in around.running())
    is_spatial = is_recurrence or not (variable.bounds or is_private)
    if family == "+" and variable.type.base == "real" and not around.exact_sums:
        reason = "this sum rounds in the order of its loops, unless --exact-sums frees it"
        raise OrderedSumError(reason, place, loop.index, is_spatial)
    is_fixed = loop.index not in indices(target) and all(map(is_immutable, target.subscripts))
    is_sweep = loop.axis == "k" and not any(variable in one.reductions for one in uses[0].loops)
    if not family or not is_fixed or is_sweep:
        raise _conflict(loop, broken.describe(loop), place, is_spatial)
    return family


def written_offsets(loop: Loop, mapping: Mapping) -> list[Expr]:
    targets = (s.target for s in statements(loop.body) if isinstance(s, Assign))
    return list(dict.fromkeys(filter(None, (mapping.offset(ref, loop) for ref in targets))))


def _can_distribute(loop: Loop) -> bool:
    inner = [s for s in statements([loop]) if isinstance(s, Loop | While)]
    if not all(
        isinstance(s, Loop) and s.order == Order.PARALLEL and not s.reductions for s in inner
    ):
        return False
    loops = [statement for statement in inner if isinstance(statement, Loop)]
    return not any(
        dependences.pinned_turn(s, one.index) for one in loops for s in statements([loop])
    )


def _check_subscripts(loop: Loop, around: _Around) -> None:
    """Along i and j, and for a write along k, a subscript must be a shift or an edge."""
    private = declared(loop.body)
    every = accesses([loop])
    for access in every:
        array = access.ref.variable
        for axis, subscript in zip(
            around.mapping.arrays.get(array, ()), access.ref.subscripts, strict=False
        ):
            if axis == loop.axis:
                offset = build.subtract(subscript, Ref(loop.index))
                inner = {one.index for one in access.loops}
                is_shift = around.is_constant(offset, access.loops)
                is_fine = array not in private and (
                    (is_shift and not (access.writes and indices(offset) & inner))
                    or (not access.writes and (axis == "k" or _is_edge(access, every, around)))
                )
            else:
                is_fine = axis not in HORIZONTAL or loop.index not in indices(subscript)
            if not is_fine:
                reason = f"a subscript of '{array.name}' is no loop index plus a constant"
                raise _conflict(loop, reason, access.statement.place)


def _is_edge(read: Access, every: list[Access], around: _Around) -> bool:
    """Whether a read at a fixed place along the loop's axis can be made before the loop."""
    loop = read.loops[0]
    subscript = around.mapping.subscript(read.ref, loop.axis)
    if not subscript or not all(map(is_immutable, read.ref.subscripts)):
        return False
    if indices(subscript) & {inner.index for inner in read.loops} or loop.index in indices(
        read.ref
    ):
        return False
    writes = (a for a in every if a.writes and a.ref.variable is read.ref.variable)
    return around.is_constant(subscript) and not any(
        dependences.may_meet(write, read, around.ranges) for write in writes
    )


def _sweep(loop: Loop, around: _Around) -> Loop:
    """A sweep keeps Fortran's order along k, so only the language's limits can stand against it."""
    _check_subscripts(loop, around)
    inner = list(statements(loop.body))
    offsets = written_offsets(loop, around.mapping)
    gaps = [build.difference(offset, offsets[0]) for offset in offsets]
    is_close = len(offsets) < 2 or (len(gaps) == 2 and gaps[1] in (-1, 1) and abs(loop.step) == 1)
    if (
        not is_close
        or any(isinstance(s, While) or (isinstance(s, Loop) and s.reductions) for s in inner)
        or not _stays_in_columns(loop, around)
        or not all(_is_level_known(a, loop, around, len(offsets)) for a in accesses([loop]))
    ):
        raise _conflict(loop, "this loop is not a sweep of single columns", loop.place)
    return loop


def _is_level_known(access: Access, loop: Loop, around: _Around, offsets: int) -> bool:
    """A sweep cannot read what it writes at a computed place."""
    level = around.mapping.subscript(access.ref, "k")
    if not level or access.ref.variable not in loop.written:
        return True
    is_shift = around.is_constant(build.subtract(level, Ref(loop.index)), access.loops)
    if offsets > 1:
        return is_shift and build.difference(level, Ref(loop.index)) is not None
    return is_shift or around.is_constant(level, access.loops)


def _stays_in_columns(loop: Loop, around: _Around) -> bool:
    """All that the sweep writes must be accessed at one offset along i and along j."""
    places: dict[Variable, set[Expr]] = defaultdict(set)
    for access in accesses([loop]):
        array, running = access.ref.variable, (*around.running(), *access.loops)
        for n, axis in enumerate(around.mapping.arrays.get(array, ())):
            subscript = access.ref.subscripts[n]
            index = next((one.index for one in running if one.axis == axis), None)
            if axis in HORIZONTAL and (index is None or build.factor_of(subscript, index) != 1):
                is_late = "k" in around.mapping.arrays[array][1:n]
                if is_late and (array, n) not in around.mapping.spatial:
                    reason = f"a sweep reads '{array.name}' at a fixed subscript"
                    raise ComponentsError(
                        reason, access.statement.place, (array, n), is_spatial=False
                    )
                return False
            if axis in HORIZONTAL and index and array in loop.written:
                places[index].add(subscript)
    return all(len(subscripts) == 1 for subscripts in places.values())
