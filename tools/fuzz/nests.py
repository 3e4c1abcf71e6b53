"""Random loop nests in C. In about half of them, accesses of one array lie a few trips apart, which forbids transforms.

A counter stays within 0..11 and an offset within 0..4, so an index stays within a row of 16.
"""

import random
import re

ROW = 16
SCALARS = ("n", "m", "w", "x")
ARRAYS = ("a", "b", "c", "p", "q", "f", "g", "h")  # `h` holds indices; `p`, `q` and `g` are flat
FLOATS = ("f", "g")
FACTOR = 0xAAAAAAAB  # `x` times this is 0 to 3

HEAD = f"""int kernel(int n, int m, int w, unsigned x, unsigned a[][{ROW}], unsigned b[][{ROW}], unsigned c[][{ROW}],
           unsigned *p, unsigned *q, float f[][{ROW}], float *g, const int *h) {{
unsigned s = 1, t = x; float u = 0.5f;
"""
_DEPTHS = ((1,), (1, 1), (1, 1), (2,), (2,), (2,), (2,), (2,), (2,), (3,), (3,), (1, 2), (2, 1), (2, 2), (1, 1, 1))
_MOST_LOOPS = 4
_FEATURES = ("triangular", "odd bounds", "guards", "indirect", "wrap", "scalars", "long", "exit", "types")


def as_given(text):
    return re.sub("[«»]", "", text)


def as_watched(text):
    """With two more arguments: the memory, and a flag for each word of it, which an access sets."""
    watch = "static void *at(const void *p, int *all, int *seen) { seen[(int *)p - all] = 1; return (void *)p; }\n"
    macro = "#define AT(x) (*(__typeof__(&x))at(&x, all, seen))\n"
    text = text.replace("const int *h)", "const int *h, int *all, int *seen)")
    return watch + macro + text.replace("«", "AT(").replace("»", ")")


