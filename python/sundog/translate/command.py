"""The command line of sundog-translate."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .errors import RefusalError
from .reading.library import Library
from .reading.source import Options
from .translation import Request, Translation, translate
from .writing.syntax import Json

_DEEPEST_RECURSION = 20_000  # fparser recurses over the terms of a sum


def _line_range(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)[:-](\d+)", text)
    if not found or int(found[1]) > int(found[2]):
        raise argparse.ArgumentTypeError(f"expected FIRST:LAST, such as 120:250, and not '{text}'")
    return int(found[1]), int(found[2])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sundog-translate",
        description="Translates Fortran routines to stencil programs. It writes DIR/FILE, which "
        "takes the original's place in a build and links with sundog-fortran, and "
        "DIR/NAME.stencil, to read or to run alone.",
        epilog="When the model runs, SUNDOG_DEVICE=cuda uses the GPU, and SUNDOG_TRANSLATED=check "
        "runs the original too and names the first difference.",
    )
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", type=Path, help="the routine's file, and those it uses")
    add(
        "--routine",
        metavar="NAME",
        required=True,
        action="append",
        help="a subroutine, function or program; may be repeated",
    )
    add("--output", metavar="DIR", required=True, type=Path, help="the folder to write to")
    add(
        "--lines",
        metavar="FIRST:LAST",
        type=_line_range,
        action="append",
        default=[],
        help="only these lines of the routine, as if !$sundog begin and end stood round them",
    )
    add(
        "-I",
        metavar="DIR",
        dest="includes",
        type=Path,
        action="append",
        default=[],
        help="a folder with included files, or with the sources of modules",
    )
    add(
        "-D",
        metavar="NAME[=VALUE]",
        dest="defines",
        action="append",
        default=[],
        help="a macro for the C preprocessor",
    )
    add("--cpp", action="store_true", help="preprocess files in .f90 and .f too")
    add("--default-real", type=int, choices=(4, 8), default=4, help="the bytes of a plain REAL")
    add(
        "--exact-sums",
        action="store_true",
        help="let a sum across the grid be exact, instead of rounding in the loops' order",
    )
    add(
        "--fused",
        action="store_true",
        help="compute with fused multiply-adds, which is faster and changes the last bits",
    )
    add("--json", action="store_true", help="also write DIR/NAME.json, which has the Fortran lines")
    add("--depfile", metavar="FILE", type=Path, help="write a rule for make with all files read")
    return parser


def find_sundog() -> str:
    """The command beside this one's environment, as in build/, or else on the PATH."""
    folders = [Path(sys.prefix).parent, Path(sys.prefix) / "bin"]
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    found = shutil.which(os.environ.get("SUNDOG", "sundog"), path=path)
    if not found:
        raise RefusalError(
            "cannot find the command sundog; put it on the PATH, or name it in SUNDOG"
        )
    return found


def _sundog(verb: str, program: Json) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "translation.json"
        path.write_text(json.dumps(program))
        done = subprocess.run(
            [find_sundog(), verb, path],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode:
        raise RefusalError(f"Sundog cannot run the translation:\n{done.stderr.strip()}")
    return done.stdout


def checked_text(program: Json) -> str:
    """The requirements are for the host's values, and need not hold for the placeholders."""
    declarations = [one for one in program["declarations"] if one["kind"] != "require"]
    _sundog("check", program | {"declarations": declarations})
    return _sundog("print", program)


def _files_of(translation: Translation, with_json: bool) -> dict[str, str]:
    files = {}
    for name, program in translation.programs.items():
        files[f"{name}.stencil"] = checked_text(program)
        if with_json:
            files[f"{name}.json"] = json.dumps(program) + "\n"
    return files | translation.fortran


def _write(path: Path, text: str) -> None:
    """A build must never see half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(text.encode(errors="surrogateescape"))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _rule(targets: list[Path], inputs: list[str]) -> str:
    def word(path: object) -> str:
        return re.sub(r"([ #])", r"\\\1", str(path)).replace("$", "$$")

    needs = [word(Path(path).absolute()) for path in inputs]
    head = " ".join(word(target) for target in targets)
    return f"{head}: {' '.join(needs)}\n" + "".join(f"{need}:\n" for need in needs)


def _run(given: argparse.Namespace) -> None:
    paths = list({path.resolve(): path for path in given.files}.values())
    if len({path.name for path in paths}) < len(paths):
        raise RefusalError("two of the files have the same name, so both cannot go to one folder")
    if given.lines and len(given.routine) > 1:
        raise RefusalError("--lines needs a single --routine")
    library = Library(paths, Options(given.defines, given.includes, given.cpp, given.default_real))
    translation = translate(
        library, Request(given.routine, given.lines, given.exact_sums, given.fused)
    )
    files = {given.output / name: text for name, text in _files_of(translation, given.json).items()}
    inputs = library.files_read()
    if replaced := {path.resolve() for path in files} & {Path(path).resolve() for path in inputs}:
        raise RefusalError(
            f"this would replace the original {min(replaced)}; choose another --output"
        )
    for note in translation.notes:
        print(note, file=sys.stderr)
    if given.depfile:
        _write(given.depfile, _rule([given.output / name for name in translation.fortran], inputs))
    for path, text in files.items():
        _write(path, text)


def main(arguments: list[str] | None = None) -> int:
    sys.setrecursionlimit(_DEEPEST_RECURSION)
    try:
        _run(_parser().parse_args(arguments))
    except RefusalError as refusal:
        print(refusal.message(), file=sys.stderr)
        return 1
    except OSError as error:
        print(f"sundog-translate: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    return 0
