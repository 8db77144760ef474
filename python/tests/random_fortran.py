"""Seeded random routines, with the arguments of fortran/arguments.inc.

They never read past a bound or use an undefined value. Their dependences are left to chance, so
some must be refused.
"""

import random
from dataclasses import dataclass, field

AXES = {"a": "ijk", "b": "ijk", "c": "ijk", "r": "ijk", "l": "ijk", "w": "ijk"}
AXES |= {"p": "ij", "q": "ij", "z": "k", "column": "k", "slab": "ij"}
SIZES = {"i": "nx", "j": "ny", "k": "nz"}
LOCALS = """real(8) :: w(nx, ny, nz), column(nz), slab(nx, ny)
real :: h
integer :: g
w = b
column = z
slab = p
"""


@dataclass
class Writer:
    chance: random.Random
    offsets: dict[str, list[int]] = field(default_factory=dict)  # that the open loops allow
    defined: list[str] = field(default_factory=list)
    is_section: bool = False

    def odds(self, probability: float) -> bool:
        return self.chance.random() < probability

    def subscript(self, axis: str, shifted: float) -> str:
        size = SIZES[axis]
        if axis not in self.offsets or (not self.is_section and self.odds(shifted / 8)):
            computed = ["m(i, j)"] * ({"i", "j"} <= set(self.offsets) and axis == "k")
            return self.chance.choice(["1", "2", size, *([] if self.is_section else computed)])
        offset = self.chance.choice(self.offsets[axis]) if self.odds(shifted) else 0
        if self.is_section:
            low, high = 1 - min(self.offsets[axis]), -max(self.offsets[axis])
            return f"{low + offset}:{size}{high + offset:+}"
        if self.odds(shifted / 8):
            return self.chance.choice([f"min({axis} + 1, {size})", f"mod({axis}, {size}) + 1"])
        return f"{axis}{offset:+}" if offset else axis

    def element(self, shifted: float, names: list[str]) -> str:
        if self.is_section:
            names = [name for name in names if set(self.offsets) <= set(AXES[name])]
        name = self.chance.choice(names)
        return f"{name}({', '.join(self.subscript(axis, shifted) for axis in AXES[name])})"

    def leaf(self) -> str:
        if self.odds(0.6):
            return self.element(0.25, list(AXES))
        counters = [] if self.is_section else list(self.offsets)
        return self.chance.choice(["0.1", "0.7d0", "3", "s", "n", *counters, *self.defined * 3])

    def number(self, depth: int = 2) -> str:
        if depth == 0 or self.odds(0.15):
            return self.leaf()
        x, y = self.number(depth - 1), self.number(depth - 1)
        forms = [f"({x} + {y})", f"({x} - {y})", f"{x} * {y} / 4", f"{x} / (1 + abs({y}))"] * 3
        forms += [f"max(dble({x}), dble({y}), 1d-3)", f"sign(real({x}), real({y}))", f"({x})**2"]
        forms += [f"sqrt(abs(real({x})))", f"mod(nint(real({x})), 3)", f"real({x})**3 / 9"]
        forms += [f"merge(dble({x}), dble({y}), {self.condition()})", f"(-{x})"]
        return self.chance.choice(forms)

    def condition(self) -> str:
        test = f"{self.element(0.2, list(AXES))} {self.chance.choice('<>')} {self.leaf()}"
        counters = [] if self.is_section else [f"{axis} > 2" for axis in self.offsets]
        return self.chance.choice([test, test, f"({test} .or. flag)", "flag", *counters])

    def assignment(self) -> str:
        value = self.number()
        if not self.is_section and self.odds(0.3):
            name = self.chance.choice("xyhg")
            self.defined.append(name)
            return f"{name} = {self.bounded(value)}"
        full = [name for name, axes in AXES.items() if set(self.offsets) <= set(axes)]
        fitting = [name for name in full if set(AXES[name]) == set(self.offsets)] or full
        target = self.element(0.06, list(AXES) if self.odds(0.08) else fitting)
        return f"{target} = {self.bounded(value)}"

    def bounded(self, value: str) -> str:
        """Fortran does not say what an overflow gives."""
        if self.odds(0.3):
            return f"max(-6.0, min(real({value}), 6.0))"
        return f"max(-6d0, min(dble({value}), 6d0))"

    def block(self, remaining: list[str], depth: int = 2) -> list[str]:
        defined, lines = len(self.defined), []
        for _ in range(self.chance.randint(1, 3)):
            if remaining and (not lines or self.odds(0.4)):
                lines += self.loop(remaining)
            elif depth and self.odds(0.25):
                lines += [f"if ({self.condition()}) then", *self.block([], depth - 1)]
                lines += ["else", *self.block([], depth - 1)] if self.odds(0.5) else []
                lines.append("end if")
            elif self.odds(0.06):
                jump = "exit" if list(self.offsets)[-1] == "k" and self.odds(0.5) else "cycle"
                lines.append(f"if ({self.condition()}) {jump}")
            else:
                lines.append(self.assignment())
        del self.defined[defined:]
        return lines

    def loop(self, axes: list[str]) -> list[str]:
        axis, before, after = axes[0], self.chance.randint(0, 1), self.chance.randint(0, 1)
        first, last = str(1 + before), f"{SIZES[axis]} - {after}"
        if axis == "k" and {"i", "j"} <= set(self.offsets) and self.odds(0.3):
            last = f"m(i, j) - {after}"
        step = self.chance.choice([1, 1, 1, 1, -1, -1, 2, -2])
        self.offsets[axis] = list(range(-before, after + 1))
        limits = f"{first}, {last}" if step > 0 else f"{last}, {first}"
        lines = [f"do {axis} = {limits}, {step}", *self.block(axes[1:]), "end do"]
        del self.offsets[axis]
        return lines

    def array_statement(self) -> str:
        axes = self.chance.choice(["ijk", "ijk", "ij", "k", "jk"])
        choices = [[0], [0, 1], [-1, 0], [-1, 0, 1]]
        writer = Writer(self.chance, {a: self.chance.choice(choices) for a in axes}, [], True)
        if self.odds(0.3):
            return f"where ({writer.element(0.2, list(AXES))} > 0) {writer.assignment()}"
        return writer.assignment()


def random_routine(seed: int) -> str:
    writer = Writer(random.Random(seed))
    lines = []
    for _ in range(writer.chance.randint(1, 3)):
        if writer.odds(0.3):
            lines.append(writer.array_statement())
        else:
            lines += writer.loop(
                list(writer.chance.choice(["kji", "kji", "jik", "jki", "ji", "k"]))
            )
    lines += ["a = a + w", "p = p + slab", "z = z + column"]
    return LOCALS + "\n".join(" &\n".join(_pieces(line)) for line in lines)


def _pieces(line: str) -> list[str]:
    cut = line.rfind(" ", 0, 100)
    return [line] if len(line) < 100 else [line[:cut], *_pieces(line[cut + 1 :])]
