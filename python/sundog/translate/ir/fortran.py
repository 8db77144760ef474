"""Static integer expressions as Fortran, for the wrapper to evaluate."""

from ..errors import RefusalError
from .expressions import Const, Expr, Host, Linear, Ref, variables

_OPERATORS = {"and": ".and.", "or": ".or.", "!=": "/="} | {
    name: name for name in ("*", "/", "<", "<=", ">", ">=", "==")
}


def fortran(expr: Expr) -> str:
    if isinstance(expr, Const) and expr.type.base == "integer":
        return str(expr.value)
    if isinstance(expr, Ref) and expr.variable.host:
        text = expr.variable.host.text
        return f"int({text})" if expr.type.base == "integer" and expr.type.kind != 4 else text
    if isinstance(expr, Linear):
        terms = [(f"{abs(n)} * " * (abs(n) != 1) + fortran(term), n) for term, n in expr.terms]
        terms += [(str(abs(expr.constant)), expr.constant)] * bool(expr.constant)
        return "".join(f" {'+' if n > 0 else '-'} {text}" for text, n in terms).lstrip(" +")
    if isinstance(expr, Const | Ref) or expr.type.base == "real":
        raise RefusalError("an array's bounds or section depend on a real number or a table")
    operands = [fortran(operand) for operand in expr.operands]
    if expr.name in _OPERATORS:
        return "(" + f" {_OPERATORS[expr.name]} ".join(f"({text})" for text in operands) + ")"
    if expr.name == "select":
        return f"merge({operands[1]}, {operands[2]}, {operands[0]})"
    if expr.name == "square":
        return f"({operands[0]})**2"
    return f"({'.not. ' if expr.name == 'not' else expr.name}({', '.join(operands)}))"


def hosts_in(expr: Expr) -> list[Host]:
    return [variable.host for variable in sorted(variables(expr), key=repr) if variable.host]
