"""Boolean formulas as reduced, ordered binary decision diagrams (BDDs).

A formula is a number, and equivalent formulas are the same number. So a formula can never hold if
it is NEVER, however it was put together. Its atoms are conditions of the program.
"""

from collections.abc import Callable, Hashable
from functools import cache

from . import build
from .expressions import FALSE, TRUE, Expr

Formula = int
NEVER, ALWAYS = 0, 1


class Logic:
    def __init__(self) -> None:
        self._atoms: list[Expr] = []
        self._atom_numbers: dict[tuple[Expr, Hashable], int] = {}
        # An atom, and the formulas if it fails and if it holds. Later atoms lie nearer the root.
        self._nodes = [(-1, NEVER, NEVER), (-1, ALWAYS, ALWAYS)]
        self._node_numbers: dict[tuple[int, Formula, Formula], Formula] = {}
        self.choice = cache(self._choice)

    def atom(self, condition: Expr, version: Hashable = ()) -> Formula:
        """The version tells apart the values that one condition has at different times."""
        number = self._atom_numbers.setdefault((condition, version), len(self._atoms))
        if number == len(self._atoms):
            self._atoms.append(condition)
        return self._node(number, NEVER, ALWAYS)

    def both(self, a: Formula, b: Formula) -> Formula:
        return self.choice(a, b, NEVER)

    def either(self, a: Formula, b: Formula) -> Formula:
        return self.choice(a, ALWAYS, b)

    def without(self, a: Formula, b: Formula) -> Formula:
        """a and not b."""
        return self.choice(b, NEVER, a)

    def quantified(
        self,
        formula: Formula,
        chosen: Callable[[Expr], bool],
        join: Callable[[Formula, Formula], Formula],
    ) -> Formula:
        """Removes the chosen atoms: `either` asks for some of their values, and `both` for all."""

        @cache
        def visit(part: Formula) -> Formula:
            if part in (NEVER, ALWAYS):
                return part
            atom, fails, holds = self._nodes[part]
            if chosen(self._atoms[atom]):
                return join(visit(fails), visit(holds))
            return self._node(atom, visit(fails), visit(holds))

        return visit(formula)

    def expression(self, formula: Formula) -> Expr:
        if formula in (NEVER, ALWAYS):
            return TRUE if formula else FALSE
        atom, fails, holds = self._nodes[formula]
        return build.select(self._atoms[atom], self.expression(holds), self.expression(fails))

    def _node(self, atom: int, fails: Formula, holds: Formula) -> Formula:
        if fails == holds:
            return fails
        node = (atom, fails, holds)
        number = self._node_numbers.setdefault(node, len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
        return number

    def _choice(self, test: Formula, then: Formula, otherwise: Formula) -> Formula:
        if test in (NEVER, ALWAYS):
            return then if test else otherwise
        operands = (test, then, otherwise)
        top = max(self._nodes[formula][0] for formula in operands)

        def given(side: int) -> Formula:
            cases = (self._nodes[f][side] if self._nodes[f][0] == top else f for f in operands)
            return self.choice(*cases)

        return self._node(top, given(1), given(2))
