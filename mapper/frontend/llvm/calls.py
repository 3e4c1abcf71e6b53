"""Translate the calls that only compute: intrinsics, functions of the C library, and external functions."""

import re
from collections.abc import Callable

from mapper.frontend.llvm.complex import complex_product
from mapper.frontend.llvm.intrinsics import CONVERSIONS, IGNORED, INTRINSICS, LIBRARY_NAMES, OVERFLOWS, TRANSPARENT
from mapper.frontend.llvm.mathematics import MATHEMATICS, ROUNDINGS, times_power_of_two
from mapper.frontend.llvm.routine import Instruction, Value
from mapper.frontend.llvm.types import scalar_type
from mapper.ir.opcodes import CALL, FUNCTION_NAME
from mapper.ir.ops import Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import BYTE_POINTER, F32, F64, I32, I64, WORD_BYTES, Type, bits, is_integer
from mapper.support.errors import InputError

_COMPLEX_PRODUCTS = {"__mulsc3": "float", "__muldc3": "double"}
_ABSOLUTE_VALUES = ("abs", "labs", "llabs", "imaxabs")


class Calls:
    def __init__(self, emit: Builder, value: Callable[[Value], Operand]) -> None:
        self.emit, self.value = emit, value

    def translate(self, call: Instruction) -> Operand | tuple[Operand, ...] | None:
        """Give the result of the call: a value, the fields of a struct, or nothing."""
        if not call.operands[-1].text.startswith("ptr @"):
            what = "inline assembly" if re.match(r'[^"]* asm ', call.text) else "a call to a pointer"
            raise InputError(f"{what} cannot be mapped")
        # The name of an intrinsic ends with its types. Those of vectors and other floats stay, so it is not found.
        intrinsic = re.fullmatch(r"llvm\.(.+?)(\.(i\d+|f32|f64|p0))*", call.callee)
        if intrinsic and intrinsic[1] in IGNORED:
            return None
        if ' [ "' in call.text:
            raise InputError(f"a call to '{call.callee}' with an operand bundle cannot be mapped")
        if intrinsic:
            return self._intrinsic(intrinsic[1], call)
        if call.callee in _COMPLEX_PRODUCTS:
            return self._complex_product(call)
        return self._function(call.callee, call)

    def _arguments(self, call: Instruction) -> list[Operand]:
        return [self.value(operand) for operand in call.operands[:-1]]

    def _intrinsic(self, name: str, call: Instruction) -> Operand | tuple[Operand, ...]:
        if name in TRANSPARENT:
            return self.value(call.operands[0])
        if name == "load.relative":  # a table of distances from itself, which lead out of it to other globals
            table, offset = self._arguments(call)
            distance = self.emit.load(self.emit.element(table, offset), I32, WORD_BYTES, WORD_BYTES)
            return self.emit.convert(self.emit("add", self.emit.convert(table, I32), distance), BYTE_POINTER)
        if name in INTRINSICS:
            return INTRINSICS[name](self.emit, *self._arguments(call))
        if name in OVERFLOWS:
            return OVERFLOWS[name](self.emit, *self._arguments(call))
        if name in CONVERSIONS:
            return CONVERSIONS[name](self.emit, scalar_type(call.type), *self._arguments(call))
        if name in LIBRARY_NAMES:
            return self._function(LIBRARY_NAMES[name] + ("f" if call.operands[0].type == "float" else ""), call)
        raise InputError(f"the intrinsic '{call.callee}' cannot be mapped")

    def _complex_product(self, call: Instruction) -> Operand | tuple[Operand, ...] | None:
        """Multiply, and return the two parts as the machine does: in memory, in one integer, or side by side."""
        part, types = _COMPLEX_PRODUCTS[call.callee], [operand.type for operand in call.operands[:-1]]
        is_in_memory = (call.type, types) == ("void", ["ptr", *[part] * 4])
        forms = (f"{{ {part}, {part} }}", f"[2 x {part}]", f"<2 x {part}>", "i64" if part == "float" else "")
        if not is_in_memory and (types != [part] * 4 or call.type not in forms):
            raise InputError(f"a complex product ('{call.callee}') that returns {call.type} cannot be mapped")
        emit, arguments = self.emit, self._arguments(call)
        real, imaginary = complex_product(emit, *arguments[-4:])
        if is_in_memory:
            size = bits(real.type) // 8
            emit.store(real, arguments[0], size, WORD_BYTES)
            emit.store(imaginary, emit.element(arguments[0], size), size, WORD_BYTES)
            return None
        if call.type == I64:
            return emit("or", emit.convert(real, I64), emit("shl", emit.convert(imaginary, I64), 32))
        return real, imaginary

    def _function(self, name: str, call: Instruction) -> Operand:
        """Expand a standard function, or emit a call. Only lowering sees whether the array has an op for that."""
        types = [call.type, *(operand.type for operand in call.operands[:-1])]
        if name in ("__divsc3", "__divdc3"):
            raise InputError(f"a complex quotient ('{name}') cannot be mapped; compute its parts one by one")
        is_on_numbers = all(re.fullmatch(r"i\d+|float|double", each) for each in types)
        if not (len(types) > 1 and is_on_numbers and re.fullmatch(FUNCTION_NAME, name)):
            raise InputError(
                f"a call to the external function '{name}' cannot be mapped; give its definition. "
                "An architecture can declare an op under custom_ops only for a pure function from numbers to a number"
            )
        values, type = self._arguments(call), scalar_type(call.type)
        return self._from_library(name, values, type) or self.emit(CALL + name, *values, type=type)

    def _from_library(self, name: str, values: list[Operand], type: Type) -> Operand | None:
        """Give the result of a standard function, if the call has both its name and its types."""
        types = [value.type for value in values]
        if name in _ABSOLUTE_VALUES and is_integer(type) and types == [type]:
            return INTRINSICS["abs"](self.emit, values[0])
        name, real = (name.removesuffix("f"), F32) if name.endswith("f") else (name, F64)
        if name in ROUNDINGS and is_integer(type) and types == [real]:
            return self.emit("cast_fptosi", ROUNDINGS[name](self.emit, *values), type=type)
        if name in ("ldexp", "scalbn") and (type, types) == (real, [real, I32]):
            return times_power_of_two(self.emit, *values)
        if name in MATHEMATICS and {type, *types} == {real} and MATHEMATICS[name][0] == len(values):
            return MATHEMATICS[name][1](self.emit, *values)
        return None
