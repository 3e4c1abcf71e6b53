"""Variants in which the body of a loop is divided into several loops, with buffers between them.

That makes a body fit which is too large for one configuration, so that it need not be loaded for each iteration. And it
takes a dear statement that runs once a row out of the row's loop. `body_parts.py` says where the cuts fall.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from mapper.analysis.context import analyses_of
from mapper.dfg.graph.finish import TargetContext
from mapper.ir.nest import Item, Loop, Nest, loops_of, ops_of
from mapper.loops.counters import canonical_count, constant_trips
from mapper.loops.primitives.fission import Fission, buffer_length
from mapper.loops.primitives.strip import Strip, can_be_stripped
from mapper.loops.schedule import Variant
from mapper.optimiser.body_parts import Aim, BodyPlanner, Parts
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.profile import Profile, profile_of

_LONGEST_STRIP = 1024  # so many iterations make the loading of a part a few hundredths of its cycles
_BUFFER_WORDS = 16384  # where many values cross, strips are shorter, so that the buffers have about so many words
_SHORTEST_STRIP = 4
_SMALLER = 0.8  # the share of its II in which each part must fit, if a loop has turned out too large
_USUAL_JAM = 4
_LOOP_CYCLES = 20  # what a further loop costs each time that it is entered
_WORTH_A_LOOP = 0.85  # a rare statement gets a loop of its own if at most this share of the cycles is then left

# Gives the parts of a loop's body, or None to leave it. It is told whether a loop inside has been divided.
Chooser = Callable[[Loop, Profile, bool], Parts | None]


def with_bodies_that_fit(variant: Variant, context: TargetContext, request: Request, ii: int) -> Iterator[Variant]:
    """Give up to two variants in which each body that is too large for this II is divided, as far as that is legal."""
    return _forms(variant, context, request, lambda loop, profile, _: _parts_that_fit(loop, profile, ii))


def with_smaller_body(variant: Variant, context: TargetContext, request: Request, large: Loop) -> Variant | None:
    """Divide a loop that was expected to fit and does not, and those inside it if need be. Give None if that fails."""
    ii = _SMALLER * BodyPlanner(large, profile_of(variant.nest, context, request), Aim(math.inf, 0)).ii
    labels = {loop.label for loop in loops_of([large])}

    def choose(loop: Loop, profile: Profile, _: bool) -> Parts | None:
        return _parts_that_fit(loop, profile, ii) if loop.label in labels else None

    for form in _forms(variant, context, request, choose):
        added = form.schedule[len(variant.schedule) :]
        if any(isinstance(each, Fission) and each.loop == large.label for each in added):
            return form
    return None


def with_rare_work_apart(variant: Variant, context: TargetContext, request: Request) -> Iterator[Variant]:
    """Give up to two variants in which dear statements before or after an inner loop have loops of their own.

    Jamming then no longer multiplies their ops, and they can go into another configuration. Buffers are used only with
    `--split`, since a user expects no words but the source's own without it.
    """
    aim = Aim(math.inf, _LOOP_CYCLES, _USUAL_JAM, may_buffer=request.split)

    def choose(loop: Loop, profile: Profile, is_divided_inside: bool) -> Parts | None:
        if loop.is_innermost:
            return None
        planner = BodyPlanner(loop, profile, aim)
        goal = _WORTH_A_LOOP * planner.uncut().cycles
        if not is_divided_inside and planner.without_own_ops() > goal:
            return None
        parts = planner.best()
        return parts if parts.cycles <= goal else None

    return _forms(variant, context, request, choose)


def _parts_that_fit(loop: Loop, profile: Profile, ii: float) -> Parts | None:
    planner = BodyPlanner(loop, profile, Aim(ii, part_cycles=ii * len(profile.context.array.tiles)))
    if planner.ii <= ii or planner.has_item_that_is_too_large:
        return None
    parts = planner.best()
    return parts if parts.excess < planner.uncut().excess / 2 else None  # a cut that only trims the body is no help


def _forms(variant: Variant, context: TargetContext, request: Request, choose: Chooser) -> Iterator[Variant]:
    """Give the variant with buffers that every run of a loop uses anew, and then one whose buffers have rows.

    Rows let the loops further out be divided too, so that each part runs for longer.
    """
    simple = _Divider(variant, context, request, choose, makes_rows=False)
    if not simple.divided:
        return
    yield simple.variant
    if simple.could_use_rows:
        with_rows = _Divider(variant, context, request, choose, makes_rows=True)
        if len(with_rows.divided) > len(simple.divided):
            yield with_rows.variant


class _Divider:
    """Making one divides the variant's loops, from the inside out."""

    def __init__(
        self, variant: Variant, context: TargetContext, request: Request, choose: Chooser, makes_rows: bool
    ) -> None:
        self.context, self.request, self.choose, self.makes_rows = context, request, choose, makes_rows
        self.variant, self.labels = variant, list(_inner_first(variant.nest.body))
        self.divided: set[int] = set()  # the labels of the loops that have been cut
        self.could_use_rows = False
        for label in self.labels:
            self._divide(label)

    def _divide(self, label: int) -> None:
        variant, parts = self.variant, self._parts(self.variant, label)
        if parts is None:
            return
        is_nested = variant.nest.depth_of(_loop(variant, label)) > 0
        bounded, outer = self._bounded(variant, label, parts.buffers)
        if bounded is not variant and (parts := self._parts(bounded, label)) is None:  # its items have changed
            return
        cut = bounded.where_legal(Fission, _fissions(bounded, label, parts.cuts, outer))
        if cut.nest is not bounded.nest:
            self.variant = cut
            self.divided.add(label)
            self.could_use_rows |= is_nested and parts.buffers > 0 and bounded is variant

    def _parts(self, variant: Variant, label: int) -> Parts | None:
        loops = variant.nest.loops_labelled(label)
        if len(loops) != 1 or not can_be_stripped(loops[0], variant.nest):
            return None
        is_divided_inside = any(each.label in self.divided for each in loops_of(loops[0].body))
        parts = self.choose(loops[0], profile_of(variant.nest, self.context, self.request), is_divided_inside)
        return parts if parts and parts.cuts else None

    def _bounded(self, variant: Variant, label: int, buffers: int) -> tuple[Variant, int]:
        """Keep the buffers of a loop's cuts small. Give the variant, and how many outer loops get rows in them.

        A buffer has a word for each iteration of the loop, and with `makes_rows` a row for each iteration of the loops
        around it. Going outwards, each loop that fits the room becomes a dimension. The first that is too long, or of
        unknown length, is strip-mined to fit and is the last. A loop without buffers is strip-mined only to be counted.
        """
        nest, loop = variant.nest, _loop(variant, label)
        if not buffers and canonical_count(loop, nest.builder()):
            return variant, 0
        # The iterations that one buffer may still span.
        room = max(min(_LONGEST_STRIP, _BUFFER_WORDS // max(buffers, 1)), _SHORTEST_STRIP)
        around = analyses_of(nest).closed_forms.loops_around(loop) if self.makes_rows else ()
        dimensions = 0
        for each in (loop, *reversed(around)):
            if room < _SHORTEST_STRIP or each.label not in self.labels or not can_be_stripped(each, nest):
                break
            dimensions += 1
            length = buffer_length(each, nest)
            if length is None or length > 2 * room:  # up to twice the room is not worth a further loop
                variant = variant.where_legal(Strip, [Strip(each.label, _strip_length(each, nest, room))])
                break
            room //= length
        return variant, dimensions - 1  # the first is the loop itself


def _strip_length(loop: Loop, nest: Nest, room: int) -> int:
    """Choose a divisor of a known length, which leaves no short strip, or else a power of two, which divides fast."""
    trips = constant_trips(loop, nest.builder())
    if trips and 1 < trips <= room:
        return trips
    divisors = (length for length in range(room, room // 2, -1) if trips and trips % length == 0)
    return next(divisors, 1 << (room.bit_length() - 1))


def _fissions(variant: Variant, label: int, cuts: tuple[int, ...], outer: int) -> list[Fission]:
    """Give the primitives that cut a loop at these indices, the last cut first.

    That way a value which crosses several cuts needs only one buffer. But each cut adds and removes items of the first
    loop, so the indices of the others are found anew.
    """
    body, fissions = _loop(variant, label).body, list[Fission]()
    for place in reversed(cuts):
        later = {op.id for op in ops_of(body[place:])}
        items = (item for loop in variant.nest.loops_labelled(label) for item in loop.body)
        index = next((n for n, item in enumerate(items) if any(op.id in later for op in ops_of([item]))), 0)
        fission = Fission(label, index, outer)
        if fission.obstacle(variant) is None:
            fissions.append(fission)
            variant = fission.applied(variant)
    return fissions


def _loop(variant: Variant, label: int) -> Loop:
    return variant.nest.loops_labelled(label)[0]


def _inner_first(items: Iterable[Item]) -> Iterator[int]:
    for item in items:
        if isinstance(item, Loop):
            yield from _inner_first(item.body)
            yield item.label
