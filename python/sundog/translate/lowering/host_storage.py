"""Makes the variables that exist before a part starts, with the way that the wrapper names them."""

from dataclasses import replace

from ..errors import RefusalError
from ..ir.expressions import ASSUMED_SIZE, INTEGER, LOGICAL, Const, Expr, Host, Ref, Variable
from ..ir.fortran import fortran, hosts_in
from ..reading.scopes import DerivedType, Symbol
from ..reading.trees import Node, kind, listed, names_in
from ..reading.usage import allocations, assigned_names
from . import expressions, records, storage
from .context import Context, Frame
from .values import ONE, Entity, Record, View, whole

Bounds = tuple[tuple[Expr, Expr], ...]


def outside(context: Context, frame: Frame, symbol: Symbol) -> Entity:
    guards = (f"present({symbol.name})",) if "optional" in symbol.attributes else ()
    is_explicit = kind(symbol.shape) == "Explicit_Shape_Spec_List"
    host = Host(symbol.name, guards, may_go_on=is_explicit and symbol.name in symbol.scope.dummies)
    if context.library.find(context.root.scope, symbol.name) is not symbol:
        module = symbol.scope
        if module in context.root.scope.hosts() or not module.exports(symbol.name):
            raise RefusalError(
                f"'{symbol.name}' of '{module.name}' cannot be reached from "
                f"'{context.root.scope.name}'; make it public, or pass it as an argument"
            )
        alias = f"sundog_{list(context.modules).index(module)}_{symbol.name}"[:63]
        host = Host(alias, (), (f"use {module.name}, only: {alias} => {symbol.name}",))
    found = entity(context, symbol, symbol.name, host)
    is_read = storage.outlives_call(symbol) or symbol.name in context.surroundings.read
    if frame is context.root and isinstance(found, View) and not symbol.shape and not is_read:
        context.unobserved.add(found.variable)
    return found


def entity(context: Context, symbol: Symbol, name: str, host: Host) -> Entity:
    if storage.is_deferred(symbol):
        test = "associated" if "pointer" in symbol.attributes else "allocated"
        host = replace(host, guards=(*host.guards, f"{test}({host.text})"))
    type_ = storage.declared_type(context, symbol)
    if not isinstance(type_, DerivedType):
        return _whole(context, symbol, Variable(name, type_, host=host))
    is_class = symbol.type.children[0] == "CLASS"
    record = Record(type_, name, host, context.declarations, bool(symbol.shape), is_class)
    if symbol.shape and records.has_only_numbers(context, type_):
        record.elements = _whole(context, symbol, Variable(name, INTEGER, host=host))
        record.host = record.elements.variable.host
    return record


def _whole(context: Context, symbol: Symbol, variable: Variable) -> View:
    declared = range(len(storage.dimensions(symbol)))
    variable.bounds = _allocated_bounds(context, symbol, variable) or tuple(
        _bounds(context, symbol, variable, n) for n in declared
    )
    with context.inside(context.frame, context.declarations):
        kept = [
            (context.capture(a, "first"), context.capture(b, "last")) for a, b in variable.bounds
        ]
    return whole(variable, kept)


def _bounds(context: Context, symbol: Symbol, array: Variable, n: int) -> tuple[Expr, Expr]:
    """As they are declared, if that is known to be what they still are. Else the wrapper asks."""
    host = array.host
    assert host
    lower, upper = storage.dimensions(symbol)[n]

    def bound(node: Node, is_upper: bool) -> Expr:
        if node is not None and not names_in(node) & assigned_names(symbol.scope):
            declared = _in_host_scalars(context, node)
            if declared:
                return declared
        if node is None and not is_upper and not storage.is_deferred(symbol):
            return ONE
        function, end = ("ubound", "last") if is_upper else ("lbound", "first")
        asked = replace(host, text=f"{function}({host.text}, {n + 1})", is_bound=True)
        return Ref(Variable(f"{array.name}_{end}{n + 1}", INTEGER, host=asked))

    is_open = storage.is_assumed_size(symbol) and upper is None
    return bound(lower, False), ASSUMED_SIZE if is_open else bound(upper, True)


def _in_host_scalars(context: Context, node: Node) -> Expr | None:
    found: list[Expr] = []
    try:
        context.collect(lambda: found.append(expressions.evaluate(context, node)))
    except RefusalError:
        return None
    return found[0] if expressions.reads_only_host_scalars(found[0]) else None


def _allocated_bounds(context: Context, symbol: Symbol, array: Variable) -> Bounds:
    """Those of an array's only ALLOCATE. The wrapper checks that they still hold."""
    host, scope = array.host, symbol.scope
    assert host
    if "allocatable" not in symbol.attributes or scope.names.get(symbol.name) is not symbol:
        return ()
    shapes = allocations(scope).get(symbol.name, [])
    if len(shapes) != 1 or symbol.name in scope.dummies:
        return ()
    owner, shape = shapes[0]
    user = context.root if owner is context.root.scope else context.frame_of(scope)
    library = context.library
    if any(library.find(owner, n) is not library.find(user.scope, n) for n in names_in(shape)):
        return ()
    with context.inside(user):
        nodes = [node for pair in listed(shape) for node in pair.children]
        ends = [ONE if node is None else _in_host_scalars(context, node) for node in nodes]
    known = [end for end in ends if end and not any(h.guards for h in hosts_in(end))]
    if len(known) < len(ends):
        return ()
    checks = (
        f"all({function}({host.text}) == [{', '.join(map(fortran, known[n::2]))}])"
        for n, function in enumerate(("lbound", "ubound"))
    )
    imports = tuple(line for end in known for other in hosts_in(end) for line in other.imports)
    array.host = replace(host, checks=tuple(checks), imports=host.imports + imports)
    return tuple(zip(known[::2], known[1::2], strict=True))


def inquiry(context: Context, host: Host, name: str) -> Expr:
    """PRESENT, ALLOCATED or ASSOCIATED of one of the host's variables."""
    if not host.guards:
        return Const(LOGICAL, True)
    # One that is not allocated is not present when it is passed on, so any guard may fail.
    asked = Variable(f"has_{name}", LOGICAL, host=Host(".true.", host.guards, host.imports))
    return context.inquiries.setdefault(host.text, Ref(asked))


def has_declared_type(context: Context, host: Host, record: Record) -> Expr:
    """Whether a polymorphic object is not of an extension, which could override its procedures."""
    if context.library.find(context.root.scope, record.type.name) is not record.type:
        raise RefusalError(f"'{context.root.scope.name}' must see the type '{record.type.name}'")
    if record.type.is_abstract:
        raise RefusalError(f"the procedures of '{record.name}' depend on its type in the run")
    mould = f"sundog_{record.type.name}"[:63]
    text = f"same_type_as({host.text}, {mould})"
    asked = Host(text, host.guards, (*host.imports, f"type({record.type.name}) :: {mould}"))
    variable = Variable(f"{record.name}_is_{record.type.name}", LOGICAL, host=asked)
    return context.inquiries.setdefault(text, Ref(variable))
