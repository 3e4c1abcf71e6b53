"""The least cycles that a program could take on some arguments, measured in a run of its source.

The run counts the arithmetic on data and the accesses that no schedule avoids. Each needs a slot of its own. Where it
is in doubt whether a compiler could save an op, the op is left out. docs/benchmark.md states what remains assumed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from mapper.ir.cfg import Function
from mapper.ir.loops import latches
from mapper.ir.opcodes import OPCODES, RESIZES, is_access, is_pure
from mapper.ir.ops import FALSE, Op, Operand, Ref
from mapper.ir.types import I1, WORD_BYTES, is_pointer
from mapper.machine.array import Array
from mapper.result.result import Result
from mapper.run.running import MAX_CYCLES
from mapper.sim.encode import Encoder, address_rows
from mapper.sim.interpret import run_reference
from mapper.sim.layout import ArgumentLayout
from mapper.sim.loops.kinds import Kind
from mapper.sim.loops.records import MARK, NEVER, ORIGIN, Datapath, Footprints, table
from mapper.sim.probes import Probes
from mapper.targets import TARGETS

_FREE = {"constant", "mov", "not", "fneg", "cast", "cast_bitcast", "cast_extf", "cast_truncf", *RESIZES}
_LINEAR = {"add", "sub", "mul", "shl", "gep", "in_array", *RESIZES}
# By an op that does the work of two: the opcodes of the first, and those of the second, which reads its result.
_FUSIONS = {
    "mul_add": (("mul", "shl"), ("add", "sub")),
    "fmul_fadd": (("fmul",), ("fadd", "fsub")),
    "fadd_fadd": (("fadd", "fsub"), ("fadd", "fsub")),
}
_LOADS, _STORES = 1, 2  # the groups of the probes


class Work(NamedTuple):
    """The ops that a run cannot do without."""

    arithmetic: int
    loads: int
    stores: int

    def least_cycles(self, array: Array) -> int:
        memory_tiles = [tile for tile in array.tiles if array.runs(tile, "load") or array.runs(tile, "store")]
        accesses = self.loads + self.stores
        return ceil(max((self.arithmetic + accesses) / len(array.tiles), accesses / max(len(memory_tiles), 1)))


def work_of(result: Result, inputs: ArgumentLayout) -> Work | None:
    """Run a result's source on these inputs. Give None for Neura IR whose accesses or blocks cannot be counted."""
    source = result.source
    if not isinstance(source, Function) or any(op.opcode == "memset" for op in source.ops):
        return None
    run = _Run(_without_checks(source), inputs)
    executed = TARGETS[result.options.target].opcodes
    fusions = [pair for opcode, pair in _FUSIONS.items() if opcode in executed and result.array.offers(opcode)]
    return Work(_Arithmetic(run).total(fusions), run.loads, run.stores)


def _without_checks(source: Function) -> Function:
    """Remove what only tests the arguments, since no program has it."""
    return source.rewritten(lambda op, _: FALSE if op.opcode in ("assert", "subscript") else None).without_dead_ops()


class _AccessProbes(Probes):
    """Makes each access an origin of its own. All loads form one group, and all stores another.

    A word's mark then says whether a load or a store came first. An access of several words marks only the first,
    since some targets need no more than one op for it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[int, int] = {}  # by the id of an op, its row in the datapath
        self.origins: dict[int, int] = {}  # by the id of an access, its row in the table of origins
        self._groups: list[int] = []

    def add_after(self, code: Encoder, op: Op, sources: Sequence[int], result: int) -> None:
        self.rows[op.id] = len(code.rows) - 1
        if is_access(op):
            writes = OPCODES[op.opcode].writes
            self.origins[op.id] = len(self._groups)
            self._groups.append(_STORES if writes else _LOADS)
            # A probe finds its origin in the high half of its address's first term. This term adds 0 to the address.
            origin = {"cell": code.constant(self.origins[op.id] << 64), "width": 32, "stride": 1}
            row = {"kind": Kind.PROBE_STORE if writes else Kind.PROBE_LOAD, "size": min(op.size, 1), "align": 1}
            code.add_row(row, [origin, *address_rows(op, sources)])

    def start(self, path: Datapath) -> Footprints:
        origins = table([{"group": group, "lowest": NEVER, "highest": -1} for group in self._groups], ORIGIN)
        self.path, self.footprints = path, Footprints(origins, np.zeros(len(path.words), MARK))
        return self.footprints


class _Run:
    """A run of a source: how often each op ran, and what became of the words of memory."""

    def __init__(self, source: Function, inputs: ArgumentLayout) -> None:
        self.source, self._probes = source, _AccessProbes()
        places, after = np.array(sorted(inputs.memory), np.int64), dict(inputs.memory)
        counters = {block.label: max(source.by_id) + 1 + number for number, block in enumerate(source.blocks)}
        run_reference(_with_counters(source, counters), inputs.words, after, MAX_CYCLES, probes=self._probes)

        fired = self._probes.path.ops["fired"].tolist()
        self.runs = {op.id: fired[self._probes.rows[counters[b.label]]] for b in source.blocks for op in b.ops}
        marks, is_callers = self._probes.footprints.marks, ~np.isin(places, inputs.own)
        self._written = places[marks["is_written"] != 0]
        self.loads = int((is_callers & (marks["group"] == _LOADS)).sum())
        changed = [place for place in places[is_callers].tolist() if after[place] != inputs.memory[place]]
        # A changed word without a mark belongs to the wide store that has marked the nearest word below it.
        self.stores = len(set(self._written.searchsorted(changed, "right").tolist()))

    def fixed_elements(self, load: Op) -> int | None:
        """Count the elements from the lowest to the highest that a load has read. Give None if any was written."""
        origin = self._probes.footprints.origins[self._probes.origins[load.id]]
        start, end = int(origin["lowest"]), int(origin["highest"]) + 1
        if end <= start or self._written.searchsorted(start) != self._written.searchsorted(end):
            return None
        return ceil((end - start) * WORD_BYTES / (load.size or WORD_BYTES))


def _with_counters(source: Function, ids: Mapping[int, int]) -> Function:
    """Give each block an op whose firings count its runs. `ids` has those ops' ids, by label."""
    blocks = (
        replace(block, ops=(*block.ops[:-1], Op(ids[block.label], "mov", (FALSE,), I1), block.terminator))
        for block in source.blocks
    )
    return replace(source, blocks=tuple(blocks))


