"""The dialects affine, scf, cf, arith, math and memref."""

import math

import pytest

from mapper import InputError
from mapper.frontend.mlir import read_mlir
from mapper.ir.declared import Float, Integer, Pointer
from mapper.ir.meaning import FailedAssertion
from mapper.ir.types import BYTE_POINTER, F32, I32, from_float, signed, to_float
from mapper.sim.interpret import run_function
from tests.support import DATA, candidates, checked_run, graph_of, interpret, mapped, opcodes
from tools.fuzz import mlir as fuzz

STANDARD = (DATA / "mlir" / "standard.mlir").read_text()
NUMBERS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(5))


def read(text, function=None):
    return read_mlir(text, function, 512)


def kernel(parameters, result, body):
    return f"func.func @kernel({parameters}) -> ({result}) {{\n{NUMBERS}\n{body}\n}}"


def run(text, args=(), words=()):
    """Its value and the words afterwards. A memref is given as the address of its word."""
    code = read(text).code
    memory = dict(enumerate(code.signature.image.words, 512)) | {n: x % 2**32 for n, x in enumerate(words)}
    pairs = zip(args, code.signature.parameters, strict=True)
    given = [from_float(x, F32) if isinstance(x, float) else 4 * x if type == BYTE_POINTER else x for x, type in pairs]
    value = run_function(code, given, memory, 10_000)
    result = code.signature.result
    value = to_float(value, F32) if result == F32 else value and signed(value, result)
    return value, [signed(memory[n], I32) for n in range(len(words))]


def test_a_kernel_of_every_dialect_runs_on_zeonica():
    words, graph = (
        [5, 1, -2, 0, -7, 2, 3, 9, 1, 1, 1, 1, 0, 0, 0],
        graph_of(STANDARD, "mlir", opt_level=0, target="zeonica"),
    )
    after = [5, 3, -8, 0, -7, 6, 12, 9, 1, 3, 4, 1, 3, 14, 4]
    assert interpret(graph, [0, 12, 3], words, "zeonica") == (2 + 4 + 3, after)


@pytest.mark.parametrize("seed", range(12))
def test_random_kernels_agree_with_their_twins_in_python(seed):
    fuzz.check(seed)


def test_shapes_give_the_optimiser_what_c_does():
    loops = """affine.for %i = 0 to 4 { affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j + 1] : memref<?x8xi32>
      affine.store %x, %b[%j, %i] : memref<?x4xi32> } }
      return"""
    source = "void kernel(int a[][8], int b[][4]) { for (int i = 0; i < 4; i++) for (int j = 0; j < 6; j++) "
    ours = graph_of(kernel("%a: memref<?x8xi32>, %b: memref<?x4xi32>", "", loops), "mlir", unroll=1)
    assert len(opcodes(ours)) <= len(opcodes(graph_of(source + "b[j][i] = a[i][j + 1]; }", unroll=1)))


def test_a_loop_that_an_argument_bounds_stays_in_its_row_so_that_rows_can_be_jammed():
    loops = """affine.for %i = 0 to 4 {
        affine.for %j = 1 to %n {
          %x = affine.load %a[%i, %j - 1] : memref<?x3xi32>
          affine.store %x, %a[%i, %j] : memref<?x3xi32> } }
      return"""
    text = kernel("%a: memref<?x3xi32>, %n: index", "", loops)
    jammed = next(each for each in candidates(text, "mlir", factors={7: 2}) if "jammed by 2" in each.recipe)
    for n in (-1, 1, 2, 3):
        after = [word - word % 3 if word % 3 < n else word for word in range(12)]
        assert interpret(jammed.graph, [0, n], range(12))[1] == after
        assert run(text, [0, n], range(12))[1] == after
    assert read(text).notes == ()
    with pytest.raises(FailedAssertion, match="line 10"):
        run(text, [0, 4], range(13))


