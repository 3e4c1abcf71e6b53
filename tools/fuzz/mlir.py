"""Random kernels in standard MLIR, each with a twin in Python. Run `python -m tools.fuzz.mlir [COUNT [FIRST]]`."""

import random
import sys
from contextlib import contextmanager
from itertools import count

import numpy as np

import mapper
from mapper.frontend.mlir import read_mlir
from mapper.ir.printer import print_graph
from mapper.ir.symbols import symbol_words
from mapper.ir.types import BYTE_POINTER, I32, WORD_BYTES
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture
from mapper.sim.interpret import run_reference
from mapper.stages.lowering import lower
from mapper.support.clock import Clock
from mapper.targets import TARGETS

ROWS, COLUMNS = 5, 6
ARRAY = f"memref<{ROWS}x{COLUMNS}xi32>"
B_WORD = ROWS * COLUMNS  # the second array follows the first
_BINARY = {
    "addi": "{} + {}",
    "subi": "{} - {}",
    "muli": "{} * {}",
    "xori": "{} ^ {}",
    "andi": "{} & {}",
    "maxsi": "max({}, {})",
    "minui": "min({} % 2**32, {} % 2**32)",
}
_BY_CONSTANT = {"floordivsi": "{} // {}", "ceildivsi": "-(-{} // {})", "divsi": "int({} / {})", "shrsi": "{} >> {}"}
_TESTS = {"slt": "{} < {}", "sge": "{} >= {}", "ne": "{} != {}", "ult": "{} % 2**32 < {} % 2**32"}
_DIVISIONS = {"mod": "({}) % {}", "floordiv": "({}) // {}", "ceildiv": "-(-({}) // {})"}


def wrapped(number, bits=32):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


