"""The Fortran that stands around a translated part, and calls Sundog in its place.

The part's own statements stay where they are, under a condition. They run for the comparison that
SUNDOG_TRANSLATED=check asks for, and in calls that the translation does not cover.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import DOUBLE, INTEGER, LOGICAL, SINGLE, Expr, Host, Staging, Type, Variable
from ..ir.fortran import fortran, hosts_in
from ..ir.ranges import Ranges
from ..scheduling.axes import EXTRA
from .directives import Extent
from .layout import Axis
from .program import Program

_ARRAY_TYPES = (DOUBLE, SINGLE, INTEGER, LOGICAL, Type("logical", 1))
_SCALAR_TYPES = (*_ARRAY_TYPES, Type("integer", 8))
_PIECE = 56  # characters of the program's text in one constant
_PIECES_IN_A_STATEMENT = 100  # well within Fortran's 255 continuation lines


@dataclass
class Wrapper:
    before: list[str]
    after: list[str]
    leave: str  # takes the place of a RETURN in the part
    start: list[str]  # an external subroutine that holds the program's text


def write_wrapper(name: str, program: Program, extent: Extent, default_real: int) -> Wrapper:
    text = json.dumps(program.json, separators=(",", ":"))
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    start, original = f"sundog_start_{digest}", f"sundog_original_{digest}"
    calls = _Calls(program)
    passing = calls.sizes() + calls.inputs() + calls.arrays()
    results = calls.results()
    passing[:0] = calls.stagings()
    uses = ["use sundog, only: sundog_call"]
    if extent.is_orphaned:  # each thread of a team would do all the work
        uses.append("!$ use omp_lib, only: sundog_in_team => omp_in_parallel")
        passing.append("!$ call sundog_run%needs(.not. sundog_in_team())")
    before = [
        *_macro_checks(extent.macros),
        f"! sundog-translate made {name}.stencil of the statements below.",
        "block",
        *_indented([*uses, *calls.declarations()]),
        *_indented(_interface(start)),
        "  type(sundog_call) :: sundog_run",
        "  ! If this divides by zero, sundog-translate needs another --default-real.",
        f"  integer, parameter :: sundog_real = 1 / merge(1, 0, kind(1.0) == {default_real})",
        *_indented([f"call {start}(sundog_run)", *passing, "call sundog_run%run()"]),
        f"  {original}: if (sundog_run%wants_original()) then",
    ]
    after = [
        f"  end if {original}",
        *_indented([*results, "call sundog_run%finish()"]),
        "end block",
    ]
    return Wrapper(before, after, f"exit {original}", _start(start, f"{name}-{digest}", text))


def _macro_checks(macros: dict[str, bool]) -> list[str]:
    lines = []
    for name, is_defined in macros.items():
        test, how = ("ifndef", "with") if is_defined else ("ifdef", "without")
        lines += [f"#{test} {name}", f"#error this was translated {how} -D{name}", "#endif"]
    return lines


def _indented(lines: Iterable[str]) -> list[str]:
    return ["  " + line for line in lines]


def _heading(start: str) -> list[str]:
    return [
        f"pure subroutine {start}(run)",
        "  use sundog, only: sundog_call",
        "  type(sundog_call), intent(inout) :: run",
    ]


def _interface(start: str) -> list[str]:
    return ["interface", *_indented([*_heading(start), "end subroutine"]), "end interface"]


def _start(start: str, key: str, text: str) -> list[str]:
    # The C preprocessor and some compilers give these characters a meaning, even in a constant.
    for character in "'!&":
        text = text.replace(character, f"\\u{ord(character):04x}")
    pieces = [f"'{text[n : n + _PIECE]}'" for n in range(0, len(text), _PIECE)]
    lines = _heading(start)
    parts: list[str] = []
    for n in range(0, len(pieces), _PIECES_IN_A_STATEMENT):
        parts.append(f"p{len(parts)}")
        some = ", ".join(pieces[n : n + _PIECES_IN_A_STATEMENT])
        lines.append(
            f"  character(*), parameter :: {parts[-1]}(*) = [character({_PIECE}) :: {some}]"
        )
    return [*lines, f"  call run%start('{key}', [{', '.join(parts)}])", "end subroutine"]


class _Calls:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._symbols = program.symbols
        self._layout = program.symbols.layout
        self._imports: dict[str, None] = {}
        self._stagings: dict[Staging, None] = {}
        self._counters: list[str] = []

    def declarations(self) -> list[str]:
        uses = sorted(self._imports, key=lambda line: not line.startswith("use "))
        return uses + [f"integer :: {', '.join(self._counters)}"] * bool(self._counters)

    def _guarded(self, hosts: list[Host], statement: str) -> list[str]:
        """Fortran's .and. may evaluate both sides, so each guard has an IF of its own."""
        self._imports |= dict.fromkeys(line for host in hosts for line in host.imports)
        self._stagings |= dict.fromkeys(host.staging for host in hosts if host.staging)
        guards = list(dict.fromkeys(guard for host in hosts for guard in host.guards))
        lines = [f"if ({guards.pop()}) {statement}" if guards else statement]
        for guard in reversed(guards):
            lines = [f"if ({guard}) then", *_indented(lines), "end if"]
        return lines

    def _extreme(self, counter: str, function: str, first: str, bounds: list[Expr]) -> list[str]:
        self._counters.append(counter)
        lines = [f"{counter} = {first}"]
        for bound in bounds:
            lines += self._guarded(
                hosts_in(bound), f"{counter} = {function}({counter}, {fortran(bound)})"
            )
        return lines

    def _sizes_of(self, axis: Axis) -> list[str]:
        lines = []
        if axis.asked_origin:
            lines += self._extreme(fortran(axis.origin), "min", "2**30", axis.lowers)
        if axis.asked_size:
            extents = [build.extent(axis.origin, upper) for upper in axis.uppers]
            lines += self._extreme(fortran(axis.size), "max", "0" if extents else "1", extents)
        return lines

    def stagings(self) -> list[str]:
        """This comes after the other methods, which find out what is needed."""
        lines = []
        for copy in list(self._stagings):
            statement = f"allocate({copy.name}({copy.bounds}), source={copy.source})"
            lines += self._guarded([Host("", copy.guards)], statement)
        return lines

    def sizes(self) -> list[str]:
        """If an axis has no points, or a loop lies before its start, the original runs."""
        axes = self._layout.axes.values()
        lines = [line for axis in axes for line in self._sizes_of(axis)]
        extras = (size for _, size in self._symbols.extra_dimensions)
        spare = (build.add(size, -1) for size in (*(axis.size for axis in axes), *extras))
        for value in dict.fromkeys([*spare, *self._symbols.assumptions]):
            least = -build.split(value).constant
            if not Ranges().at_most(0, value):
                test = f"{fortran(build.add(value, least))} >= {least}"
                lines += self._guarded(hosts_in(value), f"call sundog_run%needs({test})")
        return lines

    def inputs(self) -> list[str]:
        lines = []
        outputs = (v for v in self._program.outputs if v not in self._symbols.fields)
        for variable in [*self._symbols.inputs, *outputs]:
            assert variable.host
            method = "param" if variable in self._symbols.parameters else "scalar"
            start = f"call sundog_run%{method}('{self._symbols.names[variable]}', "
            if variable.host.text == ".true.":
                lines.append(f"{start}.false.)")
            lines += self._guarded([variable.host], f"{start}{_converted(variable)})")
        return lines

    def arrays(self) -> list[str]:
        lines = []
        for array in (variable for variable in self._symbols.fields if variable.host):
            assert array.host
            if array.type not in _ARRAY_TYPES:
                reason = f"'{array.name}' is an array of {array.type}, which a field cannot hold"
                raise RefusalError(reason, self._layout.arrays.get(array))
            order, starts = "", []
            for axis, (lower, _) in zip(
                self._layout.mapping.arrays.get(array, ()), array.bounds, strict=False
            ):
                order += axis or str(sum(map(str.isdigit, order)) + 1)
                starts.append(
                    build.subtract(
                        lower, lower if axis == EXTRA else self._layout.axes[axis].origin
                    )
                )
            arguments = [f"'{self._symbols.names[array]}'", array.host.text, f"'{order}'"]
            if any(start != build.add(0) for start in starts):
                arguments.append(f"[{', '.join(map(fortran, starts))}]")
            hosts = [array.host, *(host for start in starts for host in hosts_in(start))]
            for check in array.host.checks:
                lines += self._guarded(hosts, f"call sundog_run%needs({check})")
            lines += self._guarded(hosts, f"call sundog_run%array({', '.join(arguments)})")
        return lines

    def results(self) -> list[str]:
        lines = []
        for variable in self._program.outputs:
            host, name = variable.host, self._symbols.names[variable]
            assert host
            if variable.type not in _SCALAR_TYPES:
                raise RefusalError(f"'{host.text}' is assigned, and is {variable.type}")
            statements = [f"call sundog_run%result('{name}', {host.text})"]
            if copy := host.staging:
                statements.insert(0, f"{copy.name} = {copy.source}")
                statements.append(f"{copy.source} = {copy.name}")
            for n, statement in enumerate(statements):
                is_reload = [Host("", ("sundog_run%wants_original()",))] * bool(copy and not n)
                lines += self._guarded([host, *is_reload], statement)
        return lines


def _converted(scalar: Variable) -> str:
    assert scalar.host
    text = scalar.host.text
    if scalar.type in _SCALAR_TYPES:
        return text
    return f"logical({text})" if scalar.type.base == "logical" else f"real({text}, 8)"
