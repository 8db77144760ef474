"""Decides whether a loop may run each of its statements for all turns at once.

Two accesses to one variable, of which one writes, may meet in one element in different turns. The
earlier turn's access must then also come first in the new order: either an inner loop that stays
in order brings it first, or its statement stands first. Subscripts are compared one dimension at a
time, by their distance if that is constant and else by their ranges.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..ir import build
from ..ir.expressions import (
    Expr,
    Op,
    Ref,
    Variable,
    children,
    indices,
    integer,
    is_immutable,
    is_static,
)
from ..ir.ranges import Ranges, implied_tests
from ..ir.statements import Access, If, Loop, Order, Statement, While, accesses, declared

Distances = dict[Statement, int]  # in turns of each loop, for those where that is known


@dataclass(frozen=True)
class Dependence:
    earlier: Access
    later: Access

    def describe(self, loop: Loop) -> str:
        first, second = ("writes" if a.writes else "reads" for a in (self.earlier, self.later))
        variable, other = self.later.ref.variable, self.earlier.statement.place
        what = f"an element of '{variable.name}'" if variable.bounds else f"'{variable.name}'"
        over = f"the loop over '{loop.index.name}'" if loop.index.name else "an array operation"
        return f"this {second} {what} that an earlier turn of {over} {first}, at line {other.line}"


def pinned_turn(statement: Statement, index: Variable) -> Expr | None:
    """The one value of the index for which an IF such as `if (k == 1)` does anything."""
    if not isinstance(statement, If) or statement.otherwise:
        return None
    test = statement.condition
    if not isinstance(test, Op) or test.name != "==" or test.operands[0].type.base != "integer":
        return None
    gap = build.subtract(*test.operands)
    factor = build.factor_of(gap, index)
    value = build.linear([(Ref(index), 1), (gap, -factor)])
    return value if abs(factor) == 1 and is_static(value) else None


def shared_accesses(loop: Loop) -> dict[Variable, list[Access]]:
    """Those to the variables that the loop writes and that are not private to its turns."""
    shared = loop.written - declared(loop.body)
    found = defaultdict(list)
    for access in accesses([loop]):
        if access.ref.variable in shared:
            found[access.ref.variable].append(access)
    return found


def reversed_by_parallel(loop: Loop, uses: list[Access], outer: Ranges) -> Dependence | None:
    """A dependence between accesses to one variable that running the loop in parallel breaks."""
    return next((d for d, far in _carried(loop, uses, outer) if not _stays_first(d, far)), None)


def reads_only_old_values(read: Access, write: Access) -> bool:
    """Whether the write never comes before the read, in any element."""
    distances = _distances(write, read, Ranges())
    if distances is None:
        return True
    for loop in _common(write, read):
        if isinstance(loop, Loop | While) and (distance := distances.get(loop, 1)):
            return distance < 0
    return False


def may_meet(a: Access, b: Access, outer: Ranges) -> bool:
    return _distances(a, b, outer) is not None


def _carried(
    loop: Loop, uses: list[Access], outer: Ranges
) -> Iterator[tuple[Dependence, Distances]]:
    if _is_own_element(loop, uses):
        return
    for a, b in itertools.product(uses, repeat=2):
        distances = _distances(a, b, outer) if a.writes or b.writes else None
        if distances is not None and distances.get(loop, 1) > 0:
            yield Dependence(a, b), distances


def _is_own_element(loop: Loop, uses: list[Access]) -> bool:
    """The usual case, which saves comparing all pairs: each turn has its own subscript."""
    dimensions = zip(*(use.ref.subscripts for use in uses), strict=True)
    return any(set(subscripts) == {Ref(loop.index)} for subscripts in dimensions)


def _stays_first(dependence: Dependence, distances: Distances) -> bool:
    a, b = dependence.earlier, dependence.later
    for inner in _common(a, b)[1:]:
        is_serial = isinstance(inner, Loop) and inner.order != Order.PARALLEL
        if (is_serial or isinstance(inner, While)) and (distance := distances.get(inner, -1)):
            return distance > 0
    return a.position < b.position or (a.position == b.position and not a.writes)


def _common(a: Access, b: Access) -> list[Statement]:
    return [one for one, other in zip(a.around, b.around, strict=False) if one is other]


def _distances(a: Access, b: Access, outer: Ranges) -> Distances | None:
    """From a's turn to b's, if they touch the same element. None if they never do."""
    loops = [statement for statement in _common(a, b) if isinstance(statement, Loop)]
    own = {loop.index for loop in (*a.loops, *b.loops)}
    distances: Distances = {}
    for loop in loops:
        pins = [{pinned_turn(s, loop.index) for s in access.around} for access in (a, b)]
        if (pins[0] & pins[1]) - {None}:
            distances[loop] = 0
    for one, other in zip(a.ref.subscripts, b.ref.subscripts, strict=True):
        if not is_immutable(one) or not is_immutable(other):
            continue
        gap, moving = build.difference(one, other), indices(one) & own
        if gap is not None and not moving:
            if gap:
                return None
            continue
        driver = next((loop for loop in loops if moving == {loop.index}), None)
        if gap is not None and driver and _is_linear(one, driver.index):
            turns, rest = divmod(gap, driver.step * build.factor_of(one, driver.index))
            if rest or distances.setdefault(driver, turns) != turns:
                return None
        elif _lies_below(a, one, b, other, outer) or _lies_below(b, other, a, one, outer):
            return None
    return None if _differ_in_colour(_common(a, b), distances) else distances


def _differ_in_colour(around: list[Statement], distances: Distances) -> bool:
    """Under `if (mod(i + j, 2) == 0)`, as in red-black relaxation, neighbours never both run."""
    loops = [statement for statement in around if isinstance(statement, Loop)]
    for branch in (s for s in around if isinstance(s, If) and not (s.body and s.otherwise)):
        for test, holds in implied_tests(branch.condition, bool(branch.body)).items():
            is_equality = isinstance(test, Op) and test.name == ("==" if holds.value else "!=")
            if isinstance(test, Op) and is_equality and test.operands[0].type.base == "integer":
                colour = _same_parity(build.subtract(*test.operands))
                moving = [loop for loop in loops if loop.index in indices(colour)]
                is_known = all(
                    loop in distances and _is_linear(colour, loop.index) for loop in moving
                )
                if is_known and is_immutable(colour):
                    steps = (
                        distances[m] * m.step * build.factor_of(colour, m.index) for m in moving
                    )
                    if sum(steps) % 2:
                        return True
    return False


def _same_parity(expr: Expr) -> Expr:
    """Without the remainders by 2, which are odd when their operands are."""
    form, parts = build.split(expr), []
    for term, factor in form.terms:
        is_remainder = isinstance(term, Op) and term.name in ("mod", "modulo")
        is_halved = is_remainder and children(term)[1] == integer(2)
        parts.append((_same_parity(children(term)[0]) if is_halved else term, factor))
    return build.linear([*parts, (form.constant, 1)])


def _is_linear(subscript: Expr, index: Variable) -> bool:
    terms = [term for term, _ in build.split(subscript).terms if index in indices(term)]
    return terms == [Ref(index)]


def _lies_below(a: Access, low: Expr, b: Access, high: Expr, outer: Ranges) -> bool:
    top = Ranges(tuple(a.loops)).extreme(low, highest=True)
    bottom = Ranges(tuple(b.loops)).extreme(high, highest=False)
    own = {loop.index for loop in (*a.loops, *b.loops)}
    if (indices(top) | indices(bottom)) & own:
        return False
    facts = outer.inside(a.loops).facts + outer.inside(b.loops).facts
    usable = tuple(fact for fact in facts if not indices(fact) & own)
    return Ranges(outer.loops, usable).at_most(build.add(top, 1), bottom)
