"""Random triangular and imperfect affine nests, under the primitives that rest on the polyhedral model.

    python -m tools.fuzz.affine COUNT [FIRST]

The graph of each transformed nest must leave the same memory as that of the original, and may touch no other word.
"""

import random
import sys
from collections import Counter
from itertools import pairwise

from mapper import MapperError
from mapper.dfg.flattening.flatten import flatten
from mapper.ir.nest import Guarded, Loop, Nest, drained, loops_of
from mapper.ir.nest_printer import print_nest
from mapper.ir.opcodes import evaluate, is_pure
from mapper.ir.ops import Arg, Const, Op, Ref, Signature, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, VOID, wrap
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.primitives.block import Block
from mapper.loops.primitives.demote import Demote
from mapper.loops.primitives.fuse import Fuse
from mapper.loops.primitives.interchange import Interchange
from mapper.loops.primitives.jam import Jam
from mapper.loops.primitives.peel import Peel
from mapper.loops.primitives.reorder import Reorder
from mapper.loops.primitives.split import Split
from mapper.loops.schedule import Variant, spelt
from mapper.sim.interpret import run_graph

_N, _M, _ORIGIN = (Arg(index, I32) for index in range(3))
_ARRAYS = Arg(3, POINTER), Arg(4, POINTER)
_SIGNATURE = Signature("kernel", (I32, I32, I32, POINTER, POINTER))
_STARTS, _WORDS = (100, 300), 500
_HIGH = 2**31 - 9  # an origin from which no counter overflows, but a careless bound or test does
_SIZES = ((6, 5, 0), (5, 7, _HIGH), (1, 3, -4), (3, 0, -(2**31) + 2))  # n, m and the origin


