"""Writes scheduled loops as regions, sweeps and `for` loops, and local variables as lets and temps.

A private variable gets the axes of the parallel loops around its declaration.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath

from ..ir import build
from ..ir.expressions import (
    INTEGER,
    LOGICAL,
    SINGLE,
    Const,
    Expr,
    Op,
    Ref,
    Type,
    Variable,
    children,
    is_static,
    variables,
    walk,
)
from ..ir.statements import (
    Assign,
    Block,
    Declare,
    If,
    Loop,
    Order,
    Statement,
    While,
    accesses,
    rewrite_block,
    statements,
    transform,
)
from ..scheduling.axes import HORIZONTAL
from ..scheduling.dependences import pinned_turn
from ..scheduling.edges import position
from . import scopes
from .formulas import is_all_single
from .symbols import Symbols
from .syntax import Json, call, joined, located, node, on, printable, read, shape


def field_type(type_: Type) -> str | None:
    """None is f64, which also holds the larger integers."""
    return "f32" if type_ == SINGLE else None if type_.kind == 8 else "i32"


class StatementWriter:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._names = symbols.names
        self._mapping = symbols.layout.mapping
        self._loops: list[Loop] = []  # those that are not serial
        self._lets: dict[Variable, bool] = {}  # and whether f32 can compute them
        self.flags: list[Json] = []  # temps that must be 0 everywhere, outside any condition
        self.switches: set[Variable] = set()  # what the conditions read

    def block(self, block: Block) -> list[Json]:
        with self._names.block():
            block = scopes.declared_late(scopes.with_arrays_hoisted(block))
            for n, statement in enumerate(block):
                if isinstance(statement, Declare) and self._can_be_let(
                    statement.variable, block[n:]
                ):
                    self._lets[statement.variable] = True
            block = scopes.without_unread(block, self._lets)
            written = [self._statement(s, block[n + 1 :]) for n, s in enumerate(block)]
        for statement, nodes in zip(block, written, strict=True):
            if isinstance(statement, Declare):
                nodes[1:1] = self._boundary(statement.variable)
        pairs = zip(block, written, strict=True)
        return joined(
            [located(node, statement.place) for statement, some in pairs for node in some]
        )

    def _statement(self, statement: Statement, rest: Block) -> list[Json]:
        match statement:
            case Declare():
                return self._declare(statement.variable, rest)
            case Assign():
                return [self._assign(statement)]
            case If():
                return [self._if(statement)]
            case While():
                return self._while(statement)
        assert isinstance(statement, Loop)
        nodes = self._loop(statement)
        if not self._symbols.ranges.loops:
            nodes[0]["comment"] = printable(
                f"{PurePath(statement.place.file).name}:{statement.place.line}"
            )
        return nodes

    # ---- Local variables ----

    def _can_be_let(self, variable: Variable, scope: Block) -> bool:
        uses = [statement for statement in scope if statement.mentions(variable)]
        writes = [statement for statement in uses if variable in statement.written]
        if variable.bounds or not uses or variable in uses[0].read:
            return False
        return all(isinstance(s, Assign) and not self._fixed_places(s) for s in writes)

    def _declare(self, variable: Variable, scope: Block) -> list[Json]:
        name = self._names.local(variable, variable.name)
        if variable in self._lets:
            return []
        private = [loop.axis for loop in self._loops if loop.order == Order.PARALLEL]
        if not (private or variable.bounds or self._needs_field(variable, scope)):
            return [node("scalar", name=name, value=0)]
        self._symbols.add_field(variable, private)
        first = next((statement for statement in scope if statement.mentions(variable)), None)
        is_set = first and scopes.sets(first, variable)
        is_placed = any(
            isinstance(s, Assign) and self._fixed_places(s)
            for s in statements([first] if first else [])
        )
        if levels := self._own_levels(variable, scope):
            return [*self._temp(variable, None), on(levels, [node("assign", target=name, value=0)])]
        return self._temp(variable, None if is_set and not is_placed else 0)

    def _own_levels(self, array: Variable, scope: Block) -> list[Json]:
        """A kernel that also filled the grid's last level would pass the end of shorter arrays."""
        axes, symbols = self._mapping.arrays.get(array, ()), self._symbols
        if "k" not in axes or self._loops:
            return []
        n = axes.index("k")
        uses = (
            access
            for access in accesses([s for s in scope if s.mentions(array)])
            if access.ref.variable is array
        )
        upper = array.bounds[n][1]
        for use in uses:
            level = use.ref.subscripts[n]
            shift = build.subtract(
                level, build.add(*(Ref(o.index) for o in use.loops if o.axis == "k"))
            )
            if not is_static(shift) or not symbols.ranges.inside(use.loops).at_most(level, upper):
                return []
        return self._slice("k", symbols.layout.axes["k"].origin, upper, 1)

    def _needs_field(self, variable: Variable, scope: Block) -> bool:
        """A scalar cannot be assigned in a sweep, or under a condition that may vary."""
        for write in (a for a in accesses(scope) if a.writes and a.ref.variable is variable):
            loops = [loop for loop in (*self._loops, *write.loops) if loop.order != Order.SERIAL]
            tests = (s for s in write.around if not isinstance(s, Loop))
            is_masked = any(not any(pinned_turn(s, loop.index) for loop in loops) for s in tests)
            if any(loop.order == Order.SWEEP or is_masked for loop in loops):
                return True
        return self._symbols.layout.is_column

    def _temp(self, variable: Variable, value: Json) -> list[Json]:
        name = self._names[variable]
        fields = [shape(name, self._symbols.axes_of(variable))]
        temp = node("temp", fields=fields, type=field_type(variable.type))
        if value is None:
            return [temp]
        if any(loop.order == Order.SWEEP for loop in self._loops):
            return [temp, node("assign", target=name, value=value)]
        return [temp | {"value": value}]

    def _boundary(self, variable: Variable) -> list[Json]:
        sides = sorted(self._symbols.boundaries.get(variable, ()))
        return (
            [node("boundary", fields=[self._names[variable]], rule=0, sides=sides)] if sides else []
        )

    # ---- Assignments and conditions ----

    def _fixed_places(self, assign: Assign) -> dict[str, Expr]:
        closed = (axis for axis in "ijk" if axis not in self._symbols.point)
        return {axis: at for axis in closed if (at := position(assign, axis, self._mapping))}

    @contextmanager
    def _state(self, **changes: object) -> Iterator[None]:
        saved = {name: getattr(self._symbols, name) for name in changes}
        vars(self._symbols).update(changes)
        yield
        vars(self._symbols).update(saved)

    def _assign(self, assign: Assign) -> Json:
        symbols, variable, places = (
            self._symbols,
            assign.target.variable,
            self._fixed_places(assign),
        )
        is_single = is_all_single(assign.value, lambda ref: self._lets.get(ref.variable))
        with self._state(point=symbols.point | places, is_guarded=self._is_guarded(assign.value)):
            if variable in self._lets:
                self._lets[variable] = is_single
                return node("let", name=self._names[variable], value=symbols.write(assign.value))
            is_field = variable in symbols.fields
            if is_field and variable.type == SINGLE:
                value = self._single_value(assign, is_single)
            else:
                value = symbols.write(assign.value)
            components = symbols.components(assign.target) if is_field else []
        result = node(
            "assign", target=self._names[variable], indices=components or None, value=value
        )
        axes = symbols.layout.axes
        region = [
            node("at_index", axis=name, index=symbols.fixed(at, axes[name].origin, axes[name].top))
            for name, at in places.items()
        ]
        return on(region, [result]) if region else result

    def _single_value(self, assign: Assign, is_single: bool) -> Json:
        symbols, value = self._symbols, assign.value
        if is_single and is_all_single(assign.target, lambda ref: self._lets.get(ref.variable)):
            return symbols.formulas.write(symbols.on_grid(value), in_single=True, is_rounded=True)
        is_conversion = isinstance(value, Op) and value.name == "convert"
        return call("f64", symbols.write(children(value)[0] if is_conversion else value))

    def _is_guarded(self, expr: Expr) -> bool:
        choices = (isinstance(p, Op) and p.name in ("select", "and", "or") for p in walk(expr))
        return self._symbols.is_guarded or any(choices)

    def _if(self, branch: If) -> Json:
        with self._state(is_guarded=self._is_guarded(branch.condition)):
            condition = self._symbols.write(
                branch.condition if branch.body else build.negation(branch.condition)
            )
        self.switches |= variables(branch.condition)
        with self._state(is_guarded=True):
            body, otherwise = (self.block(block) for block in branch.blocks())
        for loop in self._loops:
            if turn := pinned_turn(branch, loop.index):
                return on(self._slice(loop.axis, turn, turn, 1), body)
        if not branch.body:
            body, otherwise = otherwise, []
        result = node("if", condition=condition, body=body)
        if len(otherwise) == 1 and otherwise[0]["kind"] == "if":
            return result | {"else_if": otherwise[0]}
        return result | {"else": otherwise} if otherwise else result

    def _while(self, loop: While) -> list[Json]:
        """Each point may need its own number of turns, so the loop goes on while any does."""
        symbols = self._symbols
        condition = symbols.write(loop.condition)
        if not self._loops and not symbols.layout.is_column:
            with self._state(is_guarded=True):
                return [node("while", condition=condition, body=self.block(loop.body))]
        active = Variable("active", LOGICAL)
        name = self._names.shared(active, active.name)
        symbols.add_field(active, [one.axis for one in self._loops])
        test = node("assign", target=name, value=condition)
        with self._state(is_guarded=True):
            turn = node("if", condition=name, body=[*self.block(loop.body), test])
        repeat = node("while", condition=[call("maxval", name), ">", 0], body=[turn])
        self.flags += self._temp(active, 0)
        return [test, repeat]

    # ---- Loops ----

    def _slice(
        self, name: str, low: Expr, high: Expr, stride: int, is_used: bool = False
    ) -> list[Json]:
        """A negative bound would count from the end, where Fortran has an empty loop.

        For the usual bounds of a loop, the wrapper rules that out, which keeps the program plain.
        """
        symbols, axis = self._symbols, self._symbols.layout.axes[name]

        def bound(subscript: Expr, is_end: bool) -> Json:
            offset = build.subtract(subscript, axis.origin)
            is_likely = not symbols.is_guarded and not (is_end and build.split(offset).constant < 0)
            if not symbols.ranges.at_most(0, offset) and offset not in symbols.assumptions:
                if is_likely and is_static(offset) and not isinstance(offset, Const) and is_used:
                    symbols.assumptions[offset] = None
                else:
                    offset = build.apply(INTEGER, "max", offset, build.add(0))
            return symbols.constant(offset)

        begin = None if low == axis.origin else bound(low, False)
        end = None if high == axis.top else bound(build.add(high, 1), True)
        if begin is None and end is None and stride == 1:
            return []
        return [
            node("slice", axis=name, begin=begin, end=end, stride=stride if stride > 1 else None)
        ]

    def _loop(self, loop: Loop) -> list[Json]:
        if loop.order == Order.SERIAL:
            return [self._serial(loop)]
        if loop.reductions:
            return self._reduction(loop)
        if loop.order == Order.SWEEP:
            return self._sweep(loop)
        return [self._region(loop)]

    def _serial(self, loop: Loop) -> Json:
        constant = self._symbols.constant
        with self._names.block(), self._state(ranges=self._symbols.ranges.inside([loop])):
            if loop.index not in loop.read:
                turns = build.apply(INTEGER, "max", loop.turns, build.add(0))
                return node("repeat", count=constant(turns), body=self.block(loop.body))
            name = self._names.local(loop.index, loop.index.name)
            end = constant(build.add(loop.last, 1 if loop.step > 0 else -1))
            stride = None if loop.step == 1 else loop.step
            body = self.block(loop.body)
        return node("for", name=name, begin=constant(loop.first), end=end, stride=stride, body=body)

    def _region(self, loop: Loop) -> Json:
        symbols = self._symbols
        region = self._slice(loop.axis, loop.low, loop.high, abs(loop.step), is_used=True)
        self._loops.append(loop)
        with self._state(
            ranges=symbols.ranges.inside([loop]),
            point=symbols.point | {loop.axis: Ref(loop.index)},
            running=symbols.running | {loop.index: loop.axis},
        ):
            body = self.block(loop.body)
        self._loops.pop()
        return on(region or [node("slice", axis=loop.axis)], body)

    def _sweep(self, loop: Loop) -> list[Json]:
        """What a turn writes on the next level waits in a field without k, until that level."""
        ahead = build.add(Ref(loop.index), loop.step)
        targets = (s.target for s in statements(loop.body) if isinstance(s, Assign))
        arrays = dict.fromkeys(
            t.variable for t in targets if self._mapping.subscript(t, "k") == ahead
        )
        waiting = {array: self._level_of(array) for array in arrays}

        def deferred(expr: Expr) -> Expr:
            if not isinstance(expr, Ref) or expr.variable not in waiting:
                return expr
            others = [
                s
                for s, a in zip(expr.subscripts, self._mapping.arrays[expr.variable], strict=False)
                if a != "k"
            ]
            is_ahead = self._mapping.subscript(expr, "k") == ahead
            return Ref(waiting[expr.variable], tuple(others)) if is_ahead else expr

        temps = [n for level in waiting.values() for n in self._temp(level, 0)]
        body = [
            self._region(
                replace(loop, body=rewrite_block(loop.body, deferred)) if waiting else loop
            )
        ]
        if waiting:
            body[:0] = self._deferred_stores(loop, waiting)
        return [*temps, node("forward" if loop.step > 0 else "backward", body=body)]

    def _level_of(self, array: Variable) -> Variable:
        axes = self._mapping.arrays[array]
        bounds = tuple(pair for pair, axis in zip(array.bounds, axes, strict=True) if axis != "k")
        level = replace(array.twin(), bounds=bounds)
        self._mapping.arrays[level] = tuple(axis for axis in axes if axis != "k")
        self._names.local(level, f"{array.name}_next")
        self._symbols.add_field(
            level, [axis for axis in self._symbols.fields[array] if axis != "k"]
        )
        return level

    def _deferred_stores(self, loop: Loop, waiting: dict[Variable, Variable]) -> list[Json]:
        names, shift = self._names, [["k", "+" if loop.step > 0 else "-", 1]]
        stores, loads = [], []
        for array, level in waiting.items():
            self._symbols.boundaries[array].add("k")
            store = node("assign", target=names[array], value=names[level])
            columns = self._columns_written(loop, array)
            stores.append(on(columns, [store]) if columns else store)
            loads.append(node("assign", target=names[level], value=read(names[array], shift)))
        later = self._slice("k", build.add(loop.low, loop.step), build.add(loop.high, loop.step), 1)
        every = [node("slice", axis="k")]
        return [
            on(later or every, stores),
            on(self._slice("k", loop.low, loop.high, 1) or every, loads),
        ]

    def _columns_written(self, sweep: Loop, array: Variable) -> list[Json]:
        """Other threads of the host may be working on the array's other columns."""
        writes = [a for a in accesses(sweep.body) if a.writes and a.ref.variable is array]
        region = []
        for axis in HORIZONTAL:
            spans = {(one.low, one.high) for a in writes for one in a.loops if one.axis == axis}
            if len(spans) == 1 and all(map(is_static, span := spans.pop())):
                region += self._slice(axis, *span, 1)
        return region

    def _reduction(self, loop: Loop) -> list[Json]:
        """Each point accumulates in a field of its own, which is reduced after the loops."""
        variable, family = next(iter(loop.reductions.items()))
        inner = [s for s in statements([loop]) if isinstance(s, Loop) and variable in s.reductions]
        axes = sorted({one.axis for one in inner})
        partial = variable.twin()
        if variable.bounds:
            self._mapping.arrays[partial] = self._mapping.arrays[variable]
        name, total = self._names.local(partial, f"{variable.name}_part"), self._names[variable]
        self._symbols.add_field(partial, [*axes, *self._symbols.fields.get(variable, ())])
        identity = {"+": 0, "max": [-1, "/", 0], "min": [1, "/", 0]}[family]
        if variable.type.base == "logical":
            identity = int(family == "min")
        temp = self._temp(partial, identity)
        nodes = self._loop(_accumulating_in(loop, variable, partial))
        reduced = call({"+": "sum", "max": "maxval", "min": "minval"}[family], name, *axes)
        value = [total, "+", reduced] if family == "+" else call(family, total, reduced)
        return [*temp, *nodes, node("assign", target=total, value=value)]


def _accumulating_in(loop: Loop, variable: Variable, partial: Variable) -> Loop:
    def plain(statement: Statement) -> Block:
        if not isinstance(statement, Loop):
            return [statement]
        others = {v: family for v, family in statement.reductions.items() if v is not variable}
        return [replace(statement, reductions=others)]

    result = transform(rewrite_block([loop], build.renaming({variable: partial})), plain)[0]
    assert isinstance(result, Loop)
    return result
