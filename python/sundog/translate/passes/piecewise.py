"""Turns an access at a choice of subscripts into a choice of accesses.

So `a(min(i + 1, n))`, `a(mod(i, n) + 1)` and an upwind index become plain shifts, or reads at an
edge.
"""

from ..ir import build
from ..ir.expressions import Expr, Op, Ref, children, indices, is_immutable
from ..ir.ranges import Ranges
from ..ir.statements import Assign, Block, If, Kernel, Loop, Statement
from .propagate import decided

_Split = tuple[Expr, Ref, Ref]  # a condition, and the access if it holds and if it does not


def split_piecewise_subscripts(kernel: Kernel) -> None:
    kernel.body = _block(kernel.body, Ranges())


def _block(block: Block, ranges: Ranges) -> Block:
    return [_statement(statement, ranges) for statement in block]


def _statement(statement: Statement, ranges: Ranges) -> Statement:
    if not isinstance(statement, Assign):
        inner = ranges.inside([statement]) if isinstance(statement, Loop) else ranges
        head = statement.with_expressions(lambda expr: _expression(expr, ranges))
        return head.with_blocks(lambda block: _block(block, inner))
    if split := _split(statement.target, ranges):
        condition, *targets = split
        cases = [Assign(statement.place, target, statement.value) for target in targets]
        return _statement(If(statement.place, condition, cases[:1], cases[1:]), ranges)
    return statement.with_expressions(lambda expr: _expression(expr, ranges))


def _expression(expr: Expr, ranges: Ranges) -> Expr:
    if isinstance(expr, Ref) and (split := _split(expr, ranges)):
        return _expression(build.select(*split), ranges)
    return build.rebuilt(expr, tuple(_expression(part, ranges) for part in children(expr)))


def _split(ref: Ref, ranges: Ranges) -> _Split | None:
    for n, subscript in enumerate(ref.subscripts):
        for term, factor in build.split(subscript).terms:
            if isinstance(term, Op) and indices(term) and (pieces := _pieces(term, ranges)):
                condition, refs = decided(pieces[0], ranges), []
                for holds, piece in zip((True, False), pieces[1:], strict=True):
                    value = build.linear([(subscript, 1), (term, -factor), (piece, factor)])
                    value = _at_edge(value, subscript, ranges.assuming(condition, holds))
                    refs.append(
                        Ref(ref.variable, (*ref.subscripts[:n], value, *ref.subscripts[n + 1 :]))
                    )
                return condition, refs[0], refs[1]
    return None


def _pieces(term: Op, ranges: Ranges) -> tuple[Expr, ...] | None:
    if not all(map(is_immutable, term.operands[-2:])) and term.name != "select":
        return None
    if term.name == "select":
        return term.operands if any(map(indices, term.operands[1:])) else None
    if term.name in ("min", "max"):
        a, b = sorted(term.operands, key=lambda operand: not indices(operand))
        return build.compare("<=" if term.name == "min" else ">=", a, b), a, b
    if term.name not in ("mod", "modulo"):
        return None
    x, n = term.operands
    for periods in (0, 1, -1) if term.name == "modulo" else (0, 1):
        rest = build.subtract(x, build.multiply(n, periods))
        if ranges.at_most(0, rest) and ranges.at_most(rest, build.add(n, n, -1)):
            return build.compare("<", rest, n), rest, build.subtract(rest, n)
    return None


def _at_edge(value: Expr, original: Expr, ranges: Ranges) -> Expr:
    """If only one turn takes this piece, it is a short shift or else a fixed subscript."""
    for loop in ranges.loops:
        index = Ref(loop.index)
        for end, is_there in ((loop.low, (index, loop.low)), (loop.high, (loop.high, index))):
            if loop.index in indices(original) and ranges.at_most(*is_there):
                fixed = build.substitute(value, {loop.index: end})
                gap = build.difference(fixed, end)
                return build.add(index, gap) if gap is not None and abs(gap) <= 1 else fixed
    return value
