"""The order of the search's trials."""

from mapper.frontend.read import read_kernel
from mapper.ir.answer import Unknown
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture, preset_or_file
from mapper.search.choice import trials
from mapper.search.patience import Patience, least_return
from mapper.search.search import states_of
from mapper.stages.reading import open_source


def chain(ops, iterations):
    text = "digraph { node [opcode=add]; " + " ".join(f"{n} -> {n + 1};" for n in range(ops - 1)) + " }"
    return Candidate(read_kernel(open_source(text, "dot"), None, 512, (), ()).code, iterations=iterations, recipe="")


def test_a_small_graph_is_mapped_before_a_large_one_is_tried():
    array = build_array(*load_architecture(preset_or_file("8x8")))
    states = states_of([chain(600, iterations=100), chain(60, iterations=30_000_000)], array, Constraints())
    assert next(trials(states, 1, 0))[0].graph == 1


def state_of(ops):
    array = build_array(*load_architecture(preset_or_file("4x4")))
    return states_of([chain(ops, iterations=1000)], array, Constraints())[0]


def test_a_near_miss_is_tried_again_and_a_far_one_moves_on():
    state = state_of(200)
    near, far = (next(trials([state.with_answer(13, Unknown(conflicts))], 1, 0))[0] for conflicts in (1, 60))
    assert state.minimum_ii == 13
    assert near.ii <= 14 < far.ii


def test_a_kernel_gets_less_patience_than_a_program_and_a_longer_limit_gives_more():
    kernel, program, thorough = (least_return(each, state_of(200), 60) for each in Patience)
    assert kernel > max(program, thorough)
    assert least_return(Patience.KERNEL, state_of(200), 600) == kernel / 10
