"""Lower RecMII by moving ops off the critical cycle. Each move keeps values and predicates as they were."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from mapper.ir.cycles import Arc, critical_cycle, least_ii
from mapper.ir.graph import Graph
from mapper.ir.opcodes import carriers, is_pure
from mapper.ir.ops import Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I1
from mapper.loops.cleanup.algebra import IDENTITIES
from mapper.machine.array import Array
from mapper.machine.cost import arcs_of, latency
from mapper.machine.target import Target
from mapper.support.deadline import checkpoint

_SHORTENING_STEPS = 19  # rewrites of one recurrence; each takes an op off it

_SHORTENING_OPS = 20_000  # in all the graphs that are tried to shorten a recurrence, which takes a second
Move = Callable[[Builder], Operand]

_GRANT = "grant_predicate"


class _Measured(NamedTuple):
    graph: Graph
    cycle: list[Arc]  # its critical one
    weight: int  # see `_cycle_weight`

    @property
    def ii(self) -> int:
        return least_ii(self.cycle)

    @property
    def measure(self) -> tuple[int, int]:
        """The less this is, the better."""
        return self.ii, self.weight


def shorten(graph: Graph, array: Array, target: Target, enough: int) -> Graph:
    """Shorten the recurrences. Moves cost ops, so they are kept only as far as they lower RecMII towards `enough`."""
    cycle = critical_cycle(arcs_of(graph, array, target))
    if least_ii(cycle) <= enough:
        return graph
    best = current = _Measured(graph, cycle, _cycle_weight(graph, array, target))
    allowance = _SHORTENING_OPS // len(graph.ops)
    for _ in range(_SHORTENING_STEPS):
        options = [_measured(each, array, target) for each in islice(_options(current, target), allowance)]
        allowance -= len(options)
        better = min(options, key=lambda each: (each.measure, len(each.graph.ops)), default=current)
        if better.measure >= current.measure:
            break
        current = better
        if current.ii < best.ii:
            best = current
        if current.ii <= enough:
            break
    return best.graph


def _measured(graph: Graph, array: Array, target: Target) -> _Measured:
    return _Measured(graph, critical_cycle(arcs_of(graph, array, target)), _cycle_weight(graph, array, target))


def _cycle_weight(graph: Graph, array: Array, target: Target) -> int:
    """Give a sum over the cycles of distance 1.

    Each path round such a cycle adds 8 to the power of its latency. So the longest weigh most, and yet progress on any
    of them shows.
    """
    checkpoint()
    phis = [op for op in graph.ops if op.opcode == "phi_start"]
    bit = {phi.id: 1 << index for index, phi in enumerate(phis)}
    feeds: dict[int, int] = defaultdict(int)  # for each op, the set of the phis whose back edges it leads to
    for phi in phis:
        for ref in phi.refs:
            if ref.distance:
                feeds[ref.id] |= bit[phi.id]
    for op in reversed(graph.ops):
        if fed := feeds.get(op.id):
            for ref in op.refs:
                if not ref.distance:
                    feeds[ref.id] |= fed
    weights: dict[int, dict[int, int]] = {}  # for each op, that of the paths from each phi which it feeds
    for op in graph.ops:
        if fed := feeds.get(op.id):
            own = {op.id: 1} if op.id in bit else {}
            for ref in op.refs:
                for start, weight in () if ref.distance else weights[ref.id].items():
                    if fed & bit[start]:
                        own[start] = own.get(start, 0) + (weight << 3 * latency(op, array, target))
            weights[op.id] = own
    return sum(weights[ref.id].get(phi.id, 0) for phi in phis for ref in phi.refs if ref.distance)


def _options(measured: _Measured, target: Target) -> Iterator[Graph]:
    """Give each graph that one move on the critical cycle leads to."""
    graph = measured.graph
    cycle = [graph.by_id[arc.source] for arc in measured.cycle]
    for source, first, second in zip(cycle, cycle[1:], cycle[2:], strict=False):
        if source.ref in first.operands and first.ref in second.operands:
            for move in _moves(graph, source.ref, first, second, target):
                yield _applied(graph, second, move)


def _applied(graph: Graph, replaced: Op, move: Move) -> Graph:
    return graph.rewritten(lambda op, emit: move(emit) if op.id == replaced.id else None).without_dead_ops()


def _moves(graph: Graph, late: Operand, first: Op, second: Op, target: Target) -> Iterator[Move]:
    """Give the ways to compute `second`, which reads `first`, with one op less after the value `late`."""
    position = second.operands.index(first.ref)
    is_condition = (second.opcode, position) == (_GRANT, 1)
    if target.word and is_condition and first.opcode == "not":
        test = graph.by_id[first.refs[0].id]
        if test.opcode == "icmp_eq":  # a grant asks only whether a word is zero
            yield lambda emit: emit(_GRANT, second.operands[0], emit("xor", *test.operands))
    if len(first.operands) != 2:
        return
    early = first.operands[1] if first.operands[0] == late else first.operands[0]
    other = second.operands[position - 1]
    # (late + early) + other  ->  late + (early + other)
    if first.opcode == second.opcode in IDENTITIES:
        yield lambda emit: emit(first.opcode, late, emit(first.opcode, early, other))
    # other if (late and early)  ->  (other if early) if late
    if is_condition and (first.opcode == _GRANT or (first.opcode, first.type) == ("and", I1)):
        yield lambda emit: emit(_GRANT, emit(_GRANT, other, early), late)
    # (late if early) if other  ->  late if (early if other)
    if first.opcode == second.opcode == _GRANT and not is_condition and first.operands[0] == late:
        yield lambda emit: emit(_GRANT, late, emit(_GRANT, early, other))
    # f(early if late)  ->  f(early) if late
    passes_on = position in carriers(second) and (is_pure(second) or (second.opcode, position) == (_GRANT, 0))
    if first.opcode == _GRANT and first.operands[1] == late and passes_on:
        ungated = second.reading(early if n == position else operand for n, operand in enumerate(second.operands))
        yield lambda emit: emit(_GRANT, emit.add(replace(ungated, id=emit.fresh_id())), late)
    # f(late if early, other)  ->  f(late, other if early)
    carries_both = len(second.operands) == 2 and is_pure(second) and len(carriers(second)) == 2
    if first.opcode == _GRANT and first.operands[0] == late and carries_both and other != first.ref:
        yield lambda emit: _with_operands(emit, second, position, late, emit(_GRANT, other, early))
    # c ? late + early : late  ->  late + (c ? early : 0)
    if second.opcode == "sel" and position and first.opcode in IDENTITIES and second.operands[3 - position] == late:
        neutral = const(IDENTITIES[first.opcode], first.type)
        amounts = (early, neutral) if position == 1 else (neutral, early)
        yield lambda emit: emit(first.opcode, late, emit("sel", second.operands[0], *amounts))


def _with_operands(emit: Builder, op: Op, position: int, operand: Operand, other: Operand) -> Operand:
    """Emit a copy of an op of two operands, with `operand` at this position and `other` at the other."""
    operands = (operand, other) if position == 0 else (other, operand)
    return emit.add(replace(op.reading(operands), id=emit.fresh_id()))
