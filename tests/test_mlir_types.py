"""An op of Neura IR means what its types say: folded numbers are converted, and `ui` is unsigned."""

import pytest

import mapper
from mapper.ir.types import F32, F64, from_float
from mapper.sim.interpret import run_function
from tests.support import code_of


def kernel(parameters, result, *ops):
    lines = [f"func.func @kernel({parameters}) -> {result} {{", *ops, f'"neura.return"(%r) : ({result}) -> ()', "}"]
    return code_of("\n".join(lines), "mlir")


@pytest.mark.parametrize(
    ("type", "op", "argument", "result", "value"),
    [
        ("ui8", '"neura.cast"(%a) {cast_type = "i2f"} : (ui8)', 200, F32, from_float(200, F32)),
        ("i8", '"neura.cast"(%a) {cast_type = "i2f"} : (i8)', 200, F32, from_float(-56, F32)),
        ("ui8", '"neura.cast"(%a) {cast_type = "sitofp"} : (ui8)', 200, F32, from_float(-56, F32)),
        ("ui8", '"neura.cast"() {cast_type = "i2f", lhs_value = "%arg0"} : ()', 200, F32, from_float(200, F32)),
        ("ui8", '"neura.cast"(%a) {cast_type = "indexCast"} : (ui8)', 200, "index", 200),
        ("ui32", '"neura.div"() {lhs_value = "%arg0", rhs_value = 2 : i32} : ()', 2**32 - 2, "ui32", 2**31 - 1),
        ("i64", '"neura.icmp"() {cmpType = "slt", lhs_value = -1 : i32, rhs_value = "%arg0"} : ()', 1, "i1", 1),
        ("i64", '"neura.shl"(%a) {lhs_value = 1 : i32} : (i64)', 40, "i64", 2**40),
        ("i1", '"neura.sel"(%a) {rhs_value = 1 : i32, operand_2_value = -1 : i32} : (i1)', 0, "i64", 2**64 - 1),
        ("i1", '"neura.sel"(%a) {rhs_value = 1, operand_2_value = 2.5 : f64} : (i1)', 0, F32, from_float(2.5, F32)),
        ("i1", '"neura.sel"(%a) {rhs_value = 1, operand_2_value = 2.5 : f32} : (i1)', 1, F64, from_float(1, F64)),
    ],
)
def test_an_op_computes_on_its_types(type, op, argument, result, value):
    assert run_function(kernel(f"%a: {type}", result, f"%r = {op} -> {result}"), [argument], {}, 9) == value


@pytest.mark.parametrize(("number", "element", "word"), [("2.5 : f64", F32, 0x40200000), ("-1 : i8", "i32", 2**32 - 1)])
def test_a_stored_number_takes_the_type_of_the_elements(number, element, word):
    memref = f"memref<4x{element}>"
    store = f'"neura.store"(%p) {{lhs_value = {number}}} : ({memref}) -> ()'
    code = kernel(f"%p: {memref}", element, store, f'%r = "neura.load"(%p) : ({memref}) -> {element}')
    assert run_function(code, [1], {1: 0}, 9) == word


@pytest.mark.parametrize(
    "op",
    [
        '%r = "neura.sel"(%c, %a, %b) : (i1, f32, f64) -> f64',
        '%r = "neura.load"(%p) : (memref<4xf32>) -> f64',
        '"neura.store"(%b, %p) : (f64, memref<4xf32>) -> ()\n%r = "neura.fneg"(%b) : (f64) -> f64',
    ],
)
def test_a_float_changes_its_width_only_by_a_cast(op):
    with pytest.raises(mapper.InputError, match=r"f32.*f64") as refusal:
        kernel("%c: i1, %a: f32, %b: f64, %p: memref<4xf32>", F64, op)
    assert refusal.value.line == 2
