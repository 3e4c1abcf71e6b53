"""Translate the instructions that make addresses and touch memory. Addresses count bytes, by the data layout."""

import math
import re
from collections.abc import Callable, Sequence

from mapper.frontend.image import ImageBuilder
from mapper.frontend.llvm.arrays.blocks import TAG
from mapper.frontend.llvm.arrays.declarations import Declarations
from mapper.frontend.llvm.arrays.subscripts import Subscripts
from mapper.frontend.llvm.bulk import AlignedPointer, Bulk
from mapper.frontend.llvm.listing import arguments_in
from mapper.frontend.llvm.routine import Instruction, Value
from mapper.frontend.llvm.types import ArrayShape, DataLayout, Shape, member, scalars
from mapper.ir.cfg_builder import CfgBuilder
from mapper.ir.declared import StructRef
from mapper.ir.marks import in_array
from mapper.ir.ops import Const, Op, Operand
from mapper.ir.types import BYTE_POINTER, I32, I64, VOID, WORD_BYTES, Type, bits
from mapper.support.errors import InputError

_ADDRESS_RULE = "a pointer which is used as an address is below 2^31"
_BULK = re.compile(r"(?:llvm\.)?(memset|memcpy|memmove|experimental\.memset\.pattern)(\.inline)?(\.[pif]\d+)*")


def is_bulk(call: Instruction) -> bool:
    """Say whether the call fills or copies memory."""
    return _BULK.fullmatch(call.callee) is not None and len(call.operands) > 3 and call.operands[0].type == "ptr"


def is_comparison(call: Instruction) -> bool:
    """Say whether the call has the name and the types of `memcmp` or `bcmp`."""
    types = " ".join(operand.type for operand in call.operands[:-1])
    return call.callee in ("memcmp", "bcmp") and call.type == I32 and types in ("ptr ptr i32", "ptr ptr i64")


