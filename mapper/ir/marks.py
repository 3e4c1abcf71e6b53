"""Marks: two ops by which a front end says more about a source's arrays than its addresses show.

    %w = load %layer + 8
    %p = in_array %w, @"layer->weight"     %p is %w, and leads into an array of its own that has this name

    subscript %x, 32, 4                    the next access chooses element %x of 32, which are 4 bytes apart

Neither is taken on trust. The requirement `apart` lists the names of such arrays, unless `restrict` vouches for them.
An `in_array` whose `align` is 4 is also listed under `on_word`, and `in_bounds` lists the lines of subscripts. The
reference run tests all three at the marks.
"""

from dataclasses import replace

from mapper.ir.opcodes import MARKS
from mapper.ir.ops import FALSE, Const, Op, Operand, Signature
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import WORD_BYTES


def in_array(emit: Builder, pointer: Operand, name: str, is_on_word: bool = False) -> Operand:
    """Emit the same pointer, marked as one into the array of this name."""
    mark = Op(emit.fresh_id(), "in_array", (pointer, Const(0, pointer.type, name)), pointer.type, emit.line)
    return emit.add(replace(mark, also=emit.also, align=WORD_BYTES if is_on_word else 0))


def array_name(mark: Op) -> str:
    name = mark.operands[1]
    return name.symbol if isinstance(name, Const) else ""


def promised(signature: Signature) -> frozenset[str]:
    """Give the arrays that are apart from all others without a test.

    `restrict` speaks of bytes. That says nothing of words once any access may lie across two of them.
    """
    return frozenset() if "aligned" in signature.relaxed else signature.restricted


def unmarked(code: Code, opcodes: frozenset[str] = MARKS) -> Code:
    """Give the code without the marks that have these opcodes."""

    def rule(op: Op, _: Builder) -> Operand | None:
        if op.opcode not in opcodes:
            return None
        return op.operands[0] if op.type else FALSE

    if not any(op.opcode in opcodes for op in code.by_id.values()):
        return code
    return code.rewritten(rule).without_dead_ops()
