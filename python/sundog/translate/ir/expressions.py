"""Variables and scalar expressions.

Expressions are immutable and compare by structure. Sums of integers are kept in one normal form,
`Linear`, so that two subscripts are compared by subtracting them. Real operations are never
reordered, and each has the kind in which Fortran computes it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

Number = int | float


@dataclass(frozen=True)
class Type:
    base: str  # "integer", "real" or "logical"
    kind: int

    def __str__(self) -> str:
        return f"{self.base}({self.kind})"


INTEGER = Type("integer", 4)
LOGICAL = Type("logical", 4)
SINGLE = Type("real", 4)
DOUBLE = Type("real", 8)


@dataclass(frozen=True)
class Staging:
    """A copy that the wrapper makes of one component of an array of objects."""

    name: str
    bounds: str
    source: str
    guards: tuple[str, ...]


@dataclass(frozen=True)
class Host:
    """How the Fortran around a translated part refers to one of its variables."""

    text: str
    guards: tuple[str, ...] = ()  # it exists only if these hold, tested in order
    imports: tuple[str, ...] = ()  # the USE statements and declarations that `text` needs
    checks: tuple[str, ...] = ()  # what the translation assumes of it
    staging: Staging | None = None
    may_go_on: bool = False  # a dummy of explicit shape, whose actual argument may be longer
    is_bound: bool = False  # it is an array's LBOUND or UBOUND


_serials = itertools.count()


@dataclass(eq=False)
class Variable:
    """A scalar, an array, a loop's index or a table of constants.

    A variable with a `host` belongs to the caller. Any other lives from its `Declare` statement.
    """

    name: str
    type: Type
    bounds: tuple[tuple[Expr, Expr], ...] = ()
    host: Host | None = None
    is_index: bool = False
    is_capture: bool = False  # one statement assigns it, which runs before any that reads it
    table: tuple[Number, ...] | None = None
    serial: int = field(default_factory=_serials.__next__)

    def __repr__(self) -> str:
        return f"{self.serial:09}{self.name}"

    @property
    def is_stored(self) -> bool:
        return not self.is_index and self.table is None

    def twin(self) -> Variable:
        """A local variable of the same name, type and shape."""
        return replace(self, host=None, serial=next(_serials))


@dataclass(frozen=True)
class Const:
    type: Type
    value: Number
    name: str = field(default="", compare=False, repr=False)  # of a PARAMETER


@dataclass(frozen=True)
class Ref:
    variable: Variable
    subscripts: tuple[Expr, ...] = ()

    @property
    def type(self) -> Type:
        return self.variable.type


@dataclass(frozen=True)
class Function:
    """A statement function. Besides its parameters it reads only scalars of the host."""

    name: str
    parameters: tuple[Variable, ...]
    body: Expr


@dataclass(frozen=True)
class Op:
    """An operator, an intrinsic, or with `function` a call. `build.apply` makes these."""

    type: Type
    name: str
    operands: tuple[Expr, ...]
    function: Function | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Linear:
    """A sum of integer terms with constant factors. `build.linear` makes these."""

    terms: tuple[tuple[Expr, int], ...]
    constant: int

    @property
    def type(self) -> Type:
        return INTEGER


Expr = Const | Ref | Op | Linear
Rewrite = Callable[[Expr], Expr]

TRUE: Expr = Const(LOGICAL, True)
FALSE: Expr = Const(LOGICAL, False)
ASSUMED_SIZE = Ref(Variable("*", INTEGER, host=Host("*")))  # the upper bound of `a(*)`


def integer(value: int) -> Const:
    return Const(INTEGER, value)


def new_index(name: str) -> Variable:
    return Variable(name, INTEGER, is_index=True)


def children(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Ref():
            return expr.subscripts
        case Op():
            return expr.operands
        case Linear():
            return tuple(term for term, _ in expr.terms)
    return ()


def walk(expr: Expr) -> Iterator[Expr]:
    pending = [expr]
    while pending:
        part = pending.pop()
        yield part
        pending.extend(reversed(children(part)))


def references(expr: Expr) -> list[Ref]:
    return [part for part in walk(expr) if isinstance(part, Ref)]


def variables(expr: Expr) -> set[Variable]:
    return {ref.variable for ref in references(expr)}


def indices(expr: Expr) -> set[Variable]:
    return {variable for variable in variables(expr) if variable.is_index}


def is_immutable(expr: Expr) -> bool:
    """Whether it reads only loop indices, tables and the host's scalars, which nothing assigns."""
    return all(not v.is_stored or (v.host and not v.bounds) for v in variables(expr))


def is_static(expr: Expr) -> bool:
    """Whether it has one value throughout a call."""
    return is_immutable(expr) and not indices(expr)