class Memory:
    def __init__(
        self,
        emit: CfgBuilder,
        layout: DataLayout,
        image: ImageBuilder,
        value: Callable[[Value], Operand],
        declarations: Declarations,
        subscripts: Subscripts,
    ) -> None:
        self.declarations, self.subscripts = declarations, subscripts
        self.emit, self.layout, self.image, self.value = emit, layout, image, value
        self.never_overflowing: set[Operand] = set()  # the results of the instructions that are marked `nsw`
        self.tagged: dict[int, Instruction] = {}  # by their ids, the accesses that `arrays/blocks.py` has tagged

    def local_array(self, alloca: Instruction) -> Operand:
        count = self.value(alloca.operands[0])
        if not isinstance(count, Const):
            raise InputError("a local array whose length is known only at run time cannot be mapped")
        size = self._named_type(alloca).size * count.value
        return self.image.reserve(f"local{alloca.name}", size, _align(alloca.text))

    def element(self, gep: Instruction) -> Operand:
        pointer, *indices = map(self.value, gep.operands)
        named = self._named_type(gep)
        self.subscripts.note(gep.name, gep.operands[0].text, named, indices)
        if self._may_enter_member(gep, named, pointer, indices):
            pointer = in_array(self.emit, pointer, "")  # `arrays/members.py` names this mark or removes it
        shape: Shape = ArrayShape(named, 0, 0, 1)  # the first index steps over whole objects
        offset = 0
        for index in indices:
            start, shape = member(shape, index.signed if isinstance(index, Const) else 0)
            offset += start
            if not isinstance(index, Const):
                pointer = self._indexed(pointer, index, shape.size)
        return self.emit.element(pointer, offset)

    def load(self, load: Instruction) -> tuple[Operand, ...]:
        """Give the scalars of the value, of which a struct has several."""
        pointer, align = self.value(load.operands[0]), _align(load.text)
        self.subscripts.mark(load.operands[0].text)
        values = tuple(
            self.emit.load(self.emit.element(pointer, offset), scalar.held, scalar.stored, math.gcd(align, offset))
            for offset, scalar in scalars(self.layout.shape(load.type))
        )
        self._note_tag(load)
        return values

    def store(self, store: Instruction, values: Sequence[Operand]) -> None:
        pointer, shape = self.value(store.operands[1]), self.layout.shape(store.operands[0].type)
        self.subscripts.mark(store.operands[1].text)
        for value, (offset, scalar) in zip(values, scalars(shape), strict=True):
            align = math.gcd(_align(store.text), offset)
            self.emit.store(value, self.emit.element(pointer, offset), scalar.stored, align)
        self._note_tag(store)

    def bulk(self, call: Instruction) -> Operand:
        """Fill or copy memory. Like the C library's functions, this gives the target's address."""
        target, second, length = map(self.value, call.operands[:3])
        target_align, source_align = map(_align, arguments_in(call.text.partition(f"{call.callee}(")[2])[:2])
        bulk, place = Bulk(self.emit), AlignedPointer(target, target_align)
        if "pattern" in call.callee:
            bulk.repeat(second, place, length, self.layout.shape(call.operands[1].type).size)
        elif "memset" in call.callee:
            bulk.fill(place, second, length)
        else:
            bulk.copy(place, AlignedPointer(second, source_align), length, may_overlap="memmove" in call.callee)
        return target

    def compare(self, call: Instruction) -> Operand:
        return Bulk(self.emit).compare(*map(self.value, call.operands[:3]))

    def address(self, pointer: Operand) -> Operand:
        """Give a pointer as an address. If it is held as 64 bits, assert that it is below 2**31."""
        if pointer.type == I64:
            fits = self.emit("icmp_ult", pointer, 2**31)
            self.emit.add(Op(self.emit.fresh_id(), "assert", (fits,), VOID, self.emit.line, name=_ADDRESS_RULE))
        return self.emit.convert(pointer, BYTE_POINTER)

    def difference(self, first: Operand, second: Operand, type: Type) -> Operand | None:
        """Subtract two addresses in one word, if that is what these wide integers are."""
        casts = [self.emit.source(each, "zext") for each in (first, second)]
        words = [cast.operands[0] for cast in casts if cast]
        pointers = [cast.operands[0] for word in words if (cast := self.emit.source(word, "cast_bitcast"))]
        if [pointer.type for pointer in pointers] != [BYTE_POINTER, BYTE_POINTER] or not self.layout.has_long_pointers:
            return None
        return self.emit("sext", self.emit("sub", *words), type=type)

    def _note_tag(self, access: Instruction) -> None:
        """Note the op that was just emitted for an access of a single scalar."""
        if f"!{TAG} " in access.text and self.emit.made and self.emit.made[-1].opcode == access.opcode:
            self.tagged[self.emit.made[-1].id] = access

    def _may_enter_member(self, gep: Instruction, shape: Shape, pointer: Operand, indices: Sequence[Operand]) -> bool:
        """Say whether a getelementptr chooses an element of an array that may be a member of a struct."""
        is_choice = isinstance(shape, ArrayShape) and len(indices) > 1 and indices[0] == Const(0, indices[0].type)
        if not is_choice or self.subscripts.has_moved(gep.operands[0].text):
            return False
        return not isinstance(pointer, Const) or isinstance(self.declarations.variable(pointer.symbol)[1], StructRef)

    def _indexed(self, pointer: Operand, index: Operand, stride: int) -> Operand:
        """Step by an index. If an optimiser has made it a byte offset, the factor goes back into the stride."""
        if bits(index.type) < 32:
            index = self.emit("sext", index, type=I32)
        product = self.emit.source(index, "shl", "mul")
        is_exact = index in self.never_overflowing or bits(index.type) > 32
        if stride % WORD_BYTES and product and is_exact and isinstance(factor := product.operands[1], Const):
            whole = stride * (factor.signed if product.opcode == "mul" else 1 << min(factor.value, 64))
            if whole % WORD_BYTES == 0 and abs(whole) < 2**30:
                index, stride = product.operands[0], whole
        return self.emit.element(pointer, index, stride)

    def _named_type(self, instruction: Instruction) -> Shape:
        """Give the type that a getelementptr steps over, or that an alloca holds."""
        return self.layout.shape(re.sub(r"^\w+( (inbounds|nuw|nusw|inalloca))*", "", instruction.text))


def _align(text: str) -> int:
    """Give the alignment that an instruction or an argument of a call states."""
    stated = re.findall(r" align (\d+)", text)
    return int(stated[-1]) if stated else 1
