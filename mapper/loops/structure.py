"""From blocks and branches to guards: each join's phi becomes a select, and each loop an item of its own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapper.ir.cfg import Block, Function
from mapper.ir.loops import SINK, Region, control_equivalent, loop_tree
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, all_hold, drained, guard_of, named
from mapper.ir.ops import FALSE, TRUE, Operand
from mapper.ir.rewrite import Builder

Edge = tuple[int, int]


class TripGuesses(NamedTuple):
    """The trip counts that are assumed where nothing better is known."""

    alone: float  # for a loop that has none around it and none inside
    nested: float


def structure(function: Function, trips: TripGuesses) -> Nest:
    """Turn a function into a nest. The header of each of its loops must have one entry and one latch.

    A loop whose header says more of it gets a provisional label, by which it can be found after the clean-ups.
    """
    items, _ = _Structurer(function, trips).region(loop_tree(function), depth=0)
    return Nest(function.signature, tuple(items))


def provisional_label(header: Block) -> int:
    return header.label + 1 if header.promise or header.counts else 0


class _Structurer:
    def __init__(self, function: Function, trips: TripGuesses) -> None:
        self.trips = trips
        self.emit = Builder(max(function.by_id) + 1)
        self.opposite: dict[Operand, Operand] = {}

    def region(self, region: Region, depth: int) -> tuple[list[Item], dict[Edge, Guard]]:
        """Give a region's items, and the guard of each edge out of it or back to its header."""
        # A block that runs exactly when its immediate dominator does takes the guard of that twin.
        twin = control_equivalent(list(_flow(region)), region.header.label)
        items: list[Item] = []
        guards: dict[int, Guard] = {}
        edges: dict[Edge, Guard] = {}
        for member in region.members:
            block = member if isinstance(member, Block) else member.header
            self.emit.line = block.ops[0].line
            incoming = {s: edges.pop((s, block.label)) for s in block.predecessors if (s, block.label) in edges}
            guard = guards[twin[block.label]] if block.label in twin else self._any(list(incoming.values()))
            guards[block.label] = guard
            items += drained(self.emit, guard[:-1])
            if isinstance(member, Block):
                items += self._block(block, guard, incoming)
                edges |= self._branches(block, guard)
                items += drained(self.emit, guard)
            else:
                loop, exits = self._loop(member, guard, depth)
                items.append(loop)
                for edge, exit_guard in exits.items():  # a loop's only exit is taken whenever the loop is entered
                    edges[edge] = guard_of((*guard, *exit_guard) if len(exits) > 1 else guard)
        return items, edges

    def _loop(self, region: Region, guard: Guard, depth: int) -> tuple[Loop, dict[Edge, Guard]]:
        """Give a loop, and the guard of each edge out of it."""
        header = region.header
        body, exits = self.region(region, depth + 1)
        again = exits.pop((header.predecessors[1], header.label))
        is_nested = depth > 0 or any(isinstance(item, Loop) for item in body)
        trips = self.trips.nested if is_nested else self.trips.alone
        loop = Loop(guard, header.phis, tuple(body), again, trips, header.terminator.line, provisional_label(header))
        return loop, exits

    def _block(self, block: Block, guard: Guard, incoming: dict[int, Guard]) -> Iterator[Item]:
        """Give a block's items. `incoming` has the guards of the edges into it, and is empty for a loop's header."""
        for phi in block.phis if incoming else ():
            self.emit.follow(phi.line, phi.also)
            choices = [
                (incoming[source], value) for source, value in zip(block.predecessors, phi.operands, strict=True)
            ]
            items: list[Item] = []
            named(self.emit, phi, self._choose(choices, guard, items))
            yield from items + drained(self.emit, guard)
        yield from (Guarded(op, guard) for op in block.body)
        if not block.successors:
            yield Guarded(block.terminator, ())

    def _branches(self, block: Block, guard: Guard) -> dict[Edge, Guard]:
        """Give the guard of each edge out of a block."""
        if len(block.successors) < 2:
            return {(block.label, target): guard for target in block.successors}
        self.emit.line = block.terminator.line
        condition = block.terminator.operands[0]
        negation = self.emit("not", condition)
        self.opposite |= {negation: condition}
        conditions = zip(block.successors, (condition, negation), strict=True)
        return {(block.label, target): guard_of((*guard, each)) for target, each in conditions}

    def _any(self, guards: Sequence[Guard]) -> Guard:
        """Emit a guard that holds if one of these does."""
        if len(guards) < 2:
            return guards[0] if guards else ()
        shared = _common_prefix(guards)
        result: Operand = FALSE
        for guard in reversed(guards):
            result = self.emit("sel", all_hold(self.emit, guard[len(shared) :]), TRUE, result)
        return (*shared, result)

    def _choose(self, choices: list[tuple[Guard, Operand]], given: Guard, items: list[Item]) -> Operand:
        """Emit selects for the value of the one choice whose guard holds, and append them to `items`."""
        if len({value for _, value in choices}) == 1:
            return choices[0][1]
        shared = _common_prefix([guard for guard, _ in choices])
        given = guard_of((*given, *shared))
        choices = sorted(((guard[len(shared) :], value) for guard, value in choices), key=lambda each: len(each[0]))
        heads = [guard[0] if guard else TRUE for guard, _ in choices]
        tested = self.opposite.get(heads[0], heads[0])
        if all(tested in (head, self.opposite.get(head)) for head in heads):
            # One branch divides the choices into two sides.
            headed = list(zip(heads, choices, strict=True))
            taken = self._choose([choice for head, choice in headed if head == tested], given, items)
            other = self._choose([choice for head, choice in headed if head != tested], given, items)
        else:
            taken, other = choices[0][1], self._choose(choices[1:], given, items)
            tested = all_hold(self.emit, choices[0][0])
        result = self.emit("sel", tested, taken, other)
        items += drained(self.emit, given)
        return result


def _flow(region: Region) -> Iterator[Edge]:
    """Give the edges of one source iteration, with each inner loop as a single node."""
    for member in region.members:
        blocks = [member] if isinstance(member, Block) else list(member.blocks())
        own = frozenset() if isinstance(member, Block) else member.labels
        targets = [target for block in blocks for target in block.successors if target not in own]
        for target in targets or [SINK]:
            yield blocks[0].label, target if target in region.labels and target != region.header.label else SINK


def _common_prefix(guards: Sequence[Guard]) -> Guard:
    """Give the longest beginning that the guards have in common."""
    length = next((n for n, column in enumerate(zip(*guards, strict=False)) if len(set(column)) > 1), None)
    return min(guards, key=len)[:length]
