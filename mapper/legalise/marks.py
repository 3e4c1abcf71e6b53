"""Remove the marks of `ir/marks.py`, which no tile can run."""

from dataclasses import replace

from mapper.analysis.context import analyses_of
from mapper.ir.marks import unmarked
from mapper.ir.opcodes import is_access
from mapper.ir.rewrite import Code


def without_marks(code: Code) -> Code:
    """Remove the marks. Each access is first told its arrays, since its pointer will no longer show them."""
    if not any(op.opcode == "in_array" for op in code.by_id.values()):
        return unmarked(code)
    return unmarked(with_arrays_noted(code))


def with_arrays_noted(code: Code) -> Code:
    """Tell each access its arrays, so that its pointer need no longer show them."""
    arrays = analyses_of(code).arrays
    noted = {op.id: arrays.of(op) for op in code.by_id.values() if is_access(op)}
    return code.rewritten(lambda op, _: replace(op, arrays=noted[op.id]) if op.id in noted else None)
