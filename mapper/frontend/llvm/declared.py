"""The types that the C declared, from the module's debug info."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mapper.frontend.llvm.debug import Debug, Node
from mapper.frontend.llvm.listing import NAME
from mapper.frontend.llvm.shapes import Array, Scalar, Shape, Shapes, Struct, Tokens, open_ended
from mapper.frontend.llvm.structs import GIVEN, RETURNED
from mapper.ir.types import POINTER
from mapper.support import limits

_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type", "member")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_RECORDS = ("structure_type", "class_type", "union_type")


class Declarations:
    """Every answer is None where nothing is declared, as for `void` and without debug info."""

    def __init__(self, debug: Debug, shapes: Shapes) -> None:
        self.debug, self.shapes = debug, shapes
        self._known: dict[str, Shape | None] = {}

    def parameters(self, head: str, are_pointers: list[bool]) -> list[Shape | None]:
        """What each parameter of the function with this `define` line points to."""
        types = self.debug.members(self.debug.node(self.debug.attached(head).get("type", "")).get("types", ""))
        given = {n for n, each in enumerate(re.findall(rf"({GIVEN} )?%{NAME}[,)]", head)) if each}
        pointer = self.shapes.scalar(POINTER)
        passed: list[Scalar | None] = [replace(pointer, pointee=tag) for tag in types[:1] if RETURNED in head]
        for tag in types[1:]:
            passed += [replace(pointer, pointee=tag)] if len(passed) in given else _passed(self._shape(tag))
        if [each is not None and each.type == POINTER for each in passed] != are_pointers:
            return [None] * len(are_pointers)
        return [self.pointee(each) for each in passed]

    def variable(self, definition: str) -> Shape | None:
        """The type of the global with this definition."""
        return self._shape(self.debug.node(self.debug.attached(definition).get("var", "")).get("type", ""))

    def pointee(self, pointer: Scalar | None) -> Shape | None:
        shape = self._shape(pointer.pointee) if pointer else None
        while isinstance(shape, Array):
            shape = shape.element
        return shape if shape and shape.words else None

    def _shape(self, tag: str, name: str = "", depth: int = 0) -> Shape | None:
        limits.enforce("the nesting depth of types", depth, 4 * limits.NESTING)
        if tag not in self._known:
            self._known[tag] = self._read(self.debug.node(tag), name, depth + 1)
        return self._known[tag]

    def _read(self, node: Node, name: str, depth: int) -> Shape | None:
        kind, base = _kind(node), node.get("baseType", "")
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
        members = list(self._members(node, 0, depth))
        if any(re.search("BitField|Virtual", self.debug.node(tag).get("flags", "")) for _, tag in members):
            return self._as_compiled(name, size)
        found = [(offset, self._shape(tag, "anon", depth)) for offset, tag in members]
        fields = [(offset, shape) for offset, shape in found if shape]
        if len(fields) < len(found) or not fields:
            return None
        align = max(shape.align for _, shape in fields)
        if node["tag"] == "DW_TAG_union_type":  # its most aligned member, and then bytes
            widest = max((shape for _, shape in fields), key=lambda shape: (shape.align, shape.size))
            rest = Array(self.shapes.scalar("i8"), size - widest.size)
            return Struct(((0, widest), (widest.size, rest))[: 1 + bool(rest.count)], size, align)
        return open_ended(Struct(tuple(fields), size, align))

    def _members(self, record: Node, start: int, depth: int) -> Iterator[tuple[int, str]]:
        """What holds data, by byte offset. Those of a base class are among them, since its padding may be reused."""
        limits.enforce("the nesting depth of types", depth, 4 * limits.NESTING)
        for tag in self.debug.members(record.get("elements", "")):
            type = member = self.debug.node(tag)
            offset, flags = start + int(member.get("offset", 0)) // 8, member.get("flags", "")
            for _ in range(limits.NESTING):
                if _kind(type) not in (*_ALIASES, "inheritance"):
                    break
                type = self.debug.node(type.get("baseType", ""))
            if _kind(member) == "inheritance" and "Virtual" not in flags:
                yield from self._members(type, offset, depth + 1)
            elif (
                _kind(member) in ("member", "inheritance") and "Static" not in flags and not self._is_empty(type, depth)
            ):
                yield offset, tag

    def _is_empty(self, type: Node, depth: int) -> bool:
        return _kind(type) in _RECORDS and "elements" in type and not any(self._members(type, 0, depth + 1))

    def _as_compiled(self, name: str, size: int) -> Shape | None:
        """Only the compiler's own type tells which scalars hold a struct's bit-fields."""
        names = (f"%{kind}.{name}" for kind in ("struct", "union", "class"))
        shapes = (self.shapes.read(Tokens(each)) for each in names if self.shapes.has(each))
        return next((shape for shape in shapes if shape.size == size), None)


def _kind(node: Node) -> str:
    return node.get("tag", "").removeprefix("DW_TAG_")


def _passed(shape: Shape | None) -> list[Scalar | None]:
    """A small struct is passed as its fields."""
    if isinstance(shape, Struct):
        return [part for _, field in shape.fields for part in _passed(field)]
    return [shape if isinstance(shape, Scalar) else None]
