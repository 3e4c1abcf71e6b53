"""LLVM's types as memory sees them: how bytes correspond to words when every scalar takes one word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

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


@dataclass(frozen=True)
class View:
    """What a pointer points into: an endless row of `shape`, `phase` bytes into one of them."""

    shape: Shape
    phase: int = 0

    def moved(self, bytes: int) -> "View":
        return View(self.shape, (self.phase + bytes) % max(self.shape.size, 1))

    def words_to(self, bytes: int) -> int:
        return _locate(self.shape, self.phase + bytes)[0] - _locate(self.shape, self.phase)[0]

    def scalars(self, bytes: int) -> Iterator[tuple[int, Scalar]]:
        """The scalars in the next `bytes`, each with its byte offset."""
        offset = 0
        while offset < bytes:
            scalar = _locate(self.shape, self.phase + offset)[1]
            if scalar and offset + scalar.size > bytes:
                raise InputError(f"a part of a {scalar.size}-byte scalar cannot be accessed on its own")
            if scalar:
                yield offset, scalar
            offset += scalar.size if scalar else 1

    def begins_with(self, struct: Struct) -> bool:
        """Whether the struct's fields lie at the same words here."""
        own = View(struct)
        try:
            return all(self.words_to(at) == own.words_to(at) for at in (*(at for at, _ in struct.fields), struct.size))
        except InputError:
            return False

    @property
    def is_in_array(self) -> bool:
        """Whether the scalar here is an element of an array that is a field of a struct."""
        shape, offset = innermost(self.shape), self.phase
        while isinstance(shape, Struct):
            offset %= max(shape.size, 1)
            start, field = max(
                ((at, f) for at, f in shape.fields if at <= offset), key=lambda each: each[0], default=(0, None)
            )
            if field is None or (isinstance(field, Array) and isinstance(innermost(field), Scalar)):
                return field is not None
            shape, offset = innermost(field), offset - start
        return False

    @property
    def first(self) -> Scalar | None:
        return _locate(self.shape, self.phase)[1]


def _locate(shape: Shape, offset: int) -> tuple[int, Scalar | None]:
    """The words before a byte offset, and the scalar that starts there, unless it is padding."""
    if isinstance(shape, Array):
        return _locate(shape.element, offset)
    whole, rest = divmod(offset, max(shape.size, 1))
    words = whole * shape.words
    if isinstance(shape, Scalar):
        if rest:
            raise InputError(f"a pointer into the middle of a {shape.size}-byte scalar has no word address")
        return words, shape
    for start, field in shape.fields:
        if start <= rest < start + field.size:
            inner, scalar = _locate(field, rest - start)
            return words + inner, scalar
        words += field.words if start < rest else 0
    return words, None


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
