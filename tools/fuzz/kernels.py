"""Random C kernels without undefined behaviour, and arguments for them."""

import random
import struct

import numpy as np

SIZE = 64  # of each array; a loop counter stays within 0..7, so `i * 7 + j` is an index

_PRELUDE = """#include <string.h>
struct cell { unsigned char tag; int value; short weight; };
union mix { unsigned long long wide; int words[2]; short shorts[4]; unsigned char bytes[8];
            struct { char a; int b; }; };
struct bits { unsigned low : 3; int middle : 11; unsigned flag : 1, rest : 9; char after; int far : 20; };
struct __attribute__((packed)) tight { char tag; int value; short weight; long long wide;
                                       unsigned odd : 20; char end; };
struct node { struct node *next; int value; short weight; unsigned char tag; };
struct view { unsigned char *bytes; short *shorts; int *words; int count; };
static const int table[8] = {3, -1, 4, 100000, -5, 9, 2, -6};
static const struct cell cells[2] = {{200, -7, 300}, {1, 70000, -2}};
static const char *const names[4] = {"zero", "one", "two", "three"};
static short state[5] = {1, -2, 3};
static int clamp(int v, int limit) { if (v > limit) return limit; if (v < -limit) return -limit; return v; }
int kernel(int n, int m, int x, unsigned w, int *a, int *b, unsigned char *c, short *s, struct cell *r, union mix *u,
           struct bits *t, struct tight *k, unsigned long long *l, float *f, const int *end, struct node *list,
           struct view *v, int **rows) {
  int y = 1, z = x, local[4] = {7, 0, -2, 1};
  unsigned char text[7] = {9, 200, 3};
  unsigned long long h = w;
  union mix own = {.wide = 0x0102030405060708};
  float g = 0.5f;
"""

# The size and the alignment of an element of each array from `a` to `l`, in bytes.
_ELEMENTS = ((4, 4), (4, 4), (1, 1), (2, 2), (12, 4), (8, 8), (8, 4), (19, 1), (8, 8))
_FEATURES = (
    *("narrow", "float", "divide", "own", "struct", "exit", "wrap", "bytes", "pointers"),
    *("union", "bit fields", "packed", "wide", "linked"),
)
# What can be read and assigned, with a gap for an index, by the feature that brings it.
_PLACES = {
    "narrow": ("c[{}]", "s[{}]"),
    "own": ("local[{} & 3]", "text[{} & 3]", "state[{} & 3]"),
    "struct": ("r[{}].tag", "r[{}].value", "r[{}].weight"),
    "union": (
        *("u[{}].words[1]", "u[{}].shorts[z & 3]", "u->bytes[{} & 7]", "u[{}].a", "u[{}].b"),
        *("own.bytes[{} & 7]", "own.shorts[{} & 3]", "own.words[0]", "own.b"),
    ),
    "bit fields": ("t[{}].low", "t[{}].middle", "t[{}].flag", "t[{}].rest", "t[{}].after", "t[{}].far"),
    "packed": ("k[{}].tag", "k[{}].value", "k[{}].weight", "k[{}].odd", "k[{}].end"),
    "linked": ("v->bytes[{}]", "v->shorts[{}]", "v->words[{}]", "rows[y & 3][{}]", "rows[1][{}]", "list->next->weight"),
}


