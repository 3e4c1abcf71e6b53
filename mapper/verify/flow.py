"""The symbolic run, which checks that every token is read, and that each op reads what the graph says.

A *token* here is whatever crosses a link, values included. In the engines, the word means only an ordering edge.

The program runs in lock-step on names instead of numbers: every link and register holds "op n of iteration i". The run
is not stepped through, since a long iteration at a small II would fire each instruction thousands of times. An
instruction fires every II cycles from its own time on, and a link or a register has at most one writer in each slot.
So the write that any read finds can be worked out, and a value can be traced back through its moves to its op.

A trace is *steady* if it has passed over no writer that has yet to start. The same trace, II cycles later, then finds
the next iteration of the same op. So an operand is traced for its first iterations, up to one that is steady and right.
That covers all the others.

Every token must be read in the cycle in which it arrives. Then the n-th read of a link always gets the n-th send, so
what an op reads does not depend on stalls.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.ops import Op, Ref
from mapper.ir.program import MOVES, Instruction, Program
from mapper.machine.array import Array, across
from mapper.verify.reader import register_of
from mapper.verify.rules import IDLE, timing_of

Ends = tuple[Tile, Tile]  # of a link


class Name(NamedTuple):
    """A symbolic value: the result of one op in one iteration."""

    op: int
    iteration: int

    def __str__(self) -> str:
        return f"op {self.op} of iteration {self.iteration}"


Content = Name | str | None  # an op's result, an immediate that was moved, or false since reset


class Fault(NamedTuple):
    cycle: int
    text: str


class Write(NamedTuple):
    """An instruction writes a link or a register, and does so again every II cycles."""

    instruction: Instruction
    readable: int  # the cycle in which its first value can be read


class Flow:
    """Who writes each link and register, and when. The program must keep the array's rules, and have each op once."""

    def __init__(self, program: Program, array: Array, graph: Graph) -> None:
        self.program, self.ii, self.graph = program, program.ii, graph
        # Both tables have the writes by the slot in which they become readable.
        self.links: dict[Ends, dict[int, Write]] = defaultdict(dict)
        self.registers: dict[tuple[Tile, str], dict[int, Write]] = defaultdict(dict)
        for tile, each in program.instructions():
            done = each.time + timing_of(array, each).cycles - 1
            for target in each.targets:
                if other := across(tile, target):
                    arrival = done + array.links[tile, other].latency
                    self.links[tile, other][arrival % self.ii] = Write(each, arrival)
                else:
                    self.registers[tile, target][(done + 1) % self.ii] = Write(each, done + 1)
        self._written_slots = {register: sorted(writes) for register, writes in self.registers.items()}

    def unmatched_tokens(self) -> Iterator[Fault]:
        """In each slot of each link, the first read comes in just the cycle in which the first token arrives."""
        first_reads: dict[tuple[Ends, int], int] = {}
        for tile, each in self.program.instructions():
            for position, source in enumerate(each.sources):
                if other := across(tile, source):
                    cycle = each.time + self._first_reading(each, position) * self.ii
                    key = (other, tile), cycle % self.ii
                    first_reads[key] = min(cycle, first_reads.get(key, cycle))
        for ((sender, tile), slot), cycle in first_reads.items():
            send = self.links[sender, tile].get(slot)
            if send is None or cycle < send.readable:
                yield Fault(cycle, f"tile {tile} waits for a token from {sender} that was not sent")
        for ends, sends in self.links.items():
            for slot, send in sends.items():
                if (ends, slot) not in first_reads or send.readable < first_reads[ends, slot]:
                    yield Fault(send.readable, f"nothing reads the token from {ends[0]} to {ends[1]}")

    def wrong_operands(self) -> Iterator[Fault]:
        """Each operand holds the result that the graph names. One from before iteration 0 is a register still false."""
        for tile, each in self.program.instructions():
            if is_op(self.graph, each):
                op = self.graph.by_id[each.id]
                for position, operand in enumerate(op.operands):
                    if isinstance(operand, Ref) and (fault := self._first_misread(tile, each, op, position, operand)):
                        yield fault

    def _first_misread(self, tile: Tile, each: Instruction, op: Op, position: int, operand: Ref) -> Fault | None:
        source = each.sources[position]
        for iteration in count(self._first_reading(each, position)):
            cycle, wanted = each.time + iteration * self.ii, Name(operand.id, iteration - operand.distance)
            found, is_steady = self._trace(tile, source, cycle)
            if wanted.iteration < 0:
                if found or register_of(source) is None:
                    read = f"reads {found or 'a token'} from {source} in iteration {iteration}"
                    return Fault(cycle, f"tile {tile}: {op} {read}, where it must find false")
            elif found != wanted:
                read = f"reads {found or 'nothing'} from {source}"
                return Fault(cycle, f"tile {tile}: {op} {read}, but its operand {position} is {wanted}")
            elif is_steady:
                break
        return None

    def _first_reading(self, each: Instruction, position: int) -> int:
        """Give the first iteration in which an instruction reads the source at this position.

        A bare graph has no initial values, so its ops skip the operands that would come from before iteration 0.
        """
        if self.graph.bare and each.opcode not in MOVES and each.opcode not in IDLE:
            return self.graph.by_id[each.id].refs[position].distance
        return 1 if each.opcode == "PHI_START" and position > 0 else 0

    def _trace(self, tile: Tile, source: str, cycle: int) -> tuple[Content, bool]:
        """Give what a tile finds in a source in this cycle, and whether the trace is steady."""
        is_steady = True
        while True:
            if other := across(tile, source):
                tile, write = other, self.links[other, tile].get(cycle % self.ii)
            elif register_of(source) is None:
                return f"the immediate {source}", is_steady
            else:
                write, is_last_in_turn = self._last_write((tile, source), cycle)
                is_steady = is_steady and is_last_in_turn
            if write is None or cycle < write.readable:
                return None, False
            writer, iteration = write.instruction, (cycle - write.readable) // self.ii
            if is_op(self.graph, writer):
                return Name(writer.id, iteration), is_steady
            source, cycle = writer.sources[0], writer.time + iteration * self.ii

    def _last_write(self, register: tuple[Tile, str], cycle: int) -> tuple[Write | None, bool]:
        """Find the write whose value a register holds in this cycle. Say too whether none will come between, later."""
        slots = self._written_slots.get(register, [])
        latest = bisect_right(slots, cycle % self.ii) - 1
        for passed_over in range(len(slots)):
            write = self.registers[register][slots[latest - passed_over]]  # a negative index goes round to the end
            if write.readable <= cycle:
                return write, passed_over == 0
        return None, False


def is_op(graph: Graph, instruction: Instruction) -> bool:
    return instruction.opcode not in IDLE and not is_move(graph, instruction)


def is_move(graph: Graph, instruction: Instruction) -> bool:
    """Say whether an instruction only carries a value along its route. A graph may also have a `mov` as an op."""
    if instruction.opcode not in MOVES:
        return False
    op = graph.by_id.get(instruction.id)
    return not (op and op.opcode == "mov")
