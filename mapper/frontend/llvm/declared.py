"""The types that the C declared, from the module's debug info."""

import re
from dataclasses import replace

from mapper.frontend.llvm.shapes import Array, Scalar, Shape, Shapes, Struct, Tokens, open_ended
from mapper.ir.types import POINTER
from mapper.support import limits

Node = dict[str, str]

_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type", "member")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_RECORDS = ("structure_type", "class_type", "union_type")


class Declarations:
    """Every answer is None where nothing is declared, as for `void` and without debug info."""

    def __init__(self, module_text: str, shapes: Shapes) -> None:
        self.shapes = shapes
        self._texts = dict(re.findall(r"(?m)^(!\d+) = (?:distinct )?!(?!DILocation)\w*[({](.*)[)}]$", module_text))
        self._known: dict[str, Shape | None] = {}

    def parameters(self, head: str, are_pointers: list[bool]) -> list[Shape | None]:
        """What each parameter of the function with this `define` line points to."""
        listed = self._list(self._node(self._attached(head).get("type", "")).get("types", ""))[1:]
        passed = [part for each in listed for part in _passed(self._shape(each))]
        if [each is not None and each.type == POINTER for each in passed] != are_pointers:
            return [None] * len(are_pointers)
        return [self.pointee(each) for each in passed]

    def variable(self, definition: str) -> Shape | None:
        """The type of the global with this definition."""
        return self._shape(self._node(self._attached(definition).get("var", "")).get("type", ""))

    def pointee(self, pointer: Scalar | None) -> Shape | None:
        shape = self._shape(pointer.pointee) if pointer else None
        while isinstance(shape, Array):
            shape = shape.element
        return shape if shape and shape.words else None

    def _shape(self, tag: str, name: str = "", depth: int = 0) -> Shape | None:
        limits.enforce("the nesting depth of types", depth, 4 * limits.NESTING)
        if tag not in self._known:
            self._known[tag] = self._read(self._node(tag), name, depth + 1)
        return self._known[tag]

    def _read(self, node: Node, name: str, depth: int) -> Shape | None:
        kind, base = node.get("tag", "").removeprefix("DW_TAG_"), node.get("baseType", "")
        size = int(node.get("size", 0)) // 8
        if kind in _ALIASES:
            return self._shape(base, node.get("name", "") if kind == "typedef" else name, depth)
        if kind in _POINTERS:
            return replace(self.shapes.scalar(POINTER), pointee=base)
        if kind == "array_type":
            element = self._shape(base, name, depth)
            return Array(element, size // max(element.size, 1)) if element else None
        if kind in _RECORDS:
            return self._record(node, node.get("name", name), size, depth) if size else None
        if "complex" in node.get("encoding", ""):
            half = self.shapes.scalar(f"f{4 * size}")
            return Struct(((0, half), (half.size, half)), size, half.align)
        is_float = node.get("encoding") == "DW_ATE_float" and size in (4, 8)
        return self.shapes.scalar(f"{'f' if is_float else 'i'}{8 * size}") if size in (1, 2, 4, 8, 16) else None

    def _record(self, node: Node, name: str, size: int, depth: int) -> Shape | None:
        members = {tag: self._node(tag) for tag in self._list(node.get("elements", ""))}
        if any("DIFlagBitField" in m.get("flags", "") or m.get("tag") != "DW_TAG_member" for m in members.values()):
            return self._as_compiled(name, size)
        found = [(int(m.get("offset", 0)) // 8, self._shape(tag, "anon", depth)) for tag, m in members.items()]
        fields = [(offset, shape) for offset, shape in found if shape]
        if len(fields) < len(found) or not fields:
            return None
        align = max(shape.align for _, shape in fields)
        if node["tag"] == "DW_TAG_union_type":  # its most aligned member, and then bytes
            widest = max((shape for _, shape in fields), key=lambda shape: (shape.align, shape.size))
            rest = Array(self.shapes.scalar("i8"), size - widest.size)
            return Struct(((0, widest), (widest.size, rest))[: 1 + bool(rest.count)], size, align)
        return open_ended(Struct(tuple(fields), size, align))

    def _as_compiled(self, name: str, size: int) -> Shape | None:
        """Only the compiler's own type tells which scalars hold a struct's bit-fields."""
        names = (f"%{kind}.{name}" for kind in ("struct", "union", "class"))
        shapes = (self.shapes.read(Tokens(each)) for each in names if self.shapes.has(each))
        return next((shape for shape in shapes if shape.size == size), None)

    def _attached(self, line: str) -> Node:
        found = re.findall(r"!dbg (!\d+)", line)
        return self._node(found[-1] if found else "")

    def _node(self, tag: str) -> Node:
        pairs = re.findall(r'(\w+): (?:"([^"]*)"|([^,]*))', self._texts.get(tag, ""))
        return {key: quoted or plain for key, quoted, plain in pairs}

    def _list(self, tag: str) -> list[str]:
        return re.findall(r"!\d+|null", self._texts.get(tag, ""))


def _passed(shape: Shape | None) -> list[Scalar | None]:
    """A small struct is passed as its fields."""
    if isinstance(shape, Struct):
        return [part for _, field in shape.fields for part in _passed(field)]
    return [shape if isinstance(shape, Scalar) else None]