@pytest.mark.parametrize(
    ("op", "operands", "value"),
    [
        ("arith.ceildivui", [7, 2], 4),
        ("arith.ceildivui", [0, 2], 0),
        ("arith.remsi", [-7, 2], -1),
        ("arith.maxui", [-1, 2], -1),
        ("math.absi", [-7], 7),
        ("math.ctlz", [5], 29),
        ("math.ctpop", [-2], 31),
        ("arith.maximumf", [1.0, math.nan], math.nan),
        ("arith.maximumf", [-0.0, 0.0], 0.0),
        ("arith.minimumf", [0.0, -0.0], -0.0),
        ("arith.maxnumf", [1.0, math.nan], 1.0),
        ("math.floor", [-1.5], -2.0),
        ("math.round", [2.5], 3.0),
        ("math.rsqrt", [4.0], 0.5),
        ("math.copysign", [3.0, -1.0], -3.0),
    ],
)
def test_arithmetic(op, operands, value):
    type, names = "f32" if isinstance(value, float) else "i32", ["%a", "%b"][: len(operands)]
    body = f"%r = {op} {', '.join(names)} : {type}\nreturn %r : {type}"
    assert repr(run(kernel(", ".join(f"{x}: {type}" for x in names), type, body), operands)[0]) == repr(value)


def test_a_function_without_an_expansion_is_a_call():
    body = "%e = math.erf %x : f32\n%r = call @sqrtf(%e) : (f32) -> f32\nreturn %r : f32"
    text = "func.func private @sqrtf(f32) -> f32\n" + kernel("%x: f32", "f32", body)
    assert opcodes(read(text).code)[:2] == ["call_erff", "sqrt"]


CONTROL = {
    "parallel": (
        """%zero = arith.constant 0 : index
        %r = scf.parallel (%i, %j) = (%c1, %c0) to (%n, %c4) step (%c1, %c2) init (%zero) -> index {
          %p = arith.muli %i, %j : index
          scf.reduce(%p : index) { ^bb0(%x: index, %y: index):
            %s = arith.addi %x, %y : index
            scf.reduce.return %s : index }
        }""",
        lambda n: sum(i * j for i in range(1, n) for j in (0, 2)),
    ),
    "affine parallel": (
        """%sum = affine.parallel (%i, %j) = (0, 1) to (min(symbol(%n), 3), 4) reduce ("addi") -> (i32) {
          %p = affine.apply affine_map<(d0, d1) -> (d0 * 10 + d1)>(%i, %j)
          %q = arith.index_cast %p : index to i32
          affine.yield %q : i32
        }
        %r = arith.index_cast %sum : i32 to index""",
        lambda n: sum(i * 10 + j for i in range(min(n, 3)) for j in range(1, 4)),
    ),
    "index_switch": (
        """%r = scf.index_switch %n -> index
        case 4 { scf.yield %c1 : index }
        case 0 { scf.yield %c2 : index }
        default { scf.yield %n : index }""",
        lambda n: {4: 1, 0: 2}.get(n, n),
    ),
    "switch in a region": (
        """%v = arith.index_cast %n : index to i32
        %r = scf.execute_region -> index {
          cf.switch %v : i32, [default: ^other, 3: ^done(%c1 : index), 4: ^done(%c2 : index)]
        ^other:
          scf.yield %c4 : index
        ^done(%x: index):
          scf.yield %x : index
        }""",
        lambda n: {3: 1, 4: 2}.get(n, 4),
    ),
    "generic": (
        """%r = "affine.for"(%n, %c2) <{lowerBoundMap = affine_map<() -> (1)>, step = 2 : index,
          upperBoundMap = affine_map<()[s0] -> (s0 * 2)>, operandSegmentSizes = array<i32: 0, 1, 1>}> ({
        ^bb0(%i: index, %s: index):
          %less = "arith.cmpi"(%i, %c4) <{predicate = 2 : i64}> : (index, index) -> i1
          %x = "arith.select"(%less, %i, %c1) : (i1, index, index) -> index
          %t = "arith.addi"(%s, %x) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
          "affine.yield"(%t) : (index) -> ()
        }) : (index, index) -> index loc("a.c":3:1)""",
        lambda n: 2 + sum(i if i < 4 else 1 for i in range(1, 2 * n, 2)),
    ),
}


@pytest.mark.parametrize("name", CONTROL)
def test_control_flow(name):
    body, twin = CONTROL[name]
    text = kernel("%n: index", "index", f"{body}\nreturn %r : index")
    assert [run(text, [n])[0] for n in (0, 3, 4)] == [twin(n) for n in (0, 3, 4)]


