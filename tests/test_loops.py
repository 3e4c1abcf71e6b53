"""Each clean-up of a loop nest, text in, text out. A file in data/nests holds a nest and what becomes of it."""

import pytest

from mapper.dfg.flattening.flatten import flatten
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.ir.nest import Nest
from mapper.ir.nest_printer import print_nest
from mapper.ir.printer import print_graph
from mapper.loops.cleanup.algebra import simplified
from mapper.loops.cleanup.comparisons import fold_comparisons
from mapper.loops.cleanup.forward import forward
from mapper.loops.cleanup.hoist import hoist
from mapper.loops.cleanup.offsets import split_offsets
from mapper.loops.cleanup.pointers import share_pointers
from mapper.loops.cleanup.rotate import rotate
from mapper.loops.cleanup.speculate import make_divisions_safe
from mapper.loops.cleanup.subexpressions import cleaned, share
from mapper.loops.counters import canonical_counts
from mapper.loops.reassociate import reassociate
from mapper.loops.structure import TripGuesses, structure
from mapper.optimiser.request import Request
from mapper.optimiser.trace import traces
from mapper.targets import TARGETS
from tests.nest_text import arguments_for, parse_nest
from tests.support import DATA, EXAMPLES, built, code_of, interpret

TRANSFORMS = {
    "algebra": lambda nest: nest.rewritten(simplified).without_dead_ops(),
    "subexpressions": share,
    "speculate": make_divisions_safe,
    "offsets": lambda nest: split_offsets(nest).without_dead_ops(),
    "hoist": hoist,
    "forward": forward,
    "rotate": lambda nest: cleaned(rotate(nest)),
    "counters": lambda nest: canonical_counts(nest).without_dead_ops(),
    "pointers": lambda nest: cleaned(share_pointers(nest)),
    "certain": lambda nest: cleaned(fold_comparisons(nest)),
    "regroup": lambda nest: reassociate(nest).without_dead_ops(),
}


def texts(name):
    return (DATA / "nests" / f"{name}.txt").read_text().split("\n// becomes\n\n")


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_gives_its_text(name):
    before, after = texts(name)
    assert print_nest(TRANSFORMS[name](parse_nest(before))) == after


@pytest.mark.parametrize("name", TRANSFORMS)
def test_both_texts_mean_the_same(name):
    before, after = (flatten(cleaned(parse_nest(text))) for text in texts(name))
    for n in (1, 2, 3):
        arguments, words = arguments_for(before, n), range(10, 410)
        assert interpret(before, arguments, words) == interpret(after, arguments, words)


def test_branches_become_guards_and_selects():
    before, after = texts("structure")
    assert (
        print_nest(structure(prepared_function(code_of(before, "mlir"), TARGETS["neura"]), TripGuesses(64, 12)))
        == after
    )


def test_a_nest_becomes_one_loop():
    before, after = texts("flatten")
    assert print_graph(flatten(parse_nest(before)).renumbered()) == after


@pytest.mark.parametrize("name", ["table_lookup", "saxpy", "blend_bytes", "gemv"])
def test_every_nest_reads_back(name):
    code = code_of((EXAMPLES / f"{name}.c").read_text())
    context = TargetContext(TARGETS["neura"], built("4x4"))
    forms = [form for trace in traces(code, context, Request(unroll=2)) for form in trace.forms.values()]
    nests = {print_nest(form): form for form in forms if isinstance(form, Nest)}
    assert nests
    for text, nest in nests.items():
        read = parse_nest(text)
        assert print_nest(read) == text
        assert shapes(read) == shapes(nest)


def shapes(nest):
    """All but the ids."""
    return [(op.opcode, op.type, [x.type if x in op.refs else x for x in op.operands]) for op in nest.by_id.values()]
