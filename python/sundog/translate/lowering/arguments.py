"""Associates actual arguments with dummy arguments, without copying where Fortran does not."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import Const, Expr, Op, Type, integer, walk
from ..reading.scopes import Symbol
from . import constructors, records, storage
from .context import Context
from .values import ONE, Entity, Record, Span, Value, View


def fixed(context: Context, actual: Entity, name: str) -> Entity:
    """What the argument is at the call. The callee may change the variables in its subscripts."""
    if isinstance(actual, Value):
        is_constant = not actual.spans and isinstance(actual.element(()), Const)
        return actual if is_constant else constructors.stored_copy(context, actual, name)
    if isinstance(actual, Record) and actual.elements:
        return replace(actual, elements=_fixed_view(context, actual.elements))
    return _fixed_view(context, actual) if isinstance(actual, View) else actual


def _fixed_view(context: Context, actual: View) -> View:
    def kept(value: Expr) -> Expr:
        return context.capture(value, "subscript")

    subscripts = tuple(
        Span(kept(s.start), kept(s.extent), kept(s.stride)) if isinstance(s, Span) else kept(s)
        for s in actual.subscripts
    )
    parent = actual.element_of and (actual.element_of[0], [kept(n) for n in actual.element_of[1]])
    return View(actual.variable, subscripts, actual.lowers, parent)


def bind(context: Context, dummy: Symbol, actual: Entity) -> Entity:
    """The dummy's view of its argument. This runs at the entry of the callee."""
    if isinstance(actual, Record):
        return _bind_record(context, dummy, actual)
    if not isinstance(actual, Value | View) or storage.is_deferred(dummy):
        return actual
    declared = storage.declared_type(context, dummy)
    is_alike = isinstance(declared, Type) and declared.base == actual.type.base != "real"
    if declared != actual.type and not is_alike:
        raise RefusalError(f"the dummy argument '{dummy.name}' is given a {actual.type}")
    if "value" in dummy.attributes:
        return constructors.stored_copy(context, actual, dummy.name)
    if not dummy.shape:
        if actual.spans:
            raise RefusalError(f"the scalar '{dummy.name}' is given an array")
        return actual
    if not isinstance(actual, View) or not (actual.spans or actual.element_of):
        raise RefusalError(f"the array '{dummy.name}' is given a scalar")
    return _bind_array(context, dummy, actual)


def _bind_record(context: Context, dummy: Symbol, actual: Record) -> Record:
    has_lowers = any(lower is not None for lower, _ in storage.dimensions(dummy))
    if "value" in dummy.attributes or (has_lowers and not actual.elements):
        raise RefusalError(f"'{dummy.name}' is an object with VALUE, or with bounds of its own")
    parts = records.components(context, actual.type).values()
    if "intent(out)" in dummy.attributes and any(part.initial is not None for part in parts):
        raise RefusalError(f"INTENT(OUT) would give '{dummy.name}' its default values again")
    if not actual.elements or not dummy.shape or storage.is_deferred(dummy):
        return actual
    return replace(actual, elements=_bind_array(context, dummy, actual.elements), is_array=True)


def _bind_array(context: Context, dummy: Symbol, actual: View) -> View:
    pairs = storage.dimensions(dummy)
    bounds = [
        (context.capture(lower, "first"), context.capture(upper, "last"))
        for lower, upper in storage.evaluate_bounds(context, pairs)
    ]
    lowers = tuple(lower for lower, _ in bounds)
    if pairs[0][1] is None and not storage.is_assumed_size(dummy):
        return replace(actual, lowers=lowers)
    extents: list[Expr | None] = [build.extent(*pair) for pair in bounds]
    if storage.is_assumed_size(dummy):
        extents[-1] = None
        if len(pairs) < len((actual.element_of or (actual,))[0].spans) and not actual.element_of:
            raise _reshaped(dummy)
    return replace(_in_sequence(context, dummy, actual, extents), lowers=lowers)


def _in_sequence(
    context: Context, dummy: Symbol, actual: View, extents: Sequence[Expr | None]
) -> View:
    """An explicit shape takes elements in storage order. That must be a section of the actual."""
    array, starts = actual.element_of or (actual, [integer(0)] * len(actual.spans))
    rank = len(extents)
    if rank > len(array.spans):
        raise _reshaped(dummy)
    reason = f"'{dummy.name}' must have the leading extents of its actual argument"
    parts: list[Expr | Span] = list(starts)
    for n, extent in enumerate(extents):
        room = build.subtract(array.spans[n].extent, starts[n])
        parts[n] = Span(starts[n], extent or room, ONE)
        if n < rank - 1:
            assert extent
            same = [(extent, array.spans[n].extent), (starts[n], integer(0))]
            context.require(reduce(build.both, (build.compare("==", *s) for s in same)), reason)
        elif extent and rank < len(array.spans):
            if any(isinstance(part, Op) and part.name == "*" for part in walk(extent)):
                raise _reshaped(dummy)
            context.require(build.compare("<=", extent, room), reason)
    return array.section(parts)


def _reshaped(dummy: Symbol) -> RefusalError:
    return RefusalError(f"'{dummy.name}' sees its actual argument with another shape")