@pytest.mark.parametrize(
    ("view", "type", "word"),
    [
        ("memref.subview %a[1, %c1] [2, 2] [2, 3] : A to T", "memref<2x2xi32, strided<[12, 3], offset: ?>>", 22),
        ("memref.cast %a : A to T", "memref<?x?xi32>", 7),
        (
            "memref.reinterpret_cast %a to offset: [2], sizes: [3, 3], strides: [1, %c4] : A to T",
            "memref<3x3xi32, strided<[1, ?], offset: 2>>",
            7,
        ),
        ("memref.expand_shape %flat [[0, 1]] output_shape [3, 8] : memref<24xi32> into T", "memref<3x8xi32>", 9),
        ('"polygeist.subindex"(%a, %c2) : (A, index) -> T', "memref<?x6xi32>", 19),
    ],
)
def test_a_view_gives_its_own_strides(view, type, word):
    body = f"""%flat = memref.collapse_shape %a [[0, 1]] : A into memref<24xi32>
      %v = {view}
      %r = memref.load %v[%c1, %c1] : T
      return %r : i32"""
    text = kernel("%a: A", "i32", body).replace("A", "memref<4x6xi32>").replace("T", type)
    assert run(text, [0], range(24))[0] == word


def test_a_size_that_is_needed_becomes_an_argument():
    body = """%columns = memref.dim %b, %c1 : memref<?x?xi32>
      %last = arith.subi %columns, %c1 : index
      %r = memref.load %a[%c1, %last] : memref<?x?xi32>
      return %r : i32"""
    text = kernel("%a: memref<?x?xi32>, %b: memref<?x?xi32>", "i32", body)
    assert read(text).notes == ("Of the kernel's arguments, 2 is size 1 of argument 0; 3 is size 1 of argument 1.",)
    assert run(text, [0, 0, 5, 3], range(10))[0] == 7


def test_memrefs_that_a_loop_swaps_keep_their_shapes():
    body = """%x = memref.cast %a : memref<2x3xi32> to memref<?x?xi32>
      %y = memref.cast %b : memref<3x2xi32> to memref<?x?xi32>
      %m:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %q = %y) -> (memref<?x?xi32>, memref<?x?xi32>) {
        scf.yield %q, %p : memref<?x?xi32>, memref<?x?xi32>
      }
      %r = memref.load %m#0[%c1, %c0] : memref<?x?xi32>
      return %r : i32"""
    text = kernel("%a: memref<2x3xi32>, %b: memref<3x2xi32>, %n: index", "i32", body)
    assert [run(text, [0, 6, n], range(12))[0] for n in range(3)] == [3, 8, 3]