class NestGenerator:
    """Each access stands between « and »."""

    def __init__(self, generator: random.Random):
        self.random = generator
        self.is_tangled = self.chance(0.5)
        self.features = {name for name in _FEATURES if self.chance(0.22)}
        constants = [2, 3, 4, 5, 6, 7, 8]
        sizes = self.pick(["n", "m"], ["n"], constants, constants, ["n", "m", 3, 4, 6])
        self.ranges = [(self.pick(0, 0, 0, 1), self.pick(*sizes)) for _ in range(3)]  # by depth, so that loops can fuse
        width = self.ranges[1][1]  # rows are known to lie apart if they have this length, or if it is a constant
        self.stride = self.pick(width, width, width, width, width, "w", "n", ROW)
        self.arrays = self.pick("abc", "ab", "abp", "pq", "fg", "fga", *["pq", "pq", "gp"] * 2 * (width in ("n", "m")))
        self.counters, self.fuel, self.written = [], 0, "a"

    def kernel(self):
        depths = self.pick(*_DEPTHS)
        self.fuel = _MOST_LOOPS - sum(depths)
        body = "".join(map(self.nest, depths))
        if self.chance(0.2) and 3 not in depths:
            carried = self.pick("", "", "s = s * 3 + z;\n", "{ unsigned v = s; s = t; t = v; }\n")
            body = f"for (int z = 0; z < {self.pick(2, 3, '(n & 3)', 'm - 4')}; z++) {{\n{body}{carried}}}\n"
        return f"{HEAD}{body}{'«g[0]» = u;' * ('u =' in body)}\nreturn {self.pick('s', 's ^ t', 's ^ t', 0)};\n}}\n"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def has(self, feature, probability):
        return feature in self.features and self.chance(probability)

    def nest(self, depth):
        self.written = self.pick(*self.arrays)
        text = self.loop(depth)
        return f"if ({self.condition()}) {text}" if self.has("guards", 0.2) else text

    def loop(self, depth):
        counter = "ijk"[len(self.counters)]
        head = self.head(counter)
        self.counters.append(counter)
        if depth == 1:
            body = "".join(
                self.statement() for _ in range(self.pick(3, 4) if self.has("long", 0.5) else self.pick(1, 1, 1, 2))
            )
            body += f"if ({self.condition()}) break;\n" if self.has("exit", 0.2) else ""
        else:
            body = self.around(depth - 1)
        self.counters.pop()
        return f"{head} {{\n{body}}}\n"

    def around(self, depth):
        inner = self.loop(depth)
        if self.fuel >= depth and self.chance(0.35):
            self.fuel -= depth
            self.written = self.pick(self.written, *self.arrays)
            inner += (self.statement() if self.chance(0.2) else "") + self.loop(self.pick(depth, 1))
            if self.chance(0.5):
                return inner
        if self.has("guards", 0.2):
            inner = f"if ({self.condition()}) {{\n{inner}}}\n"
        if sums := [name for name in "su" if f"{name} = {name}" in inner and self.chance(0.7)]:
            first = self.pick("0", "0", self.read(sums[0] == "u"))
            return f"{sums[0]} = {first};\n{inner}{self.store(sums[0], sums[0] == 'u')}"
        before, after = (self.statement() if self.chance(0.15) else "" for _ in range(2))
        return before + inner + after

    def head(self, i):
        first, bound = self.ranges[len(self.counters) if self.chance(0.85) else self.pick(0, 1, 2)]
        if self.counters and self.has("triangular", 0.7):
            outer = self.pick(*self.counters)
            first, bound = self.pick(
                (0, outer), (0, f"{outer} + 1"), (outer, bound), (f"{outer} + 1", bound), (0, f"{bound} - {outer}"),
                (f"{outer} / 2", bound), (outer, f"{outer} + 2" if outer == "i" else bound),
            )  # fmt: skip
        if not self.has("odd bounds", 0.6):
            types = ["long long", "short", "signed char"]
            return f"for ({self.pick(*types) if self.has('types', 0.5) else 'int'} {i} = {first}; {i} < {bound}; {i}++)"
        return self.pick(
            *[f"for (int {i} = {bound} - 1; {i} >= {first}; {i}--)"] * 3,
            f"for (int {i} = {first}; {i} < {bound}; {i} += {self.pick(2, 3)})",
            f"for (int {i} = {bound} - 1; {i} > {first}; {i} -= 2)",
            f"for (int {i} = {first}; {i} <= {bound} - 1; {i}++)",
            f"for (int {i} = 0; {i} != (({bound}) & 7); {i}++)",
            f"for (int {i} = {first}; {i} < «h[{self.pick(0, *self.counters)}]»; {i}++)",
        )

    def statement(self):
        is_float = self.written in FLOATS
        value, scalar = self.value(is_float), "u" if is_float else "s"
        if self.has("scalars", 0.35):
            other = self.value(False)
            text = self.pick(f"t = {other};\n", f"t = t * 3 + {other};\n", "t++;\n", f"t = s; s = {other};\n")
        elif self.counters and self.chance(0.2 if self.is_tangled else 0.05):  # a recurrence, and perhaps a rival of it
            row, j = self.pick(0, *self.counters[:-1]), self.counters[-1]
            here, ahead = (self.element(self.written, f"{row} + 2", f"{j} + {n}") for n in (2, 3))
            rival = self.element(self.written, f"{row} + 2", self.pick(4, f"{j} + 1", f"{j} + 4", f"9 - {j}"))
            text = f"{ahead} = {here} + {value};\n" + f"{rival} = 3;\n" * (self.is_tangled and self.chance(0.6))
        elif self.chance(0.2):
            text = f"{scalar} = {scalar} {self.pick(*'++-' if is_float else '+++^-')} {value};\n"
        else:
            text = self.store(value, is_float)
        return f"if ({self.condition()}) {{ {text} }}\n" if self.has("guards", 0.3) else text

    def store(self, value, is_float):
        arrays = [each for each in self.arrays if (each in FLOATS) == is_float] or ["g" if is_float else "q"]
        place = self.place(self.written if self.written in arrays else arrays[0], is_stored=True)
        return f"{place} {self.pick('=', '=', '+=')} {value};\n"

    def value(self, is_float):
        if self.chance(0.2) and self.counters:  # a window
            array, row, j = self.array(is_float), self.pick(0, *self.counters[:-1]), self.counters[-1]
            return " + ".join(self.element(array, row, f"{j} + {n}") for n in range(self.pick(2, 3, 5)))
        a, b, c = (self.read(is_float) for _ in range(3))
        if is_float:
            return self.pick(f"{a} * 0.5f", f"{a} * {b}", f"({a} + {b}) * 0.3f", f"({a} - {b} + {c}) * 0.3f")
        extras = ["s", "t"] * ("scalars" in self.features) + [str(self.pick(1, *self.counters))]
        return self.pick(f"{a} * {b}", f"({a} + {b})", f"({a} * 3 + {self.pick(*extras)})", f"({a} + {b} - {c})")

    def condition(self):
        i, j = (self.pick("n", *self.counters, *self.counters) for _ in range(2))
        return self.pick(
            f"{self.read(False)} & 1", f"{self.read(False)} & 2", f"{i} != {j} + 1", f"{i} & 1", f"{i} < m"
        )

    def array(self, is_float):
        arrays = [each for each in self.arrays if (each in FLOATS) == is_float] or ["g" if is_float else "q"]
        if self.written in arrays and self.is_tangled and self.chance(0.6):
            return self.written
        return self.pick(*([each for each in arrays if each != self.written] or arrays))

    def read(self, is_float):
        return self.place(self.array(is_float), is_stored=False)

    def place(self, array, is_stored):
        """The nest's own array is indexed by the outermost two counters, unless the nest is tangled."""
        counters = self.counters or ["0"]
        row, column = ["0", *counters][-2:] if len(counters) < 3 else counters[:2]
        is_own = array == self.written
        if self.chance(0.25 if is_stored or is_own else 0.6) and (is_stored or self.is_tangled or not is_own):
            row, column = self.pick("0", *counters), self.pick(*counters)
        offsets = (2, 2, 2, 2, 1, 1, 3, 3, 0, 4) if self.is_tangled or not is_own else (2,)
        return self.element(
            array, *(self.index(i, 2 if is_stored and self.chance(0.7) else self.pick(*offsets)) for i in (row, column))
        )

    def index(self, i, offset):
        if self.has("indirect", 0.15):
            return f"«h[{i} + {offset}]»"
        if self.has("wrap", 0.2):
            inverse = pow(FACTOR, -1, 2**32)
            forms = f"x * {FACTOR}u + {i}", f"({i} * {inverse}u + x) * {FACTOR}u", f"((m & 12) + 4) * {2**30}u + {i}"
            return f"(int)({self.pick(*forms)})"
        return f"{11 + offset} - {i}" if self.has("odd bounds", 0.1) else f"{i} + {offset}"

    def element(self, array, row, column):
        return f"«{array}[({row}) * {self.stride} + {column}]»" if array in "pqg" else f"«{array}[{row}][{column}]»"
