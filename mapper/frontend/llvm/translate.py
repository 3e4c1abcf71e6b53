"""Translate LLVM's instructions to a control-flow graph. A struct or an array in registers becomes its scalars."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mapper.frontend.image import ImageBuilder
from mapper.frontend.kernel import Kernel
from mapper.frontend.llvm.arrays.blocks import with_restrictions
from mapper.frontend.llvm.arrays.declarations import Declarations
from mapper.frontend.llvm.arrays.marking import with_arrays_marked
from mapper.frontend.llvm.arrays.restrict import ASSIGNMENT
from mapper.frontend.llvm.arrays.subscripts import Subscripts
from mapper.frontend.llvm.calls import Calls
from mapper.frontend.llvm.constants import Constants
from mapper.frontend.llvm.debug_types import DebugTypes
from mapper.frontend.llvm.directives import Directive
from mapper.frontend.llvm.interface import interface_of
from mapper.frontend.llvm.long_pointers import merged_bits
from mapper.frontend.llvm.loops import SourceLoops
from mapper.frontend.llvm.memory import Memory, is_bulk, is_comparison
from mapper.frontend.llvm.promises import Promises
from mapper.frontend.llvm.routine import Instruction, Routine, Value
from mapper.frontend.llvm.selection import Selection
from mapper.frontend.llvm.types import DataLayout, is_aggregate, member, scalar_type, scalars
from mapper.ir.cfg_builder import CfgBuilder, Jump
from mapper.ir.marks import in_array
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Arg, Const, Operand, Signature, const
from mapper.ir.original import Global, Original
from mapper.ir.quotes import Spot
from mapper.ir.types import BYTE_POINTER, I1, I32, I64, WORD_BYTES, Type, bits
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError

_SAME = ("add", "sub", "mul", "udiv", "urem", "and", "or", "xor", "shl", "lshr", "ashr", "sext", "zext")
_OPCODES = {
    **{name: name for name in (*_SAME, "fadd", "fsub", "fmul", "fdiv", "fneg")},
    **{name: f"cast_{name}" for name in ("trunc", "fptosi", "fptoui", "sitofp", "uitofp", "bitcast")},
    "sdiv": "div",
    "srem": "rem",
    "fpext": "cast_extf",
    "fptrunc": "cast_truncf",
}
Scalars = tuple[Operand, ...]


def translate(
    selection: Selection,
    memory_base: int,
    directives: Sequence[Directive] = (),
    lengths: Mapping[str, int] | None = None,
) -> Kernel:
    """`lengths` are those that C declares its parameters with, by their names."""
    translator = _Translator(selection.routine, ImageBuilder(memory_base))
    try:
        return translator.kernel(selection, directives, lengths or {})
    except InputError as error:
        line = error.line or translator.line
        # What was inlined from another of the user's source files is shown there. A header's code is shown at its call.
        spot = next((each for each in translator.also if not each.file or each.file in selection.files), None)
        raise InputError(error.cause, *(spot if spot and line == translator.line else Spot("", line))) from None


def _without_debug_info(text: str) -> str:
    """Give what clang made, without the metadata that is most of it."""
    metadata = r'(?m)("[^"\n]*")|^(?:!|; | +#dbg_|.*@llvm.experimental.noalias).*\n|,? ![a-zA-Z][\w.]* !\d+'
    return re.sub(metadata, lambda found: found[1] or "", text)


def _failing_blocks(routine: Routine) -> set[str]:
    """Find the blocks that can only end in a panic, a failed `assert` or another call that never returns."""
    failing: set[str] = set()
    for name in routine.flow.postorder(routine.flow):  # a block follows its successors, except around a loop
        targets = set(routine.flow.successors(name))
        if routine.blocks[name][-1].opcode == "unreachable" or (targets and targets <= failing):
            failing.add(name)
    return failing


class _Translator:
    def __init__(self, routine: Routine, image: ImageBuilder) -> None:
        self.routine, self.image, self.line = routine, image, routine.line
        self.also: tuple[Spot, ...] = ()  # if the latest instruction was inlined, the places that it came through
        self.failing = _failing_blocks(routine)
        self.values: dict[str, Scalars] = {}
        self.labels: dict[str, int] = {}

    def kernel(self, selection: Selection, directives: Sequence[Directive], lengths: Mapping[str, int]) -> Kernel:
        routine = self.routine
        if "...)" in routine.head:
            raise InputError("a kernel cannot take a variable number of arguments")
        parameters = tuple(scalar_type(parameter.type) for parameter in routine.parameters)
        self.values = {parameter.text: (Arg(n, parameters[n]),) for n, parameter in enumerate(routine.parameters)}
        result = scalar_type(routine.result)
        self.result = I32 if result and bits(result) < 32 else result
        self.emit, self.layout = CfgBuilder(self.result), DataLayout(routine.listing.text)
        self.constants = Constants(routine.listing, self.layout, self.image)
        types = DebugTypes(routine.listing.debug)
        interface = interface_of(types, routine.head, parameters, self.result)
        declarations = Declarations(routine.listing, types, interface)
        subscripts = Subscripts(self.emit, [each.text for each in routine.parameters], interface, lengths)
        self.memory = Memory(self.emit, self.layout, self.image, self._value, declarations, subscripts)
        self.calls = Calls(self.emit, self._value)
        self.merged_bits = merged_bits(routine) if self.layout.has_long_pointers else set()
        self._translate_blocks()
        self.line, self.also = routine.line, ()
        variables = self.constants.finish()
        signature = Signature(routine.name, parameters, self.result, self.image.finish())
        function = self.emit.finish(replace(signature, constant_tables=self.constants.tables))
        loops, promises = SourceLoops(routine), Promises(routine, self.labels, self._local_arrays(), not selection.loop)
        promises.read(directives)
        function = with_restrictions(function, routine, loops.lines, self.memory.tagged)
        head = None if selection.loop else routine.head
        function = with_arrays_marked(function, declarations, variables, self.constants.pointers, head)
        return Kernel(
            loops.marked(function, self.labels).with_promises(promises.by_header),
            (*selection.notes, *self._notes(selection, variables), *loops.notes(), *promises.notes),
            factors=loops.factors,
            original=Original(_without_debug_info(selection.text), variables),
            interface=interface,
        )

    def _local_arrays(self) -> dict[str, str]:
        """Give the symbol of the array that each `alloca` has become."""
        names = (each.name for each in self.routine.instructions if each.opcode == "alloca")
        return {name: x.symbol for name in names for x in self.values.get(name, ()) if isinstance(x, Const)}

    def _notes(self, selection: Selection, variables: Sequence[Global]) -> Iterator[str]:
        if selection.loop and variables:
            listed = ", ".join(f"{each.name} at word {each.address // WORD_BYTES}" for each in variables)
            yield f"Its globals lie in the kernel's own memory, with their initial values: {listed}."
        if volatile := [x.line for x in self.routine.instructions if re.match(r"(load|store) volatile", x.text)]:
            yield f"Volatile accesses, as on line {volatile[0]}, are mapped like others: they may be merged or moved."

    def _translate_blocks(self) -> None:
        routine, entry = self.routine, next(iter(self.routine.blocks))
        if entry in self.failing:
            raise InputError(f"'{routine.name}' never returns")
        order = [name for name in routine.flow.postorder([entry]) if name not in self.failing][::-1]
        for name in order:
            self._declare(name)
        for name in order:
            self.block = name
            self.emit.enter(self.labels[name])
            for instruction in routine.blocks[name]:
                checkpoint()
                self._follow(instruction)
                if instruction.opcode in ("br", "switch", "ret"):
                    self._terminator(instruction)
                elif instruction.opcode != "phi" and (value := self._translate(instruction)) is not None:
                    self.values[instruction.name] = (value,) if isinstance(value, Operand) else value

    def _follow(self, instruction: Instruction) -> None:
        self.line, self.also = instruction.line, instruction.also
        self.emit.follow(instruction.line, instruction.also)

    def _declare(self, block: str) -> None:
        """Make a block, with a parameter for each scalar of its phis."""
        self._follow(self.routine.blocks[block][0])
        types = {phi.name: self._types(phi) for phi in self._phis(block)}
        all_types = [type for each in types.values() for type in each]
        self.labels[block], parameters = self.emit.block(all_types) if self.labels else (0, [])  # the entry is 0
        unnamed = iter(parameters)
        self.values |= {name: tuple(next(unnamed) for _ in each) for name, each in types.items()}

    def _phis(self, block: str) -> list[Instruction]:
        return [each for each in self.routine.blocks[block] if each.opcode == "phi"]

    def _types(self, instruction: Instruction) -> list[Type]:
        if is_aggregate(instruction.type):
            return [scalar.held for _, scalar in scalars(self.layout.shape(instruction.type))]
        return [I64 if instruction.name in self.merged_bits else scalar_type(instruction.type)]

    def _translate(self, instruction: Instruction) -> Operand | Scalars | None:
        operands = instruction.operands
        match instruction.opcode:
            case "call" if instruction.callee in self.routine.listing.functions and self._is_misdeclared(instruction):
                raise InputError(f"this call does not have the types with which '{instruction.callee}' is defined")
            case "call" if instruction.callee.startswith(ASSIGNMENT):
                name = instruction.callee.replace(ASSIGNMENT, "restrict ")
                return in_array(self.emit, self._value(operands[0]), name)
            case "call" if is_comparison(instruction):
                return self.memory.compare(instruction)
            case "call":
                return self.memory.bulk(instruction) if is_bulk(instruction) else self.calls.translate(instruction)
            case "alloca":
                return self.memory.local_array(instruction)
            case "getelementptr":
                return self.memory.element(instruction)
            case "load":
                return self.memory.load(instruction)
            case "store":
                self.memory.store(instruction, self._scalars(operands[0]))
                return None
            case "freeze":
                return self._scalars(operands[0])
            case "select":
                choices = zip(*(self._merged(each, instruction) for each in operands[1:]), strict=True)
                return tuple(self.emit("sel", self._value(operands[0]), *pair) for pair in choices)
            case "extractvalue":
                return self._scalars(operands[0])[self._field(instruction)]
            case "extractelement" if operands[0].text in self.values:  # x86-64's complex product is a vector
                index = self._value(operands[1])
                if isinstance(index, Const) and index.value < 2:
                    return self.values[operands[0].text][index.value]
            case "insertvalue":
                whole = list(self._scalars(operands[0]))
                whole[self._field(instruction)] = self._scalars(operands[1])
                return tuple(whole)
        return self._arithmetic(instruction)

    def _is_misdeclared(self, call: Instruction) -> bool:
        """Say whether a call of a defined function was not inlined since its types are others."""
        callee = self.routine.listing.functions[call.callee]
        types = [parameter.partition(" ")[0] for parameter in callee.parameters]
        returns_alike = f" {call.type} @" in callee.head
        return "..." not in types and (types != [operand.type for operand in call.operands[:-1]] or not returns_alike)

    def _field(self, instruction: Instruction) -> slice:
        """Find the scalars that the indices of an extractvalue or an insertvalue name."""
        whole = part = self.layout.shape(instruction.operands[0].type)
        start = 0
        for index in re.findall(r", (\d+)(?=,|$)", instruction.text):
            offset, part = member(part, int(index))
            start += offset
        first = sum(offset < start for offset, _ in scalars(whole))
        return slice(first, first + len(list(scalars(part))))

    def _arithmetic(self, instruction: Instruction) -> Operand:
        opcode = instruction.opcode
        if opcode not in (*_OPCODES, "icmp", "fcmp", "ptrtoint", "ptrtoaddr", "inttoptr"):
            self._types(instruction)  # a vector is refused as such, with advice
            raise InputError(f"the instruction '{opcode}' cannot be mapped")
        type, values = scalar_type(instruction.type), self._operands(instruction)
        match opcode:
            case "icmp" | "fcmp":
                words = re.findall(r"\w+", instruction.text)
                test = next(word for word in words if f"{opcode}_{word}" in OPCODES or word in ("true", "false"))
                if test in ("true", "false"):
                    return const(test == "true", I1)
                return self.emit(f"{opcode}_{test}", *values)
            case "ptrtoint" | "ptrtoaddr":
                return self.emit.convert(values[0], type)
            case "inttoptr":
                return self.emit.convert(values[0], self.layout.pointer.held)
            case "sub" if distance := self.memory.difference(values[0], values[1], type):
                return distance
        result = self.emit(_OPCODES[opcode], *values, type=type)
        if "nsw" in instruction.text.split()[:3]:
            self.memory.never_overflowing.add(result)
        return result

    def _operands(self, instruction: Instruction) -> list[Operand]:
        """Give the operands of arithmetic. Long pointers stay bits, unless one of the operands is an address."""
        if scalar_type(instruction.operands[0].type) != BYTE_POINTER:
            return [self._value(operand) for operand in instruction.operands]
        values = [self._scalars(operand)[0] for operand in instruction.operands]
        if any(value.type == BYTE_POINTER and not isinstance(value, Const) for value in values):
            return [self.memory.address(value) for value in values]
        return [self.emit.convert(value, self.layout.pointer.held) for value in values]

    def _terminator(self, instruction: Instruction) -> None:
        operands = instruction.operands
        match instruction.opcode:
            case "br" if len(operands) == 1:
                self.emit.jump(*self._jump(operands[0]))
            case "br":
                self._branch(self._value(operands[0]), operands[2], operands[1])  # LLVM keeps the false target first
            case "switch":
                self._switch(instruction)
            case "ret" if operands:
                value = self._value(operands[0])
                extends = "sext" if "signext" in self.routine.head.partition("@")[0] else "zext"
                self.emit.leave([value if value.type == self.result else self.emit(extends, value, type=I32)])
            case "ret":
                self.emit.leave([])

    def _branch(self, condition: Operand, taken: Value, otherwise: Value) -> None:
        """Emit a branch. One to a block that fails becomes an assertion that the other way is taken."""
        if taken.text in self.failing:
            condition, taken, otherwise = self.emit("not", condition), otherwise, taken
        if otherwise.text in self.failing:
            self.emit("assert", condition)
            self.emit.jump(*self._jump(taken))
        else:
            self.emit.branch(condition, self._jump(taken), self._jump(otherwise))

    def _switch(self, switch: Instruction) -> None:
        """Emit a chain of tests, one for each target. Cases that fail become assertions."""
        tested, default, *rest = switch.operands
        targets = [operand for operand in rest if operand.text in self.routine.blocks]
        cases = re.findall(r"i\d+ (-?\d+|true|false), label", switch.text.partition("[")[2])
        tests: dict[Value, Operand] = {}
        for case, target in zip(cases, targets, strict=True):
            test = self.emit("icmp_eq", self._value(tested), *self.constants.read(f"{tested.type} {case}"))
            tests[target] = self.emit("or", tests[target], test) if target in tests else test
        for target in [each for each in tests if each.text in self.failing]:
            self.emit("assert", self.emit("not", tests.pop(target)))
        # If the default fails, the last target takes its place, and the test of that target is asserted.
        default, last_test = tests.popitem() if default.text in self.failing else (default, None)
        for target, test in tests.items():
            following, _ = self.emit.block([])
            self.emit.branch(test, self._jump(target), (following, []))
            self.emit.enter(following)
        if last_test:
            self.emit("assert", last_test)
        self.emit.jump(*self._jump(default))

    def _jump(self, target: Value) -> Jump:
        passed = [self._merged(phi.operands[phi.incoming.index(self.block)], phi) for phi in self._phis(target.text)]
        return self.labels[target.text], [scalar for each in passed for scalar in each]

    def _merged(self, value: Value, merge: Instruction) -> list[Operand]:
        """Give the scalars of an operand of a phi or a select, each in the type that holds the result."""
        pairs = zip(self._scalars(value), self._types(merge), strict=True)
        return [self.memory.address(x) if type == BYTE_POINTER else self.emit.convert(x, type) for x, type in pairs]

    def _scalars(self, value: Value) -> Scalars:
        return self.values[value.text] if value.text in self.values else self.constants.read(value.text)

    def _value(self, value: Value) -> Operand:
        if scalar_type(value.type) == BYTE_POINTER:  # this also refuses a struct or a vector
            return self.memory.address(self._scalars(value)[0])
        return self._scalars(value)[0]
