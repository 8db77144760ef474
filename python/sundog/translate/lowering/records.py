"""Objects of derived types, whose components are variables of their own.

An array of a type that has only numbers becomes one array for each component, so `cells(i)%heat`
is `cells_heat(i)`. The wrapper copies those out and in. In any other array of objects, the
subscripts must be the same throughout a call, and the wrapper passes that object's components.
"""

from dataclasses import replace

from ..errors import Place, RefusalError
from ..ir.expressions import Const, Host, Ref, Staging, Type, Variable
from ..reading.scopes import DerivedType, Symbol
from ..reading.trees import Node, kind
from . import constructors, expressions, host_storage, storage
from .context import Context
from .values import Entity, Record, View


def components(context: Context, type_: DerivedType) -> dict[str, Symbol]:
    lineage = context.library.lineage(type_)[::-1]
    return {name: symbol for owner in lineage for name, symbol in owner.components.items()}


def has_only_numbers(context: Context, type_: DerivedType) -> bool:
    return all(
        kind(symbol.type) == "Intrinsic_Type_Spec"
        and not (symbol.shape or storage.is_deferred(symbol))
        for symbol in components(context, type_).values()
    )


def component(context: Context, record: Record, name: str) -> Entity | None:
    symbol = components(context, record.type).get(name)
    if symbol is None:
        return None
    if name not in record.parts:
        is_hidden = (
            "private" in symbol.attributes and symbol.scope not in context.root.scope.hosts()
        )
        if record.host and is_hidden:
            raise RefusalError(f"the component '{name}' is private to '{symbol.scope.name}'")
        with context.inside(context.frame_of(symbol.scope), record.entry):
            record.parts[name] = _new_component(context, record, symbol)
    part = record.parts[name]
    if record.elements and isinstance(part, View):
        return replace(record.elements, variable=part.variable, element_of=None)
    return part


def _new_component(context: Context, record: Record, symbol: Symbol) -> Entity:
    name = f"{record.name}_{symbol.name}"
    if record.elements:
        type_ = storage.declared_type(context, symbol)
        assert isinstance(type_, Type)
        bounds = record.elements.variable.bounds
        if record.host:
            array = Variable(name, type_, bounds)
            array.host = _staged(record.host, symbol.name, array)
            return View(array)
        part: Entity = context.array(name, type_, bounds)
    elif record.host:
        host = replace(record.host, text=f"{record.host.text}%{symbol.name}", may_go_on=False)
        return host_storage.entity(context, symbol, name, host)
    else:
        part = storage.local(context, symbol, name, record.entry)
    if symbol.initial is not None and isinstance(part, View):
        constructors.fill(context, part, expressions.data(context, symbol.initial))
    return part


def _staged(records: Host, component: str, array: Variable) -> Host:
    copy, dimensions = f"sundog_{array.name}"[:63], range(1, len(array.bounds) + 1)
    declaration = f"{array.type}, allocatable :: {copy}({', '.join(':' for _ in dimensions)})"
    bounds = (f"lbound({records.text}, {n}):ubound({records.text}, {n})" for n in dimensions)
    staging = Staging(copy, ", ".join(bounds), f"{records.text}%{component}", records.guards)
    return Host(copy, records.guards, (*records.imports, declaration), staging=staging)


def assign(context: Context, target: Record, value: Entity) -> None:
    is_plain = has_only_numbers(context, target.type) and not target.is_array
    if not isinstance(value, Record) or value.type is not target.type or not is_plain:
        raise RefusalError("only single objects of a type that has just numbers can be assigned")
    scopes = (target.type.scope, *context.frame.scope.hosts())
    defined = {*target.type.generics, *(name for scope in scopes for name in scope.names)}
    if "assignment(=)" in defined:
        raise RefusalError(f"the type '{target.type.name}' may define its own assignment")
    for name in components(context, target.type):
        to, source = (component(context, record, name) for record in (target, value))
        assert isinstance(to, View) and isinstance(source, View)
        constructors.fill(context, to, source)


def one_of(context: Context, records: Record, items: list[Node]) -> Record:
    texts, imports = [], records.host.imports if records.host else ()
    for item in items:
        subscript = (
            None if kind(item) == "Subscript_Triplet" else expressions.evaluate(context, item)
        )
        if isinstance(subscript, Const):
            texts.append(str(subscript.value))
        elif records.host and isinstance(subscript, Ref) and (host := subscript.variable.host):
            if subscript.subscripts:
                raise varying(records.name)
            texts.append(host.text)
            imports += host.imports
            context.frozen.append((subscript.variable, context.place))
        else:
            raise varying(records.name)
    key = ", ".join(texts)
    if key not in records.parts:
        host = records.host and replace(
            records.host, text=f"{records.host.text}({key})", imports=imports
        )
        name = "_".join([records.name, *texts])
        records.parts[key] = replace(records, name=name, host=host, is_array=False, parts={})
    element = records.parts[key]
    assert isinstance(element, Record)
    return element


def varying(name: str, place: Place | None = None) -> RefusalError:
    reason = "picks from an array of a derived type that holds more than numbers"
    return RefusalError(f"'{name}' {reason}, at a subscript that varies", place)
