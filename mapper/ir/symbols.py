"""The symbols `arg0`, `arg1`, … through which a program gets a kernel's arguments, and the word that it returns.

A symbol is one word. With n arguments, symbol k is argument k, or for a pointer the address of the word that it points
into. A program that needs more of argument k also has the symbol n + k: the byte within that word, or the high half of
a 64-bit integer.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mapper.ir.ops import Arg, Op, Signature
from mapper.ir.types import BYTE_POINTER, I32, WORD_BYTES, Type

# A pointer is returned as the address of its word, with the byte within that word in the two bits from here.
RETURNED_BYTE_SHIFT = 30


Part = Literal["byte", "high_half"]


@dataclass(frozen=True)
class FurtherSymbol:
    """What the symbol `arg{index}` stands for, in a program that needs more than one word of an argument."""

    index: int
    argument: int
    part: Part

    def __str__(self) -> str:
        if self.part == "byte":
            return f"arg{self.index} is the byte, from 0 to 3, that arg{self.argument} points to within its word"
        return f"arg{self.index} is the high 32 bits of the 64-bit arg{self.argument}"


def further_symbols(source: Signature, ops: Iterable[Op]) -> tuple[FurtherSymbol, ...]:
    """Give the further symbols that these ops read, in a graph that was made of this source."""
    count = len(source.parameters)
    read = {operand.index for op in ops for operand in op.operands if isinstance(operand, Arg)}
    return tuple(
        FurtherSymbol(count + index, index, "byte" if type == BYTE_POINTER else "high_half")
        for index, type in enumerate(source.parameters)
        if count + index in read
    )


def further_symbol(source: Signature, index: int) -> Arg:
    return Arg(len(source.parameters) + index, I32)


def symbol_words(parameters: Sequence[Type], arguments: Sequence[int]) -> list[int]:
    """Give the values of all 2n symbols, from the arguments as the source sees them."""
    first, further = [], []
    for type, argument in zip(parameters, arguments, strict=True):
        if type == BYTE_POINTER:
            first.append(argument // WORD_BYTES)
            further.append(argument % WORD_BYTES)
        else:
            first.append(argument)
            further.append(argument >> 32 & 0xFFFFFFFF)
    return first + further


def returned_address(word: int) -> int:
    """Give the byte address that a program means by returning this word for a byte pointer."""
    byte, address = divmod(word, 1 << RETURNED_BYTE_SHIFT)
    return address * WORD_BYTES + byte


def returned_word(address: int) -> int:
    """Give the word that a program returns for this byte address."""
    word, byte = divmod(address, WORD_BYTES)
    return word | byte << RETURNED_BYTE_SHIFT
