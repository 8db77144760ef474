"""The regions of loops and of statements, in the grid's indices."""

from ..ir import build
from ..ir.expressions import (
    INTEGER,
    Const,
    Expr,
    Variable,
    is_static,
)
from ..ir.statements import (
    Assign,
    Loop,
    accesses,
)
from ..scheduling.axes import HORIZONTAL
from ..scheduling.edges import position
from .symbols import Symbols
from .syntax import Json, node


def fixed_places(symbols: Symbols, assign: Assign) -> dict[str, Expr]:
    closed = (axis for axis in "ijk" if axis not in symbols.point)
    return {axis: at for axis in closed if (at := position(assign, axis, symbols.layout.mapping))}


def slice_of(
    symbols: Symbols, name: str, low: Expr, high: Expr, stride: int, is_used: bool = False
) -> list[Json]:
    """A negative bound would count from the end, where Fortran has an empty loop.

    For the usual bounds of a loop, the wrapper rules that out, which keeps the program plain.
    """
    axis = symbols.layout.axes[name]

    def bound(subscript: Expr, is_end: bool) -> Json:
        offset = build.subtract(subscript, axis.origin)
        is_likely = not symbols.is_guarded and not (is_end and build.split(offset).constant < 0)
        if not symbols.ranges.at_most(0, offset) and offset not in symbols.assumptions:
            if is_likely and is_static(offset) and not isinstance(offset, Const) and is_used:
                symbols.assumptions[offset] = None
            else:
                offset = build.apply(INTEGER, "max", offset, build.add(0))
        return symbols.constant(offset)

    begin = None if low == axis.origin else bound(low, False)
    end = None if high == axis.top else bound(build.add(high, 1), True)
    if begin is None and end is None and stride == 1:
        return []
    return [node("slice", axis=name, begin=begin, end=end, stride=stride if stride > 1 else None)]


def columns_written(symbols: Symbols, sweep: Loop, array: Variable) -> list[Json]:
    """Other threads of the host may be working on the array's other columns."""
    writes = [a for a in accesses(sweep.body) if a.writes and a.ref.variable is array]
    region = []
    for axis in HORIZONTAL:
        spans = {(one.low, one.high) for a in writes for one in a.loops if one.axis == axis}
        if len(spans) == 1 and all(map(is_static, span := spans.pop())):
            region += slice_of(symbols, axis, *span, 1)
    return region
