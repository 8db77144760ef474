"""Finds when a block reads a value of a variable that it has not written itself.

Such a read is *upward exposed*. The block is followed in order, with a list of the boxes of
elements that have surely been written, each under a condition. A scalar is a box with no
dimensions. The answers are conditions on the host's scalars, and err on the safe side.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..ir import build
from ..ir.expressions import (
    Const,
    Expr,
    Op,
    Ref,
    Variable,
    indices,
    is_immutable,
    is_static,
    references,
    variables,
)
from ..ir.logic import ALWAYS, NEVER, Formula, Logic
from ..ir.ranges import Ranges
from ..ir.statements import Assign, Block, Declare, If, Loop, Statement, While

Box = tuple[tuple[Expr, Expr], ...]
Boxes = dict[Box, Formula]
_MOST_BOXES = 64


@dataclass(frozen=True)
class Exposure:
    exposed: Formula  # the block may read an earlier value
    may_write: Formula
    must_write: Formula  # for a scalar


def exposure(logic: Logic, variable: Variable, block: Block, ranges: Ranges = Ranges()) -> Exposure:
    walk = _Walk(logic, variable)
    walk.block(block, ALWAYS, ranges)

    def static(formula: Formula, join: Callable[[Formula, Formula], Formula]) -> Formula:
        return logic.quantified(formula, lambda atom: not is_static(atom), join)

    return Exposure(
        static(walk.exposed, logic.either),
        static(walk.may_write, logic.either),
        static(walk.known.get((), NEVER), logic.both),
    )


class _Walk:
    def __init__(self, logic: Logic, variable: Variable) -> None:
        self.exposed = self.may_write = NEVER
        self.known: Boxes = {}
        self._logic, self._variable = logic, variable
        self._versions: dict[Variable, object] = {}
        self._copies: dict[Variable, Expr] = {}  # of bounds and subscripts, while they still agree

    def block(self, block: Block, path: Formula, ranges: Ranges) -> None:
        for statement in block:
            if isinstance(statement, Declare) and statement.variable is self._variable:
                self._add(self._variable.bounds, path)
            elif statement.mentions(self._variable):
                self._statement(statement, path, ranges)
            self._change(statement)

    def _change(self, statement: Statement) -> None:
        """Forgets what depends on the variables that it writes. Conditions become new atoms."""
        changed = statement.written
        self._versions |= dict.fromkeys(changed, object())
        if not self._variable.bounds:
            return
        self.known = {box: guard for box, guard in self.known.items() if _stays(box, changed)}
        copies = self._copies.items()
        self._copies = {c: v for c, v in copies if changed.isdisjoint({c, *variables(v)})}
        if isinstance(statement, Assign) and statement.target.variable.is_capture:
            self._copies[statement.target.variable] = self._original(statement.value)

    def _original(self, expr: Expr) -> Expr:
        return build.substitute(expr, self._copies) if self._copies else expr

    def _statement(self, statement: Statement, path: Formula, ranges: Ranges) -> None:
        for expr in statement.expressions():
            for ref in references(expr):
                if ref.variable is self._variable:
                    self._read(ref, path, ranges)
        if isinstance(statement, Assign) and statement.target.variable is self._variable:
            self.may_write = self._logic.either(self.may_write, self._possible(path))
            subscripts = map(self._original, statement.target.subscripts)
            self._add(tuple((subscript, subscript) for subscript in subscripts), path)
        elif isinstance(statement, If):
            condition, logic = statement.condition, self._logic
            test = self._formula(condition)
            self.block(statement.body, logic.both(path, test), ranges.assuming(condition, True))
            self.block(
                statement.otherwise, logic.without(path, test), ranges.assuming(condition, False)
            )
        elif isinstance(statement, Loop):
            self._loop(statement, path, ranges)
        elif isinstance(statement, While):
            before = dict(self.known)
            self._change(statement)
            self.block(statement.body, path, ranges)
            self.known = before

    def _possible(self, formula: Formula) -> Formula:
        return self._logic.quantified(formula, lambda atom: not is_static(atom), self._logic.either)

    def _formula(self, condition: Expr) -> Formula:
        logic = self._logic
        if isinstance(condition, Const):
            return ALWAYS if condition.value else NEVER
        if isinstance(condition, Op) and condition.name == "not":
            return logic.without(ALWAYS, self._formula(condition.operands[0]))
        if isinstance(condition, Op) and condition.name in ("and", "or"):
            join = logic.both if condition.name == "and" else logic.either
            return join(*map(self._formula, condition.operands))
        if is_immutable(condition):
            return logic.atom(condition)
        versions = (self._versions.get(v) for v in sorted(variables(condition), key=repr))
        return logic.atom(condition, tuple(versions))

    def _read(self, ref: Ref, path: Formula, ranges: Ranges) -> None:
        ref = Ref(ref.variable, tuple(map(self._original, ref.subscripts)))
        for box, guard in self.known.items():
            if path != NEVER and _holds(box, ref, ranges):
                path = self._logic.without(path, guard)
        self.exposed = self._logic.either(self.exposed, self._possible(path))

    def _add(self, box: Box, guard: Formula) -> None:
        old = self.known.get(box, NEVER)
        new = self._logic.either(old, guard)
        if new == old or len(self.known) > _MOST_BOXES:
            return
        self.known[box] = new
        for other, other_guard in list(self.known.items()):
            if union := _joined(box, other) or _joined(other, box):
                self._add(union, self._logic.both(new, other_guard))

    def _loop(self, loop: Loop, path: Formula, ranges: Ranges) -> None:
        self._change(loop)
        loop = replace(loop, first=self._original(loop.first), last=self._original(loop.last))
        logic, inner = self._logic, ranges.inside([loop])
        has_turns = build.compare("<=", loop.low, loop.high)
        runs = ALWAYS if ranges.at_most(loop.low, loop.high) else self._formula(has_turns)
        turn = _Walk(logic, self._variable)
        turn._versions, turn._copies = dict(self._versions), dict(self._copies)
        turn.block(loop.body, ALWAYS, inner)
        changing = loop.written | {loop.index}
        each = {
            box: logic.quantified(guard, lambda atom: bool(variables(atom) & changing), logic.both)
            for box, guard in turn.known.items()
            if _stays(box, loop.written)
        }
        before = dict(self.known)
        if self._variable.bounds:
            for box, guard in each.items():
                if earlier := _swept(box, loop, build.add(Ref(loop.index), -loop.step)):
                    self._add(earlier, logic.both(path, guard))
        self.block(loop.body, logic.both(path, runs), inner)
        self.known = before
        for box, guard in each.items():
            if swept := _swept(box, loop, loop.last):
                self._add(swept, logic.both(path, guard))
            elif not _depends(box, loop):
                self._add(box, logic.both(logic.both(path, runs), guard))


def _stays(box: Box, changed: frozenset[Variable]) -> bool:
    return all(changed.isdisjoint(variables(end)) for pair in box for end in pair)


def _holds(box: Box, ref: Ref, ranges: Ranges) -> bool:
    """A read lies within the array's bounds, whatever its subscripts are."""
    return all(
        (ranges.at_most(low, subscript) or ranges.at_most(low, lower))
        and (ranges.at_most(subscript, high) or ranges.at_most(upper, high))
        for (low, high), subscript, (lower, upper) in zip(
            box, ref.subscripts, ref.variable.bounds, strict=True
        )
    )


def _joined(a: Box, b: Box) -> Box | None:
    """If b goes on where a ends, a box within their union, even if either is empty."""
    differing = [n for n, (one, other) in enumerate(zip(a, b, strict=True)) if one != other]
    if len(differing) != 1:
        return None
    n = differing[0]
    gap = build.difference(b[n][0], a[n][1])
    if gap is None or gap > 1 or (build.difference(a[n][0], b[n][0]) or 0) > 0:
        return None
    return (*a[:n], (a[n][0], b[n][1]), *a[n + 1 :])


def _depends(box: Box, loop: Loop) -> list[int]:
    return [n for n, pair in enumerate(box) if any(loop.index in indices(end) for end in pair)]


def _swept(box: Box, loop: Loop, last: Expr) -> Box | None:
    """The elements that the turns up to `last` write, if each writes the next slice."""
    moving = _depends(box, loop)
    if len(moving) != 1 or abs(loop.step) != 1:
        return None
    n = moving[0]
    offset = build.subtract(box[n][0], Ref(loop.index))
    if box[n][0] != box[n][1] or loop.index in indices(offset):
        return None
    low, high = (build.add(end, offset) for end in (loop.first, last)[:: loop.step])
    return (*box[:n], (low, high), *box[n + 1 :])
