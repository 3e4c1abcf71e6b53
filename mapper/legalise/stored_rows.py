"""Neighbouring stores to a stream that is not placed change each word once.

Their bytes are packed as if the first began a word, and so is a mask of those whose stores run. Both are then shifted
to their true places. For three bytes that happen to begin at byte index 2:

    packed     a b c .                 mask     x x x .
    shifted    . . a b | c . . .                . . x x | x . . .

A word is loaded and stored only if its mask is not empty. All words are loaded before any is stored, so the whole row
adds no more to a recurrence through memory than one store does.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from mapper.analysis.thresholds import implies
from mapper.ir.nest import Item, all_hold, drained, guard_of
from mapper.ir.ops import TRUE, Const, Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, WORD_BYTES
from mapper.legalise.accesses import byte_mask, whole_word
from mapper.legalise.streams import Access, Place

_FULL = Const(byte_mask(WORD_BYTES), I32)


def rows_of(stores: Sequence[Access], ops: Mapping[int, Op]) -> Iterator[tuple[Access, list[Access]]]:
    """Group stores, in the order of their positions, into rows. Each has a *lead*, which runs if any other does."""
    clusters: list[list[Access]] = []
    for store in stores:
        before = clusters[-1][-1] if clusters else None
        if before and (store.start == before.end or store.start - before.start < WORD_BYTES):
            clusters[-1].append(store)
        else:
            clusters.append([store])
    for left in clusters:
        while left:
            lead = min(left, key=lambda store: len(store.guard))
            row = [store for store in left if implies(ops, store.guard, lead.guard)]
            yield lead, row
            left = [store for store in left if store not in row]


def store_row(emit: Builder, lead: Access, row: Sequence[Access], place: Place, ops: Mapping[int, Op]) -> list[Item]:
    """Give the items that do a row's stores. `place` is that of its first byte."""
    origin, shift = row[0].start, emit("shl", place.byte_index, 3)
    certain = [store for store in row if implies(ops, lead.guard, store.guard)]
    values, masks = _packed(emit, lead, row, certain)
    items, stores = drained(emit, lead.guard), []
    byte_indices = lead.byte_indices_of(origin)
    for index in range((byte_indices[-1] + row[-1].end - 1 - origin) // WORD_BYTES + 1):
        if index not in masks and index - 1 not in masks:
            continue
        is_full = masks.get(index) == masks.get(index - 1) == _FULL
        value, mask = _shifted(emit, values, index, shift), _shifted(emit, masks, index, shift)
        starts = (origin - byte_index + WORD_BYTES * index for byte_index in byte_indices)  # where this word may begin
        is_touched = all(any(store.touches_word_at(start) for store in certain) for start in starts)
        guard = guard_of((*lead.guard, TRUE if is_touched else emit("icmp_ne", mask, 0)))
        address = whole_word(emit, place.word, index)
        items += drained(emit, lead.guard)
        if not is_full:
            value = emit("or", emit("and", emit("load", address, type=I32), emit("xor", mask, -1)), value)
        stores.append((value, address, guard))
        items += drained(emit, guard)
    for word, address, guard in stores:
        emit("store", word, address)
        items += drained(emit, guard)
    return items


def stored_bytes(emit: Builder, store: Access) -> Operand:
    """Emit a word that holds a store's bytes, and zeros above them."""
    return emit("and", emit.convert(store.op.operands[0], I32), byte_mask(store.op.size))


def _packed(
    emit: Builder, lead: Access, row: Sequence[Access], certain: Sequence[Access]
) -> tuple[dict[int, Operand], dict[int, Operand]]:
    """Emit the packed words and their masks, by their indices. A store that does not run leaves zeros in both."""
    values: dict[int, list[Operand]] = defaultdict(list)
    masks: dict[int, list[Operand]] = defaultdict(list)
    for store in row:
        index, byte_index = divmod(store.start - row[0].start, WORD_BYTES)
        value = stored_bytes(emit, store)
        mask: Operand = const(byte_mask(store.op.size), I32)
        if store not in certain:
            runs = all_hold(emit, (each for each in store.guard if each not in lead.guard))
            value, mask = emit("sel", runs, value, 0), emit("sel", runs, mask, 0)
        for parts, part in ((values, value), (masks, mask)):
            parts[index].append(emit("shl", part, 8 * byte_index))
            if byte_index + store.op.size > WORD_BYTES:
                parts[index + 1].append(emit("lshr", part, 8 * (WORD_BYTES - byte_index)))

    def joined(parts: Mapping[int, Sequence[Operand]]) -> dict[int, Operand]:
        return {index: reduce(lambda a, b: emit("or", a, b), each) for index, each in parts.items()}

    return joined(values), joined(masks)


def _shifted(emit: Builder, packed: Mapping[int, Operand], index: int, shift: Operand) -> Operand:
    """Emit one word of a packed row that is moved up by so many bits. Its two parts share no bit."""
    parts = [emit("shl", packed[index], shift)] if index in packed else []
    if index - 1 in packed:
        parts.append(emit("lshr", packed[index - 1], emit("sub", 8 * WORD_BYTES, shift)))
    return reduce(lambda a, b: emit("add", a, b), parts)
