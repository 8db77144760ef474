"""What each module, procedure and BLOCK declares.

Declarations are only recorded here, as pieces of the syntax tree. Lowering interprets those that
the translated statements use, so a file may hold anything else that Fortran allows.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from .source import Source
from .trees import Node


@dataclass(eq=False)
class Symbol:
    """A variable, a named constant or a component."""

    name: str
    scope: Scope
    type: Node = None  # None if it is implicit
    length: Node = None  # the 8 of `real x*8`
    shape: Node = None
    initial: Node = None  # an expression, or the list of an array's values in DATA
    common: str = ""  # the name and the members of its COMMON block
    attributes: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Binding:
    """A type-bound procedure."""

    procedure: str
    passed_to: str | None  # the dummy that takes the object: "" for the first, None for none


@dataclass(eq=False)
class DerivedType:
    name: str
    scope: Scope
    parent: str = ""
    is_abstract: bool = False
    components: dict[str, Symbol] = field(default_factory=dict)
    bindings: dict[str, Binding] = field(default_factory=dict)
    generics: dict[str, list[str]] = field(default_factory=dict)


@dataclass(eq=False)
class Generic:
    scope: Scope
    specifics: list[str]


@dataclass(eq=False)
class StatementFunction:
    result: Symbol
    dummies: list[str]
    value: Node


@dataclass(frozen=True)
class Missing:
    """A name that comes, or may come, from a module whose source was not found."""

    module: str


@dataclass(frozen=True)
class Use:
    module: str
    renames: dict[str, str]  # from the local name
    only: bool


@dataclass(eq=False)
class Scope:
    kind: str  # "module", "program", "subroutine", "function" or "block"
    name: str
    node: Node
    source: Source
    parent: Scope | None
    names: dict[str, Definition] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    implicit: dict[str, Node] = field(default_factory=dict)  # by the first letter
    has_implicit_none: bool = False
    is_private: dict[str, bool] = field(default_factory=dict)  # "" has the default
    attributes: set[str] = field(default_factory=set)  # such as "elemental", or "save" for all
    dummies: list[str] = field(default_factory=list)
    result: str = ""
    statements: list[Node] = field(default_factory=list)

    def symbol(self, name: str) -> Symbol:
        """The symbol of this scope, which is added if it is new."""
        found = self.names.get(name)
        if not isinstance(found, Symbol):
            found = self.names[name] = Symbol(name, self)
        return found

    def exports(self, name: str) -> bool:
        return not self.is_private.get(name, self.is_private.get("", False))

    def procedures(self) -> list[Scope]:
        return [found for found in self.names.values() if isinstance(found, Scope)]

    def hosts(self) -> list[Scope]:
        """This scope and those around it, from the inside out."""
        return [self, *self.parent.hosts()] if self.parent else [self]


Definition = Symbol | DerivedType | Generic | StatementFunction | Scope | Missing
