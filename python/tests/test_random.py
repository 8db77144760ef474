"""Random routines are refused, or give gfortran's bits. SUNDOG_SEEDS=FIRST:LAST tries others."""

import contextlib
import io
import os

import pytest

from harness import FORTRAN, Suite, module_of, translate
from random_fortran import random_routine

SEEDS = range(*map(int, os.environ.get("SUNDOG_SEEDS", "0:10").split(":")))


@pytest.fixture(scope="module")
def suite(tmp_path_factory: pytest.TempPathFactory) -> Suite:
    folder = tmp_path_factory.mktemp("random")
    accepted = {}
    for seed in SEEDS:
        name, source = f"seed_{seed}", folder / f"seed_{seed}.f90"
        source.write_text(module_of({name: random_routine(seed)}))
        with contextlib.redirect_stderr(io.StringIO()) as message:
            status = translate(source, "--routine", name, "-I", FORTRAN, "--output", folder / name)
        if status == 0:
            accepted[name] = random_routine(seed)
        else:
            assert message.getvalue().startswith(f"{source}:")
    (folder / "cases.f90").write_text(module_of(accepted))
    built = Suite(folder, folder / "cases.f90", list(accepted))
    built.build()
    return built


def test_most_are_translated(suite: Suite) -> None:
    assert len(suite.names) >= 0.5 * len(SEEDS)


@pytest.mark.parametrize("seed", SEEDS)
def test_same_bits(suite: Suite, seed: int) -> None:
    if f"seed_{seed}" not in suite.names:
        pytest.skip("it was refused, at one of its lines")
    suite.assert_same_bits(f"seed_{seed}")
