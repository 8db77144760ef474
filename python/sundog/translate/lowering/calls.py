"""Finds the procedure that a call means, and inlines it."""

from collections.abc import Sequence

from ..errors import HostOnlyError, RefusalError
from ..ir import build
from ..ir.expressions import Expr, Function, Op, Ref, Type, Variable, variables
from ..ir.statements import Statement
from ..reading.scopes import DerivedType, Generic, Missing, Scope, StatementFunction, Symbol
from ..reading.trees import Node, keyword_and_value, kind, listed, name_of
from . import (
    arguments,
    expressions,
    host_storage,
    intrinsic_arguments,
    intrinsics,
    statements,
    storage,
)
from .context import Context, Frame
from .values import ABSENT, Data, Entity, Offsets, Pointer, Record, Value, View, at, scalar

Actuals = list[tuple[str, Entity]]  # with their keywords, or ""


def is_external(symbol: Symbol) -> bool:
    return "external" in symbol.attributes and symbol.name not in symbol.scope.dummies


def procedure_named(context: Context, name: str) -> Scope:
    found = _candidates(context, context.frame.scope, name)
    if not found:
        raise _no_source(context, name)
    return found[0]


def _no_source(context: Context, name: str) -> RefusalError:
    origin = expressions.definition(context, name)
    way_on = "give its file too"
    if isinstance(origin, Missing):
        way_on = f"give the file of the module '{origin.module}' too, or name its folder with -I"
    return HostOnlyError(f"'{name}' cannot be inlined, as its source is not known; {way_on}")


def _candidates(context: Context, scope: Scope, name: str) -> list[Scope]:
    found = context.library.find(scope, name)
    if isinstance(found, Generic):
        own = found.scope.names.get(name + " ")
        others = (specific for specific in found.specifics if specific != name)
        named = [p for other in others for p in _candidates(context, found.scope, other)]
        return [own, *named] if isinstance(own, Scope) else named
    if isinstance(found, Symbol) and name in found.scope.dummies:
        passed = context.frame_of(found.scope).actuals.get(name)
        return [passed] if isinstance(passed, Scope) else []
    if isinstance(found, Scope):
        return [found]
    external = context.library.externals.get(name)
    return [external] if external and not isinstance(found, DerivedType) else []


def function(context: Context, name: str, items: list[Node]) -> Entity:
    defined = expressions.definition(context, name)
    if isinstance(defined, StatementFunction):
        return _statement_function(context, defined, items)
    is_own = isinstance(defined, Scope | Generic) or (
        isinstance(defined, Symbol)
        and ("external" in defined.attributes or name in defined.scope.dummies)
    )
    if not is_own and (intrinsic := intrinsics.lookup(name)):
        return intrinsic(intrinsic_arguments.Arguments(context, items))
    candidates = _candidates(context, context.frame.scope, name)
    if not candidates and (defined is None or isinstance(defined, DerivedType)):
        raise RefusalError(f"the function '{name}' is not among those that are translated")
    if not candidates:
        raise _no_source(context, name)
    actuals = _actuals(context, items)
    return _call(context, name, [(callee, actuals) for callee in candidates])


def subroutine(context: Context, node: Node) -> None:
    head, items = node.children[0], listed(node.children[1])
    if kind(head) == "Procedure_Designator":
        bound(
            context, expressions.entity(context, head.children[0]), name_of(head.children[2]), items
        )
        return
    candidates = _candidates(context, context.frame.scope, name_of(head))
    if not candidates:
        raise _no_source(context, name_of(head))
    actuals = _actuals(context, items)
    _call(context, name_of(head), [(callee, actuals) for callee in candidates])


def bound(context: Context, owner: Entity, name: str, items: list[Node]) -> Entity:
    """A call of a type-bound procedure."""
    if not isinstance(owner, Record):
        raise RefusalError(f"'{name}' is not bound to a derived type")
    lineage = context.library.lineage(owner.type)
    specifics = [s for derived in lineage for s in derived.generics.get(name, [])] or [name]
    actuals, choices = _actuals(context, items), []
    for specific in specifics:
        derived = next((derived for derived in lineage if specific in derived.bindings), None)
        if derived is None:
            raise RefusalError(f"the type '{owner.type.name}' has no '{specific}'")
        if owner.is_polymorphic and owner.host:
            exact = host_storage.has_declared_type(context, owner.host, owner)
            context.require(exact, f"'{owner.name}' must be of the type '{owner.type.name}'")
        binding = derived.bindings[specific]
        for callee in _candidates(context, derived.scope, binding.procedure):
            passed = list(actuals)
            if binding.passed_to is not None:
                position = callee.dummies.index(binding.passed_to) if binding.passed_to else 0
                passed.insert(position, (binding.passed_to, owner))
            choices.append((callee, passed))
    if not choices:
        raise _no_source(context, name)
    return _call(context, name, choices)


def _actuals(context: Context, items: list[Node]) -> Actuals:
    pairs = map(keyword_and_value, items)
    return [(keyword, expressions.entity(context, node)) for keyword, node in pairs]


