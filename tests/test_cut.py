"""The cut of a nest into configurations, text in, text out."""

from mapper.analysis.trips import SPILLS
from mapper.dfg.flattening.flatten import flatten
from mapper.ir.nest import Loop
from mapper.ir.nest_printer import print_nest
from mapper.loops.cut import Around, cut
from mapper.sim.interpret import run_graph
from tests.nest_text import parse_nest
from tests.support import DATA, interpret

ARGUMENTS, WORDS = [0, 200], [n * n % 101 for n in range(400)]


def cut_up(nest):
    """The outer loop stands around launches, and each loop in it ends a configuration."""
    at, loop = next((at, item) for at, item in enumerate(nest.body) if isinstance(item, Loop))
    end = 1 + next(n for n, item in enumerate(loop.body) if isinstance(item, Loop))
    return cut(nest, [nest.body[:at], Around(loop, (loop.body[:end], loop.body[end:])), nest.body[at + 1 : -1]])


def test_a_cut_gives_its_texts_which_mean_the_same():
    before, *after = (DATA / "nests" / "cut.txt").read_text().split("\n// becomes\n\n")
    launches = cut_up(parse_nest(before))
    assert [print_nest(nest) for nest in launches.nests] == after
    assert SPILLS in after[1]
    image = launches.nests[0].signature.image
    memory, way = dict(enumerate(WORDS)) | dict(enumerate(image.words, image.base)), [0]
    while way[-1] < len(launches.nests):
        way.append(run_graph(flatten(launches.nests[way[-1]]), ARGUMENTS, memory, 100))
    assert way == [0, 1, 2, 1, 2, 1, 2, 3, 2**32 - 1]
    whole = interpret(flatten(parse_nest(before)), ARGUMENTS, WORDS)
    assert (memory[launches.result_word], [memory[n] for n in range(len(WORDS))]) == whole
