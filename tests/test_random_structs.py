"""Random kernels whose pointers and sizes lie in a struct, on memory in which they often overlap or overrun a row.

Wherever the reference run finds the requirements met, a graph that rests on them must agree with the source.
"""

import random
from collections import Counter

import pytest

from mapper.dfg.graph.finish import TargetContext
from mapper.frontend.c.compiler import Clang
from mapper.ir.rewrite import relaxing
from mapper.ir.types import WORD_BYTES
from mapper.optimiser.lowered import needed_by
from mapper.optimiser.requirements import requirements_of
from mapper.sim.interpret import run_reference
from mapper.sim.requirements import failures, probes_for
from mapper.support.errors import InputError
from mapper.targets import TARGETS
from tests.support import built, candidates, code_of, interpret, long

STRUCT = "struct s { int n, m; int *a, *b; short *h; int **rows; struct t { int *c; } *t; int d[5][4]; };\n"
# The words at which the struct, its table of rows, its `t`, the argument `e` and the other arrays begin.
S, ROWS, T, E, DATA, END = 1, 40, 46, 50, 90, 400
PLACES = [
    *(
        f"{array}[{index}]"
        for array in ("s->a", "s->b", "s->h", "s->t->c")
        for index in ("i", "j", "i * s->m + j", "i + j")
    ),
    *("s->rows[i][j]", "s->rows[j][i]", "s->d[i][j]", "s->d[j][i]", "s->d[i][s->a[j] & 7]", "s->d[1][j]"),
    *("e[i][j]", "e[i][j + 1]", "e[i + 1][j]", "e[j][i]", "e[i][s->b[j] & 7]"),
]
SCHEDULES = ("jam(L1, 2); unroll(L2, 2)", "jam(L1, 3)", "interchange(L1, L2)", "promote(L2)", "unroll(L2, 3)")


def drawn_kernel(name, chance):
    places = chance.sample(PLACES, 3)

    def statement():
        guard = chance.choice(["", "", f"if ({chance.choice(places)} & 1) ", "if (i != j) "])
        return f"{guard}{chance.choice(places)} = {chance.choice(places)} * 3 + {chance.choice(PLACES)} + i;\n"

    inner = f"for (int j = {chance.choice('00i')}; j < s->m; j++) {{\n{statement()}{chance.choice(['', statement()])}}}"
    return f"void {name}(struct s *s, int e[][4]) {{ for (int i = 0; i < s->n; i++) {inner} }}\n"


def drawn_memory(chance):
    words = [chance.randrange(4 if chance.random() < 0.9 else 8) for _ in range(END)]
    starts = [WORD_BYTES * (DATA + 32 * number) for number in range(9)]
    for _ in range(chance.choice([0, 0, 1, 3])):
        starts[chance.randrange(9)] = chance.choice([*starts, WORD_BYTES * E]) + WORD_BYTES * chance.randrange(3)
    a, b, h, c, *words[ROWS : ROWS + 5] = starts
    sizes = chance.choice([0, 2, 3, 4]), chance.choice([1, 3, 3, 4, 5])
    words[S : S + 7] = *sizes, a, b, h + chance.choice([0, 0, 0, 2]), WORD_BYTES * ROWS, WORD_BYTES * T
    words[T] = c
    return words


class Versions:
    """The graphs of one kernel, by the kinds of requirement that they do without."""

    def __init__(self, module, name, chance):
        self.module, self.name, self.source = module, name, code_of(module, "ll", name)
        self.target, self.schedules = chance.choice(list(TARGETS)), [*chance.sample(SCHEDULES, 3), "none"]
        self.graphs = {}

    def graph(self, relaxed):
        options = {"function": self.name, "target": self.target, "may_alias": "apart" in relaxed}
        for schedule in self.schedules:
            if relaxed not in self.graphs:
                try:
                    found = candidates(
                        self.module, "ll", schedule=schedule, relax=sorted(relaxed - {"apart"}), **options
                    )
                    self.graphs[relaxed] = found[0].graph
                except InputError as error:
                    assert "cannot be applied" in str(error)
        return self.graphs[relaxed]

    def failed(self, relaxed, words):
        context = TargetContext(TARGETS[self.target], built("4x4"))
        required = needed_by([self.graph(relaxed)], requirements_of(relaxing(self.source, *relaxed), context))
        probes, arguments = probes_for(self.source, required, ()), [WORD_BYTES * S, WORD_BYTES * E]
        steps = run_reference(self.source, arguments, dict(enumerate(words)), 5000, probes=probes).steps
        return {each.kind for each in failures(self.source, required, arguments, probes, steps)}


@pytest.mark.parametrize("seed", [0, *long(*range(1, 20))])
def test_every_version_is_right_on_the_memory_that_meets_its_requirements(seed):
    chance, names = random.Random(seed), [f"kernel{number}" for number in range(3)]
    module = Clang(STRUCT + "".join(drawn_kernel(name, chance) for name in names), "k.c", None, "c", ()).compile()[0]
    runs = Counter()
    for name in names:
        versions = Versions(module, name, chance)
        for _ in range(12):
            words, relaxed = drawn_memory(chance), frozenset()
            while failed := versions.failed(relaxed, words):
                relaxed |= failed
            expected = interpret(versions.source, [S, E], words)
            assert interpret(versions.graph(relaxed), [S, E], words, versions.target) == expected, (name, relaxed)
            runs[bool(relaxed)] += 1
    assert runs[False] and runs[True]
