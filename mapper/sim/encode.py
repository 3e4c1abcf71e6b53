"""Encode ops as rows for the compiled loops.

What the loops cannot do is left to the target's own `fire` in Python, which reports every fault and computes on values
of more than 64 bits.
"""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from mapper.ir.meaning import Firing, Memory, Value
from mapper.ir.opcodes import address_terms
from mapper.ir.ops import Op
from mapper.ir.types import bits, is_float, is_pointer, wrap
from mapper.sim.firing_rules import CODES, rules_of
from mapper.sim.loops.kinds import OUTCOMES, Code, Kind
from mapper.sim.loops.records import CELL, FALSE_CELL, NEVER, OP, TERM, Datapath, table
from mapper.sim.memory import FlatMemory, halves, whole

_IN_BYTES = {Kind.LOAD: Kind.LOAD_BYTES, Kind.STORE: Kind.STORE_BYTES}
# These only pass a value on, so the compiled loops can fire them on more than 64 bits too.
_CARRYING = {Kind.PHI, Kind.SELECT, Kind.GRANT_ONCE, Kind.GRANT_ALWAYS, Kind.GRANT_PREDICATE, Kind.RETURN}

_POINTER_COPIES = ("constant", "mov", "in_array")


class Encoder:
    """Builds the datapath's tables. Each value lives in a cell, and an op reads some cells and writes one."""

    def __init__(self, fire: Firing, memory: Memory, keeps_origins: bool = False) -> None:
        """With `keeps_origins`, the high half of a pointer's cell says where the pointer derives from."""
        self.fire, self.memory, self.keeps_origins = fire, FlatMemory(memory), keeps_origins
        self.rows: list[dict[str, int]] = []
        self.origins: dict[int, tuple[Op, Sequence[int]]] = {}  # by row: the op, and the cells that it reads
        self._terms: list[dict[str, int]] = []
        self._cells: list[dict[str, int]] = [{"valid": 1}, {}]  # TRUE_CELL and FALSE_CELL
        self._constants: dict[int, int] = {}
        self._rules = rules_of(fire)

    def cells(self, count: int = 1) -> int:
        """Add so many cells, whose predicates are false, and give the number of the first."""
        self._cells += [{}] * count
        return len(self._cells) - count

    def constant(self, word: int) -> int:
        """Give a cell that holds this word with a true predicate."""
        if word not in self._constants:
            self._constants[word] = len(self._cells)
            self._cells.append(dict(zip(("word", "high", "valid"), (*halves(word), 1), strict=True)))
        return self._constants[word]

    def move(self, source: int, result: int, since: int = 0, until: int = NEVER) -> None:
        self.rows.append({"kind": Kind.MOVE, "a": source, "result": result, "since": since, "until": until})

    def make_true(self, source: int) -> int:
        """Give a cell that holds the word of `source` with a true predicate."""
        result = self.cells()
        self.rows.append({"kind": Kind.GRANT_ALWAYS, "a": source, "result": result, "until": NEVER})
        return result

    def op(
        self, op: Op, sources: Sequence[int], result: int, since: int = 0, until: int = NEVER, offset: int = 0
    ) -> None:
        """Add an op that fires in the rounds from `since` up to `until`. `offset` is added to its address, if any."""
        if op.opcode == "subscript":  # only a probe looks at it
            return
        self.origins[len(self.rows)] = op, sources
        opcode = self._rules.aliases.get(op.opcode, op.opcode)
        kind, type = self._rules.kinds.get(opcode, Kind.UNCOMPILED), op.operands[0].type if op.operands else ""
        terms = _terms(op, kind, sources)
        if op.size and kind in _IN_BYTES:
            kind = _IN_BYTES[kind]
        elif max(bits(op.type), *(bits(x.type) for x in op.operands), 0) > 64 and kind not in _CARRYING:
            kind = Kind.UNCOMPILED
        elif self.keeps_origins and opcode in _POINTER_COPIES and is_pointer(type) and is_pointer(op.type):
            kind, terms = Kind.PHI, [{"cell": sources[0]}]  # a phi copies both halves of a cell
        code, outcomes = CODES.get(opcode, (Code.COPY, ""))
        row = {"kind": kind, "code": code, "outcomes": sum(1 << OUTCOMES.index(each) for each in outcomes)}
        row |= {"width": min(bits(type), 64), "to": bits(op.type), "float_bits": bits(type) if is_float(type) else 0}
        row |= {"result": result, "since": since, "until": until, "gives_value": opcode == "return_value"}
        row |= dict(zip("abc", _first_three(op, kind, sources), strict=False))
        row |= {"offset": offset, "size": op.size}
        if kind == Kind.STORE_BYTES:
            row["to"] = bits(type)
        self.add_row(row, terms)

    def add_row(self, row: dict[str, int], terms: Sequence[dict[str, int]] = ()) -> None:
        self.rows.append(row | {"terms": len(self._terms), "terms_end": len(self._terms) + len(terms)})
        self._terms += terms

    def finish(self) -> Datapath:
        tables = table(self.rows, OP), table(self._terms, TERM), table(self._cells, CELL)
        self.path = Datapath(*tables, self.memory.words, self.memory.spans)
        return self.path

    def value(self, cell: int) -> Value:
        return whole(self.path.cells[cell]), bool(self.path.cells[cell]["valid"])

    def answer(self, index: int, is_first: bool) -> None:
        """Fire in Python the op that a compiled loop has stopped at."""
        (op, sources), row = self.origins[index], self.path.ops[index]
        inputs = [self.value(cell) for cell in sources]
        if self.keeps_origins:
            inputs = [
                (wrap(word, x.type) if is_pointer(x.type) else word, valid)
                for x, (word, valid) in zip(op.operands, inputs, strict=True)
            ]
        if op.opcode == "counter":
            inputs.append((int(row["fired"]), True))
        word, valid = self.fire(op, inputs, is_first, cast(Memory, self.memory))
        self.path.cells[row["result"]] = (*halves(word), valid)
        has_fired = valid if op.type else all(flag for _, flag in inputs)
        if has_fired:
            row["fired"] += 1

    def fired(self) -> dict[str, int]:
        """Count how often each opcode has fired with a true predicate, the most frequent first."""
        counts, total = self.path.ops["fired"].tolist(), Counter[str]()
        for index, (op, _) in self.origins.items():
            total[op.opcode] += counts[index]
        return dict((+total).most_common())


def _first_three(op: Op, kind: Kind, sources: Sequence[int]) -> Sequence[int]:
    """Give the cells of an op's first three operands.

    The fields that these do not fill stay 0, which is TRUE_CELL. A strict phi's missing operand must be false instead.
    """
    if kind in (Kind.STRICT_PHI, Kind.STRICT_PHI_START):
        return [*sources, FALSE_CELL][:2]
    return sources[:2] if op.opcode == "gep" else sources[:3]


def _terms(op: Op, kind: Kind, sources: Sequence[int]) -> list[dict[str, int]]:
    """Give an op's rows of TERM: the inputs of a phi, or the summands of an address."""
    if kind == Kind.PHI:
        return [{"cell": cell} for cell in sources]
    if kind not in (Kind.ADDRESS, Kind.LOAD, Kind.STORE):
        return []
    return address_rows(op, sources)


def address_rows(op: Op, sources: Sequence[int]) -> list[dict[str, int]]:
    """Give the rows of TERM that add up to the address of a gep, a load or a store."""
    terms = zip(address_terms(op), sources[1:] if op.opcode.startswith("store") else sources, strict=True)
    return [{"cell": cell, "width": min(bits(x.type), 64), "stride": stride % 2**32} for (x, stride), cell in terms]
