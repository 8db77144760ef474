"""Groups the dimensions of arrays with the loops that run over them, and gives each group an axis.

Groups that meet in an array or a loop nest need different axes, so this is a colouring of a graph.
A group that gets none of i, j and k becomes an extra dimension, and its loops are written out.
"""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, field, replace

from ..errors import Place, RefusalError
from ..ir import build
from ..ir.expressions import Expr, Ref, Variable, indices, is_immutable
from ..ir.folding import integer_of
from ..ir.statements import Access, Block, Loop, Statement, accesses, with_references, written

HORIZONTAL = ("i", "j")
EXTRA = ""
_MOST_COMPONENTS = 8  # so short a dimension, beside a long one, is no axis of the grid
_MOST_ENTRIES = 1000  # of a table that does not lengthen the axis k
_VERTICAL_NAME = re.compile(r"j?k\w?|.*(lev|lay).*")

Member = Variable | tuple[Variable, int]  # a loop's index, or a dimension of an array


class ConflictError(RefusalError):
    """A loop or a dimension cannot lie along i or j.

    If it `is_spatial`, then its turns are points of a grid, too many to be written out.
    """

    def __init__(self, reason: str, place: Place, member: Member, is_spatial: bool) -> None:
        super().__init__(reason, place)
        self.member = member
        self.is_spatial = is_spatial


class OrderedSumError(ConflictError):
    """A sum of reals, whose rounding depends on the order of the turns."""


class ComponentsError(ConflictError):
    """A dimension is better taken as components, such as tracers, than as an axis of the grid."""


@dataclass
class Mapping:
    loops: dict[Variable, str] = field(default_factory=dict)
    arrays: dict[Variable, tuple[str, ...]] = field(default_factory=dict)
    edges: set[Variable] = field(default_factory=set)  # copies, which are made unconditionally
    spatial: set[Member] = field(default_factory=set)  # those along which subscripts are shifted

    def subscript(self, ref: Ref, axis: str) -> Expr | None:
        axes = self.arrays.get(ref.variable, ())
        return ref.subscripts[axes.index(axis)] if axis in axes else None

    def offset(self, ref: Ref, loop: Loop) -> Expr | None:
        """How far the access lies from the turn of a loop, along that loop's axis."""
        subscript = self.subscript(ref, loop.axis)
        return subscript and build.subtract(subscript, Ref(loop.index))


@dataclass(eq=False)
class _Group:
    members: list[Member]
    rivals: set[Member] = field(default_factory=set)  # they need another axis
    barred: ConflictError | None = None
    has_neighbours: bool = False  # a subscript is shifted along it, so it is one of space

    def dimensions(self) -> list[tuple[Variable, int]]:
        return [member for member in self.members if isinstance(member, tuple)]

    def loops(self) -> list[Variable]:
        return [member for member in self.members if isinstance(member, Variable)]

    def position(self) -> int:
        """Where it comes in the arrays of the highest rank."""
        return min((-len(array.bounds), n) for array, n in self.dimensions())[1]

    def has_at_most(self, points: int) -> bool:
        extents = (integer_of(build.extent(*array.bounds[n])) for array, n in self.dimensions())
        return all(extent is not None and extent <= points for extent in extents)


def _driver(subscript: Expr, loops: list[Loop]) -> Variable | None:
    """The loop that the subscript follows. In `a(i + s)`, a short loop over s gives shifts."""
    moving = [loop for loop in loops if build.factor_of(subscript, loop.index) == 1]
    moving.sort(key=lambda loop: loop.has_at_most(_MOST_COMPONENTS))
    return moving[0].index if moving and is_immutable(subscript) else None


