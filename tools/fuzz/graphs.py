"""Random dataflow graphs whose edges reach up to three passes back: as Neura IR that runs, and as bare DOT."""

import operator
from dataclasses import dataclass

WORDS = 24  # of the one array
_MASK = 0xFFFFFFFF
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_, "xor": operator.xor}
_TYPES = {"icmp": "i1", "not": "i1", "gep": "!llvm.ptr"}


@dataclass
class Node:
    opcode: str
    inputs: list  # each a node's number and a distance
    folded: int | str | None = None  # a constant or an argument: the only operand, a gep's first, or else the last


def random_dot(generator):
    """Any shape, connected or not, with a distance on every edge that does not lead forward."""
    arities = {"add": 2, "mul": 2, "sel": 3, "not": 1, "load": 1, "phi": 2, "constant": 0, "store": 2}
    opcodes = ["add", *generator.choices(list(arities), k=generator.randint(0, 6))]
    lines = [f"{n} [opcode={opcode}];" for n, opcode in enumerate(opcodes)]
    for target, opcode in enumerate(opcodes):
        for operand in range(generator.randint(min(arities[opcode], 1), arities[opcode])):
            source = generator.choice([n for n, each in enumerate(opcodes) if each != "store"])
            distance = generator.choice([0, 0, 0, 0, 1, 2, 3] if source < target else [1, 1, 2, 3])
            lines.append(f"{source} -> {target} [operand={operand}, distance={distance}];")
    return "\n".join(["digraph random {", *lines, "}"])


class Loop:
    """`kernel(n, x, a)` counts from 0 to n. Each value holds in exactly those passes, and one of them is returned."""

    def __init__(self, generator, is_exclusive):
        """Zeonica stops unless each phi `is_exclusive`, with one true input at most; Neura takes the first."""
        self.random, self.nodes = generator, []
        counter = self.add("phi_start", self.add("grant_once", folded=0))
        again = self.add("icmp", counter, folded="%arg0")
        self.nodes[counter].inputs.append((self.add("grant_predicate", self.add("add", counter, folded=1), again), 1))
        self.values, carried = [counter], []
        for _ in range(generator.randint(1, 3)):
            distance, first = generator.randint(1, 3), self.value()  # which stands in until the back edge has a value
            if is_exclusive:
                first = self.add("grant_predicate", first, self.add("icmp", counter, folded=distance))
            carried.append((self.add("phi", first), distance))
            self.values.append(self.add("add", carried[-1][0], counter))
            for _ in range(generator.randint(0, 2)):
                self.step(counter)
        for phi, distance in carried:
            self.nodes[phi].inputs.insert(0, (self.value(), distance))
        self.add("return_value", self.add("grant_predicate", self.values[-1], self.add("not", again)))

    def add(self, opcode, *inputs, folded=None):
        self.nodes.append(Node(opcode, [(each, 0) for each in inputs], folded))
        return len(self.nodes) - 1

    def value(self):
        return self.random.choice(self.values[-4:])

    def step(self, counter):
        opcode, pick = self.random.choice([*_ARITHMETIC, "load", "store"]), self.random.choice
        if opcode in _ARITHMETIC:
            folded = pick([None, None, 3, -7, "%arg1"])
            self.values.append(self.add(opcode, *(self.value() for _ in range(1 if folded else 2)), folded=folded))
            return
        index = counter if pick([True, False]) else self.add("and", self.value(), folded=7)
        place = self.add("gep", self.add("add", index, folded=pick([1, 2, 3, 4])), folded="%arg2")
        if opcode == "load":
            self.values.append(self.add("load", place))
        else:
            self.add("store", self.value(), place)

    def text(self):
        lines, back_edges = [], []
        for number, node in enumerate(self.nodes):
            names = []
            for source, distance in node.inputs:
                name, type = f"%v{source}", self._type(source)
                for _ in range(distance):
                    name, earlier = f"%r{len(back_edges)}", name
                    lines.append(f"{name} = neura.reserve : {type}")
                    back_edges.append(f"neura.ctrl_mov {earlier} -> {name} : {type} {type}")
                names.append(name)
            lines.append(self._statement(number, node, names))
        head = "func.func @kernel(%arg0: i32, %arg1: i32, %arg2: !llvm.ptr) -> i32 {"
        return "\n".join([head, *lines, *back_edges, "neura.yield", "}"])

    def evaluate(self, n, x, words):
        """The value and the array afterwards, by plain Python: nothing of mapper's."""
        words, passes = list(words), []
        while True:
            passes.append(now := {})
            for number, node in enumerate(self.nodes):
                inputs = [passes[-1 - back].get(source) if back < len(passes) else None for source, back in node.inputs]
                constant = {"%arg0": n, "%arg1": x, "%arg2": 0}.get(node.folded, node.folded)
                now[number] = _fire(node.opcode, inputs + [constant] * (constant is not None), words, len(passes) == 1)
            if now[number] is not None:
                return now[number], words

    def _type(self, number):
        return f"!neura.data<{_TYPES.get(self.nodes[number].opcode, 'i32')}, i1>"

    def _statement(self, number, node, names):
        key = {"grant_once": "constant_value", "gep": "lhs_value"}.get(node.opcode, "rhs_value")
        literal = f'"{node.folded}"' if isinstance(node.folded, str) else f"{node.folded} : i32"
        attributes = [f"{key} = {literal}"] * (node.folded is not None) + ['cmpType = "slt"'] * (node.opcode == "icmp")
        call = f'"neura.{node.opcode}"({", ".join(names)}) {{{", ".join(attributes)}}}'
        call += f" : ({', '.join(self._type(source) for source, _ in node.inputs)})"
        return (
            f"{call} -> ()"
            if node.opcode in ("store", "return_value")
            else f"%v{number} = {call} -> {self._type(number)}"
        )


def _fire(opcode, inputs, words, is_first):
    """None is a value that does not hold."""
    if opcode.startswith("phi"):
        return next((each for each in inputs if each is not None), None)
    if None in inputs:
        return None
    match opcode, *inputs:
        case "grant_once", value:
            return value if is_first else None
        case "grant_predicate", value, condition:
            return value if condition else None
        case "icmp", count, bound:
            return count < bound
        case "not", value:
            return not value
        case "load", place:
            return words[place]
        case "store", value, place:
            words[place] = value
            return None
        case "return_value", value:
            return value
    return _ARITHMETIC.get(opcode, operator.add)(*inputs) & _MASK
