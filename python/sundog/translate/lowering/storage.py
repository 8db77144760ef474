"""Makes the variable, the constant or the argument that a symbol stands for in a frame."""

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import (
    DOUBLE,
    INTEGER,
    Const,
    Expr,
    Type,
    Variable,
)
from ..ir.folding import stored, value_of
from ..ir.statements import Declare, Statement
from ..reading.scopes import DerivedType, Missing, Symbol
from ..reading.trees import Node, kind, listed, name_of, names_in
from ..reading.usage import assigned_names
from . import arguments, constructors, expressions, host_storage, records
from .context import Context, Frame
from .values import ONE, Entity, Pointer, Record, View, scalar, span_of, whole

_KINDS = {"real": (4, 8), "integer": (1, 2, 4, 8), "logical": (1, 2, 4, 8)}
Bounds = list[tuple[Expr, Expr]]


def entity_of(context: Context, symbol: Symbol) -> Entity:
    frame = context.frame_of(symbol.scope)
    if symbol not in frame.entities:
        with context.inside(frame, frame.entry):
            frame.entities[symbol] = _make(context, frame, symbol)
    return frame.entities[symbol]


def _make(context: Context, frame: Frame, symbol: Symbol) -> Entity:
    for attribute in ("equivalence", "volatile"):
        if attribute in symbol.attributes:
            raise RefusalError(f"'{symbol.name}' has {attribute.upper()}, which hides its changes")
    if "parameter" in symbol.attributes:
        return _constant(context, symbol)
    if frame.is_outside:
        if frame is context.root and _is_scratch(context, symbol):
            return local(context, symbol, symbol.name, frame.entry)
        return host_storage.outside(context, frame, symbol)
    if symbol.name in frame.scope.dummies:
        return arguments.bind(context, symbol, frame.actuals[symbol.name])
    if symbol.common:
        same = context.library.find(context.root.scope, symbol.name)
        if not isinstance(same, Symbol) or same.common != symbol.common:
            raise RefusalError(f"'{context.root.scope.name}' must declare the same COMMON block")
        with context.inside(context.root):
            return entity_of(context, same)
    if _is_saved(symbol) and "pointer" in symbol.attributes:
        pointer = local(context, symbol, symbol.name, frame.entry)
        assert isinstance(pointer, Pointer)
        context.pointers.forget(pointer)
        return pointer
    if symbol.initial is not None and symbol.name not in assigned_names(frame.scope):
        return _constant(context, symbol)
    if _is_saved(symbol):
        raise RefusalError(f"'{symbol.name}' is saved between the calls of '{frame.scope.name}'")
    return local(context, symbol, symbol.name, frame.entry)


def _is_saved(symbol: Symbol) -> bool:
    return "save" in symbol.attributes | symbol.scope.attributes


def outlives_call(symbol: Symbol) -> bool:
    scope = symbol.scope
    return symbol.name in (*scope.dummies, scope.result) or _is_saved(symbol)


def _is_scratch(context: Context, symbol: Symbol) -> bool:
    """Whether only the translated part uses this variable of its routine."""
    around = context.surroundings
    if outlives_call(symbol) or symbol.name in around.mentioned:
        return False
    # The bounds of an automatic array are those that its variables had on entry.
    has_changed = names_in(symbol.shape) & assigned_names(context.root.scope)
    return is_deferred(symbol) or not (around.repeats or has_changed)


def is_deferred(symbol: Symbol) -> bool:
    return bool(symbol.attributes & {"pointer", "allocatable"})


# ---- Types and shapes ----


def declared_type(context: Context, symbol: Symbol) -> Type | DerivedType:
    node = symbol.type or _implicit_type(symbol)
    if node is None:
        return INTEGER if symbol.name[0] in "ijklmn" else context.real()
    with context.inside(context.frame_of(symbol.scope)):
        return type_named(context, node, symbol.length)


def _implicit_type(symbol: Symbol) -> Node:
    for scope in symbol.scope.hosts():
        if symbol.name[0] in scope.implicit:
            return scope.implicit[symbol.name[0]]
        if scope.has_implicit_none:
            raise RefusalError(f"'{symbol.name}' is not declared")
    return None


