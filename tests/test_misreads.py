"""What an input says is read, refused or named in a note. It is never dropped."""

import pytest

import mapper
from mapper.frontend.read import read_kernel
from mapper.ir.mapping import Tile
from mapper.ir.types import F32, from_float
from mapper.machine.build import remarks
from mapper.machine.load import load_architecture
from mapper.sim.interpret import run_function
from mapper.stages.reading import open_source
from tests.support import array, built, code_of, mapped

GRID = "per_cgra_defaults: {rows: 2, columns: 2}\n"
TRIPLE = """func.func @kernel(%n: i32) -> i32 {
  %one = "neura.constant"() <{value = 1 : i32}> : () -> i32
  neura.br %one : i32 to ^l
^l(%x: i32):
  %y = "neura.mul"(%x) {latency = 5 : i32, rhs_value = 3 : i32} : (i32) -> i32
  %c = "neura.icmp"(%y, %n) <{cmpType = "slt"}> : (i32, i32) -> i1
  neura.cond_br %c : i1 then %y : i32 to ^l else to ^d
^d:
  "neura.return"(%y) : (i32) -> ()
}"""


def kernel_of(text, format):
    return read_kernel(open_source(text, format), None, 512, (), ())


def one_op(op, type, result=None, attributes=""):
    return f"""func.func @kernel(%a: {type}, %b: {type}) -> {result or type} {{
      %s = "neura.{op}"(%a, %b) {{{attributes}}} : ({type}, {type}) -> {result or type}
      "neura.return"(%s) : ({result or type}) -> ()
    }}"""


def test_a_latency_attribute_counts_as_the_architectures_would_and_survives_the_mapped_ir():
    marked = mapped(TRIPLE, array(), "mlir")
    plain = mapped(TRIPLE.replace("latency = 5 : i32, ", ""), array(op_latency={"mul": 5}), "mlir")
    assert marked.ii == plain.ii >= 5
    assert kernel_of(marked.files["mapped.mlir"], "mlir").latencies == {"mul": 5}
    assert kernel_of("digraph { 0 [opcode=mul, latency=3] }", "dot").latencies == {"mul": 3}


@pytest.mark.parametrize(("op", "value"), [("add", 3.5), ("sub", -0.5), ("mul", 3.0), ("div", 0.75)])
def test_arithmetic_on_floats_is_float_arithmetic(op, value):
    words = [from_float(1.5, F32), from_float(2.0, F32)]
    assert run_function(code_of(one_op(op, "f32"), "mlir"), words, {}, 9) == from_float(value, F32)


def test_an_unsigned_type_divides_without_sign_and_an_index_cast_keeps_it():
    assert run_function(code_of(one_op("div", "ui32"), "mlir"), [2**32 - 2, 2], {}, 9) == 2**31 - 1
    cast = """func.func @f(%a: i32) -> index {
      %i = "neura.cast"(%a) <{cast_type = "indexCast"}> : (i32) -> index
      "neura.return"(%i) : (index) -> ()
    }"""
    assert run_function(code_of(cast, "mlir"), [2**32 - 1], {}, 9) == 2**64 - 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TRIPLE.replace("  %c =", '  %z = "neura.mul"(%y, %y) : (i32, i32) -> i32\n  %c ='),
            "source:6: this mul has the latency 1, but the one on line 5 has 5",
        ),
        (TRIPLE.replace("latency", "Latency"), "source:5: unknown attribute 'Latency'; did you mean 'latency'"),
        (TRIPLE.replace("5 : i32", '"5"'), 'latency is "5", not a whole number'),
        (TRIPLE.replace("5 : i32", "0 : i32"), "at least a cycle"),
        (TRIPLE.replace("latency", "operand_1_value"), "operand 1 is given twice"),
        (TRIPLE.replace("rhs_value", "operand_4_value"), "operand 1 is missing"),
        (TRIPLE.replace("{value", "{predicate = false, value"), "'predicate' is false"),
        (TRIPLE.replace('"slt"}>', '"slt"}> {cmpType = "eq"}'), "'cmpType' stands twice"),
        (one_op("rem", "f32"), "source:2: rem cannot take (f32, f32) to f32"),
        (one_op("icmp", "f32", "i1", 'cmpType = "slt"'), "icmp_slt cannot take"),
        (one_op("add", "i32", "f32"), "cannot take (i32, i32) to f32"),
        (one_op("add", "i32", "i64"), "cannot take (i32, i32) to i64"),
    ],
    ids=range(12),
)
def test_neura_ir_that_would_be_misread_is_refused(text, message):
    with pytest.raises(mapper.InputError) as caught:
        mapped(text, format="mlir")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("0 -> 1 [Distanse=2]", "source:3: unknown attribute 'Distanse'; did you mean 'distance'"),
        ("0 -> 1 [Distance=2, distance=1]", "source:3: 0 -> 1: distance is both"),
        ("0 -> 1 [Distance=2, Distance=1]", "Distance is both '2' and '1'"),
        ("edge [distance=1]; 0 -> 1 [Distance=2]", "distance is both"),
        ("edge [dist=2]; 0 -> 1", "did you mean 'distance'"),
        ("0 -> 1 [distance=2, distance=1]", "distance is both '2' and '1'"),
        ('"1" [opcode=mul]', "source:3: 1: opcode is both 'add' and 'mul'"),
        ("1 [distance=1]", "distance belongs on an edge"),
        ("0 -> 1 [latency=2]", "latency belongs on a node"),
        ("0 -> 1 [key=a]; 0 -> 1 [key=a]", "are merged"),
        ("}\ndigraph { 2 [opcode=add]", "source:4: text follows the end of the graph"),
    ],
)
def test_dot_that_would_be_misread_is_refused(rest, message):
    with pytest.raises(mapper.InputError) as caught:
        mapped(f"digraph {{\n0 [opcode=add]; 1 [opcode=add];\n{rest}\n}}", format="dot")
    assert message in str(caught.value)


