"""The rows of the tables. A range of rows is given by its first and by the one after its last."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

NEVER = 2**62
NONE = -1
TRUE_CELL, FALSE_CELL = 0, 1  # both hold the word 0


class Kind(IntEnum):
    """How an op treats predicates and memory. The eager and the strict are Zeonica's."""

    PURE = auto()
    EAGER = auto()
    EAGER_MUL_ADD = auto()
    EAGER_SELECT = auto()
    EAGER_EQUAL = auto()
    MOVE = auto()
    RETURN = auto()
    SELECT = auto()
    GRANT_PREDICATE = auto()
    GRANT_ONCE = auto()
    GRANT_ALWAYS = auto()
    STRICT_PHI = auto()
    STRICT_PHI_START = auto()
    PHI = auto()
    ADDRESS = auto()
    LOAD = auto()
    STORE = auto()
    UNCOMPILED = auto()
    # Only a kernel's source has these.
    LOAD_BYTES = auto()
    STORE_BYTES = auto()
    ASSERT = auto()
    # A probe watches a reference run and changes no value. It counts as fired each time that its test fails.
    PROBE_LOAD = auto()
    PROBE_STORE = auto()
    PROBE_OVERFLOW = auto()
    PROBE_RANGE = auto()


class Code(IntEnum):
    """What a pure op computes. The divisions stand together, and those from FADD on read floats."""

    COPY = auto()
    ADD = auto()
    SUB = auto()
    MUL = auto()
    MUL_ADD = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    NOT = auto()
    SHL = auto()
    LSHR = auto()
    ASHR = auto()
    SEXT = auto()
    SCMP = auto()
    UCMP = auto()
    FNEG = auto()
    DIV = auto()
    REM = auto()
    UDIV = auto()
    UREM = auto()
    SITOFP = auto()
    UITOFP = auto()
    FADD = auto()
    FSUB = auto()
    FMUL = auto()
    FDIV = auto()
    FMAX = auto()
    FMIN = auto()
    FADD_FADD = auto()
    FMUL_FADD = auto()
    FCOPY = auto()
    FCMP = auto()
    FPTOI = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    POW = auto()
    SIN = auto()
    COS = auto()
    TANH = auto()


OUTCOMES = "legu"  # less, equal, greater and unordered: the bits of what makes a comparison true


class Stall(IntEnum):
    TOKEN = 0  # a token has not come
    ROOM = 1  # a link is full
    MEMORY = 2  # an access has not finished
    PAUSE = 3  # at random
    BANK = 4  # it is busy with another access
    LATENCY = 5  # of a slow op, which holds its whole tile on Zeonica


class Stop(IntEnum):
    """Why a loop has come back to Python."""

    PAUSED = auto()
    RETURNED = auto()
    ASKS = auto()  # for an op to be fired by its definition
    IDLE = auto()  # for so long that it may be a deadlock
    QUIET = auto()  # nothing can happen any more


def _record(numbers: str, small: str = "", **others: Any) -> np.dtype[Any]:
    """Small fields are unsigned, which spares a test wherever one is an index."""
    fields = [(name, np.int64) for name in numbers.split()], [(name, np.uint32) for name in small.split()]
    return np.dtype([*fields[0], *others.items(), *fields[1]], align=True)


# A value has up to 128 bits. Compiled code only moves the high half. A pointer has no use for that half, so in a
# reference run it holds the pointer's origin: the row of ORIGIN for the argument or object that it derives from.
CELL = _record("word high valid")
TOKEN = _record("word high valid due")
WORD = _record("word high float_bits")  # of memory. The last is 0 unless a float was stored there
SPAN = _record("start end first")  # of addresses, and the row of its first word

# It fires in the rounds from `since` up to `until`. a, b and c are the cells of its first operands.
OP = _record(
    "since until fired width to offset",
    "kind code outcomes float_bits gives_value a b c terms terms_end result size align",
)
TERM = _record("width stride", "cell")

BLOCK = _record("then otherwise steps", "ops ops_end test tests_word")
WALK = _record("block op steps")

# The words that were accessed through the pointers of one origin. Origins of different groups are to be apart, but
# group 0 may point anywhere. `rival` is a group with which it has shared a word that was written, or else 0.
ORIGIN = _record("group lowest highest own_start own_end reaches_own rival")
MARK = _record("", "group other_group is_written")  # of a word of memory: the first two groups that have accessed it

# In the rounds from `since`, between a cell and a link or a register. A greedy take drops a token one round earlier.
ROW = _record("", "since cell to is_greedy")
GROUP = _record("late late_since", "takes rooms sends writes end ops ops_end")  # from `takes` to `end` lie its rows
LINK = _record("head tail", "first mask room latency")  # a ring of tokens
CORE = _record(
    "slot round late late_round asleep_until moved",
    "groups returns",
    laziness=np.float64,
    stalls=(np.int64, len(Stall)),
)
CONFIGURATION = _record("ii load_cycles cores cores_end links links_end registers registers_end")
CLOCK = _record(
    "cycle configuration launched launches core group round op returner is_plan is_random is_draining", random=np.uint64
)


class Datapath(NamedTuple):
    ops: Any
    terms: Any
    cells: Any
    words: Any
    spans: Any


class Footprints(NamedTuple):
    origins: Any
    marks: Any  # in the order of the datapath's words


class Fabric(NamedTuple):
    configurations: Any
    cores: Any
    groups: Any
    rows: Any
    links: Any
    tokens: Any


# Zeonica's timing adds a row to each core, link and group. A link's tokens lie in one ring, and a wire counts how many
# of them have come how far. The two wires between two tiles share a connection, whose fields lie in one of them.
NODE = _record(
    "next_tick steps period inward outward ports_end is_host held_until is_access is_direct "
    "lag last bank_wait wait wait_since wait_wire origin"
)
WIRE = _record(
    "ready incoming outgoing ready_room incoming_room outgoing_room source target fed "
    "connection next_tick turn first second origin"
)
# A group's time is that in the schedule. It counts the stalls that it has met, and those that it has caused anywhere.
STEP = _record("time delays delays_end is_split", stalls=(np.int64, len(Stall)), caused=(np.int64, len(Stall)))
DELAY = _record("since cycles")  # of an op. With 0 cycles, its whole group is not delayed
PORT = _record("wire")
EVENT = _record("time who")
BANK = _record("free launch")
BANKING = _record("latency busy interleave is_ideal")  # an access keeps its bank for `busy` cycles


TRIP = 2  # the cycles that a request and its reply travel, where an access goes through the Router port


class Mesh(NamedTuple):
    nodes: Any
    wires: Any
    steps: Any
    delays: Any
    ports: Any
    ticks: Any  # of nodes
    transfers: Any  # the ticks of connections
    banks: Any
    banking: Any


MESH = NODE, WIRE, STEP, DELAY, PORT, EVENT, EVENT, BANK, BANKING


def table(rows: list[dict[str, int]], record: np.dtype[Any]) -> Any:
    """The fields that a row leaves out are 0."""
    made = np.zeros(len(rows), record)
    for name in {name for row in rows for name in row}:
        made[name] = [row.get(name, 0) for row in rows]
    return made
