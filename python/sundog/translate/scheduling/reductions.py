"""Recognises the variables that a loop only accumulates in."""

from ..ir.expressions import Expr, Linear, Op, Ref, references
from ..ir.statements import Access, Assign, If, Statement

_FAMILIES = {"max": "max", "or": "max", "min": "min", "and": "min", "+": "+", "-": "+"}


def reduction_of(uses: list[Access]) -> str | None:
    """ "max", "min" or "+", if every one of the accesses to a variable is part of that."""
    target = uses[0].ref
    writes = [use for use in uses if use.writes]
    if any(use.ref != target or use.loops != writes[0].loops for use in uses):
        return None
    found = {_update(use, target) for use in writes}
    return found.pop() if len(found) == 1 and len(uses) == 2 * len(writes) else None


def _update(write: Access, target: Ref) -> str | None:
    assert isinstance(write.statement, Assign)
    value = write.statement.value
    if target not in references(value):
        return _guarded_extreme(write.around[-1], write.statement)
    if isinstance(value, Linear):
        return "+" if dict(value.terms).get(target) == 1 else None
    family = _FAMILIES.get(value.name) if isinstance(value, Op) else None
    return family if family and _is_operand(target, value, family) else None


def _is_operand(target: Ref, value: Expr, family: str) -> bool:
    if not isinstance(value, Op) or _FAMILIES.get(value.name) != family:
        return value == target
    operands = value.operands[:1] if value.name == "-" else value.operands
    return any(_is_operand(target, operand, family) for operand in operands)


def _guarded_extreme(guard: Statement, update: Assign) -> str | None:
    """`if (x > largest) largest = x`"""
    if not isinstance(guard, If) or guard.otherwise or list(guard.body) != [update]:
        return None
    test = guard.condition
    if not isinstance(test, Op) or test.name not in ("<", "<=", ">", ">="):
        return None
    larger, smaller = test.operands if ">" in test.name else test.operands[::-1]
    if (larger, smaller) == (update.value, update.target):
        return "max"
    return "min" if (smaller, larger) == (update.value, update.target) else None
