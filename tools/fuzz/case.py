"""One random case: every graph that mapper makes of a kernel, and one mapped program, against native execution."""

import copy
import random
import re

import llvmlite.binding as llvm
import numpy as np

import mapper
from mapper.driver.lowering import lower
from mapper.driver.reading import open_source
from mapper.frontend.read import read_kernel
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture
from mapper.machine.targets import TARGETS
from mapper.sim.interpret import run_function, run_graph
from mapper.support.clock import Clock
from tools.fuzz.arrays import random_array
from tools.fuzz.kernels import SCALARS, Generator, arguments
from tools.fuzz.native import Native, optimised_ir

_BASE = 1024  # of the kernel's own arrays, past those of the arguments
_STEPS = 20_000
_NO_ADDRESS = "part of an element has no address"
# What clang's optimiser makes, and has no meaning in words.
_FAIR_REFUSALS = f"32-bit words only|no struct type tells|struct of mixed fields|a vector|middle of a|{_NO_ADDRESS}"


class Mismatch(Exception):
    pass


class Case:
    def __init__(self, seed):
        self.random = generator = random.Random(seed)
        self.generator = Generator(generator)
        self.c = self.generator.kernel()
        self.format = generator.choice(["c", "c", "ll"])
        needs_types = self.format == "ll" and self.generator.features & {"bytes", "pointers"}
        ir = optimised_ir(self.c, *["-g"] * bool(needs_types), triple=llvm.get_process_triple())
        self.text = self.c if self.format == "c" else ir
        self.arch = random_array(generator, is_small_kernel=self.c.count("\n") < 14)
        self.options = {
            "target": generator.choice(["zeonica", "zeonica", "neura"]),
            "may_alias": generator.random() < 0.25,
            "unroll": generator.choice([None, None, None, 1, 2, 3]),
            "memory_base": _BASE,
            "seed": seed,
        }
        native = Native(ir)
        self.runs = [self._run_natively(native) for _ in range(4)]

    def run(self, time_limit):
        """What became of it. Raises if anything is wrong."""
        if self.check_graphs() == "refused":
            return "refused"
        level = int(self.random.random() < 0.8)
        result = mapper.map_kernel(
            self.text, self.arch, format=self.format, opt_level=level, time_limit=time_limit, workers=1, **self.options
        )
        if result.ii is not None:
            check_runs(result, self.runs)
        return status_of(result)

    def check_graphs(self):
        try:
            code = read_kernel(open_source(self.text, self.format), None, _BASE, (), ()).code
            self._compare("the branching form", code, lambda args, memory: run_function(code, args, memory, _STEPS))
            options, array = mapper.Options(**self.options), build_array(*load_architecture(self.arch))
            candidates = lower(code, array, options, Clock()).configurations[0]
        except mapper.InputError as error:
            fair = (
                _FAIR_REFUSALS if self.format == "ll" else f"{_NO_ADDRESS}|middle of a" * self.generator.may_be_refused
            )
            if fair and re.search(fair, error.cause):
                return "refused"
            raise
        fire = TARGETS[options.target].fire
        for candidate in candidates:
            self._compare(
                candidate.recipe, code, lambda args, memory, g=candidate.graph: run_graph(g, args, memory, _STEPS, fire)
            )
        return "interpreted"

    def _compare(self, what, code, run):
        image = code.signature.image
        for args, words, value, expected in self.runs:
            memory = dict(enumerate(words)) | dict(enumerate(image.words, image.base))
            try:
                got = run([arg & 0xFFFFFFFF for arg in args], memory)
            except mapper.SimulationError as error:
                raise Mismatch(f"'{what}' on {args[:SCALARS]}: {error}") from None
            wrong = [place for place, word in enumerate(expected) if memory[place] != word]
            if got != value & 0xFFFFFFFF or wrong:
                raise Mismatch(
                    f"'{what}' on {args[:SCALARS]} returns {got} for {value}, and is wrong at the words {wrong}"
                )

    def _run_natively(self, native):
        """The arguments and the memory as words; then the value and the memory afterwards."""
        before = arguments(self.random, self.generator.inverse)
        after = copy.deepcopy(before)
        overlap = self.random.choice([0, 1, 2]) if self.options["may_alias"] else None
        a, b, *others = after[SCALARS:]
        end = self.random.choice([0, 1, 6])
        value = native(*after[:SCALARS], a, b if overlap is None else a[overlap:], *others, a[end:])
        starts = np.cumsum([0, *(len(_words(array)) for array in before[SCALARS:-1])]).tolist()
        starts[1] = starts[1] if overlap is None else overlap
        memories = ([word for array in arrays[SCALARS:] for word in _words(array)] for arrays in (before, after))
        return [*before[:SCALARS], *starts, end], next(memories), value, next(memories)


def check_runs(result, runs):
    """Each run is arguments and memory, and then the value and the memory that must come of them."""
    for stalls, (args, memory, value, expected) in zip((None, 1, 2, 3), runs, strict=True):
        run = result.run(*args, memory=memory, stalls=stalls)
        words = [run.memory[place] & 0xFFFFFFFF for place in range(len(expected))]
        if not run.matches or (run.value - value) & 0xFFFFFFFF or words != expected:
            raise Mismatch(f"the program, with stalls {stalls}, gives {run.value} for {value}: {run.differences}")


def status_of(result):
    if result.ii is not None and result.ii < result.lower_bound:
        raise Mismatch(f"a program at II {result.ii} is below the bound of {result.lower_bound}")
    return result.status if result.ii is None else "mapped"


def _words(array):
    if array.dtype.names:
        return [
            word for cell in zip(*(_words(array[name]) for name in array.dtype.names), strict=True) for word in cell
        ]
    return np.ascontiguousarray(array).view(f"u{array.itemsize}").tolist()
