"""The order of the search's trials."""

from mapper.frontend.read import read_kernel
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture, preset_or_file
from mapper.search.choice import trials
from mapper.search.search import states_of
from mapper.stages.reading import open_source


def chain(ops, iterations):
    text = "digraph { node [opcode=add]; " + " ".join(f"{n} -> {n + 1};" for n in range(ops - 1)) + " }"
    return Candidate(read_kernel(open_source(text, "dot"), None, 512, (), ()).code, iterations=iterations, recipe="")


def test_a_small_graph_is_mapped_before_a_large_one_is_tried():
    array = build_array(*load_architecture(preset_or_file("8x8")))
    states = states_of([chain(600, iterations=100), chain(60, iterations=30_000)], array, Constraints())
    assert next(trials(states, 1, 0)).graph == 1
