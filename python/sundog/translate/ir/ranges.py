"""Proofs of inequalities between integers.

An index is eliminated by putting in the end of its loop that makes the claim hardest. What is left
must be a constant, or exceed a known fact by one. A claim that cannot be proved counts as false.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from . import build
from .build import Operand
from .expressions import LOGICAL, Const, Expr, Op, Ref, is_immutable
from .statements import Loop


@dataclass(frozen=True)
class Ranges:
    loops: tuple[Loop, ...] = ()  # outermost first
    facts: tuple[Expr, ...] = ()  # none of these is negative

    def inside(self, loops: Iterable[Loop]) -> Ranges:
        """A statement in a loop runs only if the loop has turns."""
        inner = tuple(loops)
        spans = (build.subtract(loop.high, loop.low) for loop in inner)
        return Ranges(self.loops + inner, (*self.facts, *filter(is_immutable, spans)))

    def assuming(self, condition: Expr, holds: bool) -> Ranges:
        facts = list(self.facts)
        for test, value in implied_tests(condition, holds).items():
            if isinstance(test, Op) and test.operands[0].type.base == "integer":
                facts += self._implied(test, bool(value.value)) if is_immutable(test) else []
        return Ranges(self.loops, tuple(facts))

    def _implied(self, comparison: Op, holds: bool) -> list[Expr]:
        opposite = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
        if comparison.name not in opposite:
            return []
        a, b = comparison.operands
        name = comparison.name if holds else opposite[comparison.name]
        up, down = build.subtract(a, b), build.subtract(b, a)
        if name == "!=":
            return [build.add(gap, -1) for gap in (up, down) if self.at_most(0, gap)]
        gaps = {"<": [down], "<=": [down], ">": [up], ">=": [up], "==": [up, down]}[name]
        return [build.add(gap, 0 if "=" in name else -1) for gap in gaps]

    def at_most(self, a: Operand, b: Operand) -> bool:
        """Whether a <= b."""
        return self._not_negative(build.subtract(b, a), len(self.loops))

    def extreme(self, expr: Expr, highest: bool) -> Expr:
        """A bound of the expression over all turns of the loops whose indices are its terms."""
        for loop in reversed(self.loops):
            expr = _at_end(expr, loop, highest)
        return expr

    def _not_negative(self, expr: Expr, depth: int) -> bool:
        for known in (0, *self.facts):
            gap = build.difference(expr, known)
            if gap is not None and gap >= 0:
                return True
        for term, factor in build.split(expr).terms:
            if isinstance(term, Op) and term.name in ("min", "max", "select"):
                rest = build.linear([(expr, 1), (term, -factor)])
                cases = (build.linear([(rest, 1), (case, factor)]) for case in term.operands[-2:])
                enough = any if term.name == ("max" if factor > 0 else "min") else all
                return enough(self._not_negative(case, depth) for case in cases)
        for level in reversed(range(depth)):
            if (least := _at_end(expr, self.loops[level], highest=False)) is not expr:
                return self._not_negative(least, level)
        return False


def _at_end(expr: Expr, loop: Loop, highest: bool) -> Expr:
    factor = build.factor_of(expr, loop.index)
    if not factor:
        return expr
    end = loop.high if (factor > 0) == highest else loop.low
    return build.linear([(expr, 1), (Ref(loop.index), -factor), (end, factor)])


def implied_tests(condition: Expr, holds: bool) -> dict[Expr, Const]:
    """The parts of a condition whose values follow from its own."""
    if isinstance(condition, Op) and condition.name == "not":
        return implied_tests(condition.operands[0], not holds)
    if isinstance(condition, Op) and condition.name == ("and" if holds else "or"):
        return implied_tests(condition.operands[0], holds) | implied_tests(
            condition.operands[1], holds
        )
    return {condition: Const(LOGICAL, holds)}
