"""Memory order, forwarding and promotion where addresses wrap, and how their work grows."""

import random
from itertools import product

import networkx as nx
import pytest

from mapper.analysis.overlap import meeting
from mapper.analysis.polynomial import MODULUS, Polynomial
from mapper.dfg.graph.ordering import missing_orders
from mapper.dfg.if_conversion.steps import if_converted
from mapper.dfg.prepare import prepared_function
from mapper.ir.graph import Graph
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Arg, Op, Ref, Signature, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I8, I32, POINTER
from mapper.loops.cleanup.algebra import simplified
from mapper.support.deadline import OutOfTime, until
from mapper.targets import TARGETS
from tests.support import code_of, everywhere, graph_of

THIRD = 0xAAAAAAAB  # times 3 is 1


def test_an_odd_factor_reaches_every_word():
    text = f"int kernel(unsigned n, int *a) {{ a[1] = 7; a[n * {THIRD}u] = 5; return a[1]; }}"
    assert [everywhere(text, [n, 0], [0, 0])[0] for n in (3, 0)] == [5, 7]


def test_a_store_that_a_wrapped_index_reads_is_not_dead():
    text = f"int kernel(unsigned n, int *a) {{ a[1] = 7; int x = a[n * {THIRD}u]; a[1] = 8; return x; }}"
    assert everywhere(text, [3, 0], [0, 0]) == (7, [0, 8])


def test_a_word_that_a_wrapped_index_reaches_stays_in_memory():
    text = f"void kernel(unsigned n, int *a) {{ for (int i = 0; i < 9; i++) {{ a[1] += 1; a[n * {THIRD}u] *= 2; }} }}"
    assert everywhere(text, [3, 0], [0, 0])[1] == [0, 1022]


def test_narrow_offsets_do_not_wrap_when_they_are_joined():
    emit = Builder()
    inner = emit("gep", Arg(0, POINTER), const(100, I8))
    outer = Op(9, "gep", (inner, const(100, I8)), POINTER)
    assert simplified(outer, emit) == outer


def test_sums_meet_exactly_when_they_can_be_equal():
    """Everything is a multiple of 2**29, so that all values of the unknowns can be tried."""
    draw, unit, x, y = random.Random(0), MODULUS // 8, (0,), (1,)
    factors = (0, 0, 1, 2, 3, 4, 6)
    sums = [
        Polynomial({(): draw.randrange(8), x: draw.choice(factors), y: draw.choice(factors)}) * unit for _ in range(40)
    ]
    values = [
        [(s.constant + s.terms.get(x, 0) * i + s.terms.get(y, 0) * j) % MODULUS for i in range(8) for j in range(8)]
        for s in sums
    ]
    for (n, meets), m in product(enumerate(meeting(sums)), range(len(sums))):
        assert bool(meets >> m & 1) == any(a == b for a, b in zip(values[n], values[m], strict=True))


def counted(accesses):
    """A graph with an access of `a[factor * pass + offset]` for each (is_store, factor, offset)."""
    emit, following = Builder(1), Ref(0, I32)
    counter = emit("phi_start", emit("grant_once", const(0, I32)), Ref(0, I32, 1))
    emit.add(Op(following.id, "add", (counter, const(1, I32)), I32))
    for is_store, factor, offset in accesses:
        address = emit("gep", Arg(0, POINTER), emit("add", emit("mul", counter, factor), offset))
        emit("store", counter, address) if is_store else emit("load", address, type=I32)
    return Graph(Signature("g", (POINTER,)), tuple(emit.made))


@pytest.mark.parametrize("seed", range(60))
def test_accesses_that_meet_in_a_run_are_ordered(seed):
    draw, passes = random.Random(seed), 14
    factors = draw.sample([0, 1, -1, 2, 3, THIRD, 2**31, 3 << 30, 6], draw.choice((1, 1, 2)))
    accesses = [
        (draw.random() < 0.5, factor, factor * draw.randrange(12) + draw.choice((0, 0, 1)))
        for factor in draw.choices(factors, k=7)
    ]
    graph = counted(accesses)
    ids = [op.id for op in graph.ops if is_access(op)]
    edges = [(o.before, o.after, o.distance) for o in missing_orders(graph)] + [(id, id, 1) for id in ids]
    waits = nx.transitive_closure_dag(nx.DiGraph(((p, a), (p + d, b)) for a, b, d in edges for p in range(passes)))
    run = [
        ((p, id), is_store, (factor * p + offset) % MODULUS)
        for p in range(passes)
        for id, (is_store, factor, offset) in zip(ids, accesses, strict=True)
    ]
    for (first, stores, word), (second, also_stores, other) in product(run, run):
        if first < second and word == other and (stores or also_stores):
            assert waits.has_edge(first, second)


@pytest.mark.parametrize(("step", "offset", "distances"), [(THIRD, 1, [3]), (3, 1, []), (2**31, 0, [0, 2]), (2, 1, [])])
def test_a_distance_is_found_modulo_the_word_size(step, offset, distances):
    orders = missing_orders(counted([(True, step, offset), (False, step, 0)]))
    assert [order.distance for order in orders] == distances


def long_loop(statements):
    body = "".join(f"a[i + {k}] = a[i + {k} + 1] * 3 + b[i];" for k in range(statements))
    return f"void kernel(int n, int *a, int *b) {{ for (int i = 0; i < n; i++) {{ {body} }} }}"


def test_a_long_loop_has_a_few_orderings_per_statement():
    assert len(graph_of(long_loop(60), opt_level=0).orders) <= 4 * 60


def test_lowering_and_ordering_stop_at_the_deadline():
    code, graph = prepared_function(code_of(long_loop(2)), TARGETS["neura"]), counted([(True, 1, 0)])
    with until(0), pytest.raises(OutOfTime):
        if_converted(code, TARGETS["neura"])
    with until(0), pytest.raises(OutOfTime):
        missing_orders(graph)
