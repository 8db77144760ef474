"""The arguments of an intrinsic function, which are lowered when it asks for them."""

from dataclasses import dataclass

from ..errors import RefusalError
from ..ir.expressions import Type
from ..reading.trees import Node, keyword_and_value
from . import expressions, storage
from .context import Context
from .values import Data


@dataclass
class Arguments:
    """Those of an intrinsic, each asked for by its position and its keyword."""

    context: Context
    items: list[Node]

    def node(self, position: int, keyword: str) -> Node:
        pairs = [keyword_and_value(item) for item in self.items]
        if position < len(pairs) and not pairs[position][0]:
            return pairs[position][1]
        return dict(pairs).get(keyword) if keyword else pairs[position][1]

    def data(self, position: int, keyword: str) -> Data:
        return expressions.data(self.context, self.node(position, keyword))

    def optional(self, position: int, keyword: str) -> Data | None:
        return None if self.node(position, keyword) is None else self.data(position, keyword)

    def all(self) -> list[Data]:
        pairs = [keyword_and_value(item) for item in self.items]
        if any(keyword for keyword, _ in pairs[:-1]):
            raise RefusalError("give the arguments of this intrinsic without keywords")
        return [expressions.data(self.context, node) for _, node in pairs]

    def constant(self, position: int, keyword: str) -> int | None:
        given = self.optional(position, keyword)
        what = f"the argument {keyword.upper()}"
        return self.context.constant(given.element(()), what) if given else None

    def kind(self, position: int, base: str) -> Type:
        default = self.context.real().kind if base == "real" else 4
        return storage.with_kind(base, self.constant(position, "kind") or default)
