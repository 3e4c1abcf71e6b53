"""A kernel as its compiler left it, before mapper read it: what a native run needs."""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Element:
    """How a C type lies in bytes. One without fields is a scalar, which takes one word."""

    size: int
    fields: tuple["Field", ...] = ()
    is_pointer: bool = False

    @cached_property
    def words(self) -> int:
        return sum(field.count * field.element.words for field in self.fields) if self.fields else 1


@dataclass(frozen=True)
class Field:
    offset: int
    count: int
    element: Element


@dataclass(frozen=True)
class Global:
    name: str
    address: int  # of its first word
    count: int
    element: Element


@dataclass(frozen=True)
class Original:
    text: str  # a whole module of LLVM IR, which needs no other file
    pointees: tuple[Element | None, ...]  # for each argument that is a pointer, what it points to
    globals: tuple[Global, ...] = ()
