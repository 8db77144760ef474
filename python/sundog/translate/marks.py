"""Finds the statements that the user has chosen, by comments or by the numbers of lines."""

import re

from .errors import RefusalError
from .reading.scopes import Scope
from .reading.trees import Node, branches, first_statement, is_do, kind, last_statement, span

_MARK = re.compile(r"\s*[!c*]\$sundog\s+(\w*)", re.IGNORECASE)
_ENTERED = ("If_Construct", "Case_Construct", "Associate_Construct")


def marked_lines(routine: Scope) -> list[tuple[int, int]]:
    """What lies between `!$sundog begin` and `!$sundog end`, as lines of the file."""
    if not routine.statements:
        return []
    source, found, begin = routine.source, [], None
    first = span(routine.node)[0]
    last = next(span(part)[0] for part in routine.node.children if _ends_statements(part))
    for position in range(first, last):
        if mark := _MARK.match(source.lines[position - 1].text):
            place = source.place_at(position)
            if mark[1].lower() != ("end" if begin else "begin"):
                raise RefusalError(f"expected !$sundog {'end' if begin else 'begin'}", place)
            if begin:
                found.append((begin.line, place.line))
            begin = None if begin else place
    if begin:
        raise RefusalError("this has no !$sundog end", begin)
    return found


def _ends_statements(part: Node) -> bool:
    return kind(part).startswith("End_") or kind(part).endswith("Subprogram_Part")


def statements_between(routine: Scope, first: int, last: int) -> list[Node]:
    """The statements of one block that lie in those lines of the routine's file."""
    source = routine.source

    def lines_of(node: Node) -> list[int]:
        return [source.place_at(position).line for position in span(node)]

    def search(block: list[Node]) -> list[Node]:
        touched = [n for n in block if lines_of(n)[0] <= last and lines_of(n)[1] >= first]
        cut = [node for node in touched if lines_of(node)[0] < first or lines_of(node)[1] > last]
        if not cut:
            return touched
        head, end = first_statement(cut[0]), last_statement(cut[0])
        is_inside = lines_of(head)[1] < first and last < lines_of(end)[0]
        if is_inside and (is_do(cut[0]) or kind(cut[0]) in _ENTERED):
            inner = [found for _, body in branches(cut[0]) if (found := search(body))]
            if len(inner) == 1:
                return inner[0]
        reason = f"lines {first} to {last} hold only part of this; they must be whole statements"
        raise RefusalError(reason, source.place(cut[0]))

    return search(routine.statements)