def type_named(context: Context, node: Node, length: Node = None) -> Type | DerivedType:
    word, selector = node.children
    if kind(node) == "Declaration_Type_Spec":
        found = context.library.find(context.frame.scope, name_of(selector))
        if isinstance(found, Missing):
            raise expressions.missing(name_of(selector), found)
        if not isinstance(found, DerivedType):
            raise RefusalError(f"the type '{selector}' is not known")
        return found
    base = word.lower()
    if base == "double precision":
        return DOUBLE
    if base not in _KINDS:
        raise RefusalError(f"the type {word} has no counterpart in a stencil program")
    number = length or (selector and selector.children[1])
    if number is None:
        return context.real() if base == "real" else Type(base, 4)
    return with_kind(base, context.constant(expressions.evaluate(context, number), "a kind"))


def with_kind(base: str, number: int) -> Type:
    if number not in _KINDS[base]:
        raise RefusalError(f"{base.upper()} of kind {number} has no counterpart in Sundog")
    return Type(base, number)


def dimensions(symbol: Symbol) -> list[tuple[Node, Node]]:
    """The declared bounds, with None for those that are left out."""
    if kind(symbol.shape) == "Assumed_Size_Spec":
        leading, lower = symbol.shape.children
        return [*(dimension.children for dimension in listed(leading)), (lower, None)]
    pairs = [dimension.children for dimension in listed(symbol.shape)]
    return [*pairs[:-1], (None, None)] if is_assumed_size(symbol) else pairs


def is_assumed_size(symbol: Symbol) -> bool:
    """Old programs declare a dummy as `x(1)` for `x(*)`."""
    if kind(symbol.shape) == "Assumed_Size_Spec":
        return True
    pairs, scope = listed(symbol.shape), symbol.scope
    is_dummy = symbol.name in scope.dummies and scope.names[symbol.name] is symbol
    return (
        is_dummy
        and str(pairs[-1:] and pairs[-1]) == "1"
        and (len(pairs) == 1 or scope.source.is_fixed)
    )


def evaluate_bounds(context: Context, pairs: list[tuple[Node, Node]]) -> Bounds:
    def bound(node: Node) -> Expr:
        return ONE if node is None else expressions.evaluate(context, node)

    return [(bound(lower), bound(upper)) for lower, upper in pairs]


# ---- Constants and local variables ----


def _constant(context: Context, symbol: Symbol) -> Entity:
    type_ = declared_type(context, symbol)
    if isinstance(type_, DerivedType):
        raise RefusalError(f"'{symbol.name}' is a constant of a derived type")
    bounds = evaluate_bounds(context, dimensions(symbol))
    if isinstance(symbol.initial, list):
        elements = [expressions.evaluate(context, node) for node in symbol.initial]
    else:
        data = expressions.data(context, symbol.initial)
        if is_assumed_size(symbol):
            bounds[-1] = (bounds[-1][0], build.add(bounds[-1][0], data.spans[-1].extent, -1))
        elements = constructors.elements(context, data, [span_of(*pair) for pair in bounds])
    values = []
    for element in elements:
        if (value := value_of(element)) is None:
            raise RefusalError(f"the value of '{symbol.name}' cannot be worked out")
        values.append(stored(value, type_))
    if not bounds:
        return scalar(Const(type_, values[0], symbol.name))
    return whole(Variable(symbol.name, type_, tuple(bounds), table=tuple(values)))


def local(context: Context, symbol: Symbol, name: str, entry: list[Statement]) -> Entity:
    type_ = declared_type(context, symbol)
    if isinstance(type_, DerivedType):
        if is_deferred(symbol):
            raise RefusalError(f"'{name}' is a local pointer or allocatable of a derived type")
        record = Record(type_, name, None, entry, is_array=bool(symbol.shape))
        if symbol.shape and records.has_only_numbers(context, type_):
            bounds = evaluate_bounds(context, dimensions(symbol))
            record.elements = context.array(name, INTEGER, bounds)
        return record
    if is_deferred(symbol):
        return Pointer(name, type_, entry)
    if symbol.shape:
        return context.array(name, type_, evaluate_bounds(context, dimensions(symbol)))
    variable = Variable(name, type_)
    context.block.append(Declare(context.place, variable))
    return View(variable)
