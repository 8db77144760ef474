"""Forward substitution of integers and logicals, and removal of branches that are never taken.

Afterwards, subscripts and bounds are in terms of loop indices and the host's scalars wherever that
is possible. A variable that holds one of a few such values, as an upwind index does, is replaced in
subscripts by a choice between them.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce

from ..errors import HostOnlyError, RefusalError
from ..ir import build
from ..ir.expressions import (
    FALSE,
    TRUE,
    Const,
    Expr,
    Op,
    Ref,
    Variable,
    indices,
    is_immutable,
    is_static,
    walk,
)
from ..ir.folding import COMPARISONS
from ..ir.ranges import Ranges, implied_tests
from ..ir.statements import (
    Allocate,
    Assign,
    Block,
    Declare,
    If,
    Kernel,
    Loop,
    Refused,
    Require,
    Statement,
    While,
    statements,
)

_LARGEST_VALUE = 200  # terms
_MOST_CHOICES = 4
Values = dict[Variable, tuple[Expr, ...]]


@dataclass(frozen=True)
class _Where:
    ranges: Ranges = field(default_factory=Ranges)
    facts: dict[Expr, Const] = field(default_factory=dict)  # the immutable conditions around
    is_optional: bool = False  # in a branch with no loops, which the host's scalars choose

    def assuming(self, condition: Expr, holds: bool, branch: Block) -> _Where:
        if not is_immutable(condition):
            return self
        is_small = not any(isinstance(s, Loop) for s in statements(branch))
        return _Where(
            self.ranges.assuming(condition, holds),
            self.facts | implied_tests(condition, holds),
            self.is_optional or (is_static(condition) and is_small),
        )

    def static_condition(self) -> Expr:
        facts = self.facts.items()
        tests = (c if holds.value else build.negation(c) for c, holds in facts if is_static(c))
        return reduce(build.both, tests, TRUE)


def propagate(kernel: Kernel) -> None:
    kernel.body = _Propagation(kernel).block(kernel.body, _Where())


def decided(expr: Expr, ranges: Ranges) -> Expr:
    """Folds a comparison, a minimum or a maximum of integers if their order can be proved."""
    if not isinstance(expr, Op) or expr.name not in ("<", "<=", ">", ">=", "min", "max"):
        return expr
    a, b = expr.operands
    if a.type.base != "integer" or not is_immutable(expr):
        return expr
    if expr.name in ("min", "max"):
        for low, high in ((a, b), (b, a)):
            if ranges.at_most(low, high):
                return low if expr.name == "min" else high
        return expr
    low, high = (a, b) if "<" in expr.name else (b, a)
    low = build.add(low, int("=" not in expr.name))
    if ranges.at_most(low, high):
        return TRUE
    return FALSE if ranges.at_most(build.add(high, 1), low) else expr


class _Propagation:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._values: Values = {}

    def block(self, block: Block, where: _Where) -> Block:
        return [new for statement in block for new in self._statement(statement, where)]

    def _simplified(self, expr: Expr, where: _Where) -> Expr:
        def rule(part: Expr) -> Expr:
            if isinstance(part, Ref) and part.subscripts:
                return Ref(part.variable, tuple(map(self._with_choices, part.subscripts)))
            if isinstance(part, Ref) and part.type.base != "real" and (known := self._known(part)):
                return build.rewrite(known, rule) if where.facts else known
            if isinstance(part, Op) and part.name in COMPARISONS:
                # Reals keep their names, unless knowing them decides a branch for the whole call.
                sides = tuple(self._known(side) or side for side in part.operands)
                part = build.rebuilt(part, sides) if all(map(is_static, sides)) else part
            if where.facts and part.type.base == "logical" and part in where.facts:
                return where.facts[part]
            return decided(part, where.ranges)

        return build.rewrite(expr, rule)

    def _known(self, expr: Expr) -> Expr | None:
        values = self._values.get(expr.variable, ()) if isinstance(expr, Ref) else ()
        return values[0] if len(values) == 1 else None

    def _with_choices(self, subscript: Expr) -> Expr:
        def chosen(term: Expr) -> Expr:
            choices = self._values.get(term.variable, ()) if isinstance(term, Ref) else ()
            if not any(map(indices, choices)):
                return term
            return reduce(
                lambda rest, c: build.select(build.compare("==", term, c), c, rest), choices
            )

        form = build.split(subscript)
        parts = [(chosen(term), factor) for term, factor in form.terms]
        return build.linear([*parts, (form.constant, 1)]) if parts else subscript

    def _statement(self, statement: Statement, where: _Where) -> Block:
        if isinstance(statement, Loop | While):
            return self._loop(statement, where)
        if isinstance(statement, Assign):
            return [self._assignment(statement, where)]
        statement = statement.with_expressions(lambda expr: self._simplified(expr, where))
        match statement:
            case If():
                return self._branches(statement, where)
            case Declare():
                self._values.pop(statement.variable, None)
                return [statement]
            case Allocate():
                self._allocate(statement.variable, where)
            case Require():
                self._require(statement, where)
            case Refused():
                self._refuse(statement, where)
        return []

    def _assignment(self, assign: Assign, where: _Where) -> Assign:
        target, value = assign.target, self._simplified(assign.value, where)
        if target.subscripts:
            element = self._simplified(target, where)
            assert isinstance(element, Ref)
            return Assign(assign.place, element, value)
        self._values.pop(target.variable, None)
        is_small = sum(1 for _ in walk(value)) <= _LARGEST_VALUE
        if not target.variable.host and is_small:
            if is_immutable(value):
                self._values[target.variable] = (value,)
            elif choices := self._choices_of(value):
                self._values[target.variable] = choices
        return Assign(assign.place, target, value)

    def _choices_of(self, value: Expr) -> tuple[Expr, ...]:
        """The immutable values that an integer such as `i + merge(-1, 0, u > 0)` can have."""
        if is_immutable(value):
            return (value,)
        for term, factor in build.split(value).terms:
            cases = self._values.get(term.variable, ()) if isinstance(term, Ref) else ()
            if isinstance(term, Op) and term.name == "select":
                cases = term.operands[1:]
            if cases and value.type.base == "integer":
                sums = (build.linear([(value, 1), (term, -factor), (c, factor)]) for c in cases)
                found = [self._choices_of(total) for total in sums]
                every = tuple(dict.fromkeys(choice for some in found for choice in some))
                return every if all(found) and len(every) <= _MOST_CHOICES else ()
        return ()

    def _branches(self, branch: If, where: _Where) -> Block:
        condition = branch.condition
        if isinstance(condition, Const):
            return self.block(branch.body if condition.value else branch.otherwise, where)
        before = dict(self._values)
        body = self.block(branch.body, where.assuming(condition, True, branch.body))
        then, self._values = self._values, before
        other = self.block(branch.otherwise, where.assuming(condition, False, branch.otherwise))
        for variable in branch.written:
            a, b = then.get(variable, ()), self._values.pop(variable, ())
            if variable.is_capture:
                self._values[variable] = a or b
            elif variable.type.base == "real":
                continue
            elif len(a) == len(b) == 1 and is_immutable(condition):
                self._values[variable] = (build.select(condition, a[0], b[0]),)
            elif a and b and len(every := tuple(dict.fromkeys(a + b))) <= _MOST_CHOICES:
                self._values[variable] = every
        return [If(branch.place, condition, body, other)]

    def _loop(self, loop: Loop | While, where: _Where) -> Block:
        head = loop.with_expressions(lambda expr: self._simplified(expr, where))
        if isinstance(head, Loop):
            if head.has_at_most(0):
                return []
            where = replace(where, ranges=where.ranges.inside([head]))
        for variable in loop.written:
            self._values.pop(variable, None)
        after = dict(self._values)
        if isinstance(loop, While):
            head = loop.with_expressions(lambda expr: self._simplified(expr, where))
        result = head.with_blocks(lambda body: self.block(body, where))
        self._values = after
        return [result]

    def _allocate(self, array: Variable, where: _Where) -> None:
        """An array whose bounds follow a loop gets the widest of them."""

        def widest(bound: Expr, highest: bool) -> Expr:
            return where.ranges.extreme(self._simplified(bound, where), highest)

        array.bounds = tuple((widest(a, False), widest(b, True)) for a, b in array.bounds)

    def _require(self, requirement: Require, where: _Where) -> None:
        needed = _for_all_turns(requirement.condition, where.ranges)
        condition = build.either(build.negation(where.static_condition()), needed)
        if condition == FALSE or (needed == FALSE and needed != requirement.condition):
            raise RefusalError(requirement.reason, requirement.place)
        if condition != TRUE and all(r.condition != condition for r in self._kernel.requirements):
            self._kernel.requirements.append(replace(requirement, condition=condition))

    def _refuse(self, statement: Refused, where: _Where) -> None:
        """Output or a stop that only a switch turns on is left to the original, in those calls."""
        is_deep = bool(where.ranges.loops or statement.place.caller)
        if not (isinstance(statement.refusal, HostOnlyError) and where.is_optional and is_deep):
            raise statement.refusal
        self._require(Require(statement.place, FALSE, statement.refusal.reason, True), where)


def _for_all_turns(condition: Expr, ranges: Ranges) -> Expr:
    """A static condition that implies this one."""
    if is_static(condition):
        return condition
    if isinstance(condition, Op) and condition.name == "and":
        return build.both(*(_for_all_turns(part, ranges) for part in condition.operands))
    if isinstance(condition, Op) and condition.name in ("<", "<="):
        excess = ranges.extreme(build.subtract(*condition.operands), highest=True)
        if is_static(excess):
            return build.compare(condition.name, excess, build.add(0))
    return FALSE
