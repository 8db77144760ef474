"""Gives each variable its Fortran name, or the nearest one that is free."""

import itertools
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from ..ir.folding import TRANSCENDENTAL

# The language's own words, and the functions that a translation calls.
_TAKEN = {
    *("i", "j", "k", "pi", "step_number", "else", "if", "let", "on", "repeat", "while", "for"),
    *("temp", "scalar", "boundary", "forward", "backward", "swap", "stop", "require", "at"),
    *("record", "face", "like", "in", "f32", "f64", "i32", "abs", "min", "max", "clamp", "sign"),
    *("sqrt", "floor", "ceil", "round", "isnan", "sum", "minval", "maxval", *TRANSCENDENTAL),
}
_LONGEST = 90


class Names:
    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._blocks: list[set[str]] = [set(_TAKEN)]
        self._ever: set[str] = set()

    def __getitem__(self, key: Hashable) -> str:
        return self._names[key]

    def shared(self, key: Hashable, wish: str) -> str:
        """A name of the whole program."""
        if key not in self._names:
            self._blocks[0].add(self._choose(key, wish, self._ever))
        return self._names[key]

    def local(self, key: Hashable, wish: str) -> str:
        """A name that is free again after the present block."""
        self._blocks[-1].add(self._choose(key, wish, set()))
        self._ever.add(self._names[key])
        return self._names[key]

    @contextmanager
    def block(self) -> Iterator[None]:
        self._blocks.append(set())
        yield
        self._blocks.pop()

    def _choose(self, key: Hashable, wish: str, avoided: set[str]) -> str:
        base = re.sub(r"(?a)\W|^(?=\d)", "_", wish.replace("-", "m"))[:_LONGEST] or "n"
        first = [base + "_" * (base in _TAKEN)]
        for name in itertools.chain(first, (f"{base}_{n}" for n in itertools.count(2))):
            if name not in avoided and not any(name in block for block in self._blocks):
                break
        self._names[key] = name
        return name
