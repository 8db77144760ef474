"""Declares the parameters. The wrapper sets them all, so their values here are placeholders.

Those are chosen to give a small grid in which every subscript is in range, for the check of the
program and for running it alone.
"""

from functools import reduce

from ..ir import build
from ..ir.expressions import INTEGER, Expr, Ref, Variable, integer, variables
from ..ir.ranges import Ranges
from ..ir.statements import Block, Loop, Order, accesses, statements
from .formulas import literal
from .layout import Axis
from .symbols import Symbols
from .syntax import Json, node

_FEWEST_POINTS = 16
_FEWEST_COMPONENTS = 2


def _largest_subscript(body: Block) -> int:
    largest = 0
    for access in accesses(body):
        serial = Ranges(tuple(loop for loop in access.loops if loop.order == Order.SERIAL))
        for subscript in access.ref.subscripts:
            largest = max(largest, abs(build.split(serial.extreme(subscript, True)).constant))
    return largest


class Parameters:
    def __init__(self, symbols: Symbols, body: Block) -> None:
        self._symbols = symbols
        self._defaults: dict[Variable, Expr] = {}
        layout, needed = symbols.layout, _largest_subscript(body) + 1
        self._points = integer(max(needed, _FEWEST_POINTS))
        components = integer(max(needed, _FEWEST_COMPONENTS))
        for array in layout.arrays:
            for name, bounds in zip(layout.mapping.arrays[array], array.bounds, strict=True):
                if axis := layout.axes.get(name):
                    self._suggest(bounds[0], axis.origin, integer(1))
                    self._suggest(bounds[1], axis.top, self._points)
                else:
                    self._suggest(bounds[1], components, components)
        for axis in layout.axes.values():
            self._suggest_hull(axis)
        for loop in statements(body):
            if isinstance(loop, Loop) and loop.order != Order.SERIAL:
                axis = layout.axes[loop.axis]
                self._suggest(loop.high, axis.top, axis.top)
                self._suggest(loop.low, axis.origin, axis.origin)

    def _suggest(self, bound: Expr, for_asked: Expr, for_others: Expr) -> None:
        for term, factor in build.split(bound).terms:
            if isinstance(term, Ref) and term.variable.host and factor == 1:
                value = for_asked if term.variable.host.is_bound else for_others
                if term.variable not in self._needs(value):
                    self._defaults.setdefault(term.variable, value)

    def _suggest_hull(self, axis: Axis) -> None:
        def hull(name: str, bounds: list[Expr], otherwise: Expr) -> Expr:
            known = [b for b in bounds if not any(v.host and v.host.is_bound for v in variables(b))]
            if len(known) < len(bounds) or not known:
                known = [otherwise, *(bound for bound in known if name == "min")]
            return reduce(lambda a, b: build.apply(INTEGER, name, a, b), known)

        for upper in axis.uppers:
            self._suggest(upper, axis.top, self._points)
        for lower in axis.lowers:
            self._suggest(lower, axis.origin, integer(1))
        if axis.asked_origin:
            self._defaults[axis.asked_origin] = hull("min", axis.lowers, integer(1))
        if axis.asked_size:
            typical = build.add(axis.origin, self._points, -1) if axis.uppers else axis.origin
            self._defaults[axis.asked_size] = build.extent(
                axis.origin, hull("max", axis.uppers, typical)
            )

    def _needs(self, value: Expr) -> set[Variable]:
        direct = variables(value)
        return direct.union(
            *(self._needs(self._defaults[v]) for v in direct if v in self._defaults)
        )

    def declarations(self) -> list[Json]:
        symbols, names = self._symbols, self._symbols.names
        declared: dict[Variable, Json] = {}

        def declare(variable: Variable) -> None:
            if variable not in declared:
                is_switch = variable.type.base == "logical" and not variable.name.startswith("has_")
                default = self._defaults.get(variable, integer(0 if is_switch else 1))
                for needed in sorted(variables(default), key=repr):
                    declare(needed)
                symbols.constant(Ref(variable))
                declared[variable] = node(
                    "param", name=names[variable], value=symbols.constant(default)
                )

        for variable in sorted(symbols.parameters, key=repr):
            declare(variable)
        tables = [
            node(
                "table",
                name=names[table],
                entries=[x if table.type.base == "real" else int(x) for x in table.table or ()],
            )
            for table in symbols.tables
        ]
        constants = [node("param", name=n, value=literal(c)) for n, c in symbols.constants.items()]
        return [*constants, *tables, *declared.values()]
