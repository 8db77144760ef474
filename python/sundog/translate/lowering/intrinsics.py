"""The intrinsic functions that work on single elements, and those that ask about a variable."""

import sys
from collections.abc import Callable
from functools import reduce

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import DOUBLE, INTEGER, LOGICAL, Const, Expr, Type, Variable, integer
from ..ir.folding import TRANSCENDENTAL, huge
from ..reading.scopes import Symbol
from ..reading.trees import Node, kind, name_of
from . import array_intrinsics, constructors, expressions, host_storage, storage
from .context import Context
from .intrinsic_arguments import Arguments
from .operators import common_type, exact, operation
from .values import ONE, Absent, Data, Pointer, Record, View, elementwise, scalar

Intrinsic = Callable[[Arguments], Data]

# The names that Fortran 66 had for each type.
_GENERIC = {"alog": "log", "alog10": "log10", "iabs": "abs", "isign": "sign", "idim": "dim"}
_GENERIC |= {"amod": "mod", "ifix": "int", "idint": "int", "idnint": "nint", "dint": "aint"}
_GENERIC |= {"dnint": "anint", "float": "real", "sngl": "real", "dfloat": "dble"}
_GENERIC |= {"log_gamma": "lgamma", "ieee_is_nan": "isnan", "max0": "max", "min0": "min"}
_GENERIC |= {f"{letter}{name}1": name for letter in "ad" for name in ("min", "max")}
_GENERIC |= {f"d{name}": name for name in (*TRANSCENDENTAL, "sqrt", "abs", "sign", "mod", "dim")}

_EPSILON = {4: 2.0**-23, 8: sys.float_info.epsilon}
_TINY = {4: 2.0**-126, 8: sys.float_info.min}


def lookup(name: str) -> Intrinsic | None:
    name = _GENERIC.get(name, name)
    if name in TRANSCENDENTAL or name in ("sqrt", "abs", "sign", "mod", "modulo"):
        return lambda given: _plain(name, given.all())
    return _INTRINSICS.get(name) or array_intrinsics.INTRINSICS.get(name)


def _plain(name: str, operands: list[Data]) -> Data:
    name = "atan2" if name == "atan" and len(operands) == 2 else name
    result = operation(common_type(*operands), name, *operands)
    return exact(result) if name in ("mod", "sign") else result


def _extreme(name: str) -> Intrinsic:
    return lambda given: reduce(lambda a, b: _plain(name, [a, b]), given.all())


def _dim(given: Arguments) -> Data:
    return _plain("max", [_plain("-", given.all()), scalar(integer(0))])


def _conversion(base: str, rounding: str = "") -> Intrinsic:
    def convert(given: Arguments) -> Data:
        value = given.data(0, "a")
        if rounding:
            value = operation(value.type, rounding, value)
        result = operation(given.kind(1, base), "convert", value)
        return exact(result) if value.type.base == "real" else result

    return convert


def _whole_number(rounding: str) -> Intrinsic:
    def compute(given: Arguments) -> Data:
        value = given.data(0, "a")
        size = operation(value.type, rounding, _plain("abs", [value]))
        type_ = given.kind(1, "real") if given.node(1, "kind") else value.type
        return operation(type_, "convert", _plain("sign", [size, value]))

    return compute


def _merge(given: Arguments) -> Data:
    operands = [given.data(2, "mask"), given.data(0, "tsource"), given.data(1, "fsource")]
    return elementwise(operands[1].type, operands, build.select)


def _low_bits(given: Arguments) -> Data:
    value, mask = given.all()
    bits = given.context.constant(mask.element(()), "the mask of IAND")
    if bits < 0 or bits & (bits + 1):
        raise RefusalError("IAND is translated only with a mask of the lowest bits")
    return _plain("modulo", [value, scalar(integer(bits + 1))])


def _is_nan(given: Arguments) -> Data:
    return elementwise(LOGICAL, given.all(), lambda x: build.apply(LOGICAL, "isnan", x))


# ---- Inquiries ----


