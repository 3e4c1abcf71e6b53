"""Taskflow's tasks, Neura's kernels and counters, loop_control and fused_op."""

import pytest

from mapper import InputError
from mapper.frontend.mlir import read_mlir
from mapper.ir.graph import Graph
from mapper.ir.types import I32, signed
from mapper.sim.interpret import run_reference
from tests.support import DATA, checked_run, everywhere, mapped, opcodes
from tools.fuzz import mlir as fuzz

TASKS = (DATA / "mlir" / "tasks.mlir").read_text()
CONTROLS = (DATA / "mlir" / "loop_control.mlir").read_text()
ALIASES = "!i = !neura.data<i32, i1>\n!x = !neura.data<index, i1>\n!p = !neura.data<i1, i1>\n"
A = [1, 2, 3, -4, 5, 6]


def read(text, function=None, keep_graph=False):
    return read_mlir(text, function, 512, keep_graph)


def run(text, args=(), words=(), **choice):
    code = read(text, **choice).code
    memory = dict(enumerate(code.signature.image.words, 512)) | {n: x % 2**32 for n, x in enumerate(words)}
    value = run_reference(code, args, memory, 1000).word
    return value and signed(value, I32), [signed(memory[n], I32) for n in range(len(words))]


def refusal(text, **choice):
    with pytest.raises(InputError) as error:
        read(text, **choice)
    return str(error.value)


def counter(name, id, kind, upper):
    bounds = f"lower_bound_value = 0 : index, step_value = 1 : index, upper_bound_value = {upper}"
    return f'{name} = neura.counter attributes {{counter_id = {id} : i32, counter_type = "{kind}", {bounds}}} -> !x\n'


def in_kernel(body, before="", result=""):
    """It has the inputs a, b and n."""
    types = "memref<?xi32>, memref<?xi32>, index"
    arguments = "%a: memref<?xi32>, %b: memref<?xi32>, %n: index"
    return f"""{ALIASES}func.func @f({arguments}) -> ({result}) {{ {before}
      {"%r = " * bool(result)}neura.kernel inputs(%a, %b, %n : {types}) attributes {{dataflow_mode = "predicate"}} {{
      ^bb0({arguments.replace("%", "%in_")}):
        {body}
        neura.yield
      }} {f": {result}" * bool(result)}
      return {f"%r : {result}" * bool(result)}
    }}"""


def test_tasks_of_any_stage_are_one_program():
    assert everywhere(TASKS, [0, 6, 2], [*A, 9, 9], "mlir", unroll=1) == (26, [*A, 26, 9])


def test_a_task_is_chosen_by_name_and_takes_what_it_needs():
    assert run(TASKS, [0, 6, 40], [*A, 9, 9], function="Spread") == (None, [*A, 40, 9])
    assert run(TASKS, [0], A, function="tasks::Sum")[0] == 13
    assert read(TASKS, "Sum").notes[0] == "Of the kernel's arguments, 0 is %t of line 7."
    assert "its tasks are Scale, Sum, Spread" in refusal(TASKS, function="Total")


def test_a_kept_counter_stays_one_op_and_runs():
    result = mapped(TASKS, format="mlir", function="Sum", keep_graph=True)
    kept = "grant_once phi_start counter counter load_indexed add extract_predicate not grant_predicate return_value"
    assert (opcodes(result.graph), result.ii) == (kept.split(), 2)
    assert checked_run(result, A).value == 13
    again = result.files["mapped.mlir"]
    assert opcodes(read(again, keep_graph=True).code) == kept.split()
    assert run(again, [0], A)[0] == run(again, [0], A, keep_graph=True)[0] == 13


COPY = """%v = neura.load_indexed [%i : !x] {lhs_value = "%input0"} : !i
  %w = neura.load_indexed [%i : !x] {lhs_value = "%input1"} : !i
  %s = "neura.add"(%v, %w) : (!i, !i) -> !i
  neura.store_indexed %s to [%i : !x] {rhs_value = "%input1"} : !i
"""


def test_a_kept_graph_without_a_return_maps_but_is_not_run():
    result = mapped(in_kernel(counter("%i", 0, "leaf", "2 : index") + COPY), format="mlir", keep_graph=True)
    with pytest.raises(InputError, match="has no return"):
        result.run([1, 2], [3, 4], 0)


