"""Calls: the C library's mathematics, overflow built-ins, and the ops that an array declares."""

import itertools
import json
import math

import numpy as np
import pytest

import mapper
from mapper.ir.opcodes import LIBRARY
from mapper.ir.printer import print_graph
from mapper.ir.types import F32, F64, from_float, to_float
from mapper.sim.interpret import run_function
from tests.support import array, built, code_of, dot, graph_of, mapped, opcodes

NUMBERS = [0.0, -0.0, 0.3, -0.3, 0.5, -0.5, 0.49999997, 1.0, 1.5, -2.5, 3.0, 8388607.5, 1e10, 2.0**52 - 0.5, -1e30]
NUMBERS += [1e-40, math.inf, -math.inf, math.nan]
KINDS = [(F32, "float", "f"), (F64, "double", "")]
BARE = {"per_cgra_defaults": {"rows": 2, "columns": 2}}
CALLER = "int mix(int, float);\nvoid kernel(int n, int *a) {\n while (n--) a[n] = mix(a[n], 2.5f) + mix(1, 1); }"


@pytest.mark.parametrize(("type", "spelt", "suffix"), KINDS)
def test_library_functions_agree_with_numpy(type, spelt, suffix):
    peers = {name: getattr(np, name) for name in (*LIBRARY, "fabs", "floor", "ceil", "trunc", "rint", "copysign")}
    peers["round"] = lambda x: np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x)
    calls = [f"{name}{suffix}({'a, b' if name in ('pow', 'copysign') else 'a'})" for name in peers]
    cases = "".join(f"if (n == {n}) return {call};" for n, call in enumerate(calls))
    function = code_of(f"#include <math.h>\n{spelt} kernel(int n, {spelt} a, {spelt} b) {{ {cases} return 0; }}")
    assert set(LIBRARY) <= set(opcodes(function))
    for (n, (name, peer)), a, b in itertools.product(enumerate(peers.items()), NUMBERS, (-3.0, 1.5)):
        words = [from_float(number, type) for number in (a, b)]
        with np.errstate(all="ignore"):
            exact = peer(*[to_float(word, type) for word in words][: 1 + ("b)" in calls[n])])
        got, want = run_function(function, [n, *words], {}, 100), from_float(float(exact), type)
        slack = name in LIBRARY  # numpy has routines of its own
        assert math.isnan(to_float(got, type)) if math.isnan(exact) else abs(got - want) <= slack, (name, a, b)


def test_a_library_function_is_an_op_whether_it_is_called_or_an_intrinsic():
    for name in ("powf", "llvm.pow.f32"):
        text = f"define float @f(float %a) {{\n %r = call float @{name}(float %a, float 2.5)\n ret float %r\n}}\n"
        assert "pow" in opcodes(code_of(f"{text}declare float @{name}(float, float)", "ll"))


def test_library_ops_are_timed_and_read_back():
    text = "#include <math.h>\ndouble kernel(double a) { return pow(exp(a), 1.5) + tanhf(a); }"
    result = mapped(text, BARE | {"op_latency": {"exp": 3}})
    assert (result.array.timing("exp").cycles, "POW" in result.files["instructions.asm"]) == (3, True)
    assert {"pow", "exp", "tanh"} <= set(opcodes(code_of(result.files["mapped.mlir"], "mlir")))
    assert "none has the unit class 'exp'" in mapped(text, array(without=["exp"])).summary()
    with pytest.raises(mapper.InputError, match="source:2: Zeonica has no exp"):
        mapped("#include <math.h>\nfloat kernel(float a) { return expf(a); }", target="zeonica")


def test_a_declared_op_is_lowered_and_read_back():
    arch = array(custom_ops={"mix": {"unit": "mul", "latency": 2}})
    assert (built(arch).unit("call_mix"), built(arch).timing("call_mix").cycles) == ("mul", 2)
    for level in (0, 1):
        printed = print_graph(graph_of(CALLER, arch=arch, opt_level=level))
        assert opcodes(graph_of(printed, "mlir", arch=arch)).count("call_mix") == 2


def test_an_array_declares_an_op_of_its_own(tmp_path):
    tiles = [{"tile_x": 1, "tile_y": 1, "fu_types": ["mixer"]}]
    arch = array(2, 2, custom_ops={"mix": {"unit": "mixer", "latency": 2}}, tile_overrides=tiles)
    result = mapped(CALLER, arch, unroll=1)
    places = [tile for tile, each in result.program.instructions() if each.opcode == "MIX"]
    assert (places, result.array.timing("call_mix").cycles) == ([(1, 1)] * 2, 2)
    assert "call_mix" in opcodes(graph_of(result.files["mapped.mlir"], "mlir", arch=arch))
    result.save(tmp_path / "out")
    loaded = mapper.load(tmp_path / "out")
    assert loaded.program == result.program
    assert json.loads(loaded.files["mapping.json"])["architecture"]["custom_ops"]["mix"]["unit"] == "mixer"
    with pytest.raises(mapper.InputError, match="3: mapper does not know the meaning of 'mix'"):
        loaded.run(1, [1])


def test_a_tile_that_lists_no_classes_has_the_declared_ones():
    own = built(BARE | {"custom_ops": {"mix": {}}, "op_latency": {"mix": 4}})
    assert (own.offers("call_mix"), own.timing("call_mix").cycles) == (True, 4)
    assert "MIX" in mapped(dot("add mix", "0>1"), BARE | {"custom_ops": {"mix": {}}}, "dot").files["instructions.asm"]


@pytest.mark.parametrize(
    ("text", "target", "cause"),
    [
        (CALLER, "neura", "source:3: .* 'mix' .*custom_ops: {mix: "),
        (CALLER, "zeonica", "source:3: .* 'mix' .*Zeonica has only its own ops"),
        ("int put(int);\nvoid kernel(int *a) { put(*a); *a = 0; }", "neura", "source:2: .* 'put' .*result is unused"),
        ("int get(int *);\nint kernel(int *a) { return get(a); }", "neura", "source:2: .* 'get' .*from numbers"),
    ],
    ids=range(4),
)
def test_other_external_calls_are_refused(text, target, cause):
    with pytest.raises(mapper.InputError, match=cause):
        mapped(text, target=target)


@pytest.mark.parametrize(
    ("ops", "cause"),
    [
        ({"Add": {}}, "is an op already"),
        ({"a b": {}}, "not the name of a C function"),
        ({"mix": {}, "MIX": {}}, "name the same op"),
        ({"mix": {"latncy": 2}}, "did you mean 'latency'"),
    ],
)
def test_a_bad_declaration_is_refused(ops, cause):
    with pytest.raises(mapper.InputError, match=cause):
        built(BARE | {"custom_ops": ops})
