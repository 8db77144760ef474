"""Which names a routine's statements assign and read, judged from the text alone."""

from collections.abc import Iterable
from functools import cache

from .scopes import Scope, StatementFunction, Symbol
from .trees import Node, branches, descendants, is_construct, kind, listed, name_of, names_in


def base_name(designator: Node) -> str:
    return name_of(next(part for part in descendants(designator) if kind(part) == "Name"))


def loop_variable(statement: Node) -> str | None:
    controls = (part for part in descendants(statement) if kind(part) == "Loop_Control")
    counter = next((control.children[1] for control in controls), None)
    return name_of(counter[0]) if counter else None


@cache
def assigned_names(scope: Scope) -> set[str]:
    """The variables that a procedure may assign. All that it passes to a subroutine count."""
    names: set[str] = set()
    for node in descendants(scope.node) if scope.kind != "module" else ():
        if kind(node) == "Assignment_Stmt":
            names.add(base_name(node.children[0]))
        elif kind(node) == "Call_Stmt":
            for argument in listed(node.children[1]):
                actual = argument.children[1] if kind(argument) == "Actual_Arg_Spec" else argument
                if kind(actual) in ("Name", "Part_Ref", "Data_Ref"):
                    names.add(base_name(actual))
        elif kind(node) == "Read_Stmt":
            names |= names_in(node)
        elif kind(node) == "Loop_Control":
            names.add(loop_variable(node) or "")
    return {name for name in names if not _is_fixed(scope, name)}


def _is_fixed(scope: Scope, name: str) -> bool:
    symbol = scope.names.get(name)
    return isinstance(symbol, Symbol) and bool(symbol.attributes & {"intent(in)", "parameter"})


class Outside:
    """The names in a routine, apart from those in some of its statements."""

    def __init__(self, routine: Scope, part: list[Node]) -> None:
        self.mentioned: set[str] = set()
        self.read: set[str] = set()
        self._part = {id(node) for node in part}
        self.has_jumps = any("Goto" in kind(node) for node in descendants(routine.statements))
        self._block(routine.statements, set())
        waiting = dict(routine.names)
        while used := [waiting.pop(name) for name in sorted(self.mentioned & set(waiting))]:
            for definition in used:
                if isinstance(definition, Scope):
                    self._reads(names_in(definition.node), set())
                elif isinstance(definition, StatementFunction):
                    self._reads(names_in(definition.value), set())

    def _reads(self, names: set[str], assigned: set[str]) -> None:
        self.mentioned |= names
        self.read |= names if self.has_jumps else names - assigned

    def _block(self, nodes: Iterable[Node], assigned: set[str]) -> None:
        """`assigned` has the scalars that surely have a value from after the part."""
        for node in nodes:
            holds_part = any(id(inner) in self._part for inner in descendants(node))
            if holds_part:
                assigned.clear()
            if id(node) in self._part:
                continue
            if kind(node) in ("If_Construct", "Case_Construct"):
                for head, body in branches(node):
                    self._block([head, *body], set(assigned))
            elif is_construct(node):
                self._block(node.children, set(assigned))
            elif kind(node) == "Assignment_Stmt" and kind(node.children[0]) == "Name":
                self._reads(names_in(node.children[2]), assigned)
                assigned.add(name_of(node.children[0]))
            elif kind(node).endswith("Do_Stmt") and (counter := loop_variable(node)):
                self._reads(names_in(node) - {counter}, assigned)
                assigned.add(counter)
            else:
                self._reads(names_in(node), assigned)
            self.mentioned |= assigned


@cache
def allocations(scope: Scope) -> dict[str, list[tuple[Scope, Node]]]:
    """The shapes that ALLOCATE gives each name, here and in the procedures inside."""
    found: dict[str, list[tuple[Scope, Node]]] = {}
    for node in descendants(scope.statements):
        if kind(node) == "Allocation" and kind(node.children[0]) == "Name":
            found.setdefault(name_of(node.children[0]), []).append((scope, node.children[1]))
    for procedure in scope.procedures():
        for name, shapes in allocations(procedure).items():
            if name not in procedure.names:
                found[name] = found.get(name, []) + shapes
    return found
