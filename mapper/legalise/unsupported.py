"""What mapper does not know or Neura IR has lost, without which a program can be mapped but not run."""

from collections.abc import Iterable

from mapper.ir.opcodes import address_terms, callee
from mapper.ir.ops import Op
from mapper.support.errors import InputError


def refuse_unsupported(ops: Iterable[Op]) -> None:
    for op in ops:
        if name := callee(op.opcode):
            cause = f"mapper does not know the meaning of '{name}', the array's own op, so the program cannot be run"
            raise InputError(f"{cause}; `mapper check` checks it without that", line=op.line)
        if cause := _what_is_lost(op):
            raise InputError(f"{cause}, so the program cannot be run; give the C or LLVM IR instead", line=op.line)


def _what_is_lost(op: Op) -> str:
    """Say what Neura IR has lost of an op, or give the empty string."""
    if op.opcode == "memset":
        return "this memset counts bytes, and Neura IR has lost the size of an element"
    if op.opcode == "alloca":
        return "Neura IR has lost this alloca's element type"
    is_indexed = op.opcode in ("gep", "load_indexed", "store_indexed")
    if is_indexed and len(address_terms(op)) > 2 and not op.strides:
        return f"this {op.opcode} has several indices, and Neura IR has lost the array's shape"
    return ""
