"""Helpers for fparser's syntax trees, which have no type annotations."""

from collections.abc import Iterator
from typing import Any

from fparser.two.utils import Base, BlockBase

Node = Any


def kind(node: Node) -> str:
    """The rule of Fortran's grammar, as fparser spells it."""
    return type(node).__name__


def name_of(node: Node) -> str:
    return str(node).lower()


def listed(node: Node) -> list[Node]:
    """The items of a list, which the tree leaves out if it is empty."""
    if node is None:
        return []
    return list(node.children) if kind(node).endswith("_List") else [node]


def is_construct(node: Node) -> bool:
    return isinstance(node, BlockBase)


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, list | tuple):
            pending.extend(reversed(part))
        elif isinstance(part, Base):
            yield part
            pending.extend(reversed(part.children))


def names_in(node: Node) -> set[str]:
    return {name_of(part) for part in descendants(node) if kind(part) in ("Name", "Type_Name")}


def first_statement(node: Node) -> Node:
    return first_statement(node.children[0]) if is_construct(node) else node


def last_statement(node: Node) -> Node:
    return last_statement(node.children[-1]) if is_construct(node) else node


def span(node: Node) -> tuple[int, int]:
    """The first and the last line, after preprocessing."""
    while not is_construct(node) and node.item is None:
        node = node.parent
    return first_statement(node).item.span[0], last_statement(node).item.span[1]


def label_of(node: Node) -> int | None:
    item = first_statement(node).item
    return int(item.label) if item and item.label else None


def is_do(node: Node) -> bool:
    return is_construct(node) and "Do_Construct" in kind(node)


def branches(construct: Node) -> list[tuple[Node, list[Node]]]:
    """Each statement that heads a part of an IF, a CASE or a WHERE, with that part."""
    heads = ("Else_If_Stmt", "Else_Stmt", "Case_Stmt", "Masked_Elsewhere_Stmt", "Elsewhere_Stmt")
    parts: list[tuple[Node, list[Node]]] = [(construct.children[0], [])]
    for node in construct.children[1:-1]:
        if kind(node) in heads:
            parts.append((node, []))
        else:
            parts[-1][1].append(node)
    return parts


def keyword_and_value(argument: Node) -> tuple[str, Node]:
    if kind(argument) in ("Actual_Arg_Spec", "Component_Spec"):
        return name_of(argument.children[0]), argument.children[1]
    return "", argument
