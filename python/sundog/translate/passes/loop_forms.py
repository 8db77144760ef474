"""Brings loops into the forms that scheduling knows.

A loop over `a(2 * i)` or `a(n - i)` gets the subscript itself for its index. A loop that no
subscript depends on, such as one over time steps, counts in a variable, so that it need not be
written out.
"""

from dataclasses import replace

from ..ir import build
from ..ir.expressions import INTEGER, Expr, Linear, Ref, Variable, indices, is_static
from ..ir.statements import (
    Access,
    Assign,
    Block,
    Declare,
    Kernel,
    Loop,
    Statement,
    While,
    accesses,
    rewrite_block,
    statements,
    transform,
)

_MOST_TURNS_WRITTEN_OUT = 16


def normalise_loops(kernel: Kernel) -> None:
    kernel.body = transform(kernel.body, _normalised)


def _normalised(loop: Statement) -> Block:
    if not isinstance(loop, Loop):
        return [loop]
    every = accesses(loop.body)
    factors = _factors([a for a in every if a.writes], loop) or _factors(every, loop)
    if len(factors) == 1 and not factors & {0, 1}:
        return [_rescaled(loop, factors.pop())]
    inner = (s for s in statements(loop.body) if isinstance(s, Loop))
    in_bounds = any(loop.index in indices(bound) for s in inner for bound in s.expressions())
    is_counted = all(map(is_static, loop.expressions()))
    is_needed = loop.index in loop.read and not loop.has_at_most(_MOST_TURNS_WRITTEN_OUT)
    if factors or in_bounds or (is_counted and not is_needed):
        return [loop]
    return _with_counter(loop, is_counted)


def _factors(some: list[Access], loop: Loop) -> set[int]:
    subscripts = (subscript for access in some for subscript in access.ref.subscripts)
    return {build.factor_of(s, loop.index) for s in subscripts if loop.index in indices(s)}


def _rescaled(loop: Loop, scale: int) -> Loop:
    index = loop.index.twin()
    quotient = build.divide(Ref(index), scale)

    def cancel(expr: Expr) -> Expr:
        factor = dict(expr.terms).get(quotient, 0) if isinstance(expr, Linear) else 0
        if not factor or factor % scale:
            return expr
        return build.linear([(expr, 1), (quotient, -factor), (Ref(index), factor // scale)])

    body = rewrite_block(
        rewrite_block(loop.body, build.substitution({loop.index: quotient})), cancel
    )
    first, last = (build.multiply(bound, scale) for bound in loop.expressions())
    return Loop(loop.place, index, first, last, loop.step * scale, body)


def _with_counter(loop: Loop, is_counted: bool) -> Block:
    place, counter = loop.place, Ref(Variable(loop.index.name or "turn", INTEGER))
    body = rewrite_block(loop.body, build.substitution({loop.index: counter}))
    body = [*body, Assign(place, counter, build.add(counter, loop.step))]
    start = [Declare(place, counter.variable), Assign(place, counter, loop.first)]
    if is_counted:
        return [*start, replace(loop, body=body)]
    goes_on = build.compare("<=" if loop.step > 0 else ">=", counter, loop.last)
    return [*start, While(place, goes_on, body)]
