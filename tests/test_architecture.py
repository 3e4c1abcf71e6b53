"""Reading architecture files, and the arrays that they mean."""

import json

import jsonschema
import pytest
import yaml

import mapper
from mapper.machine.array import Memory
from mapper.machine.build import build_array, remarks
from mapper.machine.load import load_architecture
from mapper.machine.spec import json_schema
from tests.support import ROOT, array, built, checked_run, example, link, long

GRID = "per_cgra_defaults: {rows: 2, columns: 2}\n"


def test_the_default_is_neuras_stock_array():
    array = built("default")
    assert (array.columns, array.rows, array.max_ii, len(array.links)) == (4, 4, 20, 48)
    assert {tile for tile in array.tiles if array.runs(tile, "load")} == {t for t in array.tiles if 0 in t}
    assert {kind.registers for kind in array.tiles.values()} == {32}
    assert [array.links[ends].id for ends in (((0, 0), (1, 0)), ((1, 0), (0, 0)), ((3, 3), (3, 2)))] == [0, 2, 47]


@pytest.mark.parametrize(
    ("topology", "size", "links"),
    [
        ("mesh", (3, 3), 24),
        ("king mesh", (3, 3), 40),
        ("torus", (3, 3), 36),
        ("ring", (3, 3), 20),
        ("ring", (5, 1), 10),
        ("torus", (1, 1), 0),
        ("mesh", (32, 32), 3968),
    ],
)
def test_topologies(topology, size, links):
    assert len(built(array(*size, topology)).links) == links


def test_links_can_be_added_removed_and_slowed():
    changes = [link((0, 0), (2, 0)), link((0, 0), (1, 0), existence=False), link((1, 0), (2, 0), latency=3)]
    row = built(array(3, 1, link_overrides=changes, link_defaults={"latency": 2}))
    latencies = {(a.x, b.x): each.latency for (a, b), each in row.links.items()}
    assert latencies == {(1, 0): 2, (1, 2): 3, (2, 1): 2, (0, 2): 2}


@pytest.mark.parametrize(
    "arch",
    [
        *long(*(name for name in mapper.presets() if name != "16x16")),
        array(6, 1),
        array(3, 3, "ring"),
        array(registers=8),
        array(link_defaults={"latency": 2}),
        array(op_latency={"load": 3, "mul": {"cycles": 4, "pipelined": True}, "div": 2, "store": 2}),
        *long({"per_cgra_defaults": {"rows": 8, "columns": 8, "mapping_mode": "spatial-only"}}),
    ],
    ids=lambda arch: arch if isinstance(arch, str) else None,
)
def test_mapper_checker_and_simulator_agree_on_unusual_arrays(arch):
    run = checked_run(example("histogram", arch, time_limit=12), 5, [3, 12, 7, 29, 1], [0, 0, 0])
    assert run.arrays[2] == [3, 1, 1]


def test_a_torus_link_is_used_where_the_target_can_name_it():
    for target, is_used in (("neura", True), ("zeonica", False)):
        result = mapper.map_kernel(
            ROOT / "examples" / "squares.dot", "ring-8", target=target, pins={3: (0, 0), 4: (7, 0)}
        )
        assert ("TILE_7_0" in result.files["instructions.yaml"]) == is_used
        assert any("cannot spell links" in note for note in result.notes)


def test_keys_without_effect_and_several_cgras_are_named():
    text = (
        GRID + "multi_cgra_defaults: {rows: 2, columns: 2}\nlink_defaults: {bandwidth: 8}\nvoltage: 3\nlink_overrides:"
    )
    several, idle = remarks(load_architecture(text)[1])
    assert "Several CGRAs are not supported" in several
    assert idle.endswith("no effect: voltage, bandwidth.")


@pytest.mark.parametrize(
    ("overrides", "note"),
    [
        ({"tile_overrides": [{"tile_x": 0, "tile_y": 3, "fu_types": ["add"]}]}, "tile (0,3) is outside the array"),
        ({"tile_overrides": [{"tile_x": -1, "tile_y": 0, "existence": False}]}, "tile (-1,0) is outside the array"),
        ({"link_overrides": [link((2, 0), (3, 0))]}, "tile (3,0) is outside the array"),
        ({"link_overrides": [link((1, 0), (1, 0), dst_cgra_x=1, latency=3)]}, "it joins two CGRAs"),
    ],
)
def test_an_override_that_is_not_of_the_array_is_skipped_with_a_note(overrides, note):
    assert built(array(3, 3, **overrides)) == built(array(3, 3))
    (said,) = remarks(load_architecture(array(3, 3, **overrides))[1])
    assert f"overrides[0] has no effect: {note}" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("per_cgra_default: {rows: 2}", "arch:1: per_cgra_default: unknown key; did you mean 'per_cgra_defaults'"),
        (
            GRID + "tile_defaults:\n  fu_types: [add, mull]",
            "arch:3: tile_defaults.fu_types[1]: unknown unit class 'mull'; did you mean 'mul'",
        ),
        (GRID + f"link_overrides: [{link((1, 0), (1, 0))}]", "a link joins two different tiles"),
        (GRID + "tile_overrides: [{tile_x: 1}]", "tile_overrides[0].tile_y: this key is required"),
        (GRID + "op_latency: {fdvi: 3}", "unknown op 'fdvi'; did you mean 'fdiv'"),
        ("per_cgra_defaults: {base_topology: tourus}", "did you mean 'torus'"),
        ("per_cgra_defaults: {rows: 33}", "33 is over the limit of 32"),
        ("per_cgra_defaults: {rows: 0}", "greater than or equal to 1"),
        ("per_cgra_defaults: {rows: 2", "not valid YAML"),
        ("a: !!bool x", "a value does not fit its type"),
        (GRID + "tile_defaults:\xa0{num_registers: 8}", "the invisible character U+00A0"),
        ("- a: 1", "an architecture is a YAML map"),
        (GRID + "simulator: " + "[" * 99 + "]" * 99, "over the limit of 64"),
        (GRID + "simulator: &a [*a]", "over the limit of 200000"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "over the limit of 200000",
        ),
        ("4x5", "no preset is called '4x5'; did you mean '4x4'"),
    ],
    ids=range(16),
)
def test_a_bad_architecture_is_refused_with_its_place(text, message):
    with pytest.raises(mapper.InputError) as caught:
        load_architecture(text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("device", "memory"),
    [
        ({"name": "Device", "memory_mode": "local", "memory_share": []}, None),
        ({"shared_memory_model": "banked"}, Memory(1, 5, 4)),
        ({"shared_memory_model": "ideal", "shared_memory_banks": 4}, None),
        ({"shared_memory_banks": 4}, Memory(4, 5, 4)),
        ({"shared_memory_base_latency": 2, "shared_memory_bank_interleave_bytes": 16}, Memory(1, 2, 16)),
    ],
)
def test_memory_is_read_as_zeonica_reads_it(device, memory):
    spec = {"cgra_defaults": {}, "simulator": {"driver": {"name": "Driver"}, "device": device}}
    assert build_array("", load_architecture(spec)[1]).memory == memory


def test_the_published_schema_is_current_and_accepts_the_presets():
    schema = json.loads((ROOT / "docs" / "architecture.schema.json").read_text())
    assert schema == json_schema()
    for name in mapper.presets():
        jsonschema.validate(yaml.safe_load((ROOT / "arch" / f"{name}.yaml").read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(array(33, 1), schema)
