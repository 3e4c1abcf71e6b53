"""The symbols `arg0`, `arg1`, … through which a program gets a kernel's arguments, and the word that it returns.

A symbol is one word. With n arguments, symbol k is argument k, or for a pointer the address of the word that it points
into. A program that needs more of argument k also has the symbol n + k: the byte within that word, or the high half of
a 64-bit integer.
"""

from collections.abc import Sequence

from mapper.ir.ops import Arg, Signature
from mapper.ir.types import BYTE_POINTER, I32, WORD_BYTES, Type

# A pointer is returned as the address of its word, with the byte within that word in the two bits from here.
RETURNED_BYTE_SHIFT = 30


def further_symbol(source: Signature, index: int) -> Arg:
    return Arg(len(source.parameters) + index, I32)


def symbol_words(parameters: Sequence[Type], arguments: Sequence[int]) -> list[int]:
    """The values of all 2n symbols, from the arguments as the source sees them."""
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
    """The byte address that a program means by returning this word for a byte pointer."""
    byte, address = divmod(word, 1 << RETURNED_BYTE_SHIFT)
    return address * WORD_BYTES + byte
