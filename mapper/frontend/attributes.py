"""Account for the attributes of ops and edges, so that none is dropped in silence."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from mapper.support import limits
from mapper.support.errors import InputError


class Attributes:
    """Collects, over one input, the latencies that it gives and the attributes that nothing reads."""

    def __init__(self) -> None:
        self._cycles: dict[str, tuple[int, int]] = {}  # by opcode, with the line that first gave them
        self._unread: dict[str, int] = {}

    def note_unread(self, name: str, meant: Collection[str], line: int) -> None:
        """Record an attribute that is not read. It is an error if it looks like one of those that are `meant` there."""
        spellings = {each.lower(): each for each in meant}
        if near := get_close_matches(name.lower(), spellings, n=1, cutoff=0.8 if len(name) > 4 else 0.65):
            raise InputError(f"unknown attribute '{name}'; did you mean '{spellings[near[0]]}'?", line=line)
        self._unread.setdefault(name, line)

    def time(self, opcode: str, latency: int | None, line: int) -> None:
        """Record an op's latency. Every op is recorded, and one without a latency takes a cycle, as in Neura."""
        cycles = 1 if latency is None else latency
        if cycles < 1:
            raise InputError(f"the latency of this {opcode} is {cycles}, but an op takes at least a cycle", line=line)
        limits.enforce("an op's latency", cycles, limits.LATENCY, line)
        earlier, place = self._cycles.setdefault(opcode, (cycles, line))
        if earlier != cycles:
            cause = f"this {opcode} has the latency {cycles}, but the one on line {place} has {earlier}"
            raise InputError(f"{cause}; all ops of one opcode take the same time", line=line)

    @property
    def latencies(self) -> dict[str, int]:
        return {opcode: cycles for opcode, (cycles, _) in self._cycles.items() if cycles > 1}

    def notes(self) -> Iterator[str]:
        if self.latencies:
            listed = ", ".join(f"{opcode}: {cycles}" for opcode, cycles in self.latencies.items())
            yield f"The kernel's own latencies ({listed}) overrule the architecture's, but not --latency-spec."
        if self._unread:
            listed = ", ".join(f"{name[:40]} (line {line})" for name, line in list(self._unread.items())[:20])
            yield f"These attributes of the kernel have no effect: {listed}."
