"""The rows that Zeonica's timing adds to the simulator's tables: one for each core, each link and each group."""

from typing import Any, NamedTuple

import numpy as np

from mapper.sim.loops.records import Stall, record

ROUND_TRIP = 2  # the cycles that a request and its reply travel, where an access goes through the Router port

# A node is a core, or the host. Its incoming ports are the rows from `inward` up to `outward`, and its outgoing ones
# go on up to `ports_end`. `lag` is the most that it has been behind its schedule, and `last` is the group that it fired
# last. `wait` is the cause for which its next group waits, on `wait_wire`, since the cycle `wait_since`.
NODE = record(
    "next_tick steps period inward outward ports_end is_host held_until is_access is_direct "
    "lag last bank_wait wait wait_since wait_wire origin"
)
# A wire is a link. The link's tokens lie in one ring, and the wire counts how many of them have come how far.
# The two wires between two tiles share a connection, whose fields lie in one of them.
WIRE = record(
    "ready incoming outgoing ready_room incoming_room outgoing_room source target fed "
    "connection next_tick turn first second origin"
)
# A step is a group, with its time in the schedule. It counts the stalls that it has met, and those that it has caused.
STEP = record("time delays delays_end is_split", stalls=(np.int64, len(Stall)), caused=(np.int64, len(Stall)))
DELAY = record("since cycles")  # the latency of an op; one of 0 cycles exempts its whole group from delay
PORT = record("wire")
EVENT = record("time who")
BANK = record("free launch")  # the cycle from which a bank is free, and the launch in which that was set
BANKING = record("latency busy interleave is_ideal")  # an access keeps its bank for `busy` cycles


class Mesh(NamedTuple):
    """All the tables of Zeonica's timing."""

    nodes: Any
    wires: Any
    steps: Any
    delays: Any
    ports: Any
    ticks: Any  # the heap of the nodes that are due
    transfers: Any  # the heap of the connections that are due
    banks: Any
    banking: Any


MESH = NODE, WIRE, STEP, DELAY, PORT, EVENT, EVENT, BANK, BANKING  # the type of the rows of each table
