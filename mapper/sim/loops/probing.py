"""The probes of a reference run, compiled. `sim/probes.py` says where they are put and what they mean."""

from mapper.ir.types import WORD_BYTES
from mapper.sim.loops.arithmetic import Word, extended
from mapper.sim.loops.firing import address, row_of
from mapper.sim.loops.kinds import Code, Kind
from mapper.sim.loops.records import NONE, Datapath, Footprints
from mapper.support.jit import Table, greater, inlined, lesser


@inlined
def _mark(origin: Table, mark: Table, is_store: bool) -> None:
    """Record an access to one word, and whether two groups now share a word that is written."""
    if mark.group == 0:
        mark.group = origin.group
    elif mark.group != origin.group:
        mark.other_group = origin.group
    if is_store:
        mark.is_written = 1
    if mark.is_written and mark.other_group:
        origin.rival = mark.other_group if mark.group == origin.group else mark.group


@inlined
def _record_access(path: Datapath, footprints: Footprints, op: Table) -> bool:
    """Add an access that has just run to its origin's footprint. Say whether its address was misaligned."""
    place = address(path, op)
    if place == NONE:
        return False
    first, last = place, place
    if op.size:
        first, last = place // WORD_BYTES, (place + op.size - 1) // WORD_BYTES
    origin = footprints.origins[path.cells[path.terms[op.terms].cell].high]
    origin.lowest, origin.highest = lesser(origin.lowest, first), greater(origin.highest, last)
    if first < origin.own_end and last >= origin.own_start:
        origin.reaches_own = 1
    if origin.group:
        row = row_of(path.spans, first)
        for offset in range(last - first + 1):
            _mark(origin, footprints.marks[row + offset], op.kind == Kind.PROBE_STORE)
    return bool(place & (op.align - 1))


@inlined
def _overflows(code: int, x: Word, y: Word, result: Word, width: int) -> bool:
    """Say whether `result` differs from the exact result. All three numbers are signed."""
    if code == Code.ADD:
        return bool((x ^ result) & (y ^ result) < 0)
    if code == Code.SUB:
        return bool((x ^ y) & (x ^ result) < 0)
    if code == Code.SHL:
        return bool(result >> y != x if 0 <= y < width else x != 0)
    # A product that has wrapped is off by a multiple of 2**width, which is far more than the rounding of doubles.
    return bool(abs(float(x) * float(y) - float(result)) > float(1 << (width - 2)))


@inlined
def probe(path: Datapath, footprints: Footprints, op: Table) -> None:
    """Run a probe's test, and count it as fired if the test fails."""
    a, b, c = path.cells[op.a], path.cells[op.b], path.cells[op.c]
    if not (a.valid & b.valid & c.valid):
        return
    if op.kind <= Kind.PROBE_STORE:
        if _record_access(path, footprints, op):
            op.fired += 1
        return
    x, y, z = extended(a.word, op.width), extended(b.word, op.width), extended(c.word, op.width)
    if op.kind == Kind.PROBE_OVERFLOW:
        if _overflows(op.code, x, y, z, op.width):
            op.fired += 1
    elif not y <= x < z:
        op.fired += 1
