"""The plain transform, the optimiser and memory order: text in, properties of the graph out."""

import pytest

from mapper import Options, SimulationError
from mapper.dfg.if_conversion.steps import if_conversion_steps
from mapper.dfg.prepare import first_steps
from mapper.ir.cfg import Function
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Ref
from mapper.ir.printer import print_function, print_graph
from mapper.sim.interpret import run_function, run_graph
from mapper.stages.lowering import lower
from mapper.support.clock import Clock
from mapper.targets import TARGETS
from tests.support import (
    EXAMPLES,
    array,
    built,
    candidates,
    code_of,
    everywhere,
    example,
    graph_of,
    interpret,
    opcodes,
    rec_mii,
)

NEST = (
    "int kernel(int n, int k, int *a) { int s = *a; for (int i = 0; i < n; i++) for (int j = 0; j < "
    "n; j++) if (j != k) s += 5 - i * a[j]; return s; }"
)


def source(name):
    return (EXAMPLES / f"{name}.c").read_text()


def test_each_step_prints_as_ir_that_reads_back_and_means_the_same():
    steps = dict(first_steps(code_of(NEST), TARGETS["neura"]))
    for name, form in (*steps.items(), *if_conversion_steps(steps["target"], TARGETS["neura"])):
        if isinstance(form, Function):
            value = run_function(code_of(print_function(form), "mlir"), [2, 0, 0], {0: 3, 1: 4}, 99)
        else:
            value, _ = interpret(code_of(print_graph(form), "mlir"), [2, 0, 0], [3, 4])
        assert (name, value) == (name, 9)


def test_the_plain_graph_has_neuras_shape():
    graph = graph_of(NEST, opt_level=0)
    assert all(len(op.operands) - len(op.refs) <= 1 for op in graph.ops)
    text = print_graph(graph)
    assert "{lhs_value = 5 : i32}" in text
    assert "constant_value = 0 : i32" in text
    for phi in (op for op in graph.ops if op.opcode.startswith("phi") and op.refs[1].distance):
        assert (phi.opcode == "phi_start") == (graph.by_id[phi.refs[0].id].opcode == "grant_once")


def test_a_phi_that_only_carries_an_invariant_goes():
    text = (EXAMPLES / "scale.mlir").read_text().replace("%zero : i32 to", "%zero, %n : i32, i32 to")
    text = (
        text.replace("(%i: i32)", "(%i: i32, %m: i32)")
        .replace("(%i, %n)", "(%i, %m)")
        .replace("%next : i32 to", "%next, %m : i32, i32 to")
    )
    assert sum(ref.distance for op in graph_of(text, "mlir", opt_level=0).ops for ref in op.refs) == 1


@pytest.mark.parametrize("x", [0, 1, 2, 9])
def test_a_void_returns_trigger_is_true_exactly_once(x):
    text = "void kernel(int x, int *a) { if (!x) return; for (int i = 0; i < 3; i++) { if (i == x) return; *a += 1; } }"
    for candidate in candidates(text):
        fired = []

        def spy(op, inputs, *rest, fired=fired):
            fired.extend([op] * (op.opcode == "return_void" and inputs[0][1]))
            value = TARGETS["neura"].fire(op, inputs, *rest)
            return (0, False) if op.opcode == "return_void" else value

        memory = {0: 0}
        with pytest.raises(SimulationError, match="has not returned"):
            run_graph(candidate.graph, [x, 0], memory, 30, spy)
        assert (len(fired), memory[0]) == (1, min(x, 3))


@pytest.mark.parametrize(
    ("name", "bound"),
    [("fir", 2), ("axpy", 2), ("compact", 2), ("histogram", 3), ("gemm", 4), ("gemv", 3), ("find", 5)],
)
def test_counters_run_freely_and_nests_are_flattened(name, bound):
    roomy = array(8, 8)
    assert rec_mii(graph_of(source(name), target="zeonica", unroll=1, arch=roomy)) <= bound


def accesses(text, **options):
    return [op.opcode.removesuffix("_indexed") for op in graph_of(text, **options).ops if is_access(op)]


def test_common_subexpressions_dead_code_and_strength_reduction():
    graph = graph_of(
        "unsigned kernel(unsigned a, unsigned b) { unsigned dead = a / b; return (a * b) / 8 + (b * a) % 4; }"
    )
    assert sorted(o for o in opcodes(graph) if o in ("mul", "udiv", "urem", "lshr", "and")) == ["and", "lshr", "mul"]


def test_redundant_loads_and_stores_go_unless_something_may_come_between():
    text = "int kernel(int *a, int *b) { a[1] = 1; *b = 2; a[1] = a[1] + 3; return a[1] + a[0] + a[0]; }"
    assert accesses(text) == ["store", "store", "load"]
    assert accesses(text, may_alias=True) == ["store", "store", "load", "store", "load"]
    assert everywhere(text, [0, 1], [10, 0], may_alias=True) == (25, [10, 5])


