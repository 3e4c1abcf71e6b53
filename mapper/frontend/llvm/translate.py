"""From LLVM's instructions to a control-flow graph."""

import re

import networkx as nx

from mapper.frontend.image import ImageBuilder
from mapper.frontend.kernel import Kernel
from mapper.frontend.llvm.constants import Constants
from mapper.frontend.llvm.intrinsics import IGNORED, INTRINSICS
from mapper.frontend.llvm.memory import Memory, converted
from mapper.frontend.llvm.module import Instruction, Routine, Value, read_routine
from mapper.frontend.llvm.pointers import Pointees, offset_of, source_shape
from mapper.frontend.llvm.shapes import Array, Shapes, View, innermost, scalar_type
from mapper.ir.cfg import Function
from mapper.ir.cfg_builder import CfgBuilder, Jump
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Arg, Const, Operand, Signature, const
from mapper.ir.types import I1, I32, bits
from mapper.support.errors import InputError

_SAME = ("add", "sub", "mul", "udiv", "urem", "and", "or", "xor", "shl", "lshr", "ashr", "sext", "zext")
_OPCODES = {
    **{name: name for name in (*_SAME, "fadd", "fsub", "fmul", "fdiv", "fneg")},
    **{name: f"cast_{name}" for name in ("trunc", "fptosi", "fptoui", "sitofp", "uitofp", "bitcast")},
    "sdiv": "div",
    "srem": "rem",
    "select": "sel",
    "fpext": "cast_extf",
    "fptrunc": "cast_truncf",
}


def read_llvm(text: str, wanted: str | None, memory_base: int, from_c: bool = False) -> Kernel:
    translator = _Translator(read_routine(text, wanted, from_c), ImageBuilder(memory_base))
    try:
        return Kernel(translator.function())
    except InputError as error:
        raise InputError(error.cause, line=error.line or translator.line) from None


