"""Each byte pointer becomes a word pointer and an offset in bytes: the address is `4 * word + offset`.

Steps of whole words go to the word pointer, and all others to the offset. For an array of 32-bit numbers the offset is
always 0, and nothing is left of it. For an array of bytes the word pointer stays put, and the offset is the index.
"""

from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from mapper.ir.cfg import Function
from mapper.ir.marks import array_name, in_array
from mapper.ir.opcodes import address_terms, is_access
from mapper.ir.ops import Arg, Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.symbols import RETURNED_BYTE_SHIFT, further_symbol
from mapper.ir.types import BYTE_POINTER, I32, POINTER, WORD_BYTES, Type, bits
from mapper.legalise.accesses import ByteAddress, in_chunks, whole_word
from mapper.support.deadline import checkpoint

_ZERO = Const(0, I32)
_COPIES = ("constant", "mov")


class Unknown(Enum):
    """What is known of an offset that is no constant."""

    IN_WORD = "it lies from 0 to 3"
    ANY = "nothing"


Phase = int | Unknown


class _Split(NamedTuple):
    word: Operand
    offset: Operand
    whole: Operand | None = None  # the address as an integer, if it was made from one


def in_word_pointers(function: Function, has_wide_words: bool) -> Function:
    """Give the function with each byte pointer split into a word pointer and an offset.

    With `has_wide_words` the target computes on 64 bits, so an access of 8 bytes stays whole for the optimiser.
    """
    splitter = _Splitter(function, has_wide_words)
    words = function.rewritten(splitter.split).rewritten(splitter.closed)
    signature = function.signature
    parameters = tuple(map(_in_words, signature.parameters))
    return replace(words, signature=replace(signature, parameters=parameters, result=_in_words(signature.result)))


def trusts_alignment(function: Function) -> bool:
    """Say whether some access is known to be aligned only because the source says so."""
    phases = _Phases(function)
    sized = (op for op in function.ops if op.size and op.align > 1)  # even a byte may be said to begin a word
    return any(isinstance(phases.of(op.operands[-1]), Unknown) for op in sized)


def _in_words(type: Type) -> Type:
    return POINTER if type == BYTE_POINTER else type


class _Phases:
    """The *phase* of each pointer: its offset if that is a constant, and otherwise what is known of it.

    This is an optimistic fixed point. A phi starts with the phase of its first input, and loses it if another differs.
    """

    def __init__(self, function: Function) -> None:
        self.relaxed = function.signature.relaxed
        self._found: dict[int, Phase] = {}
        pointers = [op for op in function.ops if op.type == BYTE_POINTER]
        before = None
        while before != self._found:
            checkpoint()
            before = dict(self._found)
            for op in pointers:
                self._found[op.id] = self._derived(op)

    def of(self, pointer: Operand) -> Phase:
        if isinstance(pointer, Const):
            return pointer.value % WORD_BYTES
        if isinstance(pointer, Arg):
            return Unknown.IN_WORD if "on_word" in self.relaxed else 0
        return self._found[pointer.id]

    def steps_by_words(self, index: Operand, stride: int) -> bool:
        """Say whether this term of a gep is added to the word pointer, and not to the offset.

        Word addresses wrap later than byte addresses, so an index that may overflow goes to the offset.
        """
        if isinstance(index, Const):
            return index.signed * stride % WORD_BYTES == 0
        return stride % WORD_BYTES == 0 and "no_overflow" not in self.relaxed

    def _derived(self, op: Op) -> Phase:
        if op.opcode == "gep":
            phase = self.of(op.operands[0])
            for index, stride in address_terms(op)[1:]:
                if isinstance(index, Const) and isinstance(phase, int):
                    phase = (phase + index.signed * stride) % WORD_BYTES
                elif not self.steps_by_words(index, stride):
                    phase = Unknown.ANY
            return phase
        if op.opcode == "in_array":
            return 0 if op.align and "on_word" not in self.relaxed else self.of(op.operands[0])
        if op.opcode not in ("phi", "sel", *_COPIES):
            return Unknown.IN_WORD
        inputs = (x for x in op.operands if x.type == BYTE_POINTER and (not isinstance(x, Ref) or x.id in self._found))
        phases = set(map(self.of, inputs))
        if len(phases) == 1:
            return phases.pop()
        return Unknown.ANY if Unknown.ANY in phases else Unknown.IN_WORD


