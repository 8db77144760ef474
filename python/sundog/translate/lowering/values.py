"""What a name or an expression can stand for while it is lowered.

An array is never copied to be used. It is a way to get the scalar expression of any element, from
that element's offsets, which count from 0 along each dimension.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import Expr, Host, Ref, Type, Variable, integer
from ..ir.statements import Statement
from ..reading.scopes import DerivedType, Scope

Offsets = Sequence[Expr]
ONE = integer(1)


@dataclass(frozen=True)
class Span:
    """One dimension of an array, as the subscripts that it takes in a variable."""

    start: Expr
    extent: Expr
    stride: Expr = ONE

    def at(self, offset: Expr) -> Expr:
        return build.add(self.start, build.multiply(offset, self.stride))


def span_of(lower: Expr, upper: Expr) -> Span:
    return Span(lower, build.extent(lower, upper))


@dataclass(frozen=True)
class Value:
    """The result of an expression. It has an operand's spans, so that a copy lines up with it."""

    type: Type
    spans: tuple[Span, ...]
    element: Callable[[Offsets], Expr]


@dataclass(frozen=True)
class View:
    """A variable, or a section or an element of one."""

    variable: Variable
    subscripts: tuple[Expr | Span, ...] = ()
    lowers: tuple[Expr, ...] = ()
    element_of: tuple[View, Offsets] | None = None  # for passing an element as an array's start

    @property
    def type(self) -> Type:
        return self.variable.type

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(part for part in self.subscripts if isinstance(part, Span))

    def section(self, parts: Sequence[Expr | Span]) -> View:
        """The parts are in offsets, one for each dimension."""
        remaining = iter(parts)

        def narrowed(span: Span, part: Expr | Span) -> Expr | Span:
            if isinstance(part, Span):
                stride = build.multiply(span.stride, part.stride)
                return Span(span.at(part.start), part.extent, stride)
            return span.at(part)

        subscripts = tuple(
            narrowed(old, next(remaining)) if isinstance(old, Span) else old
            for old in self.subscripts
        )
        offsets = [part for part in parts if not isinstance(part, Span)]
        rank = len(parts) - len(offsets)
        return View(self.variable, subscripts, (ONE,) * rank, None if rank else (self, offsets))

    def reference(self, offsets: Offsets) -> Ref:
        remaining = iter(offsets)
        parts = (s.at(next(remaining)) if isinstance(s, Span) else s for s in self.subscripts)
        return Ref(self.variable, tuple(parts))

    def element(self, offsets: Offsets) -> Expr:
        ref = self.reference(offsets)
        if self.variable.table is None:
            return ref
        position: Expr = integer(0)
        for subscript, (low, high) in zip(
            ref.subscripts[::-1], self.variable.bounds[::-1], strict=False
        ):
            position = build.multiply(position, build.extent(low, high))
            position = build.add(position, build.subtract(subscript, low))
        return build.apply(self.type, "lookup", Ref(self.variable), position)


def whole(variable: Variable, bounds: Sequence[tuple[Expr, Expr]] | None = None) -> View:
    bounds = variable.bounds if bounds is None else bounds
    spans = tuple(span_of(*pair) for pair in bounds)
    return View(variable, spans, tuple(lower for lower, _ in bounds))


Data = Value | View


def scalar(expr: Expr, type_: Type | None = None) -> Value:
    return Value(type_ or expr.type, (), lambda _: expr)


def at(data: Data, offsets: Offsets) -> Expr:
    """A scalar has the same value at all offsets."""
    return data.element(offsets if data.spans else ())


def elementwise(type_: Type, operands: Sequence[Data], compute: Callable[..., Expr]) -> Value:
    arrays = [operand.spans for operand in operands if operand.spans]
    if not arrays:
        return scalar(compute(*(operand.element(()) for operand in operands)), type_)
    if any(len(spans) != len(arrays[0]) for spans in arrays):
        raise RefusalError("these arrays have different ranks")
    return Value(type_, arrays[0], lambda offsets: compute(*(at(o, offsets) for o in operands)))


@dataclass(eq=False)
class Record:
    """An object of a derived type, or an array of them. Each component is a variable."""

    type: DerivedType
    name: str
    host: Host | None
    entry: list[Statement]  # of the frame that declares it
    is_array: bool = False
    is_polymorphic: bool = False
    elements: View | None = None  # its subscripts, if each component is an array
    parts: dict[str, Entity] = field(default_factory=dict)


@dataclass(eq=False)
class Pointer:
    """A local POINTER or ALLOCATABLE. The context knows its target at each statement."""

    name: str
    type: Type
    entry: list[Statement]  # of the frame that declares it


class Absent:
    """An optional argument that was not given, or the target of a null pointer."""


ABSENT = Absent()
Entity = Value | View | Record | Pointer | Absent | Scope
