"""LLVM's types, and where the module's data layout puts their bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mapper.ir.types import BYTE_POINTER, F32, F64, I64, VOID, Type, bits
from mapper.support import limits
from mapper.support.errors import InputError

_TOKEN = re.compile(r'c?"[^"]*"|[%@]"[^"]*"|[%@]?[-+\w.$]+|\S')
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}
# The alignments, in bits, that LLVM takes where a data layout is silent.
_DEFAULT_ALIGNMENTS = {"i1": 8, "i8": 8, "i16": 16, "i32": 32, "i64": 32}
_ON_VECTORS = (
    "compile with -fno-vectorize -fno-slp-vectorize. If a vector remains, the source has one, or the machine passes "
    "floats of a struct or a complex number in one: pass those by pointer, or give the C"
)


class Tokens:
    def __init__(self, text: str) -> None:
        self._rest = _TOKEN.findall(text)[::-1]

    def peek(self) -> str:
        return str(self._rest[-1]) if self._rest else ""

    def take(self) -> str:
        return str(self._rest.pop()) if self._rest else ""

    def skip(self, token: str) -> bool:
        """Take the next token if it is this one, and say whether it was."""
        return self.peek() == token and bool(self.take())


def scalar_type(spelt: str) -> Type:
    """Give mapper's type for one of LLVM's, or refuse it."""
    if re.fullmatch(r"i\d+", spelt) and bits(spelt) <= 128:
        return spelt
    if spelt.startswith("<") and not spelt.startswith("<{"):
        raise InputError(f"a vector ({spelt}) cannot be mapped; {_ON_VECTORS}")
    known = {"float": F32, "double": F64, "ptr": BYTE_POINTER, "void": VOID}
    if spelt not in known:
        raise InputError(f"a value of type {spelt} cannot be mapped")
    return known[spelt]


def is_aggregate(spelt: str) -> bool:
    return spelt.startswith(("{", "<{", "[", "%"))


@dataclass(frozen=True)
class Scalar:
    """Anything but a struct or an array. It may lie in memory even if no op can take it."""

    spelt: str
    stored: int  # the bytes that a store writes; `size` includes the padding after them
    size: int
    align: int

    @property
    def type(self) -> Type:
        return scalar_type(self.spelt)

    @property
    def held(self) -> Type:
        """The type that holds all its bits. For a long pointer that is not the type of an address."""
        return I64 if self.spelt == "ptr" and self.stored == 8 else self.type


@dataclass(frozen=True)
class ArrayShape:
    element: "Shape"
    count: int
    size: int
    align: int


@dataclass(frozen=True)
class StructShape:
    fields: tuple[tuple[int, "Shape"], ...]  # each with its offset
    size: int
    align: int


Shape = Scalar | ArrayShape | StructShape


def member(shape: Shape, index: int) -> tuple[int, Shape]:
    """Give the offset and the shape of a struct's field or of an array's element."""
    if isinstance(shape, Scalar):
        raise InputError(f"an index into a value of type {shape.spelt} cannot be mapped")
    if isinstance(shape, StructShape):
        return shape.fields[index]
    return index * shape.element.size, shape.element


def scalars(shape: Shape, start: int = 0) -> Iterator[tuple[int, Scalar]]:
    """Give each scalar of a value that is held in registers, with its offset."""
    if isinstance(shape, Scalar):
        yield start, shape
    elif shape.size:
        limits.enforce("the size of a struct or an array that is used as one value", shape.size, limits.OPS)
        for index in range(shape.count if isinstance(shape, ArrayShape) else len(shape.fields)):
            offset, part = member(shape, index)
            yield from scalars(part, start + offset)


class DataLayout:
    """Reads the types of one module, and lays them out as its target does."""

    def __init__(self, module_text: str) -> None:
        self._bodies = dict(re.findall(r'(?m)^(%"[^"]*"|%\S+) = type (.*)$', module_text))
        self._named: dict[str, Shape] = {}
        rules = "".join(re.findall(r'(?m)^target datalayout = "(.*)"', module_text)).split("-")
        if "E" in rules:
            raise InputError("the IR is for a big-endian machine, but a word holds its lowest byte first; give the C")
        self._pointer_bits, self._alignments = 64, _DEFAULT_ALIGNMENTS | {"p": 64, "a": 8}
        for rule in rules:
            if found := re.match(r"p0?:(\d+):(\d+)", rule):
                self._pointer_bits, self._alignments["p"] = int(found[1]), int(found[2])
            elif found := re.match(r"([ifv]\d+|a)0?:(\d+)", rule):
                self._alignments[found[1]] = int(found[2])
        if self._pointer_bits not in (32, 64):
            raise InputError(f"the IR is for a machine whose pointers have {self._pointer_bits} bits, not 32 or 64")
        self.pointer, self.has_long_pointers = self._scalar("ptr"), self._pointer_bits == 64

    def shape(self, spelt: str) -> Shape:
        """Read the type with which the text begins."""
        return self.read(Tokens(spelt))

    def read(self, tokens: Tokens, depth: int = 0) -> Shape:
        limits.enforce("the nesting depth of types", depth, limits.NESTING)
        token = tokens.take()
        if token in self._bodies:
            if token not in self._named:
                self._named[token] = self.read(Tokens(self._bodies[token]), depth + 1)
            return self._named[token]
        if token == "{" or (token == "<" and tokens.skip("{")):
            return self._struct(tokens, token == "<", depth)
        if token not in ("[", "<"):
            return self._scalar(token)
        if not (count := tokens.take()).isdigit():
            raise InputError(f"a vector cannot be mapped; {_ON_VECTORS}")
        _, element, _ = tokens.take(), self.read(tokens, depth + 1), tokens.take()
        if isinstance(element, Scalar) and token == "<":
            width = int(count) * (1 if element.spelt == "i1" else 8 * element.stored)
            return _padded(f"<{count} x {element.spelt}>", width, self._alignments.get(f"v{width}"))
        return ArrayShape(element, int(count), int(count) * element.size, element.align)

    def _scalar(self, spelt: str) -> Scalar:
        if spelt == "ptr":
            return _padded(spelt, self._pointer_bits, self._alignments["p"])
        if spelt in _FLOAT_BITS:
            return _padded(spelt, _FLOAT_BITS[spelt], self._alignments.get(f"f{_FLOAT_BITS[spelt]}"))
        if not re.fullmatch(r"i\d+", spelt):
            raise InputError(f"a value of type {spelt} cannot be mapped")
        # An integer is aligned as the next wider one that the layout lists, or else as the widest.
        listed = sorted(bits(name) for name in self._alignments if name.startswith("i"))
        like = next((width for width in listed if width >= bits(spelt)), listed[-1])
        return _padded(spelt, bits(spelt), self._alignments[f"i{like}"])

    def _struct(self, tokens: Tokens, is_packed: bool, depth: int) -> StructShape:
        fields, size, align = [], 0, 1
        while not tokens.skip("}"):
            field = self.read(tokens, depth + 1)
            tokens.skip(",")
            if not is_packed:
                size, align = _rounded_up(size, field.align), max(align, field.align)
            fields.append((size, field))
            size += field.size
        if is_packed:
            tokens.skip(">")
        else:
            align = max(align, self._alignments["a"] // 8)
        return StructShape(tuple(fields), _rounded_up(size, align), align)


def _padded(spelt: str, width: int, align_bits: int | None) -> Scalar:
    """Lay out a scalar. A type that the data layout does not list is aligned to the next power of two."""
    stored = -(-width // 8)
    align = align_bits // 8 if align_bits else 1 << (stored - 1).bit_length()
    return Scalar(spelt, stored, _rounded_up(stored, align), align)


def _rounded_up(size: int, align: int) -> int:
    return size + -size % align
