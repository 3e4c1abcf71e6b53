"""A *buffer* is an array that a primitive adds to the kernel's own words.

Each has a name of its own, so the dependence test knows that it overlaps no other array.
"""

from dataclasses import replace

from mapper.ir.nest import Nest
from mapper.ir.ops import Const, Image
from mapper.ir.types import ADDRESSABLE_WORDS, POINTER
from mapper.support import limits


def obstacle_to_buffers(nest: Nest, words: int) -> str | None:
    """Say why the kernel cannot have so many more words of its own, or give None if it can."""
    image = nest.signature.image
    start = image.base + len(image.words)
    if len(image.words) + words > limits.MEMORY_WORDS or start + words > ADDRESSABLE_WORDS:
        return f"its buffers would take {words} words, for which the kernel's own words have no room"
    constants = (operand for op in nest.by_id.values() for operand in op.operands if isinstance(operand, Const))
    for bound in (each.value for each in constants if each.symbol.startswith("%arg")):
        if start <= bound < start + words:
            return f"its buffers would cover word {bound}, where an argument's array lies; give another --memory-base"
    return None


def with_buffer(nest: Nest, words: int, fill: int = 0) -> tuple[Nest, Const]:
    """Give the nest with a further buffer, and that buffer's address. Each of its words starts as `fill`."""
    image = nest.signature.image
    address = image.base + len(image.words)
    signature = replace(nest.signature, image=Image(image.base, image.words + (fill,) * words))
    return replace(nest, signature=signature), Const(address, POINTER, f"%buffer{address}")