def test_what_torch_mlir_writes():
    text = """module attributes {torch.debug_module_name = "Net"} {
      ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
      func.func @forward(%x: tensor<1x2xi32>) -> (tensor<2xi32>, f32) {
        %low = arith.constant 0xFF800000 : f32
        %true = arith.constant true
        %w = arith.constant dense_resource<weights> : tensor<2xi32>
        %flat = tensor.collapse_shape %x [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>
        %in = bufferization.to_memref %flat : memref<2xi32>
        %out = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
        memref.copy %in, %out : memref<2xi32> to memref<2xi32>
        cf.assert %true, "sizes differ"
        affine.for %i = 0 to 2 {
          %a = affine.load %out[%i] : memref<2xi32>
          %b = tensor.extract %w[%i] : tensor<2xi32>
          %p = arith.muli %a, %b : i32
          affine.store %p, %out[%i] : memref<2xi32>
        }
        %r = bufferization.to_tensor %out : memref<2xi32>
        return %r, %low : tensor<2xi32>, f32
      }
    }
    {-# dialect_resources: { builtin: { weights: "0x0400000003000000FEFFFFFF" } } #-}"""
    found = read(text)
    memory = {0: 5, 1: 6, 2: 0, 3: 0} | dict(enumerate(found.code.signature.image.words, 512))
    run_function(found.code, [0, 8, 12], memory, 100)
    assert [signed(memory[memory[2] // 4 + n], I32) for n in range(2)] == [15, -12]
    assert to_float(memory[3], F32) == -math.inf
    assert "1 is the address for result 0; 2 is the address for result 1" in found.notes[0]
    assert "the tensor<2xi32> whose values the file leaves out" in read(text.partition("{-#")[0]).notes[0]


@pytest.mark.parametrize(
    ("sign", "type", "lower", "upper", "step", "x", "trips"),
    [
        ("", "i8", "%zero", "arith.constant 127", 2, 0, 64),
        ("unsigned", "i8", "%zero", "arith.addi %x, %zero", 100, 250, 3),
        ("", "index", "%zero", "arith.addi %x, %zero", 10**9, 2 * 10**9 + 5, 3),
        ("", "i8", "%x", "arith.addi %x, %step", 10, 120, 0),
    ],
)
def test_a_loop_at_the_end_of_its_type(sign, type, lower, upper, step, x, trips):
    body = f"""%zero = arith.constant 0 : {type}
      %step = arith.constant {step} : {type}
      %upper = {upper} : {type}
      %r = scf.for {sign} %i = {lower} to %upper step %step iter_args(%n = %c0) -> index : {type} {{
        %m = arith.addi %n, %c1 : index
        scf.yield %m : index
      }}
      return %r : index"""
    assert run(kernel(f"%x: {type}", "index", body), [x])[0] == trips


@pytest.mark.parametrize(
    ("type", "count", "literal", "words"),
    [
        ("f32", 2, "[1.0, 0xFF800000]", [0x3F800000, 0xFF800000]),
        ("f64", 2, "0x7FF0000000000000", [0, 0x7FF << 20] * 2),
        ("f32", 2, '"0x0000803F"', [0x3F800000] * 2),
        ("i1", 3, '"0x02"', [0x000100]),
        ("i1", 10, '"0x0102"', [1, 0, 0x0100]),
        ("i1", 10, '"0xFF"', [0x01010101, 0x01010101, 0x0101]),
        ("index", 2, "[1, 4294967296]", [1, 0, 0, 1]),
        ("index", 2, "[1, -1]", [1, 2**32 - 1]),
        ("i16", 3, "[1, -1, 2]", [0xFFFF0001, 2]),
        ("i24", 2, "[1, -1]", [1, 0xFFFFFF]),
    ],
)
def test_the_spellings_of_dense_values(type, count, literal, words):
    shape = f"<{count}x{type}>"
    own = kernel("", "", f"%t = arith.constant dense<{literal}> : tensor{shape}\nreturn")
    shared = kernel("", "", f"%m = memref.get_global @g : memref{shape}\nreturn")
    for text in (own, f"memref.global @g : memref{shape} = dense<{literal}>\n{shared}"):
        assert list(read(text).code.signature.image.words) == words


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        ("cf.br ^next(%s : tensor<2x2xi32>)\n^next(%r: tensor<2x2xi32>):", "needs a copy"),
        ("%r = memref.collapse_shape %m [[0, 1]] : memref<2x2xi32> into memref<4xi32>", "needs a copy"),
        ("%r = arith.truncf %x downward : f64 to f32", "only if it rounds to the nearest even"),
        ('%r = "arith.truncf"(%x) <{roundingmode = 3 : i32}> : (f64) -> f32', "only if it rounds to the nearest even"),
        ("%r = memref.cast %m : memref<2x2xi32> to memref<1x4xi32>", "cannot turn"),
        ("%r = memref.cast %m : memref<2x2xi32> to memref<2x2xf32>", "cannot turn"),
        ("%r = arith.extf %x : f64 to f32", "cannot take (f64) to f32"),
        ("scf.index_switch %c0 case 4294967296 { scf.yield } default { scf.yield }", "too large for an index"),
    ],
    ids=range(8),
)
def test_what_would_lose_its_meaning_is_refused(op, cause):
    body = f"""%s = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x4xi32> to tensor<2x2xi32>
      %m = bufferization.to_memref %s : memref<2x2xi32>
      {op}
      return"""
    with pytest.raises(InputError) as error:
        read(kernel("%t: tensor<4x4xi32>, %x: f64", "", body))
    assert (error.value.line, cause in error.value.cause) == (9, True), error.value


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        ("memref.global @g : memref<1xi32> = dense<1>", "%m = memref.get_global @g : memref<1xi32>"),
        ("func.func @g() { return }", "call @g() : () -> ()"),
    ],
)
def test_a_symbol_with_two_definitions_is_refused(definition, use):
    with pytest.raises(InputError, match="@g is defined twice, first in line 1") as error:
        read(f"{definition}\nmodule {{\n{definition}\n}}\n" + kernel("", "", f"{use}\nreturn"), "kernel")
    assert error.value.line == 3


def test_neura_ops_do_not_drop_strides():
    body = """%m = "neura.sel"(%b, %a, %a) : (i1, T, T) -> T
      %r = neura.load_indexed %m[%c1 : index] T : i32
      return %r : i32"""
    with pytest.raises(InputError, match="would lose the strides"):
        read(kernel("%a: T, %b: i1", "i32", body).replace("T", "memref<4xi32, strided<[2]>>"))


