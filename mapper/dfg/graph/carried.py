"""In a graph that came as dataflow, remove each phi that only carries an invariant, and its recurrence with it.

A reader can take the invariant straight from its source, which is true in every iteration, if its other operands are
true no more often than the carried copy was. The phis then have no readers left.
"""

from collections.abc import Hashable

from mapper.analysis.invariants import can_trap
from mapper.ir.graph import Graph
from mapper.ir.opcodes import COPIES, PHIS, carriers, is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.support.deadline import checkpoint

GateSet = frozenset[Hashable]  # a value is true exactly when all of these are open


def drop_carried_invariants(graph: Graph) -> Graph:
    sources, gates = _sources(graph), _gates(graph)
    copies: dict[Operand, Operand] = {}

    def recomputed(source: Operand, emit: Builder) -> Operand:
        if isinstance(source, Ref) and source not in copies:
            op = graph.by_id[source.id]
            inputs = [recomputed(sources[x.id] if isinstance(x, Ref) else x, emit) for x in op.operands]
            copies[source] = emit.add(
                Op(emit.fresh_id(), op.opcode, tuple(inputs), op.type, op.line, op.strides, also=op.also)
            )
        return copies.get(source, source)

    def rule(op: Op, emit: Builder) -> Op | None:
        varying = [x for n in carriers(op) if isinstance(x := op.operands[n], Ref) and x.id not in sources]
        if op.id in sources or not varying or any(ref.distance for ref in op.refs):
            return None
        # The op is behind these gates anyway, so a carried copy that has no others adds nothing to its predicate.
        enough = frozenset[Hashable]().union(*(gates[ref.id] for ref in varying))
        return op.reading(
            recomputed(sources[x.id], emit) if isinstance(x, Ref) and x.id in sources and gates[x.id] <= enough else x
            for x in op.operands
        )

    return graph.rewritten(rule).without_dead_ops()


def _sources(graph: Graph) -> dict[int, Operand]:
    """For each op whose word never changes, find the immediate or the pure op that it has that word from."""
    varying: set[int] = set()
    while True:  # optimistic: a back edge is taken to agree until it is seen not to
        checkpoint()
        sources: dict[int, Operand] = {}
        for op in (op for op in graph.ops if op.id not in varying):
            forward = [x for x in op.operands if not (isinstance(x, Ref) and x.distance)]
            inputs = [sources.get(x.id) if isinstance(x, Ref) else x for x in forward]
            has_no_back_edge = len(forward) == len(op.operands)
            if (op.opcode in COPIES and has_no_back_edge) or (op.opcode in PHIS and len(set(inputs)) == 1):
                if inputs[0]:
                    sources[op.id] = inputs[0]
            elif is_pure(op) and has_no_back_edge and not can_trap(op) and all(inputs):
                sources[op.id] = op.ref
        phis = (op for op in graph.ops if op.opcode in PHIS and op.id in sources)
        wrong = {op.id for op in phis if any(sources.get(ref.id) != sources[op.id] for ref in op.refs)}
        if not wrong:
            return sources
        varying |= wrong


def _gates(graph: Graph) -> dict[int, GateSet]:
    """Find the gates of each op, by partition refinement.

    Phis whose inputs are true in the same iterations share a gate. They start as one kind, which is then split.
    """
    kinds: dict[int, int] = {op.id: 0 for op in graph.ops if op.opcode in PHIS}
    while True:
        checkpoint()
        gates: dict[int, GateSet] = {}
        for op in graph.ops:
            gates[op.id] = frozenset({("phi", kinds[op.id])}) if op.id in kinds else _own_gates(op, gates)
        numbers: dict[Hashable, int] = {}
        inputs = {
            id: frozenset((gates[x.id], x.distance) if isinstance(x, Ref) else None for x in graph.by_id[id].operands)
            for id in kinds
        }
        split = {id: numbers.setdefault((kind, inputs[id]), len(numbers)) for id, kind in kinds.items()}
        if len(numbers) == len(set(kinds.values())):
            return gates
        kinds = split


def _own_gates(op: Op, gates: dict[int, GateSet]) -> GateSet:
    """Give the gates of an op that is no phi. Where they cannot be told, the op is a gate of its own."""
    if any(ref.distance for ref in op.refs):
        return frozenset({op.id})
    inputs = [gates[x.id] if isinstance(x, Ref) else frozenset() for x in op.operands]
    certain = frozenset[Hashable]().union(*(inputs[n] for n in carriers(op)))
    if op.opcode == "grant_predicate":
        return certain | {("holds", op.operands[1])}
    if op.opcode == "grant_once":
        return certain | {"first iteration"}
    return certain if op.opcode == "grant_always" or all(each <= certain for each in inputs) else frozenset({op.id})
