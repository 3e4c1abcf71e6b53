"""What a run of a graph really touches, against the order that the graph promises.

The interpreter runs pass after pass, so it gives the right answer even if an ordering is missing.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import networkx

from mapper.ir.opcodes import OPCODES, RETURNS, address_terms, is_access
from mapper.ir.ops import Const, Op, Ref
from mapper.ir.types import I32
from mapper.sim.interpret import run_graph

_LOG = 2**24  # the first word of the log, past all others
_UNTOUCHED = 2**32 - 1


def traced(graph, args, memory, limit, fire):
    """The passes of a run, and (pass, op, word) for each access that fires. The graph logs them itself, for speed."""
    accesses = [op for op in graph.ops if is_access(op) and op.opcode != "memset"]
    counted = memory | {_LOG: 0}
    run_graph(_logging(graph, []), args, counted, limit, fire)
    passes, width = counted[_LOG], len(accesses)
    places = range(_LOG + 1, _LOG + 1 + passes * width)
    logged = memory | {_LOG: 0} | dict.fromkeys(places, _UNTOUCHED)
    run_graph(_logging(graph, accesses), args, logged, limit, fire)
    words = (logged[place] for place in places)
    return passes, [(n // width, accesses[n % width], word) for n, word in enumerate(words) if word != _UNTOUCHED]


def unordered(graph, passes, trace):
    """Pairs of accesses that edges and orders let overtake each other. Those that follow from others are left out."""
    arcs = [(ref.id, op.id, ref.distance) for op in graph.ops for ref in op.refs]
    arcs += [(order.before, order.after, order.distance) for order in graph.orders]
    network = networkx.DiGraph()
    network.add_nodes_from(graph.by_id)
    network.add_weighted_edges_from(sorted(arcs, key=lambda arc: -arc[2]))  # the shortest of parallel arcs stays
    after = cache(lambda id: networkx.single_source_dijkstra_path_length(network, id))
    for (early, first), (late, second) in _rivals(graph, passes, trace):
        if after(first.id).get(second.id, passes) > late - early:
            yield f"{second} in pass {late} may overtake {first} in pass {early}"


def _rivals(graph, passes, trace):
    stored, loaded = {}, defaultdict(list)
    for number, op, word in trace:
        if word in stored:
            yield stored[word], (number, op)
        if OPCODES[op.opcode].writes:
            yield from ((load, (number, op)) for load in loaded.pop(word, ()))
            stored[word] = number, op
        else:
            loaded[word].append((number, op))
    for op in (op for op in graph.ops if op.opcode in RETURNS):
        yield from ((store, (passes - 1, op)) for store in stored.values())


def _logging(graph, accesses):
    ops = list(graph.ops)

    def emit(opcode, *operands, type=I32, strides=()):
        operands = tuple(Const(x, I32) if isinstance(x, int) else x for x in operands)
        ops.append(Op(len(ops), opcode, operands, type, strides=strides))
        return ops[-1].ref

    start = emit("grant_once", 0)
    number = emit("phi_start", start, Ref(len(ops) + 1, I32, 1))
    emit("store", emit("add", number, 1), _LOG, type="")
    row = emit("mul", number, len(accesses))
    for column, op in enumerate(accesses):
        terms = [operand for operand, _ in address_terms(op)]
        word = emit("gep", *terms, strides=op.strides) if terms[1:] else terms[0]
        if OPCODES[op.opcode].writes:  # it fires only if its value is true as well
            word = emit("add", emit("mul", op.operands[0]._replace(type=I32), 0), word)
        emit("store", word, emit("add", row, _LOG + 1 + column), type="")
    return replace(graph, ops=tuple(ops))
