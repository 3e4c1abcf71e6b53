"""mapped.mlir says what was mapped, and all that is printed as Neura IR reads back with the same meaning."""

import re
from dataclasses import replace

import pytest

from mapper import InputError
from mapper.dfg.prepare import prepared_function
from mapper.frontend.mlir import read_mlir
from mapper.ir.graph import Graph
from mapper.ir.meaning import FailedAssertion
from mapper.ir.ops import Const, Image, Op, Ref, Signature, const
from mapper.ir.printer import print_function, print_graph
from mapper.sim.interpret import run_function
from mapper.targets import TARGETS
from tests.support import array, checked_run, code_of, example, mapped


def without_lines(graph):
    return [replace(op, line=0) for op in graph.ops]


@pytest.mark.parametrize("distance", [1, 2, 3])
def test_it_reads_back_as_the_same_graph(distance):
    ops = (
        Op(0, "grant_once", (const(1, "i32"),), "i32"),
        Op(1, "phi", (Ref(0, "i32"), Ref(2, "i32", distance)), "i32"),
        Op(2, "add", (Ref(1, "i32"), const(1, "i32")), "i32"),
    )
    result = mapped(print_graph(Graph(Signature("g"), ops)), format="mlir", keep_graph=True)
    assert without_lines(code_of(result.files["mapped.mlir"], "mlir")) == list(ops)


def test_each_register_has_an_id_of_its_own_when_tiles_differ():
    arch = array(2, 1, registers=16, tile_overrides=[{"tile_x": 1, "tile_y": 0, "num_registers": 8}])
    result = example("fir", arch, unroll=1)
    pattern = r"\{id = (\d+) : i32, [^}]*per_tile_register_id = (\d+)"
    named = {(int(id), int(local)) for id, local in re.findall(pattern, result.files["mapped.mlir"])}
    used = {(each.tile, each.register) for each in result.mapping.lifetimes}
    assert {tile.x for tile, _ in used} == {0, 1}
    assert named == {(16 * tile.x + register, register) for tile, register in used}


@pytest.mark.parametrize("target", ["neura", "zeonica"])
def test_the_kernels_own_words_stay_where_they_were(target):
    table = "static const int t[5] = {11, 22, -33, 44}; int kernel(int i) { return t[i & 3]; }"
    first = mapped(table, memory_base=40, target=target, opt_level=0)
    again = mapped(first.files["mapped.mlir"], format="mlir", target=target)
    assert again.graph.signature.image == Image(40, (11, 22, 2**32 - 33, 44, 0))
    assert checked_run(again, 2).value == -33
    assert "The file gives the place of the kernel's own words, so they lie from word 40." in again.notes


@pytest.mark.parametrize("memory_base", [512, 2], ids=["far table", "table at the offsets"])
def test_constant_offsets_that_stand_as_bases_read_back(memory_base):
    """Each iteration loads what the one before has stored, so the accesses must be ordered anew."""
    text = """static const int t[4] = {3, 1, 4, 2};
    int kernel(int n, const int *at, int *a) {
      int sum = 0;
      for (int i = 0; i < n; i++) { int *p = a + at[i]; sum += p[5] * p[-2]; p[3] = sum + t[sum & 3]; }
      return sum;
    }"""
    first = mapped(text, target="neura", schedule="none", memory_base=memory_base)
    indexed = [op for op in first.graph.ops if op.opcode.endswith("_indexed") and isinstance(op.operands[-2], Const)]
    bases = {(op.opcode, op.operands[-2].signed) for op in indexed}
    assert bases >= {("load_indexed", 5), ("load_indexed", -2), ("store_indexed", 3)}
    again = mapped(first.files["mapped.mlir"], format="mlir", target="neura")
    args = 4, [2, 7, 4, 2], list(range(10, 24))
    original, reread = checked_run(first, *args), checked_run(again, *args)
    assert original.compared_with == "native"
    assert (reread.value, list(reread.arrays[2])) == (original.value, list(original.arrays[2]))


def test_a_narrow_argument_is_printed_as_the_word_that_the_program_reads():
    first = mapped("int kernel(signed char x, _Bool b) { return b ? x >> 1 : 7; }", target="zeonica", opt_level=0)
    again = mapped(first.files["mapped.mlir"], format="mlir", target="zeonica")
    assert [checked_run(again, -6, b).value for b in (0, 1)] == [7, -3]


BYTES = """memref.global @t : memref<3xi16> = dense<[5, -6, 7]>
func.func @kernel(%a: memref<4xi8>, %i: index) -> i16 {
  %t = memref.get_global @t : memref<3xi16>
  %x = memref.load %t[%i] : memref<3xi16>
  %low = arith.trunci %x : i16 to i8
  memref.store %low, %a[%i] : memref<4xi8>
  return %x : i16
}"""


def test_byte_pointers_sized_accesses_and_assertions_read_back():
    code = read_mlir(print_function(read_mlir(BYTES, None, 40).code), None, 512).code
    memory = {1: 0} | dict(enumerate(code.signature.image.words, code.signature.image.base))
    assert (run_function(code, [4, 1], memory, 9), memory[1]) == (2**16 - 6, 0xFA00)
    with pytest.raises(FailedAssertion):
        run_function(code, [4, 3], memory, 9)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{align = 2 : i32, size = 2 : i32}", "", "needs a load or a store with a size"),
        ("!mapper.byte_ptr", "!llvm.ptr", "has a size, but its pointer counts words"),
        ("%arg0: !mapper.byte_ptr", "%arg0: !llvm.ptr", "mixes a pointer that counts bytes with one that counts words"),
        ("count = 2", "count = 1", "must be at most 1 unsigned decimal numbers"),
        ("count = 2", "count = 2000000", "over the limit"),
        ("base = 40", "base = 0", "must lie between 1 and"),
        ("values =", "value =", "needs the whole numbers 'base' and 'count', and the string 'values'"),
    ],
)
def test_a_printed_kernel_that_has_lost_its_meaning_is_refused(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_mlir(print_function(read_mlir(BYTES, None, 40).code).replace(old, new), None, 512)


def test_a_narrow_access_between_the_steps_reads_back():
    words = prepared_function(read_mlir(BYTES, None, 40).code, TARGETS["neura"])
    code = read_mlir(print_function(words), None, 512).code
    memory = {1: 0} | dict(enumerate(code.signature.image.words, 40))
    assert (run_function(code, [1, 2], memory, 9), memory[1]) == (7, 0x070000)


def test_a_graph_cannot_count_bytes():
    text = """func.func @kernel(%a: !mapper.byte_ptr) -> i32 {
      %x = "neura.load"(%a) {size = 4 : i32, align = 4 : i32} : (!mapper.byte_ptr) -> !neura.data<i32, i1>
      neura.return_value %x : !neura.data<i32, i1>
    }"""
    with pytest.raises(InputError, match="cannot stand in the dataflow form"):
        read_mlir(text, None, 512)
