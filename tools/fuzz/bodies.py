"""Random loop bodies that are cut at random items, against the source as it was read.

They have many values that live long, guards, inner loops, carried values, and the dependences that forbid some cuts.
`python -m tools.fuzz.bodies 100` tries so many.
"""

import random
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from mapper import InputError
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.frontend.read import read_kernel
from mapper.ir.nest import Loop, loops_of
from mapper.ir.types import BYTE_POINTER, I32, WORD_BYTES
from mapper.loops.cut import Around, cut
from mapper.loops.primitives.fission import Fission
from mapper.loops.primitives.jam import Jam
from mapper.loops.primitives.strip import Strip
from mapper.loops.primitives.unroll import Unroll
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.graphs import made_from
from mapper.optimiser.request import Request
from mapper.sim.interpret import run_function
from mapper.stages.reading import open_source
from mapper.targets import TARGETS
from tools.fuzz.compare import STEPS, Sample, check_plan

_SPAN, _MARGIN = 72, 8  # the words of each array, and how many of them lie before its first element
_ARRAYS = "abc"
_OWN_WORDS = 1024
_HEADS = (
    "for (int i = 0; i < n; i++)",
    "for (int i = 0; i < n; i++)",
    "for (int i = n - 1; i >= 0; i--)",
    "for (int i = 1; i <= n; i += 2)",
    "for (int i = n; i > 0; i -= 3)",
    "for (unsigned i = 0; i < n; i += 4)",
    "for (int i = 0; i < 6; i++)",
    "for (int i = r; i < 7; i++)",
    "for (int i = 0; i < 14; i += 2)",
)


class BodyGenerator:
    def __init__(self, generator):
        self.random, self.values, self.count = generator, ["i", "r"], 0
        self.offsets = generator.choice([[0], [0, 1, -1]])  # any but 0 makes iterations depend

    def kernel(self):
        pick = self.random.choice
        body = "\n".join(self._statement() for _ in range(self.random.randint(5, 10)))
        outer = pick(["int r = 1;", "for (int r = 0; r < 3; r++)"])
        return f"""unsigned kernel(int n, unsigned *a, unsigned *b, unsigned *c) {{
  unsigned s = 1, t = 2, u = 3;
  {outer}
  {pick(_HEADS)} {{
{body}
    c[i + 16 * r] = {self._expression()} + {self._value()};
  }}
  return s + 3 * t + 5 * u;
}}"""

    def _value(self):
        return f"(unsigned){self.random.choice(self.values)}"

    def _element(self):
        return f"{self.random.choice('aab')}[(int)i + {self.random.choice(self.offsets)}]"

    def _expression(self):
        x, y = self._value(), self.random.choice([self._value, self._element])()
        forms = [f"{x} * {y} + 7", f"({x} ^ {y}) >> 1", f"{x} - 3 * {y}", f"({x} < {y} ? {x} + 1 : {self._value()})"]
        return f"({self.random.choice(forms)})"

    def _statement(self):
        pick, name = self.random.choice, f"v{self.count}"
        self.count += 1
        condition, state, expression = f"{self._value()} & {pick([1, 2, 5])}", pick("stu"), self._expression()
        definitions = [
            f"unsigned {name} = {expression};",
            f"unsigned {name} = {expression} * {self._element()};",
            f"unsigned {name} = 9; if ({condition}) {name} = {self._element()} + {expression};",
            f"unsigned {name} = 4; if ({condition}) {name} = {expression} / ({self._element()} | 1);",
            f"unsigned {name} = {expression}; for (int j = 0; j < {pick(['3', '(i & 3)'])}; j++) {name} += b[j] * j;",
            f"unsigned {name} = {state}; {state} = {state} * 3 + {expression};",
            f"unsigned {name} = {state}; {state} = {pick([expression, 's', 't'])};",
        ]
        effects = [
            *[f"{self._element()} = {expression};"] * 2,
            f"if ({condition}) {self._element()} = {expression};",
            f"((unsigned char *)c)[200 + i] = {expression};",
            f"{state} += {expression};",
        ]
        if self.random.random() < 0.4:
            return "    " + pick(effects)
        self.values.append(name)
        return "    " + pick(definitions)


def check_body(seed):
    """Cut one random body in some ways. Raise if a graph differs from the source, and else count what was done."""
    generator = random.Random(seed)
    code = read_kernel(open_source(BodyGenerator(generator).kernel(), "c"), None, _OWN_WORDS, (), ()).code
    context = TargetContext(TARGETS[generator.choice(["neura", "zeonica"])], build_array(*load_architecture("4x4")))
    first, done = first_variant(prepared_function(code, context.target), Request()), Counter()
    for _ in range(2):
        length = generator.choice([2, 3, 4])
        variant = _cut(first, length, generator, done)
        if generator.random() < 0.5:
            candidates, result_word = _in_launches(variant, context)
        else:
            candidates, result_word = [made_from(variant, context).candidate], None
        samples = [_sample(code, n, generator) for n in (2 * length + 1, 0, 1, length - 1, length, length + 1)]
        check_plan(candidates, result_word, samples, context.target.fire)
        if variant.nest.signature.image.words:
            done["buffers"] += 1
    return done


def _cut(variant, length, generator, done):
    """Strip-mine and cut the loop that has most items, perhaps the loop around it too, and tile some of the parts."""

    def attempt(primitive):
        nonlocal variant
        with suppress(InputError):
            variant = variant.following([primitive])
            done[primitive.name] += 1
            return True
        return False

    def items(label):
        return sum(len(loop.body) for loop in variant.nest.loops_labelled(label))

    labels = [loop.label for loop in loops_of(variant.nest.body)]
    label = max(labels, key=items)
    if generator.random() < 0.8:
        attempt(Strip(label, length))
    for own in (label, label, label, label, labels[0]):
        if not attempt(Fission(own, generator.randint(1, max(items(own) - 1, 1)), generator.choice([0, 0, 0, 1]))):
            done["refused"] += 1
    loop = generator.choice(list(loops_of(variant.nest.body)))
    attempt(Unroll(loop.label, 2) if loop.is_innermost else Jam(loop.label, 2))
    return variant


def _in_launches(variant, context):
    """Put each outermost loop that has loops inside around launches, with one of those in each configuration."""

    def pieces(items, opens):
        run = []
        for item in items:
            if opens and isinstance(item, Loop) and not item.is_innermost:
                yield from (tuple(run), Around(item, tuple(filter(None, pieces(item.body, opens=False)))))
                run = []
                continue
            run.append(item)
            if isinstance(item, Loop):
                yield tuple(run)
                run = []
        yield tuple(run)

    launches = cut(variant.nest, tuple(filter(None, pieces(variant.nest.body[:-1], opens=True))))
    parts = (replace(variant, nest=nest).cleaned_up() for nest in launches.nests)
    return [made_from(part, context).candidate for part in parts], launches.result_word


def _sample(code, n, generator):
    memory = {place: generator.getrandbits(generator.choice([3, 32])) for place in range(_SPAN * len(_ARRAYS))}
    args = [n, *((_SPAN * number + _MARGIN) * WORD_BYTES for number in range(len(_ARRAYS)))]
    expected = dict(memory)
    value = run_function(code, args, expected, STEPS)
    return Sample(args, memory, value, expected, parameters=(I32, *[BYTE_POINTER] * len(_ARRAYS)))


if __name__ == "__main__":
    print(dict(sum(map(check_body, range(int(sys.argv[1]))), Counter())))
