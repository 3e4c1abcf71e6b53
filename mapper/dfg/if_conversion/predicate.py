"""Branches become predicates: each value is true in exactly the iterations in which its block runs.

An iteration follows forward edges up to the next back edge, so a block runs at most once in it. Blocks that always run
together form a *zone*, which has a *condition*: a value that is true and non-zero when the zone runs. A value is
*exact* in a zone if it is true only when the zone runs. A *token* is a condition that is exact, and so never zero.
A *reserve* stands in for a value that comes over a back edge, until the block that makes it has been converted.
"""

from dataclasses import replace
from functools import cache, reduce

from mapper.analysis.invariants import invariants
from mapper.ir.cfg import Block, Function
from mapper.ir.graph import Graph
from mapper.ir.loops import SINK, control_equivalent, latches, loop_tree
from mapper.ir.opcodes import carriers
from mapper.ir.ops import TRUE, Op, Operand, Ref
from mapper.ir.rewrite import Builder, needed
from mapper.ir.types import I1, Type


def predicate(function: Function) -> Graph:
    return _Predicator(function).graph()


class _Predicator:
    def __init__(self, function: Function) -> None:
        self.function, self.latches = function, latches(function)
        self.emit = Builder(max(function.by_id) + 1)
        self.emit_shared = cache(self.emit)  # asked for the same op again, it gives the first
        self.zone = self._zones()
        self.conditions: dict[int, Operand] = {}
        self.exact_in: dict[Operand, int] = {}  # the zone in whose iterations alone a value is true
        self.zones_with_tokens: set[int] = set()  # those whose condition is a token
        self.back_edges: dict[int, Operand] = {}  # what each reserve stands for
        self.reserves: dict[int, list[tuple[int, Operand | None]]] = {label: [] for label in self.latches}
        self.always = self._shared_invariants()

    def graph(self) -> Graph:
        for stage, member in enumerate(loop_tree(self.function).members):
            self.emit.stage = stage
            for block in [member] if isinstance(member, Block) else member.blocks():
                self._block(block)
        for header, (latch,) in self.latches.items():
            self.emit.line = self.function.by_label[latch].terminator.line
            for reserve, value in self.reserves[header]:
                self.back_edges[reserve] = self._along(latch, header, value)
        ops = (op.reading(map(self._with_back_edge, op.operands)) for op in self.emit.made)
        return Graph(self.function.signature, tuple(ops)).without_dead_ops()

    def _zones(self) -> dict[int, int]:
        """Give the zone of each block. A zone is named by the label of its first block."""
        edges = [
            (block.label, SINK if block.label in self.latches.get(target, ()) else target)
            for block in self.function.blocks
            for target in block.successors or (SINK,)
        ]
        twin, zone = control_equivalent(edges, self.function.blocks[0].label), dict[int, int]()
        for label in self.function.by_label:
            zone[label] = zone[twin[label]] if label in twin and label not in self.latches else label
        return zone

    def _shared_invariants(self) -> set[int]:
        """Find the constants, and the invariants that other blocks use. These are true in every iteration."""
        ops = self.function.by_id
        invariant = {id: ops[id] for id in invariants(ops.values())}
        home = {op.id: block.label for block in self.function.blocks for op in block.ops}
        shared = [
            r
            for op in ops.values()
            for r in op.refs
            if r.id in invariant and (home[r.id] != home[op.id] or op.opcode == "phi")
        ]
        return needed(invariant, shared) | {id for id, op in invariant.items() if op.opcode == "constant"}

    def _block(self, block: Block) -> None:
        zone = self.zone[block.label]
        self.emit.line = block.ops[0].line
        if zone == block.label:
            self.conditions[zone] = self._condition(block)
        for phi in block.phis:
            self.emit.follow(phi.line, phi.also)
            self.exact_in[self._merge(block, phi.id, phi.type, list(phi.operands))] = zone
        for op in block.body:
            self.emit.follow(op.line, op.also)
            if op.id not in self.always:
                op = self._gated(op, zone)
                self.exact_in[op.ref] = zone
            self.emit.add(replace(op, stage=self.emit.stage))
        self.emit.line = block.terminator.line
        if not block.successors:
            returned = block.terminator.operands
            self.emit(
                "return_value" if returned else "return_void", self._inside(returned[0] if returned else None, zone)
            )

    def _condition(self, block: Block) -> Operand:
        """Emit the condition of the zone that this block begins."""
        if len(block.predecessors) == 1:
            return self._taken(block.predecessors[0], block.label)
        if block.predecessors:
            condition = self._merge(block, self.emit.fresh_id(), I1, [None] * len(block.predecessors))
        else:
            condition = self.emit_shared("grant_once", TRUE)
        self.zones_with_tokens.add(block.label)
        return condition

    def _merge(self, block: Block, id: int, type: Type, values: list[Operand | None]) -> Operand:
        """Emit a phi of the values that the edges into a block bring. None stands for the edge's own token."""
        if block.label in self.latches:
            reserve = Ref(self.emit.fresh_id(), type)
            self.reserves[block.label].append((reserve.id, values[1]))
            inputs = [self._along(block.predecessors[0], block.label, values[0]), reserve]
            opcode = "phi_start" if self.emit.source(inputs[0], "grant_once") else "phi"
        else:
            *rest, last = (
                self._along(source, block.label, v) for source, v in zip(block.predecessors, values, strict=True)
            )
            inputs, opcode = [reduce(lambda a, b: self.emit("phi", a, b), rest), last], "phi"
        return self.emit.add(Op(id, opcode, tuple(inputs), type, self.emit.line))

    def _along(self, source: int, target: int, value: Operand | None) -> Operand:
        """Give the value in a form that is true only when the edge is taken."""
        if len(self.function.by_label[source].successors) == 1:
            return self._inside(value, self.zone[source])
        taken = self._taken(source, target)
        return self.emit_shared("grant_predicate", value or taken, taken)

    def _taken(self, source: int, target: int) -> Operand:
        """Give the condition that holds when a conditional branch takes this edge."""
        block = self.function.by_label[source]
        condition = self._inside(block.terminator.operands[0], self.zone[source])
        return condition if target == block.successors[0] else self.emit_shared("not", condition)

    def _inside(self, value: Operand | None, zone: int) -> Operand:
        """Give the value, or a token if it is None, in a form that is true only when the zone runs."""
        condition = self.conditions[zone]
        if value is None and zone in self.zones_with_tokens:
            return condition
        if value is not None and self.exact_in.get(value) == zone:
            return value
        if value is not None and zone == self.function.blocks[0].label:
            return self.emit_shared("grant_once", value)
        return self.emit_shared("grant_predicate", value or condition, condition)

    def _gated(self, op: Op, zone: int) -> Op:
        """Make an op exact in its zone. One exact operand is enough, if the result is false whenever that one is."""
        routed = [position for position in carriers(op) if isinstance(op.operands[position], Ref)]
        if any(self.exact_in.get(op.operands[position]) == zone for position in routed):
            return op
        operands = list(op.operands)
        operands[routed[0]] = self._inside(operands[routed[0]], zone)
        return op.reading(operands)

    def _with_back_edge(self, operand: Operand) -> Operand:
        """Replace a reserve by the value of the iteration before that it stands for."""
        source = self.back_edges.get(operand.id) if isinstance(operand, Ref) else None
        return source._replace(distance=1) if isinstance(source, Ref) else operand
