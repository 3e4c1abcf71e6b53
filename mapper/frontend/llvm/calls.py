"""Calls that only compute: arithmetic intrinsics, the C library's mathematics, and external functions."""

import re
from collections.abc import Callable

from mapper.frontend.llvm.intrinsics import IGNORED, INTRINSICS
from mapper.frontend.llvm.mathematics import MATHEMATICS
from mapper.frontend.llvm.module import Instruction, Value
from mapper.frontend.llvm.overflow import with_overflow
from mapper.ir.opcodes import CALL, FUNCTION_NAME
from mapper.ir.ops import Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, F64, I1, Type, is_integer
from mapper.support.errors import InputError

_LIBRARY_NAMES = {"minnum": "fmin", "maxnum": "fmax"}


class Calls:
    def __init__(self, emit: Builder, value: Callable[[Value], Operand]) -> None:
        self.emit, self.value = emit, value

    def translate(self, call: Instruction) -> Operand | tuple[Operand, ...] | None:
        """The result of the call: a value, the fields of a struct, or nothing."""
        if not call.operands[-1].text.startswith("ptr @"):
            raise InputError("a call to a pointer cannot be mapped")
        if not call.callee.startswith("llvm."):
            return self._function(call.callee, call)
        if re.sub(r"(\.(p0|i\d+))+$", "", call.callee.removeprefix("llvm.")) in IGNORED:
            return None
        name, _, suffix = call.callee.removeprefix("llvm.").rpartition(".")
        values = [self.value(operand) for operand in call.operands[:-1]]
        if name.startswith(("scmp.", "ucmp.")):
            above, below = (self.emit(f"icmp_{name[0]}{test}", *values) for test in ("gt", "lt"))
            return self.emit("sub", *(self.emit.convert(test, call.type) for test in (above, below)))
        if found := re.fullmatch(r"([su])(add|sub|mul)\.with\.overflow", name):
            return with_overflow(self.emit, found[2], found[1] == "s", *values)
        if expand := INTRINSICS.get(name):
            return expand(self.emit, *values)
        if suffix in (F32, F64) and name.isalnum():  # the library's function of that name
            return self._function(_LIBRARY_NAMES.get(name, name) + "f" * (suffix == F32), call)
        raise InputError(f"the intrinsic '{call.callee}' cannot be mapped")

    def _function(self, name: str, call: Instruction) -> Operand:
        """Whether the array has an op for an external function is seen only when the kernel is lowered."""
        arguments = call.operands[:-1]
        types = [call.type, *(each.type for each in arguments)]
        is_on_numbers = all(re.fullmatch(r"i\d+|float|double", each) for each in types)
        if not (arguments and is_on_numbers and re.fullmatch(FUNCTION_NAME, name)):
            raise InputError(
                f"a call to the external function '{name}' cannot be mapped; give its definition. "
                "An architecture can declare an op under custom_ops only for a pure function from numbers to a number"
            )
        values = [self.value(operand) for operand in arguments]
        type = {"float": F32, "double": F64}.get(call.type, call.type)
        return self._from_library(name, values, type) or self.emit(CALL + name, *values, type=type)

    def _from_library(self, name: str, values: list[Operand], type: Type) -> Operand | None:
        if any(value.type != type for value in values):
            return None
        if is_integer(type):
            is_absolute = name in ("abs", "labs", "llabs") and len(values) == 1
            return INTRINSICS["abs"](self.emit, values[0], const(0, I1)) if is_absolute else None
        arity, expand = MATHEMATICS.get(name.removesuffix("f" * (type == F32)), (0, None))
        return expand(self.emit, *values) if expand and arity == len(values) else None
