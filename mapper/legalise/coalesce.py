"""Sized accesses become accesses of whole words, and neighbours share one load or one store.

    %a = load p[i] size 1           %w = load word q
    %b = load p[i + 1] size 1  ->   %a = %w
    store %a, r[i] size 1           %b = lshr %w, 8
    store %b, r[i + 1] size 1       store (old & 0xFFFF0000) | (%a & 0xFF) | (%b & 0xFF) << 8, word s

`streams.py` says which accesses are neighbours. Within straight code, a stream keeps the words that it has loaded, and
holds its stores back until another access may touch their bytes, or the code ends. Where it is not known at which byte
of a word a stream begins, `loaded_rows.py` and `stored_rows.py` spell its accesses.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby

from mapper.analysis.context import analyses_of
from mapper.analysis.relation import MOST_QUESTIONS
from mapper.analysis.thresholds import implies
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, all_hold, drained, named
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, const
from mapper.ir.types import I32, POINTER, WORD_BYTES
from mapper.legalise.accesses import ByteAddress, byte_mask, whole_word, without_wide_accesses
from mapper.legalise.loaded_rows import load_row, row_of
from mapper.legalise.stored_rows import rows_of, store_row, stored_bytes
from mapper.legalise.streams import Access, Place
from mapper.legalise.word_index import WordIndices
from mapper.support.deadline import checkpoint


def coalesce(nest: Nest) -> Nest:
    nest = without_wide_accesses(nest)
    if not any(op.size for op in nest.by_id.values()):
        return nest
    return replace(nest, body=_Coalescer(nest).body(nest.body))


@dataclass(frozen=True)
class _Loaded:
    """Bytes of a stream that a value holds, if its guard does."""

    access: Access  # the one for which they were loaded
    start: int
    size: int
    value: Operand
    guard: Guard


class _Coalescer:
    def __init__(self, nest: Nest) -> None:
        self.nest, self.emit = nest, nest.builder()
        self.analyses = analyses_of(nest)
        self.values, self.arrays = self.analyses.values, self.analyses.arrays
        self.indices = WordIndices(self.values, self.emit)
        self.questions = 0

    def body(self, items: Iterable[Item]) -> tuple[Item, ...]:
        result: list[Item] = []
        for _, group in groupby(items, lambda item: isinstance(item, Loop)):
            run = list(group)
            result += _Run(self, [item for item in run if isinstance(item, Guarded)]).items()
            for loop in (item for item in run if isinstance(item, Loop)):
                body, additions = self.body(loop.body), self.indices.additions[loop.identity]
                result += additions.before
                result.append(replace(loop, phis=(*loop.phis, *additions.phis), body=(*body, *additions.last)))
        return tuple(result)

    def locate(self, item: Guarded) -> Access:
        """Find a sized access's place in its stream."""
        op, loops = item.op, self.values.loops_around(item.op)
        word, offset = ByteAddress.of(self.emit, op)
        words = self.values.numbered(self.values.value(word, loops, item.guard))
        bytes = self.values.value(offset, loops, item.guard)
        stream = words.moving, bytes.moving, self.arrays.of(op)
        word_start, remainder = WORD_BYTES * words.constant, self.indices.remainder(bytes)
        start = word_start + (bytes.constant if remainder is None else remainder)
        return Access(op, item.guard, stream, start, remainder is not None, word, word_start, bytes.moving)

    def may_overlap(self, first: Op, second: Op) -> bool:
        """Say whether two accesses of one iteration may touch the same byte."""
        if not self.arrays.may_share(first, second):
            return False
        self.questions += 1
        depth = len(self.values.loops_around(first))
        return self.questions > MOST_QUESTIONS or self.analyses.dependences.may_depend(first, second, depth)


