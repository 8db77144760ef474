"""The command, on files as people keep them, and the switch that checks a translation."""

from pathlib import Path

import pytest

from harness import compile_fortran, run, translate

SCALE = """\
subroutine scale(n, factor, x)
    integer :: n, i
    real(8) :: factor, x(n)
    !$omp parallel do
    do i = 1, n
        x(i) = factor * x(i)
    end do
    !$omp end parallel do
end subroutine
"""

CALLER = """\
real(8) :: x(4) = [1, 2, 3, 4]
call scale(0, 5d0, x)
call scale(3, 2d0, x)
print "(4f5.1)", x
end
"""

FIXED_FORM = """\
C     Gr\xf6\xdfe: a comment in Latin-1
      SUBROUTINE SCALE(N, FACTOR,
     &                 X)
      IMPLICIT REAL*8 (A-H, O-Z)
      DIMENSION X(1)
#include "weight.h"
      DO 10 I = 1, N
      IF (FACTOR .GT. 4) RETURN
      DO 10 J = 1, TURNS
   10 X(I) = X(I) * FACTOR / ONE
      RETURN
      END
"""

PROGRAM = """\
program model
    real :: t(5, 4) = 1
    do n = 1, 3
        !$sundog begin
        t(2:4, :) = t(1:3, :) + t(3:5, :)
        !$sundog end
        print "(f5.1)", t(3, 2)
    end do
end program
"""


@pytest.fixture(autouse=True)
def _in_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("scale.f90").write_text(SCALE)
    Path("caller.f90").write_text(CALLER)


def output_of(*sources: str, **environment: str) -> str:
    program = compile_fortran(Path.cwd(), "model", "-fopenmp", *sources)
    done = run(program, cwd=Path.cwd(), **environment)
    return done.stdout + done.stderr


def test_check_names_the_first_difference() -> None:
    assert translate("scale.f90", "--routine", "SCALE", "--output", "new") == 0
    assert (
        output_of("new/scale.f90", "caller.f90", SUNDOG_TRANSLATED="check")
        == "  2.0  4.0  6.0  4.0\n"
    )
    path = Path("new/scale.f90")
    path.write_text(path.read_text().replace("factor * x(i)", "factor + x(i)"))
    assert output_of("new/scale.f90", "caller.f90") == "  2.0  4.0  6.0  4.0\n"
    message = output_of("new/scale.f90", "caller.f90", SUNDOG_TRANSLATED="check")
    assert "the translation gives x(1) = 2, and the original 3" in message


def test_fixed_form_with_macros_and_windows_line_ends() -> None:
    Path("scale.F").write_bytes(FIXED_FORM.replace("\n", "\r\n").encode("latin-1"))
    Path("include").mkdir()
    Path("include/weight.h").write_text("      PARAMETER (ONE = 1)\n")
    options = ["-DTURNS=2", "-Iinclude"]
    assert translate("scale.F", *options, "--routine=scale", "--output=new", "--depfile=d") == 0
    assert b"Gr\xf6\xdfe" in Path("new/scale.F").read_bytes()
    assert "include/weight.h" in Path("d").read_text()
    assert output_of(*options, "new/scale.F", "caller.f90") == "  4.0  8.0 12.0  4.0\n"


def test_marked_part_of_a_program() -> None:
    Path("model.f90").write_text(PROGRAM)
    assert translate("model.f90", "--routine", "model", "--output", "new") == 0
    assert "lines 5 to 5" in Path("new/model.stencil").read_text()
    assert output_of("new/model.f90") == output_of("model.f90") == "  2.0\n  4.0\n  6.0\n"


def test_elemental_function_is_translated_with_its_caller() -> None:
    Path("model.f90").write_text(
        "real :: x(3) = [1, 2, 3]\nx = twice(x)\nprint '(3f4.1)', x\ncontains\n"
        "elemental real function twice(x)\nreal, intent(in) :: x\ntwice = 2 * x\n"
        "end function\nend\n"
    )
    assert translate("model.f90", "--routine", "twice", "--output", "new") == 0
    assert output_of("new/model.f90") == " 2.0 4.0 6.0\n"


def test_exact_sum() -> None:
    Path("model.f90").write_text(
        "program model\nreal(8) :: x(20, 20), total\nx = 1\nx(1, 1) = 1d16\nx(20, 20) = -1d16\n"
        "total = sum(x)\nprint '(f5.1)', total\nend\n"
    )
    assert translate("model.f90", "--routine", "model", "--exact-sums", "--output", "new") == 0
    assert output_of("new/model.f90") == "398.0\n"


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        (SCALE, ["--routine", "other"], "no routine 'other'; they have scale"),
        (SCALE, ["--output", "."], "would replace the original"),
        (SCALE, ["--lines", "6:8"], "bad.f90:5: error: lines 6 to 8 hold only part"),
        (SCALE, ["absent.f90"], "cannot read absent.f90"),
        (SCALE.replace("x(i) =", "x(i ="), [], "bad.f90:6: error: this cannot be parsed"),
        (SCALE.replace("    integer", "use kinds\ninteger").replace("(8)", "(wp)"), [], "'kinds'"),
        (SCALE.replace("!$omp parallel do", "!$sundog begin"), [], "has no !$sundog end"),
        ("#define X\n" + SCALE, [], "bad.f90:1: error: this is for the C preprocessor"),
        ("", [], "no routine 'scale'"),
    ],
)
def test_mistakes(
    text: str, arguments: list[str], words: str, capsys: pytest.CaptureFixture[str]
) -> None:
    Path("bad.f90").write_text(text)
    assert translate("--routine=scale", "--output=new", *arguments, "bad.f90") == 1
    assert words in capsys.readouterr().err
    assert Path("bad.f90").read_text() == text
    assert not Path("new").exists()
