"""Assignments to scalars, arrays and pointers, with WHERE, FORALL and ALLOCATE.

An array assignment reads everything before it writes anything. It becomes one loop nest if no turn
can read what another writes, and otherwise goes through a temporary array.
"""

from collections.abc import Callable, Sequence

from ..errors import HostOnlyError, RefusalError
from ..ir import build
from ..ir.expressions import LOGICAL, TRUE, Expr, Ref, indices, integer
from ..ir.statements import Block, Declare, Loop, accesses, statements
from ..reading.trees import Node, branches, kind, listed, name_of
from . import arguments, constructors, expressions, host_storage, records, storage
from .context import Context
from .operators import operation
from .values import (
    ABSENT,
    ONE,
    Data,
    Entity,
    Offsets,
    Pointer,
    Record,
    Span,
    Value,
    View,
    at,
    scalar,
)

Element = Callable[[Offsets], Expr]


def assignment(context: Context, node: Node, mask: Data | None = None) -> None:
    left, _, right = node.children
    found = expressions.entity(context, left)
    if isinstance(found, Record):
        records.assign(context, found, expressions.entity(context, right))
        return
    value = expressions.data(context, right)
    if value.spans and kind(left) != "Part_Ref" and not mask:
        _reallocate(context, found, value, left)
    target = _assignable(context, found, left)
    if value.spans and len(value.spans) != len(target.spans):
        raise RefusalError("the two sides have different ranks")
    holds = mask or scalar(TRUE)
    _at_once(
        context, target.spans, target.reference, lambda o: at(value, o), lambda o: at(holds, o)
    )


def _assignable(context: Context, found: Entity, node: Node) -> View:
    target = expressions.as_data(context, found, str(node))
    if not isinstance(target, View) or target.variable.table is not None:
        raise RefusalError(f"an assignment to '{node}' is not translated")
    return target


def _reallocate(context: Context, found: Entity, value: Data, left: Node) -> None:
    """An assignment to a whole allocatable gives it the shape of the value."""
    if isinstance(found, Pointer) and context.pointers.follow(found) is ABSENT:
        _allocate(context, found, _bounds_of(value))
        return
    host = found.variable.host if isinstance(found, View) else None
    if isinstance(found, Pointer) or (host and f"allocated({host.text})" in host.guards):
        for old, new in zip(_assignable(context, found, left).spans, value.spans, strict=False):
            same = build.compare("==", old.extent, new.extent)
            context.require(same, f"'{left}' must already have the shape that it is assigned")
        if host and isinstance(found, View):
            exists = host_storage.inquiry(context, host, found.variable.name)
            context.require(exists, f"'{left}' must be allocated before it is assigned")


def _at_once(
    context: Context,
    spans: Sequence[Span],
    target: Callable[[Offsets], Ref],
    value: Element,
    mask: Element,
) -> None:
    written: list[Ref] = []

    def store(offsets: Offsets) -> None:
        written.append(target(offsets))
        context.when(mask(offsets), lambda: context.assign(written[0], value(offsets)))

    direct = context.collect(lambda: context.nest(spans, store))
    if not spans or not _overlaps(direct, written[0]):
        context.block += direct
        return
    # Where the mask does not hold, the copy keeps the old value.
    type_ = written[0].type
    copy = context.array_like(f"new_{written[0].variable.name}", type_, spans)

    def compute(offsets: Offsets) -> None:
        slot = copy.reference(offsets)
        context.branch(
            mask(offsets),
            lambda: context.assign(slot, value(offsets)),
            lambda: context.assign(slot, target(offsets)),
        )

    context.nest(spans, compute)
    context.nest(spans, lambda o: context.assign(target(o), copy.element(o)))


def _overlaps(nest: Block, target: Ref) -> bool:
    own = {statement.index for statement in statements(nest) if isinstance(statement, Loop)}
    varying = [n for n, subscript in enumerate(target.subscripts) if indices(subscript) & own]
    return any(
        access.ref.subscripts[n] != target.subscripts[n]
        for access in accesses(nest)
        if access.ref.variable is target.variable
        for n in varying
    )


# ---- WHERE and FORALL ----


def where(context: Context, node: Node, outer: Data | None = None) -> None:
    def within(mask: Data, other: Data | None) -> Data:
        return operation(LOGICAL, "and", other, mask) if other else mask

    if kind(node) == "Where_Stmt":
        assignment(
            context, node.children[1], within(expressions.data(context, node.children[0]), outer)
        )
        return
    pending = outer
    for head, body in branches(node):
        context.place = context.frame.scope.source.place(head, context.frame.caller)
        mask = pending
        if kind(head) != "Elsewhere_Stmt":
            condition = within(expressions.data(context, head.children[0]), pending)
            mask = constructors.stored_copy(context, condition, "mask")
            pending = within(operation(LOGICAL, "not", mask), pending)
        for inner in body:
            context.place = context.frame.scope.source.place(inner, context.frame.caller)
            (assignment if kind(inner) == "Assignment_Stmt" else where)(context, inner, mask)


