"""Literals, operators, and designators such as `grid%mask(i, 2:n)`."""

from dataclasses import replace

from ..errors import HostOnlyError, RefusalError
from ..ir import build
from ..ir.expressions import DOUBLE, LOGICAL, Const, Expr, Type, variables
from ..ir.folding import stored
from ..reading.scopes import Definition, Missing, Symbol
from ..reading.trees import Node, kind, listed, name_of, names_in
from . import calls, constructors, operators, records, storage, text_conditions
from .context import Context
from .values import ONE, Absent, Data, Entity, Offsets, Pointer, Record, Span, Value, View, scalar

_APPLIED = (
    "Part_Ref",
    "Structure_Constructor",
    "Function_Reference",
    "Intrinsic_Function_Reference",
)


def evaluate(context: Context, node: Node) -> Expr:
    """A scalar expression."""
    value = data(context, node)
    if value.spans:
        raise RefusalError(f"'{node}' is an array where a scalar is needed")
    return value.element(())


def data(context: Context, node: Node) -> Data:
    return as_data(context, entity(context, node), str(node))


def as_data(context: Context, found: Entity, text: str) -> Data:
    found = followed(context, found)
    if isinstance(found, Absent):
        raise HostOnlyError(f"'{text}' is absent, or has no target")
    if not isinstance(found, Value | View):
        raise RefusalError(f"'{text}' is not a number, a logical or an array of those")
    return found


def followed(context: Context, found: Entity) -> Entity:
    return context.pointers.follow(found) if isinstance(found, Pointer) else found


def entity(context: Context, node: Node) -> Entity:
    rule = kind(node)
    if rule == "Name":
        return named(context, name_of(node))
    if rule in _APPLIED:
        return _applied(context, node.children[0], listed(node.children[1]))
    if rule == "Data_Ref":
        return _selected(context, node.children)
    if rule == "Array_Section":
        raise RefusalError("the type CHARACTER has no counterpart in a stencil program")
    if rule.endswith("Literal_Constant"):
        return scalar(_literal(context, node))
    if rule == "Array_Constructor":
        return constructors.array(context, node.children[1])
    if rule == "Parenthesis":
        inner = data(context, node.children[1])
        return Value(inner.type, inner.spans, inner.element)
    parts = node.children
    if rule == "Level_4_Expr" and text_conditions.has_text(node):
        return scalar(text_conditions.comparison(context, *parts))
    if len(parts) == 2 and isinstance(parts[0], str):
        return operators.unary(parts[0], data(context, parts[1]))
    if len(parts) == 3 and isinstance(parts[1], str):
        return _chain(context, node)
    raise RefusalError(f"the expression '{node}' is of a kind that is not translated")


def _chain(context: Context, node: Node) -> Data:
    """Goes down the left operands in a loop, since a long sum is a deep tree."""
    rule, links = kind(node), []
    while kind(node) == rule and len(node.children) == 3:
        links.append(node.children[1:])
        node = node.children[0]
    value = data(context, node)
    for operator, right in reversed(links):
        value = operators.binary(context, operator, value, data(context, right))
    return value


def _literal(context: Context, node: Node) -> Const:
    base = kind(node).removeprefix("Signed_").removesuffix("_Literal_Constant").lower()
    if base not in ("int", "real", "logical"):
        raise RefusalError(f"the constant {node} has no counterpart in a stencil program")
    text, suffix = node.children[0].lower(), node.children[1]
    if base == "logical":
        return Const(LOGICAL, text == ".true.")
    type_ = DOUBLE if "d" in text else context.real() if base == "real" else Type("integer", 4)
    if suffix and suffix.isdigit():
        type_ = storage.with_kind(type_.base, int(suffix))
    elif suffix:
        number = as_data(context, named(context, suffix.lower()), suffix).element(())
        type_ = storage.with_kind(type_.base, context.constant(number, "a kind"))
    if "q" in text:
        raise RefusalError("quadruple precision has no counterpart in Sundog")
    return Const(
        type_, int(text) if base == "int" else stored(float(text.replace("d", "e")), type_)
    )


# ---- Names ----


def alias(context: Context, name: str) -> Entity | None:
    for frame in context.frame.chain():
        if frame.aliases is not None and name in frame.aliases:
            return frame.aliases[name]
        if frame.aliases is None and name in frame.scope.names:
            break
    return None


def definition(context: Context, name: str) -> Definition | None:
    return context.library.find(context.frame.scope, name)


