"""The rewrites that save ops. Each must fire, and leave every value and predicate as it was."""

import random
from itertools import product

import pytest

from mapper.dfg.graph.finish import TargetContext, expanded, legal
from mapper.dfg.graph.fuse import fuse
from mapper.ir.graph import Graph
from mapper.ir.meaning import fire
from mapper.ir.ops import FALSE, Arg, Const, Ref, Signature
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, I32, POINTER, from_float
from mapper.loops.cleanup.algebra import simplified
from mapper.targets import TARGETS
from tests.support import array, built, opcodes

INTEGERS = [0, 1, 2, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFF80, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 128, 2**32 - 1]
FLOATS = [from_float(x, F32) for x in (0.0, -0.0, 1.0, -1.0, 0.1, 3.0, 1e-40, -1e-30, 3e38, float("inf"))]


def graph_from(build, type):
    """Each of three inputs is an argument, granted by a further one. Each result is stored."""
    emit = Builder()
    inputs = [emit("grant_predicate", emit("constant", Arg(n, type)), Arg(3 + n, I32)) for n in range(3)]
    results = build(emit, *inputs)
    for place, result in enumerate(results if isinstance(results, list) else [results]):
        emit("store", result, Const(place, POINTER))
    return Graph(Signature("k", (type,) * 3 + (I32,) * 3), tuple(emit.made))


def stored(graph, arguments, firing):
    values, memory = {}, dict.fromkeys(range(8))

    def read(x):
        return values[x.id] if isinstance(x, Ref) else (arguments[x.index] if isinstance(x, Arg) else x.value, True)

    for op in graph.ops:
        values[op.id] = firing(op, [read(x) for x in op.operands], True, memory)
    return memory


def assert_same(before, after, type, firing, flags):
    generator, edges = random.Random(21), FLOATS if type == F32 else INTEGERS
    for _ in range(150):
        words = [generator.choice(edges) if generator.random() < 0.7 else generator.getrandbits(30) for _ in range(3)]
        arguments = [*words, *generator.choice(flags)]
        assert stored(after, arguments, firing) == stored(before, arguments, fire), arguments


def size(graph):
    """The ops between the inputs and the stores."""
    inputs = sum(op.opcode == "grant_predicate" and isinstance(op.operands[1], Arg) for op in graph.ops)
    return len(graph.ops) - 2 * inputs - opcodes(graph).count("store")


def signed(e, x, width=8):
    return e("add", e("xor", e("and", x, 2**width - 1), 2 ** (width - 1)), -(2 ** (width - 1)))


def either(e, x, y):
    """`not` of a phi of a negated comparison and a constant, as after a loop that may be skipped."""
    runs = e("icmp_ult", x, 200)
    goes_on = e("not", e("icmp_sge", e("grant_predicate", y, runs), 5))
    return e("not", e("phi", goes_on, e("grant_predicate", FALSE, e("icmp_ult", 199, x))))


def chain_of_pointers(e, x, y, z):
    first, condition = e("gep", Const(9, POINTER), x), e("icmp_ult", z, 200)
    second = e("gep", first, y, type=POINTER)
    gated = e("gep", Const(9, POINTER), e("grant_predicate", x, condition))
    return [gated, *(e("grant_predicate", p, condition) for p in (second, e("gep", second, y, type=POINTER)))]


def alike(e, x, y, z):
    """Three values that are true together, as the operands of a multiply-add mostly are."""
    return [e("xor", x, 0x55), e("lshr", x, 3), e("xor", x, -77)]


def cleared(e, *inputs):
    x, y, z = alike(e, *inputs)
    runs = e("icmp_ult", z, 2**31)
    return [e("add", x, e("sel", runs, e("mul", other, y), 0)) for other in (x, z)]


def funnel(e, *inputs):
    x, y, z = alike(e, *inputs)
    amount = e("and", z, 63)
    return [e("add", e("shl", a, amount), b) for a, b in ((x, y), (y, x), (z, y))]


def subtracted(e, *inputs):
    x, y, z = alike(e, *inputs)
    return e("sub", e("sub", e("sub", x, e("mul", x, x)), e("mul", y, y)), e("mul", z, z))


