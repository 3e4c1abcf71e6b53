import gc

import llvmlite.binding as llvm
import pytest

import mapper
from mapper.ir.ops import Arg, Const
from mapper.sim.interpret import run_function
from tests.support import DATA, EXAMPLES, checked_run, code_of, dot, everywhere, graph_of, interpret, mapped, opcodes
from tools.fuzz.native import optimised_ir

SCALE = (EXAMPLES / "scale.mlir").read_text()
DATAFLOW = (DATA / "dataflow.mlir").read_text()
D = "!neura.data<i32, i1>"


def refusal(text, format, **options):
    with pytest.raises(mapper.InputError) as caught:
        mapped(text, format=format, **options)
    return str(caught.value)


def test_a_folded_constant_goes_back_to_its_side():
    sub = next(op for op in code_of(SCALE, "mlir").ops if op.opcode == "sub")
    assert (sub.operands[0], sub.line) == (Const(5, "i32"), 11)


def test_choosing_among_functions():
    def module(*names):
        return "module {" + "".join(SCALE.replace("@scale", f"@{name}") for name in names) + "}"

    assert code_of(module("a", "kernel"), "mlir").signature.name == "kernel"
    assert code_of(module("main", "b"), "mlir").signature.name == "b"
    assert code_of(module("a", "kernel"), "mlir", "a").signature.name == "a"
    assert "several functions (a, b); choose one with --function" in refusal(module("a", "b"), "mlir")
    assert "did you mean 'scale'" in refusal(SCALE, "mlir", function="scal")


def test_indexed_accesses_take_their_strides_from_the_memref():
    text = """func.func @f(%m: memref<?x3xi32>, %i: index) -> i32 {
      %two = "neura.constant"() <{predicate = true, value = 2 : index}> : () -> index
      %j = "neura.cast"(%two) <{cast_type = "index_to_int"}> : (index) -> i64
      %v = neura.load_indexed %m[%i, %j : index, i64] memref<?x3xi32> : i32
      neura.store_indexed %v to %m[%i, %i : index, index] memref<?x3xi32> : i32
      "neura.return"(%v) : (i32) -> ()
    }"""
    assert everywhere(text, [0, 1], [0, 1, 2, 3, 4, 5], "mlir") == (5, [0, 1, 2, 3, 5, 5])


def test_a_global_in_neura_ir_becomes_a_table():
    text = """module {
      llvm.mlir.global external hidden constant @t(dense<[4, 9]> : tensor<2xi32>) {addr_space = 0 :
        i32} : !llvm.array<2 x i32>
      func.func @f(%i: i32) -> i32 {
        %t = "neura.constant"() <{value = @t}> : () -> !llvm.ptr
        %p = "neura.gep"(%t, %i) : (!llvm.ptr, i32) -> !llvm.ptr
        %v = "neura.load"(%p) : (!llvm.ptr) -> i32
        "neura.return"(%v) : (i32) -> ()
      }
    }"""
    assert everywhere(text, [1], format="mlir")[0] == 9


def test_loop_control_is_expanded():
    text = f"""func.func @f() -> i32 {{
      %go = "neura.grant_always"() <{{constant_value = true}}> : () -> !neura.data<i1, i1>
      %i, %valid = "neura.loop_control"(%go) <{{start = 2 : i32, end = 9 : i32, step = 3 : i32,
        iterationType = "increment"}}>
        : (!neura.data<i1, i1>) -> ({D}, !neura.data<i1, i1>)
      %zero = "neura.grant_once"() <{{constant_value = 0 : i32}}> : () -> {D}
      %r = neura.reserve : {D}
      %sum = neura.phi_start %zero, %r : {D}, {D} -> {D}
      %next = "neura.add"(%sum, %i) : ({D}, {D}) -> {D}
      neura.ctrl_mov %next -> %r : {D} {D}
      %end = "neura.not"(%valid) : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
      %out = neura.grant_predicate %sum, %end : {D}, !neura.data<i1, i1> -> {D}
      "neura.return"(%out) : ({D}) -> ()
    }}"""
    assert everywhere(text, [], format="mlir")[0] == 2 + 5 + 8