def test_an_index_has_64_bits_only_if_a_constant_needs_them():
    text = kernel(
        "%n: index", "index", "%big = arith.constant N : index\n%r = arith.addi %n, %big : index\nreturn %r : index"
    )
    assert [read(text.replace("N", str(n))).code.signature.result for n in (7, 2**40)] == ["i32", "i64"]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("arith.shrui", "arith.shru", 42, "the op 'arith.shru' cannot be mapped; did you mean 'shrui'?"),
        ("arith.shrui", "arith.addf", 42, "arith.addf cannot take (i32, i32) to i32"),
        ("arith.shrui", "linalg.add", 42, "the op 'linalg.add' cannot be mapped; bufferize the module"),
        ("arith.shrui", "vector.splat", 42, "a vector op (vector.splat) cannot be mapped"),
        ("%a[%i, %j]", "%a[%i]", 27, "affine.store needs 2 indices here, but has 1"),
        ("mod 4", "mod 0", 24, "divides by positive numbers only, not by 0"),
        ("step 2", "step 0", 19, "a loop's step must be positive"),
        ("[1, 4] [1, 1]", "[2, 4] [1, 1]", 21, "the sizes of this memref.subview are not those of"),
        ("affine.yield %l : i32", "", 22, "the loop carries 1 values, but its body yields 0"),
        ("%c = arith", "%z = call @larger(%x, %x) : (i32, i32) -> i32\n%c = arith", 7, "recursion cannot be mapped"),
        ("memref<2x2xi32> = dense<[[1, -2], [3, 4]]>", "memref<2000x2000xi32> = dense<1>", 5, "over the limit"),
    ],
    ids=range(11),
)
def test_a_fault_is_refused_with_its_line(old, new, line, cause):
    with pytest.raises(InputError) as error:
        read(STANDARD.replace(old, new))
    assert (error.value.line, cause in error.value.cause) == (line, True), error.value


def test_an_array_that_outlives_the_trip_that_allocates_it_is_refused():
    body = """%r = scf.for %i = %c0 to %c4 step %c1 iter_args(%old = %a) -> (memref<2xi32>) {
        %new = memref.alloc() : memref<2xi32>
        scf.yield %new : memref<2xi32>
      }
      return"""
    with pytest.raises(InputError, match="a memref that a loop allocates is passed on"):
        read(kernel("%a: memref<2xi32>", "", body))


def test_calls_that_multiply_are_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr("mapper.support.limits.INSTRUCTIONS", 500)
    twice = "func.func @f{0}() {{\n call @f{1}() : () -> ()\n call @f{1}() : () -> ()\n return\n}}\n".format
    text = "".join(twice(n, n + 1) for n in range(40)) + "func.func @f40() {\n return\n}"
    with pytest.raises(InputError, match="with each call inlined, is 501, over the limit"):
        read(text, "f0")


@pytest.mark.parametrize(
    ("type", "value", "words"),
    [
        ("i1", 1, [0xFFFF01FF, -1, -1, -1]),
        ("i8", 7, [0xFFFF07FF, -1, -1, -1]),
        ("i16", 7, [0x0007FFFF, -1, -1, -1]),
        ("index", 7, [-1, 7, -1, -1]),
        ("i64", 2**32 + 7, [-1, -1, 7, 1]),
        ("f64", 0x3FF << 52, [-1, -1, 0, 0x3FF << 20]),
    ],
)
def test_an_element_takes_its_own_bytes(type, value, words):
    text = kernel(f"%a: memref<2x{type}>, %x: {type}", "", f"memref.store %x, %a[%c1] : memref<2x{type}>\nreturn")
    assert run(text, [0, value], [-1] * 4)[1] == [signed(word % 2**32, I32) for word in words]


def test_views_and_copies_of_narrow_elements_count_elements():
    body = """%row = memref.subview %a[1, 0] [1, 2] [1, 2] : memref<2x4xi16> to memref<2xi16, strided<[2], offset: 4>>
      memref.copy %row, %b : memref<2xi16, strided<[2], offset: 4>> to memref<2xi16>
      return"""
    text = kernel("%a: memref<2x4xi16>, %b: memref<2xi16>", "", body)
    assert run(text, [0, 4], [0x20001, 0x40003, 0x60005, 0x80007, 0])[1][4] == 0x70005


