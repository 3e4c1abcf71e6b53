"""Every integer wider than a word becomes a pair of words, and the high words that nothing reads go again.

A pair holds its value with the sign extended to 64 bits; of a still wider type, it holds the lowest 64.
An argument's high word is a further symbol. A result is one word, and so is a scalar in Neura IR's memory.
"""

from dataclasses import replace

from mapper.analysis.indices import CHOICES, is_wide, values_of
from mapper.analysis.wide_ranges import WideRanges
from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES, PHIS, callee, is_access
from mapper.ir.ops import Arg, Const, Op, Operand, Ref, const
from mapper.ir.ranges import SIGN_EXTENSIONS, SIGNED_WORD, UNSIGNED_WORD, Range
from mapper.ir.rewrite import Builder, Code, Rewritable, needed
from mapper.ir.symbols import further_symbol
from mapper.ir.types import I32, bits, is_float, is_integer, is_pointer
from mapper.legalise import pairs, wide_ops
from mapper.legalise.pairs import ZERO, Pair
from mapper.legalise.wide_ops import Wide, refusal


def in_words(code: Code) -> Code:
    """Split every wide integer, and refuse the code if it needs a high word that does not exist."""
    before = code.by_id
    if not any(is_wide(x.type) for op in before.values() for x in (op, *op.operands)):
        return code
    splitter = _Splitter(code)
    code = code.rewritten(splitter.split).rewritten(splitter.joined)
    unread = before.keys() - needed(before)  # a graph that is kept as it is may have such ops
    live = needed(code.by_id, [op.ref for op in code.by_id.values() if op.id in unread])
    for op in (op for op in code.by_id.values() if op.id in live):
        missing = [splitter.missing[ref.id] for ref in op.refs if ref.id in splitter.missing]
        if missing:
            raise refusal(
                op, f"this line needs the high half of {missing[0]}", "use a 32-bit type, and widen it inside"
            )
    return code.rewritten(lambda op, _: None if op.id in live else ZERO)