class _Splitter:
    def __init__(self, function: Function, has_wide_words: bool) -> None:
        self.function, self.has_wide_words, self.phases = function, has_wide_words, _Phases(function)
        self.splits: dict[int, _Split] = {}
        self.open_phis: dict[int, Op] = {}  # by the id of a word pointer's or an offset's phi: the source's phi

    def split(self, op: Op, emit: Builder) -> Op | Operand | None:
        """Rewrite one op, whose operands have been replaced already.

        An op that makes a pointer has two results. They are kept in `splits`, and a dummy takes its place. So its users
        look their pointers up by the operands of the `original` op.
        """
        self.emit, original = emit, self.function.by_id[op.id]
        if op.size and is_access(op):
            first = len(emit.made)
            value = self._access(op, original)
            if op.restriction:
                made = emit.made[first:]
                emit.made[first:] = [replace(x, restriction=op.restriction) if is_access(x) else x for x in made]
            return value
        if op.type == BYTE_POINTER:
            self.splits[op.id] = self._pointer(op, original)
            return _ZERO
        if not any(operand.type == BYTE_POINTER for operand in original.operands):
            return None
        if op.opcode.startswith("icmp"):
            return self._comparison(op.opcode, *original.operands)
        if op.opcode == "return":
            return op.reading([self._returned(self._of(original.operands[0]))])
        return emit.convert(self._whole(self._of(original.operands[0])), op.type)

    def closed(self, op: Op, _: Builder) -> Op | None:
        """Give a phi its inputs, now that those of its back edges have been split too."""
        if op.id not in self.open_phis:
            return None
        inputs = map(self._of, self.open_phis[op.id].operands)
        return op.reading(each.word if op.type == POINTER else each.offset for each in inputs)

    def _of(self, pointer: Operand) -> _Split:
        if isinstance(pointer, Const):
            word, offset = divmod(pointer.value, WORD_BYTES)
            return _Split(Const(word, POINTER, pointer.symbol), Const(offset, I32))
        if isinstance(pointer, Arg):
            byte = further_symbol(self.function.signature, pointer.index)
            return _Split(Arg(pointer.index, POINTER), _ZERO if self.phases.of(pointer) == 0 else byte)
        return self.splits[pointer.id]

    def _pointer(self, op: Op, original: Op) -> _Split:
        emit, phase = self.emit, self.phases.of(op.ref)
        if op.opcode == "gep":
            return self._element(self._of(original.operands[0]), self.phases.of(original.operands[0]), op)
        if op.opcode == "phi":
            word = self._open_phi(original, POINTER)
            return _Split(word, Const(phase, I32) if isinstance(phase, int) else self._open_phi(original, I32))
        if op.opcode == "sel":
            condition, taken, other = op.operands[0], *map(self._of, original.operands[1:])
            offset = taken.offset if isinstance(phase, int) else emit("sel", condition, taken.offset, other.offset)
            return _Split(emit("sel", condition, taken.word, other.word), offset)
        if op.opcode == "in_array":
            word, offset, whole = self._of(original.operands[0])
            return _Split(in_array(emit, word, array_name(original)), _ZERO if phase == 0 else offset, whole)
        if original.operands[0].type == BYTE_POINTER:
            return self._of(original.operands[0])
        return self._from_integer(emit.convert(op.operands[0], I32))

    def _open_phi(self, phi: Op, type: Type) -> Operand:
        made = replace(phi, id=self.emit.fresh_id(), operands=(), type=type)
        self.open_phis[made.id] = phi
        return self.emit.add(made)

    def _from_integer(self, address: Operand) -> _Split:
        """Split an address that is held as an integer.

        An address that may overflow is signed, so that steps lead from just below 0 back into memory.
        """
        emit, shift = self.emit, "ashr" if "no_overflow" in self.phases.relaxed else "lshr"
        return _Split(emit.convert(emit(shift, address, 2), POINTER), emit("and", address, WORD_BYTES - 1), address)

    def _element(self, base: _Split, phase: Phase, gep: Op) -> _Split:
        emit, word, offset = self.emit, base.word, base.offset
        for index, stride in address_terms(gep)[1:]:
            if isinstance(index, Const) and isinstance(phase, int):
                words, phase = divmod(const(phase + index.signed * stride, I32).signed, WORD_BYTES)
                word, offset = whole_word(emit, word, words), Const(phase, I32)
            elif not self.phases.steps_by_words(index, stride):
                step = self._times(index, stride)
                offset, phase = self._sum(offset, emit.convert(step, I32)), Unknown.ANY
            elif isinstance(index, Const):
                word = whole_word(emit, word, const(index.signed * stride, I32).signed // WORD_BYTES)
            else:
                word = emit("gep", word, self._times(index, stride // WORD_BYTES), type=POINTER)
        return _Split(word, offset)

    def _access(self, op: Op, original: Op) -> Operand:
        emit, pointer = self.emit, original.operands[-1]
        (word, offset, _), phase = self._of(pointer), self.phases.of(pointer)
        align = 1 if "aligned" in self.phases.relaxed else min(op.align, WORD_BYTES)
        if phase is Unknown.IN_WORD and align == WORD_BYTES:
            offset = _ZERO
        address, type = ByteAddress(word, offset), I32 if op.type == BYTE_POINTER else op.type
        stays_whole = self.has_wide_words and op.size == 8
        if op.opcode == "store":
            stored = original.operands[0]
            value = self._whole(self._of(stored)) if stored.type == BYTE_POINTER else op.operands[0]
            in_chunks(emit, address, op.size, align, stays_whole).store(value)
            return _ZERO
        value = in_chunks(emit, address, op.size, align, stays_whole).load(type)
        if op.type == BYTE_POINTER:
            self.splits[op.id] = self._from_integer(value)
        return value

    def _comparison(self, opcode: str, first: Operand, second: Operand) -> Operand:
        emit, ours, theirs = self.emit, self._of(first), self._of(second)
        phases = self.phases.of(first), self.phases.of(second)
        if isinstance(phases[0], int) and phases[0] == phases[1] and not opcode.startswith("icmp_s"):
            return emit(opcode, ours.word, theirs.word)
        has_number = any(isinstance(each, Const) and not each.symbol for each in (first, second))  # such as null
        if has_number or Unknown.ANY not in phases:
            return emit(opcode, self._whole(ours), self._whole(theirs))
        # Both are measured from the word of the pointer that walks, whose offset is then a loop's counter.
        # Such distances can be negative, so the test becomes a signed one.
        origin = ours.word if phases[0] is Unknown.ANY else theirs.word
        return emit(opcode.replace("icmp_u", "icmp_s"), self._from(origin, ours), self._from(origin, theirs))

    def _from(self, origin: Operand, pointer: _Split) -> Operand:
        """Give the bytes from a word to a pointer."""
        if pointer.word == origin:
            return pointer.offset
        words = self.emit("sub", self.emit.convert(pointer.word, I32), self.emit.convert(origin, I32))
        return self._sum(self.emit("shl", words, 2), pointer.offset)

    def _whole(self, pointer: _Split) -> Operand:
        return pointer.whole or self._sum(self.emit("shl", self.emit.convert(pointer.word, I32), 2), pointer.offset)

    def _returned(self, pointer: _Split) -> Operand:
        """Pack a pointer into one word: the word address, with the byte's place in that word in the top bits."""
        if pointer.offset == _ZERO:
            return pointer.word
        emit, address = self.emit, self._whole(pointer)
        return emit.convert(emit("or", emit("lshr", address, 2), emit("shl", address, RETURNED_BYTE_SHIFT)), POINTER)

    def _times(self, index: Operand, factor: int) -> Operand:
        if bits(index.type) < 32:
            index = self.emit("sext", index, type=I32)
        return index if factor == 1 else self.emit("mul", index, factor)

    def _sum(self, first: Operand, second: Operand) -> Operand:
        if _ZERO in (first, second):
            return second if first == _ZERO else first
        return self.emit("add", first, second)
