"""Random small nests of the forms that the primitives are made for, which the general generators seldom draw.

Half of them also have a *hazard*: an access or a use of a value that forbids the primitive.
"""

from tools.fuzz.irregular import IrregularGenerator
from tools.fuzz.nest_case import NestCase
from tools.fuzz.nests import HEAD


class IdiomGenerator(IrregularGenerator):
    """Each access stands between « and »."""

    def __init__(self, generator):
        super().__init__(generator)
        self.is_tangled = self.chance(0.5)

    def kernel(self):
        flat = self.recurrence, self.window, self.updates, self.totals, self.steps
        nested = self.matcher, self.sums, self.substitution, self.neighbours
        idiom = self.pick(*flat, *nested)
        body = f"{self.counting('k')} {{\n{idiom()}}}\n" if idiom in flat else idiom()
        return f"{HEAD}{body}return s + 3 * t;\n}}\n"

    def counting(self, i):
        return f"for (int {i} = {self.pick(0, 0, 1)}; {i} < {self.pick('n', 'n', 7, 10)}; {i}++)"

    def hazard(self, *statements):
        return self.pick(*statements) + "\n" if self.is_tangled else ""

    def recurrence(self):
        """For `carry`."""
        rival = self.hazard("«q[«h[k]»]» = k;", "«q[4]» = k;", "if («p[k]» & 1) «q[k + 1]» = 3;")
        return f"«q[k + 1]» = «q[k]» * {self.pick(3, 'x')} + «p[k]»;\n{rival}"

    def window(self):
        """For `slide`."""
        terms = " + ".join(f"«p[k + {n}]» * {2 * n + 1}" for n in range(self.pick(2, 3, 4)))
        return f"«q[k]» = {terms};\n" + self.hazard("«p[k + 1]» = k;", "«p[«h[k]»]» = k;")

    def updates(self):
        """For `privatise` and `bypass`."""
        index = self.pick("«h[k]» & 3", "«p[k]» & 1", "«p[k]» >> 30")
        update = f"«q[{index}]» {self.pick('+=', '+=', '-=', '^=', '|=', '*=')} {self.pick(3, '«p[k + 1]»')};\n"
        guard = self.pick("", "", "if («p[k]» & 48) ")
        return guard + update + self.hazard("s += «q[1]»;", "«q[«p[k + 2]» & 1]» = k;", "t ^= «q[«h[k + 1]» & 3]»;")

    def totals(self):
        """For `gather`."""
        updates = (self.reduction("s", term) for term in ("«p[k]»", "«p[k + 1]» * 3"))
        return self.hazard("«q[k]» = s;", "t += s;", "if (s & 2) «q[k]» = k;").join(updates)

    def steps(self):
        """For `fission`."""
        ahead = self.pick(3, 4) if self.is_tangled else self.pick(0, 1)
        return f"«p[k + 20]» = «q[k + 2]» * 3 + k;\n«q[k + {ahead}]» = «p[k]» {self.pick('+', '^')} 5;\n"

    def matcher(self):
        """For `anticipate`: a state falls back until a word matches, and that word is loaded again."""
        earlier = self.pick("k - 1", "k >> 1", "«h[k]» % k")
        fall_back = f"while (k > 0 && ((«q[k]» ^ «p[i]») & 1)) k = {earlier};\n"
        rival = self.hazard("«q[«h[i]» & 1]» += 1;", "«q[i & 3]» = i;")
        advance = f"s += «q[k]»;\nk = (k + {self.pick(1, 3)}) & 3;\n"
        return f"int k = m & 3;\n{self.counting('i')} {{\n{fall_back}{rival}{advance}}}\n"

    def sums(self):
        """For `promote` and `demote`."""
        term = self.pick("«q[j]»", "«q[«h[j]»]»") if self.is_tangled else "«p[j]»"
        in_memory = f"{self.counting('j')} «q[i]» = «q[i]» * 3 + {term};\n"
        in_a_register = f"unsigned v = i;\n{self.counting('j')} v = v * 3 + {term};\n«q[i]» = v;\n"
        return f"{self.counting('i')} {{\n{self.pick(in_memory, in_a_register)}}}\n"

    def substitution(self):
        """For `block`."""
        row = f"for (int j = 0; j < i; j++) «q[i]» = «q[i]» * 3 - «a[i][j]» * «q[j{self.hazard(' + 2', ' + 3')}]»;\n"
        return f"for (int i = 0; i < {self.pick('n', 9)}; i++) {{\n{row}«q[i]» ^= i;\n}}\n"

    def neighbours(self):
        """For `distribute` and `fuse`."""
        row, column = self.pick(("i", "j + 3"), ("i + 1", "j"), ("i + 1", "j + 3")) if self.is_tangled else ("i", "j")
        inner = self.counting("j")
        first = f"{inner} «a[i][j]» = «b[i][j]» * 3 + j;\n"
        return f"{self.counting('i')} {{\n{first}{inner} «b[{row}][j]» += «a[i][{column}]»;\n}}\n"


class IdiomCase(NestCase):
    generator_type = IdiomGenerator
