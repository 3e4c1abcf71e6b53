"""Dominators and natural loops of a function whose control flow is reducible."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self, TypeVar

from mapper.ir.cfg import Block, Function
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph

SINK = -1

Label = TypeVar("Label", int, str)


class Dominators:
    def __init__(self, edges: Iterable[tuple[int, int]], root: int) -> None:
        self.parent = Digraph([root], edges).immediate_dominators(root)

    @classmethod
    def of(cls, function: Function) -> Self:
        edges = ((block.label, successor) for block in function.blocks for successor in block.successors)
        return cls(edges, function.blocks[0].label)

    def dominates(self, first: int, second: int) -> bool:
        while second != first and second in self.parent:
            second = self.parent[second]
        return second == first


def control_equivalent(edges: list[tuple[int, int]], root: int) -> dict[int, int]:
    """Find the nodes that run exactly when their immediate dominator does, and give that dominator for each.

    The flow must be acyclic, and its ways out must lead to SINK.
    """
    before, after = Dominators(edges, root), Dominators(((b, a) for a, b in edges), SINK)
    return {node: parent for node, parent in before.parent.items() if node != SINK and after.dominates(node, parent)}


@dataclass(frozen=True)
class Region:
    """A loop, or the whole function. Its members are in an order in which one source iteration can meet them."""

    members: tuple["Block | Region", ...]
    labels: frozenset[int]

    @property
    def header(self) -> Block:
        first = self.members[0]
        assert isinstance(first, Block)
        return first

    def blocks(self) -> Iterator[Block]:
        for member in self.members:
            yield from [member] if isinstance(member, Block) else member.blocks()


def natural_loops(flow: Digraph[Label], entry: Label) -> dict[Label, tuple[list[Label], set[Label]]]:
    """Find the loops of any flow, outer ones first.

    Give for each header the blocks that jump back to it, and all the blocks of its loop.
    """
    order = {label: n for n, label in enumerate(reversed(flow.postorder([entry])))}
    parents = flow.immediate_dominators(entry)

    def dominates(first: Label, second: Label) -> bool:
        while order[second] > order[first]:
            second = parents[second]
        return second == first

    loops = {}
    for header in order:
        checkpoint()
        later = (label for label in flow.predecessors(header) if order.get(label, -1) >= order[header])
        sources = [label for label in later if dominates(header, label)]
        if sources:
            body, waiting = {header}, list(sources)
            while waiting:
                if (label := waiting.pop()) not in body and label in order:
                    body.add(label)
                    waiting += flow.predecessors(label)
            loops[header] = sources, body
    return loops


def latches(function: Function) -> dict[int, list[int]]:
    """Give for each loop's header the blocks that jump back to it."""
    position = {block.label: index for index, block in enumerate(function.blocks)}
    found = {b.label: [p for p in b.predecessors if position[p] >= position[b.label]] for b in function.blocks}
    return {header: sources for header, sources in found.items() if sources}


def loop_tree(function: Function) -> Region:
    """Give the whole function as a region, in which each loop is a region of its own."""
    bodies = {header: _body(function, header, sources) for header, sources in latches(function).items()}

    def region(labels: frozenset[int], depth: int) -> Region:
        blocks = [block for block in function.blocks if block.label in labels]
        limits.enforce("the nesting depth of loops", depth, limits.LOOP_DEPTH, blocks[0].terminator.line)
        members: list[Block | Region] = [blocks[0]]
        inner: set[int] = set()
        for block in blocks[1:]:
            if block.label not in inner:
                members.append(region(bodies[block.label], depth + 1) if block.label in bodies else block)
                inner |= bodies.get(block.label, frozenset())
        return Region(tuple(members), labels)

    return region(frozenset(function.by_label), 0)


def _body(function: Function, header: int, sources: list[int]) -> frozenset[int]:
    body, waiting = {header}, list(sources)
    while waiting:
        if (label := waiting.pop()) not in body:
            body.add(label)
            waiting += function.by_label[label].predecessors
    return frozenset(body)
