"""Translates Fortran, and builds and runs it beside its original."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from sundog.translate.command import main

FORTRAN = Path(__file__).with_name("fortran")
BUILD = Path(os.environ["SUNDOG_BUILD"])
ARGUMENTS = "nx, ny, nz, a, b, c, r, l, p, q, z, m, s, n, flag"


def translate(*arguments: object) -> int:
    return main([str(argument) for argument in arguments])


def run(*command: object, cwd: Path, **environment: str) -> subprocess.CompletedProcess[str]:
    words, variables = [str(word) for word in command], os.environ | environment
    return subprocess.run(
        words, cwd=cwd, env=variables, capture_output=True, text=True, check=False
    )


def compile_fortran(folder: Path, program: str, *sources: object) -> Path:
    libraries = BUILD / ".libs"
    flags = ["-ffp-contract=off", f"-I{BUILD}", f"-I{FORTRAN}", "-I."]
    links = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lsundog_fortran", "-lsundog"]
    done = run("gfortran", *flags, *sources, *links, "-o", program, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / program


def module_of(routines: dict[str, str], shared: str = "") -> str:
    """The module `cases`, from each routine's statements. `shared` may have a CONTAINS."""
    head, _, procedures = shared.partition("\ncontains\n")
    texts = (
        f"subroutine {name}({ARGUMENTS})\ninclude 'arguments.inc'\n{body}\nend subroutine\n"
        for name, body in routines.items()
    )
    return (
        f"module cases\nimplicit none\n{head}\ncontains\n{procedures}\n{''.join(texts)}end module\n"
    )


def read_cases(name: str) -> tuple[dict[str, str], str]:
    """A file has shared declarations and procedures, and then each case after `!! NAME`."""
    shared, *parts = re.split(r"(?m)^!! (\w+)\n", (FORTRAN / name).read_text())
    return dict(zip(parts[::2], parts[1::2], strict=True)), shared


@dataclass
class Suite:
    """Routines of one module, built once as they are and once translated."""

    folder: Path
    source: Path
    names: list[str]

    def build(self, *options: str) -> None:
        routines = [word for name in self.names for word in ("--routine", name)]
        output = self.folder / "translated"
        assert translate(self.source, *routines, *options, "-I", FORTRAN, "--output", output) == 0
        calls = (f"case ({n})\ncall {name}({ARGUMENTS})\n" for n, name in enumerate(self.names))
        (self.folder / "calls.inc").write_text("".join(calls))
        for program, source in (("old", self.source), ("new", output / self.source.name)):
            compile_fortran(self.folder, program, source, FORTRAN / "driver.f90")

    def results(self, program: str, name: str, **environment: str) -> tuple[bytes, str]:
        path = self.folder / f"{name}.{program}"
        done = run(f"./{program}", self.names.index(name), path, cwd=self.folder, **environment)
        assert done.returncode == 0, done.stderr
        return path.read_bytes(), done.stderr

    def assert_same_bits(self, name: str) -> None:
        """A warning would mean that the original ran in the translation's place."""
        results, warnings = self.results("new", name)
        assert not warnings
        if results != self.results("old", name)[0]:
            self.results("new", name, SUNDOG_TRANSLATED="check")  # which names the difference
            raise AssertionError(f"{name} changed something that the original does not")
