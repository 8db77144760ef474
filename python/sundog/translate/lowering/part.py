"""Lowers a run of statements of a routine."""

from collections import Counter
from dataclasses import dataclass

from ..errors import HostOnlyError, RefusalError
from ..ir.expressions import Variable
from ..ir.statements import Block, Refused, written
from ..reading.library import Library
from ..reading.scopes import Scope
from ..reading.trees import Node, descendants, is_do, kind, label_of, listed, names_in
from ..reading.usage import Outside, base_name
from . import records, statements
from .context import Context, Surroundings


@dataclass
class Lowered:
    body: Block
    unobserved: set[Variable]  # scalars of the host that nothing but this part reads again
    repeats: bool
    inlined: list[Scope]


def lower_part(library: Library, routine: Scope, nodes: list[Node]) -> Lowered:
    around = _constructs_around(routine, nodes[0])
    outside = Outside(routine, nodes)
    repeats = outside.has_jumps or any(map(is_do, around))
    ends_routine = nodes[-1] is routine.statements[-1]
    surroundings = Surroundings(outside.mentioned, outside.read, repeats, ends_routine)
    context = Context(library, routine, surroundings)
    for construct in around:
        if kind(construct) == "Associate_Construct":
            _associate_again(context, construct.children[0])
    statements.procedure_body(context, nodes + routine.node.children[-1:] * ends_routine)
    for variable, place in context.frozen:
        if variable in written(context.block):
            raise records.varying(variable.name, place)
    frames = [*context.modules.values(), *reversed(context.root.chain())]
    entry = [statement for frame in frames for statement in frame.entry]
    body = [*_entered_from_outside(routine, nodes), *context.declarations, *entry, *context.block]
    return Lowered(body, context.unobserved, repeats, list(context.inlined))


def _entered_from_outside(routine: Scope, nodes: list[Node]) -> Block:
    """A statement to which the rest of the routine jumps must stay outside the wrapper."""

    def labels(some: list[Node]) -> Counter[int]:
        return Counter(int(str(part)) for part in descendants(some) if kind(part) == "Label")

    outside = labels(routine.statements) - labels(nodes)
    places = [routine.source.place(node) for node in nodes if label_of(node) in outside]
    reason = "a statement that is not translated refers to this label"
    return [Refused(place, HostOnlyError(reason, place)) for place in places]


def _constructs_around(routine: Scope, node: Node) -> list[Node]:
    """Outermost first."""
    parent = node.parent
    return [] if parent is routine.node else [*_constructs_around(routine, parent), parent]


def _associate_again(context: Context, head: Node) -> None:
    """The part lies in an ASSOCIATE that stays in Fortran, so its selectors must still hold."""
    context.place = context.root.scope.source.place(head)
    names = names_in([association.children[0] for association in listed(head.children[1])])
    for association in listed(head.children[1]):
        selector = association.children[2]
        is_plain = all(kind(part) in ("Name", "Data_Ref") for part in descendants(selector))
        if not is_plain or base_name(selector) in names:
            reason = (
                f"part of this ASSOCIATE stays in Fortran, so '{selector}' must be a plain name"
            )
            raise RefusalError(reason, context.place)
    try:
        context.frame = statements.associations(context, head)
    except RefusalError as refusal:
        raise RefusalError(refusal.reason, context.place) from None
