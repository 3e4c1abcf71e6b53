"""The architecture files of VectorCGRA and CGRA-Mapper, and what Neura would read otherwise."""

import json

import pytest

import mapper
from mapper.machine.array import Timing
from mapper.machine.build import remarks
from mapper.machine.load import load_architecture
from tests.support import DATA, array, built, dot, link, mapped

MEMORY = (-1, -1)
COPY = dot("load add store", "0>1 1>2")


def able(arch, opcode):
    array = built(arch)
    return {tuple(tile) for tile in array.tiles if array.runs(tile, opcode)}


def notes(arch):
    return " ".join(remarks(load_architecture(arch)[1]))


@pytest.mark.parametrize(
    ("keys", "depth"),
    [
        ({"configMemSize": 6}, 6),
        ({"configMemSize": 32}, 32),
        ({"configMemSize": 32, "ctrl_mem_items": 9}, 9),
        ({"configMemSize": 8, "ctrl_mem_items": 9}, 8),
    ],
)
def test_config_mem_size_is_the_control_memory(keys, depth):
    assert built({"cgra_defaults": keys}).max_ii == depth
    assert notes({"cgra_defaults": keys}) == ""


def test_a_graph_that_needs_more_than_config_mem_size_does_not_map():
    result = mapped(COPY, {"cgra_defaults": {"rows": 1, "columns": 1, "configMemSize": 2}}, "dot")
    assert result.status == "infeasible"


def test_the_size_is_that_of_the_first_cgra():
    sizes = [{"cgra_x": 0, "cgra_y": 0, "rows": 3, "columns": 5}, {"cgra_x": 1, "cgra_y": 0, "rows": 6, "columns": 6}]
    arch = array(2, 2, cgra_overrides=sizes)
    assert built(arch) == built(array(5, 3))
    assert notes(arch) == "cgra_overrides[1] has no effect: the kernel is mapped on CGRA (0,0)."


def test_a_tile_needs_its_link_from_memory_to_load_and_that_to_memory_to_store():
    cut = [(MEMORY, (0, 0)), ((0, 0), MEMORY), ((1, 0), MEMORY), (MEMORY, (2, 0)), (MEMORY, (3, 0))]
    arch = array(4, 1, link_overrides=[*(link(*ends, existence=False) for ends in cut), link(MEMORY, (3, 0))])
    assert (able(arch, "load"), able(arch, "store")) == ({(1, 0), (3, 0)}, {(2, 0), (3, 0)})
    assert (built(arch).links, notes(arch)) == (built(array(4, 1)).links, "")


def test_param_json_gives_a_mesh_whose_west_column_has_memory():
    file = {"kernel": "fir", "row": 3, "column": 2, "ctrlMemConstraint": 12, "regConstraint": 4, "bypassConstraint": 4}
    text = json.dumps(file, indent="\t")
    array = built(text)
    assert (array.columns, array.rows, array.max_ii, len(array.links)) == (2, 3, 12, 14)
    assert {kind.registers for kind in array.tiles.values()} == {4}
    assert able(text, "load") == able(text, "store") == {(0, 0), (0, 1), (0, 2)}
    assert notes(text) == "These keys of the architecture have no effect: kernel, bypassConstraint."


def test_param_json_places_units_by_the_numbers_of_tiles():
    units = {"load": [1, 99], "store": [1, 5], "div": [3], "call-sqrt": [2], "complex-BrT": [0]}
    file = {"row": 2, "column": 3, "additionalFunc": units}
    placed = [able(file, opcode) for opcode in ("load", "store", "fdiv", "sqrt", "exp")]
    assert placed == [{(1, 0)}, {(1, 0), (2, 1)}, {(0, 1)}, {(2, 0)}, set()]
    assert notes(file).endswith("no effect: additionalFunc.complex-BrT.")


