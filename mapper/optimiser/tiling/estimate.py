"""The size and the speed of a tiling, without making its graph."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from math import prod

from mapper.ir.nest import Item, Loop, loops_of, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Op, Ref
from mapper.ir.types import WORD_BYTES
from mapper.machine.bank_model import Banks, Stream, slow_banks
from mapper.optimiser.tiling.profile import UNKNOWN_STRIDE, Labels, Profile
from mapper.optimiser.tiling.space import Tiling
from mapper.optimiser.tuning import TUNING


@dataclass(frozen=True)
class Size:
    ops: float
    loads: int
    stores: int
    carried: int  # the values that wait in registers for the next pass
    recurrence: int
    depth: float  # its longest path
    iterations: float
    loops: Labels  # those that are left
    streams: tuple[Stream, ...]  # on memory that is not prompt
    unplaced: int  # the streams of sized accesses that lie elsewhere in their words from pass to pass


@dataclass
class _Stream:
    """Accesses whose addresses differ by constants."""

    strides: dict[int, int]  # by label
    loops: list[int]
    is_store: bool
    size: int  # of a sized access, whose strides and offsets count bytes; else 0
    offsets: set[int] = field(default_factory=set)
    touched: dict[tuple[tuple[int, ...], Labels], set[int]] = field(default_factory=dict)
    banked: dict[Hashable, list[Stream]] = field(default_factory=dict)

    def words(self, tiling: Tiling, repeating: Labels) -> set[int]:
        """That a tile touches. Copies that may repeat the first have their own counters."""
        factors = tuple(tiling.get(label, 1) for label in self.strides)
        if (factors, repeating) not in self.touched:
            words = self.offsets
            for (label, known), factor in zip(self.strides.items(), factors, strict=True):
                stride = UNKNOWN_STRIDE**label if label in repeating else known
                words = {word + stride * n for word in words for n in range(factor)} if len(words) < 4096 else words
            self.touched[factors, repeating] = words
        return self.touched[factors, repeating]

    def is_placed(self, tiling: Tiling, live: Collection[int]) -> bool:
        """Say whether each pass finds these bytes at the same places in their words."""
        steps = (stride * tiling[label] for label, stride in self.strides.items() if label in live)
        return all(step % WORD_BYTES == 0 and abs(step) < UNKNOWN_STRIDE // 2 for step in steps)

    def in_banks(self, words: set[int], step: int, banks: Banks) -> list[Stream]:
        """Rows that lie an unknown way apart are streams of their own."""
        if (key := (id(words), step)) not in self.banked:
            rows = defaultdict(list)
            for word in words:
                rows[(word + UNKNOWN_STRIDE // 2) // UNKNOWN_STRIDE].append(word)
            known = step if abs(step) < UNKNOWN_STRIDE // 2 else None
            self.banked[key] = [banks.stream(row, known) for row in rows.values()]
        return self.banked[key]


@dataclass(frozen=True)
class _Carried:
    """A phi that is no counter."""

    loop: int
    varies: Labels
    cycle: int
    can_regroup: bool
    is_nested: bool


def _sized_ops(stream: _Stream, is_placed: bool, is_ragged: bool) -> int:
    """Count the ops that bring one element out of its word, or into it."""
    if stream.size >= WORD_BYTES and is_placed:
        return 0
    shifts = 3 if stream.is_store and is_ragged else 1
    return shifts if is_placed else shifts + TUNING.unplaced_ops


class Estimator:
    """For some items of a nest, as a configuration of their own."""

    def __init__(self, profile: Profile, items: Sequence[Item]) -> None:
        self.profile, self.space, self.items = profile, profile.space, items
        self.loops = {loop.label: loop for loop in loops_of(items)}
        self.work: Counter[Labels] = Counter()  # the slots of the ops that have a copy for each of these loops
        self.carried: list[_Carried] = []
        streams: dict[Hashable, _Stream] = {}
        own = list(ops_of(items))
        for op in own:
            varies = profile.varies[op.id] & self.loops.keys()
            if is_access(op):
                key, strides, offset = profile.stream_of(op)
                around = [label for label in profile.labels(op) if label in self.loops]
                stream = _Stream(strides, around, OPCODES[op.opcode].writes, op.size)
                streams.setdefault((key, stream.is_store, op.size, *around), stream).offsets.add(offset)
            elif op.opcode == "phi" and op.id in profile.data:
                self.carried.append(self._carried(op, frozenset(varies)))
            else:
                self.work[frozenset(varies if op.id in profile.data else ())] += profile.weight(op)[0]
        self.streams = list(streams.values())
        self.banks = slow_banks(profile.context.array)
        self.depth = max(profile.longest(own).values(), default=0)

    def size(self, tiling: Tiling) -> Size:
        space = self.space
        live = {label for label in self.loops if tiling[label] != space.known.get(label)}
        widths: Counter[int] = Counter()
        for label in (each for each in self.loops if tiling[each] > 1 and not space.is_innermost(each, tiling)):
            widths.update({n: 1 + by * (tiling[label] - 1) for n, by in space.drifts(label, tiling[label]).items()})
        ragged = {n for n in live if n in widths or (tiling[n] > 1 and (space.known.get(n) or -1) % tiling[n])}

        summing = {phi.loop for phi in self.carried if phi.loop in live}
        repeating = frozenset(n for n in ragged if n in summing or not summing.isdisjoint(space.inside[n]))

        def copies(labels: Iterable[int]) -> int:
            return prod(tiling[label] for label in labels)

        ops: float = TUNING.frame_ops + TUNING.loop_ops * max(len(live) - 1, 0) + 3 * sum(tiling[n] for n in ragged)
        ops += sum(slots * copies(labels) for labels, slots in self.work.items())
        accesses, streams, passes = [0, 0], list[Stream](), self._passes(self.items, tiling, widths)
        held = 0  # words that are loaded outside a loop, and kept for it
        merging = unplaced = 0
        for stream in self.streams:
            words = stream.words(tiling, frozenset() if stream.size else repeating)
            if stream.size:
                is_placed, elements = stream.is_placed(tiling, live), len(words)
                words = {(byte + end) // WORD_BYTES for byte in words for end in (0, stream.size - 1)}
                is_ragged = not ragged.isdisjoint(stream.loops)
                ops += elements * _sized_ops(stream, is_placed, is_ragged)
                unplaced += not is_placed
                if stream.is_store and not is_placed:  # each merge must wait for the one before
                    merging += TUNING.merge_cycles * (elements if is_ragged else len(words))
            accesses[stream.is_store] += (count := len(words))
            if self.banks:
                rate = min(prod(max(self.loops[n].trips / tiling[n], 1) for n in stream.loops) / passes, 1)
                steps = [stream.strides.get(n, 0) * tiling[n] for n in stream.loops if n in live] or [0]
                steps = [step // WORD_BYTES for step in steps] if stream.size else steps
                usual = words if stream.size else stream.words(tiling, frozenset())
                words = usual if len(usual) == count else words
                streams += (each._replace(rate=rate) for each in stream.in_banks(words, steps[-1], self.banks))
                around = live.intersection(stream.loops)
                if not stream.is_store and any(
                    n in live for n in (space.inside[stream.loops[-1]] if stream.loops else live)
                ):
                    held, ops = held + count, ops + count * (TUNING.holding_ops if around else 1)
            guards = sum(label in ragged for label in stream.loops)
            ops += count * (2 + (guards > 1) * (0.5 if not self.carried or stream.is_store else 0))
            ops += sum(
                tiling[n]
                for n, stride in stream.strides.items()
                if n in tiling and (abs(stride) >= UNKNOWN_STRIDE or n in ragged)
            )
        carried, recurrence, chain = held, max(2 + 2 * (len(live) > 1), merging), 0.0
        for phi in self.carried:
            count, factor = copies(phi.varies - {phi.loop}), tiling[phi.loop]
            serial = phi.cycle * (min(factor, 2) if phi.can_regroup else factor)
            chain = max(chain, serial - phi.cycle + phi.can_regroup * factor.bit_length())
            if phi.loop in live:
                carried, recurrence = carried + count, max(recurrence, serial - phi.can_regroup + 1 + phi.is_nested)
                ops += count * (1 + phi.is_nested * (1 + bool(self.loops[phi.loop].guard) * 2 + 2 * bool(widths)))
                ops += count * factor * (0.3 if phi.can_regroup else 1) * (phi.loop in ragged)
        return Size(
            ops,
            accesses[0],
            accesses[1],
            carried,
            recurrence,
            self.depth + chain + TUNING.frame_depth,
            passes,
            frozenset(live),
            tuple(streams),
            unplaced,
        )

    def _passes(self, items: Iterable[Item], tiling: Tiling, widths: Counter[int]) -> float:
        total = 0.0
        for loop in (item for item in items if isinstance(item, Loop)):
            factor, trips = tiling[loop.label], loop.trips + max(widths[loop.label] - 1, 0)
            if not self.space.is_gone(loop.label, tiling):
                strips = -(-trips // factor) if loop.label in self.space.known else (trips + (factor - 1) / 2) / factor
                total += max(strips, 1) * self._passes(loop.body, tiling, widths)
        return total or 1

    def _carried(self, phi: Op, varies: Labels) -> _Carried:
        profile = self.profile
        *outer, label = (each for each in profile.labels(phi) if each in self.loops)
        update = profile.ops[phi.operands[1].id] if isinstance(phi.operands[1], Ref) else phi
        cycle = profile.longest(self.loops[label].defined.values(), phi).get(update.id, 0)
        can_regroup = (
            update.opcode in profile.regroupable and phi.ref in update.operands and profile.readers[phi.ref] == 1
        )
        return _Carried(label, varies, cycle, can_regroup, bool(outer))
