"""Declares local variables as lets, scalars or temps.

A private variable gets the axes of the parallel loops around its declaration.
"""

from ..ir import build
from ..ir.expressions import (
    SINGLE,
    Ref,
    Type,
    Variable,
    is_static,
)
from ..ir.statements import (
    Assign,
    Block,
    Loop,
    Order,
    accesses,
    statements,
)
from ..scheduling.dependences import pinned_turn
from . import regions, scopes
from .symbols import Symbols
from .syntax import Json, node, on, shape


def field_type(type_: Type) -> str | None:
    """None is f64, which also holds the larger integers."""
    return "f32" if type_ == SINGLE else None if type_.kind == 8 else "i32"


def can_be_let(symbols: Symbols, variable: Variable, scope: Block) -> bool:
    uses = [statement for statement in scope if statement.mentions(variable)]
    writes = [statement for statement in uses if variable in statement.written]
    if variable.bounds or not uses or variable in uses[0].read:
        return False
    return all(isinstance(s, Assign) and not regions.fixed_places(symbols, s) for s in writes)


def declare(symbols: Symbols, variable: Variable, scope: Block) -> list[Json]:
    name = symbols.names[variable]
    private = [loop.axis for loop in symbols.loops if loop.order == Order.PARALLEL]
    if not (private or variable.bounds or _needs_field(symbols, variable, scope)):
        return [node("scalar", name=name, value=0)]
    symbols.add_field(variable, private)
    first = next((statement for statement in scope if statement.mentions(variable)), None)
    is_set = first and scopes.sets(first, variable)
    is_placed = any(
        isinstance(s, Assign) and regions.fixed_places(symbols, s)
        for s in statements([first] if first else [])
    )
    if levels := _own_levels(symbols, variable, scope):
        return [*temp(symbols, variable, None), on(levels, [node("assign", target=name, value=0)])]
    return temp(symbols, variable, None if is_set and not is_placed else 0)


def _own_levels(symbols: Symbols, array: Variable, scope: Block) -> list[Json]:
    """A kernel that also filled the grid's last level would pass the end of shorter arrays."""
    axes = symbols.layout.mapping.arrays.get(array, ())
    if "k" not in axes or symbols.loops:
        return []
    n = axes.index("k")
    uses = (
        access
        for access in accesses([s for s in scope if s.mentions(array)])
        if access.ref.variable is array
    )
    upper = array.bounds[n][1]
    for use in uses:
        level = use.ref.subscripts[n]
        shift = build.subtract(
            level, build.add(*(Ref(o.index) for o in use.loops if o.axis == "k"))
        )
        if not is_static(shift) or not symbols.ranges.inside(use.loops).at_most(level, upper):
            return []
    return regions.slice_of(symbols, "k", symbols.layout.axes["k"].origin, upper, 1)


def _needs_field(symbols: Symbols, variable: Variable, scope: Block) -> bool:
    """A scalar cannot be assigned in a sweep, or under a condition that may vary."""
    for write in (a for a in accesses(scope) if a.writes and a.ref.variable is variable):
        loops = [loop for loop in (*symbols.loops, *write.loops) if loop.order != Order.SERIAL]
        tests = (s for s in write.around if not isinstance(s, Loop))
        is_masked = any(not any(pinned_turn(s, loop.index) for loop in loops) for s in tests)
        if any(loop.order == Order.SWEEP or is_masked for loop in loops):
            return True
    return symbols.layout.is_column


def temp(symbols: Symbols, variable: Variable, value: Json) -> list[Json]:
    name = symbols.names[variable]
    fields = [shape(name, symbols.axes_of(variable))]
    declaration = node("temp", fields=fields, type=field_type(variable.type))
    if value is None:
        return [declaration]
    if any(loop.order == Order.SWEEP for loop in symbols.loops):
        return [declaration, node("assign", target=name, value=value)]
    return [declaration | {"value": value}]


def boundary(symbols: Symbols, variable: Variable) -> list[Json]:
    sides = sorted(symbols.boundaries.get(variable, ()))
    return (
        [node("boundary", fields=[symbols.names[variable]], rule=0, sides=sides)] if sides else []
    )
