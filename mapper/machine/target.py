"""What the other stages may ask of a target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from mapper.ir.graph import Graph
from mapper.ir.meaning import Firing
from mapper.ir.opcodes import callee
from mapper.ir.ops import Arg, Const, Op
from mapper.ir.rewrite import Code
from mapper.ir.types import I1, Type, is_float, is_pointer, to_float
from mapper.machine.array import Memory


class Preparation(Protocol):
    def __call__(self, code: Code, /) -> Code: ...


def unchanged(code: Code) -> Code:
    return code


@dataclass(frozen=True)
class Target:
    name: str
    opcodes: frozenset[str]
    folds: Callable[[Op, int], bool]  # whether this operand may be an immediate
    fire: Firing  # for the simulator
    word: Type = ""  # the one type that it has, if it has only one
    floats_as_bits: bool = False
    far_links: bool = True  # whether it can name a link between tiles that are not neighbours
    extensible: bool = False  # whether it runs the ops that an array declares
    memory: Memory | None = None  # what it has, unless the architecture gives banks
    slow_ops_hold: bool = False  # whether an op of several cycles holds up its whole tile
    phis_are_exclusive: bool = False  # whether a phi with two true inputs stops it
    free: frozenset[str] = frozenset()  # the opcodes that `finish` removes
    prepare: Preparation = unchanged  # before anything else: types, and what it must refuse
    expand: Callable[[Graph], Graph] = unchanged  # the ops that it lacks, into ops that it has
    finish: Callable[[Graph], Graph] = unchanged  # after the last rewrite that needs types

    def executes(self, op: Op) -> bool:
        return op.opcode in self.opcodes or (self.extensible and bool(callee(op.opcode)))

    def spell(self, immediate: Const | Arg) -> str:
        if isinstance(immediate, Arg):
            return f"arg{immediate.index}"
        if not is_float(immediate.type):
            return f"#{immediate.value if immediate.type == I1 or is_pointer(immediate.type) else immediate.signed}"
        number = to_float(immediate.value, immediate.type)
        if self.floats_as_bits or number - number != 0:
            return f"#0x{immediate.value:08X}"
        return f"#{number:.6f}" if float(f"{number:.6f}") == number else f"#{number:.16e}"
