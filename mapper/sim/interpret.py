"""The reference runs, which interpret a control-flow graph or a dataflow graph.

Whatever the compiler makes of either form must give the same value and the same memory as its reference run.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mapper.ir.cfg import Block, Function, LoopCounts
from mapper.ir.graph import Graph
from mapper.ir.loops import latches
from mapper.ir.meaning import Firing, Memory, fire
from mapper.ir.opcodes import RETURNS
from mapper.ir.ops import Arg, Op, Operand, Ref
from mapper.ir.types import Type, is_pointer, wrap
from mapper.sim.encode import Encoder
from mapper.sim.loops.cache import LOOPS
from mapper.sim.loops.records import BLOCK, FALSE_CELL, NONE, TRUE_CELL, WALK, Stop, table
from mapper.sim.probes import Probes
from mapper.support.deadline import checkpoint
from mapper.support.errors import SimulationError

Watch = Callable[[str], None]  # is told how far a long run has come

_BURST = 2**24  # ops, after which Python sees an interrupt


@dataclass(frozen=True)
class Reference:
    """How a reference run ended."""

    word: int | None
    floats: dict[int, Type]  # the floats and doubles that were stored last, by their first word
    steps: int  # the blocks or iterations that it took


def run_function(function: Function, arguments: Sequence[int], memory: Memory, limit: int) -> int | None:
    """Run at most `limit` blocks, and give the word that the function returns. This changes `memory`."""
    return run_reference(function, arguments, memory, limit).word


def run_graph(graph: Graph, arguments: Sequence[int], memory: Memory, limit: int, fire: Firing = fire) -> int | None:
    """Run at most `limit` iterations, and give the word that the graph returns. This changes `memory`."""
    return run_reference(graph, arguments, memory, limit, fire).word


def run_reference(
    code: Function | Graph,
    arguments: Sequence[int],
    memory: Memory,
    limit: int,
    fire: Firing = fire,
    watch: Watch = lambda _: None,
    probes: Probes | None = None,
) -> Reference:
    """Run the code, and change `memory` as it does. Afterwards, `probes` hold what they have seen of the run."""
    walker = _Walker(Encoder(fire, memory, keeps_origins=probes is not None), arguments, probes)
    if isinstance(code, Function):
        unit = "blocks"
        walker.add_function(code)
    else:
        unit = "iterations"
        walker.add_graph(code)
    try:
        word, steps = walker.run(limit, unit, watch)
        return Reference(word, walker.code.memory.floats(), steps)
    finally:
        walker.code.memory.write_back()


def count_loops(
    function: Function, arguments: Sequence[int], memory: Memory, limit: int, watch: Watch
) -> dict[int, LoopCounts]:
    """Run at most `limit` blocks, and give what each loop has done, by the label of its header."""

    walker = _CountingWalker(Encoder(fire, memory), arguments, latches(function))
    walker.add_function(function)
    walker.run(limit, "blocks", watch)
    return walker.counts()


class _Walker:
    """Encodes either form as blocks of ops, and runs them. Moves stand for phis and for loop-carried values."""

    def __init__(self, code: Encoder, arguments: Sequence[int], probes: Probes | None) -> None:
        self.code, self.arguments, self.probes = code, arguments, probes
        self.blocks: list[dict[str, int]] = []
        self.values: dict[int, tuple[int, Type]] = {}  # by a block that returns a value, its cell and its type
        self.cells: dict[tuple[int, int], int] = defaultdict(code.cells)  # by an op's id and a distance

    def add_function(self, function: Function) -> None:
        numbers = {block.label: number for number, block in enumerate(function.blocks)}
        for block in function.blocks:
            first = self._ops(block.body)
            outcome = [self._cell(operand) for operand in block.terminator.operands]
            number = self._block(first, steps=1, test=outcome[0] if outcome else 0, tests_word=bool(outcome))
            if outcome:
                self.values[number] = outcome[0], block.terminator.operands[0].type
        for block, row in zip(function.blocks, self.blocks[:], strict=True):
            edges = [self._edge(block, function.by_label[label], numbers[label]) for label in block.successors]
            if edges:
                row |= {"then": edges[0], "otherwise": edges[-1]}

    def add_graph(self, graph: Graph) -> None:
        """Encode an iteration as its ops, a test of each return, and moves that age the loop-carried values."""
        self._block(self._ops(graph.ops), steps=1, then=1)
        for op in (op for op in graph.ops if op.opcode in RETURNS):
            number = self._block(len(self.code.rows), test=self.cells[op.id, 0], otherwise=len(self.blocks) + 1)
            if op.opcode == "return_value":
                self.values[number] = self.cells[op.id, 0], op.operands[0].type
        first = len(self.code.rows)
        greatest_distances = dict(sorted(self.cells))  # of the sorted pairs (id, distance), each id keeps its last
        for id, depth in greatest_distances.items():
            for distance in range(depth, 0, -1):
                self.code.move(self.cells[id, distance - 1], self.cells[id, distance])
        self._block(first, then=0)

    def run(self, limit: int, unit: str, watch: Watch) -> tuple[int | None, int]:
        from mapper.sim.loops.walking import walk

        LOOPS.load(watch)
        path, blocks, walks = self.code.finish(), table(self.blocks, BLOCK), table([{"op": NONE}], WALK)
        at = walks[0]
        most_ops_in_block = max(8, *(row["ops_end"] - row["ops"] for row in self.blocks))
        burst = 1 + _BURST // most_ops_in_block  # in steps
        until = min(burst, limit)
        footprints = (self.probes or Probes()).start(path)
        while (stop := walk(path, blocks, walks, footprints, until)) != Stop.RETURNED:
            if stop == Stop.ASKS:
                checkpoint()
                self.code.answer(int(at["op"]), bool(at["steps"] == 1))
                at["op"] += 1
            elif until >= limit:
                raise SimulationError(f"the kernel has not returned after {limit} {unit}")
            else:
                watch(f"the reference run has made {until:,} {unit}")
                until = min(until + burst, limit)
        if int(at["block"]) not in self.values:
            return None, int(at["steps"])
        cell, type = self.values[int(at["block"])]
        word = self.code.value(cell)[0]
        return wrap(word, type) if is_pointer(type) else word, int(at["steps"])

    def _edge(self, source: Block, target: Block, number: int) -> int:
        """Give the block that an edge leads to.

        If the target has phis, that is a new block of moves, which read all their sources before any result is written.
        """
        if not target.phis:
            return number
        first, position = len(self.code.rows), target.predecessors.index(source.label)
        sources = [self._cell(phi.operands[position]) for phi in target.phis]
        results = [self.cells[phi.id, 0] for phi in target.phis]
        if not set(sources).isdisjoint(results):
            held = [self.code.cells() for _ in sources]
            sources, results = sources + held, held + results
        for cell, result in zip(sources, results, strict=True):
            self.code.move(cell, result)
        return self._block(first, then=number)

    def _ops(self, ops: Sequence[Op]) -> int:
        """Encode these ops with their probes, and give the first row."""
        first = len(self.code.rows)
        for op in ops:
            sources, result = [self._cell(operand) for operand in op.operands], self.cells[op.id, 0]
            self.code.op(op, sources, result)
            if self.probes:
                self.probes.add_after(self.code, op, sources, result)
        return first

    def _block(self, first: int, **fields: int) -> int:
        self.blocks.append({"ops": first, "ops_end": len(self.code.rows), "then": NONE, "otherwise": NONE} | fields)
        return len(self.blocks) - 1

    def _cell(self, operand: Operand) -> int:
        if isinstance(operand, Ref):
            return self.cells[operand.id, operand.distance]
        word = wrap(self.arguments[operand.index], operand.type) if isinstance(operand, Arg) else operand.value
        origin = self.probes.origin_of(operand) if self.probes else 0
        return self.code.constant(word | origin << 64)


class _CountingWalker(_Walker):
    """Counts the edges into each loop's header. Every move counts how often it has carried a true value."""

    def __init__(self, code: Encoder, arguments: Sequence[int], latches: dict[int, list[int]]) -> None:
        super().__init__(code, arguments, None)
        self.latches = latches
        self._is_fresh = {header: code.cells() for header in latches}  # true from an entry until the first repeat
        self._entries: dict[int, list[int]] = defaultdict(list)  # by header, the first row of each edge from outside
        self._repeats: dict[int, list[int]] = defaultdict(list)  # and of each back edge

    def counts(self) -> dict[int, LoopCounts]:
        fired = self.code.path.ops["fired"].tolist()
        return {
            header: LoopCounts(
                entries=sum(fired[row] for row in self._entries[header]),
                repeats=sum(fired[row] for row in self._repeats[header]),
                repeating_entries=sum(fired[row + 1] for row in self._repeats[header]),
            )
            for header in self.latches
        }

    def _edge(self, source: Block, target: Block, number: int) -> int:
        following = super()._edge(source, target, number)
        if target.label not in self.latches:
            return following
        first, is_fresh, unread = len(self.code.rows), self._is_fresh[target.label], self.code.cells()
        if source.label in self.latches[target.label]:
            self._repeats[target.label].append(first)
            self.code.move(TRUE_CELL, unread)
            self.code.move(is_fresh, unread)
            self.code.move(FALSE_CELL, is_fresh)
        else:
            self._entries[target.label].append(first)
            self.code.move(TRUE_CELL, is_fresh)
        return self._block(first, then=following)