def test_a_dataflow_input_is_tidied_and_ordered_unless_it_is_to_be_kept():
    tidied, kept = mapped(DATAFLOW, format="mlir"), mapped(DATAFLOW, format="mlir", keep_graph=True)
    assert (kept.graph.ops, kept.graph.orders) == (kept.source.ops, ())
    assert "op 13 (return_void, line 21) may overtake op 6 (store, line 12)" in " ".join(kept.notes)
    assert "phi" not in opcodes(tidied.graph)
    assert checked_run(tidied, 3, [9] * 6).arrays[1] == [0, 3, 6, 9, 12, 15]
    assert "zeonica cannot run this phi as it is" in refusal(DATAFLOW, "mlir", keep_graph=True, target="zeonica")


def test_the_mapped_ir_reads_back_as_the_same_graph():
    result = mapped(SCALE, format="mlir")
    again = code_of(result.files["mapped.mlir"], "mlir")
    assert opcodes(again) == opcodes(result.graph)
    assert interpret(again, [2, 0, 2], [1, 9, 0, 0])[1] == [1, 9, 4, -4]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(%i, %n)", "(%i, %m)", "source:6:28: the value %m is undefined"),
        ('"neura.sub"', '"neura.subb"', "source:11: the op 'neura.subb' is not supported; did you mean 'sub'"),
        ('"neura.sub"', '"arith.subi"', "source:11: arith.subi cannot take (i32) to i32"),
        (" {lhs_value = 5 : i32}", "", "sub takes 2 operands, but has 1"),
        ("neura.br %next : i32 to", "neura.br to", "source:15: the block takes (i32), but is given ()"),
        ('  "neura.return"', '  %x = "neura.not"(%next) : (i32) -> i1\n  "neura.return"', "undefined"),
        (
            "(!llvm.ptr) -> i32",
            '(!llvm.ptr) -> i32\n%w = "neura.load"(%from) : (!llvm.ptr) -> vector<4xi32>',
            "a vector",
        ),
        (SCALE[-60:], "", "the text ends too early"),
        ("5 : i32}", "[" * 70 + "]" * 70 + "}", "over the limit of 64"),
        (
            "  neura.br %zero : i32 to ^test",
            (
                '  %c = "neura.not"(%n) : (i32) -> i1\n  neura.cond_br %c : i1 then %zero : i32 to ^test else to '
                "^side\n^side:\n  neura.cond_br %c : i1 then to ^side2 else to ^side3\n^side2:\n  neura.br to "
                "^side3\n^side3:\n  neura.cond_br %c : i1 then to ^side2 else to ^done"
            ),
            "irreducible control flow",
        ),
    ],
    ids=range(10),
)
def test_bad_neura_ir_is_refused_with_its_place(old, new, message):
    assert message in refusal(SCALE.replace(old, new), "mlir")


def test_what_neura_ir_has_lost_is_refused_by_a_target_that_executes():
    text = SCALE.replace('"neura.gep"(%a, %i)', '"neura.gep"(%a, %i, %i)').replace(
        "(!llvm.ptr, i32) -> !llvm.ptr", "(!llvm.ptr, i32, i32) -> !llvm.ptr", 1
    )
    assert mapped(text, format="mlir", opt_level=0).ii
    assert "source:9: this gep has several indices" in refusal(text, "mlir", target="zeonica")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dot("add add", "0>1 1>0"), "a cycle of distance 0 can never run: 0 (add) -> 1 (add) -> 0 (add)"),
        (dot("add", "0>4"), "source:3: node 4 is undefined"),
        (dot("addd", ""), "source:2: node 0 has the unknown opcode 'addd'; did you mean 'add'"),
        (dot("store add", "0>1"), "a store has no result"),
        (dot("add not", "0>1 0>1"), "node 1 has 2 operands, but not takes 1"),
        (dot("add add", "0>1@x"), "distance is 'x', not a whole number"),
        (dot("add add", "0>1@99"), "over the limit of 64"),
        (dot("add " * 10_001, ""), "the number of ops is 10001, over the limit of 10000"),
        ("digraph {\n a -> ;\n}", "source:2: not valid DOT: syntax error"),
        ("graph { a [opcode=add] }", "a kernel is a 'digraph'"),
    ],
    ids=range(10),
)
def test_bad_dot_is_refused_with_its_place(text, message):
    assert message in refusal(text, "dot")