def forall(context: Context, node: Node) -> None:
    is_single = kind(node) == "Forall_Stmt"
    header = node.children[0] if is_single else node.children[0].children[1]
    body = node.children[1:] if is_single else node.children[1:-1]
    triplets, mask = header.children
    names = [name_of(triplet.children[0]) for triplet in listed(triplets)]
    spans = [_forall_span(context, triplet) for triplet in listed(triplets)]

    def given(offsets: Offsets, part: Node) -> Data:
        counters = (scalar(span.at(offset)) for span, offset in zip(spans, offsets, strict=True))
        with context.inside(context.frame.with_aliases(dict(zip(names, counters, strict=True)))):
            found = expressions.data(context, part)
        if found.spans:
            raise RefusalError("FORALL is translated with assignments to single elements")
        return found

    holds: Data = scalar(TRUE)
    if mask is not None:
        holds = Value(LOGICAL, tuple(spans), lambda offsets: given(offsets, mask).element(()))
        holds = holds if is_single else constructors.stored_copy(context, holds, "mask")
    for inner in body:
        if kind(inner) != "Assignment_Stmt":
            raise RefusalError("FORALL is translated with assignments to single elements")
        _forall_assignment(context, inner, spans, given, holds)


def _forall_assignment(
    context: Context,
    node: Node,
    spans: list[Span],
    given: Callable[[Offsets, Node], Data],
    mask: Data,
) -> None:
    left, _, right = node.children
    _at_once(
        context,
        spans,
        lambda offsets: _assignable(context, given(offsets, left), left).reference(()),
        lambda offsets: given(offsets, right).element(()),
        lambda offsets: at(mask, offsets),
    )


def _forall_span(context: Context, triplet: Node) -> Span:
    first, last, stride = (
        ONE if node is None else context.capture(expressions.evaluate(context, node), "bound")
        for node in triplet.children[1:]
    )
    return Span(first, build.divide(build.add(build.subtract(last, first), stride), stride), stride)


# ---- Pointers and allocatables ----


def _pointer(context: Context, node: Node) -> Pointer:
    found = expressions.entity(context, node) if kind(node) in ("Name", "Data_Ref") else None
    if not isinstance(found, Pointer):
        raise HostOnlyError(f"'{node}' is used outside, so it cannot be allocated or pointed here")
    return found


def pointer_assignment(context: Context, node: Node) -> None:
    left, bounds, right = node.children
    pointer = _pointer(context, left)
    if name_of(right).replace(" ", "") == "null()":
        context.pointers.targets[pointer] = ABSENT
        return
    target = arguments.fixed(context, expressions.data(context, right), pointer.name)
    if not isinstance(target, View) or any(kind(b) != "Bounds_Spec" for b in listed(bounds)):
        raise RefusalError("a pointer that gives its target another shape is not translated")
    lowers = [expressions.evaluate(context, bound.children[0]) for bound in listed(bounds)]
    kept = tuple(context.capture(lower, "first") for lower in lowers) or target.lowers
    context.pointers.targets[pointer] = View(target.variable, target.subscripts, kept)


def _allocate(context: Context, pointer: Pointer, bounds: Sequence[tuple[Expr, Expr]]) -> View:
    """The array outlives the block in which it is allocated."""
    views: list[View] = []
    made = context.collect(lambda: views.append(context.array(pointer.name, pointer.type, bounds)))
    pointer.entry += [statement for statement in made if isinstance(statement, Declare)]
    context.block += [statement for statement in made if not isinstance(statement, Declare)]
    context.pointers.targets[pointer] = views[0]
    return views[0]


def allocate(context: Context, node: Node) -> None:
    options = {option.children[0]: option.children[1] for option in listed(node.children[2])}
    for item in listed(node.children[1]):
        name, shape = item.children if kind(item) == "Allocation" else (item, None)
        pointer = _pointer(context, name)
        model = options.get("SOURCE", options.get("MOLD"))
        source = None if model is None else expressions.data(context, model)
        bounds = storage.evaluate_bounds(context, [pair.children for pair in listed(shape)])
        if source and not bounds:
            bounds = _bounds_of(source)
        array = _allocate(context, pointer, bounds)
        if source and "SOURCE" in options:
            constructors.fill(context, array, source)
    _succeed(context, options.get("STAT"))


def _bounds_of(value: Data) -> list[tuple[Expr, Expr]]:
    lowers = value.lowers if isinstance(value, View) else (ONE,) * len(value.spans)
    return [(low, build.add(low, s.extent, -1)) for low, s in zip(lowers, value.spans, strict=True)]


def deallocate(context: Context, node: Node) -> None:
    """NULLIFY too."""
    is_nullify = kind(node) == "Nullify_Stmt"
    for item in listed(node.children[is_nullify]):
        context.pointers.targets[_pointer(context, item)] = ABSENT
    options = [] if is_nullify else listed(node.children[1])
    _succeed(context, dict(option.children for option in options).get("STAT"))


def _succeed(context: Context, status: Node) -> None:
    if status is not None:
        target = _assignable(context, expressions.entity(context, status), status)
        context.assign(target.reference(()), integer(0))
