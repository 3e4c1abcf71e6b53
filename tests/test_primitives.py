"""The scheduling primitives, text in, text out.

A file in data/primitives holds a nest, a line such as `// unroll(L1, 2) gives`, and the nest that results. If the line
ends in `is refused`, the nest's dependences forbid the primitive.
"""

import re

import pytest

from mapper import InputError
from mapper.dfg.flattening.flatten import flatten
from mapper.ir.nest_printer import print_nest
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.notation import kinds, parsed
from mapper.loops.schedule import Variant
from tests.nest_text import arguments_for, parse_nest
from tests.support import DATA, interpret
from tools.fuzz.sabotage import without

WORDS = [n * n % 101 for n in range(400)]


def cases(outcome):
    """Give the nest, the primitive and the text after it, from each file that has this outcome."""
    for file in sorted((DATA / "primitives").glob("*.txt")):
        parts = re.split(rf"\n// (.*) {outcome}\n\n?", file.read_text())
        if len(parts) == 3:
            yield pytest.param(parse_nest(parts[0]), *parsed(parts[1]), parts[2], id=file.stem)


def normal(text):
    """The order of a commutative op's operands follows from the ids, which a text does not keep."""
    return print_nest(cleaned(parse_nest(text)))


def meanings(nest):
    graph = flatten(cleaned(nest))
    return [interpret(graph, arguments_for(nest, number), WORDS) for number in (1, 2, 3)]


@pytest.mark.parametrize(("nest", "primitive", "text"), list(cases("gives")))
def test_a_primitive_gives_its_text_which_means_the_same(nest, primitive, text):
    assert primitive.obstacle(Variant(nest)) is None
    result = cleaned(primitive.transform(Variant(nest)))
    assert normal(print_nest(result)) == normal(text) != normal(print_nest(nest))
    assert meanings(result) == meanings(nest)


@pytest.mark.parametrize(("nest", "primitive", "_"), list(cases("is refused")))
def test_a_primitive_that_would_change_the_meaning_is_refused(nest, primitive, _):
    with pytest.raises(InputError, match="cannot be applied"):
        Variant(nest).following([primitive])
    with without(primitive.name):
        assert meanings(Variant(nest).following([primitive]).nest) != meanings(nest), (
            "these inputs do not show the harm"
        )


def test_every_primitive_that_changes_a_nest_has_a_file():
    assert {case.values[1].name for case in cases("gives")} == kinds().keys() - {"chain"}
