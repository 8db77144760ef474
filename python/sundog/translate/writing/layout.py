"""The grid, which is the hull of all arrays, and the extra dimensions.

Fortran's subscript n along an axis is the grid's index n - origin. Where the declarations do not
tell which array starts first or ends last, the wrapper works that out and passes it as a parameter.
"""

from dataclasses import dataclass, field

from ..errors import Place, RefusalError
from ..ir import build
from ..ir.expressions import (
    ASSUMED_SIZE,
    INTEGER,
    Expr,
    Host,
    Ref,
    Variable,
    integer,
    is_static,
    new_index,
    variables,
)
from ..ir.fortran import hosts_in
from ..ir.ranges import Ranges
from ..ir.statements import Block, Loop, Order, accesses, declared, is_certain
from ..scheduling.axes import EXTRA, HORIZONTAL, Mapping
from ..scheduling.search import Schedule

SIZE_NAMES = {"i": "nx", "j": "ny", "k": "nz"}
_MOST_EXTRA_DIMENSIONS = 3


@dataclass
class Axis:
    index: Variable  # counts from 0
    lowers: list[Expr] = field(default_factory=list)
    uppers: list[Expr] = field(default_factory=list)
    origin: Expr = integer(1)
    size: Expr = integer(1)
    # The parameters that the wrapper computes, if the origin or the size is one.
    asked_origin: Variable | None = None
    asked_size: Variable | None = None

    @property
    def top(self) -> Expr:
        return build.add(self.origin, self.size, -1)


class Layout:
    def __init__(self, schedule: Schedule) -> None:
        self.mapping = schedule.mapping
        self.axes = {name: Axis(new_index(name)) for name in SIZE_NAMES}
        # Each array, with the place of its first use.
        self.arrays: dict[Variable, Place] = {}
        self._names: set[str] = set()
        for access in accesses(schedule.body):
            self._names.add(access.ref.variable.name)
            if access.ref.subscripts:
                self.arrays.setdefault(access.ref.variable, access.statement.place)
        for array, place in self.arrays.items():
            self._cover_array(array, place)
        self._cover_loops(schedule.body, Ranges())
        # A routine for one column is promoted: all its variables get the axes i and j.
        self.is_column = not any(self.axes[name].uppers for name in HORIZONTAL)
        for name, axis in self.axes.items():
            self._measure(name, axis)
        self.ranges = Ranges(facts=tuple(fact for a in self.axes.values() for fact in _facts(a)))

    def _cover_array(self, array: Variable, place: Place) -> None:
        axes = self.mapping.arrays[array]
        if axes.count(EXTRA) > _MOST_EXTRA_DIMENSIONS:
            reason = f"'{array.name}' has more than three dimensions beside those of the grid"
            raise RefusalError(reason, place)
        for name, (lower, upper) in zip(axes, array.bounds, strict=True):
            if not is_static(lower) or not is_static(upper):
                raise RefusalError(f"the bounds of '{array.name}' are computed from arrays", place)
            if ASSUMED_SIZE.variable in variables(upper):
                raise RefusalError(f"the size of '{array.name}' is not known", place)
            if name != EXTRA:
                self.axes[name].lowers.append(lower)
                self.axes[name].uppers.append(upper)

    def _cover_loops(self, block: Block, ranges: Ranges) -> None:
        """A loop may pass the ends of all arrays, if it uses them only under conditions."""
        for statement in block:
            inner = ranges
            if isinstance(statement, Loop):
                inner = ranges.inside([statement])
                if statement.order != Order.SERIAL and not _is_inside(statement, self.mapping):
                    self.axes[statement.axis].lowers.append(ranges.extreme(statement.low, False))
                    self.axes[statement.axis].uppers.append(ranges.extreme(statement.high, True))
            for body in statement.blocks():
                self._cover_loops(body, inner)

    def _measure(self, name: str, axis: Axis) -> None:
        axis.lowers = _outermost(axis.lowers, -1)
        axis.uppers = _outermost(axis.uppers, 1)
        if _is_plain(axis.lowers):
            axis.origin = axis.lowers[0]
        elif axis.lowers:
            axis.asked_origin = Variable(
                f"{name}_first", INTEGER, host=Host(f"sundog_{name}_first")
            )
            axis.origin = Ref(axis.asked_origin)
        if _is_plain(axis.uppers) and not axis.asked_origin:
            axis.size = build.extent(axis.origin, axis.uppers[0])
        elif axis.uppers or (self.is_column and name in HORIZONTAL):
            size = SIZE_NAMES[name]
            axis.asked_size = Variable(
                f"{name}_size" if size in self._names else size,
                INTEGER,
                host=Host(f"sundog_{size}"),
            )
            axis.size = Ref(axis.asked_size)

    def extra_dimensions(self, array: Variable) -> list[tuple[int, Expr]]:
        """An extra dimension is known by its place among those of its array, and its size."""
        pairs = zip(self.mapping.arrays.get(array, ()), array.bounds, strict=True)
        return list(enumerate(build.extent(*bounds) for name, bounds in pairs if name == EXTRA))


def _is_inside(loop: Loop, mapping: Mapping) -> bool:
    """Whether no turn that has an effect lies beyond the arrays."""
    shared = loop.written - declared(loop.body)
    writes = (a.ref for a in accesses(loop.body) if a.writes and a.ref.variable in shared)
    if abs(loop.step) == 1 and all(mapping.offset(ref, loop) == integer(0) for ref in writes):
        return True
    certain = filter(is_certain, accesses(loop.body))
    offsets = {build.difference(mapping.offset(a.ref, loop) or Ref(loop.index), 0) for a in certain}
    known = [offset for offset in offsets if offset is not None]
    return bool(known) and min(known) <= 0 <= max(known)


def _outermost(bounds: list[Expr], direction: int) -> list[Expr]:
    """Without those that another always passes. One that may be absent passes none."""
    distinct = list(dict.fromkeys(bounds))
    sure = [bound for bound in distinct if not any(host.guards for host in hosts_in(bound))]
    return [
        bound
        for bound in distinct
        if not any((build.difference(other, bound) or 0) * direction > 0 for other in sure)
    ]


def _is_plain(bounds: list[Expr]) -> bool:
    return len(bounds) == 1 and not any(h.guards or h.is_bound for h in hosts_in(bounds[0]))


def _facts(axis: Axis) -> list[Expr]:
    return [
        build.add(axis.size, -1),
        *(build.subtract(lower, axis.origin) for lower in axis.lowers),
        *(build.subtract(axis.top, upper) for upper in axis.uppers),
    ]