class _Run:
    """Rewrites items that have no loop between them."""

    def __init__(self, coalescer: _Coalescer, items: Sequence[Guarded]) -> None:
        self.coalescer, self.emit, self.given, self.ops = coalescer, coalescer.emit, items, coalescer.nest.by_id
        self.accesses = {item.op.id: coalescer.locate(item) for item in items if item.op.size}
        self.stores = [item.op for item in items if OPCODES[item.op.opcode].writes]
        self.result: list[Item] = []
        self.loaded: dict[Hashable, list[_Loaded]] = defaultdict(list)
        self.held: dict[Hashable, list[Access]] = defaultdict(list)  # the stores that are held back, by stream

    def items(self) -> list[Item]:
        for item in self.given:
            checkpoint()
            op, access = item.op, self.accesses.get(item.op.id)
            if op.opcode == "return":
                self._release_all()
            elif is_access(op):
                self._release_conflicting(op, access)
            self.emit.follow(op.line, op.also)
            if access is None:
                self.result.append(item)
                self._forget(op)
            elif op.opcode == "store":
                self.held[access.stream].append(access)
            else:
                named(self.emit, op, self.emit.convert(self._load(access), op.type))
                self._put(item.guard)
        self._release_all()
        return self.result

    def _put(self, guard: Guard) -> None:
        """Append the ops that were emitted since the last call to the result, under this guard."""
        self.result += drained(self.emit, guard)

    def _load(self, access: Access) -> Operand:
        """Emit a word whose low bytes are those of the access."""
        emit, byte_index = self.emit, access.start % WORD_BYTES
        if not access.is_placed:
            loaded = self._known(access, access.start, access.op.size, access.guard) or self._load_row(access)
            return emit("lshr", loaded.value, 8 * (access.start - loaded.start))
        value = emit("lshr", self._word(access, access.start, access.op.size, access.guard), 8 * byte_index)
        if (beyond := byte_index + access.op.size - WORD_BYTES) > 0:
            high = self._word(access, access.end - beyond, beyond, access.guard)
            value = emit("or", value, emit("shl", high, 8 * (WORD_BYTES - byte_index)))
        return value

    def _known(self, access: Access, start: int, size: int, guard: Guard) -> _Loaded | None:
        """Find an earlier load that holds these bytes of the stream, and has run whenever the guard holds."""
        for loaded in self.loaded[access.stream]:
            covers = loaded.start <= start and start + size <= loaded.start + loaded.size
            if covers and implies(self.ops, guard, loaded.guard):
                return loaded
        return None

    def _word(self, access: Access, place: int, size: int, guard: Guard) -> Operand:
        """Emit the word that holds this place of the stream, unless it has been loaded."""
        emit, start = self.emit, place - place % WORD_BYTES
        if loaded := self._known(access, place, min(size, start + WORD_BYTES - place), guard):
            return loaded.value
        value = emit("load", self._word_address(access, start), type=I32)
        self._put(guard)
        self.loaded[access.stream].append(_Loaded(access, start, WORD_BYTES, value, guard))
        return value

    def _word_address(self, access: Access, start: int) -> Operand:
        pointer = self.emit("gep", access.word, self.coalescer.indices.quotient(access.moving), type=POINTER)
        return whole_word(self.emit, pointer, (start - access.word_start) // WORD_BYTES)

    def _place(self, access: Access, position: int) -> Place:
        """Emit the place of a byte in a stream that is not placed, given that this access of the stream runs.

        Bytes that are a word apart share the ops that find the word and the byte index.
        """
        emit, indices = self.emit, self.coalescer.indices
        words, rest = divmod(position - access.word_start, WORD_BYTES)
        terms = (indices.product(*term) for term in sorted(access.moving.terms.items()))
        offset = emit("add", reduce(lambda a, b: emit("add", a, b), terms), rest)
        shift = "lshr" if indices.is_never_negative(access.moving, access.op) else "ashr"
        word = emit("gep", whole_word(emit, access.word, words), emit(shift, offset, 2), type=POINTER)
        byte_indices = access.byte_indices_of(position)
        return Place(
            word, emit("and", offset, WORD_BYTES - 1) if len(byte_indices) > 1 else const(byte_indices[0], I32)
        )

    def _load_row(self, lead: Access) -> _Loaded:
        """Emit a load from a stream that is not placed, and with it the later ones that can share its words."""
        positions = self.coalescer.values.positions
        accesses = [each for each in self.accesses.values() if each.stream == lead.stream]
        later = [each for each in accesses[accesses.index(lead) + 1 :] if each.op.opcode == "load"]
        if self._is_disturbed(accesses):
            later = []
        row = row_of(lead, later, self.ops, lambda value: positions[value.id].path < positions[lead.op.id].path)
        values = load_row(self.emit, row, self._place(lead, row.anchor))
        self._put(lead.guard)
        loaded = [_Loaded(x, x.start, x.op.size, value, x.guard) for x, value in zip(row.loads, values, strict=True)]
        self.loaded[lead.stream] += loaded
        return loaded[0]

    def _is_disturbed(self, stream: Sequence[Access]) -> bool:
        """Say whether a store may come between a stream's loads, so that it would be in vain to do them early."""
        stores = [each for each in stream if each.op.opcode == "store"]
        if sum(self.coalescer.arrays.may_share(stream[0].op, store) for store in self.stores) > len(stores):
            return True
        return any(store.overlaps(later) for store in stores for later in stream[stream.index(store) + 1 :])

    def _release_conflicting(self, op: Op, access: Access | None) -> None:
        """Emit the held stores that may touch the bytes of this access."""
        for stream, stores in list(self.held.items()):
            if access and access.stream == stream:
                conflicts = any(map(access.overlaps, stores))
            else:
                conflicts = any(self.coalescer.may_overlap(store.op, op) for store in stores)
            if conflicts:
                self._release(stream)

    def _release_all(self) -> None:
        for stream in list(self.held):
            self._release(stream)

    def _release(self, stream: Hashable) -> None:
        """Emit the held stores of a stream. They do not overlap, so their order is free."""
        stores = sorted(self.held.pop(stream), key=lambda store: store.start)
        self.emit.follow(stores[0].op.line, stores[0].op.also)
        if stores[0].is_placed:
            words = sorted({place // WORD_BYTES for store in stores for place in (store.start, store.end - 1)})
            for start in (word * WORD_BYTES for word in words):
                self._store_word(start, [each for each in stores if each.touches_word_at(start)])
        else:
            for lead, row in rows_of(stores, self.ops):
                self.result += store_row(self.emit, lead, row, self._place(lead, row[0].start), self.ops)
        self._forget(stores[0].op)

    def _forget(self, op: Op) -> None:
        """After a store, drop the loaded words that it may have changed."""
        if OPCODES[op.opcode].writes:
            for loaded in self.loaded.values():
                loaded[:] = [each for each in loaded if not self.coalescer.arrays.may_share(each.access.op, op)]

    def _store_word(self, start: int, stores: Sequence[Access]) -> None:
        """Store the word once if any of these runs. Bytes whose store does not run keep their old value."""
        emit = self.emit
        guard, lead = self._any_of(stores)
        certain = [each for each in stores if implies(self.ops, guard, each.guard)]
        masks = {each.op.id: _moved(byte_mask(each.op.size), each.start - start) for each in stores}
        untouched = byte_mask(WORD_BYTES) & ~sum(masks.values())
        old: Operand = Const(0, I32)
        if untouched or len(certain) < len(stores):
            old = self._word(lead, start, WORD_BYTES, guard)
        word = emit("and", old, untouched)
        for store in stores:
            byte_index, part = store.start - start, stored_bytes(emit, store)
            if byte_index < 0:
                part, byte_index = emit("lshr", part, -8 * byte_index), 0
            if store in certain:
                part = emit("shl", part, 8 * byte_index)
            else:
                part = self._where(store, guard, part, old, byte_index, masks[store.op.id])
            word = emit("or", word, part)
        emit("store", word, self._word_address(lead, start))
        self._put(guard)

    def _where(self, store: Access, given: Guard, new: Operand, old: Operand, byte_index: int, mask: int) -> Operand:
        """Emit the bytes in their place in the word: the new ones if the store runs, and else the old."""
        emit, runs = self.emit, all_hold(self.emit, (each for each in store.guard if each not in given))
        return emit("sel", runs, emit("shl", new, 8 * byte_index), emit("and", old, mask))

    def _any_of(self, stores: Sequence[Access]) -> tuple[Guard, Access]:
        """Give a guard that holds if any of the stores runs, and a store whose word pointer is right if it does.

        If no store runs whenever another does, that is a copy of the first, whose pointer is chosen among theirs.
        """
        for lead in stores:
            if all(implies(self.ops, each.guard, lead.guard) for each in stores):
                return lead.guard, lead
        shared = tuple(condition for condition in stores[0].guard if all(condition in x.guard for x in stores))
        runs: Operand = FALSE
        word = stores[0].word
        for store in stores:
            own = all_hold(self.emit, (each for each in store.guard if each not in shared))
            runs = self.emit("sel", own, TRUE, runs)
            if store.word != stores[0].word:
                own_word = whole_word(self.emit, store.word, (stores[0].word_start - store.word_start) // WORD_BYTES)
                word = self.emit("sel", own, own_word, word)
        self._put(shared)
        return (*shared, runs), replace(stores[0], word=word)


def _moved(mask: int, byte_index: int) -> int:
    """Move a mask by so many bytes, and keep what then lies in the word."""
    return (mask << 8 * byte_index if byte_index >= 0 else mask >> -8 * byte_index) & byte_mask(WORD_BYTES)