def test_dot_keeps_its_ids_and_is_mapped_as_given():
    result = mapped("digraph { 7 [opcode=NOT]; x [opcode=constant]; x -> 7; 3 [opcode=constant] }", format="dot")
    assert {(i.id, i.opcode) for _, i in result.program.instructions()} == {
        (7, "NOT"),
        (8, "CONSTANT"),
        (3, "CONSTANT"),
    }
    assert "mapped.mlir" not in result.files


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "int kernel(int n) {\n return n < 2 ? 1 : kernel(n - 1) + kernel(n - 2); }",
            "source:2: recursion cannot be mapped",
        ),
        ("int f(int);\nint kernel(int n) { return f(n); }", "source:2: a call to the external function 'f'"),
        ("typedef int v __attribute__((vector_size(16)));\nvoid kernel(v *a) { a[0] += a[1]; }", "source:2: a vector"),
        ("int kernel(int n) {\n  return m; }", "source:2:10: use of undeclared identifier 'm'"),
        ("int kernel(int n) { int a[n]; a[0] = n; return a[n / 2]; }", "cannot be mapped"),
        ("extern int t[4]; int kernel(int n) { return t[n]; }", "the global 't' is declared but undefined"),
        ("int f(void); int (*t[2])(void) = {f}; int kernel(int n) { return !t[n]; }", "address of the function 'f'"),
        ("void kernel(int *a) { for (;;) a[0]++; }", "'kernel' never returns"),
        ("int kernel(int n) { static int t[2000000]; return t[n]++; }", "over the limit of 1000000"),
        ("int x;", "defines no function"),
    ],
    ids=range(10),
)
def test_c_that_cannot_be_mapped_is_refused_with_its_name_and_place(text, message):
    assert message in refusal(text, "c")


def test_headers_and_macros(tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "far.h").write_text("#define FAR 20")
    (tmp_path / "near.h").write_text("#define NEAR 300")
    (tmp_path / "k.c").write_text(
        '#include <stdint.h>\n#include "near.h"\n#include <far.h>\nint32_t f(void) { return NEAR + FAR + N; }'
    )
    assert mapper.map_kernel(tmp_path / "k.c", include=[tmp_path / "inc"], define=["N=1"]).run().value == 321


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert "pip install" in refusal("int f(void) { return 0; }", "c")


@pytest.mark.parametrize(
    ("text", "args", "before", "value", "after"),
    [
        (
            (
                "struct p { char a; int b[2]; short c; }; int kernel(struct p *p, int i) { p[i].c = -2; return "
                "p[i].b[i]; }"
            ),
            [0, 1],
            range(8),
            6,
            [0, 1, 2, 3, 4, 5, 6, 65534],
        ),
        (
            "struct p { char a, b; int c; }; void kernel(struct p *x, struct p *y) { *x = *y; }",
            [0, 3],
            range(6),
            None,
            [3, 4, 2, 3, 4, 5],
        ),
        (
            "struct p { short a, b; }; void kernel(struct p *x) { struct p t = x[0]; x[0] = x[1]; x[1] = t; }",
            [0],
            range(4),
            None,
            [1, 0, 2, 3],
        ),
        (
            "struct s { int n; char t[4]; }; int kernel(struct s *s, int i) { return s[1].t[i]; }",
            [0, 2],
            [0, 0, 0, 0x04030201],
            3,
            [0, 0, 0, 0x04030201],
        ),
        (
            "void kernel(short *a, int n) { __builtin_memset(a, 1, 2 * n); }",
            [0, 3],
            [-1] * 3,
            None,
            [0x01010101, -0xFEFF, -1],
        ),
        ("void kernel(int *a, int n) { __builtin_memmove(a + 1, a, 4 * n); }", [0, 3], range(4), None, [0, 0, 1, 2]),
        ('int kernel(int i) { const char *n[] = {"ab", "cd"}; return n[i][1]; }', [1], [], 100, []),
        ("int g[2][2] = {{1, 2}, {3, 4}}; int kernel(int i) { g[1][0] += 5; return g[i][0]; }", [1], [], 8, []),
        ("int kernel(int *a) { int *p = a; while (*p) p++; return p - a; }", [0], [4, 5, 0], 2, [4, 5, 0]),
        ("int kernel(signed char *a) { return a[0] < 0; }", [0], [0x180], 1, [0x180]),
        ("signed char kernel(int x) { return x; }", [0xFE], [], -2, []),
        ("int kernel(int n) { int s = 0; again: s += n; if (--n) goto again; return s; }", [4], [], 10, []),
    ],
    ids=range(12),
)
def test_memory_holds_the_sources_bytes(text, args, before, value, after):
    assert everywhere(text, args, list(before)) == (value, list(after))


