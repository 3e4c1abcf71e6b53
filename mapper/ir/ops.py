"""Ops and their operands. The branching form, the loop nest and the dataflow graph all hold these."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from mapper.ir.immutable import immutable
from mapper.ir.quotes import Spot
from mapper.ir.requirements import Kind
from mapper.ir.types import I1, Type, signed, wrap


# Operands are named tuples, since those are hashed and compared fastest. No two of different kinds are ever equal.
class Ref(NamedTuple):
    """The result of op `id`, from `distance` iterations ago."""

    id: int
    type: Type
    distance: int = 0


class Const(NamedTuple):
    value: int
    type: Type
    symbol: str = ""  # for an address: the array that it points into

    @property
    def signed(self) -> int:
        return signed(self.value, self.type)


class Arg(NamedTuple):
    index: int  # type: ignore[assignment]
    type: Type


Operand = Ref | Const | Arg

TRUE, FALSE = Const(1, I1), Const(0, I1)


def const(value: int, type: Type) -> Const:
    return Const(wrap(value, type), type)


def is_name(text: str) -> bool:
    """Say whether an op may be called so. Such a name fits into a comment or a message as it is."""
    return 0 < len(text) <= 256 and text.isprintable()


class Independence(NamedTuple):
    """The fact that the iterations of a loop around an access do not depend on each other through memory.

    Take two accesses in one run of that loop, of which one is a store, and which both have such a fact.

    - If their families differ, nothing follows. A *family* is a set of accesses of which the fact holds together.
      Jamming a loop further out makes several instances of this loop into one, so each gets families of its own.
    - In one family, they touch no common byte unless they are in the same iteration and of the same `copy`. Unrolling
      numbers its copies of the body, since those were different iterations before.
    - Ranks weaken this for a loop that is only known to have no backward dependence, as with `ivdep`. An access may
      then meet one that stands later in the body, and so has a higher `rank`, in a later iteration.
    """

    loop: int  # its label
    family: int = 0
    copy: int = 0
    rank: int = 0  # the same for all accesses, if the loop has no forward dependence either


class Limit(NamedTuple):
    """A fact about the kernel's sizes: `constant`, plus each operand times its factor, is not negative.

    The operands are arguments, or values that stand outside all loops.
    """

    terms: tuple[tuple[Operand, int], ...]
    constant: int


class Restriction(NamedTuple):
    """Says through which variable an access goes, where `restrict` holds only within a block.

    Take two accesses in one run of a loop that both list, of which one is a store. If their variables differ, they
    touch no common byte.
    """

    variable: int  # 0 stands for every pointer that is based on no `restrict` variable
    loops: tuple[int, ...]  # the lines of the loops around the access that lie within the variable's block


class Span(NamedTuple):
    """The elements of a declared array among which a subscript chooses. It counts bytes."""

    start: int  # of the first, from the pointer that the access derives from; in a table, from address 0
    stride: int
    length: int  # the number of elements
    line: int  # of the subscript


@immutable
class Op:
    id: int
    opcode: str
    operands: tuple[Operand, ...]
    type: Type
    line: int = 0
    strides: tuple[int, ...] = ()  # how far each index moves the address, in the unit that the pointer counts
    stage: int = 0  # once an access has run, none of a lower stage runs again
    origin: int = field(default=-1, compare=False)  # for an access of a flattened nest: its id in that nest
    name: str = ""  # in a graph whose nodes have names, and not just numbers. It is the user's text
    also: tuple[Spot, ...] = field(default=(), compare=False)  # its other lines: in headers, calls and fused ops
    size: int = 0  # the bytes that an access through a byte pointer touches; 0 if it touches one whole word
    align: int = 0  # a number of bytes that the address of such an access is a multiple of
    independence: tuple[Independence, ...] = ()  # for an access of a nest: what its address need not show
    restriction: Restriction | None = None  # for an access of a source
    limits: tuple[Limit, ...] = field(default=(), compare=False)  # for an access of a nest: these hold if it runs
    span: Span | None = field(default=None, compare=False)  # for an access of a nest whose subscript is loaded
    # For an access whose pointer has lost its `in_array` mark: the arrays that it may touch.
    arrays: frozenset[str] = field(default=frozenset(), compare=False)
    ref: Ref = field(init=False, repr=False, compare=False)  # its result
    refs: tuple[Ref, ...] = field(init=False, repr=False, compare=False)  # the operands that are results of ops

    def __post_init__(self) -> None:
        # `Ref(...)` would take as long as all the rest of making an op.
        self.ref = tuple.__new__(Ref, (self.id, self.type, 0))  # type: ignore[misc]
        self.refs = tuple([each for each in self.operands if isinstance(each, Ref)])  # type: ignore[misc]

    @property
    def label(self) -> str:
        """The name by which people are shown the op."""
        return self.name or f"{self.opcode} {self.id}"

    @property
    def spots(self) -> list[Spot]:
        """Every line that the op comes from."""
        own = [Spot("", self.line)] if self.line else []
        return list(dict.fromkeys([*own, *self.also]))

    def reading(self, operands: Iterable[Operand]) -> "Op":
        """Give the same op with other operands."""
        return self.moved(self.id, operands, self.line, self.stage, self.also)

    def copy(self, id: int, operands: Iterable[Operand]) -> "Op":
        """Give the same op with another id and other operands."""
        return self.moved(id, operands, self.line, self.stage, self.also)

    def moved(self, id: int, operands: Iterable[Operand], line: int, stage: int, also: tuple[Spot, ...]) -> "Op":
        """Give a copy that stands at another place. This runs too often to afford `replace`."""
        return Op(
            id,
            self.opcode,
            tuple(operands),
            self.type,
            line,
            self.strides,
            stage,
            self.origin,
            self.name,
            also,
            self.size,
            self.align,
            self.independence,
            self.restriction,
            self.limits,
            self.span,
            self.arrays,
        )

    def __str__(self) -> str:
        return f"op {self.name or self.id} ({self.opcode}{f', line {self.line}' if self.line else ''})"


@dataclass(frozen=True)
class Image:
    """A kernel's own tables and local arrays."""

    base: int = 512
    words: tuple[int, ...] = ()


@dataclass(frozen=True)
class Signature:
    """What a kernel looks like from outside."""

    name: str
    parameters: tuple[Type, ...] = ()
    result: Type = ""
    image: Image = Image()
    relaxed: frozenset[Kind] = field(default=frozenset(), compare=False)  # what the optimiser may not assume
    restricted: frozenset[str] = field(default=frozenset(), compare=False)  # the arrays that `restrict` keeps apart
    constant_tables: frozenset[str] = field(default=frozenset(), compare=False)  # the symbols of those that are `const`
    # The lines whose subscripts this code takes to be `in_bounds`.
    trusted_lines: frozenset[int] = field(default=frozenset(), compare=False)
