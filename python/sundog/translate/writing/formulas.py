"""Writes expressions so that Sundog computes them with Fortran's kinds.

Sundog computes in double precision, where one rounding by f32() after an operation on singles gives
the bits of single precision. An assignment that has nothing but singles needs no such rounding,
except for operations on scalars alone. Integers are exact in doubles, and i32() divides them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..ir.expressions import SINGLE, Const, Expr, Linear, Op, Ref, children, is_static, walk
from ..ir.folding import COMPARISONS, stored
from .syntax import Json, call, read

_OPERATORS = {"and": "&&", "or": "||", "**": "^", "modulo": "%"}
_OPERATORS |= {name: name for name in ("+", "-", "*", "/", *COMPARISONS)}
_EXACT = {"negate", "abs", "min", "max", "sign", "select", "floor", "ceil", "round", "mod"}
_EXACT |= {"lookup", "call"}


@dataclass
class Formulas:
    """The owner says how to write references, named constants and statement functions."""

    reference: Callable[[Ref], Json]
    constant_name: Callable[[Const], str]
    function_name: Callable[[Op], str]
    is_field: Callable[[Ref], bool]

    def write(self, expr: Expr, in_single: bool = False, is_rounded: bool = False) -> Json:
        """`in_single` is for an assignment in f32. There a literal beside a field `is_rounded`."""
        if isinstance(expr, Ref):
            return self.reference(expr)
        if isinstance(expr, Const):
            return self.constant_name(expr) if expr.name else literal(expr, is_rounded)
        if isinstance(expr, Linear):
            return self._sum(expr)
        is_native = in_single and any(isinstance(p, Ref) and self.is_field(p) for p in walk(expr))
        operands = [self.write(operand, is_native, is_native) for operand in expr.operands]
        if expr.type.base == "integer":
            return _integer_operation(expr, operands)
        result = self._operation(expr, operands)
        needs_rounding = expr.type == SINGLE and expr.name not in _EXACT and not is_native
        return call("f32", result) if needs_rounding else result

    def _sum(self, form: Linear) -> Json:
        """It never starts with a sign, which would make -0 of 0."""
        parts: list[tuple[Json, int]] = []
        for term, factor in sorted(form.terms, key=lambda pair: is_static(pair[0])):
            written = self.write(term)
            parts.append((written if abs(factor) == 1 else [abs(factor), "*", written], factor))
        if form.constant:
            parts.append((abs(form.constant), form.constant))
        first = next((part for part in parts if part[1] > 0), (0, 1))
        chain = [first[0]]
        for part in parts:
            chain += ["+" if part[1] > 0 else "-", part[0]] * (part is not first)
        return chain if len(chain) > 1 else chain[0]

    def _operation(self, op: Op, operands: list[Json]) -> Json:
        if op.function:
            return call(self.function_name(op), *operands)
        if op.name == "mod":
            return call(
                "sign", [call("abs", operands[0]), "%", call("abs", operands[1])], operands[0]
            )
        return _common_operation(op, operands)


def _common_operation(op: Op, operands: list[Json]) -> Json:
    match op.name:
        case "convert":
            return operands[0]
        case "negate" | "not":
            return ["-" if op.name == "negate" else "!", operands[0]]
        case "square":
            return [operands[0], "^", 2]
        case "select":
            return [operands[0], "?", operands[1], ":", operands[2]]
        case "lookup":
            return read(operands[0], operands[1:])
        case "min" | "max" if isinstance(operands[0], dict) and operands[0].get("name") == op.name:
            return call(op.name, *operands[0]["arguments"], operands[1])
    if op.name not in _OPERATORS:
        return call(op.name, *operands)
    left, operator = operands[0], _OPERATORS[op.name]
    # A long sum is one chain, and no deep tree.
    goes_on = (
        operator in "+-" and isinstance(left, list) and len(left) > 2 and left[1] in ("+", "-")
    )
    return [*(left if goes_on else [left]), operator, operands[1]]


def _integer_operation(op: Op, operands: list[Json]) -> Json:
    """i32() also turns the -0 that a product can give into 0."""
    if op.name == "mod":
        a, b = operands
        return [a, "-", [b, "*", call("i32", [a, "/", b])]]
    result = _common_operation(op, operands)
    is_whole = op.name not in ("/", "convert", "sign", "*") or (op.name == "*" and is_static(op))
    return result if is_whole else call("i32", result)


def literal(constant: Const, is_rounded: bool = False) -> Json:
    if constant.type.base != "real":
        return int(constant.value)
    if constant.type != SINGLE:
        return constant.value
    candidates = (float(f"{constant.value:.{digits}g}") for digits in range(1, 10))
    shortest = next(value for value in candidates if stored(value, SINGLE) == constant.value)
    return shortest if is_rounded or shortest == constant.value else call("f32", shortest)


def is_all_single(expr: Expr, is_single_let: Callable[[Ref], bool | None]) -> bool:
    """Whether f32 can compute it. `is_single_let` gives None for what is not a let."""
    if expr.type.base == "integer":
        refs = [part for part in walk(expr) if isinstance(part, Ref)]
        is_small = all(is_static(ref) or ref.variable.is_index for ref in refs)
        return is_small and not any(isinstance(part, Op) for part in walk(expr))
    if expr.type.base == "real" and expr.type != SINGLE:
        return False
    if isinstance(expr, Op) and (expr.function or expr.name == "lookup"):
        return False
    if isinstance(expr, Ref) and is_single_let(expr) is False:
        return False
    return all(is_all_single(part, is_single_let) for part in children(expr))
