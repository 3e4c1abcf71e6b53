"""Watching a reference run: where its pointers reach, and whether its accesses and its arithmetic keep to a rule.

Every pointer carries its origin: the argument that it derives from through gep, phi and sel, or the kernel's own
objects. A pointer that was loaded, or made from an integer, has none until an `in_array` mark names one. Probes are
extra rows after the ops that they watch, so one run at the usual speed answers every question.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mapper.ir.marks import array_name
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Arg, Const, Op
from mapper.ir.types import I32, WORD_BYTES, bits, is_pointer, wrap
from mapper.sim.encode import Encoder, address_rows
from mapper.sim.loops.kinds import Code, Kind
from mapper.sim.loops.records import MARK, NEVER, ORIGIN, Datapath, Footprints, table

OWN = -1  # stands for the kernel's own objects, where other numbers are the positions of arguments

_NO_ORIGIN = 0
_FIRST_ARGUMENT = 2  # the row of argument 0 in the table of origins, after those for no origin and for OWN


@dataclass
class Probes:
    """What to watch in one run. After the run, its methods say what was seen."""

    arguments: int = 0  # how many the kernel has
    own: range = range(0)  # the words of the kernel's own objects
    # By origin, a positive number. Origins with different numbers are not to share a word that is written.
    groups: Mapping[int, int] = field(default_factory=dict)
    arrays: Sequence[str] = ()  # the marked arrays that are origins. Each is a group of its own
    on_word: Collection[str] = ()  # the marked arrays whose pointers are to begin on a word
    lines: Collection[int] = ()  # those whose subscripts are to be in bounds
    exact: Collection[int] = ()  # the ids of the add, sub, mul and shl ops that are not to overflow
    indices: Mapping[tuple[int, int], range] = field(default_factory=dict)  # where operands are to lie, by op and place
    loaded: Mapping[int, range] = field(default_factory=dict)  # by the id of a load, where its value is to lie

    def __post_init__(self) -> None:
        self._rows: dict[str, dict[int, Op]] = defaultdict(dict)  # by test, the op that each probe watches
        first = _FIRST_ARGUMENT + self.arguments
        self._array_origins = {name: row for row, name in enumerate(self.arrays, first)}

    def origin_of(self, operand: Arg | Const) -> int:
        """Give the row in the table of origins that this operand starts with."""
        if not is_pointer(operand.type):
            return _NO_ORIGIN
        if isinstance(operand, Arg):
            return _FIRST_ARGUMENT + operand.index
        return self._array_origins.get(operand.symbol, _FIRST_ARGUMENT + OWN) if operand.symbol else _NO_ORIGIN

    def add_after(self, code: Encoder, op: Op, sources: Sequence[int], result: int) -> None:
        """Add the probes of an op that has just been encoded."""
        if is_access(op) and op.opcode != "memset":
            kind = Kind.PROBE_STORE if OPCODES[op.opcode].writes else Kind.PROBE_LOAD
            row = {"kind": kind, "a": sources[0], "size": op.size, "align": min(op.align or 1, WORD_BYTES)}
            self._rows["access"][len(code.rows)] = op
            code.add_row(row, address_rows(op, sources))
        if op.opcode == "in_array":
            self._add_after_mark(code, op, sources, result)
        if op.opcode == "subscript" and op.line in self.lines:
            self._rows["subscript"][len(code.rows)] = op
            code.add_row(
                {"kind": Kind.PROBE_RANGE, "width": 32, "a": sources[0], "b": code.constant(0), "c": sources[1]}
            )
        if op.id in self.exact:
            self._add_overflow_test(code, op, sources, result)
        for position, operand in enumerate(op.operands):
            if (op.id, position) in self.indices:
                self._rows["arithmetic"][len(code.rows)] = op
                code.add_row(_range_test(code, sources[position], operand.type, self.indices[op.id, position]))
        if op.id in self.loaded:
            self._rows["load"][len(code.rows)] = op
            code.add_row(_range_test(code, result, op.type, self.loaded[op.id]))

    def start(self, path: Datapath) -> Footprints:
        """Make the tables that the run fills in."""
        fresh = {"lowest": NEVER, "highest": -1, "own_start": self.own.start, "own_end": self.own.stop}
        groups = [0, *(self.groups.get(origin, 0) for origin in range(OWN, self.arguments))]
        groups += [max(groups) + 1 + number for number in range(len(self.arrays))]
        self._path, self._origins = path, table([fresh | {"group": group} for group in groups], ORIGIN)
        return Footprints(self._origins, np.zeros(len(path.words) if self.groups else 0, MARK))

    def reach(self, argument: int) -> range:
        """Give the words from the lowest to the highest that was accessed through an argument."""
        row = self._origins[_FIRST_ARGUMENT + argument]
        return range(int(row["lowest"]), int(row["highest"]) + 1)

    def reaches_own(self, argument: int) -> bool:
        return bool(self.own) and bool(self._origins[_FIRST_ARGUMENT + argument]["reaches_own"])

    def groups_meet(self) -> bool:
        """Say whether a word that was written was accessed by two groups."""
        return bool(self._origins["rival"].any())

    def misaligned(self) -> list[Op]:
        return self._failed("access")

    def off_word(self) -> list[Op]:
        """Give the marks of `on_word` whose pointer did not begin on a word."""
        return self._failed("word")

    def out_of_bounds(self) -> list[Op]:
        """Give the subscripts on `lines` that have left their arrays."""
        return self._failed("subscript")

    def overflowed(self) -> list[Op]:
        """Give the ops of `exact` that have overflowed, and those of `indices` whose operand did not fit."""
        return self._failed("arithmetic")

    def out_of_range(self) -> list[Op]:
        """Give the loads whose value did not lie in its range."""
        return self._failed("load")

    def _failed(self, test: str) -> list[Op]:
        return [op for row, op in self._rows[test].items() if self._path.ops[row]["fired"]]

    def _add_after_mark(self, code: Encoder, mark: Op, sources: Sequence[int], result: int) -> None:
        pointer, name = sources
        if array_name(mark) in self._array_origins:  # an address takes its origin from the cell `a`
            code.add_row(
                {"kind": Kind.ADDRESS, "a": name, "result": result}, [{"cell": pointer, "width": 32, "stride": 1}]
            )
        if mark.align and array_name(mark) in self.on_word:
            byte, mask = code.cells(), code.constant(WORD_BYTES - 1)
            row = {"kind": Kind.PURE, "code": Code.AND, "width": 32, "to": 32}
            code.add_row(row | {"a": pointer, "b": mask, "result": byte})
            self._rows["word"][len(code.rows)] = mark
            code.add_row(_range_test(code, byte, I32, range(1)))

    def _add_overflow_test(self, code: Encoder, op: Op, sources: Sequence[int], result: int) -> None:
        self._rows["arithmetic"][len(code.rows)] = op
        if bits(op.type) > 64:
            code.add_row(_range_test(code, result, op.type, range(0)))
            return
        row = {"kind": Kind.PROBE_OVERFLOW, "code": Code[op.opcode.upper()], "width": bits(op.type)}
        code.add_row(row | {"a": sources[0], "b": sources[1], "c": result})


def _range_test(code: Encoder, cell: int, type: str, allowed: range) -> dict[str, int]:
    """Make a probe of a signed value's range. Compiled code cannot judge over 64 bits, so any such value fails it."""
    if bits(type) > 64:
        type, allowed = "i64", range(0)
    low, end = code.constant(wrap(allowed.start, type)), code.constant(wrap(allowed.stop, type))
    return {"kind": Kind.PROBE_RANGE, "width": bits(type), "a": cell, "b": low, "c": end}
