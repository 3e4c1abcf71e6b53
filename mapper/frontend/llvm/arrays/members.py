"""Find the arrays that lie inside a struct, so that a store to `m->data[i]` is seen to leave `m->rows` alone.

While translating, each pointer to the start of such an array gets a mark without a name. The marks are worth a name
only if every access to the struct that has none is known to have a fixed place.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from mapper.frontend.llvm.arrays.loaded import Holder, Places
from mapper.frontend.llvm.arrays.tracing import Tracer
from mapper.ir.cfg import Function
from mapper.ir.declared import Array, StructRef
from mapper.ir.marks import array_name
from mapper.ir.ops import Operand, Ref
from mapper.ir.types import WORD_BYTES


class InMember(NamedTuple):
    """A fixed place in an array that is a member of a struct."""

    holder: Holder
    array: str
    root: Operand
    start: int  # the bytes from the root to the array
    offset: int  # and from there to the place


def in_members(function: Function, places: Places, left_whole: Collection[str]) -> dict[int, InMember]:
    """Give the marks and the unmarked accesses, by their ids, that lie in members which are to be arrays of their own.

    The holders that are named in `left_whole` are not divided.
    """
    nameless = (op for op in function.ops if op.opcode == "in_array" and not array_name(op))
    found = {op.id: inside for op in nameless if (inside := _in_member(op.operands[0], places))}
    if not found:
        return {}
    up_to_marks = Tracer(function, stops=set(found))
    touched: dict[Holder, set[str]] = defaultdict(set)  # the empty name stands for all the other members
    indexed, written, unclear = set[str](), set[Holder](), set[Holder]()
    for access in places.tracer.accesses:
        sources = up_to_marks.sources(access.operands[-1])
        for source in sources:
            if isinstance(source.root, Ref) and source.root.id in up_to_marks.stops:
                holder, array = found[source.root.id][:2]
                if source.moves:
                    indexed.add(array)
            elif place := places.of(source):
                holder, array = place.holder, ""
                if place.moves or len(sources) > 1:
                    unclear.add(holder)
                elif inside := _in_member(access.operands[-1], places):
                    found[access.id], array = inside, inside.array
            else:
                continue
            touched[holder].add(array)
            if access.opcode == "store":
                written.add(holder)
    divided = {each for each in written - unclear if len(touched[each]) > 1 and each.name not in left_whole}
    return {id: inside for id, inside in found.items() if inside.holder in divided and inside.array in indexed}


def _in_member(pointer: Operand, places: Places) -> InMember | None:
    """Find the outermost array that holds a pointer's fixed place, if it shares no word with its neighbours."""
    place, declarations = places.only(pointer), places.declarations
    if place is None or place.moves or not isinstance(place.holder.element, StructRef):
        return None
    path = ""
    for step in declarations.steps(place.holder.element, place.offset):
        if isinstance(step.whole, Array):
            size, offset = declarations.size(step.whole), place.offset - step.start
            if step.start % WORD_BYTES or size % WORD_BYTES or 0 < size <= offset:  # a flexible array has no size
                return None
            name = place.holder.spelling + (path if place.holder.table else path.replace(".", "->", 1))
            (source,) = places.tracer.sources(pointer)
            return InMember(place.holder, name, source.root, source.offset - offset, offset)
        path += step.spelling
    return None
