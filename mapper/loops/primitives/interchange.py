"""`interchange(L, M)`: the loop M changes places with the loop L directly around it. Each keeps its label.

    for i:                       ->   for i: x[i] = b[i]
      x[i] = b[i]                     for j:
      for j in 0..i:                    x[j] /= d[j]
        x[i] -= a[i][j] * x[j]          for i in j + 1..n:
      x[i] /= d[i]                        x[i] -= a[i][j] * x[j]

It is legal if no dependence goes forwards in one loop and backwards in the other. What L does beside M gets a loop of
its own where that is legal. Otherwise it counts as M's first iteration, or as one after its last.

A triangular or imperfect nest must be affine for this. In a *plain* one, the loops just swap their counters: M is
innermost, its bounds are fixed, and L stores nothing else.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Guarded, Item, Loop, Nest, guard_of, loops_of
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Independence, Ref
from mapper.loops.affine.order import Band, Order, statements_of
from mapper.loops.affine.part import Part, read_part
from mapper.loops.affine.reordering import AffinePrimitive
from mapper.loops.affine.sets import Refusal
from mapper.loops.affine.statements import span_of, why_closed
from mapper.loops.affine.tidying import with_few_guards
from mapper.loops.counters import canonical_count, why_not_plainly_counted
from mapper.loops.loop_primitive import reversal
from mapper.loops.schedule import Label, Variant


@dataclass(frozen=True)
class Interchange(AffinePrimitive):
    inner: Label

    name = "interchange"
    saying = "loops interchanged"
    stands_alone = False

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        """Give those of the plain nests. For the others, the optimiser tries `reorder` instead."""
        for outer in loops_of(nest.body):
            if inner := _plain_inner_loop(outer, nest):
                yield cls(outer.label, inner.label)

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not any(isinstance(item, Loop) and item.label == self.inner for item in loop.body):
            return f"L{self.inner} must stand directly inside L{self.loop}"
        if inner := _plain_inner_loop(loop, variant.nest):
            return _obstacle_to_swapping(loop, inner, variant.nest)
        return super().obstacle_at(loop, variant)

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        if inner := _plain_inner_loop(loop, variant.nest):
            return [_swapped(loop, inner)]
        return super().rewrite(loop, variant)

    def replacement(self, loop: Loop, nest: Nest) -> Iterable[Item]:
        part = read_part(nest, [loop])
        inner = next(item for item in loop.body if isinstance(item, Loop) and item.label == self.inner)
        if cause := why_closed(inner, part.reader):
            raise Refusal(cause)
        orders = list(_orders(part, inner))
        order = part.first_legal(orders)
        return part.in_order(orders[-1] if order is None else with_few_guards(order, part))

    def keeps(self, fact: Independence) -> bool:
        """The loop that moves outwards may take over dependences that the other carried."""
        return fact.loop != self.inner


def _orders(part: Part, loop: Loop) -> Iterator[Order]:
    """Give the ways to bring a loop outwards. Those that give the other statements their own loops come first."""
    (outer,), span = part.order, span_of(loop, part.reader)
    assert isinstance(outer, Band)
    bands = ((place, node) for place, node in enumerate(outer.body) if isinstance(node, Band))
    place, inner = next(((place, band) for place, band in bands if band.source is loop), (0, None))
    if inner is None:
        raise Refusal(f"L{loop.label} stores nothing")
    before, after = outer.body[:place], outer.body[place + 1 :]
    values = {**inner.values, **{each.name: span.first for each in statements_of(before)}}
    values |= {each.name: span.last.add_constant_val(span.step) for each in statements_of(after)}
    for apart_before, sunk_before in dict.fromkeys([(before, ()), ((), before)]):
        for apart_after, sunk_after in dict.fromkeys([(after, ()), ((), after)]):
            swapped = replace(inner, values=values).around(outer.around((*sunk_before, *inner.body, *sunk_after)))
            yield (*outer.around(apart_before), *swapped, *outer.around(apart_after))


def _plain_inner_loop(outer: Loop, nest: Nest) -> Loop | None:
    """Give the loop inside another, if the two are a plain nest. What the outer one loads is then loaded more often."""
    inside = list(loops_of(outer.body))
    if len(inside) != 1 or why_not_plainly_counted(outer, nest) or why_not_plainly_counted(inside[0], nest):
        return None
    (inner,) = inside
    count = canonical_count(inner, nest.builder())
    assert count is not None
    if any(map(outer.varies, (count.bound, *inner.guard, *(phi.operands[0] for phi in inner.phis)))):
        return None
    has_store = any(OPCODES[item.op.opcode].writes for item in outer.ops)
    return None if has_store or any(analyses_of(nest).dependences.conflicting_pairs(outer.ops, [inner])) else inner


def _obstacle_to_swapping(outer: Loop, inner: Loop, nest: Nest) -> str | None:
    def is_crossed(a: Instance, b: Instance) -> list[str]:
        return [f"{a.iteration(outer)} < {b.iteration(outer)} and {a.iteration(inner)} > {b.iteration(inner)}"]

    return reversal(analyses_of(nest).dependences.find([inner], [inner], nest.depth_of(outer), is_crossed))


def _swapped(outer: Loop, inner: Loop) -> Loop:
    steering = (*inner.again, *(phi.operands[1] for phi in inner.phis))
    steering_ids = {value.id for value in steering if isinstance(value, Ref)}
    counting = [Guarded(item.op, ()) for item in inner.ops if item.op.id in steering_ids]
    work = [item for item in inner.ops if item.op.id not in steering_ids]
    index = outer.body.index(inner)
    swapped = replace(outer, guard=(), body=(*outer.body[:index], *work, *outer.body[index + 1 :]))
    return replace(inner, guard=guard_of((*outer.guard, *inner.guard)), body=(*counting, swapped))
