"""Turn a dataflow graph into a loop of a control-flow graph, with its valid bits as plain values.

It can then follow other kernels in one program, and the optimiser sees its counters as loops.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

from mapper.frontend.mlir.flow import Flow, LoopRange, Values
from mapper.frontend.mlir.graph import Dataflow
from mapper.frontend.mlir.scalars import with_strides
from mapper.frontend.mlir.validity import COUNTING, FIRST, Gate, Gates, Validity
from mapper.ir.opcodes import COPIES, OPCODES, PHIS, RETURNS, is_pure
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref
from mapper.ir.rewrite import folded, needed
from mapper.ir.types import I1, is_pointer
from mapper.support.errors import InputError

Cell = tuple[int, int]  # a value that is carried: an op's id and a distance, which is 0 for a seeded phi


def as_loop(emit: Flow, graph: Dataflow, inputs: Mapping[Operand, Operand]) -> Values:
    """Emit the loop, and give its results. `inputs` has the values that the graph's placeholders stand for."""
    line, loop = emit.line, _Loop(emit, graph, inputs)
    results = loop.counted() if graph.levels else loop.until_it_returns()
    emit.line = line
    return results


class _Loop:
    """Each iteration is told whether it is the first, and then gets a word and a valid bit for each cell."""

    def __init__(self, emit: Flow, graph: Dataflow, inputs: Mapping[Operand, Operand]) -> None:
        self.emit, self.graph, self.inputs, self.line = emit, graph, inputs, emit.line
        self.by_id = {op.id: op for op in graph.ops}
        self.invariants: dict[int, Operand] = {}
        for op in graph.ops:
            words = [self._fixed(operand) for operand in op.operands]
            if is_pure(op) and not OPCODES[op.opcode].traps and None not in words:
                self.invariants[op.id] = _copied(emit, op, [word for word in words if word])
        seeds = {op.id: seed for op in graph.ops if op.opcode in PHIS and (seed := self._seed(op))}
        seeded = {id: back for id, (_, back) in seeds.items()}
        self.validity = Validity(graph.ops, seeded, [each[0] for each in graph.returns], bool(graph.levels))
        self.sources: dict[Cell, Ref] = {(id, 0): back._replace(distance=0) for id, back in seeded.items()}
        self.starts: Values = [TRUE, *(x for start, _ in seeds.values() for x in (start, TRUE))]
        for ref in (ref for op in graph.ops if op.id not in seeds for ref in op.refs):
            for distance in range(1, ref.distance + 1):
                if (ref.id, distance) not in self.sources:
                    self.sources[ref.id, distance] = ref._replace(distance=distance - 1)
                    self.starts += [Const(0, ref.type), FALSE]
        self.kinds = [each.type for each in self.starts]

    def counted(self) -> Values:
        """Emit a loop for each counter. The graph returns in one more iteration, in which nothing else is done."""
        bounds = [[self._fixed(bound) for bound in level] for level in self.graph.levels]
        spans = [LoopRange(a, b, c) for a, b, c in bounds if a and b and c]
        if len(spans) < len(bounds):
            raise InputError("in the dataflow form, a counter's bounds must be fixed before the kernel starts")

        def iteration(indices: Values, carried: Values) -> Values:
            now = _Iteration(self, carried, indices, self.graph.ops)
            if any(now.open(self.validity.gates[each[0]]) != FALSE for each in self.graph.returns):
                raise InputError("a kernel with counters can return only after their last iteration")
            return now.following()

        carried = self.emit.nest(spans, self.starts, self.kinds, iteration)
        returns = {id: self.by_id[id] for each in self.graph.returns for id in each}
        live = needed({id: op for id, op in self.by_id.items() if op.type or id in returns})
        return _Iteration(self, carried, None, [op for op in self.graph.ops if op.id in live]).results()

    def until_it_returns(self) -> Values:
        """Emit one loop. If the graph has no return, it ends when nothing valid is left for the next iteration."""
        results: Values = []

        def iteration(carried: Values) -> tuple[Operand, Values]:
            now = _Iteration(self, carried, [], self.graph.ops)
            results.extend(now.results())
            if ends := [now.open(self.validity.gates[each[0]]) for each in self.graph.returns]:
                return now.negation(_either(self.emit, ends)), now.following()
            following = now.following()
            return _either(self.emit, following[2::2]), following  # any of the cells' valid bits

        if self.sources:
            self.emit.repeat(self.starts, self.kinds, iteration)
        else:
            iteration(self.starts)
        return results

    def _fixed(self, operand: Operand) -> Operand | None:
        """Give an operand's word, if that is the same and valid in every iteration."""
        if isinstance(operand, Ref):
            return None if operand.distance else self.invariants.get(operand.id)
        return self.inputs.get(operand, operand)

    def _seed(self, phi: Op) -> tuple[Operand, Ref] | None:
        """Give a phi's first value and its back edge, if it takes an invariant once and then that edge."""
        match sorted(phi.operands, key=lambda x: isinstance(x, Ref) and x.distance):
            case [Ref(id, _, 0), Ref(_, _, 1) as back] if self.by_id[id].opcode == "grant_once":
                start = self._fixed(self.by_id[id].operands[0])
                return (start, back) if start else None
        return None