def named(context: Context, name: str) -> Entity:
    if found := alias(context, name):
        return found
    defined = definition(context, name) or _implicit_symbol(context, name)
    if isinstance(defined, Missing):
        raise missing(name, defined)
    if isinstance(defined, Symbol) and not calls.is_external(defined):
        return storage.entity_of(context, defined)
    return calls.procedure_named(context, name)


def _implicit_symbol(context: Context, name: str) -> Symbol:
    """An undeclared variable of an internal procedure is its host's, if that uses it too."""
    scope = context.frame.procedure().scope
    if scope.parent and name in names_in(scope.parent.statements):
        scope = scope.parent
    if any(host.has_implicit_none for host in scope.hosts()) and not scope.implicit:
        raise RefusalError(f"'{name}' is not declared")
    return scope.symbol(name)


def missing(name: str, origin: Missing) -> RefusalError:
    return RefusalError(
        f"'{name}' is not declared in the files given, and may come from the module "
        f"'{origin.module}'; give that file too, or name its folder with -I"
    )


def reads_only_host_scalars(expr: Expr) -> bool:
    return all(variable.host and not variable.bounds for variable in variables(expr))


# ---- Subscripts and components ----


def _applied(context: Context, head: Node, items: list[Node]) -> Entity:
    """fparser cannot tell an array's element from a function's result."""
    if kind(head) == "Procedure_Designator":
        owner, _, name = head.children
        return calls.bound(context, entity(context, owner), name_of(name), items)
    name = name_of(head)
    defined = definition(context, name)
    if alias(context, name) or (isinstance(defined, Symbol) and defined.shape):
        return _subscripted(context, named(context, name), items, name)
    return calls.function(context, name, items)


def _selected(context: Context, parts: list[Node]) -> Entity:
    found = entity(context, parts[0])
    for part in parts[1:]:
        name = name_of(part if kind(part) == "Name" else part.children[0])
        items = None if kind(part) == "Name" else listed(part.children[1])
        if isinstance(found, Absent):
            return found
        if not isinstance(found, Record) or (found.is_array and not found.elements):
            raise RefusalError(f"'{name}' is a component of all elements of an array")
        inner = records.component(context, found, name)
        if inner is None:
            inner = calls.bound(context, found, name, items or [])
        elif items is not None:
            inner = _subscripted(context, inner, items, name)
        found = inner
    return found


def _subscripted(context: Context, found: Entity, items: list[Node], name: str) -> Entity:
    if isinstance(found, Record):
        if not found.elements:
            return records.one_of(context, found, items)
        elements = _subscripted(context, found.elements, items, name)
        if not isinstance(elements, View):
            raise records.varying(name)
        return replace(found, elements=elements, is_array=bool(elements.spans))
    array = as_data(context, found, name)
    if not isinstance(array, View) or len(items) != len(array.spans):
        raise RefusalError(f"'{name}' does not have {len(items)} dimensions")
    parts = [
        _subscript(context, item, span, lower)
        for item, span, lower in zip(items, array.spans, array.lowers, strict=True)
    ]
    plain = [part for part in parts if not isinstance(part, Value)]
    return array.section(plain) if len(plain) == len(parts) else _gathered(array, parts)


def _subscript(context: Context, item: Node, span: Span, lower: Expr) -> Expr | Span | Value:
    """As offsets from the array's first element."""
    if kind(item) != "Subscript_Triplet":
        given = data(context, item)
        if given.spans:
            return Value(
                given.type, given.spans, lambda at: build.subtract(given.element(at), lower)
            )
        return build.subtract(given.element(()), lower)
    defaults = (lower, build.add(lower, span.extent, -1), ONE)
    first, last, stride = (
        default if node is None else evaluate(context, node)
        for node, default in zip(item.children, defaults, strict=True)
    )
    count = build.divide(build.add(build.subtract(last, first), stride), stride)
    return Span(build.subtract(first, lower), count, stride)


def _gathered(array: View, parts: list[Expr | Span | Value]) -> Value:
    """A section with vector subscripts."""

    def element(offsets: Offsets) -> Expr:
        remaining = iter(offsets)

        def position(part: Expr | Span | Value) -> Expr:
            if isinstance(part, Value):
                return part.element([next(remaining)])
            return part.at(next(remaining)) if isinstance(part, Span) else part

        return array.element([position(part) for part in parts])

    ranges = (p.spans[0] if isinstance(p, Value) else p for p in parts)
    spans = tuple(Span(ONE, span.extent) for span in ranges if isinstance(span, Span))
    return Value(array.type, spans, element)