def test_a_counter_that_only_the_task_still_has_repeats_the_kernel():
    outer = """%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %t = taskflow.counter from %c0 to %c3 step %c1 attributes {counter_id = 0 : i32} : index
      %u = taskflow.counter parent(%t : index) from %c0 to %n step %c1 attributes {counter_id = 1 : i32} : index"""
    text = in_kernel(counter("%i", 1, "leaf", '"%input2"') + COPY, outer)
    assert [run(text, [0, 2, n], [1, 2, 0, 0])[1] for n in (0, 1, 2)] == [[1, 2, 0, 0], [1, 2, 3, 0], [1, 2, 3, 6]]


def test_a_value_that_is_not_valid_keeps_its_load_and_its_store_from_firing():
    gated = """%k = neura.load_indexed [%j : !x] {lhs_value = "%input0"} : !i
      %small = "neura.icmp"(%k) <{cmpType = "slt"}> {rhs_value = 2 : i32} : (!i) -> !p
      %g = neura.grant_predicate %k, %small : !i, !p -> !i
      %i = "neura.cast"(%g) <{cast_type = "int_to_index"}> : (!i) -> !x
    """
    text = in_kernel(counter("%j", 0, "leaf", "3 : index") + gated + COPY)
    assert everywhere(text, [0, 3, 0], [1, 9999, 1, 0, 0], "mlir", unroll=1)[1] == [1, 9999, 1, 0, 2 * 9999]


@pytest.mark.parametrize("seed", range(3))
def test_any_dataflow_graph_in_a_kernel_keeps_its_meaning(seed):
    fuzz.check_as_kernel(seed)


def test_fused_kernels_get_their_own_inputs_back_or_are_refused():
    first = (
        counter("%i", 0, "leaf", "2 : index") + '%v = "neura.cast"(%i) <{cast_type = "index_to_int"}> : (!x) -> !i\n'
    )
    first += 'neura.store_indexed %v to [%i : !x] {rhs_value = "%input0"} : !i\n'
    second = counter("%j", 0, "leaf", '"%input1"') + '%w = "neura.constant"() <{value = 7 : i32}> : () -> !i\n'
    second += 'neura.store_indexed %w to [%j : !x] {rhs_value = "%input0"} : !i\n'
    assert run(in_kernel(first + second), [0, 2, 1], [9, 9, 9, 9])[1] == [0, 1, 7, 9]
    assert "lost what each '%inputN' is" in refusal(in_kernel(first + second.replace('"%input1"', "1 : index")))


@pytest.mark.parametrize("name", ["nested", "predicated"])
def test_a_loop_control_under_another(name):
    assert everywhere(CONTROLS, [0, 6], [*A, 0, 0], "mlir", function=name, unroll=1)[1][6:] == [6, 7]


def test_a_loop_control_under_a_loop_of_phis_starts_when_its_parent_holds():
    assert everywhere(CONTROLS, [0], [0, 0, 0], "mlir", function="restarted")[1] == [2, 2, 2]


def test_a_loop_control_that_has_lost_its_ops_is_refused():
    text = CONTROLS.replace("%a[%i, %j : index, index]", "%a[%i, %i : index, index]", 1)
    assert refusal(text, function="nested").startswith("10: no op depends on this loop_control")


def test_a_store_that_may_or_may_not_belong_to_a_loop_control_is_refused():
    perfect = CONTROLS.replace("neura.store_indexed %first to %b[%i : index] memref<2xi32> : i32", "")
    assert refusal(perfect, function="nested").startswith("17: it is lost whether the loop_control before this op")


def test_beside_neuras_ops_the_standard_ones_count_words_too():
    text = """func.func @f(%a: memref<4xi8>, %i: index) -> i8 {
      %x = memref.load %a[%i] : memref<4xi8>
      %y = neura.load_indexed %a[%i : index] memref<4xi8> : i8
      %sum = arith.addi %x, %y : i8
      return %sum : i8
    }"""
    assert everywhere(text, [0, 2], [1, 2, 3, 4], "mlir")[0] == 6
    assert read(text).notes == ("In Neura IR each element of a memref takes one word, whatever its type.",)


