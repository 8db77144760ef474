"""Puts a whole program together: parameters, the grid, fields, one stage, and reports."""

from dataclasses import dataclass

from ..errors import RefusalError
from ..ir.expressions import ASSUMED_SIZE, Variable, variables
from ..ir.statements import Block, Require, written
from ..scheduling.search import Schedule
from .layout import Layout
from .parameters import Parameters
from .statements import StatementWriter
from .symbols import Symbols
from .syntax import Json, call, located, node, printable, shape
from .temps import field_type


@dataclass
class Program:
    json: Json
    symbols: Symbols
    outputs: list[Variable]  # the host's arrays and scalars that it assigns


def write_program(
    name: str, comment: str, schedule: Schedule, requirements: list[Require]
) -> Program:
    symbols = Symbols(Layout(schedule))
    names = symbols.names
    outputs = sorted((variable for variable in written(schedule.body) if variable.host), key=repr)
    for variable in _host_variables(schedule.body):
        names.shared(variable, variable.name)
        if variable.bounds or (variable in outputs and symbols.layout.is_column):
            symbols.add_field(variable, [])
    stage, writer = names.shared("the stage", name), StatementWriter(symbols)
    shared = _fields(symbols)
    body = writer.block(schedule.body)
    body[:0] = writer.flags
    if ASSUMED_SIZE.variable in symbols.inputs:
        raise RefusalError("this needs the size of an assumed-size array", schedule.body[0].place)
    scalars = [variable for variable in outputs if variable not in symbols.fields]
    frame = [*_grid(symbols), *(_requirement(one, symbols) for one in requirements)]
    parameters = Parameters(symbols, schedule.body).declarations()
    # A stage that is given a constant leaves out the branches that constants decide against.
    switches = [names[v] for v in sorted(writer.switches & symbols.parameters, key=repr)]
    declarations = [
        *parameters,
        *frame,
        *(
            node("scalar", name=names[v], value=1)
            for v in symbols.inputs
            if v not in symbols.parameters
        ),
        *(node("scalar", name=names[variable], value=0) for variable in scalars),
        *shared,
        *_boundaries(symbols),
        *(node("func", **function) for function in symbols.functions.values()),
        node("stage", name=stage, arguments=switches or None, body=body),
        node("step", body=[node("do", stage=stage, arguments=switches or None)]),
        *(_report(variable, symbols) for variable in outputs),
    ]
    json = {"format": "sundog-program", "version": 1, "comment": comment}
    return Program(json | {"declarations": declarations}, symbols, outputs)


def _host_variables(body: Block) -> list[Variable]:
    used = {v for statement in body for v in statement.read | statement.written}
    in_bounds = {v for array in used for pair in array.bounds for b in pair for v in variables(b)}
    return sorted((variable for variable in used | in_bounds if variable.host), key=repr)


def _fields(symbols: Symbols) -> list[Json]:
    """Those of one shape and type share a line, a few at a time."""
    groups: dict[tuple[tuple[str, ...], str | None], list[Json]] = {}
    for variable in symbols.fields:
        axes = symbols.axes_of(variable)
        group = groups.setdefault((tuple(axes), field_type(variable.type)), [])
        group.append(shape(symbols.names[variable], axes))
    return [
        node("field", fields=fields[n : n + 4], type=type_)
        for (_, type_), fields in groups.items()
        for n in range(0, len(fields), 4)
    ]


def _boundaries(symbols: Symbols) -> list[Json]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for variable, sides in symbols.boundaries.items():
        if variable.host:
            groups.setdefault(tuple(sorted(sides)), []).append(symbols.names[variable])
    rules = [node("boundary", fields=names, rule=0, sides=list(s)) for s, names in groups.items()]
    for rule in rules[:1]:
        rule["comment"] = (
            "The Fortran never uses these values; its bounds and conditions see to that."
        )
    return rules


def _grid(symbols: Symbols) -> list[Json]:
    axes = symbols.layout.axes
    sizes = [symbols.constant(axes[name].size) for name in ("ijk" if axes["k"].uppers else "ij")]
    extras = sorted(symbols.extra_dimensions.items(), key=lambda item: item[0][0])
    return [
        node("grid", sizes=sizes),
        *(node("axis", name=name, size=symbols.constant(size)) for (_, size), name in extras),
    ]


def _requirement(requirement: Require, symbols: Symbols) -> Json:
    condition, message = symbols.constant(requirement.condition), printable(requirement.reason)
    return located(node("require", condition=condition, message=message), requirement.place)


def _report(variable: Variable, symbols: Symbols) -> Json:
    name = symbols.names[variable]
    value = call("sum", name) if variable in symbols.fields else name
    wish = f"{name}_sum" if variable in symbols.fields else f"final_{name}"
    return node("report", name=symbols.names.shared((variable, "report"), wish), value=value)
