"""Random loops over bytes and shorts, whose accesses share words once they are unrolled.

Accesses have any offset, stride and direction, have neighbours, and may be guarded. Lengths are mostly arguments.
"""

ARRAYS = "pqr"
_MOST_TRIPS, _MOST_ROWS = 37, 5
_BEFORE, _AFTER = 96, 400  # elements that an index may reach on each side of a pointer

_SIZES = {"unsigned char": 1, "signed char": 1, "unsigned short": 2, "short": 2, "unsigned": 4}
_TYPES = (
    "unsigned char",
    "unsigned char",
    "unsigned char",
    "signed char",
    "unsigned short",
    "short",
    "short",
    "unsigned",
)


class NarrowGenerator:
    def __init__(self, generator):
        self.random = generator
        usual = self.pick(*_TYPES[:-1])
        self.types = {name: usual if self.chance(0.6) else self.pick(*_TYPES) for name in ARRAYS}
        self.guards = self.pick(0, 0, 0.3, 0.7)  # the chance that a statement has one
        self.is_tangled = self.chance(0.3)  # whether a loop reads the array that it writes
        self.row = ""  # the part of an index that the outer loop gives

    def kernel(self):
        parameters = ", ".join(f"{type} *{name}" for name, type in self.types.items())
        body = "".join(self.part() for _ in range(self.pick(1, 1, 1, 1, 1, 2)))
        head = f"#include <string.h>\nint kernel(int n, int m, int k, {parameters}) {{\nunsigned s = 1;\n"
        return f"{head}{body}return s;\n}}\n"

    def arguments(self, placing, _pointer_bytes):
        sizes = [_SIZES[type] for type in self.types.values()]
        starts = placing.arrays([(_BEFORE * max(sizes) + _AFTER * size, size) for size in sizes])
        n = self.pick(self.random.randint(-1, 8), self.random.randint(9, _MOST_TRIPS), self.pick(16, 32, 33))
        scalars = [n, self.random.randint(0, _MOST_ROWS), self.random.randint(0, 7)]
        return [*scalars, *(start + _BEFORE * max(sizes) for start in starts)]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def part(self):
        self.written, self.row = self.pick(*ARRAYS), ""
        if self.chance(0.65):
            return self.pick(self.loop, self.loop, self.loop, self.loop, self.walk, self.bulk)()
        self.row = f"i * {self.pick('(n < 0 ? 0 : n)', 'k', 1, 3, 6, 8, 16, 37, 40)} + "
        inner = self.pick(self.loop, self.loop, self.loop, self.loop, self.bulk)()
        if self.chance(0.3):
            inner += f"{self.written}[i] = s;\n"
        return f"for (int i = 0; i < {self.pick('m', 'm', 2, 3, 4)}; i++) {{\n{inner}}}\n"

    def loop(self):
        first, bound = self.pick(0, 0, 0, 1, 3, "k"), self.pick("n", "n", "n", "n - 1", 3, 7, 8, 13, 16, 30)
        head = self.pick(
            f"for (int j = {first}; j < {bound}; j++)",
            f"for (int j = {first}; j < {bound}; j++)",
            f"for (int j = {first}; j < {bound}; j++)",
            f"for (int j = {first}; j < {bound}; j += {self.pick(2, 3, 4)})",
            f"for (int j = {bound} - 1; j >= {first}; j--)",
            f"for (int j = {bound}; j > {first}; j -= 2)",
            f"for (long long j = {first}; j < {bound}; j++)",
        )
        self.indices = {name: self.index() for name in ARRAYS}
        body = "".join(self.guarded(self.statement(offset)) for offset in self.offsets())
        if self.chance(0.06):
            body += f"if ({self.read()} == {self.pick(0, 3)}) break;\n"
        return f"{head} {{\n{body}}}\n"

    def walk(self):
        """A loop that moves pointers, and has no index."""
        source = self.source()
        start, step = self.pick(("0", "++"), ("1", "++"), ("k", "++"), ("n", "--"))
        pointers = f"{self.types[self.written]} *to = {self.written} + {start}; {self.types[source]} *from = {source};"
        store = self.pick(f"*to{step} = *from++ + 1;", f"{{ *to{step} = from[1]; *to{step} = from[0]; from += 2; }}")
        head = self.pick("for (int left = n; left > 0; left--)", f"while (from < {source} + n)")
        return f"{{ {pointers}\n{head} {store} }}\n"

    def bulk(self):
        here, there = (
            f"(char *)({name} + {self.row}0) + {self.pick(0, 0, 1, 2, 3, 5, 'k')}"
            for name in (self.written, self.source())
        )
        count = self.pick(self.random.randint(0, 70), self.random.randint(0, 9), "(n + 1)", "k", "(n + 1) * 2", "4 * k")
        if self.chance(0.35):
            return f"memset({here}, {self.pick(0, 171, 'm', 's')}, {count});\n"
        if self.chance(0.3):  # the two halves of one array cannot overlap, wherever the arguments lie
            return f"memcpy({here} + 90, {here} - {self.pick(0, 1, 2, 3)}, {count});\n"
        return f"memmove({here}, {there}, {count});\n"

    def index(self):
        stride, start = self.pick(1, 1, 1, 1, 1, 2, 2, 3, 4, -1, -1, -2), self.pick(0, 0, 0, 0, 1, 2, 3, "k", "n")
        row = self.row if self.chance(0.8) else ""
        return f"{row}{stride} * j + {start}"

    def offsets(self):
        """Those of the elements that one iteration writes, in the order in which it does."""
        return self.pick(*[[0]] * 8, [0, 1], [0, 1], [1, 0], [0, 1, 2], [0, 1, 2, 3], [0, 2], [3, 1, 0], [0, 0])

    def statement(self, offset):
        if self.chance(0.15):
            return f"s = s {self.pick('+', '^', '* 31 +')} {self.value()};\n"
        index = f"{self.read()} & 15" if self.chance(0.05) else f"{self.indices[self.written]} + {offset}"
        return f"{self.written}[{index}] {self.pick('=', '=', '=', '+=', '^=')} {self.value()};\n"

    def guarded(self, statement):
        if not self.chance(self.guards):
            return statement
        condition = self.pick(
            f"{self.read()} & 1", f"{self.read()} > {self.read()}", "j & 1", "j != k", "j + 2 < n", "m"
        )
        otherwise = f"else {self.statement(self.pick(0, 1))}" if self.chance(0.25) else ""
        return f"if ({condition}) {statement}{otherwise}"

    def value(self):
        a, b, c = self.read(), self.read(), self.read()
        window = f"({a} + 2 * {b} + {c}) >> 2"
        return self.pick(
            a, a, f"({a} + {b})", f"({window})", f"({a} > {b} ? {a} : 7)", f"({a} ^ s)", "j", "0", f"({a} >> 3)"
        )

    def source(self):
        if self.is_tangled and self.chance(0.6):
            return self.written
        return self.pick(*(name for name in ARRAYS if name != self.written))

    def read(self):
        name = self.source()
        return f"{name}[{self.indices[name]} + {self.pick(0, 0, 0, 1, 1, 2, 3, -1, -2, 4)}]"