def _type_of(given: Arguments) -> Type:
    """A constant may ask about itself, so a name's declaration is enough."""
    node, context = given.node(0, "x"), given.context
    if kind(node) == "Name" and not expressions.alias(context, name_of(node)):
        symbol = expressions.definition(context, name_of(node))
        if isinstance(symbol, Symbol) and isinstance(
            t := storage.declared_type(context, symbol), Type
        ):
            return t
    return given.data(0, "x").type


def _limit(values: dict[int, float]) -> Intrinsic:
    return lambda given: scalar(Const(type_ := _type_of(given), values[type_.kind]))


def _real_kind(given: Arguments) -> Data:
    digits, exponent = given.constant(0, "p") or 0, given.constant(1, "r") or 0
    kinds = [(4, 6, 37), (8, 15, 307)]
    return scalar(integer(next((k for k, p, r in kinds if digits <= p and exponent <= r), 16)))


def _integer_kind(given: Arguments) -> Data:
    digits = given.constant(0, "r") or 0
    return scalar(integer(next((k for k in (1, 2, 4, 8) if 10**digits < 2 ** (8 * k - 1)), 16)))


def _extents(array: Data) -> list[Expr]:
    """Only a section is likely to end well before it begins."""
    is_whole = isinstance(array, View) and all(
        span.start == lower for span, lower in zip(array.spans, array.lowers, strict=True)
    )
    extents = [span.extent for span in array.spans]
    return extents if is_whole else [build.apply(INTEGER, "max", n, integer(0)) for n in extents]


def _lowers(array: Data) -> list[Expr]:
    return list(array.lowers) if isinstance(array, View) else [ONE] * len(array.spans)


def _uppers(array: Data) -> list[Expr]:
    return [build.add(low, n, -1) for low, n in zip(_lowers(array), _extents(array), strict=True)]


def _size(given: Arguments) -> Data:
    extents, dim = _extents(given.data(0, "array")), given.constant(1, "dim")
    return scalar(extents[dim - 1] if dim else reduce(build.multiply, extents))


def _each_dimension(values_of: Callable[[Data], list[Expr]]) -> Intrinsic:
    def compute(given: Arguments) -> Data:
        values, dim = values_of(given.data(0, "array")), given.constant(1, "dim")
        if dim:
            return scalar(values[dim - 1])
        return constructors.from_list(given.context, INTEGER, values)

    return compute


def _exists(function: str) -> Intrinsic:
    def compute(given: Arguments) -> Data:
        if len(given.items) > 1:
            raise RefusalError("ASSOCIATED is translated only with one argument")
        return scalar(_existence(given.context, function, given.node(0, "")))

    return compute


def _existence(context: Context, function: str, node: Node) -> Expr:
    found = expressions.entity(context, node)
    if isinstance(found, Pointer) and function != "present":
        return context.pointers.is_associated(found)
    owner = found.variable if isinstance(found, View) else found
    if isinstance(owner, Variable | Record) and owner.host:
        return host_storage.inquiry(context, owner.host, owner.name)
    return Const(LOGICAL, not isinstance(found, Absent))


_INTRINSICS: dict[str, Intrinsic] = {
    "min": _extreme("min"),
    "max": _extreme("max"),
    "dim": _dim,
    "merge": _merge,
    "iand": _low_bits,
    "isnan": _is_nan,
    "real": _conversion("real"),
    "dble": lambda given: operation(DOUBLE, "convert", given.data(0, "a")),
    "logical": _conversion("logical"),
    "int": _conversion("integer"),
    "nint": _conversion("integer", "round"),
    "floor": _conversion("integer", "floor"),
    "ceiling": _conversion("integer", "ceil"),
    "aint": _whole_number("floor"),
    "anint": _whole_number("round"),
    "kind": lambda given: scalar(integer(_type_of(given).kind)),
    "epsilon": _limit(_EPSILON),
    "tiny": _limit(_TINY),
    "huge": lambda given: scalar(huge(_type_of(given))),
    "selected_real_kind": _real_kind,
    "selected_int_kind": _integer_kind,
    "size": _size,
    "shape": _each_dimension(_extents),
    "lbound": _each_dimension(_lowers),
    "ubound": _each_dimension(_uppers),
    **{function: _exists(function) for function in ("present", "allocated", "associated")},
}
