"""Sliding windows: a word that an earlier trip has loaded is handed on in registers, and not loaded again.

Every op costs a slot in every pass, so loads before the loop would save nothing. The loop starts a few trips early
instead, in which only the leading loads run, and fill the window.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import pairwise

from mapper.analysis.addresses import Addresses
from mapper.analysis.polynomials import Polynomials, constant_of, slope
from mapper.ir.nest import UNSET, Guarded, Item, Loop, Nest, drained, loops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32
from mapper.loops.counters import plus, step_of

_SLIDING_OPS = 5  # that count the early trips of a sliding window


def slide(nest: Nest, toll: float = 0) -> Nest:
    """Wherever the ops that it saves outweigh the trips that it adds. Each access costs `toll` slots more."""
    values, addresses, emit = Polynomials(nest), Addresses(nest), nest.builder()
    loops = (loop for loop in loops_of(nest.body) if loop.is_innermost and values.extent(loop))
    chains = {
        loop.identity: list(_chains(loop, values, addresses))
        for loop in loops
        if all(step_of(phi, emit) for phi in loop.phis)
    }

    def change(loop: Loop, _: int) -> Iterator[Item]:
        found, size = chains.get(loop.identity, []), len(nest.by_id) + toll * sum(map(is_access, loop.defined.values()))

        def slots(lead: int) -> float:
            saved = (1 + toll) * sum(len(chain) // (lead + 1) * lead for chain in found)
            return (size - saved + _SLIDING_OPS * bool(lead)) * (loop.trips + lead)

        lead = min(range(max(map(len, found), default=1)), key=slots)
        runs = [chain[n : n + lead + 1] for chain in found for n in range(0, len(chain) - lead, lead + 1)]
        yield from _slid(loop, runs, lead, emit) if lead else [loop]

    return nest.with_loops(change)


def _chains(loop: Loop, values: Polynomials, addresses: Addresses) -> Iterator[list[Op]]:
    """Loads of which each reads what the one before it did a trip earlier."""
    stored = addresses.arrays_of(op for op in loop.defined.values() if OPCODES[op.opcode].writes)
    trip, streams = values.atom(loop), defaultdict[Hashable, dict[int, Op]](dict)
    for load in (x.op for x in loop.body if isinstance(x, Guarded) and x.op.opcode == "load" and not x.guard):
        address = values.address(load) or {}
        step = constant_of(slope(address, trip))
        moves = any(atom != trip and len(values.home(atom)) >= len(values.home(trip)) for m in address for atom in m)
        if step and not moves and not addresses.can_touch(load, stored):
            ahead, rest = divmod(address.get((), 0), step)
            streams[frozenset((m, f) for m, f in address.items() if m), rest, load.type, load.size][ahead] = load
    for loads in streams.values():
        for first in (ahead for ahead in loads if ahead + 1 not in loads):
            length = next(n for n in range(len(loads) + 1) if first - n not in loads)
            yield [loads[first - n] for n in range(length)]


def _slid(loop: Loop, runs: list[list[Op]], lead: int, emit: Builder) -> Iterator[Item]:
    emit.line = loop.line
    firsts = [plus(emit, phi.operands[0], -lead * (step_of(phi, emit) or 0)) for phi in loop.phis]
    yield from drained(emit, loop.guard)
    phis = [phi.reading((first, phi.operands[1])) for phi, first in zip(loop.phis, firsts, strict=True)]
    over = Ref(emit.fresh_id(), I32)
    phis.append(Op(over.id, "phi", (const(0, I32), emit("add", over, 1)), I32, loop.line))
    is_full = emit("icmp_ule", lead, over)
    windows = [
        Op(load.id, "phi", (Const(0, load.type, UNSET), before.ref), load.type, load.line)
        for run in runs
        for before, load in pairwise(run)
    ]
    handed, leading = {phi.id for phi in windows}, {run[0].id for run in runs}
    body = drained(emit, ())
    for item in (item for item in loop.body if isinstance(item, Guarded) and item.op.id not in handed):
        waits = is_access(item.op) and item.op.id not in leading
        body.append(Guarded(item.op, (is_full, *item.guard)) if waits else item)
    yield replace(loop, phis=(*phis, *windows), body=tuple(body), trips=loop.trips + lead)
