"""Lowers a run of statements of a routine."""

from dataclasses import dataclass

from ..errors import RefusalError
from ..ir.expressions import Variable
from ..ir.statements import Block, written
from ..reading.library import Library
from ..reading.scopes import Scope
from ..reading.trees import Node, descendants, is_do, kind, listed, names_in
from ..reading.usage import Outside, base_name
from . import expressions, statements
from .context import Context, Surroundings


@dataclass
class Lowered:
    body: Block
    unobserved: set[Variable]  # scalars of the host that nothing but this part reads again
    repeats: bool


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
            raise expressions.varying_record(variable.name, place)
    frames = [*context.modules.values(), *reversed(context.root.chain())]
    entry = [statement for frame in frames for statement in frame.entry]
    return Lowered([*context.declarations, *entry, *context.block], context.unobserved, repeats)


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
