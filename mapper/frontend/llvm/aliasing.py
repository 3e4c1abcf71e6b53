"""What clang's type-based alias tags tell of a struct whose type its optimiser has dropped from the code."""

import re

from mapper.frontend.llvm.module import Instruction
from mapper.frontend.llvm.shapes import Shape, Shapes, Struct, Tokens
from mapper.ir.types import F32, F64, I8, I32, I64, POINTER
from mapper.support.errors import InputError

_SCALARS = {
    "omnipotent char": I8,
    "_Bool": I8,
    "short": "i16",
    "int": I32,
    "long long": I64,
    "float": F32,
    "double": F64,
}


class AliasTags:
    def __init__(self, module_text: str, shapes: Shapes) -> None:
        self.shapes = shapes
        self.nodes = dict(re.findall(r"(?m)^(!\d+) = !\{(.*)\}", module_text))

    def accessed_struct(self, access: Instruction) -> Shape | None:
        """The struct that a load or a store names a field of."""
        tag = re.match(r"(!\d+), (!\d+), i64", self._node(access, "tbaa"))
        return self._shape(tag[1], access.line, 0) if tag and tag[1] != tag[2] else None

    def copied_struct(self, copy: Instruction, alignment: int) -> Struct | None:
        spans = [
            (int(at), int(size)) for at, size in re.findall(r"i64 (\d+), i64 (\d+)", self._node(copy, "tbaa.struct"))
        ]
        if not spans or any(size not in (1, 2, 4, 8) for _, size in spans):
            return None
        end = sum(spans[-1])
        return Struct(
            tuple((at, self.shapes.scalar(f"i{8 * size}")) for at, size in spans), end + -end % alignment, alignment
        )

    def _node(self, instruction: Instruction, kind: str) -> str:
        found = re.search(rf"!{re.escape(kind)} (!\d+)", instruction.text)
        return str(self.nodes.get(found[1], "")) if found else ""

    def _shape(self, node: str, line: int, depth: int) -> Shape:
        text = self.nodes.get(node, "")
        name = text.partition('"')[2].partition('"')[0]
        if name in _SCALARS or name == "long" or re.match(r"p\d+ |any (p\d+ )?pointer", name):
            pointer = self.shapes.scalar(POINTER)
            return self.shapes.scalar(_SCALARS[name]) if name in _SCALARS else pointer
        if self.shapes.has(f"%struct.{name}"):
            return self.shapes.read(Tokens(f"%struct.{name}"))
        listed = re.findall(r"(!\d+), i64 (\d+)", text) if depth < 8 else []
        fields = tuple((int(at), self._shape(field, line, depth + 1)) for field, at in listed)
        # A tag lists an array as one char, so a char that the next field does not follow at once may be either.
        ends = [at for at, _ in fields[1:]] + [-1]
        if not fields or any(field.size == 1 and end != at + 1 for (at, field), end in zip(fields, ends, strict=True)):
            raise InputError(f"no struct type tells the layout of '{name}' in words; give the C instead", line=line)
        size, align = fields[-1][0] + fields[-1][1].size, max(field.align for _, field in fields)
        return Struct(fields, size + -size % align, align)
