"""One random case: every graph that mapper makes of a kernel, and one mapped program, against native execution."""

import copy
import random
import re

import numpy as np

import mapper
from mapper.driver.pipeline import lower, open_source
from mapper.frontend.read import read_kernel
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture
from mapper.machine.targets import TARGETS
from mapper.sim.interpret import run_function, run_graph
from mapper.support.sat import Clock
from tools.fuzz.arrays import random_array
from tools.fuzz.kernels import Generator, arguments
from tools.fuzz.native import Native, optimised_ir

_BASE = 1024  # of the kernel's own arrays, past those of the arguments
_STEPS = 20_000
_FAIR_REFUSALS = "32-bit words only|no struct type tells|struct of mixed fields|a vector|on its own|middle of a"


class Mismatch(Exception):
    pass


class Case:
    def __init__(self, seed):
        self.random = generator = random.Random(seed)
        self.c = Generator(generator).kernel()
        self.format = generator.choice(["c", "c", "ll"])
        self.text = self.c if self.format == "c" else optimised_ir(self.c)
        self.arch = random_array(generator, is_small_kernel=self.c.count("\n") < 13)
        self.options = {
            "target": generator.choice(["zeonica", "zeonica", "neura"]),
            "may_alias": generator.random() < 0.25,
            "unroll": generator.choice([None, None, None, 1, 2, 3]),
            "memory_base": _BASE,
            "seed": seed,
        }
        native = Native(self.c)
        self.runs = [self._run_natively(native) for _ in range(4)]

    def run(self, maps=True, time_limit=6):
        """What became of it. Raises if anything is wrong."""
        try:
            self.check_graphs()
        except mapper.InputError as error:
            if self.format == "ll" and re.search(_FAIR_REFUSALS, error.cause):
                return "refused"  # clang's optimiser made something that has no meaning in words
            raise
        return self.check_program(time_limit) if maps else "interpreted"

    def check_graphs(self):
        code = read_kernel(open_source(self.text, self.format), None, _BASE, (), ()).code
        self._compare("the branching form", code, lambda args, memory: run_function(code, args, memory, _STEPS))
        options, array = mapper.Options(**self.options), build_array(*load_architecture(self.arch))
        fire = TARGETS[options.target].fire
        for candidate in lower(code, array, options, Clock())[0]:
            self._compare(
                candidate.recipe, code, lambda args, memory, g=candidate.graph: run_graph(g, args, memory, _STEPS, fire)
            )

    def check_program(self, time_limit):
        level = int(self.random.random() < 0.8)
        result = mapper.map_kernel(
            self.text, self.arch, format=self.format, opt_level=level, time_limit=time_limit, workers=1, **self.options
        )
        if result.ii is None:
            return result.status
        for stalls, (args, memory, value, expected) in zip((None, 1, 2, 3), self.runs, strict=True):
            run = result.run(*args, memory=memory, stalls=stalls)
            words = [run.memory[place] & 0xFFFFFFFF for place in range(len(expected))]
            if not run.matches or run.value != value or words != expected:
                raise Mismatch(f"the program, with stalls {stalls}, gives {run.value} for {value}: {run.differences}")
        return "mapped"

    def _compare(self, what, code, run):
        image = code.signature.image
        for args, words, value, expected in self.runs:
            memory = dict(enumerate(words)) | dict(enumerate(image.words, image.base))
            try:
                got = run([arg & 0xFFFFFFFF for arg in args], memory)
            except mapper.SimulationError as error:
                raise Mismatch(f"'{what}' on {args[:3]}: {error}") from None
            wrong = [place for place, word in enumerate(expected) if memory[place] != word]
            if got != value & 0xFFFFFFFF or wrong:
                raise Mismatch(f"'{what}' on {args[:3]} returns {got} for {value}, and is wrong at the words {wrong}")

    def _run_natively(self, native):
        """The arguments and the memory as words; then the value and the memory afterwards."""
        before = arguments(self.random)
        after = copy.deepcopy(before)
        overlap = self.random.choice([0, 1, 2]) if self.options["may_alias"] else None
        passed = [*after[:4], after[4] if overlap is None else after[3][overlap:], *after[5:]]
        value = native(*passed)
        starts = np.cumsum([0, *(len(_words(array)) for array in before[3:-1])]).tolist()
        starts[1] = starts[1] if overlap is None else overlap
        memories = ([word for array in arrays[3:] for word in _words(array)] for arrays in (before, after))
        return [*before[:3], *starts], next(memories), value, next(memories)


def _words(array):
    if array.dtype.names:
        return [
            word for cell in zip(*(_words(array[name]) for name in array.dtype.names), strict=True) for word in cell
        ]
    return np.ascontiguousarray(array).view(f"u{array.itemsize}").tolist()
