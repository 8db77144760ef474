"""Divides a routine into the parts that are translated and the statements that stay in Fortran.

All of the routine, or of what is marked in it, is tried as one part first. Between its loop nests
may stand statements that only the host can run, such as a WRITE or a halo exchange. The routine is
then cut at those. It is also cut between nests that need different grids. A nest that cannot be
translated is an error.
"""

from dataclasses import dataclass, field

from .errors import HostOnlyError, RefusalError
from .ir.statements import Block, Kernel, Loop, Refused, While, accesses, written
from .lowering.part import lower_part
from .passes.pipeline import simplify
from .reading.library import Library
from .reading.scopes import Scope, Symbol
from .reading.trees import Node, branches, descendants, is_do, kind, names_in, span
from .reading.usage import loop_variable
from .scheduling.axes import ConflictError, OrderedSumError
from .scheduling.search import Schedule, schedule


@dataclass
class Part:
    routine: Scope
    nodes: list[Node]
    kernel: Kernel
    schedule: Schedule
    inlined: list[Scope]

    @property
    def span(self) -> tuple[int, int]:
        return span(self.nodes[0])[0], span(self.nodes[-1])[1]

    def overlaps(self, other: "Part") -> bool:
        (first, last), (other_first, other_last) = self.span, other.span
        return self.routine is other.routine and first <= other_last and other_first <= last


@dataclass
class Division:
    library: Library
    routine: Scope
    exact_sums: bool
    parts: list[Part] = field(default_factory=list)
    kept: list[RefusalError] = field(default_factory=list)  # why statements stay in Fortran

    def add(self, nodes: list[Node]) -> None:
        """Translates what it can of statements that follow each other."""
        nodes = _on_lines_of_their_own(nodes)
        if not nodes:
            return
        lowered = lower_part(self.library, self.routine, nodes)
        try:
            kernel = simplify(lowered)
            if _has_array_work(kernel.body):
                planned = schedule(kernel.body, self.exact_sums)
                self.parts.append(Part(self.routine, nodes, kernel, planned, lowered.inlined))
        except RefusalError as refusal:
            self._cut(nodes, refusal)

    def _cut(self, nodes: list[Node], refusal: RefusalError) -> None:
        position = refusal.place.outermost().position if refusal.place else 0
        n = next((n for n, node in enumerate(nodes) if span(node)[1] >= position), 0)
        if isinstance(refusal, ConflictError) and len(nodes) > 1:
            self.add(nodes[: n or 1])
            self.add(nodes[n or 1 :])
            return
        inner = self._blocks_to_enter(nodes[n], refusal)
        self.add(nodes[:n])
        for block in inner:
            self.add(block)
        self.add(nodes[n + 1 :])

    def _blocks_to_enter(self, node: Node, refusal: RefusalError) -> list[list[Node]]:
        """The statement stays in Fortran, but for these blocks inside it; or it is refused."""
        body = lower_part(self.library, self.routine, [node]).body
        inner = _blocks_inside(node)
        is_head_refused = any(isinstance(statement, Refused) for statement in body)
        if inner and (_has_array_work(body) or is_head_refused):
            self.kept += [refusal] * is_head_refused
            return inner
        if isinstance(refusal, HostOnlyError):
            can_stay = not _has_array_work(body)
        elif isinstance(refusal, OrderedSumError):
            can_stay = not any(variable.bounds for variable in written(body))
        else:
            can_stay = not self._looks_like_array_work(node)
        if not can_stay:
            raise refusal
        self.kept.append(refusal)
        return []

    def _looks_like_array_work(self, node: Node) -> bool:
        for part in descendants(node):
            if is_do(part) or kind(part).startswith(("Where", "Forall", "Call")):
                return True
            if kind(part) == "Assignment_Stmt":
                found = (self.library.find(self.routine, name) for name in names_in(part))
                if any(isinstance(symbol, Symbol) and symbol.shape for symbol in found):
                    return True
        return False


def _has_array_work(block: Block) -> bool:
    return any(
        access.ref.subscripts and any(isinstance(s, Loop | While) for s in access.around)
        for access in accesses(block)
    )


def _blocks_inside(node: Node) -> list[list[Node]]:
    """Those of a construct that can stay in Fortran, round parts that are translated."""
    if kind(node) in ("If_Construct", "Case_Construct"):
        return [body for _, body in branches(node)]
    is_entered = kind(node) == "Associate_Construct" or _is_time_loop(node)
    return [list(node.children[1:-1])] * is_entered


def _is_time_loop(node: Node) -> bool:
    """A loop around other loops or calls, whose counter picks no elements."""
    if kind(node) != "Block_Nonlabel_Do_Construct" or "CONCURRENT" in str(node.children[0]):
        return False
    counter = loop_variable(node.children[0])
    work = [
        inner
        for inner in node.children[1:-1]
        if kind(inner) != "Assignment_Stmt" or kind(inner.children[0]) != "Name"
    ]
    statements = (s for s in descendants(work) if kind(s) in ("Assignment_Stmt", "Call_Stmt"))
    picks = (part for part in descendants(list(statements)) if kind(part) == "Part_Ref")
    return all(counter not in names_in(part) for part in picks)


def _on_lines_of_their_own(nodes: list[Node]) -> list[Node]:
    """A wrapper goes between lines, so a part cannot share one with a statement outside it."""
    nodes = list(nodes)
    while nodes and any(other == span(nodes[0])[0] for _, other in _neighbours(nodes[0], -1)):
        del nodes[0]
    while nodes and any(other == span(nodes[-1])[1] for other, _ in _neighbours(nodes[-1], 1)):
        del nodes[-1]
    return nodes


def _neighbours(node: Node, direction: int) -> list[tuple[int, int]]:
    siblings = node.parent.children
    n = next(n for n, sibling in enumerate(siblings) if sibling is node) + direction
    if 0 <= n < len(siblings):
        return [span(siblings[n])]
    return _neighbours(node.parent, direction) if kind(node.parent) == "Execution_Part" else []
