"""Following an address such as `&layer.weight[3]` to its byte, once the arguments have their places."""

from collections.abc import Callable

from mapper.ir.declared import Array, Declared, Pointer, StructRef, size_of
from mapper.ir.types import ADDRESSABLE_WORDS, WORD_BYTES
from mapper.sim.arguments.block import Block
from mapper.sim.arguments.members import member_called
from mapper.sim.arguments.values import Address, argument_called
from mapper.sim.arguments.writer import Writer
from mapper.support.errors import InputError


class AddressResolver:
    """Turns the addresses that a user has written into numbers."""

    def __init__(self, writer: Writer, root: Callable[[Address], Block]) -> None:
        """`root` gives the block of the argument with which an address begins."""
        self.structs, self.root = writer.structs, root
        self.pointees = {
            (link.spot.block, link.spot.offset): link.target for link in writer.links if isinstance(link.target, Block)
        }

    def byte_of(self, address: Address) -> int:
        """Give the value of a pointer that counts bytes. It must lie within its array or just behind it, as in C."""
        if address.root == "memory":
            return _in_memory(address)
        block, offset = self._follow(address)
        return block.start * WORD_BYTES + offset

    def word_of(self, address: Address, where: str) -> int:
        """Give the value of a pointer that counts words."""
        if address.root == "memory":
            word, rest = divmod(_in_memory(address), WORD_BYTES)
        else:
            block, offset = self._follow(address)
            word, rest = divmod(block.start * block.word_bytes + offset, block.word_bytes)
        if rest:
            raise InputError(f"{where} counts words, so it cannot be {address.text}")
        return word

    def _follow(self, address: Address) -> tuple[Block, int]:
        """Give the block that an address leads into, and its offset there in bytes."""
        block, offset = self.root(address), 0
        type: Declared | None = None  # of what the steps have reached; None at the start of a block
        for step in address.steps:
            if isinstance(type, Pointer):
                block, offset, type = self._pointee(block, offset, address), 0, None
            if isinstance(step, int) and (type is None or isinstance(type, Array)):
                type = type.element if type else block.element
                offset += step * size_of(type, self.structs)
            elif isinstance(step, str) and isinstance(struct := type or block.element, StructRef):
                member = member_called(step, self.structs[struct.index], self.structs, f"the struct in {address.text}")
                type, offset = member.type, offset + member.offset
            else:
                expected = "an array" if isinstance(step, int) else "a struct"
                raise InputError(f"in {address.text}, what stands before '{step}' is not {expected}")
        offset += address.bytes
        if not 0 <= offset <= len(block.data):
            where = argument_called(block.path)
            raise InputError(f"{address.text} lies outside {where}, whose length is {block.length}")
        return block, offset

    def _pointee(self, block: Block, offset: int, address: Address) -> Block:
        if (block, offset) not in self.pointees:
            raise InputError(f"{address.text} leads through a pointer that was not given an array of its own")
        return self.pointees[block, offset]


def _in_memory(address: Address) -> int:
    """Give the byte that an address such as `&memory[4]` names."""
    words = [step for step in address.steps if isinstance(step, int)]
    if len(words) != len(address.steps) or len(words) > 1:
        raise InputError(f"{address.text} is no address; write &memory[WORD] or &memory+BYTESB, as in &memory+5B")
    byte = sum(words) * WORD_BYTES + address.bytes
    if not 0 <= byte < ADDRESSABLE_WORDS * WORD_BYTES:
        raise InputError(f"{address.text} lies outside the memory, whose words go from 0 to {ADDRESSABLE_WORDS - 1}")
    return byte
