"""Constructors of expressions, which fold constants and keep sums of integers in normal form."""

from collections import Counter
from collections.abc import Iterable, Mapping

from .expressions import (
    FALSE,
    INTEGER,
    LOGICAL,
    TRUE,
    Const,
    Expr,
    Linear,
    Op,
    Ref,
    Rewrite,
    Type,
    Variable,
    children,
    integer,
)
from .folding import COMPARISONS, TRANSCENDENTAL, integer_of, stored, value_of

Operand = Expr | int


def split(expr: Operand) -> Linear:
    """Any integer expression as terms and a constant."""
    if isinstance(expr, int):
        return Linear((), expr)
    if isinstance(expr, Const):
        return Linear((), int(expr.value))
    return expr if isinstance(expr, Linear) else Linear(((expr, 1),), 0)


def linear(parts: Iterable[tuple[Operand, int]]) -> Expr:
    factors: Counter[Expr] = Counter()
    constant = 0
    for part, scale in parts:
        form = split(part)
        constant += scale * form.constant
        for term, factor in form.terms:
            factors[term] += scale * factor
    terms = [(term, factor) for term, factor in factors.items() if factor]
    if not terms:
        return integer(constant)
    if len(terms) > 1:
        terms.sort(key=repr)
    elif terms[0][1] == 1 and not constant:
        return terms[0][0]
    return Linear(tuple(terms), constant)


def add(*operands: Operand) -> Expr:
    return linear((operand, 1) for operand in operands)


def subtract(a: Operand, b: Operand) -> Expr:
    return linear([(a, 1), (b, -1)])


def difference(a: Operand, b: Operand) -> int | None:
    """a - b, if that is constant."""
    return integer_of(subtract(a, b))


def extent(lower: Operand, upper: Operand) -> Expr:
    return linear([(upper, 1), (lower, -1), (1, 1)])


def factor_of(expr: Expr, index: Variable) -> int:
    return dict(split(expr).terms).get(Ref(index), 0)


def multiply(a: Operand, b: Operand) -> Expr:
    for one, other in ((split(a), b), (split(b), a)):
        if not one.terms:
            return linear([(other, one.constant)])
    return Op(INTEGER, "*", (add(a), add(b)))


