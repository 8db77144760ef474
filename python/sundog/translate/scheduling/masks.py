"""Turns bounds and levels that differ from column to column into conditions in a whole loop."""

from collections.abc import Callable
from dataclasses import replace

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import INTEGER, TRUE, Expr, Ref, integer, is_static, new_index
from ..ir.ranges import Ranges
from ..ir.statements import Assign, Declare, If, Loop, accesses, is_certain
from .axes import Mapping


def with_constant_bounds(loop: Loop, is_constant: Callable[[Expr], bool], outer: Ranges) -> Loop:
    if is_constant(loop.first) and is_constant(loop.last):
        return loop
    index, condition = Ref(loop.index), TRUE
    ends = []
    for bound, highest in ((loop.low, False), (loop.high, True)):
        if not is_constant(bound):
            condition = build.both(
                condition, build.compare("<=" if highest else ">=", index, bound)
            )
            widest = outer.extreme(bound, highest)
            bound = widest if is_static(widest) else _limit(loop, highest)
        ends.append(bound)
    step = loop.step
    if abs(step) > 1 and not is_constant(loop.first):
        phase = build.apply(
            INTEGER, "modulo", build.subtract(index, loop.first), integer(abs(step))
        )
        condition = build.both(condition, build.compare("==", phase, integer(0)))
        step //= abs(step)
    first, last = ends if step > 0 else ends[::-1]
    return replace(
        loop, first=first, last=last, step=step, body=[If(loop.place, condition, loop.body)]
    )


def _limit(loop: Loop, highest: bool) -> Expr:
    """No turn that does anything passes the bounds of an array that it is sure to use."""
    body = [statement for statement in loop.body if not isinstance(statement, Declare)]
    while len(body) == 1 and isinstance(body[0], If) and not body[0].otherwise:
        test = replace(body[0], body=())
        body = [s for s in body[0].body if not isinstance(s, Declare)]
        if any(access.ref.subscripts for access in accesses([test])):
            body.insert(0, test)
    for access in filter(is_certain, accesses(body)):
        for subscript, bounds in zip(
            access.ref.subscripts, access.ref.variable.bounds, strict=True
        ):
            limit = build.subtract(bounds[highest], build.subtract(subscript, Ref(loop.index)))
            if is_static(limit):
                return limit
    reason = "this loop's bounds vary within the call, and no array limits them in every turn"
    raise RefusalError(reason, loop.place)


def over_all_places(assign: Assign, dimension: int, mapping: Mapping) -> Loop:
    """An assignment at a computed level or component, as a loop that looks for that place."""
    array, place = assign.target.variable, assign.target.subscripts[dimension]
    axis = mapping.arrays[array][dimension]
    index = new_index(axis or "n")
    mapping.loops[index] = axis

    def at_index(expr: Expr) -> Expr:
        if not isinstance(expr, Ref) or not expr.subscripts:
            return expr
        pairs = zip(mapping.arrays[expr.variable], expr.subscripts, strict=True)
        return Ref(expr.variable, tuple(Ref(index) if p == (axis, place) else p[1] for p in pairs))

    moved = assign.with_expressions(lambda expr: build.rewrite(expr, at_index))
    found = If(assign.place, build.compare("==", Ref(index), place), [moved])
    return Loop(assign.place, index, *array.bounds[dimension], 1, [found])