class _Iteration:
    def __init__(self, loop: _Loop, carried: Values, indices: Values | None, ops: Sequence[Op]) -> None:
        """Emit the ops of one iteration. `indices` is None once the counters have ended."""
        self.loop, self.emit, self.validity, self.indices = loop, loop.emit, loop.validity, indices
        self.words: dict[Cell, Operand] = dict(zip(loop.sources, carried[1::2], strict=True))
        self.words |= {(id, 0): word for id, word in loop.invariants.items()}
        self.bits = {Gate("carried", *cell): bit for cell, bit in zip(loop.sources, carried[2::2], strict=True)}
        self.bits |= {FIRST: carried[0], COUNTING: FALSE if indices is None else TRUE}
        self._opened: dict[Gates, Operand] = {}
        for op in (op for op in ops if (op.id, 0) not in self.words):
            self.emit.line = op.line
            self.words[op.id, 0] = self._fired(op, [self._word(operand) for operand in op.operands])
        self.emit.line = loop.line

    def following(self) -> Values:
        values: Values = [FALSE]  # the next iteration is not the first
        for ((id, distance), source), type in zip(self.loop.sources.items(), self.loop.kinds[1::2], strict=True):
            word, is_sure = self._word(source), not distance and id in self.validity.sure
            is_retyped = is_pointer(type) and word.type != type
            values += [self.emit("gep", word, self.emit.shapes.number(0), type=type) if is_retyped else word]
            values += [TRUE if is_sure else self.open(self.validity.of(source))]
        return values

    def results(self) -> Values:
        """Give the values of the first return that fires."""
        results: Values = []
        for ids in reversed(self.loop.graph.returns):
            words = [self.words[id, 0] for id in ids if self.loop.by_id[id].opcode == "return_value"]
            if results and [x.type for x in results] != [x.type for x in words]:
                raise InputError("the returns of this kernel differ in type")
            fires = self.open(self.validity.gates[ids[0]])
            results = [self._chosen(fires, *pair) for pair in zip(words, results or words, strict=True)]
        return results

    def open(self, gates: Gates) -> Operand:
        """Give the condition that all these gates are open."""
        if gates not in self._opened:
            bits = [bit for gate in sorted(gates) if (bit := self._bit(gate)) != TRUE]
            self._opened[gates] = FALSE if FALSE in bits else reduce(partial(self.emit, "and"), bits or [TRUE])
        return self._opened[gates]

    def negation(self, bit: Operand) -> Operand:
        made = self.emit.source(bit, "not")
        return made.operands[0] if made and made.operands[0].type == I1 else self.emit("not", bit)

    def _bit(self, gate: Gate) -> Operand:
        if gate not in self.bits:
            truth = self._truth(self.words[gate.id, 0])
            self.bits[gate] = truth if gate.n else self.negation(truth)
        return self.bits[gate]

    def _truth(self, word: Operand) -> Operand:
        return word if word.type == I1 else self.emit("icmp_ne", word, 0)

    def _word(self, operand: Operand) -> Operand:
        if isinstance(operand, Ref):
            return self.words[operand.id, operand.distance]
        return self.loop.inputs.get(operand, operand)

    def _valid(self, operand: Operand) -> Operand:
        return self.open(self.validity.of(operand))

    def _chosen(self, bit: Operand, a: Operand, b: Operand) -> Operand:
        if bit == TRUE or a == b:
            return a
        return b if bit == FALSE else self.emit("sel", bit, a, b)

    def _fired(self, op: Op, words: Values) -> Operand:
        """Emit an op and give its word, which may be anything while it is not valid."""
        if (own := Gate("own", op.id)) in self.validity.gates[op.id]:
            self.bits[own] = self._own_bit(op, words)
        if op.opcode == "counter":
            level = op.operands[0]
            return self.indices[level.value] if self.indices and isinstance(level, Const) else Const(0, op.type)
        if op.opcode == "extract_predicate":
            return self._valid(op.operands[0])
        if op.opcode in PHIS:
            word = words[-1]  # a phi gives its first valid operand
            for operand, other in reversed(list(zip(op.operands[:-1], words, strict=False))):
                word = self._chosen(self._valid(operand), other, word)
            return word
        if op.opcode in RETURNS or op.opcode in COPIES or (is_pure(op) and not OPCODES[op.opcode].traps):
            return _copied(self.emit, op, words)
        fires, kinds = self.open(self.validity.gates[op.id]), [op.type] if op.type else []
        blank: Values = [Const(0, type) for type in kinds]
        results = self.emit.choose(fires, kinds, lambda: [_copied(self.emit, op, words)][: len(kinds)], blank)
        return results[0] if results else FALSE

    def _own_bit(self, op: Op, words: Values) -> Operand:
        if op.opcode == "grant_predicate":
            return self._truth(words[1])
        bits = [self._valid(operand) for operand in op.operands]
        if op.opcode == "sel":
            return self._chosen(bits[0], self._chosen(self._truth(words[0]), bits[1], bits[2]), FALSE)
        return _either(self.emit, bits)


def _copied(emit: Flow, op: Op, words: Values) -> Operand:
    if op.opcode in COPIES or op.opcode in RETURNS:
        return words[0]
    copy = with_strides(emit, replace(op, id=emit.fresh_id()).reading(words))
    return folded(copy) or emit.add(copy)


def _either(emit: Flow, bits: Sequence[Operand]) -> Operand:
    open = [bit for bit in bits if bit != FALSE]
    return TRUE if TRUE in open else reduce(lambda a, b: emit("or", a, b), open or [FALSE])