class AffineGenerator:
    """Each counter stays within 0..7, counted from an origin. Subscripts lie at most 1 beside a counter."""

    def __init__(self, generator):
        self.random, self.emit = generator, Builder()
        self.origin = _ORIGIN if self.chance(0.2) else const(0, I32)
        self.sizes = self.pick([5], [4, 6], [_N], [_N], [_N, _M])
        self.row = self.pick(10, 10, _N) if self.sizes == [_N] else 10
        self.offsets = self.pick([0], [0], [0, 0, 0, 1, -1], [0, 1, -1])
        self.share_of_written = self.pick(0.1, 0.5, 0.9)  # the loads from the first array, which has most stores
        self.fuel = 4

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def nest(self):
        depth = self.pick(2, 2, 3)
        items = self.loop([], [], depth)
        if self.chance(0.15):
            items += self.loop([], [], depth - 1)
        return Nest(_SIGNATURE, (*items, Guarded(Op(self.emit.fresh_id(), "return", (), VOID), ()))).labelled()

    def loop(self, counters, values, depth, bounds=None, body=None):
        """`values` are those of outer bodies that a statement may use."""
        emit, self.fuel = self.emit, self.fuel - 1
        low, end = bounds or self.bounds(counters)
        guard, high = (emit("icmp_slt", low, end),), emit("add", end, -1)
        step = self.pick(1, 1, 1, 1, -1)
        first, last = (low, high) if step > 0 else (high, low)
        has_sum = depth == 1 and counters and not body and self.chance(0.3)
        start = self.load(counters) if has_sum else None
        before, counter, total = drained(emit, ()), Ref(emit.fresh_id(), I32), Ref(emit.fresh_id(), I32)
        inner, phis, after = [*counters, counter], [], []
        if has_sum:
            following = emit("add", emit("mul", total, 3), self.load(inner))
            items, phis = drained(emit, ()), [Op(total.id, "phi", (start, following), I32)]
        elif self.chance(0.1) and not body and depth == 1:  # a pointer that walks
            pointer = Ref(total.id, POINTER)
            emit.store(self.value(inner, values), pointer, 0, 0)
            phis = [Op(pointer.id, "phi", (_ARRAYS[1], emit("gep", pointer, const(2, I32))), POINTER)]
            items = drained(emit, ())
        else:
            items = body(inner) if body else self.body(inner, list(values), depth - 1)
        phis.append(Op(counter.id, "phi", (first, emit("add", counter, step)), I32))
        again = (emit("icmp_ne", counter, last),)
        loop = Loop(guard, tuple(phis), (*items, *drained(emit, ())), again, 6)
        if has_sum:
            values.append(emit("sel", guard[0], following, start))
            emit.store(self.pick(values[-1], emit("xor", values[-1], 5)), self.address(counters, True), 0, 0)
            after = drained(emit, ())
        return [*before, loop, *after]

    def bounds(self, counters):
        emit = self.emit
        low, end = self.origin, emit("add", self.origin, self.pick(*self.sizes))
        if not counters or self.chance(0.35):
            return low, end
        one, other = self.pick(*counters), self.pick(*counters)
        least = emit("sel", emit("icmp_slt", one, other), one, other)
        return self.pick((low, one), (low, one), (low, emit("add", one, 1)), (emit("add", one, 1), end), (low, least))

    def body(self, counters, values, depth):
        if not depth:
            return [item for _ in range(self.pick(1, 1, 2)) for item in self.statement(counters, values)]
        items = self.statement(counters, values) if self.chance(0.4) else []
        if self.chance(0.2):
            values.append(self.load(counters))
        items += self.twins(counters) if depth == 1 and self.chance(0.1) else self.loop(counters, values, depth)
        if self.fuel > 0 and self.chance(0.3):
            items += self.loop(counters, values, self.pick(1, depth))
        return items + (self.statement(counters, values) if self.chance(0.4) else [])

    def twins(self, counters):
        """Two loops that do the same in two parts of one range."""
        seed, middle = self.random.random(), self.pick(*counters)

        def body(inner):
            own, self.random = self.random, random.Random(seed)
            self.emit.store(self.emit("sub", self.load(inner), self.load(inner)), self.address(inner, True), 0, 0)
            self.random = own
            return drained(self.emit, ())

        first = self.loop(counters, [], 1, (self.origin, middle), body)
        return first + self.loop(counters, [], 1, (middle, self.emit("add", self.origin, self.sizes[0])), body)

    def statement(self, counters, values):
        emit, guard = self.emit, ()
        if self.chance(0.25):
            limit = self.pick(*counters, emit("add", self.origin, self.pick(0, 2, *self.sizes)))
            test = self.pick("icmp_slt", "icmp_slt", "icmp_eq", "icmp_ne", "icmp_ult")
            guard = (emit(test, emit("add", counters[-1], self.pick(0, 0, 1, 5)), limit),)
        elif self.chance(0.1):
            guard = (emit("icmp_slt", self.load(counters), 0),)
        before, address = drained(emit, ()), self.address(counters, self.chance(0.85), is_stored=True)
        value = self.value(counters, values)
        if self.chance(0.7):
            value = emit("add", emit("mul", emit.load(address, I32, 0, 0), 3), value)
        emit.store(value, address, 0, 0)
        if not guard:
            values.append(value)
        return before + drained(emit, guard)

    def value(self, counters, values):
        other = self.pick(*values) if values and self.chance(0.4) else self.pick(counters[-1], 7, None, None)
        return self.emit("sub", self.load(counters), other or self.load(counters))

    def load(self, counters):
        return self.emit.load(self.address(counters, self.chance(self.share_of_written)), I32, 0, 0)

    def address(self, counters, is_first, is_stored=False):
        emit = self.emit

        def subscript(counter):
            return emit("add", emit("sub", counter, self.origin), self.pick(*self.offsets))

        chosen = counters[:2] if is_stored and self.chance(0.6) else [self.pick(*counters), self.pick(*counters)]
        row = 0 if self.chance(0.2) else emit("mul", subscript(chosen[0]), self.row)
        return emit("gep", _ARRAYS[0 if is_first else 1], emit("add", subscript(chosen[-1]), row))