def test_a_fused_op_is_its_ops():
    text = f"""{ALIASES}func.func @f(%n: i32) -> i32 {{
      %back = neura.reserve : !i
      %f:2 = "neura.fused_op"(%back) <{{frequency = 2 : i64, pattern_id = 0 : i64, pattern_name = "p"}}> ({{
      ^bb0(%r: !i):
        %one = "neura.grant_once"() <{{constant_value = 1 : i32}}> : () -> !i
        %x = neura.phi_start %one, %r : !i, !i -> !i
        %y = "neura.mul"(%x) {{rhs_value = 3 : i32}} : (!i) -> !i
        %done = "neura.icmp"(%y) <{{cmpType = "sgt"}}> {{rhs_value = "%arg0"}} : (!i) -> !p
        neura.yield results(%y, %done : !i, !p)
      }}) : (!i) -> (!i, !p)
      neura.ctrl_mov %f#0 -> %back : !i !i
      %out = neura.grant_predicate %f#0, %f#1 : !i, !p -> !i
      neura.return_value %out : !i
      neura.yield
    }}"""
    assert isinstance(read(text).code, Graph)
    assert run(text, [50])[0] == 81


@pytest.mark.parametrize(("test", "outcomes"), [("lt", "1000"), ("ge", "0110"), ("eq", "0100"), ("ne", "1011")])
def test_predicated_branches_on_a_short_float_comparison(test, outcomes):
    text = f"""{ALIASES}func.func @f(%v: f32) -> i32 {{
      %two = arith.constant 2.0 : f32
      %c = "neura.fcmp"(%v, %two) <{{cmpType = "{test}"}}> : (f32, f32) -> !p
      %yes = "neura.constant"() <{{value = 1 : i32}}> : () -> !i
      %no = "neura.constant"() <{{value = 0 : i32}}> : () -> !i
      neura.cond_br %c : !p then %yes : !i to ^done else %no : !i to ^done
    ^done(%r: !i):
      "neura.return"(%r) : (!i) -> ()
    }}"""
    one_two_three_nan = (0x3F800000, 0x40000000, 0x40400000, 0x7FC00000)
    assert "".join(str(run(text, [word])[0]) for word in one_two_three_nan) == outcomes


@pytest.mark.parametrize(("kind", "is_nan"), [("maxnum", 0), ("maximum", 1)])
def test_whether_a_nan_wins_in_fmax(kind, is_nan):
    text = f"""func.func @f(%a: f32, %b: f32) -> i32 {{
      %m = neura.fmax<"{kind}">(%a, %b : f32) : f32 -> f32
      %c = "neura.fcmp"(%m, %m) <{{cmpType = "ne"}}> : (f32, f32) -> i1
      %r = "neura.cast"(%c) <{{cast_type = "bool2i"}}> : (i1) -> i32
      return %r : i32
    }}"""
    assert run(text, [0x3F800000, 0x7FC00000])[0] == is_nan


@pytest.mark.parametrize("address", ['"neura.constant"() <{value = @t}> : () ->', "llvm.mlir.addressof @t :"])
def test_a_global_without_a_value_is_zeros_with_its_own_strides(address):
    text = f"""llvm.mlir.global external @t() {{addr_space = 0 : i32}} : !llvm.array<2 x array<3 x i32>>
      func.func @f(%i: i32) -> i32 {{
        %t = {address} !llvm.ptr
        %zero = arith.constant 0 : i32
        %p = "neura.gep"(%t, %zero, %i, %i) : (!llvm.ptr, i32, i32, i32) -> !llvm.ptr
        "neura.store"(%p) {{lhs_value = 5 : i32}} : (!llvm.ptr) -> ()
        %q = "neura.gep"(%t) {{operand_1_value = 4 : i32}} : (!llvm.ptr) -> !llvm.ptr
        %v = "neura.load"(%q) : (!llvm.ptr) -> i32
        "neura.return"(%v) : (i32) -> ()
      }}"""
    assert [run(text, [i])[0] for i in (0, 1)] == [0, 5]
    assert read(text).notes[0].startswith("The global @t has no value in this file. It lies from word 512")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("neura.grant_predicate", "neura.true_steer", "39: steering mode (neura.true_steer) cannot be mapped"),
        ('"neura.add"(%s, %v)', '"neura.vadd"(%s, %v)', "35: a vector op (neura.vadd) cannot be mapped"),
        ("step_value = 1", "step_value = 0", "32: a counter counts in integers, and by a positive step"),
        ('"%input0"', '"%input4"', '34: "%input4" is neither a number'),
        ("%s, %ended", "%s, %going", "a kernel with counters can return only after their last iteration"),
    ],
    ids=range(5),
)
def test_a_fault_is_refused_with_its_line(old, new, message):
    assert message in refusal(TASKS.replace(old, new))
