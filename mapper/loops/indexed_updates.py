"""Updates such as `bins[x] += w`, whose addresses the dependence test cannot tell apart, but whose order is free."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Guard, Loop, Nest, reads_of
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.types import I32, WORD_BYTES
from mapper.loops.reassociate import Grouping
from mapper.loops.reductions import gathering_opcode


class IndexedUpdate(NamedTuple):
    """`store` writes back what `load` has read, joined with `term` by `update`. All happen under `guard`."""

    load: Op
    update: Op
    store: Op
    term: Operand
    gathering: str  # the opcode that joins two terms
    guard: Guard

    @property
    def address(self) -> Operand:
        return self.load.operands[0]


class Table(NamedTuple):
    """The words among which an update chooses: `words` of them, from `first` words after `pointer`."""

    pointer: Operand
    first: int
    words: int
    trusted_line: int | None  # the line whose subscript must be in bounds for that, if any


def indexed_updates(loop: Loop, nest: Nest) -> Iterator[IndexedUpdate]:
    """Give the updates of integers at computed indices, each in an array that nothing else in the loop touches."""
    if not loop.is_innermost:
        return
    guards, analyses = {item.op.id: item.guard for item in loop.ops}, analyses_of(nest)
    accesses, readers = [item.op for item in loop.ops if is_access(item.op)], None
    for store in (op for op in accesses if op.opcode == "store" and not op.size and op.operands[0].type == I32):
        stored, address = store.operands
        update = loop.defined.get(stored.id) if isinstance(stored, Ref) else None
        if update is None or not _is_computed(store, loop, nest):
            continue
        readers = readers or Counter(reads_of(nest.body))
        others = [op for op in accesses if op is not store and analyses.arrays.may_share(store, op)]
        if [(op.opcode, op.operands, guards[op.id]) for op in others] != [("load", (address,), guards[store.id])]:
            continue
        (load,) = others
        gathering = gathering_opcode(update, load.ref, Grouping())
        if gathering and readers[load.ref] == readers[update.ref] == 1:
            term = next(operand for operand in update.operands if operand != load.ref)
            yield IndexedUpdate(load, update, store, term, gathering, guards[store.id])


def table_of(update: IndexedUpdate, loop: Loop, nest: Nest) -> Table | None:
    """Give the words that an update can reach, from its index's range or else from its array's declaration."""
    values, pointer = analyses_of(nest).closed_forms, update.address
    while isinstance(pointer, Ref) and loop.varies(pointer) and loop.defined[pointer.id].opcode == "gep":
        pointer = loop.defined[pointer.id].operands[0]
    address = values.address(update.store)
    if loop.varies(pointer) or address is None:
        return None
    origin = values.value(pointer, values.loops_around(loop))
    if offsets := values.range_of(address - origin):
        return Table(pointer, offsets.least, offsets.most - offsets.least + 1, None)
    span = update.store.span
    if span is None or span.start % WORD_BYTES or span.stride % WORD_BYTES or len(origin.moving.terms) != 1:
        return None
    first = span.start // WORD_BYTES - values.numbered(origin).constant
    return Table(pointer, first, (span.length - 1) * (span.stride // WORD_BYTES) + 1, span.line)


def _is_computed(access: Op, loop: Loop, nest: Nest) -> bool:
    """Say whether an address changes in the loop by more than its counters."""
    values = analyses_of(nest).closed_forms
    address = values.address(access)
    return address is not None and values.changes_within(address, loop)
