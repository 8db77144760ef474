"""Statements, and the ways to walk and rebuild them.

A block means what it would in Fortran: its statements and the turns of its loops run in order.
Scheduling only marks the loops that may run otherwise. Passes make new statements, and never
change one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from ..errors import Place, RefusalError
from . import build
from .expressions import Expr, Op, Ref, Rewrite, Variable, children, references
from .folding import integer_of


@dataclass(frozen=True, eq=False)
class Statement:
    place: Place

    def expressions(self) -> list[Expr]:
        """What it evaluates, apart from its blocks."""
        return []

    def blocks(self) -> list[Block]:
        return []

    def with_blocks(self, change: Callable[[Block], Block]) -> Statement:
        return self

    def with_expressions(self, change: Rewrite) -> Statement:
        return self

    @cached_property
    def written(self) -> frozenset[Variable]:
        return frozenset().union(*(written(block) for block in self.blocks()))

    @cached_property
    def read(self) -> frozenset[Variable]:
        own = frozenset(ref.variable for e in self.expressions() for ref in references(e))
        return own.union(*(s.read for block in self.blocks() for s in block))

    def mentions(self, variable: Variable) -> bool:
        return variable in self.written or variable in self.read


Block = Sequence[Statement]


@dataclass(frozen=True, eq=False)
class Assign(Statement):
    target: Ref
    value: Expr

    def expressions(self) -> list[Expr]:
        return [*self.target.subscripts, self.value]

    def with_expressions(self, change: Rewrite) -> Statement:
        target = change(self.target)
        assert isinstance(target, Ref)
        return Assign(self.place, target, change(self.value))

    @cached_property
    def written(self) -> frozenset[Variable]:
        return frozenset([self.target.variable])


@dataclass(frozen=True, eq=False)
class If(Statement):
    condition: Expr
    body: Block
    otherwise: Block = ()

    def expressions(self) -> list[Expr]:
        return [self.condition]

    def blocks(self) -> list[Block]:
        return [self.body, self.otherwise]

    def with_blocks(self, change: Callable[[Block], Block]) -> Statement:
        return If(self.place, self.condition, change(self.body), change(self.otherwise))

    def with_expressions(self, change: Rewrite) -> Statement:
        return replace(self, condition=change(self.condition))


class Order(Enum):
    SERIAL = auto()  # turn after turn: `for` or `repeat`
    PARALLEL = auto()  # each statement for all turns at once: a region
    SWEEP = auto()  # level after level, in all columns at once


@dataclass(frozen=True, eq=False)
class Loop(Statement):
    """A counted loop. Nothing in its body changes the value of `first` or `last`."""

    index: Variable
    first: Expr
    last: Expr
    step: int
    body: Block
    order: Order = Order.SERIAL
    axis: str = ""  # unless it is serial
    reductions: dict[Variable, str] = field(default_factory=dict)  # "max", "min" or "+"

    @property
    def low(self) -> Expr:
        return self.first if self.step > 0 else self.last

    @property
    def high(self) -> Expr:
        return self.last if self.step > 0 else self.first

    @property
    def turns(self) -> Expr:
        """Negative numbers stand for none."""
        return build.divide(build.add(build.subtract(self.last, self.first), self.step), self.step)

    def has_at_most(self, turns: int) -> bool:
        count = integer_of(self.turns)
        return count is not None and count <= turns

    def index_at(self, turn: build.Operand) -> Expr:
        return build.add(self.first, build.multiply(turn, self.step))

    def expressions(self) -> list[Expr]:
        return [self.first, self.last]

    def blocks(self) -> list[Block]:
        return [self.body]

    def with_blocks(self, change: Callable[[Block], Block]) -> Statement:
        return replace(self, body=change(self.body))

    def with_expressions(self, change: Rewrite) -> Statement:
        return replace(self, first=change(self.first), last=change(self.last))


@dataclass(frozen=True, eq=False)
class While(Statement):
    condition: Expr  # reads no array
    body: Block

    def expressions(self) -> list[Expr]:
        return [self.condition]

    def blocks(self) -> list[Block]:
        return [self.body]

    def with_blocks(self, change: Callable[[Block], Block]) -> Statement:
        return replace(self, body=change(self.body))

    def with_expressions(self, change: Rewrite) -> Statement:
        return replace(self, condition=change(self.condition))


@dataclass(frozen=True, eq=False)
class Declare(Statement):
    """The variable is undefined here, and lives to the end of the block."""

    variable: Variable


@dataclass(frozen=True, eq=False)
class Allocate(Statement):
    """The bounds of a local array are evaluated here. Propagation removes it."""

    variable: Variable


@dataclass(frozen=True, eq=False)
class Require(Statement):
    """The translation is right only if the condition holds. Propagation removes it."""

    condition: Expr
    reason: str
    is_host_work: bool = False  # it keeps a statement such as WRITE from being reached

    def expressions(self) -> list[Expr]:
        return [self.condition]

    def with_expressions(self, change: Rewrite) -> Statement:
        return replace(self, condition=change(self.condition))


@dataclass(frozen=True, eq=False)
class Refused(Statement):
    """A statement that cannot be translated. That is an error unless it is in dead code."""

    refusal: RefusalError


@dataclass
class Kernel:
    """A translated part of a routine."""

    body: Block
    requirements: list[Require] = field(default_factory=list)  # on the host's scalars


def written(block: Block) -> frozenset[Variable]:
    return frozenset().union(*(statement.written for statement in block))


def statements(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for inner in statement.blocks():
            yield from statements(inner)


def declared(block: Block) -> set[Variable]:
    return {s.variable for s in statements(block) if isinstance(s, Declare)}


def transform(block: Block, rule: Callable[[Statement], Block]) -> Block:
    """Replaces each statement by what the rule gives for it, from the innermost out."""
    return [new for s in block for new in rule(s.with_blocks(lambda b: transform(b, rule)))]


def rewrite_block(block: Block, rule: Rewrite) -> Block:
    """Rewrites every expression, and the targets of assignments too."""
    return transform(block, lambda s: [s.with_expressions(lambda e: build.rewrite(e, rule))])


def with_references(block: Block, changes: dict[Statement, dict[Expr, Expr]]) -> Block:
    """Replaces references in the given statements only."""

    def replaced(expr: Expr, refs: dict[Expr, Expr]) -> Expr:
        found = refs.get(expr, expr)
        return build.rebuilt(found, tuple(replaced(part, refs) for part in children(found)))

    def change(statement: Statement) -> Statement:
        if refs := changes.get(statement):
            statement = statement.with_expressions(lambda expr: replaced(expr, refs))
        return statement.with_blocks(lambda inner: with_references(inner, changes))

    return [change(statement) for statement in block] if changes else block


def fresh_copy(block: Block) -> Block:
    """A copy with local variables and loop indices of its own."""
    names = {variable: variable.twin() for variable in sorted(declared(block), key=repr)}
    names |= {s.index: s.index.twin() for s in statements(block) if isinstance(s, Loop)}

    def rename(statement: Statement) -> Block:
        if isinstance(statement, Declare):
            return [Declare(statement.place, names[statement.variable])]
        if isinstance(statement, Loop):
            return [replace(statement, index=names[statement.index])]
        return [statement]

    return transform(rewrite_block(block, build.renaming(names)), rename)


@dataclass(frozen=True)
class Access:
    """A read or a write of a variable."""

    ref: Ref
    writes: bool
    statement: Statement
    position: int  # of the statement, in the order of the text
    around: tuple[Statement, ...]  # the loops and conditions, outermost first

    @property
    def loops(self) -> list[Loop]:
        return [statement for statement in self.around if isinstance(statement, Loop)]


def accesses(block: Block) -> list[Access]:
    found: list[Access] = []

    def visit(inner: Block, around: tuple[Statement, ...]) -> None:
        for statement in inner:
            position = len(found)
            inside = (*around, statement)
            for expr in statement.expressions():
                where = inside if isinstance(statement, While) else around
                reads = (ref for ref in references(expr) if ref.variable.is_stored)
                found.extend(Access(ref, False, statement, position, where) for ref in reads)
            if isinstance(statement, Assign):
                found.append(Access(statement.target, True, statement, position, around))
            for body in statement.blocks():
                visit(body, inside)

    visit(block, ())
    return found


def is_certain(access: Access) -> bool:
    """Whether every turn of the loops around it makes the access, so that it is within bounds."""
    if not all(isinstance(statement, Loop) for statement in access.around):
        return False
    return access.writes or any(_evaluates(e, access.ref) for e in access.statement.expressions())


def _evaluates(expr: Expr, ref: Ref) -> bool:
    parts = children(expr)
    if isinstance(expr, Op) and expr.name in ("select", "and", "or"):
        parts = parts[:1]
    return expr == ref or any(_evaluates(part, ref) for part in parts)
