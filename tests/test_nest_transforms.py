"""The transforms that reorder a nest, text in, text out. NAME_refused.txt holds a nest whose dependences forbid one."""

import pytest

from mapper.analysis.trips import SPILLS
from mapper.dfg.flattening.flatten import flatten
from mapper.ir.nest import Loop, loops_of
from mapper.ir.nest_printer import print_nest
from mapper.loops.cleanup.comparisons import decide_comparisons
from mapper.loops.cleanup.pointers import share_pointers
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.cut import Around, cut
from mapper.loops.primitives.carry import carry
from mapper.loops.primitives.distribute import distribute
from mapper.loops.primitives.fuse import fuse_loops
from mapper.loops.primitives.interchange import interchange
from mapper.loops.primitives.jam import jam
from mapper.loops.primitives.slide import slide
from mapper.loops.reassociate import Grouping
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.space import TilingSpace
from mapper.sim.interpret import run_graph
from tests.nest_text import parse_nest
from tests.support import DATA, interpret
from tools.fuzz.sabotage import without

ARGUMENTS, WORDS = [0, 200], [n * n % 101 for n in range(400)]


def jammed(nest):
    label = next(loops_of(nest.body)).label
    skew = TilingSpace(nest, Request()).skew(label, 2)
    return nest if skew is None else jam(nest, label, 2, skew, Grouping())


TRANSFORMS = {
    "jam": jammed,
    "jam_triangle": jammed,
    "skew": jammed,
    "distribute": distribute,
    "fusion": fuse_loops,
    "interchange": interchange,
    "carry": carry,
    "slide": slide,
    "pointers": share_pointers,
    "certain": decide_comparisons,
}


def texts(name):
    return (DATA / "nests" / f"{name}.txt").read_text().split("\n// becomes\n\n")


def transformed(name, text):
    return cleaned(TRANSFORMS[name](parse_nest(text).labelled()))


def meaning(nest):
    return interpret(flatten(nest), ARGUMENTS, WORDS)


def cut_up(text):
    """The outer loop stands around launches, and each loop in it ends a configuration."""
    nest = parse_nest(text)
    at, loop = next((at, item) for at, item in enumerate(nest.body) if isinstance(item, Loop))
    end = 1 + next(n for n, item in enumerate(loop.body) if isinstance(item, Loop))
    return cut(nest, [nest.body[:at], Around(loop, (loop.body[:end], loop.body[end:])), nest.body[at + 1 : -1]])


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_gives_its_text_which_means_the_same(name):
    before, after = texts(name)
    assert print_nest(transformed(name, before)) == after != before
    assert meaning(parse_nest(after)) == meaning(parse_nest(before))


@pytest.mark.parametrize("name", ["jam", "distribute", "fusion", "interchange", "carry", "slide"])
def test_a_transform_that_would_change_the_meaning_is_refused(name):
    (text,) = texts(f"{name}_refused")
    assert print_nest(transformed(name, text)) == text
    with without(name):
        assert meaning(transformed(name, text)) != meaning(parse_nest(text))


def test_a_cut_gives_its_texts_which_mean_the_same():
    before, *after = texts("cut")
    launches = cut_up(before)
    assert [print_nest(nest) for nest in launches.nests] == after
    assert SPILLS in after[1]
    image = launches.nests[0].signature.image
    memory, way = dict(enumerate(WORDS)) | dict(enumerate(image.words, image.base)), [0]
    while way[-1] < len(launches.nests):
        way.append(run_graph(flatten(launches.nests[way[-1]]), ARGUMENTS, memory, 100))
    assert way == [0, 1, 2, 1, 2, 1, 2, 3, 2**32 - 1]
    assert (memory[launches.result_word], [memory[n] for n in range(len(WORDS))]) == meaning(parse_nest(before))
