"""Decide which loaded pointers are likely to lead into arrays of their own.

Two pointers in a struct often lead into one array, as `begin`, `end` and `cursor` do, or to one node, as `head` and
`tail` may. Pointers that show signs of belonging together are given one array. A pointer that may belong to anything
is given none, and nor are those that are loaded through it.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from mapper.frontend.llvm.arrays.loaded import Holder, Place, Places
from mapper.ir.declared import StructRef
from mapper.ir.ops import Op, Operand
from mapper.ir.types import WORD_BYTES
from mapper.support.digraph import Digraph

_UNKNOWN = "?"  # stands for every pointer that has no place
# The words by which people name a pointer into the middle of an array, or to its end.
_INTERIOR = {"end", "limit", "tail", "cursor", "pos", "position"}


class Guess(NamedTuple):
    array: str
    is_on_word: bool


@dataclass
class _Use:
    """How the accesses through a pointer use it."""

    is_accessed: bool = False
    is_written: bool = False
    is_indexed: bool = False
    is_narrow: bool = False  # whether some access is not an aligned word
    goes_back: bool = False  # whether some access is sure to lie before the pointer


def likely_arrays(places: Places) -> dict[Operand, Guess]:
    """Give the loaded pointers that are to be marked."""
    return _Doubts(places).guesses()


class _Doubts:
    def __init__(self, places: Places) -> None:
        self.places, self.tracer, self.declarations = places, places.tracer, places.declarations
        self.holders = {place.holder.name: place.holder for place in places.loaded.values()}
        self.uses: dict[str, _Use] = defaultdict(_Use)
        self.stores: dict[str, list[tuple[Op, Place]]] = defaultdict(list)  # by holder
        for access in self.tracer.accesses:
            self._note(access)

    def guesses(self) -> dict[Operand, Guess]:
        together = Digraph(self.holders, (*self._compared(), *self._alike()))
        groups = {name: group for group in together.components() for name in group}
        doubtful = {name for name, holder in self.holders.items() if self._is_doubtful(holder, groups[name])}
        doubtful |= {x.holder.name for pointer, x in self.places.loaded.items() if self._is_stored(pointer)}
        guesses = {}
        for pointer, place in self.places.loaded.items():  # each follows the pointer that it is loaded through
            group, parent = groups[place.holder.name], self.places.loaded_from[pointer].holder
            if parent.name in doubtful and not parent.table:
                doubtful.add(place.holder.name)
            if doubtful.isdisjoint(group) and any(self.uses[name].is_accessed for name in group):
                # Of several pointers into one array of bytes, only the first is likely to begin on a word.
                is_interior = len(group) > 1 and any(self.uses[name].is_narrow for name in group)
                guesses[pointer] = Guess(min(group), not is_interior and place.offset % WORD_BYTES == 0)
            else:
                doubtful.add(place.holder.name)
        return guesses

    def _note(self, access: Op) -> None:
        for source in self.tracer.sources(access.operands[-1]):
            if (place := self.places.of(source)) is None:
                continue
            use, size = self.uses[place.holder.name], self.declarations.size(place.holder.element)
            use.is_accessed = True
            use.is_indexed |= place.moves or 0 < size <= place.offset
            use.is_narrow |= access.align < WORD_BYTES
            use.goes_back |= source.retreats and not source.advances
            if access.opcode == "store":
                use.is_written = True
                self.stores[place.holder.name].append((access, place))

    def _names(self, pointer: Operand) -> list[str]:
        places = map(self.places.of, self.tracer.sources(pointer))
        return [place.holder.name if place else _UNKNOWN for place in places]

    def _compared(self) -> Iterator[tuple[str, str]]:
        """Give the pairs of arrays whose pointers are compared or subtracted. C allows that only within one array."""
        for op in self.tracer.ops.values():
            if op.opcode.startswith("icmp") or op.opcode == "sub":
                first, second = map(self.tracer.pointer_in, op.operands)
                if first and second:
                    yield from ((ours, theirs) for ours in self._names(first) for theirs in self._names(second))

    def _alike(self) -> Iterator[tuple[str, str]]:
        """Give the pairs of arrays whose types suggest that they are one, where either is written.

        Two pointers to one kind of struct may well be equal. And in an array of structs, what one element writes is
        often what the next reads, as with the layers of a network.
        """
        kinds: dict[Hashable, list[str]] = defaultdict(list)
        for name, holder in self.holders.items():
            if isinstance(holder.element, StructRef):
                kinds[holder.element].append(name)
            elif holder.is_in_element and not holder.is_restrict:
                kinds[holder.parent, holder.element].append(name)
        for index in range(len(self.declarations.interface.parameters)):
            if (element := self.declarations.argument(index)[1]) in kinds:
                kinds[element].append(f"%arg{index}")
        for names in kinds.values():
            if any(self.uses[name].is_written for name in names):
                yield from pairwise(names)

    def _is_doubtful(self, holder: Holder, group: set[str]) -> bool:
        """Say whether a pointer may lead into an array that has another name, outside its group."""
        use = self.uses[holder.name]
        if len(group) > 1 and any(name not in self.holders or self.holders[name].table for name in group):
            return True
        if holder.table or holder.is_restrict:
            return False
        may_be_node = use.is_written if holder.element is None else self.declarations.is_linked(holder.element)
        if may_be_node and use.is_accessed and not use.is_indexed:
            return True
        words = re.findall(r"[A-Z]?[a-z]+", re.split(r"\.|->", holder.spelling)[-1])
        is_interior = use.goes_back or not _INTERIOR.isdisjoint(word.lower() for word in words)
        return is_interior and len(group) == 1

    def _is_stored(self, pointer: Operand) -> bool:
        """Say whether the kernel may store into the place that this pointer is loaded from.

        It may still exchange pointers that have one name, as pivoting does with the rows of a matrix.
        """
        loaded, size = self.places.loaded_from[pointer], self.declarations.types.pointer_size
        for store, place in self.stores[loaded.holder.name]:
            if loaded.moves or place.moves:
                may_hit = self.tracer.pointer_in(store.operands[0]) is not None or self._copies_struct(store, place)
            else:
                may_hit = -store.size < place.offset - loaded.offset < size
            if may_hit and self.places.loaded.get(store.operands[0]) != self.places.loaded[pointer]:
                return True
        return False

    def _copies_struct(self, store: Op, place: Place) -> bool:
        """Say whether a store may be part of a copy of a whole struct, which moves its pointers as integers."""
        load = self.tracer.made(store.operands[0], "load")
        source = self.places.only(load.operands[0]) if load else None
        if source is None or source.holder == place.holder or not isinstance(place.holder.element, StructRef):
            return False
        return source.holder.element == place.holder.element
