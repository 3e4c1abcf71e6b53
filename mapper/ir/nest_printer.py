"""A loop nest as text.

    nest "kernel"(%arg0: i32, %arg1: ptr) {
      %0: i1 = icmp_slt 0, %arg0
      loop L1 trips 64 if %0 {
        %1: i32 = phi 0, %3
        %2: ptr = gep %arg1, %1
        store 1.5:f32, %2
        %3: i32 = add %1, 1
        %4: i1 = icmp_slt %3, %arg0
      } while %4
      return
    }

`L1` is the label by which a schedule names the loop. Values are numbered as they appear. A constant is an i32 unless it
says otherwise. A `ptr` counts words, and a pointer of the type `bytes` counts bytes. An access through the latter gives
its width, as in `load %3 size 1 align 1`. Loops that run side by side are numbered, as in `loop L1 lane 2`, and
`idle` is an iteration in which nothing is done.
"""

import json
import math
from collections.abc import Iterable, Iterator

from mapper.ir.nest import Guard, Guarded, Item, Nest
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.types import BYTE_POINTER, I1, I32, POINTER, Type, is_float, is_pointer, to_float


def print_nest(nest: Nest) -> str:
    signature = nest.signature
    parameters = ", ".join(f"%arg{index}: {_type(type)}" for index, type in enumerate(signature.parameters))
    result = f" -> {_type(signature.result)}" if signature.result else ""
    head = f"nest {json.dumps(signature.name)}({parameters}){result} {{"
    return "\n".join([head, *_Printer(nest).items(nest.body, "  "), "}", ""])


class _Printer:
    def __init__(self, nest: Nest) -> None:
        self.parameters = nest.signature.parameters
        self.number = {op.id: n for n, op in enumerate(op for op in nest.by_id.values() if op.type)}

    def items(self, items: Iterable[Item], indent: str) -> Iterator[str]:
        for item in items:
            if isinstance(item, Guarded):
                yield indent + self._op(item.op) + self._conditions("if", item.guard)
                continue
            if item.is_idle:
                yield f"{indent}idle"
                continue
            label = f" L{item.label}" if item.label else ""
            lane = f" lane {item.lane}" if item.lane else ""
            yield f"{indent}loop{label}{lane} trips {item.trips:g}{self._conditions('if', item.guard)} {{"
            yield from (f"{indent}  {self._op(phi)}" for phi in item.phis)
            yield from self.items(item.body, indent + "  ")
            yield f"{indent}}}{self._conditions('while', item.again)}"

    def _op(self, op: Op) -> str:
        result = f"%{self.number[op.id]}: {_type(op.type)} = " if op.type else ""
        strides = f" strides {list(op.strides)}" if op.strides else ""
        width = f" size {op.size} align {op.align}" if op.size else ""
        return f"{result}{op.opcode} {self._listed(op.operands)}".rstrip() + strides + width

    def _conditions(self, keyword: str, guard: Guard) -> str:
        return f" {keyword} {self._listed(guard)}" if guard else ""

    def _listed(self, operands: Iterable[Operand]) -> str:
        return ", ".join(map(self._operand, operands))

    def _operand(self, operand: Operand) -> str:
        match operand:
            case Ref(id):
                return f"%{self.number[id]}"
            case Arg(index, type):
                return f"%arg{index}" if type == self.parameters[index] else f"%arg{index}:{_type(type)}"
        return _constant(operand) + (f"@{json.dumps(operand.symbol)}" if operand.symbol else "")


def _constant(constant: Const) -> str:
    value, type = constant.value, constant.type
    if type == I1:
        return "true" if value else "false"
    if is_float(type):
        number = to_float(value, type)
        return f"{number!r}:{type}" if math.isfinite(number) else f"0x{value:X}:{type}"
    return str(constant.signed) if type == I32 else f"{value if is_pointer(type) else constant.signed}:{_type(type)}"


def _type(type: Type) -> str:
    return {POINTER: "ptr", BYTE_POINTER: "bytes"}.get(type, type)