@pytest.mark.parametrize(("strategy", "is_pipelined"), [("exclusive", False), ("inclusive", True)])
def test_param_json_gives_latencies(strategy, is_pipelined):
    latencies = {"optLatency": {"sdiv": 4, "load": 2, "vmul": 3}, "optPipelined": ["div"]}
    file = {"row": 2, "column": 2, "multiCycleStrategy": strategy, **latencies}
    assert built(file).timings == {"div": Timing(4, is_pipelined), "load": Timing(2)}
    assert notes(file).endswith("no effect: optLatency.vmul.")


def parameterizable(*links):
    tiles = [{"supportAllFUs": True}, {"disabled": True}, {"supportedFUs": ["Mul"], "accessMem": True}, {}]
    ends = [{"srcTile": source, "dstTile": target} for source, target in links]
    return {"row": 2, "column": 2, "parameterizableCGRA": True, "tiles": dict(enumerate(tiles)), "links": ends}


def test_a_parameterizable_array_has_only_the_units_and_links_that_it_lists():
    file = parameterizable((0, 2), (2, 3), (3, 0), (0, 1))
    assert set(built(file).links) == {((0, 0), (0, 1)), ((0, 1), (1, 1)), ((1, 1), (0, 0))}
    assert able(file, "add") == {(0, 0)}
    assert able(file, "mul") == able(file, "store") == {(0, 0), (0, 1)}


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ('{"row": 2,\n"column": 40}', "arch:2: column: 40 is over the limit of 32"),
        ({"row": 2, "columns": 2}, "columns: unknown key; did you mean 'column'"),
        (parameterizable((0, 4)), "links[0]: a link joins two different tiles, with numbers from 0 to 3"),
        (parameterizable() | {"row": 3}, "tiles: tile 4 is missing"),
        ("cgra_defaults:\n  configMemSize: 0", "arch:2: cgra_defaults.configMemSize"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(file, message):
    with pytest.raises(mapper.InputError) as caught:
        load_architecture(file)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "arch",
    [
        {"row": 1, "column": 2, "ctrlMemConstraint": 5, "additionalFunc": {"load": [1], "store": [0]}},
        {
            "cgra_defaults": {"configMemSize": 5},
            "cgra_overrides": [{"rows": 1, "columns": 2}],
            "link_overrides": [link(MEMORY, (0, 0), existence=False), link((1, 0), MEMORY, existence=False)],
        },
    ],
)
def test_a_stored_result_opens_with_the_array_that_it_was_mapped_for(arch, tmp_path):
    mapped(COPY, arch, "dot").save(tmp_path)
    result = mapper.load(tmp_path)
    assert (result.array.columns, result.array.rows, result.array.max_ii) == (2, 1, 5)
    assert result.array.tiles == built(arch).tiles
    assert [result.mapping.places[op].tile for op in (0, 2)] == [(1, 0), (0, 0)]


@pytest.mark.parametrize(
    ("arch", "note"),
    [
        (array(registers=12), "Neura rounds num_registers down to a multiple of 8 (12 to 8)"),
        (array(tile_overrides=[{"tile_x": 1, "tile_y": 0, "fu_types": ["add"]}]), "tile (1,0) leave out num_registers"),
        (array(tile_overrides=[{"tile_x": 1, "tile_y": 0, "num_registers": 0}]), "would ignore 'num_registers: 0'"),
        (array(4, 3, "ring"), "the links out of tiles (1,2), (2,1), (3,1), (3,2) would differ"),
    ],
)
def test_a_note_says_where_neura_would_read_the_file_otherwise(arch, note):
    assert note in notes(arch)


@pytest.mark.parametrize("arch", [*mapper.presets(), array(4, 4, "ring")], ids=lambda arch: str(arch)[:12])
def test_there_is_no_such_note_where_neura_agrees(arch):
    assert "Neura" not in notes(arch)


def test_a_result_from_before_these_keys_were_read_keeps_its_array(tmp_path):
    folder = DATA / "release" / "tables"
    document = json.loads((folder / "mapping.json").read_text())
    document["architecture"]["per_cgra_defaults"]["configMemSize"] = 1
    document["architecture"]["link_overrides"] = [link(MEMORY, (0, 0), existence=False)]
    (tmp_path / "mapping.json").write_text(json.dumps(document))
    assert mapper.load(tmp_path).array == mapper.load(folder).array
