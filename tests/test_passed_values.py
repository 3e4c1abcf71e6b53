"""Structs by value, Rust's enums and nested lists reach the kernel as the source means them, or are refused."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mapper
from mapper.batch.random_data import random_arguments
from tests.test_declared_arguments import quick, run, spelt

RUST = (Path(__file__).parent / "data/rust/arguments.ll").read_text()
THREE = "struct S { int a, b, c; };"


def optimised(source, target):
    command = [sys.executable, "-m", "ziglang", "clang", "-xc", "-S", "-emit-llvm", "-O2", "-g", "-fno-slp-vectorize"]
    command += ["-target", target, "-o", "-", "-"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout


def rust(function, *args, **named):
    outcome = quick(RUST, "ll", function=function).run(*args, **named)
    assert outcome.differences == ()
    return outcome


def test_a_struct_in_registers_touches_only_its_own_bytes():
    returns = optimised(THREE + "struct S kernel(int *p, int k) { return (struct S){p[0], k, 3}; }", "aarch64-linux")
    outcome = run(returns, [7], 2, format="ll")
    assert (outcome.value, outcome.arrays[1]) == ({"a": 7, "b": 2, "c": 3}, [7])
    assert run(returns, "&p[1]", [7, 0, 0, 0, 9], 2, format="ll").arrays[1] == [7, 7, 2, 3, 9]
    takes = optimised(THREE + "int kernel(struct S s) { return s.a * 100 + s.b * 10 + s.c; }", "aarch64-linux")
    assert run(takes, {"a": 1, "b": 2, "c": 3}, format="ll").value == 123


def test_a_struct_whose_padding_is_not_passed_keeps_the_declared_types():
    source = """struct S { char a; short b; int c; char d; };
    unsigned kernel(struct S s, unsigned short *p) { p[0] = -s.d; return -s.a; }"""
    outcome = run(optimised(source, "x86_64-linux"), s={"a": 1, "d": 2}, p=[0], format="ll")
    assert (outcome.value, outcome.arrays[2]) == (2**32 - 1, [2**16 - 2])


@pytest.mark.parametrize("target", [None, "aarch64-linux"])
def test_a_struct_by_value_is_a_copy(target):
    source = "struct S { int v[6]; }; int kernel(struct S s, struct S *p) { p->v[0] = 9; return s.v[0]; }"
    text, format = (optimised(source, target), "ll") if target else (source, "c")
    assert spelt(text, "&p {[1]}", format).value == 1
    assert spelt(text, "{[1]} &s", format).value == 1
    assert run(text, 2, 2, format=format, memory=[0, 0, 1, 0, 0, 0, 0, 0]).value == 1


def test_an_empty_struct_may_be_given_or_left_out():
    source = "struct E {}; struct S { int a, b; }; int kernel(struct E e, struct S s) { return s.a - s.b; }"
    assert [spelt(source, line).value for line in ("{} {5;3}", "{5;3}", "e={} s={5;3}", "{} {}")] == [2, 2, 2, 0]


def test_a_complex_number_by_value():
    assert run("float kernel(_Complex float a) { return __imag__ a; }", 1 + 2j).value == 2
    assert run("_Complex float kernel(_Complex float a) { return a + a; }", 1 + 2j).value == [2, 4]


def test_naming_a_variant_sets_its_tag():
    for function in ("option", "option_by_value"):
        assert [rust(function, x).value for x in ({"Some": [4]}, "None", {"None": {}})] == [4, -1, -1]
    assert [rust("niche", x).value for x in ({"Some": [[7]]}, "None")] == [7, -1]
    assert [rust("result", x).value for x in ({"Err": {"__0": [7]}}, {"Ok": [2**40]})] == [7, 2**40]
    assert rust("second", ["Dot", {"Square": [5]}]).value == 25
    assert rust("option", [1, 4]).value == 4


def test_an_enum_is_shown_as_the_variant_that_it_holds():
    assert rust("option", {"Some": [4]}).arrays[0] == {"Some": {"__0": 4}}
    assert rust("take", {"Some": [4]}).arrays[0] == {"None": {}}


@pytest.mark.parametrize(
    ("function", "value"),
    [("option", {"tag": 0, "Some": [4]}), ("option", {"None": {}, "Some": [4]}), ("niche", {"Some": [0]})],
)
def test_an_enum_that_contradicts_itself_is_refused(function, value):
    with pytest.raises(mapper.InputError, match=r"argument x is .*Some"):
        rust(function, value)


def test_fields_that_rust_reorders_are_never_swapped():
    assert rust("pair", {"a": 1, "b": 2}).value == 1002
    assert rust("pair", named={"p.a": 1, "p.b": 2}).value == 1002
    with pytest.raises(mapper.InputError, match="reordered the fields of argument p"):
        rust("pair", 1, 2)
    result = quick(RUST, "ll", function="pair", typical={0: 2, 1: 1})
    assert result.run(*random_arguments(result)).value == 1002


def test_an_array_by_value_or_by_reference_takes_a_list():
    assert rust("bytes", [1, 2, 3, -4]).value == -3
    source = "struct S { int a, b; }; int kernel(S (&s)[2]) { return s[1].b; }"
    assert spelt(source, "[{1;2},{3;4}]", "cpp").value == 4
    assert spelt(source, "[[{1;2},{3;4}]]", "cpp").value == 4
    rows = "int kernel(int (&r)[2][3]) { return r[1][0]; }"
    assert [spelt(rows, line, "cpp").value for line in ("[[1,2,3],[4,5,6]]", "[[1],[4,5]]")] == [4, 4]


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("int kernel(short p[2][3]) { return p[1][0]; }", [[1, 2], [3, 4]]),
        ("int kernel(short p[2][3]) { return p[1][0]; }", np.ones((2, 6), int)),
        ("struct S { int r[2][3]; }; int kernel(struct S *p) { return p->r[1][0]; }", {"r": [[1, 2], [3, 4]]}),
        (THREE + "int kernel(struct S *p) { return p[1].a; }", [(1, 2), (3, 4), (5, 6)]),
    ],
)
def test_rows_of_another_length_than_declared_are_refused(source, value):
    with pytest.raises(mapper.InputError, match=r"rows of argument p\S* have \d numbers, but its type has 3"):
        run(source, value)


def test_a_large_integer_is_a_bit_pattern_only_in_a_list_of_words():
    source = "struct S { int id; float f; }; float kernel(struct S *p) { return p[0].f; }"
    assert run(source, [(1, 10_000_000), (2, 5)]).value == 1e7
    for value in ([1, 10_000_000, 2, 5], [[1, 10_000_000]]):
        with pytest.raises(mapper.InputError, match="argument p, 10000000 could be a float's value or its bit pattern"):
            run(source, value)


@pytest.mark.parametrize("type", ["i8", "i16", "i24"])
def test_a_negative_number_without_a_declared_sign_comes_back_negative(type):
    source = f"""func.func @kernel(%a: memref<1x{type}>, %x: {type}) {{
      affine.store %x, %a[0] : memref<1x{type}>
      return
    }}"""
    assert run(source, [0], -2, format="mlir").arrays[0] == [-2]


def test_reading_a_virtual_base_of_an_argument_names_the_cause():
    source = "struct A { int x; }; struct B : virtual A { int y; }; int kernel(B *b) { return b->x; }"
    with pytest.raises(mapper.SimulationError, match="vtable pointer of argument b is null"):
        run(source, {"y": 1}, format="cpp")