def test_the_argument_is_the_first_element_and_an_open_offset_counts_from_it():
    text = kernel("%a: T", "i16", "%v = affine.load %a[1] : T\nreturn %v : i16")
    words = [0x20001, 0x40003]
    assert run(text.replace("T", "memref<2xi16, strided<[1], offset: 2>>"), [0], words)[0] == 2
    assert run(text.replace("T", "memref<2xi16, strided<[1], offset: ?>>"), [0, 2], words)[0] == 4


def test_the_interface_has_the_names_and_the_element_types():
    body = "%v = memref.load %in[%c1, %arg1] : memref<?x?xui8>\nreturn %v, %x_1 : ui8, f64"
    interface = read(kernel("%in: memref<?x?xui8>, %arg1: index, %x_1: f64", "ui8, f64", body)).interface
    byte, index = Integer(1, 8, False), Integer(4, 32, True)
    assert interface.names == ("in", "", "x_1", "", "", "")
    assert interface.parameters == (Pointer(byte), index, Float(8), index, Pointer(byte), Pointer(Float(8)))


@pytest.mark.parametrize(
    ("array", "further"),
    [("memref<2x3xi32>", []), ("memref<?x3xi32>", []), ("memref<2x?xi32>", [3])],
)
@pytest.mark.parametrize("column", [-1, 3])
def test_a_subscript_outside_its_row_fails_an_assertion(array, further, column):
    text = kernel(f"%a: {array}, %j: index", "i32", f"%v = memref.load %a[%c1, %j] : {array}\nreturn %v : i32")
    assert run(text, [0, 2, *further], range(9))[0] == 5
    with pytest.raises(FailedAssertion, match="line 7"):
        run(text, [0, column, *further], range(9))


@pytest.mark.parametrize(("subscript", "assertions"), [("%i * 2 + 1", 0), ("(%i * 5) mod 8", 0), ("%i * 2 + 2", 1)])
def test_constants_prove_a_subscript_where_they_can(subscript, assertions):
    body = f"affine.for %i = 0 to 4 {{ affine.store %x, %a[{subscript}] : memref<8xi32> }}\nreturn"
    assert opcodes(read(kernel("%a: memref<8xi32>, %x: i32", "", body)).code).count("assert") == assertions


def test_a_cast_to_a_fixed_size_asserts_that_size():
    body = """%b = memref.cast %a : memref<2x?xi32> to memref<2x3xi32>
      %v = memref.load %b[%c1, %c0] : memref<2x3xi32>
      return %v : i32"""
    text = kernel("%a: memref<2x?xi32>", "i32", body)
    assert run(text, [0, 3], range(8))[0] == 3
    with pytest.raises(FailedAssertion, match="line 7"):
        run(text, [0, 4], range(8))


def test_a_run_lays_lists_out_by_element_type_and_refuses_a_subscript_by_line():
    body = "%v = memref.load %a[%c1, %j] : T\nmemref.store %v, %a[%c0, %j] : T\nreturn %v : i8"
    text = kernel("%a: T, %j: index", "i8", body).replace("T", "memref<2x3xi8>")
    result = mapped(text, format="mlir", target="zeonica", opt_level=0)
    found = checked_run(result, [1, 2, 3, 4, -5, 6], 1)
    assert (found.value, found.arrays[0]) == (-5, [1, -5, 3, 4, -5, 6])
    with pytest.raises(InputError, match="line 7"):
        result.run([1, 2, 3, 4, 5, 6, 7, 8], 3)


def test_a_pointer_of_polygeists_may_step_back():
    body = """%p = "polygeist.subindex"(%a, %c2) : (memref<4xi32>, index) -> memref<?xi32>
      %v = affine.load %p[-1] : memref<?xi32>
      return %v : i32"""
    assert run(kernel("%a: memref<4xi32>", "i32", body), [0], [5, 6, 7, 8])[0] == 6


def test_a_cf_assert_is_tested_where_it_is_reached():
    body = """%small = arith.cmpi slt, %n, %c4 : index
      scf.if %checks { cf.assert %small, "too large" }
      return %n : index"""
    text = kernel("%n: index, %checks: i1", "index", body)
    assert [run(text, args)[0] for args in ([3, 1], [4, 0])] == [3, 4]
    with pytest.raises(FailedAssertion, match="line 8"):
        run(text, [4, 1])


