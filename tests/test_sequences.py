"""Float division and square root without their units, against numpy's."""

import numpy as np
import pytest

from mapper.ir.ops import Arg, Const
from mapper.ir.types import F32, from_float
from mapper.targets import TARGETS
from tests.support import array, checked_run, everywhere, graph_of, long, mapped, opcodes

FRACTIONS = [0, 1, 2, 3, 0x3FFFFF, 0x400000, 0x400001, 0x555555, 0x7FFFFE, 0x7FFFFF]
EXPONENTS = [0, 1, 2, 3, 4, 23, 24, 25, 103, 126, 127, 128, 129, 150, 151, 152, 251, 252, 253, 254, 255]
EDGES = np.array([s << 31 | e << 23 | f for s in (0, 1) for e in EXPONENTS for f in FRACTIONS], np.uint32)
DIVISORS = [
    3,
    -5,
    6,
    7,
    10,
    255,
    1000,
    0.1,
    -0.7,
    0.999999,
    1.0000001,
    1.9999999,
    1e-30,
    3e37,
    1e38,
    1e-40,
    0,
    -8,
    2**24 - 2,
]


def floats(words):
    return words.view(np.float32)


def signed(words):
    return words.view(np.int32).astype(np.int64)


def quotient(a, b):
    assert b.all()
    return np.sign(signed(a)) * np.sign(signed(b)) * (abs(signed(a)) // abs(signed(b)))


# Zeonica's ops on many words at once.
OPS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or}
OPS |= {"xor": np.bitwise_xor, "shl": np.left_shift, "lshr": np.right_shift, "icmp_eq": np.equal, "icmp_ult": np.less}
OPS |= {"div": quotient, "icmp_sge": lambda a, b: signed(a) >= signed(b), "mul_add": lambda a, b, c: a * b + c}
OPS |= {"fmul": lambda a, b: (floats(a) * floats(b)).view(np.uint32), "sel": lambda c, a, b: np.choose(c, [b, a])}
OPS |= {"fadd": lambda a, b: (floats(a) + floats(b)).view(np.uint32)}
OPS |= dict.fromkeys(("constant", "grant_once", "return_value"), lambda a: a)


def sequence(expression, level=0):
    text = f"define float @f(float %a, float %b) {{\n %r = {expression}\n ret float %r\n}}\ndeclare float @sqrtf(float)"
    return graph_of(text, "ll", target="zeonica", opt_level=level)


def evaluated(graph, *arguments):
    assert all(map(TARGETS["zeonica"].executes, graph.ops))
    values = {}
    for op in graph.ops:
        inputs = [
            np.array([x.value], np.uint32)
            if isinstance(x, Const)
            else arguments[x.index]
            if isinstance(x, Arg)
            else values[x.id]
            for x in op.operands
        ]
        values[op.id] = OPS[op.opcode](*inputs).astype(np.uint32, copy=False)
    return values[op.id]


def differing(got, want, *arguments):
    return [[hex(each[n]) for each in (*arguments, got)] for n in np.flatnonzero(got != want.view(np.uint32))[:3]]


def drawn(seed, count):
    """Random bits. Half of them end in zeros, as ties need; a third are tiny."""
    generator = np.random.default_rng(seed)
    words, cut = generator.integers(0, 2**32, count, np.uint32), generator.integers(-23, 24, count).clip(0)
    words[::3] &= 0x81FFFFFF
    return (words >> cut << cut).astype(np.uint32)


@pytest.fixture(autouse=True)
def quietly():
    with np.errstate(all="ignore"):
        yield


def test_division_is_exact():
    graph, moderate = sequence("fdiv float %a, %b"), drawn(3, 300_000) & 0x87FFFFFF | 0x40000000
    for a, b in (
        [grid.ravel() for grid in np.meshgrid(EDGES, EDGES)],
        (drawn(1, 300_000), drawn(2, 300_000)[::-1]),
        (drawn(4, 300_000), moderate),
    ):
        is_defined = ~(np.isnan(floats(a)) & np.isnan(floats(b)))  # which of two NaNs is kept is not
        a, b = a[is_defined], b[is_defined]
        assert not differing(evaluated(graph, a, b), floats(a) / floats(b), a, b)