def schedules(nest, generator):
    """Give one schedule for each kind of primitive, on a loop that it might suit.

    A jam after a new order shows whether the loops that it calls independent really are.
    """
    loops, pick = list(loops_of(nest.body)), generator.choice
    demotions = [Demote(loop.label) for loop in loops if loop.is_innermost]
    nested = [(loop, item) for loop in loops for item in loop.body if isinstance(item, Loop)]
    bodies = (nest.body, *(loop.body for loop in loops))
    rows = [pair for body in bodies for pair in pairwise(item for item in body if isinstance(item, Loop))]
    if nested:
        outer, inner = pick(nested)
        jams = [Jam(loop.label, 2) for loop in (outer, inner)]
        yield [*demotions[: pick([0, 9])], Interchange(outer.label, inner.label)]
        yield [*demotions[: pick([0, 9])], Reorder(pick([loops[0], outer]).label, pick([0, 0, 1])), *jams]
        yield [*demotions, Block(outer.label, pick([2, 3, 4]))]
    if rows:
        yield [Fuse(*(loop.label for loop in pick(rows)), pick([0, 1, 2]))]
    if loops:
        yield [Split(pick(loops).label, pick([1, 1, 2]))]
        yield [Peel(pick(loops).label, *pick([(1, 0), (0, 1), (1, 1), (2, 0)]))]


def touched_words(nest, args, memory):
    """Run a nest item by item on a copy of the memory, and give the addresses of its accesses."""
    words, memory, touched = {}, dict(memory), set()

    def word(operand):
        if isinstance(operand, Const):
            return operand.value
        return args[operand.index] if isinstance(operand, Arg) else words.get(operand.id, 0)

    def run(items):
        for item in items:
            if isinstance(item, Loop):
                goes_on, side = all(map(word, item.guard)), 0
                while goes_on:
                    words.update({phi.id: word(phi.operands[side]) for phi in item.phis})
                    run(item.body)
                    goes_on, side = all(map(word, item.again)), 1
            elif is_pure(item.op):
                words[item.op.id] = evaluate(item.op, list(map(word, item.op.operands)))
            elif item.op.operands and all(map(word, item.guard)):
                touched.add(address := word(item.op.operands[-1]))
                memory[address] = memory[address] if item.op.type else word(item.op.operands[0])
                words[item.op.id] = memory[address]

    run(nest.body)
    return touched


def memories_after(nest, runs):
    graph, memories = flatten(cleaned(nest)), [dict(memory) for _, memory in runs]
    try:
        for (args, _), memory in zip(runs, memories, strict=True):
            run_graph(graph, args, memory, 20_000)
    except MapperError as error:
        return str(error)
    return memories


def tried(seed):
    """Give the names of the primitives that were applied to one nest, and a description of each wrong result."""
    generator = random.Random(seed)
    first = Variant(cleaned(AffineGenerator(generator).nest())).cleaned_up()
    memory, runs = {address: generator.getrandbits(32) for address in range(_WORDS)}, []
    for sizes in _SIZES:
        args = [*(wrap(each, I32) for each in sizes), *_STARTS]
        runs.append((args, {address: memory[address] for address in touched_words(first.nest, args, memory)}))
    expected, applied, faults = memories_after(first.nest, runs), [], []
    assert not isinstance(expected, str), expected
    for schedule in schedules(first.nest, generator):
        variant = first
        for primitive in schedule:
            variant = variant.where_legal(type(primitive), [primitive])
        applied += [primitive.name for primitive in variant.schedule]
        if variant.schedule and memories_after(variant.nest, runs) != expected:
            faults.append(f"seed {seed}: {spelt(variant.schedule)} is wrong for\n{print_nest(first.nest)}")
    return applied, faults


def main(count, first=0):
    applied, wrong = Counter(), 0
    for seed in range(first, first + count):
        names, faults = tried(seed)
        applied.update(names)
        wrong += len(faults)
        print(*faults, sep="\n", end="", flush=True)
    print(f"{wrong} wrong, of {dict(applied)}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