def test_an_assertion_alone_makes_no_size_an_argument():
    body = """%rows = memref.dim %a, %c0 : memref<?xi32>
      %fits = arith.cmpi eq, %rows, %c4 : index
      cf.assert %fits, "sizes differ"
      %v = memref.load %a[%c1] : memref<?xi32>
      return %v : i32"""
    text = kernel("%a: memref<?xi32>", "i32", body)
    assert run(text, [0], [5, 6])[0] == 6
    assert read(text).notes == ("The cf.assert of line 9 is left out: it tests a value that the kernel is not given.",)


COUNTING = """%r = scf.for %i = LOWER to UPPER step %c2 iter_args(%s = %c0) -> index {
    %t = arith.addi %s, %c1 : index
    scf.yield %t : index }"""


@pytest.mark.parametrize(
    ("body", "fine", "value", "wraps"),
    [
        (
            "%end = arith.addi %n, %c4 : index\n" + COUNTING.replace("LOWER", "%n").replace("UPPER", "%end"),
            2**31 - 5,
            2,
            2**31 - 4,
        ),
        (
            "%from = arith.constant 2147483644 : index\n" + COUNTING.replace("LOWER", "%from").replace("UPPER", "%n"),
            2**31 - 2,
            1,
            2**31 - 1,
        ),
        ("%r = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%n)", 2**31 - 4, 2**29 - 1, 2**31 - 3),
        ("%r = affine.apply affine_map<(d0) -> ((d0 mod 4 * 1073741824) floordiv 2)>(%n)", 1, 2**29, 2),
    ],
    ids=["bound", "last step", "ceildiv", "floordiv"],
)
def test_an_overflow_that_the_ops_do_not_allow_for_fails_an_assertion(body, fine, value, wraps):
    text = kernel("%n: index", "index", f"{body}\nreturn %r : index")
    assert run(text, [fine])[0] == value
    with pytest.raises(FailedAssertion):
        run(text, [wraps])


@pytest.mark.parametrize(
    ("cast", "value", "with_64_bits"), [("index_cast", -2, 2**33 - 2), ("index_castui", 2**32 - 2, 2**33 - 2)]
)
def test_index_arithmetic_and_casts_keep_the_bits_of_an_index(cast, value, with_64_bits):
    body = f"""%i = arith.index_cast %x : i64 to index
      %twice = arith.muli %i, %c2 : index
      %r = arith.{cast} %twice : index to i64
      return %r : i64"""
    assert run(kernel("%x: i64", "i64", body), [2**32 - 1])[0] == value
    wide = "%big = arith.constant 4294967296 : index\n" + body
    assert run(kernel("%x: i64", "i64", wide), [2**32 - 1])[0] == with_64_bits


@pytest.mark.parametrize(
    "body",
    [
        "%r = affine.apply affine_map<(d0) -> (d0 + 4294967296)>(%c1)",
        "%t = arith.constant dense_resource<t> : tensor<1xindex>\n%r = tensor.extract %t[%c0] : tensor<1xindex>",
    ],
)
def test_a_constant_in_a_map_or_a_resource_widens_the_index_too(body):
    resource = '{-# dialect_resources: { builtin: { t: "0x080000000100000001000000" } } #-}'
    assert run(kernel("", "index", f"{body}\nreturn %r : index") + resource)[0] == 2**32 + 1


@pytest.mark.parametrize("width", [1, 8, 13, 32, 64])
@pytest.mark.parametrize("op", ["mulsi", "mului", "addui"])
def test_the_extended_ops(op, width):
    type, mask = f"i{width}", 2**width - 1
    second = "i1" if op == "addui" else type
    types = f"{type}, i1" if op == "addui" else type
    for a, b in [(mask, mask), (mask // 2 + 1, mask // 2), (0x123456789ABCDEF1 & mask, 0xFEDCBA9876543211 & mask)]:
        whole = {"mulsi": signed(a, type) * signed(b, type), "mului": a * b, "addui": a + b}[op]
        for n, (result, value) in enumerate([(type, whole), (second, whole >> width)]):
            body = f"%r:2 = arith.{op}_extended %a, %b : {types}\nreturn %r#{n} : {result}"
            assert run(kernel(f"%a: {type}, %b: {type}", result, body), [a, b])[0] == signed(value & mask, result)