def test_division_is_exact_at_ties_and_next_to_powers_of_two():
    """Each dividend is made from its quotient, since random bits seldom give these."""
    graph, generator = sequence("fdiv float %a, %b"), np.random.default_rng(7)
    b = drawn(8, 200_000) & 0x7FFFFFFF
    ties = (generator.integers(0, 2**23, len(b)) >> generator.integers(0, 24, len(b)) | 1) * 2.0**-150
    powers = 2.0 ** generator.choice([-150, -149, -127, -126, -125, 0, 1, 127, 128], len(b))
    for quotients in (ties, powers):
        nearest = (quotients * floats(b).astype(np.float64)).astype(np.float32).view(np.uint32)
        for a in (nearest - 1, nearest, nearest + 1):
            is_defined = ~(np.isnan(floats(a)) & np.isnan(floats(b)))
            x, y = a[is_defined], b[is_defined]
            assert not differing(evaluated(graph, x, y), floats(x) / floats(y), x, y)


def test_divisions_by_one_divisor_share_its_ops():
    def size(count):
        body = "".join(f"a[{index}] /= b;" for index in range(count))
        names = opcodes(graph_of(f"void kernel(float *a, float b) {{ {body} }}", target="zeonica"))
        return sum(not name.startswith(("grant", "gep", "load", "store", "constant")) for name in names)

    assert size(3) - size(2) <= 25


@pytest.mark.parametrize("divisor", DIVISORS)
def test_division_by_a_constant_is_exact(divisor):
    number = np.float32(divisor)
    graph = sequence(f"fdiv float %a, 0x{np.float64(number).view(np.uint64):016X}")
    around = np.arange(-300, 300) + min(from_float(abs(float(number)) * 2.0**128, F32), 0x7F800000)
    a = np.concatenate([EDGES, drawn(5, 60_000), np.arange(3000), around]).astype(np.uint32)
    assert not differing(evaluated(graph, a), floats(a) / number, a)


def test_the_square_root_is_exact_for_every_significand():
    graph = sequence("call float @sqrtf(float %a)")
    from_one_to_four = np.split(np.arange(0x3F800000, 0x40800000, dtype=np.uint32), 512)
    for a in (EDGES, drawn(6, 200_000), *from_one_to_four):
        assert not differing(evaluated(graph, a), np.sqrt(floats(a)), a)


@pytest.mark.parametrize(
    ("expression", "most"),
    [
        ("fdiv float %a, %b", 53),
        ("fdiv float %a, 3.0", 19),
        ("fdiv float %a, 4.0", 1),
        ("call float @sqrtf(float %a)", 33),
    ],
)
def test_the_sequences_stay_short(expression, most):
    own = [
        name for name in opcodes(sequence(expression, 1)) if not name.startswith(("grant", "phi", "return", "constant"))
    ]
    assert len(own) <= most


@pytest.mark.parametrize("body", ["a[i] / a[i + 1]", "sqrtf(a[i])", *long("a[i] / 10", "sqrt(a[i])")])
def test_a_missing_unit_is_stood_in_for_in_a_loop(body):
    text = (
        f"#include <math.h>\nvoid kernel(int n, float *a) {{ for (int i = 0; i < n; i++) if (i != 1) a[i] = {body}; }}"
    )
    a, arch = np.array([7, 3, 1e-40, 0.3, 5], np.float32), array(without=["fdiv", "sqrt"])
    want = a.copy()
    want[[0, 2, 3]] = (np.sqrt(a) if "sqrt" in body else a / (10 if "10" in body else np.roll(a, -1)))[[0, 2, 3]]
    assert everywhere(text, [4, 0], a.view(np.int32).tolist(), arch=arch)[1] == want.view(np.int32).tolist()
    assert not {"fdiv", "sqrt"} & set(opcodes(graph_of(text, arch=arch)))
    assert {"fdiv", "sqrt"} & set(opcodes(graph_of(text, arch=array())))


def test_a_division_survives_zeonicas_dead_passes():
    text = "void kernel(int n, float *a, float *b) { for (int i = 0; i < n; i++) a[i] /= b[i]; }"
    run = checked_run(mapped(text, target="zeonica", unroll=1, ii=12), 3, [1.0, 3.0, 2.0], [4.0, -2.0, 0.0])
    assert list(run.arrays[1]) == [0.25, -1.5, np.inf]
