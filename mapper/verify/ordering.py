"""The check that memory accesses keep their order under any stalls.

The order is proved from happens-before, which stalls cannot change. Each tile knows a set of completed accesses: its
own, from its earlier groups, and those that the senders of its tokens knew. When an op fires, its tile must know of
every access that the op is ordered after.

Only the accesses of iteration 0 are followed. Whatever a tile sends, it sends again II cycles later, so the news of
each later iteration has the same way open to it.
"""

from collections import defaultdict
from collections.abc import Iterator

from mapper.ir.graph import Graph, Order
from mapper.ir.mapping import Tile
from mapper.ir.program import Instruction
from mapper.machine.array import Array, across
from mapper.verify.flow import Ends, Fault, Flow, is_op
from mapper.verify.rules import timing_of


def overtakings(flow: Flow, array: Array, graph: Graph) -> Iterator[Fault]:
    """Yield a fault for each ordering that nothing enforces. It is taken for granted that every token is read."""
    if not graph.orders:
        return
    placed = {each.id: (tile, each) for tile, each in flow.program.instructions() if is_op(graph, each)}
    # A set of accesses is a number, with a bit for each op that another is ordered after.
    bits = {id: 1 << n for n, id in enumerate(sorted({order.before for order in graph.orders}))}
    completing: dict[int, list[int]] = defaultdict(list)
    for id in bits:
        _, access = placed[id]
        completing[access.time + timing_of(array, access).cycles - 1].append(id)
    due: dict[int, list[Order]] = defaultdict(list)
    for order in graph.orders:
        _, waiter = placed[order.after]
        due[waiter.time + order.distance * flow.ii].append(order)
    knowledge = _Knowledge(flow, array)
    for cycle in range(min(*completing, *due), max(due) + 1):
        knowledge.receive(cycle)
        for order in due.get(cycle, ()):
            tile, _ = placed[order.after]
            if not knowledge.known[tile] & bits[order.before]:
                later, earlier = graph.by_id[order.after], graph.by_id[order.before]
                wait = f"{later} of iteration {order.distance} wait for {earlier} of iteration 0"
                yield Fault(cycle, f"tile {tile}: nothing makes {wait}")
        knowledge.send(cycle)
        for id in completing.get(cycle, ()):
            knowledge.complete(*placed[id], bits[id], cycle)


class _Knowledge:
    """What each tile knows to be complete. A token is followed only if it has news for the tile that it goes to."""

    def __init__(self, flow: Flow, array: Array) -> None:
        self.ii, self.array = flow.ii, array
        self.known: dict[Tile, int] = defaultdict(int)
        self._arriving: dict[int, list[tuple[Tile, int]]] = defaultdict(list)
        self._with_news: set[Ends] = set()  # the links whose source has learnt something since their last token
        self._exits: dict[Tile, set[Ends]] = defaultdict(set)
        self._first_sends: dict[int, dict[Ends, int]] = defaultdict(dict)  # by slot and link, the cycle of the first
        for ends, sends in flow.links.items():
            for send in sends.values():
                cycle = send.readable - array.links[ends].latency
                self._first_sends[cycle % self.ii][ends] = cycle
                self._exits[ends[0]].add(ends)

    def receive(self, cycle: int) -> None:
        for tile, accesses in self._arriving.pop(cycle, ()):
            self._learn(tile, accesses)

    def send(self, cycle: int) -> None:
        first_sends = self._first_sends[cycle % self.ii]
        for ends in first_sends.keys() & self._with_news:
            if first_sends[ends] <= cycle:
                self._with_news.remove(ends)
                self._post(ends, self.known[ends[0]], cycle)

    def complete(self, tile: Tile, access: Instruction, bit: int, cycle: int) -> None:
        """An access's own result proves it complete. The other tokens of its cycle do not, as they do not wait."""
        for target in access.targets:
            if other := across(tile, target):
                self._post((tile, other), bit, cycle)
        self._learn(tile, bit)

    def _post(self, ends: Ends, accesses: int, cycle: int) -> None:
        self._arriving[cycle + self.array.links[ends].latency].append((ends[1], accesses))

    def _learn(self, tile: Tile, accesses: int) -> None:
        if accesses & ~self.known[tile]:
            self.known[tile] |= accesses
            self._with_news |= self._exits[tile]