class Generator:
    def __init__(self, generator: random.Random):
        self.random = generator
        self.counters = []
        self.loops = 0
        self.fuel = self.pick(1, 2, 2, 3, 3, 4, 5, 8)  # statements
        self.features = {name for name in _FEATURES if self.chance(0.17)}
        self.factor = self.pick(0xAAAAAAAB, 0xCCCCCCCD, 3, generator.getrandbits(32) | 1)  # `w` times this is 0 to 7
        self.inverse = pow(self.factor, -1, 2**32)

    def kernel(self):
        body = self.loop() if self.chance(0.5) else ""
        while self.fuel > 0:
            body += self.statement()
        result = self.pick("y", "z", "y ^ z", "y ^ z", "x", "0")
        if "float" in self.features:
            result += " ^ (g > 1.0f)"
        if self.features & {"wide", "union"}:
            result += " ^ (int)(h ^ h >> 32 ^ own.wide >> 20)"
        return f"{_PRELUDE}{body}  return {result};\n}}\n"

    def arguments(self, placing, pointer_bytes):
        """Add the arrays to `placing`, and give all arguments. Loop bounds may be zero or negative."""
        limit = self.pick(4, 100, 2**31)
        scalars = [self.pick(-2, 0, 1, 3, 5, 6, 7) for _ in "nm"]
        scalars += [self.random.randrange(-limit, limit), self.pick(0, 1, 1, 2, 5, 7) * self.inverse % 2**32]
        arrays = placing.arrays([(SIZE * size, align) for size, align in _ELEMENTS])
        floats = placing.add((placing.numbers.integers(-8, 8, SIZE) / 4).astype(np.float32).tobytes())
        end = arrays[0] + 4 * self.pick(0, 1, 6)
        return [*scalars, *arrays, floats, end, *self._linked(placing, arrays, "I" if pointer_bytes == 4 else "Q")]

    def _linked(self, placing, arrays, pointer):
        """Add `list`, `v` and `rows`. Their pointers lead into the arguments' arrays, or to arrays of their own."""
        a, b, c, s = arrays[:4]
        words, shorts, letters = placing.arrays([(SIZE * size, size) for size in (4, 2, 1)])
        head = 0
        for _ in range(self.pick(2, 3, 6)):
            head = placing.add(struct.pack(f"<{pointer}", head) + placing.numbers.bytes(8))
        view = self.pick(c, letters), self.pick(s, shorts), self.pick(a, words), self.pick(0, 3, 7)
        rows = [self.pick(a, b, words, words) for _ in range(4)]
        return head, placing.add(struct.pack(f"<3{pointer}i4x", *view)), placing.add(struct.pack(f"<4{pointer}", *rows))

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def block(self):
        return "{\n" + "".join(self.statement() for _ in range(self.pick(1, 1, 2, 3))) + "}\n"

    def statement(self):
        self.fuel -= 1
        kinds = [self.assignment, self.assignment, self.store, self.store]
        if self.fuel > 0:
            kinds += [self.branch, self.branch] + [self.loop] * (3 - len(self.counters))
            if self.chance(0.2):
                kinds.append(self.switch)
        by_feature = {
            "exit": [self.jump],
            "float": [self.floating],
            "own": [self.bulk],
            "bytes": [self.byte_count] * 3,
            "pointers": [self.cast] * 3,
            "wide": [self.wide] * 3,
            "linked": [self.linked] * 2,
            "struct": [self.copy],
        }
        kinds += [kind for feature, more in by_feature.items() if feature in self.features for kind in more]
        return self.pick(*kinds)()

    def assignment(self):
        name = self.pick("x", "y", "z")
        if self.chance(0.1):
            return "{ int t = y; y = z; z = t; }\n"
        value = self.wrapped(name, self.pick(*"+-^+*"), self.value(1)) if self.chance(0.6) else self.value(2)
        return f"{name} = {value};\n"

    def store(self):
        place = self.place()
        return f"{place} = {self.wrapped(place, '+', self.value(1)) if self.chance(0.4) else self.value(2)};\n"

    def floating(self):
        element = f"f[{self.index()}]"
        term = self.pick(
            element, f"-{element}", f"(float){self.value(0)}", f"(float)(unsigned){self.value(0)}", "1.25f"
        )
        return self.pick(
            f"g = g {self.pick(*'+-')} {term} * 0.5f;\n",
            f"{element} = __builtin_fabsf(g) / 4 + {term};\n",
            f"if (g {self.pick('<', '<=', '>', '>=', '==', '!=')} {term}) y = y ^ 5;\n",
            f"memcpy(&y, &{element}, sizeof y);\n",
            "if (g > -1e6f && g < 1e6f) z = (int)g;\n",
        )

    def bulk(self):
        count = self.pick("3", "11", "(n & 7)", "(y & 3)")
        return self.pick(
            f"memset(a + {self.index()} / 2, {self.pick(0, 255, 'x')}, {count} * sizeof *a);\n",
            f"memmove(a + (z & 3), {self.pick('a', 'b')} + (m & 3), {count} * sizeof *a);\n",
            f"memcpy(s, s + 20, {count} * sizeof *s);\n",
        )

    def byte_count(self):
        """A count that may end inside a scalar, or be small only once it has wrapped."""
        count = self.pick(
            "1", self.random.randrange(40), "(y & 15)", "(x & 31)", "(n & 7) * 3", f"((m & 3) + {2**30}u) * 4"
        )
        array = self.pick("a", "a", "s", "c", "r", "k")
        here, there = (f"{array} + {self.pick('0', '1', '(z & 3)', '(m & 3)')}" for _ in range(2))
        return self.pick(
            f"memset({here}, {self.pick(0, 171, 'x')}, {count});\n",
            f"memmove({here}, {there}, {count});\n",
            f"memcpy({array} + 40, {array}, {count} & {15 if array == 'c' else 63});\n",
            f"memmove((char *){here} + (x & 3), c + (y & 7), {count});\n",
            f"memcpy(text + (x & 3), {here}, {self.pick(1, 3, 4, '(y & 3)')}); y ^= text[z & 3];\n",
        )

    def cast(self):
        """An argument used at another width."""
        i, name = self.index(), self.pick("y", "z")
        if self.chance(0.2):
            array = self.pick("a", "b", "s")
            part = f"(({self.pick('unsigned', 'signed')} char *){array})[{i}]"
            return self.pick(f"{name} = {part};\n", f"{part} = {self.value(1)};\n")
        return self.pick(
            f"{name} = *(unsigned char *)&a[{i}];\n",
            f"*(char *)(b + {i}) = {self.value(1)};\n",
            f"{name} = *(int *)((char *)a + {i} * sizeof *a);\n",
            f"{name} = *(short *)((char *)r + {i} * sizeof *r + 8);\n",
            f"memcpy(&{name}, {self.pick('c', 's', 'a')} + {i}, {self.pick(2, 3, 4, 4)});\n",
            f"memcpy({self.pick('c', 's', 'b')} + {i}, &{name}, {self.pick(1, 2, 3, 4, 4)});\n",
            f"{name} = ((const struct tight *)(c + ({i} & 31)))->{self.pick('value', 'weight', 'odd')};\n",
            f"((short *)b)[{i} + 1] = {self.value(1)};\n",
            f"{name} = *(int *)((__UINTPTR_TYPE__)a + 4 * {i});\n",
            f"for (const int *p = a; p < end; p++) {name} = {self.wrapped(name, '+', '*p')};\n",
        )

    def wide(self):
        """A statement on 64-bit data in memory."""
        places = (each.format(self.index()) for each in ("l[{}]", "l[{}]", "u[{}].wide", "k[{}].wide"))
        here, there = self.random.sample([*places, "own.wide"], 2)
        return self.pick(
            f"{here} = {there};\n",
            f"{here} {self.pick('+=', '^=', '=')} h {self.pick(*'+-*^')} {self.value(1)};\n",
            f"h = h {self.pick(*'+-*^')} {there};\n",
            f"h ^= {there} >> ({self.value(0)} & 63);\n",
            f"{here} = h << {self.pick(1, 8, 32, 40)} | c[{self.index()}];\n",
            f"y = {here} {self.pick('<', '==', '>=')} h;\n",
            f"z = (int)({there} >> {self.pick(0, 16, 32, 56)});\n",
            f"memcpy(&h, c + ({self.index()} & 31), {self.pick(5, 6, 7, 8, 8)});\n",
            f"memcpy(s + ({self.index()} & 31), &h, {self.pick(5, 6, 7, 8, 8)});\n",
        )

    def linked(self):
        """A statement that follows or changes pointers in memory."""
        field, i = self.pick("value", "weight", "tag"), self.index()
        return self.pick(
            f"for (struct node *p = list; p; p = p->next) y = {self.wrapped('y', '+', f'p->{field}')};\n",
            f"for (struct node *p = list; p->next; p = p->next) p->{field} = p->next->{field} ^ z;\n",
            "{ struct node *done = 0; while (list) { struct node *p = list; list = p->next; p->next = done; done = p; }"
            " list = done; }\n",
            f"{{ int *p = rows[{i} & 3]; rows[{i} & 3] = rows[0]; rows[0] = p; }}\n",
            f"rows[{i} & 3] = {self.pick('a', 'b', 'v->words')};\n",
            f"v->bytes = {self.pick('c', '(unsigned char *)a + 1', '(unsigned char *)s + (x & 3)')};\n",
            f"for (int e = 0; e < v->count; e++) v->{self.pick('bytes', 'shorts', 'words')}[e] ^= v->bytes[e + 1];\n",
            f"{{ int *both[2] = {{a, local}}; both[z & 1][{i} & 3] = y; y = both[x & 1][1]; }}\n",
            f"y = names[{i} & 3][z & 3];\n",
            f"z = rows[{i} & 3] == {self.pick('a', 'rows[2]')};\n",
        )

    def copy(self):
        """A copy of a whole struct, with its padding."""
        array, i, j = self.pick(*"rrutk"), self.index(), self.index()
        return self.pick(
            f"{array}[{i}] = {array}[{j}];\n",
            f"{{ __typeof__(*{array}) kept = {array}[{i}]; {array}[{i}] = {array}[{j}]; {array}[{j}] = kept; }}\n",
            f"y = cells[{i} & 1].{self.pick('tag', 'value', 'weight')};\n",
        )

    def difference(self):
        array = self.pick("a", "s", "c", "r")
        far, near = f"({array} + {self.index()})", f"({array} + {self.pick('0', '2', '(z & 7)')})"
        return "(int)" + self.pick("(end - a)", "(a - end)", f"({far} - {near})", f"((char *){far} - (char *){near})")

    def wrapping_index(self):
        """Small, but only modulo 2^32."""
        k, inverse, j = f"{self.factor}u", f"{self.inverse}u", self.pick("1", *self.counters, *self.counters)
        forms = [f"(w * {k})", f"(w * {k} + {j})", f"(({j} * {inverse} + w) * {k})", f"((w + {inverse}) * {k})"]
        forms += [f"(((m & 12) + 4) * {2**30}u + {j})", f"(int)(8 - w * {k})"]
        return self.pick(*forms)

    def branch(self):
        return f"if ({self.condition()}) {self.block()}" + (f"else {self.block()}" if self.chance(0.4) else "")

    def switch(self):
        cases = "".join(f"case {n}: {self.statement()}{self.pick('break;', 'break;', '')}\n" for n in (0, 2, 3))
        return f"switch ({self.value(1)} & 3) {{\n{cases}}}\n"

    def jump(self):
        ways = [f"return {self.value(1)}"] + ["break", "continue"] * bool(self.counters)
        return f"if ({self.condition()}) {self.pick(*ways)};\n"

    def loop(self):
        self.loops += 1
        i = f"i{self.loops}"
        bound = self.pick("n", "n", "m", "2", "3", "4", "7", "(x & 3)", "(b[0] & 7)", *self.counters)
        first = self.pick("0", "0", "0", "1", *self.counters)
        head = self.pick(
            *[f"for (int {i} = {first}; {i} < {bound}; {i}++)"] * 4,
            f"for (int {i} = {first}; {i} <= {bound}; {i} += {self.pick(1, 2, 3)})",
            f"for (int {i} = {bound}; {i} > 0; {i}--)",
            f"for (int {i} = {bound}; {i} >= {first}; {i} -= {self.pick(1, 2)})",
            f"for (unsigned {i} = 0, last = {bound} & 7; {i} != last; {i}++)",
            f"for (int {i} = 0; {i} < {bound} && a[{i}] != 3; {i}++)",
            f"for (int {i} = 1; {i} < {bound}; {i} *= 2)",
        )
        self.counters.append(f"(int){i}")
        body = self.block()
        self.counters.pop()
        return f"{head} {body}"

    def condition(self):
        cast = self.pick("", "", "(unsigned)")
        test = f"{cast}{self.value(1)} {self.pick('<', '<=', '>', '>=', '==', '!=')} {cast}{self.value(0)}"
        if self.chance(0.25):
            return f"({test} {self.pick('&&', '||')} {self.condition()})"
        return f"({self.value(0)} & 1)" if self.chance(0.2) else f"({test})"

    def index(self):
        if "wrap" in self.features and self.chance(0.5):
            return self.wrapping_index()
        if not self.counters or self.chance(0.2):
            return self.pick("0", "1", "5", "(y & 7)", "(b[1] & 3)", "(m & 7)")
        i, j = self.pick(*self.counters), self.counters[-1]
        return self.pick(j, j, i, f"({j} + 1)", f"({i} * 7 + {j})", f"(2 * {j} + 3)", f"({j} + (m & 3))", f"(8 - {j})")

    def place(self):
        arrays = ["a[{}]", "a[{}]", "b[{}]"]
        arrays += [place for feature, places in _PLACES.items() if feature in self.features for place in places]
        return self.pick(*arrays).format(self.index())

    def wrapped(self, left, operator, right):
        return f"(int)((unsigned){left} {operator} (unsigned){right})"

    def value(self, depth):
        if "pointers" in self.features and self.chance(0.15):
            return self.difference()
        if not depth or self.chance(0.3):
            number = self.pick(0, 1, 2, 5, -1, -7, 255, 2**31 - 1, -(2**31) + 1)
            return self.pick("x", "y", "z", "n", f"({number})", self.place(), self.place(), *self.counters)
        a, b = self.value(depth - 1), self.value(depth - 1)
        forms = [self.wrapped(a, operator, b) for operator in "+-*&|^"]
        forms += [f"({a} >> ({b} & 31))", f"(int)((unsigned){a} {self.pick('<<', '>>')} ({b} & 31))", f"({a} < {b})"]
        forms += [f"({a} > {b} ? {a} : {b})", f"({a} >> 3)", f"(!{a})"]
        if "divide" in self.features:
            operator = self.pick("/", "%")
            forms += [f"({b} ? ({a} >> 1) {operator} {b} : 0)", f"({a} {operator} {self.pick(2, 7, -3)})"] * 2
            forms += [
                f"({b} ? (int)((unsigned){a} {operator} (unsigned){b}) : 1)",
                f"(int)((unsigned){a} {operator} 10)",
            ] * 2
        if "narrow" in self.features:
            forms += [f"(int)({kind}){a}" for kind in ("signed char", "unsigned char", "short", "unsigned short")]
        if "own" in self.features:
            forms += [f"table[{a} & 7]", f"clamp({a}, 50)", f"(int)__builtin_rotateleft32({a}, {b})"]
        return self.pick(*forms)
