"""LLVM's types as memory sees them: in bytes, and in words when every scalar takes one."""

import re
from dataclasses import dataclass
from functools import cached_property

from mapper.ir.original import Element, Field
from mapper.ir.types import F32, F64, POINTER, VOID, Type, bits
from mapper.support import limits
from mapper.support.errors import InputError

_TOKEN = re.compile(r'c?"[^"]*"|[%@]"[^"]*"|[%@]?[-+\w.$]+|\S')


class Tokens:
    def __init__(self, text: str) -> None:
        self._rest = _TOKEN.findall(text)[::-1]

    def peek(self) -> str:
        return str(self._rest[-1]) if self._rest else ""

    def take(self) -> str:
        return str(self._rest.pop()) if self._rest else ""

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())


def scalar_type(spelt: str) -> Type:
    if re.fullmatch(r"i\d+", spelt) and bits(spelt) <= 128:
        return spelt
    if spelt.startswith("<") and not spelt.startswith("<{"):
        raise InputError(f"a vector ({spelt}) cannot be mapped; compile with -fno-vectorize -fno-slp-vectorize")
    known = {"float": F32, "double": F64, "ptr": POINTER, "void": VOID}
    if spelt not in known:
        raise InputError(f"a value of type {spelt} cannot be mapped")
    return known[spelt]


@dataclass(frozen=True)
class Scalar:
    type: Type
    size: int
    align: int
    pointee: str = ""  # for a pointer: the node of the debug info that declares what it points to
    words = 1


@dataclass(frozen=True)
class Array:
    element: "Shape"
    count: int

    @cached_property
    def size(self) -> int:
        return self.element.size * self.count

    @cached_property
    def align(self) -> int:
        return self.element.align

    @cached_property
    def words(self) -> int:
        return self.element.words * self.count


@dataclass(frozen=True)
class Struct:
    fields: tuple[tuple[int, "Shape"], ...]  # with their byte offsets
    size: int
    align: int

    @cached_property
    def words(self) -> int:
        return sum(shape.words for _, shape in self.fields)


Shape = Scalar | Array | Struct


def innermost(shape: Shape) -> Scalar | Struct:
    return innermost(shape.element) if isinstance(shape, Array) else shape


def scalar_sizes(shape: Shape) -> set[int]:
    shape = innermost(shape)
    return {shape.size} if isinstance(shape, Scalar) else set().union(*(scalar_sizes(s) for _, s in shape.fields))


def unit(shape: Shape) -> int:
    """The bytes per word, if all scalars have one size and there is no padding; else 0."""
    shape, sizes = innermost(shape), scalar_sizes(shape)
    return min(sizes) if len(sizes) == 1 and shape.size == shape.words * min(sizes) else 0


def open_ended(struct: Struct) -> Struct:
    """With a flexible array at its end reaching as far as memory does."""
    start, last = struct.fields[-1] if struct.fields else (0, None)
    if not isinstance(last, Array) or last.count:
        return struct
    last = Array(last.element, limits.MEMORY_WORDS)
    return Struct((*struct.fields[:-1], (start, last)), start + last.size, struct.align)


def element_of(shape: Shape) -> Element:
    """Only how it lies in memory."""
    if isinstance(shape, Scalar):
        return Element(shape.size, is_pointer=shape.type == POINTER)
    fields = [(at, field) for at, field in (shape.fields if isinstance(shape, Struct) else [(0, shape)]) if field.words]
    return Element(
        shape.size, tuple(Field(at, f.words // innermost(f).words, element_of(innermost(f))) for at, f in fields)
    )


class Shapes:
    """The shapes of one module's types, laid out as its target does."""

    def __init__(self, module_text: str, data_layout: str) -> None:
        self._bodies = dict(re.findall(r"^(%\S+|%\"[^\"]*\") = type (.*)$", module_text, re.MULTILINE))
        self._named: dict[str, Shape] = {}
        self._pointer = 4 if re.search(r"\bp:32", data_layout) else 8
        self._wide_align = 4 if "f64:32" in data_layout else 8

    def has(self, name: str) -> bool:
        return name in self._bodies

    def scalar(self, type: Type) -> Scalar:
        size = self._pointer if type == POINTER else 1 << max((bits(type) - 1).bit_length() - 3, 0)
        return Scalar(type, size, min(size, self._wide_align))

    def read(self, tokens: Tokens, depth: int = 0) -> Shape:
        limits.enforce("the nesting depth of types", depth, limits.NESTING)
        token = tokens.take()
        if token in self._bodies:
            if token not in self._named:
                self._named[token] = self.read(Tokens(self._bodies[token]), depth + 1)
            return self._named[token]
        if token == "[":
            count, _ = int(tokens.take()), tokens.take()
            element, _ = self.read(tokens, depth + 1), tokens.take()
            return Array(element, count)
        if token == "{" or (token == "<" and tokens.skip("{")):
            return self._struct(tokens, token == "<", depth)
        return self.scalar(scalar_type(f"<{tokens.take()} x ...>" if token == "<" else token))

    def _struct(self, tokens: Tokens, packed: bool, depth: int) -> Struct:
        fields, size, align = [], 0, 1
        while not tokens.skip("}"):
            field = self.read(tokens, depth + 1)
            tokens.skip(",")
            own = 1 if packed else field.align
            size, align = size + -size % own, max(align, own)
            fields.append((size, field))
            size += field.size
        if packed:
            tokens.skip(">")
        return Struct(tuple(fields), size + -size % align, align)