class _Arithmetic:
    """Counts how often each op of a run had to compute on data.

    Data are what is loaded, and what a loop carries, unless that only counts. An op need not run more often than its
    data change, nor more often than there are combinations of its operands.
    """

    def __init__(self, run: _Run) -> None:
        self.run, self.ops = run, run.source.by_id
        self.readers: dict[int, list[Op]] = defaultdict(list)
        for op in self.ops.values():
            for ref in op.refs:
                self.readers[ref.id].append(op)
        self.repeats: dict[int, list[Operand]] = {}  # by the phi of a loop's header, what its back edges bring
        for header, sources in latches(run.source).items():
            block = run.source.by_label[header]
            for phi in block.phis:
                self.repeats[phi.id] = [phi.operands[block.predecessors.index(label)] for label in sources]
        self.changes: dict[int, int] = {}  # how often each value may change
        self.values: dict[int, int] = {}  # how many different values it may have
        for op in self.ops.values():
            self.changes[op.id], self.values[op.id] = self._variety(op)
        self.data_changes: dict[int, int] = {}  # how often the data in each value change; 0 if it has none
        for op in self.ops.values():
            self.data_changes[op.id] = min(self.changes[op.id], self._data_changes(op))

    def total(self, fusions: Sequence[tuple[Sequence[str], Sequence[str]]]) -> int:
        """Add up the ops. One that all its readers can take in does not count, and each reader takes in only one."""
        in_addresses, fused, taken = self._in_addresses(), set[int](), set[int]()
        counted = [op for op in self.ops.values() if _is_arithmetic(op) and op.id not in in_addresses]
        needed = {op.id: min(self.data_changes[op.id], self.values[op.id]) for op in counted}
        for op in sorted(counted, key=lambda op: -needed[op.id]):
            seconds = {opcode for firsts, opcodes in fusions if op.opcode in firsts for opcode in opcodes}
            pair = {op.id, *(reader.id for reader in self.readers[op.id])}
            if taken.isdisjoint(pair) and all(reader.opcode in seconds for reader in self.readers[op.id]):
                fused.add(op.id)
                taken |= pair
        return sum(count for id, count in needed.items() if id not in fused)

    def _variety(self, op: Op) -> tuple[int, int]:
        """Give how often an op's value may change, and how many different values it may have."""
        runs = self.run.runs[op.id]
        elements = self.run.fixed_elements(op) if OPCODES[op.opcode].reads else None
        if not is_pure(op) and elements is None:
            return runs, runs
        changes = min(runs, max((self.changes[ref.id] for ref in op.refs), default=1))
        values = min(changes, elements or prod(self.values[ref.id] for ref in set(op.refs)))
        return 1 if values == 1 else changes, values

    def _data_changes(self, op: Op) -> int:
        if op.id in self.repeats:
            return 0 if self._is_counter(op) else self.changes[op.id]
        if is_access(op):
            return self.changes[op.id]
        return max((self.data_changes[ref.id] for ref in op.refs), default=0)

    def _is_counter(self, phi: Op) -> bool:
        """Say whether each iteration only adds to a phi, and adds something that changes less often."""
        for following in self.repeats[phi.id]:
            step = self.ops[following.id] if isinstance(following, Ref) else None
            if step is None or step.opcode not in ("add", "sub", "gep") or phi.ref not in step.operands:
                return False
            if any(ref != phi.ref and self.changes[ref.id] >= self.run.runs[step.id] for ref in step.refs):
                return False
        return True

    def _in_addresses(self) -> set[int]:
        """Find the linear ops that only make addresses, which a program may have in some cheaper way."""
        found: set[int] = set()
        for op in reversed(self.ops.values()):
            is_index = op.opcode in _LINEAR and all(reader.id in found for reader in self.readers[op.id])
            if is_index or (is_pointer(op.type) and is_pure(op)):
                found.add(op.id)
        return found


def _is_arithmetic(op: Op) -> bool:
    """Leave out copies and changes of width, and the logic of conditions, which predicates may do."""
    is_logic = bool(op.operands) and all(operand.type == I1 for operand in op.operands)
    return is_pure(op) and op.opcode not in _FREE and not is_logic
