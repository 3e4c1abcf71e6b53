"""Calls to external functions that no op stands for."""

from collections.abc import Iterable, Mapping

from mapper.ir.opcodes import callee
from mapper.ir.ops import Op
from mapper.ir.rewrite import needed
from mapper.support.errors import InputError


def refuse_calls(ops: Iterable[Op], condition: str = "") -> None:
    for op in ops:
        if name := callee(op.opcode):
            raise InputError(
                f"a call to the external function '{name}' cannot be mapped; give its definition. {condition}"
                f"{'i' if condition else 'I'}f it is pure, the architecture can declare an op for it: "
                f"custom_ops: {{{name}: {{unit: add, latency: 1}}}}",
                line=op.line,
            )


def refuse_unused_calls(ops: Mapping[int, Op]) -> None:
    """Such a call is there for its effect, and would be dropped before any array is asked about it."""
    live = needed(ops)
    for op in ops.values():
        if (name := callee(op.opcode)) and op.id not in live:
            cause = "its result is unused, and an op that the architecture declares can have no other effect"
            raise InputError(f"a call to the external function '{name}' cannot be mapped: {cause}", line=op.line)
