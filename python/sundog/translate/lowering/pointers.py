"""The targets of local pointers and allocatables, which are followed while lowering.

After an IF whose branches leave a pointer with different targets, it has a `Choice`. A statement
that uses it is then lowered once for each target, under the IF's condition.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import FALSE, TRUE, Expr, Ref
from .values import ABSENT, Absent, Pointer, View


@dataclass(frozen=True)
class Choice:
    flag: Ref
    then: Target
    otherwise: Target


class Unknown:
    """A target that depends on the turns of a loop, on a jump, or on an earlier call."""


Target = View | Absent | Choice | Unknown
Targets = dict[Pointer, Target]


class UndecidedError(Exception):
    def __init__(self, flag: Ref) -> None:
        self.flag = flag


class Pointers:
    def __init__(self) -> None:
        self.targets: Targets = {}
        self.assumed: dict[Ref, bool] = {}
        self.uses: list[tuple[Pointer, Target]] = []

    def follow(self, pointer: Pointer) -> View | Absent:
        target = self._current(pointer)
        while isinstance(target, Choice):
            if target.flag in self.assumed:
                target = target.then if self.assumed[target.flag] else target.otherwise
            elif ABSENT in (target.then, target.otherwise):  # Fortran forbids using that one
                target = target.otherwise if target.then is ABSENT else target.then
            else:
                raise UndecidedError(target.flag)
        if isinstance(target, Unknown):
            raise unknown_target(pointer)
        return target

    def is_associated(self, pointer: Pointer) -> Expr:
        def test(target: Target) -> Expr:
            if isinstance(target, Unknown):
                raise unknown_target(pointer)
            if isinstance(target, Choice):
                return build.select(target.flag, test(target.then), test(target.otherwise))
            return FALSE if target is ABSENT else TRUE

        return test(self._current(pointer))

    def changed_since(self, before: Targets) -> list[Pointer]:
        return [p for p, target in self.targets.items() if target is not before.get(p, ABSENT)]

    def forget(self, pointer: Pointer) -> None:
        self.targets[pointer] = Unknown()

    def join(self, flag: Ref, then: Targets) -> bool:
        """Merges the targets after a first branch with the present ones. True if any differ."""
        differ = False
        for pointer in then | self.targets:
            one, other = then.get(pointer, ABSENT), self.targets.get(pointer, ABSENT)
            if one is not other:
                self.targets[pointer] = Choice(flag, one, other)
                differ = True
        return differ

    def _current(self, pointer: Pointer) -> Target:
        self.uses.append((pointer, self.targets.get(pointer, ABSENT)))
        return self.uses[-1][1]


def unknown_target(pointer: Pointer) -> RefusalError:
    return RefusalError(
        f"the target of '{pointer.name}' depends on the turn of a loop, a jump or a call; "
        "associate it in the same turn that uses it"
    )
