"""Name the array behind each pointer that is loaded from a known place.

The place is a member or an element of its *holder*: the array of an argument, a global, or another array that is named
here. So `p->w->data` has the holder `p->w`. The pointers that a subscript chooses among share one name, such as `m[]`
for the rows of a `float **m`, or `layers[].weight`. A pointer that a global is initialised with leads into its table.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mapper.frontend.llvm.arrays.declarations import Declarations
from mapper.frontend.llvm.arrays.tracing import Source, Tracer
from mapper.ir.declared import Array, Declared, Pointer, StructRef
from mapper.ir.ops import Arg, Const, Operand
from mapper.ir.original import Global
from mapper.support import limits


@dataclass(frozen=True)
class Holder:
    """An array that the source can name."""

    name: str  # as `analysis/arrays.py` calls it
    spelling: str  # in the source: the global itself, or else a pointer to the array
    element: Declared | None  # a global is its own only element
    table: Global | None = None
    parent: "Holder | None" = None  # for a loaded pointer, where it is loaded from
    member: Hashable = None  # tells the struct member that it is loaded from, if that is known
    is_restrict: bool = False
    is_in_element: bool = field(default=False, compare=False)  # whether that struct is one of an array of them


class Place(NamedTuple):
    holder: Holder
    offset: int  # in bytes, without the steps that `moves` stands for
    moves: bool


class Places:
    """The places that a function's pointers lead to, whether or not their arrays are likely to be apart."""

    def __init__(
        self, tracer: Tracer, declarations: Declarations, tables: Sequence[Global], initial: Mapping[int, Const]
    ) -> None:
        """`initial` has the pointers among the globals' first bytes, by their own addresses."""
        self.tracer, self.declarations, self.initial = tracer, declarations, initial
        self.tables = {table.name: table for table in tables}
        self.loaded: dict[Operand, Place] = {}  # where each loaded pointer leads
        self.loaded_from: dict[Operand, Place] = {}
        waiting = [op.ref for op in tracer.ops.values() if tracer.load_of(op.ref)]
        for _ in range(limits.NESTING):  # each round goes one pointer further from the arguments
            by_holder: dict[Holder, dict[Operand, Place]] = defaultdict(dict)
            for pointer in waiting:
                if place := self._place_of_load(pointer):
                    by_holder[place.holder][pointer] = self.loaded_from[pointer] = place
            if not by_holder:
                break
            for places in by_holder.values():
                self.loaded |= self._named(places)
            waiting = [pointer for pointer in waiting if pointer not in self.loaded_from]

    def of(self, source: Source) -> Place | None:
        root = source.root
        if isinstance(root, Arg):
            start = Place(Holder(f"%arg{root.index}", *self.declarations.argument(root.index)), 0, False)
        elif isinstance(root, Const) and root.symbol in self.tables:
            start = self._in_table(root)
        elif root in self.loaded:
            start = self.loaded[root]
        else:
            return None
        return Place(start.holder, start.offset + source.offset, source.moves)

    def only(self, pointer: Operand) -> Place | None:
        """Give the place of a pointer that has just one."""
        places = [self.of(source) for source in self.tracer.sources(pointer)]
        return places[0] if len(places) == 1 else None

    def _in_table(self, address: Const) -> Place:
        table = self.tables[address.symbol]
        return Place(
            Holder(table.name, *self.declarations.variable(table.name), table), address.value - table.address, False
        )

    def _place_of_load(self, pointer: Operand) -> Place | None:
        load = self.tracer.load_of(pointer)
        return self.only(load.operands[0]) if load else None

    def _named(self, places: Mapping[Operand, Place]) -> dict[Operand, Place]:
        """Give where the pointers lead that are loaded from these places of one holder."""
        (holder,) = {place.holder for place in places.values()}
        any_moves = any(place.moves for place in places.values())
        if holder.table:
            found = {x: self._from_table(place, holder.table) for x, place in places.items() if not any_moves}
            return {pointer: place for pointer, place in found.items() if place}
        size = self.declarations.size(holder.element)
        if not size:
            names = {
                x: f"{holder.spelling}[]" if any_moves else f"*({holder.spelling}+{y.offset}B)"
                for x, y in places.items()
            }
            return {x: Place(Holder(name, name, None, parent=holder), 0, False) for x, name in names.items()}
        has_many = any(self._is_in_further_element(place, size) for place in places.values())
        found = {}
        for pointer, place in places.items():
            index, offset = divmod(place.offset, size)
            if has_many or not isinstance(holder.element, StructRef):
                element = f"{holder.spelling}[{'' if any_moves else index}]"
            else:
                element = f"{holder.spelling}->"
            found[pointer] = self._member(holder, element, offset, any_moves)
        return {pointer: place for pointer, place in found.items() if place}

    def _is_in_further_element(self, place: Place, size: int) -> bool:
        """Say whether a place shows that its holder has more than one element."""
        steps = self.declarations.steps(place.holder.element, place.offset % size)
        is_in_array = any(isinstance(step.whole, Array) for step in steps)
        return not 0 <= place.offset < size or (place.moves and not is_in_array)

    def _from_table(self, place: Place, table: Global) -> Place | None:
        if target := self.initial.get(table.address + place.offset):
            return self._in_table(target) if target.symbol in self.tables else None
        return self._member(place.holder, place.holder.spelling, place.offset, any_moves=False)

    def _member(self, holder: Holder, element: str, offset: int, any_moves: bool) -> Place | None:
        """Give where the pointer at this offset in a holder's element leads, if a pointer is declared there."""
        steps = list(self.declarations.steps(holder.element, offset))
        type = steps[-1].part if steps else holder.element
        if not isinstance(type, Pointer):
            return None
        path = "".join("[]" if any_moves and isinstance(step.whole, Array) else step.spelling for step in steps)
        spelling = (element + path).replace("->.", "->")
        members = [(step.whole, step.spelling) for step in steps if isinstance(step.whole, StructRef)]
        name = f"*{spelling}" if holder.table and not steps else spelling  # the pointer itself has the global's name
        is_in_element = "]." in spelling.removeprefix(holder.spelling)
        found = Holder(
            name, spelling, type.target, None, holder, members[-1] if members else None, type.is_restrict, is_in_element
        )
        return Place(found, 0, False)
