"""The state of lowering: where it is, and the block to which it adds statements."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..errors import Place, RefusalError
from ..ir import build
from ..ir.expressions import Const, Expr, Function, Ref, Type, Variable, integer, new_index
from ..ir.statements import Allocate, Assign, Block, Declare, If, Loop, Require, Statement
from ..reading.library import Library
from ..reading.scopes import Scope, StatementFunction, Symbol
from . import jumps
from .pointers import Pointers, unknown_target
from .values import ABSENT, ONE, Entity, Offsets, Span, View, whole


@dataclass(eq=False)
class Frame:
    """One execution of a procedure, a BLOCK or an ASSOCIATE; or a module.

    Its variables are made when they are first used. The statements that this takes, such as the
    evaluation of bounds, go to `entry`, which comes before the frame's own statements.
    """

    scope: Scope
    parent: Frame | None
    caller: Place | None = None
    is_outside: bool = False  # its variables exist before the translated part starts
    aliases: dict[str, Entity] | None = None  # if it only adds names to its parent
    actuals: dict[str, Entity] = field(default_factory=dict)
    entities: dict[Symbol, Entity] = field(default_factory=dict)
    functions: dict[StatementFunction, Function | None] = field(default_factory=dict)
    entry: list[Statement] = field(default_factory=list)

    def chain(self) -> list[Frame]:
        return [self, *self.parent.chain()] if self.parent else [self]

    def with_aliases(self, aliases: dict[str, Entity]) -> Frame:
        return Frame(self.scope, self, self.caller, aliases=aliases)

    def procedure(self) -> Frame:
        return next(f for f in self.chain() if f.aliases is None and f.scope.kind != "block")


@dataclass(frozen=True)
class Surroundings:
    """How the Fortran that stays uses the local variables of the translated routine."""

    mentioned: set[str]
    read: set[str]  # it may read a value that it has not assigned itself
    repeats: bool  # the part may run again before the routine returns
    ends_routine: bool  # nothing runs after the part, so that may RETURN


class Context:
    def __init__(self, library: Library, routine: Scope, surroundings: Surroundings) -> None:
        self.library = library
        self.surroundings = surroundings
        self.frame = self.root = _outside_frame(routine)
        self.modules: dict[Scope, Frame] = {}
        self.place = routine.source.place(routine.node)
        self.block: list[Statement] = []
        self.declarations: list[Statement] = []
        self.pointers = Pointers()
        self.constructs: list[tuple[str, bool]] = []  # their names, and whether they are loops
        self.active: list[Scope] = [routine]
        self.inlined: dict[Scope, None] = {}
        self.inquiries: dict[str, Ref] = {}
        self.unobserved: set[Variable] = set()  # scalars of the host that it does not read again
        self.frozen: list[tuple[Variable, Place]] = []  # the wrapper uses them as subscripts

    def real(self) -> Type:
        return Type("real", self.library.options.default_real)

    def frame_of(self, scope: Scope) -> Frame:
        for frame in self.frame.chain():
            if frame.scope is scope and frame.aliases is None:
                return frame
        return self.modules.setdefault(scope, Frame(scope, None, is_outside=True))

    @contextmanager
    def inside(self, frame: Frame, block: list[Statement] | None = None) -> Iterator[None]:
        saved = self.frame, self.block, self.place
        self.frame, self.block = frame, self.block if block is None else block
        try:
            yield
        finally:
            self.frame, self.block, self.place = saved

    def collect(self, lower: Callable[[], object]) -> list[Statement]:
        """The statements that the function emits, which are not added to the present block."""
        block: list[Statement] = []
        with self.inside(self.frame, block):
            lower()
        return block

    # ---- Emitting ----

    def assign(self, target: Ref, value: Expr) -> None:
        self.block.append(Assign(self.place, target, build.convert(value, target.type)))

    def require(self, condition: Expr, reason: str) -> None:
        self.block.append(Require(self.place, condition, reason))

    def local(self, name: str, type_: Type) -> Ref:
        """A scalar of the whole part, as a pointer may outlive the block that gave its bounds."""
        variable = Variable(name, type_)
        self.declarations.append(Declare(self.place, variable))
        return Ref(variable)

    def capture(self, value: Expr, name: str) -> Expr:
        """The value as it is now, whatever is assigned later."""
        if isinstance(value, Const):
            return value
        copy = self.local(name, value.type)
        copy.variable.is_capture = True
        self.assign(copy, value)
        return copy

    def array(self, name: str, type_: Type, bounds: Sequence[tuple[Expr, Expr]]) -> View:
        kept = [(self.capture(low, "first"), self.capture(high, "last")) for low, high in bounds]
        variable = Variable(name, type_, tuple(kept))
        self.block += [Declare(self.place, variable), Allocate(self.place, variable)]
        return whole(variable)

    def array_like(self, name: str, type_: Type, spans: Sequence[Span]) -> View:
        starts = [span.start if span.stride == ONE else ONE for span in spans]
        ends = [
            build.add(start, span.extent, -1) for start, span in zip(starts, spans, strict=False)
        ]
        return self.array(name, type_, list(zip(starts, ends, strict=True)))

    def loop(
        self, name: str, first: Expr, last: Expr, step: int, body: Callable[[Expr], object]
    ) -> None:
        first, last = self.capture(first, "first"), self.capture(last, "last")
        index = new_index(name)
        turn = self.repeatedly(lambda: body(Ref(index)))
        self.block.append(Loop(self.place, index, first, last, step, turn))

    def nest(self, spans: Sequence[Span], body: Callable[[Offsets], object]) -> None:
        """Loops over all elements, in Fortran's order."""
        if not spans:
            body(())
            return
        *inner, span = spans
        first = span.start if span.stride == ONE else integer(0)

        def turn(index: Expr) -> None:
            offset = build.subtract(index, first)
            self.nest(inner, lambda offsets: body((*offsets, offset)))

        self.loop("", first, build.add(first, span.extent, -1), 1, turn)

    def repeatedly(self, lower: Callable[[], object]) -> Block:
        """The body of a loop. No turn may use a target that an earlier turn gave a pointer."""
        before, start = dict(self.pointers.targets), len(self.pointers.uses)
        body = self.collect(lower)
        changed = self.pointers.changed_since(before)
        for pointer, target in self.pointers.uses[start:]:
            if pointer in changed and target is before.get(pointer):
                raise unknown_target(pointer)
        for pointer in changed:
            if self.pointers.targets[pointer] is not ABSENT:
                self.pointers.forget(pointer)
        return body

    def branch(
        self, condition: Expr, then: Callable[[], object], otherwise: Callable[[], object]
    ) -> None:
        if isinstance(condition, Const):
            (then if condition.value else otherwise)()
            return
        before = dict(self.pointers.targets)
        body = self.collect(then)
        after, self.pointers.targets = self.pointers.targets, before
        other = self.collect(otherwise)
        flag = Ref(Variable("chosen", condition.type, is_capture=True))
        if self.pointers.join(flag, after):
            self.declarations.append(Declare(self.place, flag.variable))
            self.assign(flag, condition)
        self.block.append(If(self.place, condition, body, other))

    def when(self, condition: Expr, then: Callable[[], object]) -> None:
        self.branch(condition, then, lambda: None)

    def up_to(self, label: Hashable, lower: Callable[[], object]) -> None:
        """Lowers statements that may jump to a label after them."""
        before = dict(self.pointers.targets)
        body = self.collect(lower)
        if jumps.jumps_to(label, body):
            for pointer in self.pointers.changed_since(before):
                self.pointers.forget(pointer)
        self.block += jumps.land(label, body)

    def constant(self, value: Expr, what: str) -> int:
        if not isinstance(value, Const):
            raise RefusalError(f"{what} must be a constant")
        return int(value.value)


def _outside_frame(scope: Scope) -> Frame:
    return Frame(scope, _outside_frame(scope.parent) if scope.parent else None, is_outside=True)
