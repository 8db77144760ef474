"""A source file with wrappers put round its translated parts. Its own lines stay as they are."""

import re
from dataclasses import dataclass

from ..reading.source import Source
from ..reading.trees import Node, descendants, kind, span
from .directives import Extent
from .wrapper import Wrapper

_FREE_WIDTH, _FIXED_WIDTH = 120, 72


@dataclass
class Insertion:
    nodes: list[Node]
    extent: Extent
    wrapper: Wrapper


def rewritten(source: Source, insertions: list[Insertion]) -> str:
    lines = [[line] for line in source.text.removesuffix("\n").split("\n")]
    for insertion in insertions:
        first, last = insertion.extent.first - 1, insertion.extent.last - 1
        indent = re.sub(r"\S.*", "", lines[first][0].expandtabs())[:24]
        for node in descendants(insertion.nodes):
            if kind(node) == "Return_Stmt":
                n = source.own_line(span(node)[1]) - 1
                lines[n] = _with_exit(lines[n][0], insertion.wrapper.leave, source.is_fixed)
        lines[first][:0] = _laid_out(insertion.wrapper.before, indent, source.is_fixed)
        lines[last] += _laid_out(insertion.wrapper.after, indent, source.is_fixed)
    starts = dict.fromkeys(tuple(insertion.wrapper.start) for insertion in insertions)
    tail = [line for start in starts for line in ["", *_laid_out(list(start), "", source.is_fixed)]]
    return "\n".join([*(line for some in lines for line in some), *tail]) + "\n"


def _with_exit(line: str, leave: str, is_fixed: bool) -> list[str]:
    before, after = re.split(r"(?i)\breturn\b", line, maxsplit=1)
    if is_fixed:
        return [before, f"     &{leave}{after.rstrip()}"]
    return [f"{before}&", f"{leave}{after}"] if len(before) > 60 else [f"{before}{leave}{after}"]


def _laid_out(statements: list[str], indent: str, is_fixed: bool) -> list[str]:
    lines = []
    for statement in statements:
        if statement.startswith("#"):
            lines.append(statement)
        elif statement.lstrip().startswith("!$"):
            lines.append(f"!$    {statement.lstrip()[3:]}")
        elif statement.lstrip().startswith("!"):
            lines.append(statement.lstrip() if is_fixed else indent + statement)
        elif is_fixed:
            first, *rest = _broken(statement, _FIXED_WIDTH - 6)
            lines += [" " * 6 + first, *("     &" + part for part in rest)]
        else:
            first, *rest = _broken(statement, _FREE_WIDTH - len(indent) - 6)
            lines += " &\n".join([indent + first, *(f"{indent}    {part}" for part in rest)]).split(
                "\n"
            )
    return lines


def _broken(statement: str, width: int) -> list[str]:
    """Lines break between tokens, and never inside a character constant."""
    parts = [""]
    for token in re.findall(
        r"""(?:'[^']*')+|(?:"[^"]*")+|[\w.]+|=>|::|[<>=/]=|\*\*|\s+|.""", statement
    ):
        if len(parts[-1] + token) > width:
            parts.append("")
        parts[-1] += token
    return [parts[0].rstrip(), *(part.strip() for part in parts[1:] if part.strip())]
