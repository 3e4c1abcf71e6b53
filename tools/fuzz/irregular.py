"""Random nests whose inner loops depend on their data, with reductions of every kind and updates at loaded indices.

In about a third of them, an outer iteration touches what another one writes, which forbids lanes.
"""

from tools.fuzz.nest_case import NestCase
from tools.fuzz.nests import HEAD, NestGenerator

_TOTALS = ("s", "t")  # the kernel's own, which are carried through the outer loops


class IrregularGenerator(NestGenerator):
    """Each access stands between « and ». The outer counter `i` and the inner index `k` stay within 0..11."""

    def __init__(self, generator):
        super().__init__(generator)
        self.is_tangled = self.chance(0.35)
        self.kinds = {
            total: self.pick("+", "+", "-", "^", "|", "*", "min", "max", "signed max", "last") for total in "stv"
        }

    def kernel(self):
        body = self.pick(self.outer_loop, self.outer_loop, self.outer_loop, self.single_loop, self.stages)()
        if self.chance(0.25):
            body = f"{self.pick('', '«q[30]» = s;')}for (int z = 0; z < {self.pick(2, '(m & 3)')}; z++) {{\n{body}}}\n"
        if self.chance(0.2):
            body = self.pick(self.single_loop() + body, body + self.single_loop())
        return f"{HEAD}int place = -1;\n{body}return s + 3 * t + 5 * place;\n}}\n"

    def outer_loop(self):
        head = self.pick(*["for (int i = 0; i < n; i++)"] * 2, "for (int i = 1; i < 8; i++)", self.odd_head("i"))
        row = self.pick("i + 2", "i + 2", "i + 2", "13 - i")
        if self.chance(0.15):
            head = f"for (int r = 0; r < {self.pick(3, 'm')}; r++) for (int i = 0; i < {self.pick(4, 'n')}; i++)"
            row = "r * 16 + i"
        inner = "".join(self.inner_loop(row) for _ in range(self.pick(1, 1, 1, 2)))
        if self.chance(0.2):
            inner = f"if («p[i]» & 1) {{\n{inner}}}\n"
        own = self.pick(f"{row} + 1", "«h[i]»", "3") if self.is_tangled and self.chance(0.6) else row
        start = self.pick("0", "«p[i + 1]»", f"«q[{own}]»")
        tail = self.pick(f"«q[{row}]» = v;", f"«q[{own}]» += v;", f"if (v & 1) «q[{row}]» = v + «p[v & 7]»;", "")
        total = self.reduction(self.pick(*_TOTALS), "v") if not tail or self.chance(0.4) else ""
        return f"{head} {{\nunsigned v = {start};\n{inner}{tail}\n{total}}}\n"

    def inner_loop(self, row):
        term = self.pick("«a[i][k]»", "«p[k]» * «p[i + k]»", "«p[«h[k]»]»", "k", "(«p[k]» & 7)")
        work = self.reduction(self.pick("v", "v", "v", "s"), term)
        if self.chance(0.25):
            other = self.pick("i + 1", "2") if self.is_tangled else "i"
            work += f"«b[i][k]» = «b[{other}][{self.pick('k', 'k + 1', 1)}]» + v;\n" if "r" not in row else ""
        return self.pick(
            f"for (int k = «h[i]»; k < «h[i + 1]»; k++) {{\n{work}}}\n",
            f"for (int k = 0; k < «h[i]»; k++) {{\n{work}}}\n",
            f"for (int k = 0; k < m; k++) {{\nif ((«p[i + k]» & 3) == 0) break;\n{work}}}\n",
            f"for (int k = «h[i]»; k > 0 && («p[k]» & 6); k >>= 1) {{\n{work}}}\n",
            f"{{ int k = 0; do {{\n{work}k += 1 + («p[k]» & 1); }} while (k < «h[i + 2]»); }}\n",
            f"for (int k = 0; k < n; k += 1 + i) {{\n{work}}}\n",
            f"for (int k = 0; k < «h[i]» / 3; k++) for (int j = 0; j < «h[k]» / 2; j++) {{\n{work}}}\n",
            "while ((v & 7) > 1 && «p[v & 7]» & 3) v = (v & ~7u) | «h[v & 7]» % (v & 7);\nv += «h[v & 3]» & 1;\n",
        )

    def single_loop(self):
        head = self.pick("for (int k = 0; k < n; k++)", "for (int k = 0; k < 11; k++)", self.odd_head("k"))
        return f"{head} {{\n{''.join(self.flat_statement() for _ in range(self.pick(1, 1, 2)))}}}\n"

    def flat_statement(self):
        index = self.pick("«h[k]»", "«h[k]»", "«p[k]» & 3", "«p[k]» >> 29")
        other = " + «q[2]»" if self.is_tangled and self.chance(0.5) else ""
        update = f"«q[{index}]» {self.pick('+=', '+=', '-=', '^=', '|=', '*=')} {self.pick(1, '«p[k + 1]»')}{other};\n"
        comparison = self.pick("<", "<", ">", "<=")
        return self.pick(
            update,
            update,
            f"if («p[k]» & 16) {update}",
            f"if («p[k]» < «q[20]») «q[20]» = «p[k]»{other};\n",
            f"if (m > 1) «q[21]» += «p[k]»{other};\n",
            f"if («h[k]» {comparison} (int)t) {{ t = «h[k]»; place = k; }}\n",
            self.reduction("s", self.pick("«p[k]»", "«h[k]» * «p[k]»")),
            self.reduction("t", "«h[k]»"),
        )

    def stages(self):
        """Steps that double or halve, as in an FFT."""
        head = self.pick("for (int half = 1; half < n; half *= 2)", "for (int half = 4; half > 0; half >>= 1)")
        step = self.pick("2 * half", "2 * half", "half") if self.is_tangled else "2 * half"
        inner, low = self.pick(("k = 0; k < half", "g + k"), ("k = g; k < g + half", "k"))
        pair = (
            f"unsigned y = «q[{low}]», e = «q[{low} + half]»; «q[{low}]» = y + e * «p[k]»; «q[{low} + half]» = y - e;"
        )
        return f"{head} for (int g = 0; g < {self.pick('n', 8)}; g += {step}) for (int {inner}; k++) {{\n{pair}\n}}\n"

    def odd_head(self, i):
        return self.pick(
            f"for (int {i} = n - 1; {i} >= 0; {i}--)",
            f"for (int {i} = m & 1; {i} < n; {i} += {self.pick(2, 3)})",
            f"for (int {i} = n; {i} > 0; {i} -= 2)",
            f"for (unsigned {i} = 0; {i} <= (m & 7); {i} += 2)",
            f"for (int {i} = 0; {i} != (n & 6); {i} += 2)",
        )

    def reduction(self, total, term):
        """A total mostly keeps to one kind of update. Sometimes it does not, and is then no reduction."""
        kind = self.kinds[total] if self.chance(0.9) else self.pick("+", "min", "*")
        cast, test = {"min": ("", "<"), "max": ("", ">="), "signed max": ("(int)", ">")}.get(kind, ("", ""))
        if test:
            better = f"{cast}y {test} {cast}{total}"
            choice = self.pick(f"if ({better}) {total} = y;", f"{total} = {better} ? y : {total};")
            text = f"{{ unsigned y = {term}; {choice} }}\n"
        elif kind == "last":
            text = f"if ({term} & 2) {total} = {self.pick(1, term)};\n"
        else:
            text = f"{total} {kind}= {term};\n" * self.pick(1, 1, 1, 2)
        return f"if ({term} & 4) {{ {text} }}\n" if self.chance(0.25) else text


class IrregularCase(NestCase):
    generator_type = IrregularGenerator
