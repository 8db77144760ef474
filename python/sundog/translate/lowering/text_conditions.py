"""Comparisons of character strings, which the wrapper makes and passes as switches."""

from ..errors import RefusalError
from ..ir.expressions import LOGICAL, Expr, Host, Ref, Variable
from ..reading.scopes import Symbol
from ..reading.trees import Node, descendants, kind, name_of
from . import expressions
from .context import Context


def has_text(node: Node) -> bool:
    return any(kind(part) == "Char_Literal_Constant" for part in descendants(node))


def comparison(context: Context, left: Node, operator: str, right: Node) -> Expr:
    """No part assigns a string, so the result is the same throughout a call."""
    names = [name for side in (left, right) for name in _variables(side)]
    guards = []
    for name in names:
        symbol = expressions.definition(context, name)
        is_own = symbol is context.library.find(context.root.scope, name)
        if not isinstance(symbol, Symbol) or not is_own or expressions.alias(context, name):
            raise RefusalError(
                f"the string '{name}' is not one that '{context.root.scope.name}' sees"
            )
        if symbol.type is None or symbol.type.children[0] not in ("CHARACTER", "TYPE", "CLASS"):
            raise RefusalError(f"a comparison of strings cannot depend on '{name}'")
        guards += [f"present({name})"] * ("optional" in symbol.attributes)
    text = f"{left} {operator} {right}"
    literal = next(p for p in descendants([left, right]) if kind(p) == "Char_Literal_Constant")
    title = "_is_".join([*names[:1], literal.children[0][1:-1].strip().lower()])
    switch = Variable(title, LOGICAL, host=Host(text, tuple(guards)))
    return context.inquiries.setdefault(text, Ref(switch))


def _variables(node: Node) -> list[str]:
    """The names in an expression, but for those of components."""
    if kind(node) == "Name":
        return [name_of(node)]
    parts: Node = getattr(node, "children", ())
    if kind(node) == "Data_Ref":
        parts = [parts[0], *(part.children[1] for part in parts[1:] if kind(part) == "Part_Ref")]
    return [name for part in parts for name in _variables(part)]