def test_a_byte_offset_that_steps_over_whole_structs():
    text = """%s = type { i8, i32, i16 }
    define i8 @kernel(ptr %r, i64 %i) {
      %first = getelementptr %s, ptr %r, i64 0, i32 1
      store i32 7, ptr %first
      %bytes = mul i64 %i, 24
      %p = getelementptr i8, ptr %r, i64 %bytes
      %v = load i8, ptr %p
      ret i8 %v
    }"""
    assert everywhere(text, [0, 1], list(range(9)), "ll")[0] == 6


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ("abs.i32(i32 %a, i1 0)", 0x0F000010),
        ("umin.i32(i32 %a, i32 9)", 9),
        ("smin.i32(i32 %a, i32 9)", -0x0F000010),
        ("fshl.i32(i32 %a, i32 %a, i32 36)", 0x0FFFFF0F),
        ("fshr.i32(i32 1, i32 %a, i32 0)", -0x0F000010),
        ("bswap.i32(i32 %a)", -0x0F000010),
        ("bitreverse.i32(i32 %a)", 0x0FFFFF0F),
        ("ctpop.i32(i32 %a)", 24),
        ("ctlz.i32(i32 %a, i1 0)", 0),
        ("cttz.i32(i32 %a, i1 0)", 4),
        ("uadd.sat.i32(i32 %a, i32 %a)", -1),
        ("ssub.sat.i32(i32 %a, i32 2147483647)", -(2**31)),
    ],
)
def test_intrinsics(call, value):
    text = f"define i32 @f(i32 %x) {{\n %a = freeze i32 %x\n %r = call i32 @llvm.{call}\n ret i32 %r\n}}"
    assert everywhere(text, [0xF0FFFFF0], format="ll", opt_level=0)[0] == value


def test_llvm_ir_errors_have_their_line():
    assert "source:2:11: use of undefined value '%b'" in refusal("define i32 @f() {\n  ret i32 %b\n}", "ll")
    assert "source:2: a call to the external" in refusal(
        "define void @f() {\n call void @g()\n ret void\n}\ndeclare void @g()", "ll"
    )


def test_the_kernels_own_data_comes_with_the_result():
    result = mapped("int kernel(int i) { static const short t[] = {1, -1}; return t[i]; }", memory_base=40)
    assert result.files["memory.json"] == '{"base": 40, "words": [4294901761]}\n'
    assert checked_run(result, 1).value == -1


def test_arguments_stay_symbolic_unless_bound():
    text = "int kernel(int a, float b) { return a + (b > 1.0f); }"
    assert Arg(0, "i32") in [x for op in graph_of(text).ops for x in op.operands]
    bound = mapped(text, args={0: 4, 1: 1.5})
    assert ("arg" not in bound.files["instructions.asm"], bound.run().value) == (True, 5)
    assert run_function(bound.source, [4, 0], {}, 10) == 4


