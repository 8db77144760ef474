"""Fortran's operators, with its rules for kinds and with gfortran's expansion of powers."""

from fractions import Fraction

from ..errors import RefusalError
from ..ir import build
from ..ir.expressions import INTEGER, LOGICAL, Const, Expr, Type, integer
from ..ir.folding import COMPARISONS, stored, value_of
from .context import Context
from .values import Data, Value, elementwise

_SPELLINGS = {".eq.": "==", ".ne.": "!=", "/=": "!=", ".lt.": "<", ".le.": "<="}
_SPELLINGS |= {".gt.": ">", ".ge.": ">=", ".eqv.": "==", ".neqv.": "!=", ".xor.": "!="}
_SPELLINGS |= {".and.": "and", ".or.": "or"}
_POWER_BITS = 5
_SMALL_FACTOR = 16  # as in a subscript


def common_type(*operands: Data) -> Type:
    return max((o.type for o in operands), key=lambda type_: (type_.base == "real", type_.kind))


def operation(type_: Type, name: str, *operands: Data) -> Value:
    """Converts the operands to the type, and applies the operation to each element."""

    def compute(*elements: Expr) -> Expr:
        return build.apply(type_, name, *(build.convert(element, type_) for element in elements))

    return elementwise(LOGICAL if name in COMPARISONS else type_, operands, compute)


def unary(operator: str, operand: Data) -> Data:
    names = {"+": "convert", "-": "negate", ".not.": "not"}
    if operator.lower() not in names:
        raise RefusalError(f"the operator {operator} is defined by the program")
    return operation(operand.type, names[operator.lower()], operand)


def binary(context: Context, operator: str, a: Data, b: Data) -> Data:
    name = _SPELLINGS.get(operator.lower(), operator)
    if name not in (*COMPARISONS, "+", "-", "*", "/", "**", "and", "or"):
        raise RefusalError(f"the operator {operator} is not translated")
    type_ = common_type(a, b)
    if name == "**":
        result = elementwise(type_, [a, b], lambda x, n: _power(context, type_, x, n))
    else:
        result = operation(type_, name, a, b)
    factors = (value_of(operand.element(())) for operand in (a, b) if not operand.spans)
    is_small = name == "*" and any(n is not None and abs(n) <= _SMALL_FACTOR for n in factors)
    return exact(result) if name in ("*", "/", "**") and not is_small else result


def exact(value: Value) -> Value:
    """Sundog computes integers as doubles, which do not hold all of INTEGER(8)."""
    if value.type == Type("integer", 8) and (value.spans or value_of(value.element(())) is None):
        raise RefusalError("arithmetic in 8-byte integers would be exact only up to 2**53")
    return value


def _power(context: Context, type_: Type, base: Expr, exponent: Expr) -> Expr:
    base = build.convert(base, type_)
    x, n = value_of(base), value_of(exponent)
    if exponent.type.base == "real":
        if x is None and n == 0.5:
            return build.apply(type_, "sqrt", base)
        if x is None and n in (-1, 1, 2):
            return _constant_power(type_, base, int(n))
        return build.apply(type_, "**", base, build.convert(exponent, type_))
    if x and n is not None and abs(n) < 1024 and not (n == 2 and type_.base == "real"):
        folded = Fraction(x) ** int(n)  # a compiler rounds this only once
        return Const(type_, stored(float(folded) if type_.base == "real" else int(folded), type_))
    if n is not None:
        return _constant_power(type_, base, int(n))
    if x == -1:
        return build.select(_is_odd(exponent), base, _one(type_))
    return _variable_power(context, type_, base, exponent)


def _one(type_: Type) -> Expr:
    return build.convert(integer(1), type_)


def _is_odd(n: Expr) -> Expr:
    return build.compare("==", build.apply(INTEGER, "modulo", n, integer(2)), integer(1))


def _square(type_: Type, x: Expr) -> Expr:
    return build.apply(type_, "square", x)


def _constant_power(type_: Type, base: Expr, n: int) -> Expr:
    """Square and multiply, from the lowest bit up."""
    if n < 0:
        return build.apply(type_, "/", _one(type_), _constant_power(type_, base, -n))
    product = base if n % 2 else None
    while n := n // 2:
        base = _square(type_, base)
        if n % 2:
            product = build.apply(type_, "*", product, base) if product else base
    return product or _one(type_)


def _variable_power(context: Context, type_: Type, base: Expr, exponent: Expr) -> Expr:
    limit = 2**_POWER_BITS
    for bound in (exponent, build.subtract(0, exponent)):
        context.require(
            build.compare("<", bound, integer(limit)),
            f"an integer exponent that is not constant must be less than {limit} in size",
        )
    size = build.apply(INTEGER, "abs", exponent)
    factor, product = context.capture(base, "factor"), _one(type_)
    for bit in range(_POWER_BITS):
        taken = build.select(_is_odd(build.divide(size, 2**bit)), factor, _one(type_))
        product = context.capture(build.apply(type_, "*", product, taken), "power")
        factor = context.capture(_square(type_, factor), "factor")
    inverse = build.apply(type_, "/", _one(type_), product)
    return build.select(build.compare("<", exponent, integer(0)), inverse, product)
