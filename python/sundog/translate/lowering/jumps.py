"""Turns RETURN, CYCLE, EXIT and forward GOTO into conditions.

Each is a jump to the end of a block. If one branch of an IF always jumps, the rest of the block
moves into the other branch. Otherwise the jump sets a flag, and all that follows tests it.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ..ir import build
from ..ir.expressions import FALSE, LOGICAL, TRUE, Ref, Variable
from ..ir.statements import Assign, Block, Declare, If, Loop, Statement, While, statements


@dataclass(frozen=True, eq=False)
class Jump(Statement):
    label: Hashable


def jumps_to(label: Hashable, block: Block) -> bool:
    return any(isinstance(s, Jump) and s.label == label for s in statements(block))


def land(label: Hashable, block: Block) -> Block:
    """The block without jumps to the label, which is at its end."""
    for n, statement in enumerate(block):
        if not jumps_to(label, [statement]):
            continue
        before, rest = block[:n], block[n + 1 :]
        if isinstance(statement, Jump):
            return before
        if isinstance(statement, If):
            leaves = [_always_jumps(label, branch) for branch in statement.blocks()]
            if any(leaves) or not rest:
                body, otherwise = (
                    land(label, branch if left else [*branch, *rest])
                    for branch, left in zip(statement.blocks(), leaves, strict=True)
                )
                return [*before, replace(statement, body=body, otherwise=otherwise)]
        flag, place = Ref(Variable("done", LOGICAL)), statement.place
        start = [Declare(place, flag.variable), Assign(place, flag, FALSE)]
        return [*before, *start, *_flagged(label, block[n:], flag)]
    return block


def _always_jumps(label: Hashable, block: Block) -> bool:
    return any(isinstance(statement, Jump) and statement.label == label for statement in block)


def _flagged(label: Hashable, block: Block, flag: Ref) -> Block:
    going = build.negation(flag)
    for n, statement in enumerate(block):
        if not jumps_to(label, [statement]):
            continue
        if isinstance(statement, Jump):
            return [*block[:n], Assign(statement.place, flag, TRUE)]
        changed = statement.with_blocks(lambda inner: _flagged(label, inner, flag))
        if isinstance(changed, Loop):
            changed = replace(changed, body=[If(changed.place, going, changed.body)])
        elif isinstance(changed, While):
            changed = replace(changed, condition=build.both(changed.condition, going))
        rest = _flagged(label, block[n + 1 :], flag)
        return [*block[:n], changed, *([If(rest[0].place, going, rest)] if rest else [])]
    return block