def _by_dummy(callee: Scope, actuals: Actuals) -> dict[str, Entity] | None:
    if len(actuals) > len(callee.dummies):
        return None
    given = {keyword or callee.dummies[n]: actual for n, (keyword, actual) in enumerate(actuals)}
    needed = {name for name in callee.dummies if "optional" not in callee.symbol(name).attributes}
    return given if needed <= set(given) <= set(callee.dummies) else None


def _fits(context: Context, callee: Scope, given: dict[str, Entity]) -> bool:
    """Whether a generic name means this procedure."""
    for name, actual in given.items():
        dummy, actual = callee.symbol(name), expressions.followed(context, actual)
        with context.inside(_frame(context, callee, given)):
            declared = storage.declared_type(context, dummy)
        if isinstance(actual, Record) and declared not in context.library.lineage(actual.type):
            return False
        if isinstance(actual, Value | View):
            same_rank = len(actual.spans) == len(storage.dimensions(dummy))
            if declared != actual.type or not (same_rank or "elemental" in callee.attributes):
                return False
    return True


def _call(context: Context, name: str, choices: Sequence[tuple[Scope, Actuals]]) -> Entity:
    for callee, actuals in sorted(choices, key=lambda choice: "elemental" in choice[0].attributes):
        given = _by_dummy(callee, actuals)
        if given is not None and (len(choices) == 1 or _fits(context, callee, given)):
            for dummy, actual in given.items():
                if not storage.is_deferred(callee.symbol(dummy)):
                    given[dummy] = expressions.followed(context, actual)
            if "elemental" in callee.attributes:
                return _elemental(context, callee, given)
            return _inline(context, callee, given)
    raise RefusalError(f"the arguments fit no procedure called '{name}'")


def _frame(context: Context, callee: Scope, given: dict[str, Entity]) -> Frame:
    host = context.frame_of(callee.parent) if callee.parent else None
    actuals = {name: given.get(name, ABSENT) for name in callee.dummies}
    return Frame(callee, host, context.place, actuals=actuals)


def _inline(context: Context, callee: Scope, given: dict[str, Entity]) -> Entity:
    if callee in context.active:
        raise RefusalError(f"'{callee.name}' is recursive, so it cannot be inlined")
    context.library.prepare(callee)
    fixed = {name: arguments.fixed(context, actual, name) for name, actual in given.items()}
    frame = _frame(context, callee, fixed)
    body: list[Statement] = []
    context.active.append(callee)
    context.inlined[callee] = None
    try:
        with context.inside(frame, body):
            statements.procedure_body(context, callee.statements + callee.node.children[-1:])
            result = expressions.named(context, callee.result) if callee.result else ABSENT
    finally:
        context.active.pop()
    if isinstance(result, Record):
        raise RefusalError(f"the function '{callee.name}' gives an object of a derived type")
    context.block += [*frame.entry, *body]
    return context.pointers.follow(result) if isinstance(result, Pointer) else result


def _elemental(context: Context, callee: Scope, given: dict[str, Entity]) -> Entity:
    arrays = {n: a for n, a in given.items() if isinstance(a, Value | View) and a.spans}
    if not arrays:
        return _inline(context, callee, given)

    def call_for(offsets: Offsets) -> Entity:
        def element(array: Data) -> Data:
            if isinstance(array, View):
                return array.section(offsets)
            return scalar(array.element(offsets), array.type)

        return _inline(context, callee, given | {n: element(a) for n, a in arrays.items()})

    spans = next(iter(arrays.values())).spans
    if not callee.result:
        context.nest(spans, call_for)
        return ABSENT
    with context.inside(_frame(context, callee, given)):
        type_ = storage.declared_type(context, callee.symbol(callee.result))
    if not isinstance(type_, Type):
        raise RefusalError(f"the function '{callee.name}' gives an object of a derived type")
    return Value(type_, spans, lambda o: at(expressions.as_data(context, call_for(o), ""), ()))


# ---- Statement functions ----


def _statement_function(context: Context, defined: StatementFunction, items: list[Node]) -> Value:
    """It stays a function if it can be a `func`, and is written out otherwise."""
    values = tuple(expressions.evaluate(context, item) for item in items)
    frame = context.frame_of(defined.result.scope)
    if defined not in frame.functions:
        parameters = tuple(
            Variable(name, value.type) for name, value in zip(defined.dummies, values, strict=True)
        )
        found: list[Expr] = []
        refs = tuple(map(Ref, parameters))
        needs = context.collect(lambda: found.append(_formula(context, frame, defined, refs)))
        free = variables(found[0]) - set(parameters)
        is_formula = not needs and all(expressions.reads_only_host_scalars(Ref(v)) for v in free)
        is_func = is_formula and found[0].type.base == "real"
        frame.functions[defined] = (
            Function(defined.result.name, parameters, found[0]) if is_func else None
        )
    if kept := frame.functions[defined]:
        return scalar(Op(kept.body.type, "call", values, kept))
    return scalar(_formula(context, frame, defined, values))


def _formula(
    context: Context, frame: Frame, defined: StatementFunction, values: Sequence[Expr]
) -> Expr:
    aliases: dict[str, Entity] = dict(zip(defined.dummies, map(scalar, values), strict=True))
    with context.inside(frame.with_aliases(aliases)):
        type_ = storage.declared_type(context, defined.result)
        assert isinstance(type_, Type)
        return build.convert(expressions.evaluate(context, defined.value), type_)
