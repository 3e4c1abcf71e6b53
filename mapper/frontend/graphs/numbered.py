"""Formats whose nodes have numbers, and list their neighbours on both sides.

CGRA-Mapper and Morpher both give one number to several nodes at times. The two lists then tell which is meant.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mapper.frontend.graphs.sketch import Node, listed
from mapper.support.errors import InputError


@dataclass(frozen=True)
class End:
    """One end of an edge, as the node there lists it."""

    node: Node
    other: int  # the number of the node at the other end
    line: int


def numbered_nodes(entries: Sequence[tuple[int, str, int]]) -> list[Node]:
    """Make nodes from their numbers, opcodes and lines. The second node with the number 7 is called 7_2."""
    seen: Counter[int] = Counter()
    nodes = []
    for number, spelt, line in entries:
        seen[number] += 1
        nodes.append(Node(f"{number}_{seen[number]}" if seen[number] > 1 else str(number), spelt, line, number))
    return nodes


def repeat_note(nodes: Sequence[Node]) -> Iterator[str]:
    if repeats := [f"{node.name} (line {node.line})" for node in nodes if node.name != str(node.number)]:
        yield (
            f"Some nodes repeat the number of another, and are called {listed(repeats)}. "
            "Each edge goes to the node that lists its other end."
        )


def paired(nodes: Sequence[Node], outputs: Sequence[End], inputs: Sequence[End]) -> list[int]:
    """For each output, give the index of the input that is the other end of its edge."""
    numbers = {node.number for node in nodes}
    for end in (*outputs, *inputs):
        if end.other not in numbers:
            raise InputError(f"node {end.node.name} names node {end.other}, which is undefined", line=end.line)
    waiting: dict[tuple[int | None, int | None], deque[int]] = defaultdict(deque)
    for index, end in enumerate(inputs):
        waiting[end.other, end.node.number].append(index)
    found = []
    for end in outputs:
        if not (queue := waiting[end.node.number, end.other]):
            cause = f"node {end.node.name} feeds node {end.other}, which does not list this edge among its inputs"
            raise InputError(cause, line=end.line)
        found.append(queue.popleft())
    if unpaired := [inputs[queue[0]] for queue in waiting.values() if queue]:
        end = unpaired[0]
        cause = f"node {end.node.name} reads node {end.other}, which does not list this edge among its outputs"
        raise InputError(cause, line=end.line)
    return found