def test_a_struct_whose_type_clang_has_optimised_away():
    text = "struct r { char tag; int value; short weight; }; int kernel(struct r *r) { return r[1].weight; }"
    assert everywhere(optimised_ir(text), [0], list(range(6)), "ll")[0] == 5


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ('%0 = "neura.constant() <{value = 1 : i32}> : () -> i32' + " more" * 20, "mlir", "a string is not closed"),
        ("`", "mlir", "source:1"),
        ('digraph { 0 [opcode=add]; 0 -> "" }', "dot", "an empty name"),
    ],
)
def test_what_fuzzing_found(text, format, message):
    assert message in refusal(text, format)


@pytest.mark.parametrize(
    ("table", "read", "value"),
    [
        ("static const struct { char t; int v; } T[2] = {{1, 3}, {4, 6}};", "T[i].v", 6),
        ("static const struct { int v; _Bool ok; } T[9] = {{1, 0}, {4, 1}};", "T[i].v + T[i].ok", 5),
        ('const struct { char n[6]; int v; } T[2] = {{"a", 1}, {"bc", 2}};', "T[i].v + T[i].n[i]", 101),
        ("static const struct { int a : 3, b : 9; int v; } T[2] = {{1, 2, 3}, {2, 200, 7}};", "T[i].b + T[i].v", 207),
    ],
)
def test_padding_in_an_initialiser_takes_no_words(table, read, value):
    assert everywhere(f"int kernel(int i) {{ {table} return {read}; }}", [1])[0] == value


def test_a_static_kernel_and_a_helper_passed_by_pointer():
    text = """static int twice(int n) { return 2 * n; }
        static int call(int (*f)(int), int n) { return f(n); }
        static int kernel(int n) { return call(twice, n) + 1; }
        int other(int n) { return n; }"""
    assert everywhere(text, [4])[0] == 9


def test_host_code_is_passed_over_and_an_op_that_was_not_lowered_is_named():
    host = "llvm.func @main() {\n llvm.intr.lifetime.start 4, %p : !llvm.ptr\n}\nllvm.func @puts(!llvm.ptr)\n"
    host += 'llvm.mlir.global private constant @".str"("\\F2\\00") {addr_space = 0 : i32}\n'
    assert opcodes(code_of(f"module {{\n{host}{SCALE}}}", "mlir")) == opcodes(code_of(SCALE, "mlir"))
    unlowered = SCALE.replace('"neura.sub"(%old) {lhs_value = 5 : i32} : (i32) -> i32', "llvm.freeze %old : i32")
    assert "source:11:10: the op 'llvm.freeze' cannot be mapped; lower it" in refusal(unlowered, "mlir")


def test_a_global_whose_value_is_computed_is_never_taken_for_zeros():
    text = """llvm.mlir.global external @t(VALUE) {addr_space = 0 : i32} : !llvm.array<2 x i8>
      func.func @f() -> i8 {
        %t = "neura.constant"() <{value = @t}> : () -> !llvm.ptr
        %v = "neura.load"(%t) : (!llvm.ptr) -> i8
        "neura.return"(%v) : (i8) -> ()
      }"""
    assert code_of(text.replace("VALUE", '"\\F2a"'), "mlir").signature.image.words == (0xF2, 97)
    steps = """{ %0 = "llvm.mlir.constant"() <{value = 1 : i8}> : () -> i8\n "llvm.return"(%0) : (i8) -> () }"""
    assert "@t has no plain value" in refusal(text.replace("VALUE", "").replace("x i8>", f"x i8> {steps}"), "mlir")


def test_a_pointer_difference_from_a_64_bit_compiler():
    text = optimised_ir("int kernel(int *a) { int *p = a; while (*p < 30) p++; return p - a; }")
    assert everywhere(text, [0], [4, 5, 30], "ll")[0] == 2


def test_nothing_of_llvm_is_left_to_the_garbage_collector_after_a_refusal():
    """It may free a context before the module in it, which crashes the process."""
    with pytest.raises(mapper.InputError) as caught:
        code_of("int kernel(int n) { return n ? kernel(n - 1) : 0; }")
    assert "recursion" in caught.value.cause
    assert all(each.closed for each in gc.get_objects() if type(each) is llvm.ContextRef)