def test_an_attribute_in_capitals_is_read():
    text = "digraph { 0 [opcode=load, latency=2]; 1 [opcode=sub]; 0 -> 1 [operand=1]; 0 -> 1 [operand=0, distance=2] }"
    typed = text.replace("distance", "Distance").replace("operand", "OPERAND").replace("latency", "Latency")
    assert kernel_of(typed.replace("opcode", "OpCode"), "dot") == kernel_of(text, "dot")


def test_a_strict_graph_does_not_lose_an_operand():
    with pytest.raises(mapper.InputError, match="drops the second edge 0 -> 1"):
        kernel_of("strict digraph { node [opcode=add]; 0 -> 1; 0 -> 1 [distance=1] }", "dot")


def test_attributes_without_effect_are_named_unless_they_style_a_drawing():
    text = 'digraph { rankdir=LR; 0 [opcode=add, label=<<b>}</b>>, tile=3]; /* } */ 0 -> 0 [distance=1, color="red"] }'
    assert kernel_of(text, "dot").notes == ("These attributes of the kernel have no effect: tile (line 1).",)
    assert "saturate (line 2)" in kernel_of(one_op("add", "i32", attributes="saturate"), "mlir").notes[0]


def test_a_removed_tile_stays_removed_and_overrides_in_vain_are_named():
    text = f"""{GRID}tile_overrides:
      - {{tile_x: 1, tile_y: 1, existence: false}}
      - {{tile_x: 1, tile_y: 1, num_registers: 16, existence: true}}
    \nlink_overrides: [{{src_tile_x: 1, src_tile_y: 0, dst_tile_x: 0, dst_tile_y: 1, existence: false}}]"""
    assert Tile(1, 1) not in built(text).tiles
    tile, link = remarks(load_architecture(text)[1])
    assert "tile_overrides[1] has no effect: another removes tile (1,1)" in tile
    assert "a link that the array does not have" in link


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("tile_overrides: []\ntile_overrides: []", "arch:3:1: the key 'tile_overrides' stands twice, first on line 2"),
        ("tile_defaults: {num_registers: 8, num_registers: 16}", "'num_registers' stands twice"),
        ("tile_defaults: {num_registers: 016}", "YAML reads 016 as 14"),
        ("tile_defaults: {num_registers: yes}", "a number is expected here"),
        ("op_latency: {mul: 2, neura.MUL: 3}", "name the same op"),
    ],
)
def test_yaml_that_would_be_misread_is_refused(rest, message):
    with pytest.raises(mapper.InputError) as caught:
        load_architecture(GRID + rest)
    assert message in str(caught.value)


def test_a_merged_key_may_be_overruled_and_a_kind_overrules_its_family():
    text = "tile_overrides: [&a {tile_x: 0, tile_y: 0}, &b {<<: *a, tile_x: 1, existence: false}, {<<: *b, tile_y: 1}]"
    assert set(built(GRID + text).tiles) == {Tile(0, 0), Tile(0, 1)}
    assert built(GRID + "op_latency: {neura.icmp: 2, icmp_eq: 3}").timing("icmp_eq").cycles == 3


def test_c_may_hold_any_byte(tmp_path):
    (tmp_path / "k.c").write_bytes(b'// caf\xe9\nint kernel(int i) { return (unsigned char)"\xe91"[i]; }')
    result = mapper.map_kernel(tmp_path / "k.c", workers=1)
    assert [result.run(0).value, result.run(1).value] == [0xE9, ord("1")]


@pytest.mark.parametrize("setting", ["distance=2", "graph [Latency=3]", "subgraph s { latency=3; 0 }"])
def test_what_belongs_on_nodes_or_edges_is_refused_on_a_graph(setting):
    with pytest.raises(mapper.InputError, match="is set on a graph"):
        code_of(f"digraph {{ rankdir=LR; 0 [opcode=add]; {setting} }}", "dot")
