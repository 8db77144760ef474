"""The intrinsic functions of whole arrays. Reductions become loops in gfortran's order."""

from collections.abc import Callable

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import FALSE, INTEGER, TRUE, Const, Expr, Type, integer
from ..ir.folding import huge, stored
from . import constructors
from .context import Context
from .intrinsic_arguments import Arguments
from .operators import common_type, operation
from .values import ONE, Data, Offsets, Span, Value, at, elementwise, scalar


def _dim_and_mask(given: Arguments) -> tuple[int | None, Data]:
    second, mask = given.optional(1, "dim"), given.optional(2, "mask")
    if second and second.type.base == "logical":
        return None, second
    return given.constant(1, "dim"), mask or scalar(TRUE)


def _along(array: Data, dim: int | None, type_: Type, reduce: Callable[..., Expr]) -> Data:
    """`reduce` gets the spans to go over, and a function that completes their offsets."""
    if dim is None or len(array.spans) == 1:
        return scalar(reduce(array.spans, lambda offsets: offsets), type_)
    n = dim - 1

    def element(others: Offsets) -> Expr:
        return reduce([array.spans[n]], lambda offsets: (*others[:n], *offsets, *others[n:]))

    return Value(type_, array.spans[:n] + array.spans[dim:], element)


def _fold(context: Context, name: str, array: Data, dim: int | None, mask: Data) -> Data:
    type_ = array.type
    firsts: dict[str, Callable[[], Expr]] = {
        "+": lambda: Const(type_, stored(0, type_)),
        "*": lambda: Const(type_, stored(1, type_)),
        "min": lambda: huge(type_),
        "max": lambda: Const(type_, -huge(type_).value - (type_.base == "integer")),
        "or": lambda: FALSE,
        "and": lambda: TRUE,
    }

    def reduce(spans: list[Span], complete: Callable[[Offsets], Offsets]) -> Expr:
        total = context.local("total", type_)
        context.assign(total, firsts[name]())

        def take(offsets: Offsets) -> None:
            def update() -> None:
                context.assign(total, build.apply(type_, name, total, at(array, complete(offsets))))

            context.when(at(mask, complete(offsets)), update)

        context.nest(spans, take)
        return total

    return _along(array, dim, type_, reduce)


def _reduction(name: str) -> Callable[[Arguments], Data]:
    return lambda given: _fold(given.context, name, given.data(0, "array"), *_dim_and_mask(given))


def _of_mask(name: str) -> Callable[[Arguments], Data]:
    def compute(given: Arguments) -> Data:
        mask = given.data(0, "mask")
        if name == "+":
            mask = elementwise(INTEGER, [mask], lambda holds: build.select(holds, ONE, integer(0)))
        return _fold(given.context, name, mask, given.constant(1, "dim"), scalar(TRUE))

    return compute


def _dot_product(given: Arguments) -> Data:
    a, b = given.all()
    return _fold(given.context, "+", operation(common_type(a, b), "*", a, b), None, scalar(TRUE))


def _location(better: str) -> Callable[[Arguments], Data]:
    def compute(given: Arguments) -> Data:
        context, array, (dim, mask) = given.context, given.data(0, "array"), _dim_and_mask(given)
        if (dim is None and len(array.spans) > 1) or given.node(4, "back"):
            raise RefusalError("MAXLOC and MINLOC are translated along one dimension, forwards")

        def reduce(spans: list[Span], complete: Callable[[Offsets], Offsets]) -> Expr:
            place, best = context.local("place", INTEGER), context.local("best", array.type)
            context.assign(place, integer(0))
            context.assign(best, integer(0))

            def take(offsets: Offsets) -> None:
                value = at(array, complete(offsets))
                wins = build.either(
                    build.compare("==", place, integer(0)), build.compare(better, value, best)
                )

                def update() -> None:
                    context.assign(best, value)
                    context.assign(place, build.add(offsets[0], 1))

                context.when(build.both(at(mask, complete(offsets)), wins), update)

            context.nest(spans, take)
            return place

        found = _along(array, dim, INTEGER, reduce)
        return found if dim else constructors.from_list(context, INTEGER, [found.element(())])

    return compute


def _transpose(given: Arguments) -> Data:
    matrix = given.data(0, "matrix")
    return Value(matrix.type, matrix.spans[::-1], lambda offsets: matrix.element(offsets[::-1]))


def _spread(given: Arguments) -> Data:
    source, n = given.data(0, "source"), (given.constant(1, "dim") or 1) - 1
    copies = Span(ONE, given.data(2, "ncopies").element(()))
    spans = (*source.spans[:n], copies, *source.spans[n:])
    return Value(source.type, spans, lambda o: source.element((*o[:n], *o[n + 1 :])))


def _shift(circular: bool) -> Callable[[Arguments], Data]:
    def compute(given: Arguments) -> Data:
        array, shift = given.data(0, "array"), given.data(1, "shift")
        n = (given.constant(2 if circular else 3, "dim") or 1) - 1
        extent = array.spans[n].extent
        outside = (not circular and given.optional(2, "boundary")) or scalar(
            Const(array.type, stored(0, array.type))
        )

        def element(offsets: Offsets) -> Expr:
            others = (*offsets[:n], *offsets[n + 1 :])
            moved = build.add(offsets[n], at(shift, others))
            inside = build.both(
                build.compare(">=", moved, integer(0)), build.compare("<", moved, extent)
            )
            if circular:
                moved, inside = build.apply(INTEGER, "modulo", moved, extent), TRUE
            value = array.element((*offsets[:n], moved, *offsets[n + 1 :]))
            return build.select(inside, value, at(outside, others))

        return Value(array.type, array.spans, element)

    return compute


def _reshape(given: Arguments) -> Data:
    if len(given.items) > 2:
        raise RefusalError("RESHAPE is translated without PAD and ORDER")
    context, source, shape = given.context, given.data(0, "source"), given.data(1, "shape")
    sizes = constructors.elements(context, shape, shape.spans)
    values = constructors.elements(context, source, source.spans)
    extents = [context.constant(size, "the shape of RESHAPE") for size in sizes]
    return constructors.from_list(context, source.type, values, extents)


INTRINSICS: dict[str, Callable[[Arguments], Data]] = {
    "sum": _reduction("+"),
    "product": _reduction("*"),
    "maxval": _reduction("max"),
    "minval": _reduction("min"),
    "any": _of_mask("or"),
    "all": _of_mask("and"),
    "count": _of_mask("+"),
    "dot_product": _dot_product,
    "maxloc": _location(">"),
    "minloc": _location("<"),
    "transpose": _transpose,
    "spread": _spread,
    "cshift": _shift(circular=True),
    "eoshift": _shift(circular=False),
    "reshape": _reshape,
}
