"""mapped.mlir says what was mapped."""

import re
from dataclasses import replace

import pytest

from mapper.ir.graph import Graph
from mapper.ir.ops import Op, Ref, Signature, const
from mapper.ir.printer import print_graph
from tests.support import array, code_of, example, mapped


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
