"""The values of constant expressions, as a Fortran compiler computes them."""

import ctypes
import math
import operator
import sys
from collections.abc import Callable

from .expressions import SINGLE, Const, Expr, Number, Op, Type

# Those whose last bit depends on the maths library.
TRANSCENDENTAL: dict[str, Callable[..., float]] = {
    name: getattr(math, name)
    for name in (
        *("exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh"),
        *("cosh", "tanh", "asinh", "acosh", "atanh", "hypot", "erf", "erfc", "gamma", "lgamma"),
    )
} | {"**": math.pow}

COMPARISONS: dict[str, Callable[..., Number]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

_OPERATIONS: dict[str, Callable[..., Number]] = {
    **TRANSCENDENTAL,
    **COMPARISONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "square": lambda x: x * x,
    "negate": operator.neg,
    "not": operator.not_,
    "convert": lambda x: x,
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "sign": math.copysign,
    "mod": math.fmod,
    "modulo": operator.mod,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda x: math.copysign(math.floor(abs(x)) + (abs(x) % 1 >= 0.5), x),
}


def stored(value: Number, type_: Type) -> Number:
    if type_ == SINGLE:
        return ctypes.c_float(value).value
    if type_.base == "real":
        return float(value)
    return int(value) if type_.base == "integer" else bool(value)


def value_of(expr: Expr) -> Number | None:
    """None if the expression is not constant, or not finite."""
    if isinstance(expr, Const):
        return expr.value
    if not isinstance(expr, Op) or expr.function or expr.name not in _OPERATIONS:
        return None
    values = []
    for operand in reversed(expr.operands):
        if (value := value_of(operand)) is None:
            return None
        values.append(value)
    try:
        result = stored(_OPERATIONS[expr.name](*reversed(values)), expr.type)
    except (ArithmeticError, ValueError):
        return None
    return result if math.isfinite(result) else None


def integer_of(expr: Expr) -> int | None:
    return int(expr.value) if isinstance(expr, Const) else None


def huge(type_: Type) -> Const:
    if type_.base == "integer":
        return Const(type_, 2 ** (8 * type_.kind - 1) - 1)
    return Const(type_, (2 - 2.0**-23) * 2.0**127 if type_ == SINGLE else sys.float_info.max)
