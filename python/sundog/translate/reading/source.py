"""Reads a file, runs the C preprocessor over it if its name asks for that, and parses it.

Included files are put in place before parsing, and each line remembers where it came from.
"""

import logging
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from fparser.common.readfortran import FortranStringReader
from fparser.common.sourceinfo import FortranFormat
from fparser.two.parser import ParserFactory
from fparser.two.utils import FparserException

from ..errors import Place, RefusalError
from .trees import Node, span

FIXED_FORM = (".f", ".for", ".ftn", ".fpp", ".f77")
SUFFIXES = (*FIXED_FORM, ".f90", ".f95", ".f03", ".f08")
_DEEPEST_INCLUDE = 50


@dataclass
class Options:
    """What the Fortran compiler is told, as far as it changes a program's meaning."""

    defines: list[str] = field(default_factory=list)
    includes: list[Path] = field(default_factory=list)
    preprocess: bool = False
    default_real: int = 4


@dataclass(frozen=True)
class Line:
    file: str
    number: int
    text: str


class Source:
    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.is_fixed = path.suffix.lower() in FIXED_FORM
        self.text = read_text(path)
        self.is_preprocessed = (
            options.preprocess or path.suffix != path.suffix.lower() or path.suffix == ".fpp"
        )
        self.macros: set[str] = set()  # those that the preprocessor has seen defined
        lines = _preprocessed(path, options, self.macros) if self.is_preprocessed else _lines(path)
        self.lines = _with_includes(lines, [path.parent, *options.includes], 0)
        self.tree = self._parsed()

    def place(self, node: Node, caller: Place | None = None) -> Place:
        return self.place_at(span(node)[0], caller)

    def place_at(self, position: int, caller: Place | None = None) -> Place:
        line = self.lines[min(position, len(self.lines)) - 1]
        return Place(line.file, line.number, line.text.strip(), position, caller)

    def own_line(self, position: int) -> int:
        place = self.place_at(position)
        if place.file != str(self.path):
            raise RefusalError("a part cannot begin, end or return in an included file", place)
        return place.line

    def _parsed(self) -> Node:
        logging.getLogger("fparser").setLevel(logging.CRITICAL)
        lines = [_single_bindings(line.text) for line in self.lines]
        for line in self.lines:
            if line.text.startswith("#"):
                reason = "this is for the C preprocessor; name the file .F90, or give --cpp"
                raise RefusalError(reason, Place(line.file, line.number, line.text))
        if self.is_fixed:
            lines = [re.sub(r"^(\d*)\t", lambda m: m[1].ljust(6), line)[:72] for line in lines]
        reader = FortranStringReader("\n".join(lines) + "\n", ignore_comments=True)
        reader.set_format(FortranFormat(not self.is_fixed, False))
        try:
            return ParserFactory().create(std="f2008")(reader)
        except (FparserException, SystemExit):  # its reader exits on some mistakes
            place = self.place_at(reader.linecount)
            raise RefusalError("this cannot be parsed as Fortran 2008", place) from None


def _single_bindings(line: str) -> str:
    """fparser takes only one type-bound procedure in a statement."""
    found = re.fullmatch(r"(?i)(\s*procedure\s*(?:,[^:]*)?::)([\w\s=>]+,[\w\s=>,]+)(!.*)?", line)
    return ";".join(found[1] + name for name in found[2].split(",")) if found else line


def decoded(data: bytes) -> str:
    """Bytes that are not UTF-8, as in old comments, are kept for when the file is written again."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def read_text(path: Path) -> str:
    try:
        return decoded(path.read_bytes())
    except OSError as error:
        raise RefusalError(f"cannot read {path}: {error.strerror}") from None


def _lines(path: Path) -> list[Line]:
    return [Line(str(path), n, text) for n, text in enumerate(read_text(path).split("\n"), 1)]


def _preprocessed(path: Path, options: Options, macros: set[str]) -> list[Line]:
    command = ["cpp", "-traditional-cpp", "-undef", "-nostdinc", "-w", "-x", "assembler-with-cpp"]
    command += ["-dD", "-U__ASSEMBLER__", "-D__GFORTRAN__=1"]
    command += [f"-D{define}" for define in options.defines]
    command += [f"-I{folder}" for folder in options.includes]
    try:
        result = subprocess.run([*command, path.absolute()], capture_output=True, check=False)
    except OSError as error:
        raise RefusalError(f"cannot run the C preprocessor, cpp: {error.strerror}") from None
    if result.returncode:
        raise RefusalError(f"cpp failed; does it need -I or -D?\n{decoded(result.stderr).strip()}")
    lines, file, number = [], str(path), 1
    for text in decoded(result.stdout).split("\n"):
        if marker := re.match(r'# (\d+) "(.*)"', text):
            number, file = int(marker[1]), re.sub(r"\\(.)", r"\1", marker[2])
            file = str(path) if file == str(path.absolute()) else file
        else:
            lines.append(Line(file, number, "" if text.startswith("#") else text))
            macros.update(re.findall(r"^#define (\w+)", text))
            number += 1
    return lines


def _with_includes(lines: list[Line], folders: list[Path], depth: int) -> list[Line]:
    result = []
    for line in lines:
        include = re.match(r"""\s*include\s*['"](.*?)['"]\s*(!.*)?$""", line.text, re.IGNORECASE)
        if not include:
            result.append(line)
            continue
        place = Place(line.file, line.number, line.text.strip())
        found = [path for folder in folders if (path := folder / include[1]).is_file()]
        if not found:
            raise RefusalError(f"cannot find {include[1]}; name its folder with -I", place)
        if depth > _DEEPEST_INCLUDE:
            raise RefusalError(f"{include[1]} includes itself", place)
        result += _with_includes(_lines(found[0]), folders, depth + 1)
    return result
