"""Neighbouring loads from a stream that is not placed share whole words.

A *row* is some such loads that leave no word out between them. Its words are loaded once, and each is joined with the
next by a *funnel shift*. That brings the row's first byte to index 0, so that every load finds its bytes at a constant
place. For a row of eight bytes that happens to begin at byte index 1:

    memory     . a b c | d e f g | h . . .
    aligned      a b c d | e f g h

Whether the source touches the third word depends on that index, and on how many copies of an unrolled loop run. So
each address is the one before plus the truth of "the row reaches the next word". A word that the source leaves alone is
never loaded, since the last one is read again in its place, and no load needs a guard of its own.

A row whose further copies lie at lower addresses is the mirror image, and is read from its last byte downwards.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mapper.analysis.thresholds import Threshold, implies, threshold
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, WORD_BYTES
from mapper.legalise.accesses import whole_word
from mapper.legalise.streams import Access, Place


@dataclass(frozen=True)
class _Extension:
    """The bytes that a row gains if a copy runs."""

    condition: Operand
    test: Threshold  # what the condition says
    length: int  # of the row with them


@dataclass
class Row:
    lead: Access  # the first load; whenever any other runs, this one has
    loads: list[Access]
    start: int  # the positions that the row covers if all its loads run
    end: int
    least_length: int = 0  # what it covers whenever the lead runs
    extensions: list[_Extension] = field(default_factory=list)  # each implies those before it
    is_downward: bool = False

    @property
    def anchor(self) -> int:
        """The position of the byte from which the row is read. The source always touches it."""
        return self.end - 1 if self.is_downward else self.start

    def take(self, loads: Iterable[Access]) -> None:
        """Add those of the loads that leave no room for a word between them and the row."""
        for load in sorted(loads, key=lambda each: abs(each.start - self.lead.start)):
            if max(load.start - self.end, self.start - load.end) < WORD_BYTES:
                self.loads.append(load)
                self.start, self.end = min(self.start, load.start), max(self.end, load.end)


def row_of(lead: Access, later: Sequence[Access], ops: Mapping[int, Op], is_ready: Callable[[Ref], bool]) -> Row:
    """Give the row that a load makes with later ones of its stream. `is_ready` says if a value precedes the load."""
    certain: list[Access] = []
    by_condition: dict[tuple[Threshold, Ref], list[Access]] = defaultdict(list)
    for load in (each for each in later if implies(ops, each.guard, lead.guard)):
        match [condition for condition in load.guard if not implies(ops, lead.guard, [condition])]:
            case []:
                certain.append(load)
            case [Ref() as condition] if (test := threshold(ops.get(condition.id))) and is_ready(condition):
                by_condition[test, condition].append(load)
    row = Row(lead, [lead], lead.start, lead.end)
    row.take(certain)
    row.least_length = row.end - row.start
    tests = sorted(by_condition, key=lambda each: each[0].least)
    for test, condition in (each for each in tests if each[0].value == tests[0][0].value):
        loads, length = by_condition[test, condition], row.end - row.start
        if not row.extensions:
            row.is_downward = all(load.end <= row.end for load in loads)
        row.take(x for x in loads if (x.end <= row.end if row.is_downward else x.start >= row.start))
        if row.end - row.start > length:
            row.extensions.append(_Extension(condition, test, row.end - row.start))
    return row


def load_row(emit: Builder, row: Row, place: Place) -> list[Operand]:
    """Emit for each of the row's loads a word whose low bytes are that load's. `place` is that of the row's anchor."""
    # The *slack* is the number of bytes of the first word that are passed before the anchor comes.
    slack, slacks = place.byte_index, list(row.lead.byte_indices_of(row.anchor))
    forward, backward = "lshr", "shl"
    if row.is_downward:
        slack, slacks = emit("xor", slack, WORD_BYTES - 1), [WORD_BYTES - 1 - byte_index for byte_index in slacks]
        forward, backward = backward, forward
    words = _loaded_words(emit, row, place.word, slack, slacks)
    shift = emit("shl", slack, 3)
    rest = emit("sub", 8 * WORD_BYTES, shift)
    aligned = [emit(forward, word, shift) for word in words]
    for index, following in enumerate(words[1:]):
        aligned[index] = emit("add", aligned[index], emit(backward, following, rest))  # the two share no bit
    origin = row.end - WORD_BYTES if row.is_downward else row.start

    def word_at(position: int) -> Operand:
        return aligned[abs((position - origin) // WORD_BYTES)]

    values = []
    for load in row.loads:
        byte_index = (load.start - origin) % WORD_BYTES
        value = emit("lshr", word_at(load.start), 8 * byte_index)
        if byte_index + load.op.size > WORD_BYTES:
            value = emit("or", value, emit("shl", word_at(load.end - 1), 8 * (WORD_BYTES - byte_index)))
        values.append(value)
    return values


def _loaded_words(emit: Builder, row: Row, address: Operand, slack: Operand, slacks: list[int]) -> list[Operand]:
    """Load as many words as the row can lie in. `slacks` are the values that the slack can have."""
    words, reach = [emit("load", address, type=I32)], emit("add", slack, _gain(emit, row))
    for passed in range(WORD_BYTES, max(slacks) + row.end - row.start, WORD_BYTES):
        lacking = passed + 1 - row.least_length  # the slack and the gain must make up so many bytes to reach this word
        if lacking <= min(slacks):
            address = whole_word(emit, address, -1 if row.is_downward else 1)
        else:
            step = emit("zext", emit("icmp_ule", lacking, reach), type=I32)
            address = emit("gep", address, emit("sub", 0, step) if row.is_downward else step, type=POINTER)
        words.append(emit("load", address, type=I32))
    return words


def _gain(emit: Builder, row: Row) -> Operand:
    """Emit the number of bytes by which the row is longer than its least length."""
    gains = [(each.test.least, each.length - row.least_length) for each in row.extensions]
    if len(gains) > 1 and row.extensions[0].test.value.type == I32:
        last, each_gains = row.extensions[-1], gains[0][1]
        if gains == [(copy, copy * each_gains) for copy in range(1, len(gains) + 1)]:  # the tested value counts copies
            return emit("mul", emit("sel", last.condition, len(gains), last.test.value), each_gains)
    gain: Operand = Const(0, I32)
    for extension in row.extensions:
        gain = emit("sel", extension.condition, const(extension.length - row.least_length, I32), gain)
    return gain
