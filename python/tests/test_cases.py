"""The cases of fortran/translated.txt give gfortran's bits. Those of refused.txt are refused."""

import re
from pathlib import Path

import pytest

from harness import FORTRAN, Suite, module_of, read_cases, translate

CASES, SHARED = read_cases("translated.txt")
REFUSED, REFUSED_SHARED = read_cases("refused.txt")


@pytest.fixture(scope="module")
def suite(tmp_path_factory: pytest.TempPathFactory) -> Suite:
    folder = tmp_path_factory.mktemp("cases")
    source = folder / "cases.f90"
    source.write_text(module_of(CASES, SHARED))
    built = Suite(folder, source, list(CASES))
    built.build()
    return built


@pytest.mark.parametrize("name", CASES)
def test_same_bits(suite: Suite, name: str) -> None:
    suite.assert_same_bits(name)
    text = "".join(path.read_text() for path in suite.folder.glob(f"translated/{name}*.stencil"))
    for expected in re.findall(r"! has: (.*)", CASES[name]):
        assert expected in text


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name: str, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    source, output = tmp_path / "cases.f90", tmp_path / "out"
    source.write_text(module_of({name: REFUSED[name]}, REFUSED_SHARED))
    assert translate(source, "--routine", name, "-I", FORTRAN, "--output", output) == 1
    numbered = enumerate(source.read_text().splitlines(), 1)
    line, reason = next(
        (n, text.split("! refused: ")[1]) for n, text in numbered if "! refused" in text
    )
    message = capsys.readouterr().err
    assert f"{source}:{line}: " in message
    assert reason in message.splitlines()[0]
    assert not output.exists()
