"""Keeps a part and its OpenMP, OpenACC and preprocessor directives together.

Directives are comments to the parser. Those that belong to the part's loops must go inside the
wrapper with them, where they apply only to the original.
"""

import re
from collections import Counter
from dataclasses import dataclass

from ..errors import RefusalError
from ..reading.scopes import Scope
from ..reading.source import Source
from ..reading.trees import span

_DIRECTIVE = re.compile(r"(?i)(?:\s*!|^[c*])(\$omp|\$acc|dir\$|gcc\$|dec\$|\$nec|ocl)(&?)\s*(.*)")
_CONDITIONAL = re.compile(r"\s*!\$\s")
# Those that always have an END.
_BLOCK = re.compile(
    r"(end\s*)?(parallel(?!\s*(?:do|loop|workshare|sections))|data|target\s+data|single|master|"
    r"kernels(?!\s*loop)|critical)\b"
)
_SHARES_WORK = re.compile(r"(do|workshare|single|master|sections|barrier)\b")


@dataclass(frozen=True)
class Extent:
    """The lines of the file, from 1, that the wrapper goes round."""

    first: int
    last: int
    is_orphaned: bool  # its loops share their work with a team of threads that started elsewhere
    macros: dict[str, bool]  # that its #if lines test, and whether each was defined


def _directive(text: str, sentinel: str = "") -> str | None:
    """The words of a directive, or "" for a line that continues one."""
    found = _DIRECTIVE.match(text)
    if not found or sentinel not in ("", found[1].lower()):
        return None
    return "" if found[2] else found[3].lower()


def extent_of(source: Source, positions: tuple[int, int], inlined: list[Scope]) -> Extent:
    lines = source.text.split("\n")
    first, last = (source.own_line(position) for position in positions)
    first = _with_directives(lines, first, -1)
    last = _with_directives(lines, last, 1)
    own = lines[first - 1 : last]
    place = source.place_at(positions[0])
    if any(count for count in _open_blocks(own).values()):
        reason = "a directive's region holds both these loops and statements that stay in Fortran"
        raise RefusalError(f"{reason}; put !$sundog begin and end inside it or round it", place)
    called = [[line.text for line in s.source.lines[slice(*span(s.node))]] for s in inlined]
    if any(_CONDITIONAL.match(line) for text in (own, *called) for line in text):
        raise RefusalError("statements after !$ would run only in the original", place)
    tests = (line for line in own if re.match(r"#\s*(el)?if", line) and source.is_preprocessed)
    names = {name for line in tests for name in re.findall(r"\b[A-Za-z]\w*", line)[1:]}
    macros = {name: name in source.macros for name in sorted(names - {"defined"})}
    return Extent(first, last, any(map(_is_orphaned, (own, *called))), macros)


def _with_directives(lines: list[str], line: int, direction: int) -> int:
    """Upwards come those that open something, and downwards those that end it."""
    n = line + direction
    while 1 <= n <= len(lines):
        text, words = lines[n - 1], _directive(lines[n - 1])
        is_comment = not text.strip() or text.lstrip().startswith("!")
        if words is None and (not is_comment or "$sundog" in text.lower()):
            break
        if words and words.startswith("end") != (direction > 0):
            break
        line, n = n if words else line, n + direction
    return line


def _open_blocks(lines: list[str]) -> Counter[str]:
    blocks: Counter[str] = Counter()
    for line in lines:
        if found := _BLOCK.match(_directive(line) or ""):
            blocks[found[2].split()[0]] += -1 if found[1] else 1
    return blocks


def _is_orphaned(lines: list[str]) -> bool:
    return any(
        _SHARES_WORK.match(_directive(line, "$omp") or "")
        and not _open_blocks(lines[:n])["parallel"]
        for n, line in enumerate(lines)
    )
