"""What Zeonica's timing depends on, beside the program."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mapper.machine.array import Memory

USUAL_DEPTH = 8  # the depth of a port's buffers in the files that come with Zeonica
_SLACK = 4  # the cycles for the Router port and for going back to the first group

# A group with one of these takes no op latency at all.
UNDELAYED = frozenset(
    {"LOAD", "STORE", "LDD", "STD", "LD", "LDW", "ST", "STW", "TRIGGER", "RETURN_VALUE", "RETURN_VOID", "RET"}
    | {"PHI", "PHI_CONST", "PHI_START", "GRANT_PREDICATE", "GRANT_ONCE"}
)


@dataclass(frozen=True)
class Latencies:
    """The content of an op-latency file. It is true if any op takes more than one cycle."""

    opcodes: Mapping[str, int] = field(default_factory=dict)  # by spelling
    default: int = 1

    def __bool__(self) -> bool:
        return any(cycles > 1 for cycles in (self.default, *self.opcodes.values()))

    def of(self, spelling: str) -> int:
        return self.opcodes.get(spelling, self.default)


@dataclass(frozen=True)
class Device:
    """The memory, the buffers and the op latencies of a Zeonica array."""

    memory: Memory | None  # None where an access ends within its cycle, as in a tile's private memory
    incoming: int = USUAL_DEPTH  # the tokens that wait at the reading end of a link, behind the one that is next
    outgoing: int = USUAL_DEPTH  # the tokens that wait at its sending end
    latencies: Latencies = field(default_factory=Latencies)
    is_ideal: bool = False  # Zeonica's name for a memory behind the Router port, which takes a request in every cycle

    def slowest_cycle(self, tiles: int) -> int:
        """Bound what one cycle of lock-step can take here: all tiles queue for one bank, and one has the slowest op."""
        access = (self.memory or DRAM).latency * tiles
        return access + max((self.latencies.default, *self.latencies.opcodes.values())) + _SLACK


DRAM = Memory(banks=1, latency=5)  # the ideal memory, and that which each tile has to itself if none is shared
BUILT_IN = Device(None, incoming=1, outgoing=1)  # Zeonica without an arch_spec.yaml
