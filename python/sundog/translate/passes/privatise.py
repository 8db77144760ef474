"""Gives each turn of a loop, and each branch, its own copy of the variables that it only works in.

A variable is private to a block if no value enters the block from an earlier turn, and none that it
writes is read afterwards. Two cases go beyond that. If the host's switches decide whether a scalar
is written at all, the copy starts from the original. And if every turn writes a scalar that is read
afterwards, the last turn copies it out.
"""

from dataclasses import dataclass

from ..ir import build
from ..ir.expressions import TRUE, Ref, Variable, indices, is_immutable, references
from ..ir.logic import NEVER, Formula, Logic
from ..ir.ranges import Ranges
from ..ir.statements import (
    Assign,
    Block,
    Declare,
    If,
    Kernel,
    Loop,
    Statement,
    While,
    accesses,
    declared,
    rewrite_block,
    written,
)
from .exposure import exposure


@dataclass(frozen=True)
class _Level:
    """A block around the statement at hand."""

    rest: Block
    declares: set[Variable]
    repeated: Block  # the whole block, if it may run again
    ranges: Ranges


def privatise(kernel: Kernel) -> None:
    kernel.body = _Privatiser().block(kernel.body, (), Ranges(), repeats=False)


class _Privatiser:
    def __init__(self) -> None:
        self._logic = Logic()

    def block(
        self, block: Block, outer: tuple[_Level, ...], ranges: Ranges, repeats: bool
    ) -> Block:
        own = {statement.variable for statement in block if isinstance(statement, Declare)}
        result = []
        for n, statement in enumerate(block):
            levels = (_Level(block[n + 1 :], own, block if repeats else (), ranges), *outer)
            result.append(self._statement(statement, levels, ranges))
        return result

    def _statement(self, owner: Statement, levels: tuple[_Level, ...], ranges: Ranges) -> Statement:
        inner = ranges.inside([owner]) if isinstance(owner, Loop) else ranges

        def change(body: Block) -> Block:
            private = self._with_copies(owner, body, levels, inner)
            # A WHILE reads its condition after each turn.
            after = [If(owner.place, owner.condition, ())] if isinstance(owner, While) else []
            around = (_Level(after, set(), (), ranges), *levels)
            return self.block(private, around, inner, repeats=not isinstance(owner, If))

        return owner.with_blocks(change)

    def _with_copies(
        self, owner: Statement, body: Block, levels: tuple[_Level, ...], ranges: Ranges
    ) -> Block:
        logic, place = self._logic, owner.place
        copies: dict[Variable, Variable] = {}
        before: list[Statement] = []
        after: list[Statement] = []
        for variable in _candidates(owner, body):
            inside = exposure(logic, variable, body, ranges)
            is_plain = bool(variable.bounds) or not isinstance(owner, Loop)
            if (
                inside.exposed if is_plain else logic.both(inside.exposed, inside.may_write)
            ) != NEVER:
                continue
            leaves = logic.both(self._live(variable, levels), inside.may_write)
            if leaves != NEVER and (is_plain or logic.without(leaves, inside.must_write) != NEVER):
                continue
            copy = variable.twin()
            if leaves != NEVER:
                assert isinstance(owner, Loop)
                if not all(map(is_immutable, owner.expressions())):
                    continue
                store = If(
                    place,
                    logic.expression(inside.must_write),
                    [Assign(place, Ref(variable), Ref(copy))],
                )
                last = owner.index_at(build.add(owner.turns, -1))
                stored = store.body if store.condition == TRUE else [store]
                after.append(If(place, build.compare("==", Ref(owner.index), last), stored))
            copies[variable] = copy
            before.append(Declare(place, copy))
            before += [Assign(place, Ref(copy), Ref(variable))] * (inside.exposed != NEVER)
        return [*before, *rewrite_block(body, build.renaming(copies)), *after] if copies else body

    def _live(self, variable: Variable, levels: tuple[_Level, ...]) -> Formula:
        """When the value that the variable has after a statement may be read."""
        logic, live, killed = self._logic, NEVER, NEVER
        for level in levels:
            rest = exposure(logic, variable, level.rest, level.ranges)
            live = logic.either(live, logic.without(rest.exposed, killed))
            killed = logic.either(killed, rest.must_write)
            if variable in level.declares:
                break
            again = exposure(logic, variable, level.repeated, level.ranges)
            live = logic.either(live, logic.without(again.exposed, killed))
        return live


def _candidates(owner: Statement, body: Block) -> list[Variable]:
    """An array is one only in a loop that does not index it."""
    found = {v for v in written(body) - declared(body) if not v.host}
    if isinstance(owner, While):
        found -= {ref.variable for ref in references(owner.condition)}
    if not isinstance(owner, Loop):
        found = {variable for variable in found if not variable.bounds}
    elif any(variable.bounds for variable in found):
        found -= {a.ref.variable for a in accesses(body) if owner.index in indices(a.ref)}
    return sorted(found, key=repr)
