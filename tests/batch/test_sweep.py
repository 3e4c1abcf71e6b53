import pytest

import mapper
from mapper.batch.arrays import load_arrays
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture


def built(source):
    return build_array("", load_architecture(source)[1])


def swept(base, *sweep):
    [array] = load_arrays([str(base)], sweep)
    return built(array.text)


def memory(array):
    return {(tile.x, tile.y) for tile in array.tiles if array.runs(tile, "load")}


@pytest.mark.parametrize(
    ("sweep", "preset"),
    [("size=2", "2x2"), ("size=8x8", "8x8"), ("topology=torus", "4x4-torus"), ("memory=all", "4x4-memory")],
)
def test_a_point_equals_the_preset_that_it_describes(sweep, preset):
    made, wanted = swept("4x4", sweep), built(preset)
    assert (made.tiles, made.links) == (wanted.tiles, wanted.links)


def test_memory_and_registers():
    assert memory(swept("4x4", "size=3x2", "memory=east")) == {(2, 0), (2, 1)}
    assert memory(swept("4x4", "size=3x2", "memory=3")) == {(0, 0), (0, 1), (1, 0)}
    assert len(memory(swept("4x4-memory", "size=5"))) == 25
    assert {kind.registers for kind in swept("4x4", "registers=8").tiles.values()} == {8}


def test_every_combination_is_made_once():
    arrays = load_arrays(["4x4", "default"], ["registers=8,16", "size=2,2x2", "size=3"])
    assert [array.name for array in arrays] == [f"4x4_size={n}x{n}_registers={r}" for n in (2, 3) for r in (8, 16)]


def test_an_uneven_array_keeps_its_shape_and_cannot_be_resized(tmp_path):
    file = tmp_path / "holed.yaml"
    file.write_text("per_cgra_defaults: {}\ntile_overrides: [{tile_x: 1, tile_y: 1, existence: false}]")
    assert swept(file, "registers=8").tiles.keys() == built(file).tiles.keys()
    with pytest.raises(mapper.InputError, match="can be resized"):
        swept(file, "size=6")


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("size", "not of the form"),
        ("sizes=2", "did you mean 'size'"),
        ("size=2,", "cannot be ''"),
        ("size=0x4", "COLUMNSxROWS"),
        ("size=99999", "over the limit"),
        ("topology=star", "mesh, king_mesh"),
        ("registers=99999", "over the limit"),
        ("memory=17", "it has 16 tiles"),
    ],
)
def test_a_bad_sweep_is_refused(sweep, message):
    with pytest.raises(mapper.InputError, match=message):
        load_arrays([], [sweep])
