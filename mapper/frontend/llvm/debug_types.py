"""Read the types of a module's debug info, as C, C++ and Rust write them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mapper.frontend.llvm.debug import Debug, Node, unescaped
from mapper.ir.declared import Array, Complex, Declared, Float, Integer, Member, Pointer, Struct, StructRef
from mapper.ir.types import WORD_BYTES
from mapper.support import limits

_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type", "template_alias")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_RECORDS = ("structure_type", "class_type", "union_type")
_FLOATS = {2: Float(2), 4: Float(4), 8: Float(8)}
_BYTE = Integer(1, 8, signed=False)


class DebugTypes:
    """Reads types on demand. A type is None where nothing is declared, as for `void` or an incomplete struct."""

    def __init__(self, debug: Debug) -> None:
        self.debug = debug
        self._records: list[Node] = []
        self._indices: dict[str, int] = {}
        self._structs: list[Struct] = []
        sizes = (re.match(r"tag: DW_TAG_pointer_type, .*\bsize: (\d+)", text) for text in debug.texts.values())
        self.pointer_size = next((int(found[1]) // 8 for found in sizes if found), WORD_BYTES)

    def structs(self) -> tuple[Struct, ...]:
        """Give every struct that the types read so far lead to."""
        while len(self._structs) < len(self._records):
            self._structs.append(self._struct(self._records[len(self._structs)]))
        return tuple(self._structs)

    def is_passed_by_reference(self, tag: str) -> bool:
        """Tell whether C++ passes a class by its address, as it does one with a destructor."""
        return "TypePassByReference" in self._unaliased(tag)[1].get("flags", "")

    def is_restrict(self, tag: str) -> bool:
        """Tell whether `restrict` is among a type's qualifiers."""
        for _ in range(limits.NESTING):
            node = self.debug.node(tag)
            if _kind(node) == "restrict_type" or _kind(node) not in _ALIASES:
                return _kind(node) == "restrict_type"
            tag = node.get("baseType", "")
        return False

    def read(self, tag: str, depth: int = 0) -> Declared | None:
        limits.enforce("the nesting depth of types", depth, limits.NESTING)
        is_restrict = self.is_restrict(tag)
        tag, node = self._unaliased(tag)
        kind, size = _kind(node), _number(node, "size") // 8
        if kind in _POINTERS:
            return Pointer(
                self.read(node.get("baseType", ""), depth + 1), size or self.pointer_size, is_restrict=is_restrict
            )
        if kind == "array_type":
            return self._array(node, depth)
        if kind == "enumeration_type":
            return self._enum(node, size, depth)
        if kind in _RECORDS:
            return None if "FwdDecl" in node.get("flags", "") else self._reference(tag, node)
        return _basic(node, size) if size else None

    def _unaliased(self, tag: str) -> tuple[str, Node]:
        """Look through typedefs and qualifiers. A struct without a name takes that of its typedef."""
        name = ""
        for _ in range(limits.NESTING):
            node = self.debug.node(tag)
            if _kind(node) not in _ALIASES:
                return tag, {"name": name} | node
            tag, name = node.get("baseType", ""), node.get("name", name)
        return "", {}

    def _elements(self, node: Node) -> list[Node]:
        return [self.debug.node(tag) for tag in self.debug.members(node.get("elements", ""))]

    def _array(self, node: Node, depth: int) -> Declared | None:
        ranges = self._elements(node)
        type = self.read(node.get("baseType", ""), depth + len(ranges) + 1)
        if type is None:
            return None
        for each in reversed(ranges):
            type = Array(type, _number(each, "count") or None)
        return type

    def _enum(self, node: Node, size: int, depth: int) -> Declared | None:
        base = self.read(node.get("baseType", ""), depth + 1)
        if not isinstance(base, Integer):
            base = Integer(size, 8 * size)
        values = tuple((_name(each), int(each["value"])) for each in self._elements(node) if "value" in each)
        return replace(base, enumerators=values) if base.size else None

    def _reference(self, tag: str, node: Node) -> StructRef:
        if tag not in self._indices:
            self._indices[tag] = len(self._records)
            self._records.append(node)
        return StructRef(self._indices[tag])

    def _struct(self, node: Node) -> Struct:
        """Read a struct. A Rust enum with data is a union, and a member that another hides is named with its class."""
        found = list(self._members(node, 0, 0))
        last = {member.name: position for position, (_, member) in enumerate(found)}
        members = [
            replace(member, name=f"{owner}.{member.name}") if member.name and last[member.name] != position else member
            for position, (owner, member) in enumerate(found)
        ]
        has_variants = any(_kind(each) == "variant_part" for each in self._elements(node))
        is_union = has_variants or _kind(node) == "union_type"
        return Struct(_name(node), _number(node, "size") // 8, tuple(members), is_union, has_variants)

    def _members(self, record: Node, start: int, depth: int) -> Iterator[tuple[str, Member]]:
        """Give each member with the name of its class. A virtual base has no fixed place, and is left out."""
        limits.enforce("the nesting depth of types", depth, limits.NESTING)
        for node in self._elements(record):
            kind, flags = _kind(node), node.get("flags", "")
            if kind == "inheritance" and "Virtual" not in flags:
                base = self._unaliased(node.get("baseType", ""))[1]
                yield from self._members(base, start + _number(node, "offset"), depth + 1)
            elif kind == "variant_part":
                tag = self.debug.node(node.get("discriminator", "")) | {"name": "tag", "flags": ""}
                if member := self._member(tag, start):
                    yield _name(record), member
                yield from self._members(node, start, depth + 1)
            elif kind == "member" and "Static" not in flags and (member := self._member(node, start)):
                yield _name(record), member

    def _member(self, node: Node, start: int) -> Member | None:
        """Read a member of a class that begins `start` bits into its struct."""
        type, flags, width = self.read(node.get("baseType", "")), node.get("flags", ""), _number(node, "size")
        offset, first_bit = divmod(start + _number(node, "offset"), 8)
        if "BitField" in flags and isinstance(type, Integer):
            return Member(_name(node), replace(type, bits=min(width, type.bits)), offset, first_bit)
        if type is None and width >= 8:
            type = Array(_BYTE, width // 8)
        tag = re.fullmatch(r"i\d+ (-?\d+)", node.get("extraData", ""))
        discriminant = int(tag[1]) if tag else None
        return Member(_name(node), type, offset, None, "Artificial" in flags, discriminant) if type else None


def _basic(node: Node, size: int) -> Declared:
    """Read a number type. A float that mapper cannot compute with, such as `long double`, is spelt as its bytes."""
    encoding = node.get("encoding", "").removeprefix("DW_ATE_")
    if encoding == "complex_float" and size // 2 in _FLOATS:
        return Complex(_FLOATS[size // 2])
    if encoding == "float" and size in _FLOATS and _name(node) != "__bf16":
        return _FLOATS[size]
    if "float" in encoding or size > 16:
        return Array(_BYTE, size)
    if encoding == "boolean":
        return Integer(size, 1, signed=False)
    exact = re.search(r"_BitInt\((\d+)\)", _name(node))
    width = _number(node, "dataSize") or (int(exact[1]) if exact else 8 * size)
    return Integer(size, width, encoding.startswith("signed") if encoding else None)


def _kind(node: Node) -> str:
    return node.get("tag", "").removeprefix("DW_TAG_")


def _name(node: Node) -> str:
    return unescaped(node.get("name", ""))


def _number(node: Node, key: str) -> int:
    """Give a node's number, or 0 if it is missing, negative or only known at run time."""
    text = node.get(key, "")
    return int(text) if text.isdecimal() else 0
