"""What the statements of a program refer to, collected while they are written."""

from collections import defaultdict

from ..ir import build
from ..ir.expressions import Const, Expr, Function, Op, Ref, Variable, is_immutable, walk
from ..ir.statements import Loop
from ..scheduling.axes import EXTRA, HORIZONTAL
from .formulas import Formulas
from .layout import Layout
from .names import Names
from .syntax import Json, call, index, read

SINGLE_POINT = (-1, build.add(1))  # an extra dimension of size 1, for a field with no other axis


class Symbols:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.names = Names()
        self.formulas = Formulas(self._reference, self._constant, self._function, self._is_field)
        self.fields: dict[Variable, list[str]] = {}  # with their axes of the grid
        self.inputs: dict[Variable, None] = {}  # the host's scalars, in order
        self.parameters: set[Variable] = set()  # the inputs that must be constants
        self.constants: dict[str, Const] = {}
        self.tables: dict[Variable, None] = {}
        self.functions: dict[Function, Json] = {}
        self.extra_dimensions: dict[tuple[int, Expr], str] = {}
        self.boundaries: dict[Variable, set[str]] = defaultdict(set)  # axes that reads may leave
        self.assumptions: dict[Expr, None] = {}  # what the wrapper finds not to be negative
        # Where the statement at hand is computed, as Fortran's subscript along each axis.
        self.point: dict[str, Expr] = {}
        self.loops: list[Loop] = []  # those around it that are not serial
        self.ranges = layout.ranges
        self.is_guarded = False
        self._needs_constant = False

    @property
    def running(self) -> dict[Variable, str]:
        return {loop.index: loop.axis for loop in self.loops}

    def write(self, expr: Expr) -> Json:
        return self.formulas.write(self.on_grid(expr))

    def constant(self, expr: Expr) -> Json:
        saved, self._needs_constant = self._needs_constant, True
        try:
            return self.write(expr)
        finally:
            self._needs_constant = saved

    def on_grid(self, expr: Expr) -> Expr:
        """With the grid's indices in place of the loops'."""
        axes = self.layout.axes
        values = {i: build.add(Ref(axes[a].index), axes[a].origin) for i, a in self.running.items()}
        return build.substitute(expr, values) if values else expr

    def off_grid(self, expr: Expr) -> Expr:
        axes = self.layout.axes
        values = {
            axes[a].index: build.subtract(Ref(i), axes[a].origin) for i, a in self.running.items()
        }
        return build.substitute(expr, values)

    # ---- Fields ----

    def add_field(self, variable: Variable, private_axes: list[str]) -> None:
        own = self.layout.mapping.arrays.get(variable, ())
        columns = HORIZONTAL if self.layout.is_column else ()
        self.fields[variable] = [axis for axis in "ijk" if axis in (*own, *private_axes, *columns)]

    def axes_of(self, variable: Variable) -> list[str]:
        extras = self.layout.extra_dimensions(variable)
        if not extras and not self.fields[variable]:
            extras = [SINGLE_POINT]
        return [*self.fields[variable], *map(self._extra_dimension, extras)]

    def _extra_dimension(self, key: tuple[int, Expr]) -> str:
        name = self.names.shared(key, "single" if key == SINGLE_POINT else f"m{key[0] + 1}")
        return self.extra_dimensions.setdefault(key, name)

    def components(self, ref: Ref) -> list[Json]:
        """The subscripts of a field along its extra dimensions."""
        names = self.axes_of(ref.variable)[len(self.fields[ref.variable]) :]
        axes = self.layout.mapping.arrays.get(ref.variable, ())
        parts = zip(axes, ref.subscripts, ref.variable.bounds, strict=True)
        values = [self.fixed(s, *bounds) for axis, s, bounds in parts if axis == EXTRA] or [0]
        return [index(name, value) for name, value in zip(names, values, strict=False)]

    def fixed(self, subscript: Expr, lower: Expr, upper: Expr) -> Json:
        """An index from 0. A constant one must be in range even where Fortran would not use it."""
        subscript = self.off_grid(subscript)
        offset = build.subtract(subscript, lower)
        if not self._is_constant(subscript):
            return self.write(offset)
        if isinstance(subscript, Const) and subscript.name and isinstance(lower, Const):
            return [self.constant(subscript), "-", self.constant(lower)]
        if self.is_guarded and not self._lies_in(subscript, lower, upper):
            return call(
                "clamp", self.constant(offset), 0, self.constant(build.subtract(upper, lower))
            )
        return self.constant(offset)

    def _is_constant(self, expr: Expr) -> bool:
        return is_immutable(expr) and not any(Ref(i) in walk(expr) for i in self.running)

    def _lies_in(self, subscript: Expr, lower: Expr, upper: Expr) -> bool:
        return self.ranges.at_most(lower, subscript) and self.ranges.at_most(subscript, upper)

    def _is_field(self, ref: Ref) -> bool:
        return ref.variable in self.fields

    def _shift(self, ref: Ref, name: str, subscript: Expr) -> list[Json]:
        axis, subscript = self.layout.axes[name], self.off_grid(subscript)
        gap = build.subtract(subscript, self.point[name]) if name in self.point else None
        if gap == build.add(0):
            return []
        is_level = name == "k" and "k" not in self.running.values()
        if gap is None or not self._is_constant(gap) or is_level:
            assert name == "k", "edges are copied beforehand"
            return [index(name, self.fixed(subscript, axis.origin, axis.top))]
        if not self._lies_in(subscript, axis.origin, axis.top):
            self.boundaries[ref.variable].add(name)
        form = build.split(gap)
        is_back = all(n <= 0 for n in (form.constant, *dict(form.terms).values()))
        return [
            [
                name,
                "-" if is_back else "+",
                self.constant(build.multiply(gap, -1 if is_back else 1)),
            ]
        ]

    # ---- Leaves ----

    def _reference(self, ref: Ref) -> Json:
        variable = ref.variable
        if variable in self.fields:
            axes = self.layout.mapping.arrays.get(variable, ())
            along = sorted(
                (p for p in zip(axes, ref.subscripts, strict=True) if p[0]), key=lambda p: p[0]
            )
            shifts = [shift for name, s in along for shift in self._shift(ref, name, s)]
            return read(self.names[variable], shifts + self.components(ref))
        if any(variable is axis.index for axis in self.layout.axes.values()):
            return variable.name
        if variable.table is not None:
            self.tables[variable] = None
        elif variable.host:
            self.inputs[variable] = None
            if self._needs_constant or variable.type.base == "logical":
                self.parameters.add(variable)
        else:
            return self.names[variable]
        return self.names.shared(variable, variable.name)

    def _constant(self, constant: Const) -> str:
        name = self.names.shared((constant.name, constant), constant.name)
        self.constants[name] = constant
        return name

    def _function(self, op: Op) -> str:
        function = op.function
        assert function
        name = self.names.shared(function, function.name)
        if function not in self.functions:
            with self.names.block():
                arguments = [self.names.local(p, p.name) for p in function.parameters]
                value = self.formulas.write(function.body)
            self.functions[function] = {"name": name, "arguments": arguments, "value": value}
        return name