class _Translator:
    def __init__(self, routine: Routine, image: ImageBuilder) -> None:
        self.routine, self.image, self.line = routine, image, routine.line
        self.shapes = Shapes(routine.module_text, routine.data_layout)
        self.pointees = Pointees(routine, self.shapes)
        self.constants = Constants(routine.module_text, self.shapes, image, self.pointees.struct)
        self.values: dict[str, Operand] = {}
        self.views: dict[str, View] = {}
        self.made_by = {each.name: each for each in routine.instructions}
        self.labels: dict[str, int] = {}

    def function(self) -> Function:
        routine = self.routine
        if re.search(r"\b(byval|sret)\(|\.\.\.\)", routine.head):
            raise InputError("a kernel takes scalars and pointers and returns a scalar; pass a struct by pointer")
        parameters = tuple(scalar_type(parameter.type) for parameter in routine.parameters)
        self.values = {parameter.text: Arg(n, parameters[n]) for n, parameter in enumerate(routine.parameters)}
        result = scalar_type(routine.result)
        self.result = I32 if result and bits(result) < 32 else result
        self.emit = CfgBuilder(self.result)
        self.memory = Memory(self.emit, self.shapes)
        order = self._reachable_blocks()
        for name in order:
            self._declare(name)
        for self.block in order:
            self.emit.enter(self.labels[self.block])
            for instruction in routine.blocks[self.block]:
                self.line = self.emit.line = instruction.line
                if instruction.opcode != "phi" and (value := self._translate(instruction)):
                    self.values[instruction.name] = value
        return self.emit.finish(Signature(routine.name, parameters, self.result, self.image.finish()))

    def _reachable_blocks(self) -> list[str]:
        blocks = self.routine.blocks
        flow: nx.DiGraph[str] = nx.DiGraph()
        flow.add_nodes_from(blocks)
        flow.add_edges_from((name, x.text) for name in blocks for x in blocks[name][-1].operands if x.text in blocks)
        return list(nx.dfs_postorder_nodes(flow, next(iter(blocks))))[::-1]

    def _declare(self, block: str) -> None:
        phis = self._phis(block)
        self.line = self.emit.line = self.routine.blocks[block][0].line
        types = [scalar_type(phi.type) for phi in phis]
        self.labels[block], parameters = self.emit.block(types) if self.labels else (0, [])
        self.values.update(zip((phi.name for phi in phis), parameters, strict=True))

    def _phis(self, block: str) -> list[Instruction]:
        return [each for each in self.routine.blocks[block] if each.opcode == "phi"]

    def _translate(self, instruction: Instruction) -> Operand | None:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode in ("br", "switch", "ret", "unreachable"):
            self._terminator(instruction)
            return None
        if opcode == "call":
            return self._call(instruction)
        type, values = scalar_type(instruction.type), [self._value(operand) for operand in operands]
        match opcode:
            case "icmp" | "fcmp":
                words = re.findall(r"\w+", instruction.text)
                test = next(word for word in words if f"{opcode}_{word}" in OPCODES or word in ("true", "false"))
                return (
                    const(test == "true", I1) if test in ("true", "false") else self.emit(f"{opcode}_{test}", *values)
                )
            case "freeze":
                return values[0]
            case "getelementptr":
                offset = offset_of(
                    source_shape(self.shapes, instruction), self._view(operands[0]), values[1:], self.memory.factor
                )
                self.views[instruction.name] = offset.view
                return self.memory.address(values[0], offset)
            case "load":
                return self.memory.load(values[0], self._view(operands[0]), type)
            case "store":
                self.memory.store(values[0], values[1], self._view(operands[1]))
                return None
            case "alloca":
                return self._local_array(instruction, values[0])
            case "ptrtoint" | "ptrtoaddr":
                return self._byte_address(values[0], self._view(operands[0]), type)
            case _ if opcode in _OPCODES:
                return self.emit(_OPCODES[opcode], *values, type=type)
        raise InputError(f"the instruction '{opcode}' cannot be mapped")

    def _local_array(self, instruction: Instruction, count: Operand) -> Operand:
        if not isinstance(count, Const):
            raise InputError("a local array whose length is known only at run time cannot be mapped")
        shape = Array(source_shape(self.shapes, instruction), count.value)
        self.views[instruction.name] = View(shape)
        return self.image.add(f"local{instruction.name}", shape.words)

    def _byte_address(self, pointer: Operand, view: View, type: str) -> Operand:
        """Right for what C can do with it, which is to subtract two addresses in one array."""
        element = innermost(view.shape)
        if not element.words or element.size % element.words:
            raise InputError("the difference of pointers to structs of mixed fields cannot be mapped")
        bytes = self.emit("mul", converted(self.emit, pointer, I32), element.size // element.words)
        return self.emit("sext", bytes, type=type) if bits(type) > 32 else converted(self.emit, bytes, type)

    def _call(self, call: Instruction) -> Operand | None:
        name = call.callee.removeprefix("llvm.")
        if name == call.callee:
            what = f"the external function '{name}'" if call.operands[-1].text.startswith("ptr @") else "a pointer"
            raise InputError(f"a call to {what} cannot be mapped")
        if name.startswith(IGNORED):
            return None
        operands = call.operands[:-1]
        values = [self._value(operand) for operand in operands]
        if name.startswith("memset"):
            self.memory.fill(values[0], self._view(operands[0]), values[1], values[2])
            return None
        if name.startswith(("memcpy", "memmove")):
            views = self._view(operands[0]), self._view(operands[1])
            self.memory.copy(values[0], values[1], views, values[2], overlaps=name.startswith("memmove"))
            return None
        if name.startswith(("scmp.", "ucmp.")):
            above, below = (self.emit(f"icmp_{name[0]}{test}", *values) for test in ("gt", "lt"))
            return self.emit("sub", *(converted(self.emit, test, call.type) for test in (above, below)))
        if expand := INTRINSICS.get(name.rpartition(".")[0]):
            return expand(self.emit, *values)
        raise InputError(f"the intrinsic '{call.callee}' cannot be mapped")

    def _terminator(self, instruction: Instruction) -> None:
        operands = instruction.operands
        match instruction.opcode:
            case "br" if len(operands) == 1:
                self.emit.jump(*self._jump(operands[0]))
            case "br":
                self.emit.branch(self._value(operands[0]), self._jump(operands[2]), self._jump(operands[1]))
            case "switch":
                self._switch(instruction)
            case "ret" if operands:
                value = self._value(operands[0])
                extends = "sext" if "signext" in self.routine.head.partition("@")[0] else "zext"
                self.emit.leave([value if value.type == self.result else self.emit(extends, value, type=I32)])
            case _:  # what follows `unreachable` is undefined, so it may as well be a return
                self.emit.leave([const(0, self.result)] if self.result else [])

    def _switch(self, switch: Instruction) -> None:
        tested, default, *rest = switch.operands
        targets = [operand for operand in rest if operand.text in self.routine.blocks]
        cases = re.findall(r"i\d+ (-?\d+|true|false), label", switch.text.partition("[")[2])
        tests: dict[Value, Operand] = {}
        for case, target in zip(cases, targets, strict=True):
            test = self.emit("icmp_eq", self._value(tested), self.constants.read(f"{tested.type} {case}")[0])
            tests[target] = self.emit("or", tests[target], test) if target in tests else test
        for target, test in tests.items():
            following, _ = self.emit.block([])
            self.emit.branch(test, self._jump(target), (following, []))
            self.emit.enter(following)
        self.emit.jump(*self._jump(default))

    def _jump(self, target: Value) -> Jump:
        passed = [phi.operands[phi.incoming.index(self.block)] for phi in self._phis(target.text)]
        return self.labels[target.text], [self._value(value) for value in passed]

    def _value(self, value: Value) -> Operand:
        return self.values.get(value.text) or self.constants.read(value.text)[0]

    def _view(self, pointer: Value) -> View:
        """What a pointer points into. A phi or a select points where its first known input does."""
        waiting, roots = [pointer], []
        for each in waiting:
            made = self.made_by.get(each.text)
            view = self.views.get(each.text) if each.text.startswith("%") else self.constants.read(each.text)[1]
            if view:
                return view
            if made and made.opcode in ("phi", "select", "freeze"):
                waiting += [x for x in made.operands if x.type == "ptr" and x not in waiting]
            elif each.text in self.values:
                roots.append(each.text)
        self.views[pointer.text] = self.pointees.view(roots[0] if roots else pointer.text)
        return self.views[pointer.text]
