"""Narrows the host's variables to what a part uses, and keeps its scalars constant in the part."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import (
    ASSUMED_SIZE,
    INTEGER,
    Const,
    Expr,
    Op,
    Ref,
    Variable,
    is_static,
    variables,
    walk,
)
from ..ir.fortran import fortran, hosts_in
from ..ir.logic import NEVER, Logic
from ..ir.ranges import Ranges
from ..ir.statements import (
    Access,
    Assign,
    Block,
    Declare,
    Kernel,
    accesses,
    is_certain,
    rewrite_block,
    written,
)
from .exposure import exposure


def _host_arrays(block: Block) -> dict[Variable, list[Access]]:
    found = defaultdict(list)
    for access in accesses(block):
        if access.ref.variable.host and access.ref.subscripts:
            found[access.ref.variable].append(access)
    return found


def _section(array: Variable, fixed: dict[int, Expr], upper: Expr | None = None) -> Variable:
    """The array at some subscripts. The wrapper passes it only if it has them."""
    host = array.host
    assert host
    bounds, parts, guards = list(array.bounds), [":"] * len(array.bounds), list(host.guards)
    if upper:
        bounds[-1], parts[-1] = (bounds[-1][0], upper), f":{fortran(upper)}"
    for n, subscript in fixed.items():
        parts[n] = fortran(subscript)
        for low, high in ((bounds[n][0], subscript), (subscript, bounds[n][1])):
            if high != ASSUMED_SIZE and not Ranges().at_most(low, high):
                guards.append(f"{fortran(low)} <= {fortran(high)}")
    needed = [*fixed.values(), *(bound for pair in bounds for bound in pair)]
    others = [other for expr in needed for other in hosts_in(expr)]
    guards[len(host.guards) : 0] = [guard for other in others for guard in other.guards]
    imports = host.imports + tuple(line for other in others for line in other.imports)
    text, tests = f"{host.text}({', '.join(parts)})", tuple(dict.fromkeys(guards))
    narrowed = replace(host, text=text, guards=tests, imports=imports)
    kept = tuple(pair for n, pair in enumerate(bounds) if n not in fixed)
    return replace(array.twin(), bounds=kept, host=narrowed)


def take_elements(block: Block) -> Block:
    """An array that is only read at constant subscripts, such as `lo(1)`, is a few scalars."""
    scalars: dict[Expr, Expr] = {}
    for array, uses in _host_arrays(block).items():
        if all(not a.writes and all(isinstance(s, Const) for s in a.ref.subscripts) for a in uses):
            for ref in dict.fromkeys(access.ref for access in uses):
                element = _section(array, dict(enumerate(ref.subscripts)))
                element.name = "_".join([array.name, *map(fortran, ref.subscripts)])
                scalars[ref] = Ref(element)
    return rewrite_block(block, lambda e: scalars.get(e, e) if isinstance(e, Ref) else e)


def take_sections(kernel: Kernel) -> None:
    """A dimension with one subscript throughout, such as a time level, is left to the wrapper."""
    sections: dict[Variable, tuple[Variable, list[int]]] = {}
    arrays = _host_arrays(kernel.body)
    is_column = all(len(array.bounds) == 1 for array in arrays)
    for array, uses in arrays.items():
        first = uses[0].ref.subscripts
        fixed = {
            n: subscript
            for n, subscript in enumerate(first)
            if is_static(subscript) and all(use.ref.subscripts[n] == subscript for use in uses)
        }
        if len(fixed) == len(first):
            del fixed[0]
        is_open = array.bounds[-1][1] == ASSUMED_SIZE and len(first) - 1 not in fixed
        upper = _last_subscript(uses) if is_open else _overrun(array, uses) if is_column else None
        if fixed or upper:
            section = _section(array, fixed, upper)
            sections[array] = section, [n for n in range(len(first)) if n not in fixed]

    def narrow(expr: Expr) -> Expr:
        if not isinstance(expr, Ref) or expr.variable not in sections:
            return expr
        section, kept = sections[expr.variable]
        return Ref(section, tuple(expr.subscripts[n] for n in kept))

    kernel.body = rewrite_block(kernel.body, narrow)


def _overrun(array: Variable, uses: list[Access]) -> Expr | None:
    """Old code declares a column shorter than it uses it, which works if the caller's is longer."""
    declared = upper = array.bounds[-1][1]
    for use in filter(is_certain, uses if array.host and array.host.may_go_on else []):
        ranges = Ranges().inside(use.loops)
        end = ranges.extreme(use.ref.subscripts[-1], highest=True)
        if use.loops and is_static(end) and variables(end) and not ranges.at_most(end, upper):
            upper = build.apply(INTEGER, "max", upper, end)
    return None if upper == declared else upper


def _last_subscript(uses: list[Access]) -> Expr:
    """An assumed-size array reaches at least as far as the accesses that are surely made."""
    ends = [Ranges().inside(use.loops).extreme(use.ref.subscripts[-1], True) for use in uses]
    sure = [end for end, use in zip(ends, uses, strict=True) if is_static(end) and is_certain(use)]
    for end, use in zip(ends, uses, strict=True):
        if not is_static(end) or not any(
            Ranges().at_most(end, other) for other in sure or ends[:1]
        ):
            reason = f"the size of '{use.ref.variable.name}' is not known; declare it in place of *"
            raise RefusalError(reason, use.statement.place)
    return reduce(lambda a, b: build.apply(INTEGER, "max", a, b), dict.fromkeys(sure or ends[:1]))


def copy_assigned_scalars(block: Block, unobserved: set[Variable], repeats: bool) -> Block:
    """The part computes in a copy of each, which it assigns to an output at its end."""
    assigned = sorted((v for v in written(block) if v.host and not v.bounds), key=repr)
    copies = {variable: variable.twin() for variable in assigned}
    renamed = build.renaming(copies)

    def rename(expr: Expr) -> Expr:
        if isinstance(expr, Op) and expr.function and _free(expr) & set(copies):
            values = dict(zip(expr.function.parameters, expr.operands, strict=True))
            return build.substitute(build.rewrite(expr.function.body, rename), values)
        return renamed(expr)

    body = list(rewrite_block(block, rename))
    places = {access.ref.variable: access.statement.place for access in accesses(block)[::-1]}
    for variable, copy in copies.items():
        place = places[variable]
        if variable not in unobserved or (repeats and _is_exposed(copy, body)):
            output = replace(variable.twin(), name=f"{variable.name}_out", host=variable.host)
            body.append(Assign(place, Ref(output), Ref(copy)))
        start = [Assign(place, Ref(copy), Ref(variable))] * _is_exposed(copy, body)
        body[:0] = [Declare(place, copy), *start]
    return body


def _is_exposed(variable: Variable, block: Block) -> bool:
    return exposure(Logic(), variable, block).exposed != NEVER


def _free(call: Op) -> set[Variable]:
    """What a statement function reads, also through others."""
    assert call.function
    inner = (part for part in walk(call.function.body) if isinstance(part, Op) and part.function)
    return variables(call.function.body).union(*map(_free, inner))