class _Splitter:
    def __init__(self, code: Rewritable) -> None:
        self.originals, self.ranges, self.is_graph = code.by_id, WideRanges(code), isinstance(code, Graph)
        self.signature = code.signature
        self.highs: dict[Ref | Arg, Operand] = {}
        self.missing: dict[int, str] = {}  # the ops that stand for a high word that does not exist
        self._arguments = {x: None for op in code.by_id.values() for x in op.operands if isinstance(x, Arg)}

    def split(self, op: Op, emit: Builder) -> Operand | None:
        """Emit an op's two words. Give the low one, and keep the high one in `highs`."""
        self.emit, original = emit, self.originals[op.id]
        for argument in (x for x in self._arguments if is_wide(x.type)):  # in front of all that may read them
            high = self._extension(Arg(argument.index, I32), self.ranges.of(argument))
            high = high or further_symbol(self.signature, argument.index)
            self.highs[argument] = wide_ops.sign_extended(emit, high, argument.type)
        self._arguments.clear()
        if not any(is_wide(x.type) for x in (original, *original.operands)):
            return None
        op = replace(op, type=I32 if is_wide(op.type) else op.type).reading(map(_low, op.operands))
        low, high = self._halves(op, original)
        if is_wide(original.type):
            derived = None if op.opcode in PHIS else self._extension(low, self.ranges.of(original.ref))
            self.highs[original.ref] = derived or wide_ops.sign_extended(emit, high or ZERO, original.type)
        return low

    def joined(self, op: Op, _: Builder) -> Op:
        """Fill in the high words that a back edge asked for before they were made."""

        def made(x: Operand) -> Operand:
            if not isinstance(x, Ref) or x.id >= 0:
                return x
            high = made(self.highs[self.originals[~x.id].ref])
            return high._replace(distance=high.distance + x.distance) if isinstance(high, Ref) else high

        return op.reading(map(made, op.operands))

    def _halves(self, op: Op, original: Op) -> tuple[Operand, Operand | None]:
        """Emit the low and the high word of a result. The high one is None if it is zero or follows from the range."""
        emit, opcode = self.emit, op.opcode
        if opcode in PHIS:
            return emit.add(op), emit(opcode, *map(self._high, original.operands), type=I32)
        inputs = [self._read(x, low, original) for x, low in zip(original.operands, op.operands, strict=True)]
        if opcode.startswith(("store", "return")):
            made = self.originals[value.id] if isinstance(value := original.operands[0], Ref) else original
            wide_ops.check_word(replace(original, line=original.line or made.line), inputs[0])
        if opcode == "gep" or is_access(op) or opcode.startswith("return") or callee(opcode):
            word = emit.add(op)
            if OPCODES[opcode].reads and is_wide(original.type):
                return word, self._high_of_loaded(word, original.ref)
            return word, None
        if opcode in CHOICES or opcode == "not":
            return self._chosen(op, original, inputs)
        source = original.operands[0].type
        if OPCODES[opcode].unit == "type_conv" and not (is_float(source) or is_float(op.type)):
            return self._resized(op, original, inputs[0])
        return wide_ops.computed(emit, op, original, inputs)

    def _chosen(self, op: Op, original: Op, inputs: list[Wide]) -> tuple[Operand, Operand | None]:
        """Split an op that copies or chooses a value, or a `not`. Both words obey the same condition."""
        lows, highs = [each.pair.low for each in inputs], [each.pair.high for each in inputs]
        if op.opcode == "not" or len(values_of(op)) < len(lows):
            position = 1 if op.opcode == "grant_predicate" else 0
            lows[position] = highs[position] = wide_ops.condition(self.emit, original, inputs[position])
        low = self.emit.add(op.reading(lows))
        return low, None if op.opcode == "not" else self.emit(op.opcode, *highs, type=I32)

    def _resized(self, op: Op, original: Op, value: Wide) -> tuple[Operand, Operand | None]:
        emit, low, extends = self.emit, value.pair.low, op.opcode in SIGN_EXTENSIONS
        if not is_wide(original.type):
            return low if op.type == I32 else emit("cast_trunc", low, type=op.type), None
        if is_wide(value.type):
            return value.pair if extends or bits(original.type) <= bits(value.type) else value.unsigned(emit)
        if is_pointer(low.type):
            low = emit("cast_bitcast", low, type=I32)
        elif low.type != I32:
            low = emit("sext" if extends else "zext", low, type=I32)
        return low, None

    def _read(self, value: Operand, low: Operand, user: Op) -> Wide:
        bounds = self.ranges.of(value, user)
        if not is_wide(value.type):
            return Wide(Pair(low, self._zero(low)), bounds, value.type)
        high = None if isinstance(value, Const) else self._extension(low, bounds)
        return Wide(Pair(low, high or self._high(value)), bounds, value.type)

    def _high(self, value: Operand) -> Operand:
        if isinstance(value, Const):
            return const(value.signed >> 32, I32) if is_wide(value.type) else ZERO
        if not is_wide(value.type):
            return self._zero(value)
        if isinstance(value, Ref) and value not in self.highs:
            return Ref(~value.id, I32, value.distance)  # a negative id stands in until `joined` runs
        return self.highs[value]

    def _extension(self, low: Operand, bounds: Range) -> Operand | None:
        """Emit the high word of a value that fits in the low one. Give None if it may not fit."""
        if bounds.within(UNSIGNED_WORD):
            return self._zero(low)
        return pairs.sign_of(self.emit, low) if bounds.within(SIGNED_WORD) else None

    def _zero(self, low: Operand) -> Operand:
        """Give a high word of zero. In a graph, it is true in the same iterations as the low one."""
        return self.emit("and", low, 0) if self.is_graph and is_integer(low.type) else ZERO

    def _high_of_loaded(self, word: Operand, value: Operand) -> Operand:
        """Give the high word of a loaded value, or a stand-in that is refused if anything needs it."""
        if high := self._extension(word, self.ranges.of(value)):
            return high
        stand_in = Op(self.emit.fresh_id(), "mov", (word,), I32)
        self.missing[stand_in.id] = f"a loaded value ({value.type})"
        return self.emit.add(stand_in)


def _low(operand: Operand) -> Operand:
    if not is_wide(operand.type):
        return operand
    return const(operand.value, I32) if isinstance(operand, Const) else operand._replace(type=I32)
