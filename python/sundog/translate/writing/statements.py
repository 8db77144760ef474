"""Writes scheduled statements, with their loops as regions, sweeps and `for` loops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath

from ..ir import build
from ..ir.expressions import (
    INTEGER,
    LOGICAL,
    SINGLE,
    Expr,
    Op,
    Ref,
    Variable,
    children,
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
    rewrite_block,
    statements,
    transform,
)
from ..scheduling.dependences import pinned_turn
from . import regions, scopes, temps
from .formulas import is_all_single
from .symbols import Symbols
from .syntax import Json, call, joined, located, node, on, printable, read


class StatementWriter:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._names = symbols.names
        self._mapping = symbols.layout.mapping
        self._lets: dict[Variable, bool] = {}  # and whether f32 can compute them
        self.flags: list[Json] = []  # temps that must be 0 everywhere, outside any condition
        self.switches: set[Variable] = set()  # what the conditions read

    def block(self, block: Block) -> list[Json]:
        with self._names.block():
            block = scopes.declared_late(scopes.with_arrays_hoisted(block))
            for n, statement in enumerate(block):
                if isinstance(statement, Declare) and temps.can_be_let(
                    self._symbols, statement.variable, block[n:]
                ):
                    self._lets[statement.variable] = True
            block = scopes.without_unread(block, self._lets)
            written = [self._statement(s, block[n + 1 :]) for n, s in enumerate(block)]
        for statement, nodes in zip(block, written, strict=True):
            if isinstance(statement, Declare):
                nodes[1:1] = temps.boundary(self._symbols, statement.variable)
        pairs = zip(block, written, strict=True)
        return joined(
            [located(node, statement.place) for statement, some in pairs for node in some]
        )

    def _statement(self, statement: Statement, rest: Block) -> list[Json]:
        match statement:
            case Declare():
                self._names.local(statement.variable, statement.variable.name)
                is_let = statement.variable in self._lets
                return [] if is_let else temps.declare(self._symbols, statement.variable, rest)
            case Assign():
                is_edge = statement.target.variable in self._mapping.edges
                with self._state(is_guarded=self._symbols.is_guarded or is_edge):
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

    # ---- Assignments and conditions ----

    @contextmanager
    def _state(self, **changes: object) -> Iterator[None]:
        saved = {name: getattr(self._symbols, name) for name in changes}
        vars(self._symbols).update(changes)
        yield
        vars(self._symbols).update(saved)

    def _assign(self, assign: Assign) -> Json:
        symbols, variable = self._symbols, assign.target.variable
        places = regions.fixed_places(symbols, assign)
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
        for loop in self._symbols.loops:
            if turn := pinned_turn(branch, loop.index):
                return on(regions.slice_of(self._symbols, loop.axis, turn, turn, 1), body)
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
        if not self._symbols.loops and not symbols.layout.is_column:
            with self._state(is_guarded=True):
                return [node("while", condition=condition, body=self.block(loop.body))]
        active = Variable("active", LOGICAL)
        name = self._names.shared(active, active.name)
        symbols.add_field(active, [one.axis for one in self._symbols.loops])
        test = node("assign", target=name, value=condition)
        with self._state(is_guarded=True):
            turn = node("if", condition=name, body=[*self.block(loop.body), test])
        repeat = node("while", condition=[call("maxval", name), ">", 0], body=[turn])
        self.flags += temps.temp(self._symbols, active, 0)
        return [test, repeat]

    # ---- Loops ----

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
        region = regions.slice_of(
            self._symbols, loop.axis, loop.low, loop.high, abs(loop.step), is_used=True
        )
        with self._state(
            ranges=symbols.ranges.inside([loop]),
            point=symbols.point | {loop.axis: Ref(loop.index)},
            loops=[*symbols.loops, loop],
        ):
            body = self.block(loop.body)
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

        levels = [n for level in waiting.values() for n in temps.temp(self._symbols, level, 0)]
        body = [
            self._region(
                replace(loop, body=rewrite_block(loop.body, deferred)) if waiting else loop
            )
        ]
        if waiting:
            body[:0] = self._deferred_stores(loop, waiting)
        return [*levels, node("forward" if loop.step > 0 else "backward", body=body)]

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
            columns = regions.columns_written(self._symbols, loop, array)
            stores.append(on(columns, [store]) if columns else store)
            loads.append(node("assign", target=names[level], value=read(names[array], shift)))
        later = regions.slice_of(
            self._symbols, "k", build.add(loop.low, loop.step), build.add(loop.high, loop.step), 1
        )
        every = [node("slice", axis="k")]
        return [
            on(later or every, stores),
            on(regions.slice_of(self._symbols, "k", loop.low, loop.high, 1) or every, loads),
        ]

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
        temp = temps.temp(self._symbols, partial, identity)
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
