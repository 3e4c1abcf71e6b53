"""Each primitive by itself on random nests, against a native run.

    python -m tools.fuzz.primitives COUNT [FIRST]

This counts for each primitive the nests to which it was *applied*, those in which it was *refused* somewhere, and those
in which it was *forbidden*: there, only its dependence test refused it, and without that test the result was wrong.
"""

import random
import sys
from collections import Counter
from dataclasses import fields
from functools import cached_property
from itertools import islice, product

from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.ir.nest import loops_of
from mapper.loops.notation import kinds
from mapper.loops.primitives.count import CountLoop
from mapper.loops.primitives.demote import Demote
from mapper.loops.schedule import Label
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.graphs import made_from
from mapper.optimiser.request import Request
from mapper.optimiser.requirements import requirements_of
from mapper.targets import TARGETS
from tools.fuzz.compare import Mismatch, check_plan
from tools.fuzz.idioms import IdiomCase
from tools.fuzz.irregular import IrregularCase
from tools.fuzz.nest_case import NestCase
from tools.fuzz.sabotage import TESTS, without

CASES = (IdiomCase, IrregularCase, NestCase)
OUTCOMES = ("applied", "refused", "forbidden")

_MOST_TRIED = 12  # primitives of one kind on one nest
_MOST_OPS = 300  # of a transformed nest
_FACTORS = (2, 3, 4)
_NUMBERS = {  # for the arguments that are no factors
    "after": (1, 2, 3, 5, 8),
    "boundary": (1, 2),
    "distributed": (0, 1),
    "first": (0, 1, 2),
    "iterations": (1, 2, 7),
    "last": (0, 1),
    "lead": (1, 2),
    "outer": (0, 1),
    "shift": (0, 1, 2),
    "skew": (0, 1),
    "terms": (0, 1, 2, 8),
}


class Trials:
    """One random nest, as the optimiser starts from it, and the samples that meet its requirements."""

    def __init__(self, case_type, seed):
        self.case, self.seed = case_type(seed), seed
        code, target = self.case.kernel.code, TARGETS[self.case.options["target"]]
        self.context = TargetContext(target, build_array(*load_architecture(self.case.arch)))
        self.first = first_variant(prepared_function(code, target), Request())

    @cached_property
    def samples(self):
        requirements = requirements_of(self.case.kernel.code, self.context)
        return [sample for sample in self.case.samples if not self.case.failed(sample, requirements)]

    def outcomes(self, kind, wanted=OUTCOMES):
        """Try one kind of primitive, and give the wanted outcomes that came about. Raise if a legal one is wrong."""
        variant, found = self._prepared_for(kind), set()
        legal, refused = [], []
        for primitive in _drawn(kind, variant.nest, random.Random(f"{kind.name} {self.seed}")):
            (refused if primitive.obstacle(variant) else legal).append(primitive)
        if "applied" in wanted and legal and self.samples:
            self._check(variant.following(legal[:1]))
            found.add("applied")
        if "refused" in wanted and refused:
            found.add("refused")
        if "forbidden" in wanted and kind.name in TESTS and any(self._does_harm(each, variant) for each in refused):
            found.add("forbidden")
        return found

    def _prepared_for(self, kind):
        """Apply the primitives that clear the way for this kind."""
        if kind.name == "collapse":
            return self.first.everywhere(CountLoop)
        return self.first.everywhere(Demote) if kind.name in ("block", "reorder") else self.first

    def _does_harm(self, primitive, variant):
        """Say whether a refused primitive is applied without its dependence test, and then gives a wrong result."""
        with without(primitive.name):
            if primitive.obstacle(variant):
                return False
            forced = variant.following([primitive])
        try:
            self._check(forced)
        except Mismatch:
            return True
        return False

    def _check(self, variant):
        check_plan([made_from(variant, self.context).candidate], None, self.samples, self.context.target.fire)


def _drawn(kind, nest, generator):
    """Give some primitives of one kind, with random loops of the nest and random numbers."""
    labels = sorted({loop.label for loop in loops_of(nest.body)})
    choices = [labels if each.type == Label else _NUMBERS.get(each.name, _FACTORS) for each in fields(kind)]
    primitives = [kind(*arguments) for arguments in product(*choices)]
    generator.shuffle(primitives)
    small = (each for each in primitives if len(nest.by_id) + each.added_ops(nest) <= _MOST_OPS)
    return islice(small, _MOST_TRIED)


def main(count, first=0):
    tally, wrong = Counter(), 0
    for seed, case_type in product(range(first, first + count), CASES):
        trials = Trials(case_type, seed)
        for name, kind in kinds().items():
            try:
                tally.update((name, outcome) for outcome in trials.outcomes(kind))
            except Mismatch as error:
                print(f"seed {seed} of {case_type.__name__}: {error}", flush=True)
                wrong += 1
    for name in kinds():
        print(f"{name:12}", *(f"{tally[name, outcome]:5} {outcome}" for outcome in OUTCOMES))
    print(f"{wrong} wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
