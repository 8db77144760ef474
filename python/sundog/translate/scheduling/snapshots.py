"""Lets a loop nest read an array's old values from a copy.

A read that no write of the nest ever precedes may still stand after one in the text, as in
`a(i) = ...; b(i) = a(i + 1)`. With the copy, the order of the turns no longer matters.
"""

from ..errors import Place
from ..ir.expressions import Expr, Ref, Variable, new_index
from ..ir.statements import Assign, Block, Declare, Loop, Statement, with_references
from .dependences import reads_only_old_values, shared_accesses


def with_snapshots(block: Block) -> Block:
    return [new for statement in block for new in _statement(statement)]


def _statement(statement: Statement) -> Block:
    if not isinstance(statement, Loop) or statement.index not in statement.read:
        return [statement.with_blocks(with_snapshots)]
    copies: list[Statement] = []
    changes: dict[Statement, dict[Expr, Expr]] = {}
    for array, uses in shared_accesses(statement).items():
        writes = [use for use in uses if use.writes]
        late = [use for use in uses if use.position > writes[0].position and not use.writes]
        old = [
            read
            for read in late
            if all(read.ref != write.ref and reads_only_old_values(read, write) for write in writes)
        ]
        if old and array.bounds:
            copy = array.twin()
            copy.name = f"old_{array.name}"
            copies += [Declare(statement.place, copy), _copying(array, copy, statement.place)]
            for read in old:
                changes.setdefault(read.statement, {})[read.ref] = Ref(copy, read.ref.subscripts)
    return [*copies, *with_references([statement], changes)]


def _copying(array: Variable, copy: Variable, place: Place) -> Statement:
    counters = [new_index("") for _ in array.bounds]
    subscripts = tuple(map(Ref, counters))
    nest: Statement = Assign(place, Ref(copy, subscripts), Ref(array, subscripts))
    for index, (lower, upper) in zip(counters, array.bounds, strict=True):
        nest = Loop(place, index, lower, upper, 1, [nest])
    return nest
