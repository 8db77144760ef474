"""Searches for a mapping to the grid under which every loop keeps its meaning."""

from dataclasses import dataclass

from ..ir.statements import Block
from .alignment import align
from .axes import ConflictError, Dimensions, Mapping
from .edges import copy_edges
from .orders import choose_orders
from .snapshots import with_snapshots


@dataclass
class Schedule:
    body: Block
    mapping: Mapping


def schedule(body: Block, exact_sums: bool) -> Schedule:
    try:
        return _search(body, exact_sums)
    except ConflictError:
        return _search(with_snapshots(body), exact_sums)


def _search(body: Block, exact_sums: bool) -> Schedule:
    dimensions = Dimensions(body)
    while True:
        mapping = dimensions.propose()
        try:
            ordered = choose_orders(dimensions.body, mapping, exact_sums)
        except ConflictError as conflict:
            dimensions.bar(conflict)
        else:
            return Schedule(align(copy_edges(ordered, mapping), mapping), mapping)