def test_an_update_in_memory_can_be_kept_in_a_register():
    text = "void kernel(int n, int *a, int *sum) { for (int i = 0; i < n; i++) *sum += a[i]; }"
    kept = next(c for c in candidates(text, unroll=1) if "kept in registers" in c.recipe)
    assert not any(order.distance for order in kept.graph.orders)
    assert [interpret(kept.graph, [n, 0, 3], [1, 2, 3, 10])[1][3] for n in (0, 3)] == [10, 16]


@pytest.mark.parametrize("factor", [2, 3, 4])
def test_unrolling_is_right_for_every_remainder(factor):
    text = (
        "int kernel(int n, int *a) { int s = 0, i; for (i = 1; i < n; i++) { s += a[i]; a[i] = i; } "
        "return s * 100 + i; }"
    )
    graphs = [c.graph for c in candidates(text, target="zeonica", unroll=factor)]
    assert [opcodes(graph).count("store") for graph in graphs] == [factor]
    for n in range(-1, 8):
        value, words = interpret(graphs[0], [n, 0], [2] * 8, "zeonica")
        assert (value, words) == (200 * max(n - 1, 0) + max(n, 1), [i if 0 < i < n else 2 for i in range(8)])


def test_a_counter_next_to_the_largest_int_does_not_wrap():
    text = "int kernel(int from, int to) { int s = 0; for (int i = from; i < to; i++) s += 3; return s; }"
    assert everywhere(text, [2**31 - 4, 2**31 - 1])[0] == 9
    assert everywhere(text, [5, -(2**31)])[0] == 0


def test_a_float_sum_is_not_regrouped():
    result = example("fir_float", time_limit=20)
    run = result.run([1e8, 1.0, -1e8, 1.0] * 16, [1.0] * 64)
    assert ("unrolled" in result.recipe, run.value, run.matches) == (True, 1.0, True)


def test_ops_fuse_only_where_target_and_array_have_them():
    text = "float kernel(float *a) { return a[0] * a[1] + a[2]; }"
    assert "fmul_fadd" in opcodes(graph_of(text))
    assert "fmul_fadd" not in opcodes(graph_of(text, target="zeonica"))
    assert "fmul_fadd" not in opcodes(graph_of(text, arch=array(without=["fmul_fadd"])))


def test_the_plain_graph_is_used_where_the_optimised_one_does_not_fit():
    assert example("gemv", array(without=["sel"]), time_limit=20).recipe == "plain"


def orders(body, level=1, **options):
    """The orderings between accesses, as (earlier opcode, later opcode, distance)."""
    text = f"void kernel(int n, int k, int *a, int *b) {{ for (int i = 4; i < n; i++) {{ {body} }} }}"
    graph = graph_of(text, target="zeonica", opt_level=level, unroll=1, **options)
    named = {(graph.by_id[o.before].opcode, graph.by_id[o.after].opcode, o.distance) for o in graph.orders}
    return {order for order in named if order[1] != "return_void"}


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a[i] += b[i];", set()),
        ("a[2 * i] = a[2 * i + 1 - 4];", set()),
        ("a[i] = a[i - 3];", {("store", "load", 3)}),
        ("a[i] = a[i - k];", {("store", "load", 1)}),
        ("b[i] = a[i + 2]; a[i] = i;", {("load", "store", 2)}),
        ("a[i] = 1; a[i - 1] = i;", {("store", "store", 1)}),
        ("a[k] = i; b[i] = a[i];", {("store", "load", 0), ("load", "store", 1)}),
    ],
)
def test_dependences_of_all_three_kinds_have_their_distances(body, expected, level):
    assert orders(body, level) == expected


def test_may_alias_orders_distinct_arguments():
    assert orders("a[i] = b[i];") == set()
    assert orders("a[i] = b[i];", may_alias=True) == {("store", "load", 1)}


def test_on_zeonica_every_back_edge_enters_through_phi_start():
    for candidate in candidates(NEST, target="zeonica"):
        for op in candidate.graph.ops:
            back = [n for n, x in enumerate(op.operands) if isinstance(x, Ref) and x.distance]
            assert back == ([1] if op.opcode == "phi_start" else [])


def test_a_loop_that_is_skipped_with_its_loaded_bound_undefined_still_lets_the_kernel_return():
    text = """int kernel(int x, int *a, unsigned *b) {
        if (x < *a) a[1] = 1; else for (unsigned i = 0, end = *b; i != end; i++) { x *= 3; b[0] = 9; }
        return x; }"""
    assert [everywhere(text, [x, 0, 2], [5, 0, 2])[0] for x in (1, 6)] == [1, 54]


def test_the_optimiser_gives_way_to_the_time_limit():
    options = Options(unroll=8)
    lowered = lower(code_of(source("axpy")), built("4x4"), options, Clock(deadline=0))
    assert not lowered.is_complete
    graphs, warnings = lowered.configurations[0], lowered.notes
    assert ([graph.recipe for graph in graphs], "did not finish" in warnings[0]) == (["plain"], True)