# The ops that are left of each on Zeonica.
ON_ZEONICA = {
    "a signed shift": (lambda e, x, y, z: [e("ashr", x, n) for n in (1, 7, 30, 31)], 8),
    "a shift of zeros": (lambda e, x, y, z: e("ashr", e("shl", x, 24), 24), 2),
    "signed bytes": (lambda e, x, y, z: [signed(e, e("lshr", x, 8 * n) if n else x) for n in range(4)], 10),
    "signed shorts": (lambda e, x, y, z: [signed(e, x, 16), signed(e, e("lshr", x, 16), 16)], 4),
    "two offsets": (lambda e, x, y, z: e("sub", e("xor", e("add", x, 64), 2**31), 7), 1),
    "a grant on a difference": (lambda e, x, y, z: e("grant_predicate", z, e("icmp_ne", x, y)), 2),
    "a grant on a word": (lambda e, x, y, z: e("grant_predicate", z, e("icmp_ult", 0, x)), 1),
    "a negated phi": (lambda e, x, y, z: either(e, x, y), 6),
    "gated pointers": (chain_of_pointers, 5),
    "a constant or zero": (lambda e, x, y, z: e("sel", e("icmp_ult", x, y), 5, 0), 2),
    "cleared products": (cleared, 7),
    "shifts by one amount": (funnel, 8),
    "packed bytes": (lambda e, x, y, z: e("or", e("shl", x, 8), e("and", x, 255)), 2),
    "bits that overlap": (lambda e, x, y, z: e("or", e("shl", x, 8), e("and", x, 511)), 3),
    "a constant factor": (lambda e, x, y, z: e("sub", x, e("mul", x, 83)), 1),
    "an addend that is gated more": (lambda e, x, y, z: e("sub", y, e("mul", x, 83)), 2),
    "subtracted products": (subtracted, 7),
}


@pytest.mark.parametrize("name", ON_ZEONICA)
def test_zeonicas_graphs_are_short_and_exact(name):
    (build, most), target, tiles = ON_ZEONICA[name], TARGETS["zeonica"], built(array())
    before, context = graph_from(build, I32), TargetContext(target, tiles)
    after = legal(fuse(expanded(before, context), target, tiles), context)
    assert all(map(target.executes, after.ops))
    assert size(after) <= most
    assert_same(before, after, I32, target.fire, [(1, 1, 1)] * 8 + list(product((0, 1), repeat=3)))


def test_an_array_that_does_not_divide_still_shifts():
    before = graph_from(lambda e, x, y, z: [e("ashr", x, 7), signed(e, y)], I32)
    after = expanded(before, TargetContext(TARGETS["zeonica"], built(array(without=["div"]))))
    assert "div" not in opcodes(after)
    assert_same(before, after, I32, TARGETS["zeonica"].fire, [(1, 1, 1)])


def scaled(e, x, y, z):
    return [e("fsub", a, e("fmul", b, Const(from_float(0.3, F32), F32))) for a, b in ((x, y), (y, z), (z, x))]


@pytest.mark.parametrize(
    "build", [scaled, lambda e, x, y, z: [e("fsub", a, e("fmul", x, b)) for a, b in ((y, z), (z, y), (x, x))]]
)
def test_subtracted_floats_share_a_negated_factor(build):
    before, target, tiles = graph_from(build, F32), TARGETS["neura"], built(array())
    after = legal(fuse(before, target, tiles), TargetContext(target, tiles))
    assert opcodes(after).count("fmul_fadd") == 3
    assert_same(before, after, F32, fire, list(product((0, 1, 1), repeat=3)))


ALGEBRA = {
    "a truncated extension": (lambda e, x, y, z: e("and", signed(e, x), 127), 1),
    "an extension that shows": (lambda e, x, y, z: e("and", signed(e, x), 511), 4),
    "a truncated sum": (lambda e, x, y, z: e("and", e("add", signed(e, x), signed(e, y, 16)), 255), 2),
    "a masked shift": (lambda e, x, y, z: e("and", e("ashr", x, 24), 255), 1),
    "a sign that shows": (lambda e, x, y, z: e("and", e("ashr", x, 25), 255), 2),
    "a value that fits": (lambda e, x, y, z: signed(e, e("and", x, 100)), 1),
    "a value that does not fit": (lambda e, x, y, z: signed(e, e("and", x, 200)), 3),
    "equal bytes": (lambda e, x, y, z: e("icmp_eq", signed(e, x), signed(e, y)), 3),
    "a byte and a short": (lambda e, x, y, z: e("icmp_eq", signed(e, x), signed(e, y, 16)), 7),
    "a byte and a constant": (lambda e, x, y, z: e("icmp_ne", signed(e, x), -128), 2),
    "a constant that is no byte": (lambda e, x, y, z: e("icmp_ne", signed(e, x), 128), 4),
}


@pytest.mark.parametrize("name", ALGEBRA)
def test_a_sign_is_dropped_only_where_it_makes_no_difference(name):
    build, most = ALGEBRA[name]
    before = after = graph_from(build, I32)
    for _ in range(3):
        after = after.rewritten(simplified).without_dead_ops()
    assert size(after) <= most
    assert_same(before, after, I32, fire, [(1, 1, 1)])
