"""Calls that only compute: arithmetic intrinsics, and external functions."""

from collections.abc import Callable

from mapper.frontend.llvm.intrinsics import INTRINSICS
from mapper.frontend.llvm.memory import converted
from mapper.frontend.llvm.module import Instruction, Value
from mapper.ir.ops import Operand
from mapper.ir.rewrite import Builder
from mapper.support.errors import InputError


class Calls:
    def __init__(self, emit: Builder, value: Callable[[Value], Operand]) -> None:
        self.emit, self.value = emit, value

    def translate(self, call: Instruction) -> Operand | None:
        name = call.callee.removeprefix("llvm.")
        if name == call.callee:
            what = f"the external function '{name}'" if call.operands[-1].text.startswith("ptr @") else "a pointer"
            raise InputError(f"a call to {what} cannot be mapped")
        values = [self.value(operand) for operand in call.operands[:-1]]
        if name.startswith(("scmp.", "ucmp.")):
            above, below = (self.emit(f"icmp_{name[0]}{test}", *values) for test in ("gt", "lt"))
            return self.emit("sub", *(converted(self.emit, test, call.type) for test in (above, below)))
        if expand := INTRINSICS.get(name.rpartition(".")[0]):
            return expand(self.emit, *values)
        raise InputError(f"the intrinsic '{call.callee}' cannot be mapped")

    def field(self, extraction: Instruction) -> Operand:
        """One of the results of a call that has several."""
        raise InputError(f"the instruction '{extraction.opcode}' cannot be mapped")
