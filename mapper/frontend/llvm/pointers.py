"""Pointer arithmetic in words, and what an untyped pointer points to."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from mapper.frontend.llvm.aliasing import AliasTags
from mapper.frontend.llvm.module import Instruction, Routine
from mapper.frontend.llvm.shapes import (
    Array,
    Scalar,
    Shape,
    Shapes,
    Struct,
    Tokens,
    View,
    innermost,
    scalar_sizes,
    scalar_type,
)
from mapper.ir.ops import Const, Operand
from mapper.support.errors import InputError

Term = tuple[Operand, int, int]


@dataclass(frozen=True)
class Offset:
    """`words`, plus each index times its first number and divided by its second, which goes evenly."""

    words: int
    terms: list[Term]
    view: View


def source_shape(shapes: Shapes, instruction: Instruction) -> Shape:
    """The type that a getelementptr steps over, or that an alloca holds."""
    return shapes.read(Tokens(re.sub(r"^\w+( (inbounds|nuw|nusw|inalloca))*", "", instruction.text)))


def offset_of(
    source: Shape, view: View, indices: Sequence[Operand], factor: Callable[[Operand], int] = lambda _: 1
) -> Offset:
    """What a getelementptr adds. A type that does not describe the memory only counts bytes.

    `factor` gives a number that an index is known to be a multiple of.
    """
    element = innermost(source)
    own = View(source).first if source.size else None
    is_opaque = isinstance(element, Scalar) and (isinstance(innermost(view.shape), Struct) or element.size == 1)
    differs = (
        isinstance(element, Struct) and isinstance(innermost(view.shape), Struct) and not view.begins_with(element)
    )
    if is_opaque or differs or (own and view.first and own.size != view.first.size):
        return _in_bytes(source, view, indices, factor)
    terms: list[Term] = []
    words, view = 0, View(source)
    for index, step, skipped in _steps(source, indices):
        if isinstance(index, Const):
            bytes = skipped + index.signed * step.size
            words, view = words + view.words_to(bytes), view.moved(bytes)
        else:
            terms.append((index, step.words, 1))
            view = View(step)
    return Offset(words, terms, view)


def _in_bytes(source: Shape, view: View, indices: Sequence[Operand], factor: Callable[[Operand], int]) -> Offset:
    steps = list(_steps(source, indices))
    bytes = sum(skipped + index.signed * step.size for index, step, skipped in steps if isinstance(index, Const))
    terms: list[Term] = []
    words, view = view.words_to(bytes), view.moved(bytes)
    element = innermost(view.shape)
    for position, (index, step, _) in enumerate(steps):
        if isinstance(index, Const):
            continue
        in_field = view.first and view.is_in_array and scalar_sizes(step) == {view.first.size}
        if element.size and step.size * factor(index) % element.size == 0 and not (in_field and position):
            terms.append((index, step.size * element.words, element.size))
        elif view.first and (in_field or len(scalar_sizes(element)) == 1):
            terms.append((index, step.size, view.first.size))
        else:
            raise InputError("a byte offset into a struct of mixed fields has no word address; give the C instead")
    return Offset(words, terms, view)


def _steps(source: Shape, indices: Sequence[Operand]) -> Iterator[tuple[Operand, Shape, int]]:
    """Each index, the shape that it counts, and the bytes before the first of them."""
    shape: Shape = Array(source, 0)
    for index in indices:
        if isinstance(shape, Struct):
            assert isinstance(index, Const)
            start, shape = shape.fields[index.value]
            yield Const(0, index.type), shape, start
        else:
            assert isinstance(shape, Array)
            shape = shape.element
            yield index, shape, 0


class Pointees:
    """Finds what an argument or a loaded pointer points to, from how it is used."""

    def __init__(self, routine: Routine, shapes: Shapes) -> None:
        self.shapes = shapes
        self.opcodes = {each.name: each.opcode for each in routine.instructions}
        self.locals = {each.name: each for each in routine.instructions if each.opcode == "alloca"}
        self.users: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in routine.instructions:
            for operand in instruction.operands:
                self.users[operand.text].append(instruction)
        self.tags = AliasTags(routine.module_text, shapes)

    def struct(self, pointer: str) -> Struct | None:
        """The largest struct that the pointer is indexed as, or that a local which it is copied to holds."""
        typed: list[Instruction | None] = []
        for use in self._uses(pointer, False):
            partners = use.operands[:2] if use.callee.startswith(("llvm.memcpy", "llvm.memmove")) else ()
            typed += [use] if use.opcode == "getelementptr" else [self.locals.get(each.text) for each in partners]
        shapes = (innermost(source_shape(self.shapes, each)) for each in typed if each)
        return max((shape for shape in shapes if isinstance(shape, Struct)), key=lambda s: s.size, default=None)

    def view(self, pointer: str) -> View:
        if struct := self.struct(pointer):
            return View(struct)
        uses = list(self._uses(pointer, True))
        named = [self.tags.accessed_struct(use) for use in uses if use.opcode in ("load", "store")]
        if mixed := [shape for shape in named if shape and len(scalar_sizes(shape)) > 1]:
            return View(max(mixed, key=lambda struct: struct.size))
        scalars = {scalar.size: scalar for each in uses if (scalar := self._accessed(each))}
        if len(scalars) > 1:
            sizes = " and ".join(map(str, sorted(scalars)))
            cause = f"one array is accessed {sizes} bytes at a time, and no struct type tells its layout in words"
            raise InputError(cause, line=next(each.line for each in uses if self._accessed(each)))
        return View(next(iter(scalars.values()), None) or self._copied(uses))

    def _uses(self, pointer: str, through_offsets: bool) -> Iterator[Instruction]:
        """The users of a pointer, and of the pointers made from it."""
        derived = [pointer]
        for name in derived:
            for user in self.users[name]:
                if user.opcode != "store" or user.operands[1].text == name:
                    yield user
                passes = user.opcode in ("phi", "select", "freeze") or (
                    through_offsets and user.opcode == "getelementptr"
                )
                if passes and user.name not in derived:
                    derived.append(user.name)

    def _accessed(self, use: Instruction) -> Scalar | None:
        """The scalar that a use reads or writes. A copy or a fill that is wider than its alignment may span several."""
        if use.opcode not in ("load", "store"):
            return None
        value = use.operands[0]
        scalar = self.shapes.scalar(scalar_type(use.type if use.opcode == "load" else value.type))
        if use.opcode == "load":
            only_moves = all(user.opcode == "store" for user in self.users[use.name])
        else:
            only_moves = self.opcodes.get(value.text, "load") == "load"
        return None if only_moves and _alignment(use) < scalar.align else scalar

    def _copied(self, uses: list[Instruction]) -> Shape:
        """For memory that is only copied or filled: the fields that clang lists, or else what its alignment says."""
        for use in uses:
            if use.opcode == "getelementptr" and (shape := innermost(source_shape(self.shapes, use))).size > 1:
                return shape
        moves = [use for use in uses if use.opcode in ("load", "store") or use.callee.startswith("llvm.mem")]
        for use in moves:
            if struct := self.tags.copied_struct(use, _alignment(use)):
                return struct
        return self.shapes.scalar(f"i{8 * min(map(_alignment, moves), default=1)}")


def _alignment(instruction: Instruction) -> int:
    return min([8, *map(int, re.findall(r"align (\d+)", instruction.text))]) if "align" in instruction.text else 1
