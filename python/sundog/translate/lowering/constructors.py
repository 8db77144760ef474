"""Array constructors, and arrays whose elements are listed one by one."""

import itertools
from collections.abc import Sequence

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import Expr, Ref, Type, Variable, integer
from ..ir.folding import value_of
from ..reading.trees import Node, kind, listed, name_of
from . import expressions, storage
from .context import Context
from .values import ONE, Data, Span, View, at, scalar, whole

_MOST_ELEMENTS = 100_000


def elements(context: Context, data: Data, spans: Sequence[Span]) -> list[Expr]:
    """In the order in which they are stored."""
    counts = [context.constant(span.extent, "the size of this array") for span in spans[::-1]]
    every = itertools.product(*map(range, counts))
    found = list(itertools.islice(every, _MOST_ELEMENTS + 1))
    if len(found) > _MOST_ELEMENTS:
        raise RefusalError(f"a list of more than {_MOST_ELEMENTS} values is too long")
    return [at(data, [integer(n) for n in reversed(offsets)]) for offsets in found]


def fill(context: Context, target: View, value: Data) -> None:
    """Copies a value that does not depend on the target."""
    context.nest(target.spans, lambda o: context.assign(target.reference(o), at(value, o)))


def stored_copy(context: Context, value: Data, name: str) -> View:
    if not value.spans:
        copy = View(context.local(name, value.type).variable)
    else:
        copy = context.array_like(name, value.type, value.spans)
    fill(context, copy, value)
    return View(copy.variable, copy.subscripts, (ONE,) * len(copy.spans))


def array(context: Context, items: Node) -> View:
    type_ = None
    if kind(items) == "Ac_Spec":
        type_, items = storage.type_named(context, items.children[0]), items.children[1]
    values = _listed_values(context, items)
    if not values:
        raise RefusalError("this array has no elements")
    return from_list(context, type_ if isinstance(type_, Type) else values[0].type, values)


def from_list(context: Context, type_: Type, values: list[Expr], shape: Sequence[int] = ()) -> View:
    """A table if all the values are constants, and else a local array."""
    bounds = tuple((ONE, integer(extent)) for extent in shape or [len(values)])
    values = [build.convert(value, type_) for value in values]
    numbers = tuple(number for value in values if (number := value_of(value)) is not None)
    if len(numbers) == len(values):
        return whole(Variable("table", type_, bounds, table=numbers))
    result = context.array("values", type_, bounds)
    for target, value in zip(elements(context, result, result.spans), values, strict=False):
        assert isinstance(target, Ref)
        context.assign(target, value)
    return result


def _listed_values(context: Context, items: Node) -> list[Expr]:
    values: list[Expr] = []
    for item in listed(items):
        if kind(item) != "Ac_Implied_Do":
            data = expressions.data(context, item)
            values += elements(context, data, data.spans)
            continue
        body, control = item.children
        limits = (expressions.evaluate(context, limit) for limit in control.children[1])
        first, last, step = [*(context.constant(n, "an implied DO's bound") for n in limits), 1][:3]
        for n in range(first, last + (1 if step > 0 else -1), step):
            counter = {name_of(control.children[0]): scalar(integer(n))}
            with context.inside(context.frame.with_aliases(dict(counter))):
                values += _listed_values(context, body)
    return values