def divide(a: Operand, b: Operand) -> Expr:
    """Fortran's integer division, which rounds towards zero."""
    top, bottom = add(a), add(b)
    form, divisor = split(top), integer_of(bottom)
    if divisor and not any(n % divisor for n in (form.constant, *dict(form.terms).values())):
        return linear([(t, n // divisor) for t, n in form.terms] + [(form.constant // divisor, 1)])
    if isinstance(top, Op) and top.name == "*" and bottom in top.operands:
        return top.operands[1 - top.operands.index(bottom)]
    return _folded(Op(INTEGER, "/", (top, bottom)))


def select(condition: Expr, a: Expr, b: Expr) -> Expr:
    if isinstance(condition, Const):
        return a if condition.value else b
    if a == b and a.type.base != "real":  # 0.0 equals -0.0
        return a
    if b == FALSE and b.type == LOGICAL:
        return both(condition, a)
    if a == TRUE and a.type == LOGICAL:
        return either(condition, b)
    if a == FALSE and a.type == LOGICAL:
        return both(negation(condition), b)
    return Op(a.type, "select", (condition, a, b))


def both(a: Expr, b: Expr) -> Expr:
    for one, other in ((a, b), (b, a)):
        if isinstance(one, Const):
            return other if one.value else FALSE
    return Op(LOGICAL, "and", (a, b))


def either(a: Expr, b: Expr) -> Expr:
    for one, other in ((a, b), (b, a)):
        if isinstance(one, Const):
            return TRUE if one.value else other
    return Op(LOGICAL, "or", (a, b))


def negation(a: Expr) -> Expr:
    if isinstance(a, Op) and a.name == "not":
        return a.operands[0]
    return _folded(Op(LOGICAL, "not", (a,)))


def compare(name: str, a: Expr, b: Expr) -> Expr:
    if a.type.base == "integer" and (gap := difference(a, b)) is not None:
        return Const(LOGICAL, COMPARISONS[name](gap, 0))
    return _folded(Op(LOGICAL, name, (a, b)))


def convert(value: Expr, to: Type) -> Expr:
    if value.type == to or value.type.base == to.base != "real":
        return value
    if isinstance(value, Const) and not value.name and stored(value.value, to) == value.value:
        return Const(to, stored(value.value, to))
    return _folded(Op(to, "convert", (value,)))


def _folded(op: Op) -> Expr:
    """Sundog does plain real arithmetic with the same bits, so that stays as it was written."""
    if op.type.base == "real" and op.name not in TRANSCENDENTAL:
        return op
    value = value_of(op)
    return op if value is None else Const(op.type, value)


def _integer_operation(name: str, operands: tuple[Expr, ...]) -> Expr:
    arithmetic = {"-": subtract, "*": multiply, "/": divide}
    if name in arithmetic:
        return arithmetic[name](*operands)
    if name == "+":
        return add(*operands)
    if name == "negate":
        return subtract(0, operands[0])
    if name in ("min", "max") and (gap := difference(*operands)) is not None:
        return operands[(gap > 0) == (name == "min")]
    return _folded(Op(INTEGER, name, operands))


def apply(type_: Type, name: str, *operands: Expr) -> Expr:
    """The operands have been converted to the type in which the operation is done."""
    if name in COMPARISONS:
        return compare(name, *operands)
    match name:
        case "select":
            return select(*operands)
        case "and":
            return both(*operands)
        case "or":
            return either(*operands)
        case "not":
            return negation(*operands)
        case "convert":
            return convert(operands[0], type_)
        case "lookup":
            return _lookup(type_, *operands)
    if type_.base == "integer":
        return _integer_operation(name, operands)
    return _folded(Op(type_, name, operands))


def _lookup(type_: Type, table: Expr, position: Expr) -> Expr:
    assert isinstance(table, Ref) and table.variable.table is not None
    at = integer_of(position)
    if at is not None and 0 <= at < len(table.variable.table):
        return Const(type_, table.variable.table[at])
    return Op(type_, "lookup", (table, position))


def rebuilt(expr: Expr, parts: tuple[Expr, ...]) -> Expr:
    """The expression with other children."""
    if all(new is old for new, old in zip(parts, children(expr), strict=True)):
        return expr
    if isinstance(expr, Ref):
        return Ref(expr.variable, parts)
    if isinstance(expr, Linear):
        factors = (factor for _, factor in expr.terms)
        return linear([*zip(parts, factors, strict=True), (expr.constant, 1)])
    assert isinstance(expr, Op)
    if expr.function:
        return Op(expr.type, expr.name, parts, expr.function)
    return apply(expr.type, expr.name, *parts)


def rewrite(expr: Expr, rule: Rewrite) -> Expr:
    """Applies the rule to every part, from the leaves up."""
    result = rebuilt(expr, tuple([rewrite(child, rule) for child in children(expr)]))
    # An operation may fold to a reference, which the rule has then seen already.
    return result if isinstance(result, Ref) and not isinstance(expr, Ref) else rule(result)


def substitution(values: Mapping[Variable, Expr]) -> Rewrite:
    return lambda expr: values.get(expr.variable, expr) if isinstance(expr, Ref) else expr


def substitute(expr: Expr, values: Mapping[Variable, Expr]) -> Expr:
    return rewrite(expr, substitution(values))


def renaming(names: Mapping[Variable, Variable]) -> Rewrite:
    def rule(expr: Expr) -> Expr:
        if isinstance(expr, Ref) and expr.variable in names:
            return Ref(names[expr.variable], expr.subscripts)
        return expr

    return rule