class Kernel:
    """`kernel(a, b, n)` takes two arrays and an index, and returns a number. The elements of `b` have `bits` bits."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), (f"v{n}" for n in count())
        self.bits = (32, 8, 16, 64)[seed % 4]
        self.types = {"a": ARRAY, "b": ARRAY.replace("i32", f"i{self.bits}")}
        self.mlir, self.python, self.depth = [], [], 1
        self.indices, self.numbers, self.is_affine = ["n"], [], True
        self.numbers = [self._constant(self.random.randint(-9, 9), "i32")]
        result = self._body(5)
        self._say(f"return %{result} : i32", f"return {result}")
        head = f"func.func @kernel(%a: {ARRAY}, %b: {self.types['b']}, %n: index) -> i32 {{"
        self.text = "\n".join([head, *self.mlir, "}", ""])

    def inputs(self, seed=0):
        numbers = random.Random(seed)
        a, b = ([[numbers.randint(-40, 40) for _ in range(COLUMNS)] for _ in range(ROWS)] for _ in "ab")
        return a, b, numbers.randint(-1, 5)

    def expected(self, a, b, n):
        """The value, and the elements of both arrays afterwards."""
        scope, a, b = {"wrapped": wrapped}, [row[:] for row in a], [row[:] for row in b]
        exec("\n".join(["def kernel(a, b, n):", *self.python]), scope)
        return scope["kernel"](a, b, n), [word for row in a + b for word in row]

    def _say(self, mlir, python=""):
        self.mlir += ["  " * self.depth + mlir] * bool(mlir)
        self.python += ["  " * self.depth + python] * bool(python)

    def _let(self, mlir, python):
        name = next(self.names)
        self._say(f"%{name} = {mlir}", f"{name} = wrapped({python})")
        return name

    def _constant(self, number, type):
        return self._let(f"arith.constant {number} : {type}", number)

    @contextmanager
    def _inside(self, indices=(), numbers=(), is_affine=True):
        outer = self.indices, self.numbers, self.is_affine
        self.indices, self.numbers = [*self.indices, *indices], [*self.numbers, *numbers]
        self.depth, self.is_affine = self.depth + 1, self.is_affine and is_affine
        yield
        self.depth -= 1
        self.indices, self.numbers, self.is_affine = outer

    def _number(self):
        return self.random.choice(self.numbers[-4:])

    def _body(self, size):
        for _ in range(self.random.randint(2, size)):
            nested = [self._scf_for, self._scf_if, self._while] + [
                self._affine_for,
                self._affine_if,
            ] * 2 * self.is_affine
            plain = [self._arithmetic, self._load, self._load, self._store, self._store, self._row] * 2
            has_room = self.depth < 4 and len(self.mlir) < 50
            self.numbers.append(self.random.choice(plain + nested * 3 * has_room)())
        a, b = self._number(), self.numbers[-1]
        return self._let(f"arith.addi %{a}, %{b} : i32", f"{a} + {b}")

    def _form(self, modulus=None):
        """An affine expression of d0 and s0, and the same in Python."""
        pick = self.random
        mlir = python = f"d0 * {pick.choice([1, 1, 2, -1])} + s0 * {pick.choice([0, 0, 1])} - {pick.randint(0, 2)}"
        steps = [(pick.choice([*_DIVISIONS]), pick.randint(2, 4))] * (pick.random() < 0.4)
        for word, divisor in steps + [("mod", modulus)] * bool(modulus):
            mlir, python = f"({mlir}) {word} {divisor}", _DIVISIONS[word].format(python, divisor)
        index = pick.choice(self.indices[-2:])
        return mlir, f"(%{index})[%n]", python.replace("d0", index).replace("s0", "n")

    def _index(self, modulus=None):
        form, operands, python = self._form(modulus)
        return self._let(f"affine.apply affine_map<(d0)[s0] -> ({form})>{operands}", python)

    def _element(self):
        array, row, column = self.random.choice("ab"), self._index(ROWS), self._index(COLUMNS)
        dialect = "affine" if self.is_affine and self.random.random() < 0.7 else "memref"
        return dialect, f"%{array}[%{row}, %{column}] : {self.types[array]}", f"{array}[{row}][{column}]"

    def _resized(self, value, old, new):
        if old == new:
            return value
        cast = "extsi" if old < new else "trunci"
        return self._let(f"arith.{cast} %{value} : i{old} to i{new}", f"wrapped({value}, {new})")

    def _load(self):
        dialect, mlir, python = self._element()
        value = self._let(f"{dialect}.load {mlir}", python)
        return self._resized(value, self.bits if python.startswith("b") else 32, 32)

    def _store(self):
        (dialect, mlir, python), value = self._element(), self._number()
        stored = self._resized(value, 32, self.bits if python.startswith("b") else 32)
        self._say(f"{dialect}.store %{stored}, {mlir}", f"{python} = {stored}")
        return value

    def _row(self):
        """Through a view of every other element of a row."""
        row, column, view = self._index(ROWS), self._index(3), next(self.names)
        type = "memref<3xi32, strided<[2], offset: ?>>"
        self._say(f"%{view} = memref.subview %a[%{row}, 1] [1, 3] [1, 2] : {ARRAY} to {type}")
        return self._let(f"memref.load %{view}[%{column}] : {type}", f"a[{row}][1 + 2 * {column}]")

    def _arithmetic(self):
        a, b, (name, python) = self._number(), self._number(), self.random.choice([*(_BINARY | _BY_CONSTANT).items()])
        if name in _BY_CONSTANT:
            b = self._constant(self.random.choice([2, 3, 7, *[-3] * (name != "shrsi")]), "i32")
        elif self.random.random() < 0.4:
            b = self._let(f"arith.index_cast %{self.indices[-1]} : index to i32", self.indices[-1])
        return self._let(f"arith.{name} %{a}, %{b} : i32", python.format(a, b))

    def _loop(self, dialect, head, span):
        index, carried, result, start = next(self.names), next(self.names), next(self.names), self._number()
        self._say("", f"{carried} = {start}")
        loop = f"%{result} = {dialect}.for %{index} = {head} iter_args(%{carried} = %{start}) -> (i32) {{"
        self._say(loop, f"for {index} in range({span}):")
        with self._inside([index], [carried], dialect == "affine"):
            last = self._body(4)
            self._say(f"{dialect}.yield %{last} : i32", f"{carried} = {last}")
        self._say("}", f"{result} = {carried}")
        return result

    def _affine_for(self):
        (form, operands, python), pick = self._form(), self.random
        first, length, step = pick.randint(-2, 1), pick.randint(0, 5), pick.choice([1, 1, 2])
        bound = f"affine_map<(d0)[s0] -> ({form}{{}})>{operands}".format
        head, span = pick.choice(
            [
                (f"{first} to {first + length}", f"{first}, {first + length}"),
                (f"{first} to min {bound(', 4')}", f"{first}, min({python}, 4)"),
                (f"max {bound(', -1')} to 4", f"max({python}, -1), 4"),
                (f"{bound('')} to {bound(f' + {length}')}", f"{python}, {python} + {length}"),
            ]
        )
        return self._loop("affine", f"{head} step {step}", f"{span}, {step}")

    def _scf_for(self):
        lower, upper, step = self._index(3), self._index(6), self._constant(self.random.randint(1, 2), "index")
        return self._loop("scf", f"%{lower} to %{upper} step %{step}", f"{lower}, {upper}, {step}")

    def _choice(self, dialect, head, condition):
        result = next(self.names)
        for mlir, python in ((f"%{result} = {dialect}.if {head} -> i32 {{", f"if {condition}:"), ("} else {", "else:")):
            self._say(mlir, python)
            with self._inside(is_affine=dialect == "affine"):
                last = self._body(3)
                self._say(f"{dialect}.yield %{last} : i32", f"{result} = {last}")
        self._say("}")
        return result

    def _affine_if(self):
        (form, operands, python), mark = self._form(), self.random.choice([">=", "==", "<="])
        return self._choice("affine", f"affine_set<(d0)[s0] : ({form} {mark} 1)>{operands}", f"{python} {mark} 1")

    def _scf_if(self):
        a, b, (name, python) = self._number(), self._load(), self.random.choice([*_TESTS.items()])
        condition = self._let(f"arith.cmpi {name}, %{a}, %{b} : i32", python.format(a, b))
        return self._choice("scf", f"%{condition}", condition)

    def _while(self):
        left, value, result, start = next(self.names), next(self.names), next(self.names), self._number()
        first, zero, one = self._index(4), self._constant(0, "index"), self._constant(1, "index")
        types = "(index, i32) -> (index, i32)"
        self._say(f"%{result}:2 = scf.while (%{left} = %{first}, %{value} = %{start}) : {types} {{")
        self._say(f"  %more = arith.cmpi sgt, %{left}, %{zero} : index", f"{left}, {value} = {first}, {start}")
        self._say(f"  scf.condition(%more) %{left}, %{value} : index, i32")
        self._say(f"}} do {{ ^bb0(%{left}: index, %{value}: i32):", f"while {left} > 0:")
        with self._inside([left], [value], is_affine=False):
            last, less = self._body(3), self._let(f"arith.subi %{left}, %{one} : index", f"{left} - 1")
            self._say(f"scf.yield %{less}, %{last} : index, i32", f"{left}, {value} = {less}, {last}")
        self._say("}")
        return self._let(f"arith.addi %{result}#1, %{start} : i32", f"{value} + {start}")


def outcome(code, bits, a, b, n, target="neura"):
    """Run the source, or a form that has been lowered to words."""
    data = np.array(a, "<i4").tobytes() + np.array(b, f"<i{bits // 8}").tobytes()
    memory = dict(enumerate(np.frombuffer(data + bytes(-len(data) % 4), "<u4").tolist()))
    arguments = [0, B_WORD * WORD_BYTES, n % 2**32]
    if code.signature.parameters[0] != BYTE_POINTER:
        arguments = symbol_words([BYTE_POINTER, BYTE_POINTER, I32], arguments)
    value = run_reference(code, arguments, memory, 10**6, TARGETS[target].fire).word
    words = np.array(list(memory.values()), "<u4")
    elements = words[:B_WORD].view("<i4").tolist() + words[B_WORD:].view(f"<i{bits // 8}")[: ROWS * COLUMNS].tolist()
    return wrapped(value), elements


def check(seed, optimise=False, text=None):
    """`text` is the kernel of this seed, as another tool has rewritten it."""
    kernel = Kernel(seed)
    forms = [(code := read_mlir(text or kernel.text, None, 512).code, "neura")]
    for target in TARGETS if optimise else ():
        found = lower(code, build_array(*load_architecture("4x4")), mapper.Options(target=target), Clock())
        forms += [(candidate.graph, target) for candidate in found.configurations[0]]
    for inputs in map(kernel.inputs, range(3)):
        for form, target in forms:
            found = outcome(form, kernel.bits, *inputs, target)
            assert found == kernel.expected(*inputs), f"seed {seed}\n{kernel.text}"


def check_as_kernel(seed):
    """Its plain graph, put into a neura.kernel, which is read as a loop again."""
    code = read_mlir(Kernel(seed).text, None, 512).code
    found = lower(code, build_array(*load_architecture("4x4")), mapper.Options(opt_level=0), Clock())
    module, head, *body, _, _ = print_graph(found.configurations[0][0].graph).splitlines()
    lines = [module, head, "%result = neura.kernel {", *body, "} : i32", "return %result : i32", "}", "}"]
    check(seed, text="\n".join(lines))


def main(count=100, first=0):
    for seed in range(first, first + count):
        check(seed, optimise=True)
        check_as_kernel(seed)
    print(f"{count} kernels agree")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
