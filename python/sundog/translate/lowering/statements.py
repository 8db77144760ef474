"""Executable statements and constructs."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce

from ..errors import HostOnlyError, RefusalError
from ..ir import build
from ..ir.expressions import FALSE, INTEGER, LOGICAL, TRUE, Const, Expr, integer
from ..ir.statements import Block, Refused, Statement, While, transform
from ..reading.declarations import read_scope
from ..reading.trees import Node, branches, descendants, is_do, kind, label_of, listed, name_of
from . import arguments, assignments, calls, expressions, text_conditions
from .context import Context, Frame
from .jumps import Jump
from .pointers import UndecidedError
from .values import Entity, View, scalar

_INPUT_AND_OUTPUT = ("Print", "Write", "Read", "Open", "Close", "Flush", "Rewind", "Inquire")


def procedure_body(context: Context, nodes: Sequence[Node]) -> None:
    outer, context.constructs = context.constructs, []
    try:
        body = context.collect(lambda: context.up_to(context.frame, lambda: block(context, nodes)))
    finally:
        context.constructs = outer
    context.block += transform(body, _refuse_jump)


def _refuse_jump(statement: Statement) -> Block:
    if not isinstance(statement, Jump):
        return [statement]
    reason = "this jumps backwards, or out of the part that is translated"
    return [Refused(statement.place, HostOnlyError(reason, statement.place))]


def block(context: Context, nodes: Sequence[Node]) -> None:
    labelled = [n for n, node in enumerate(nodes) if n and label_of(node)]
    shared = next((n for n, node in enumerate(nodes) if kind(node) == "Label_Do_Stmt"), None)
    if shared is not None:  # an inner loop that ends on the same statement as this one
        block(context, nodes[:shared])
        statement(context, nodes[shared], partial(_do, context, nodes[shared], nodes[shared + 1 :]))
        return
    if labelled:
        label = (context.frame.procedure(), label_of(nodes[labelled[-1]]))
        context.up_to(label, lambda: block(context, nodes[: labelled[-1]]))
    for node in nodes[labelled[-1] if labelled else 0 :]:
        statement(context, node)


def statement(context: Context, node: Node, lower: Callable[[], None] | None = None) -> None:
    place = context.place = context.frame.scope.source.place(node, context.frame.caller)
    targets = dict(context.pointers.targets)
    try:
        context.block += context.collect(lower or partial(_dispatch, context, node))
    except RefusalError as refusal:
        refusal.place = refusal.place or place
        context.block.append(Refused(place, refusal))
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        # fparser checks only the grammar, and nothing here repeats a compiler's other checks.
        reason = f"this is not valid Fortran, or of a form that is not translated ({error!r})"
        context.block.append(Refused(place, RefusalError(reason, place)))
    except UndecidedError as undecided:
        context.pointers.targets, flag = targets, undecided.flag

        def assuming(holds: bool) -> None:
            context.pointers.assumed[flag] = holds
            statement(context, node, lower)
            del context.pointers.assumed[flag]

        context.branch(flag, partial(assuming, True), partial(assuming, False))


def _handler(rule: str) -> Callable[[Context, Node], None] | None:
    return {
        "If_Stmt": _if_statement,
        "If_Construct": _if_construct,
        "Case_Construct": _select_case,
        "Associate_Construct": _associate,
        "Block_Construct": _block_construct,
        "Exit_Stmt": _exit_or_cycle,
        "Cycle_Stmt": _exit_or_cycle,
        "Goto_Stmt": _go_to,
        "Return_Stmt": _return,
        "Call_Stmt": calls.subroutine,
        "Assignment_Stmt": assignments.assignment,
        "Pointer_Assignment_Stmt": assignments.pointer_assignment,
        "Allocate_Stmt": assignments.allocate,
        "Deallocate_Stmt": assignments.deallocate,
        "Nullify_Stmt": assignments.deallocate,
        "Where_Stmt": assignments.where,
        "Where_Construct": assignments.where,
        "Forall_Stmt": assignments.forall,
        "Forall_Construct": assignments.forall,
    }.get(rule)


def _dispatch(context: Context, node: Node) -> None:
    rule = kind(node)
    word = rule.removesuffix("_Stmt").replace("_", " ").upper()
    if is_do(node):
        _do(context, node.children[0], node.children[1:])
    elif handler := _handler(rule):
        handler(context, node)
    elif rule.removesuffix("_Stmt") in _INPUT_AND_OUTPUT:
        raise HostOnlyError(f"a kernel cannot do input or output, as this {word} does")
    elif rule in ("Stop_Stmt", "Error_Stop_Stmt"):
        raise HostOnlyError("a kernel cannot stop the program; set a flag, and test it afterwards")
    elif rule == "Data_Stmt" and context.frame.procedure() is not context.root:
        pass
    elif not rule.startswith("End_") and rule not in ("Continue_Stmt", "Format_Stmt"):
        raise HostOnlyError(f"{word} is not translated")


def _construct(context: Context, head: Node, is_loop: bool, lower: Callable[[], None]) -> None:
    """EXIT may name any construct."""
    context.constructs.append((name_of(head.item.name or ""), is_loop))
    try:
        context.up_to(_label(context, "exit", len(context.constructs)), lower)
    finally:
        context.constructs.pop()


def _label(context: Context, word: str, depth: int) -> Hashable:
    return context.frame.procedure(), word, depth


def _exit_or_cycle(context: Context, node: Node) -> None:
    word, name = node.children
    depths = [
        depth
        for depth, (own, is_loop) in enumerate(context.constructs, 1)
        if (is_loop if name is None else own == name_of(name))
    ]
    context.block.append(Jump(context.place, _label(context, word.lower(), max(depths, default=0))))


def _go_to(context: Context, node: Node) -> None:
    label = (context.frame.procedure(), int(str(node.children[0])))
    context.block.append(Jump(context.place, label))


def _return(context: Context, node: Node) -> None:
    if node.children[0] is not None:
        raise RefusalError("an alternate RETURN is not translated")
    frame = context.frame.procedure()
    can_return = frame is not context.root or context.surroundings.ends_routine
    context.block.append(Jump(context.place, frame if can_return else None))


# ---- Conditions ----


def _if_statement(context: Context, node: Node) -> None:
    condition, action = node.children
    context.when(expressions.evaluate(context, condition), lambda: statement(context, action))


def _first_that_holds(
    context: Context, parts: list[tuple[Node, list[Node]]], test: Callable[[Node], Expr]
) -> None:
    if parts:
        head, body = parts[0]
        context.place = context.frame.scope.source.place(head, context.frame.caller)
        rest = partial(_first_that_holds, context, parts[1:], test)
        context.branch(test(head), partial(block, context, body), rest)


def _if_construct(context: Context, node: Node) -> None:
    def test(head: Node) -> Expr:
        return (
            TRUE if kind(head) == "Else_Stmt" else expressions.evaluate(context, head.children[0])
        )

    def lower() -> None:
        end = (context.frame.procedure(), label_of(node.children[-1]))
        context.up_to(end, lambda: _first_that_holds(context, branches(node), test))

    _construct(context, node.children[0], False, lower)


def _select_case(context: Context, node: Node) -> None:
    chosen = node.children[0].children[0]
    is_text = text_conditions.has_text([head for head, _ in branches(node)])
    selector = None if is_text else expressions.evaluate(context, chosen)

    def compare(name: str, bound: Node) -> Expr:
        if selector is None:
            return text_conditions.comparison(context, chosen, name, bound)
        return build.compare(name, selector, expressions.evaluate(context, bound))

    def matches(item: Node) -> Expr:
        if kind(item) != "Case_Value_Range":
            return compare("==", item)
        ends = zip((">=", "<="), item.children, strict=True)
        return reduce(build.both, (compare(name, end) for name, end in ends if end is not None))

    def cases_of(head: Node) -> list[Node]:
        return listed(head.children[0].children[0])

    def test(head: Node) -> Expr:
        return reduce(build.either, map(matches, cases_of(head)), FALSE) if cases_of(head) else TRUE

    parts = sorted(branches(node)[1:], key=lambda part: not cases_of(part[0]))
    _construct(context, node.children[0], False, lambda: _first_that_holds(context, parts, test))


# ---- Loops ----


def _do(context: Context, head: Node, body: Sequence[Node]) -> None:
    control = next((part for part in descendants(head) if kind(part) == "Loop_Control"), None)
    condition, counter, _, concurrent = control.children if control else [None] * 4

    def turn() -> None:
        context.up_to(
            _label(context, "cycle", len(context.constructs)), lambda: block(context, body)
        )

    if counter:
        _construct(context, head, True, lambda: _counted(context, counter[0], counter[1], turn))
    elif concurrent:
        triplets, mask = concurrent.children
        _construct(context, head, True, lambda: _concurrent(context, listed(triplets), mask, turn))
    else:
        _construct(context, head, True, lambda: _while(context, condition, turn))


def _counting(
    context: Context, name: str, limits: Sequence[Node], turn: Callable[[Expr], None]
) -> Expr:
    """Emits a loop, and gives the value of its counter afterwards."""
    values = [expressions.evaluate(context, node) for node in limits if node is not None]
    if any(value.type.base != "integer" for value in values):
        raise RefusalError("the bounds of this loop are not integers")
    first, last, step = (context.capture(value, "bound") for value in [*values, integer(1)][:3])
    turns = build.divide(build.add(build.subtract(last, first), step), step)

    def after(count: Expr) -> Expr:
        return build.add(first, build.multiply(count, step))

    if isinstance(step, Const) and step.value:
        context.loop(name, first, last, int(step.value), turn)
    else:
        context.loop(name, integer(0), build.add(turns, -1), 1, lambda count: turn(after(count)))
    return after(build.apply(INTEGER, "max", turns, integer(0)))


def _counted(context: Context, name: Node, limits: list[Node], turn: Callable[[], None]) -> None:
    counter = expressions.data(context, name)
    assert isinstance(counter, View)

    def counted_turn(value: Expr) -> None:
        context.assign(counter.reference(()), value)
        turn()

    context.assign(counter.reference(()), _counting(context, name_of(name), limits, counted_turn))


def _concurrent(
    context: Context, triplets: list[Node], mask: Node, turn: Callable[[], None]
) -> None:
    if not triplets:
        context.when(TRUE if mask is None else expressions.evaluate(context, mask), turn)
        return
    name, *limits = triplets[-1].children

    def inner(value: Expr) -> None:
        with context.inside(context.frame.with_aliases({name_of(name): scalar(value)})):
            _concurrent(context, triplets[:-1], mask, turn)

    _counting(context, name_of(name), limits, inner)


def _while(context: Context, condition: Node, turn: Callable[[], None]) -> None:
    going = context.local("going", LOGICAL)

    def test() -> None:
        context.assign(
            going, TRUE if condition is None else expressions.evaluate(context, condition)
        )

    def tested_turn() -> None:
        turn()
        test()

    test()
    context.block.append(While(context.place, going, context.repeatedly(tested_turn)))


# ---- Scopes ----


def associations(context: Context, head: Node) -> Frame:
    aliases: dict[str, Entity] = {}
    for association in listed(head.children[1]):
        name, _, selector = association.children
        found = expressions.followed(context, expressions.entity(context, selector))
        is_component = kind(selector) == "Data_Ref" and kind(selector.children[-1]) == "Name"
        if is_component and isinstance(found, View):
            found.variable.name = name_of(name)
        aliases[name_of(name)] = arguments.fixed(context, found, name_of(name))
    return context.frame.with_aliases(aliases)


def _associate(context: Context, node: Node) -> None:
    with context.inside(associations(context, node.children[0])):
        _construct(context, node.children[0], False, lambda: block(context, node.children[1:]))


def _block_construct(context: Context, node: Node) -> None:
    scope = read_scope(node, context.frame.scope.source, context.frame.scope)
    frame = Frame(scope, context.frame, context.frame.caller)
    body: list[Statement] = []
    with context.inside(frame, body):
        _construct(context, node.children[0], False, lambda: block(context, scope.statements))
    context.block += [*frame.entry, *body]
