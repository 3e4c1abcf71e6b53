"""`chain(n)`: from here on, up to n terms of a sum are added one after another.

A longer sum becomes a tree of such chains.

    chain(1):  (a*w + b*x) + (c*y + d*z)          chain(4):  ((a*w + b*x) + c*y) + d*z

A chain takes fewer ops, since each product fuses with its sum. A tree takes fewer cycles from its first op to its last.
"""

from dataclasses import dataclass, replace

from mapper.ir.nest import Nest
from mapper.loops.schedule import Primitive, Variant


@dataclass(frozen=True)
class Chain(Primitive):
    terms: int

    name = "chain"
    is_tiling = True

    def obstacle(self, variant: Variant) -> str | None:
        return None if self.terms else "a chain has at least 1 term"

    def transform(self, variant: Variant) -> Nest:
        return variant.nest

    def applied(self, variant: Variant) -> Variant:
        return replace(variant, grouping=replace(variant.grouping, chain=self.terms))
