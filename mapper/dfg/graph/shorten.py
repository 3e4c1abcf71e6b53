"""Lower RecMII by moving ops off the critical cycle. Each move keeps values and predicates as they were."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from mapper.ir.cycles import critical_cycle, least_ii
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

_SHORTENING_STEPS = 20  # rewrites of one recurrence; each takes an op off it

_SHORTENING_OPS = 20_000  # in all the graphs that are tried to shorten a recurrence, which takes a second
Move = Callable[[Builder], Operand]

_GRANT = "grant_predicate"


def shorten(graph: Graph, array: Array, target: Target, enough: int) -> Graph:
    """Shorten the recurrences. Moves cost ops, so they are kept only as far as they lower RecMII towards `enough`."""
    best, best_ii = graph, _measure(graph, array, target)[0]
    allowance = _SHORTENING_OPS // len(graph.ops)
    for _ in range(_SHORTENING_STEPS):
        measure = _measure(graph, array, target)
        if measure[0] < best_ii:
            best, best_ii = graph, measure[0]
        if measure[0] <= enough:
            break
        options = [(_measure(each, array, target), each) for each in islice(_options(graph, array, target), allowance)]
        allowance -= len(options)
        better, graph = min(options, key=lambda each: (each[0], len(each[1].ops)), default=(measure, graph))
        if better >= measure:
            break
    return best


def _measure(graph: Graph, array: Array, target: Target) -> tuple[int, int]:
    """Give RecMII, and a sum over the cycles of distance 1.

    Each path round such a cycle adds 8 to the power of its latency. So the longest weigh most, and yet progress on any
    of them shows.
    """
    total = 0
    for phi in (op for op in graph.ops if op.opcode == "phi_start"):
        checkpoint()
        weight = {phi.id: 1}
        for op in graph.ops:
            if before := [weight[ref.id] for ref in op.refs if ref.id in weight and not ref.distance]:
                weight[op.id] = sum(before) << 3 * latency(op, array, target)
        total += sum(weight.get(ref.id, 0) for ref in phi.refs if ref.distance)
    return least_ii(critical_cycle(arcs_of(graph, array, target))), total


def _options(graph: Graph, array: Array, target: Target) -> Iterator[Graph]:
    """Give each graph that one move on the critical cycle leads to."""
    cycle = [graph.by_id[arc.source] for arc in critical_cycle(arcs_of(graph, array, target))]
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