class Dimensions:
    def __init__(self, body: Block) -> None:
        self._groups: dict[Member, _Group] = {}
        self._nested: set[tuple[Variable, Variable]] = set()
        self._views: dict[Variable, list[Variable]] = {}
        self._changed = written(body)
        every = [access for access in accesses(body) if access.ref.subscripts]
        for access in every:
            self._nested |= set(itertools.permutations((loop.index for loop in access.loops), 2))
        renamed: dict[Statement, dict[Expr, Expr]] = {}
        for access in sorted(every, key=lambda access: access.ref.variable not in self._changed):
            view = self._view_for(access)
            self._link(replace(access, ref=Ref(view, access.ref.subscripts)))
            if view is not access.ref.variable:
                views = renamed.setdefault(access.statement, {})
                views[access.ref] = Ref(view, access.ref.subscripts)
        self.body = with_references(body, renamed)
        for inner, outer in self._nested:
            if inner in self._groups and self._groups.get(outer) not in (None, self._groups[inner]):
                self._groups[inner].rivals.add(outer)

    def bar(self, conflict: ConflictError) -> None:
        group = self._groups[conflict.member]
        if group.barred:
            raise conflict
        group.barred = conflict

    def propose(self) -> Mapping:
        groups = list(dict.fromkeys(self._groups.values()))
        axes: dict[_Group, str] = {}
        for group in sorted(groups, key=lambda g: (not g.barred, not g.loops(), g.position())):
            rivals = self._rivals(group, groups)
            taken = {axes.get(rival) for rival in rivals}
            axes[group] = next((a for a in self._choices(group, rivals) if a not in taken), EXTRA)
            if axes[group] == EXTRA and group.barred:
                _check_components(group, group.barred, rivals)
        mapping = Mapping(spatial={m for g in groups if g.has_neighbours for m in g.members})
        for member, group in self._groups.items():
            if isinstance(member, Variable):
                mapping.loops[member] = axes[group]
            else:
                dimensions = range(len(member[0].bounds))
                mapping.arrays[member[0]] = tuple(
                    axes[self._groups[member[0], n]] for n in dimensions
                )
        return mapping

    def _rivals(self, group: _Group, groups: list[_Group]) -> list[_Group]:
        own = set(group.members)
        return [g for g in groups if g.rivals & own or not group.rivals.isdisjoint(g.members)]

    def _choices(self, group: _Group, rivals: list[_Group]) -> str:
        is_short = group.has_at_most(_MOST_COMPONENTS)
        beside_long = any(not rival.has_at_most(3 * _MOST_COMPONENTS) for rival in rivals)
        if (
            group in rivals
            or (is_short and beside_long)
            or isinstance(group.barred, ComponentsError)
        ):
            return ""
        if group.barred:
            is_table = not group.loops() and not rivals and group.has_at_most(_MOST_ENTRIES)
            return "" if is_table else "k"
        # Where the choice is free, follow the names, and keep the fastest dimension along i.
        is_named_k = any(_VERTICAL_NAME.fullmatch(index.name) for index in group.loops())
        if not group.loops() or (is_named_k and (group.position() or not rivals)):
            return "kij"
        return "ijk"

    def _group(self, member: Member) -> _Group:
        return self._groups.setdefault(member, _Group([member]))

    def _link(self, access: Access) -> None:
        array, place = access.ref.variable, access.statement.place
        members = [(array, n) for n in range(len(array.bounds))]
        for member, subscript in zip(members, access.ref.subscripts, strict=True):
            group = self._group(member)
            group.rivals |= {other for other in members if other != member}
            if index := _driver(subscript, access.loops):
                self._merge(group, self._group(index))
                group.has_neighbours |= subscript != Ref(index)
            elif not is_immutable(subscript) or indices(subscript):
                reason = f"a subscript of '{array.name}' is no loop index plus a constant"
                long = {
                    loop.index for loop in access.loops if not loop.has_at_most(_MOST_COMPONENTS)
                }
                if is_immutable(subscript) and not indices(subscript) & long:
                    continue
                group.barred = group.barred or ConflictError(
                    reason, place, member, is_immutable(subscript)
                )
                if access.writes and len(members) == 1 and not is_immutable(subscript):
                    group.rivals |= {loop.index for loop in access.loops}

    def _merge(self, group: _Group, other: _Group) -> None:
        if group is not other:
            group.members += other.members
            group.rivals |= other.rivals
            group.barred = group.barred or other.barred
            group.has_neighbours |= other.has_neighbours
            self._groups |= dict.fromkeys(other.members, group)

    def _view_for(self, access: Access) -> Variable:
        """An array that is only read may lie along two axes, as in `w(i) * w(j)`."""
        array = access.ref.variable
        if array in self._changed or not array.host:
            return array
        views = self._views.setdefault(array, [array])
        for view in views:
            drivers = [_driver(subscript, access.loops) for subscript in access.ref.subscripts]
            pairs = [((view, n), index) for n, index in enumerate(drivers) if index]
            if not any(self._clash(*pair) for pair in pairs):
                return view
        views.append(replace(array.twin(), host=array.host))
        return views[-1]

    def _clash(self, dimension: Member, index: Variable) -> bool:
        one, other = self._groups.get(dimension), self._group(index)
        if one is None or one is other:
            return False
        pairs = itertools.product(one.loops(), other.loops())
        return not one.rivals.isdisjoint(other.members) or not self._nested.isdisjoint(pairs)


def _check_components(group: _Group, conflict: ConflictError, rivals: list[_Group]) -> None:
    """Refuses to write out a loop over the points of a grid."""
    others = [rival for rival in rivals if rival.barred and rival is not group]
    is_early = bool(group.loops()) and group.position() < 2
    is_plane = is_early and any(
        other.barred and other.barred.place == conflict.place and other.position() < 2
        for other in others
    )
    is_spatial = conflict.is_spatial or is_plane or (group.has_neighbours and bool(others))
    if group.has_at_most(2 * _MOST_COMPONENTS) or not is_spatial:
        return
    also = next((other.barred for other in others if other.barred), conflict)
    cause = "" if also.place == conflict.place else f" ({also.place}: {also.reason})"
    conflict.reason += (
        f". That can be so along only one dimension of a grid, and here it is along two{cause}"
    )
    raise conflict
