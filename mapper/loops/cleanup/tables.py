"""A load from a constant table at a constant address is a constant.

Such addresses appear when a loop over the table is unrolled away. The constant then takes no op at all where its reader
has room for an immediate, and one where it has not. The load took at least two.
"""

from mapper.ir.nest import Nest
from mapper.ir.ops import Const, Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import WORD_BYTES, bits, is_pointer


def fold_tables(nest: Nest) -> Nest:
    image, tables = nest.signature.image, nest.signature.constant_tables

    def rule(op: Op, _: Builder) -> Operand | None:
        address = op.operands[0] if op.opcode == "load" and not is_pointer(op.type) else None
        if (
            not isinstance(address, Const)
            or address.symbol not in tables
            or bits(op.type) > 8 * (op.size or WORD_BYTES)
        ):
            return None
        start = (address.value if op.size else WORD_BYTES * address.value) - WORD_BYTES * image.base
        end = start + (op.size or WORD_BYTES)
        if start < 0 or end > WORD_BYTES * len(image.words):  # a guard keeps this load from running
            return None
        words = image.words[start // WORD_BYTES : -(-end // WORD_BYTES)]
        data = b"".join(word.to_bytes(WORD_BYTES, "little") for word in words)
        return const(int.from_bytes(data[start % WORD_BYTES :][: end - start], "little"), op.type)

    return nest.rewritten(rule) if tables else nest
