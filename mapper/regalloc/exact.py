"""The CP-SAT model of one bank group's registers, which finds an allocation if there is any."""

from collections import defaultdict
from collections.abc import Iterable

from mapper.ir.mapping import Lifetime
from mapper.support.clock import Clock
from mapper.support.sat import Model

_WORK = 0.2  # This is the limit for one group. An allocation that exists is found at once.


class GroupModel:
    """The model for one bank group. A lifetime that is `alone` has its register in every slot."""

    def __init__(self, lifetimes: list[Lifetime], alone: list[bool], banks: tuple[range, ...], period: int) -> None:
        self.lifetimes, self.alone, self.period = lifetimes, alone, period
        self.model = Model()
        count = len(lifetimes)  # No more banks than this, and no more registers of a bank, can be of use.
        self.banks = [bank[:count] for bank in banks[:count]]
        self.registers = [register for bank in self.banks for register in bank]
        self.takes = [{register: self.model.literal() for register in self.registers} for _ in lifetimes]

    def solve(self, clock: Clock) -> list[int]:
        """Give the register of each lifetime, or none at all if they do not fit."""
        self.one_register_each()
        self.no_overlap()
        self.one_access_per_port([[lifetime.written] for lifetime in self.lifetimes])
        self.one_access_per_port([lifetime.reads for lifetime in self.lifetimes])
        answer = self.model.solve(clock, _WORK)
        if not answer:
            return []
        return [next(register for register, literal in takes.items() if answer[literal]) for takes in self.takes]

    def one_register_each(self) -> None:
        """A value keeps one register from its write to its last read."""
        for takes in self.takes:
            self.model.exactly_one(takes.values())

    def no_overlap(self) -> None:
        """A register holds one value in each slot. Reads come before writes, so a last read frees it at once."""
        arcs = [
            range(self.period) if alone else range(lifetime.written, lifetime.reads[-1])
            for lifetime, alone in zip(self.lifetimes, self.alone, strict=True)
        ]
        for together in self._by_slot(arcs):
            for register in self.registers:
                self.model.at_most(1, [takes[register] for takes in together])

    def one_access_per_port(self, times: Iterable[Iterable[int]]) -> None:
        """In each slot, one register of a bank is written; likewise, one is read."""
        for together in self._by_slot(times):
            for bank in self.banks:
                self.model.at_most(1, [takes[register] for takes in together for register in bank])

    def _by_slot(self, times: Iterable[Iterable[int]]) -> list[list[dict[int, int]]]:
        """Given some times for each lifetime, give the literals of each set of lifetimes that meet in a slot."""
        meeting: dict[int, list[int]] = defaultdict(list)
        for number, own in enumerate(times):
            for slot in {time % self.period for time in own}:
                meeting[slot].append(number)
        sets = {tuple(numbers) for numbers in meeting.values() if len(numbers) > 1}
        return [[self.takes[number] for number in numbers] for numbers in sorted(sets)]
