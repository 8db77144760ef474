"""Completes a chain of IFs that picks a formula by a switch, and has no ELSE.

If all its branches give a scalar its only value, another value of the switch would leave the scalar
from some earlier point. No such model means that, so the chain becomes a requirement on the switch,
and its last branch the ELSE.
"""

from functools import partial, reduce

from ..ir import build
from ..ir.expressions import Expr, Op, Variable, is_static
from ..ir.statements import Assign, Block, If, Kernel, Loop, Require, Statement


def complete_selectors(kernel: Kernel) -> None:
    def visit(block: Block, assigned: set[Variable], in_loop: bool) -> Block:
        result, assigned = [], set(assigned)
        for statement in block:
            chain = _chain(statement) if in_loop else []
            common = [_scalars_of(link.body) for link in chain]
            if len(chain) > 1 and set.intersection(*common) - assigned:
                cases = reduce(build.either, (link.condition for link in chain))
                reason = "none of these branches is taken, which leaves a variable undefined"
                kernel.requirements.append(Require(statement.place, cases, reason))
                statement = _completed(chain)[0]
            deeper = in_loop or isinstance(statement, Loop)
            result.append(statement.with_blocks(partial(visit, assigned=assigned, in_loop=deeper)))
            if not isinstance(statement, Loop):
                assigned |= statement.written
        return result

    kernel.body = visit(kernel.body, set(), False)


def _is_case(condition: Expr) -> bool:
    return isinstance(condition, Op) and condition.name == "==" and is_static(condition)


def _chain(statement: Statement) -> list[If]:
    if not isinstance(statement, If) or not _is_case(statement.condition):
        return []
    if not statement.otherwise:
        return [statement]
    rest = _chain(statement.otherwise[0]) if len(statement.otherwise) == 1 else []
    return [statement, *rest] if rest else []


def _scalars_of(block: Block) -> set[Variable]:
    """Those that the block assigns before it reads them."""
    found: set[Variable] = set()
    read: set[Variable] = set()
    for statement in block:
        read |= statement.read
        if isinstance(statement, Assign) and not statement.target.subscripts:
            found |= statement.written - read
    return found


def _completed(chain: list[If]) -> Block:
    first, *rest = chain
    return [If(first.place, first.condition, first.body, _completed(rest))] if rest else first.body
