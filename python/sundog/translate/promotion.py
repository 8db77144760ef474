"""Translates a routine for one point or one column together with the loops that call it."""

from collections.abc import Iterator

from .errors import RefusalError
from .parts import Division, Part
from .reading.scopes import Scope
from .reading.trees import Node, descendants, is_construct, is_do, kind, names_in
from .reading.usage import loop_variable


def promote(callee: Division, notes: list[str]) -> list[Part]:
    if any(len(set(part.schedule.mapping.loops.values()) - {""}) > 1 for part in callee.parts):
        return []
    library, parts = callee.library, []
    names = _with_forwarders(callee.routine, library.routines())
    for caller in library.routines():
        library.prepare(caller)
        block = [] if caller is callee.routine else caller.statements
        for nest in _nests(block, names, "elemental" in callee.routine.attributes):
            division = Division(library, caller, callee.exact_sums)
            try:
                division.add([nest])
            except RefusalError as refusal:
                if not callee.parts:
                    raise
                place, reason = refusal.place, refusal.reason
                notes.append(f"{place}: note: the columns are taken one at a time: {reason}")
            parts += division.parts
    return parts


def _with_forwarders(routine: Scope, others: list[Scope]) -> set[str]:
    """A procedure that calls it outside any loop is for one column too."""
    calls = {
        other.name: names_in([node for node in other.statements if not is_do(node)])
        for other in others
    }
    names = {routine.name}
    while more := {name for name, called in calls.items() if called & names} - names:
        names |= more
    return names


def _nests(block: list[Node], names: set[str], is_elemental: bool) -> Iterator[Node]:
    """The outermost loops whose counters are in the calls, and calls on whole arrays."""
    for node in block:
        if names.isdisjoint(names_in(node)):
            continue
        calls = (s for s in descendants(node) if kind(s) in ("Call_Stmt", "Assignment_Stmt"))
        counter = loop_variable(node.children[0]) if is_do(node) else None
        if any(counter in (used := names_in(call)) and used & names for call in calls):
            yield node
        elif is_construct(node) and kind(node) != "Block_Construct":
            yield from _nests(node.children[1:-1], names, is_elemental)
        elif kind(node) in ("Call_Stmt", "Assignment_Stmt") and is_elemental:
            yield node
