"""With --fast-math, a function without a unit is a polynomial of a stated error."""

import math
from dataclasses import replace

import numpy as np
import pytest

import mapper
from mapper.legalise import polynomials
from tests.support import array, candidates, graph_of, interpret, mapped, opcodes
from tools.polynomials import CLAIMS, emitted, fits, measured

NAMES = list(polynomials.POLYNOMIALS)
INF, NAN = math.inf, math.nan
SPECIAL = {
    "exp": {
        0.0: 1,
        INF: INF,
        -INF: 0,
        -87.01: 0,
        -200: 0,
        -3e38: 0,
        88.73: INF,
        89.1: INF,
        200: INF,
        3e38: INF,
    },
    "log": {1: 0, 0.0: -INF, 1e-40: -INF, -1e-40: -INF, -1: NAN, -INF: NAN, INF: INF},
    "tanh": {0.0: 0.0, 10: 1, -10: -1, 3e38: 1, INF: 1, -INF: -1},
    "sin": {0.0: 0.0, 2**22: NAN, -3e38: NAN, INF: NAN},
    "cos": {0.0: 1, 2**22: NAN, -INF: NAN},
}


def each_element(expression):
    return f"#include <math.h>\nvoid kernel(int n, float *a) {{ for (int i = 0; i < n; i++) a[i] = {expression}; }}"


def floats(*numbers):
    return np.array(numbers, np.float32)


def test_the_coefficients_are_those_that_the_tool_derives():
    for name, coefficients in fits().items():
        assert getattr(polynomials, name) == pytest.approx(coefficients, rel=1e-6)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: f"{claim.opcode} to {claim.farthest:g}")
def test_the_error_is_within_its_claim(claim):
    error, largest = measured(claim, step=1009)
    assert claim.error / 10 < error <= claim.error
    assert largest <= 1 or claim.opcode in ("exp", "log")


@pytest.mark.parametrize("name", NAMES)
def test_special_arguments_give_what_the_manual_says(name):
    nans = np.array([0x7FC00000, 0xFFC00000, 0x7F8001FF, 0xFFFFFFFF], np.uint32).view(np.float32)
    ordinary = floats(1e-20, 0.3, 2, 9, 5000)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(emitted(name)(floats(*SPECIAL[name])), floats(*SPECIAL[name].values()))
        assert np.isnan(emitted(name)(nans)).all()
    if name in ("tanh", "sin", "cos"):
        assert (emitted(name)(-ordinary) == emitted(name)(ordinary) * (1 if name == "cos" else -1)).all()
        assert np.signbit(emitted(name)(floats(-0.0))) == (name != "cos")


@pytest.mark.parametrize("target", ["neura", "zeonica"])
@pytest.mark.parametrize("name", NAMES)
def test_a_graph_computes_the_very_bits_that_were_measured(name, target):
    arguments = floats(*np.random.default_rng(0).normal(0, 9, 20), *SPECIAL[name], NAN)
    graph = graph_of(each_element(f"{name}f(a[i])"), target=target, fast_math=True, unroll=2)
    _, words = interpret(graph, [len(arguments), 1], [0, *arguments.view(np.int32).tolist()], target)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(np.array(words[1:], np.int32).view(np.float32), emitted(name)(arguments))


def test_a_unit_is_used_where_there_is_one_and_nothing_changes_without_the_option():
    text = each_element("expf(a[i]) + logf(a[i])")
    (graph,) = [each.graph for each in candidates(text, arch=array(without=["log"]), fast_math=True, opt_level=0)]
    assert "exp" in opcodes(graph) and "log" not in opcodes(graph)
    exact = mapped(text)
    assert exact.status == "infeasible" and "With --fast-math, it becomes a polynomial" in exact.summary()
    with pytest.raises(mapper.InputError, match="Zeonica has no exp"):
        mapped(text, target="zeonica")


def test_a_run_accepts_the_error_and_still_catches_a_wrong_program():
    result = mapped(each_element("exp(a[i])"), target="zeonica", fast_math=True, unroll=1)
    assert "expf is a polynomial. It is off by at most 3e-7" in result.summary()
    arguments = [6, [-100, -3.3, 0.1, 0.7, 1.9, 2.5]]
    run = result.run(*arguments)
    assert run.matches and "has made a polynomial of exp" in run.notes[0]
    other = mapped(each_element("expf(a[i] + 0.001f)"), opt_level=0)
    assert not replace(result, source=other.source, original=other.original).run(*arguments).matches


def test_a_sine_near_its_zero_is_compared_as_a_share_of_one():
    result = mapped("#include <math.h>\nfloat kernel(float x) { return cosf(x); }", fast_math=True)
    assert result.run(math.pi / 2).matches
    huge = result.run(1e10)
    assert not huge.matches and "outside its range" in huge.notes[-1]
