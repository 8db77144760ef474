"""Arranges the declarations of a block, before it is written."""

from collections.abc import Container
from dataclasses import replace

from ..ir.expressions import Variable
from ..ir.statements import Assign, Block, Declare, If, Loop, Order, Statement


def with_arrays_hoisted(block: Block) -> Block:
    """Each turn of a `for` would get temps of its own, so its arrays are declared before it."""
    result: list[Statement] = []
    for statement in block:
        if isinstance(statement, Loop) and statement.order == Order.SERIAL:
            body = with_arrays_hoisted(statement.body)
            arrays = [s for s in body if isinstance(s, Declare) and s.variable.bounds]
            result += [*arrays, replace(statement, body=[s for s in body if s not in arrays])]
        else:
            result.append(statement)
    return result


def declared_late(block: Block) -> Block:
    """Each variable is declared just before the first statement that uses it."""
    waiting = [statement for statement in block if isinstance(statement, Declare)]
    result: list[Statement] = []
    for statement in block:
        if not isinstance(statement, Declare):
            due = [one for one in waiting if statement.mentions(one.variable)]
            waiting = [one for one in waiting if one not in due]
            result += [*due, statement]
    return result


def sets(statement: Statement, scalar: Variable) -> bool:
    """Whether it assigns the scalar on every path, and never reads it."""
    if scalar.bounds or scalar in statement.read:
        return False
    if isinstance(statement, If):
        return all(any(sets(s, scalar) for s in block) for block in statement.blocks())
    return isinstance(statement, Assign) and statement.target.variable is scalar


def without_unread(block: Block, lets: Container[Variable]) -> Block:
    """Sundog refuses a let that hides another and is never read."""
    kept: list[Statement] = []
    wanted: set[Variable] = set()
    for statement in reversed(block):
        if isinstance(statement, Assign) and statement.target.variable in lets:
            if statement.target.variable not in wanted:
                continue
            wanted.remove(statement.target.variable)
        wanted |= statement.read
        kept.append(statement)
    return kept[::-1]
