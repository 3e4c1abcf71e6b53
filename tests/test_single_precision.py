"""With --single-precision, a double is a float."""

import struct

import numpy as np
import pytest

import mapper
from tests.support import mapped

F = np.float32


def in_floats(text, format="c", **options):
    return mapped(text, format=format, target="zeonica", single_precision=True, **{"opt_level": 0} | options)


def test_doubles_are_floats_in_arithmetic_and_in_memory(tmp_path):
    text = """struct Pair { int tag; double weight; };
    static const double table[2] = {0.1, 0.7};
    double kernel(int n, double a, struct Pair *p, double *y) {
      for (int i = 0; i < n; i++) y[i] += a * p[i].weight + table[p[i].tag];
      return sizeof(struct Pair) + 0.25;
    }"""
    with pytest.raises(mapper.InputError, match="needs a double; give --single-precision"):
        mapped(text, target="zeonica")
    in_floats(text).save(tmp_path)
    result = mapper.load(tmp_path)
    pairs = [{"tag": 1, "weight": 0.3}, {"tag": 0, "weight": 1e-3}]
    run = result.run(2, 1.1, pairs, np.array([5.0, 6.0]))
    assert (run.value, run.matches, run.compared_with) == (8.25, True, "native")
    assert run.arrays[3].tolist() == [F(5) + (F(1.1) * F(0.3) + F(0.7)), F(6) + (F(1.1) * F(1e-3) + F(0.1))]
    assert run.words["arg3"][1] - run.words["arg3"][0] == 1
    assert "takes 4 bytes" in result.summary() and "with floats for its doubles" in run.notes[-1]


def test_library_functions_take_floats():
    text = """#include <float.h>
    #include <math.h>
    double kernel(double x) { return ldexp(fabs(x), 2) + ldexpf(x, 1) + DBL_EPSILON + isnan(x); }"""
    run = in_floats(text).run(-0.25)
    assert (run.value, run.matches, run.compared_with) == (0.5 + 2.0**-23, True, "native")
    exponential = in_floats("#include <math.h>\ndouble kernel(double x) { return exp(x); }", fast_math=True).run(1)
    assert exponential.matches and exponential.value == pytest.approx(np.e, rel=1e-6)


def test_cpp_still_overloads_on_both_types():
    text = """#include <cmath>
    static int kind(float) { return 1; }
    static int kind(double) { return 2; }
    int kernel(double x) { return 10 * kind(std::abs(x)) + kind(float(x)); }"""
    assert in_floats(text, "cpp").run(3.0).value == 21


def test_standard_mlir_has_floats_in_its_memrefs_and_resources():
    blob = "0x08000000" + struct.pack("<2d", 0.1, -2.5).hex()
    text = f"""memref.global constant @t : memref<2xf64> = dense_resource<blob>
    func.func @kernel(%y: memref<2xf64>, %i: index) -> f32 {{
      %t = memref.get_global @t : memref<2xf64>
      %a = memref.load %t[%i] : memref<2xf64>
      %c = arith.constant 0.3 : f64
      %b = arith.mulf %a, %c : f64
      memref.store %b, %y[%i] : memref<2xf64>
      %r = arith.truncf %b : f64 to f32
      return %r : f32
    }}
    {{-# dialect_resources: {{ builtin: {{ blob: "{blob}" }} }} #-}}"""
    run = in_floats(text, "mlir").run([0, 0], 1)
    assert run.matches and run.arrays[0] == [0, run.value] and run.value == F(-2.5) * F(0.3)


def test_llvm_ir_has_fixed_its_doubles():
    text = "define double @kernel(double %a) {\n  %b = fmul double %a, 3.0\n  ret double %b\n}"
    with pytest.raises(mapper.InputError, match="fixed the size of its doubles"):
        in_floats(text, "ll")
    assert in_floats(text.replace("double", "float"), "ll").run(2).value == 6
