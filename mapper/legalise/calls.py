"""Calls to external functions that no op stands for."""

from collections.abc import Iterable, Mapping

from mapper.ir.opcodes import callee
from mapper.ir.ops import Op
from mapper.ir.rewrite import needed
from mapper.support.errors import InputError


def refuse_calls(ops: Iterable[Op], condition: str = "") -> None:
    """Refuse the first call among the ops. `condition` begins the sentence that says how to declare an op."""
    for op in ops:
        if name := callee(op.opcode):
            opening = f"{condition}if" if condition else "If"
            raise InputError(
                f"a call to the external function '{name}' cannot be mapped; give its definition. "
                f"{opening} it is pure, the architecture can declare an op for it: "
                f"custom_ops: {{{name}: {{unit: add, latency: 1}}}}",
                line=op.line,
            )


def refuse_unused_calls(ops: Mapping[int, Op]) -> None:
    """Refuse a call whose result is unused.

    Such a call is there for its effect, and would be dropped before any array is asked about it.
    """
    live = needed(ops)
    for op in ops.values():
        if (name := callee(op.opcode)) and op.id not in live:
            cause = "its result is unused, and an op that the architecture declares can have no other effect"
            raise InputError(f"a call to the external function '{name}' cannot be mapped: {cause}", line=op.line)
