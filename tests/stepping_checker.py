"""The checker's symbolic run, stepped through cycle by cycle. It is slow but plain, so the checker is compared with it.

It runs until every instruction has started and the values made after that have reached their readers. From then on the
program only repeats itself. Each tile's knowledge has a bit for each access of each iteration.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mapper.ir.graph import Graph, Order
from mapper.ir.mapping import Tile
from mapper.ir.ops import Op, Ref
from mapper.ir.program import MOVES, Instruction, Program
from mapper.machine.array import Array, across
from mapper.verify.flow import Content, Name
from mapper.verify.reader import register_of
from mapper.verify.rules import IDLE, timing_of


class Token(NamedTuple):
    """What crosses a link: a value, and the accesses that its sender knew to be complete."""

    value: Content
    known: int  # a set, with a bit for each access of each iteration


def misdeliveries(program: Program, array: Array, graph: Graph) -> Iterator[str]:
    """Yield the faults of the first cycle that has any.

    The program must keep the array's rules, and have each of the graph's ops once.
    """
    run = _Run(program, array, graph)
    for cycle in range(_horizon(program, array, graph)):
        if faults := [f"cycle {cycle}, {fault}" for fault in run.step(cycle)]:
            yield from faults
            return


def _horizon(program: Program, array: Array, graph: Graph) -> int:
    """Give the number of cycles to run.

    The last instruction to start may overwrite a value, and that may show only at the end of the longest dependence.
    """
    time = {each.id: each.time for _, each in program.instructions() if _is_op(graph, each)}
    edges = [(ref.id, op.id, ref.distance) for op in graph.ops for ref in op.refs]
    edges += [(order.before, order.after, order.distance) for order in graph.orders]
    longest = max([0, *(time[end] + distance * program.ii - time[start] for start, end, distance in edges)])
    slowest = max([link.latency for link in array.links.values()] + [t.cycles for t in array.timings.values()] + [1])
    return max(each.time for _, each in program.instructions()) + longest + 2 * slowest + 3 * program.ii


class _Run:
    """The state of a symbolic run: the registers, the tokens in flight, and what each tile knows."""

    def __init__(self, program: Program, array: Array, graph: Graph) -> None:
        self.ii, self.array, self.graph = program.ii, array, graph
        self.by_slot: dict[int, list[tuple[Tile, tuple[Instruction, ...]]]] = defaultdict(list)
        for tile, groups in program.tiles.items():
            for group in groups:
                self.by_slot[group.slot].append((tile, group.instructions))
        self.registers: dict[tuple[Tile, str], Content] = {}
        self.arriving: dict[int, dict[tuple[Tile, Tile], Token]] = defaultdict(dict)
        self.finishing: dict[int, list[tuple[Tile, Instruction, Content]]] = defaultdict(list)
        self.known: dict[Tile, int] = defaultdict(int)
        # Each op that another is ordered after has a place among one iteration's bits. See `_fact`.
        self.bit = {id: n for n, id in enumerate(sorted({order.before for order in graph.orders}))}
        self.awaits: dict[int, list[Order]] = defaultdict(list)
        for order in graph.orders:
            self.awaits[order.after].append(order)

    def step(self, cycle: int) -> Iterator[str]:
        """Fire the groups of one cycle, and yield the faults."""
        arrived = self.arriving.pop(cycle, {})
        unread = set(arrived)
        for tile, instructions in self.by_slot[cycle % self.ii]:
            active = [each for each in instructions if cycle >= each.time]
            sources = {source for each in active for source in self._awaited(each, cycle).values()}
            links = {(other, tile) for source in sources if (other := across(tile, source))}
            if missing := links - arrived.keys():
                yield f"tile {tile} waits for a token from {min(missing)[0]} that was not sent"
                return
            unread -= links
            for link in links:
                self.known[tile] |= arrived[link].known
            for each in active:
                yield from (f"tile {tile}: {fault}" for fault in self._issue(tile, each, cycle, arrived))
        yield from (f"nothing reads the token from {source} to {target}" for source, target in sorted(unread))
        self._finish(cycle)

    def _awaited(self, each: Instruction, cycle: int) -> dict[int, str]:
        """Give the sources that an instruction reads in this cycle, by position.

        A bare graph has no initial values, so its ops skip the operands that would come from before iteration 0.
        """
        iteration, sources = (cycle - each.time) // self.ii, dict(enumerate(each.sources))
        if self.graph.bare and each.opcode not in MOVES | IDLE:
            refs = self.graph.by_id[each.id].refs
            return {position: source for position, source in sources.items() if iteration >= refs[position].distance}
        return {0: sources[0]} if each.opcode == "PHI_START" and iteration == 0 else sources

    def _issue(
        self, tile: Tile, each: Instruction, cycle: int, arrived: dict[tuple[Tile, Tile], Token]
    ) -> Iterator[str]:
        """Check an instruction's operands and orderings, and note its result for the cycle in which it finishes."""
        values = {n: self._read(tile, source, arrived) for n, source in self._awaited(each, cycle).items()}
        op = self.graph.by_id[each.id] if _is_op(self.graph, each) else None
        result = values.get(0)
        if op:
            result = Name(op.id, (cycle - each.time) // self.ii)
            yield from self._reads_its_operands(op, result.iteration, each, values)
            yield from self._follows_its_predecessors(op, result.iteration, tile)
        self.finishing[cycle + timing_of(self.array, each).cycles - 1].append((tile, each, result))

    def _read(self, tile: Tile, source: str, arrived: dict[tuple[Tile, Tile], Token]) -> Content:
        if other := across(tile, source):
            return arrived[other, tile].value
        return f"the immediate {source}" if register_of(source) is None else self.registers.get((tile, source))

    def _reads_its_operands(
        self, op: Op, iteration: int, each: Instruction, values: dict[int, Content]
    ) -> Iterator[str]:
        """Each operand holds the result that the graph names. One from before iteration 0 is a register still false."""
        for position, found in values.items():
            if not isinstance(operand := op.operands[position], Ref):
                continue
            wanted, source = Name(operand.id, iteration - operand.distance), each.sources[position]
            if wanted.iteration >= 0 and found != wanted:
                yield f"{op} reads {found or 'nothing'} from {source}, but its operand {position} is {wanted}"
            elif wanted.iteration < 0 and (found or register_of(source) is None):
                read = found or "a token"
                yield f"{op} reads {read} from {source} in iteration {iteration}, where it must find false"

    def _follows_its_predecessors(self, op: Op, iteration: int, tile: Tile) -> Iterator[str]:
        """The op's tile knows that every access which the op is ordered after is complete."""
        for order in self.awaits.get(op.id, ()):
            earlier = Name(order.before, iteration - order.distance)
            if earlier.iteration >= 0 and not self.known[tile] & self._fact(earlier):
                awaited = f"{self.graph.by_id[earlier.op]} of iteration {earlier.iteration}"
                yield f"nothing makes {op} of iteration {iteration} wait for {awaited}"

    def _finish(self, cycle: int) -> None:
        """Write and send the results that are ready in this cycle.

        An access's own result proves it complete. The other tokens of its group do not, since they do not wait for it.
        """
        learnt = []
        for tile, each, value in self.finishing.pop(cycle, ()):
            own = self._fact(value) if isinstance(value, Name) and _is_op(self.graph, each) else 0
            learnt.append((tile, own))
            for target in each.targets:
                if other := across(tile, target):
                    arrival = cycle + self.array.links[tile, other].latency
                    self.arriving[arrival][tile, other] = Token(value, self.known[tile] | own)
                else:
                    self.registers[tile, target] = value
        for tile, own in learnt:
            self.known[tile] |= own

    def _fact(self, name: Name) -> int:
        """Give the bit that says that this access is complete, or 0 if nothing is ordered after it."""
        return 1 << (name.iteration * len(self.bit) + self.bit[name.op]) if name.op in self.bit else 0


def _is_op(graph: Graph, instruction: Instruction) -> bool:
    return instruction.opcode not in IDLE and not is_move(graph, instruction)


def is_move(graph: Graph, instruction: Instruction) -> bool:
    """Say whether an instruction only carries a value along its route. A graph may also have a `mov` as an op."""
    op = graph.by_id.get(instruction.id)
    return instruction.opcode in MOVES and not (op and op.opcode == "mov")
