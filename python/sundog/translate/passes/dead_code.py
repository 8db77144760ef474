"""Removes the variables on which none of the host's depends, and what is then empty."""

from collections import defaultdict

from ..ir.expressions import Variable, variables
from ..ir.statements import Assign, Block, Declare, Kernel, Statement, transform


def remove_dead_code(kernel: Kernel) -> None:
    inputs: dict[Variable, set[Variable]] = defaultdict(set)

    def visit(block: Block, control: set[Variable]) -> None:
        for statement in block:
            reads = control.union(*map(variables, statement.expressions()))
            if isinstance(statement, Assign):
                inputs[statement.target.variable] |= reads
            for inner in statement.blocks():
                visit(inner, reads)

    visit(kernel.body, set())
    pending = [variable for variable in inputs if variable.host]
    needed = set(pending)
    while pending:
        found = inputs[pending.pop()] - needed
        needed |= found
        pending += found

    def keep(statement: Statement) -> Block:
        if isinstance(statement, Declare):
            return [statement] * (statement.variable in needed)
        return [statement] * bool(statement.written & needed)

    kernel.body = transform(kernel.body, keep)
