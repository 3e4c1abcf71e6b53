"""Ops as rows for the compiled loops.

What those do not do is left to the target's own `fire`: it words every fault, and computes on more than 64 bits.
"""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from mapper.ir.meaning import Firing, Memory, Value
from mapper.ir.opcodes import FLOAT_TESTS, address_terms
from mapper.ir.ops import Op
from mapper.ir.types import bits, is_float, is_pointer, wrap
from mapper.sim.loops.records import CELL, FALSE_CELL, NEVER, OP, OUTCOMES, TERM, Code, Datapath, Kind, table
from mapper.sim.memory import FlatMemory, halves, whole
from mapper.targets.neura.ops import NEURA
from mapper.targets.zeonica.ops import ZEONICA

_NAMED_OTHERWISE = {
    Code.COPY: "constant mov zext cast cast_trunc cast_extui cast_i64_to_i32 cast_index_to_int cast_bitcast",
    Code.SEXT: "cast_i32_to_i64 cast_int_to_index",
    Code.FCOPY: "cast_extf cast_truncf",
    Code.FPTOI: "cast_fptosi cast_fptoui",
    Code.SITOFP: "cast_sitofp",
    Code.UITOFP: "cast_uitofp",
}
_ORDERINGS = {"lt": "l", "le": "le", "gt": "g", "ge": "ge"}

# Each pure opcode's code, and for a comparison the outcomes that make it true.
_CODES = (
    {code.name.lower(): (code, "") for code in Code}
    | {name: (code, "") for code, names in _NAMED_OTHERWISE.items() for name in names.split()}
    | {"icmp_eq": (Code.UCMP, "e"), "icmp_ne": (Code.UCMP, "lg")}
    | {f"icmp_s{name}": (Code.SCMP, outcomes) for name, outcomes in _ORDERINGS.items()}
    | {f"icmp_u{name}": (Code.UCMP, outcomes) for name, outcomes in _ORDERINGS.items()}
    | {f"fcmp_{name}": (Code.FCMP, outcomes) for name, outcomes in FLOAT_TESTS.items()}
)
_KINDS = dict.fromkeys(_CODES, Kind.PURE) | {
    "sel": Kind.SELECT,
    "gep": Kind.ADDRESS,
    "load": Kind.LOAD,
    "load_indexed": Kind.LOAD,
    "store": Kind.STORE,
    "store_indexed": Kind.STORE,
    "phi": Kind.PHI,
    "phi_start": Kind.PHI,
    "grant_once": Kind.GRANT_ONCE,
    "grant_always": Kind.GRANT_ALWAYS,
    "grant_predicate": Kind.GRANT_PREDICATE,
    "return_value": Kind.RETURN,
    "return_void": Kind.RETURN,
    "assert": Kind.ASSERT,
}
_IN_BYTES = {Kind.LOAD: Kind.LOAD_BYTES, Kind.STORE: Kind.STORE_BYTES}

_ZEONICA_MEANS = {"icmp_slt": "icmp_ult", "icmp_sgt": "icmp_ugt", "sext": "mov", "zext": "mov", "gep": "add"}
_ZEONICA_KINDS = {
    name: Kind.EAGER if kind == Kind.PURE else kind for name, kind in _KINDS.items() if name in ZEONICA.opcodes
} | {
    "icmp_ugt": Kind.EAGER,
    "icmp_eq": Kind.EAGER_EQUAL,
    "mul_add": Kind.EAGER_MUL_ADD,
    "sel": Kind.EAGER_SELECT,
    "phi": Kind.STRICT_PHI,
    "phi_start": Kind.STRICT_PHI_START,
}
_CARRYING = {Kind.PHI, Kind.SELECT, Kind.GRANT_ONCE, Kind.GRANT_ALWAYS, Kind.GRANT_PREDICATE, Kind.RETURN}  # any width

# By a target's `fire`: the opcodes that it takes for others, and the kind of each.
_RULES: dict[Firing, tuple[dict[str, str], dict[str, Kind]]] = {
    NEURA.fire: ({}, _KINDS),
    ZEONICA.fire: (_ZEONICA_MEANS, _ZEONICA_KINDS),
}


class Encoder:
    """Values live in cells. An op reads cells and writes one."""

    def __init__(self, fire: Firing, memory: Memory, keeps_origins: bool = False) -> None:
        """With `keeps_origins`, the high half of a pointer's cell says where the pointer derives from."""
        self.fire, self.memory, self.keeps_origins = fire, FlatMemory(memory), keeps_origins
        self.rows: list[dict[str, int]] = []
        self.origins: dict[int, tuple[Op, Sequence[int]]] = {}  # by row: the op, and the cells that it reads
        self._terms: list[dict[str, int]] = []
        self._cells: list[dict[str, int]] = [{"valid": 1}, {}]
        self._constants: dict[int, int] = {}
        self._means, self._kinds = _RULES.get(fire, ({}, {}))

    def cells(self, count: int = 1) -> int:
        """The first of so many new ones, which are false."""
        self._cells += [{}] * count
        return len(self._cells) - count

    def constant(self, word: int) -> int:
        if word not in self._constants:
            self._constants[word] = len(self._cells)
            self._cells.append(dict(zip(("word", "high", "valid"), (*halves(word), 1), strict=True)))
        return self._constants[word]

    def move(self, source: int, result: int, since: int = 0, until: int = NEVER) -> None:
        self.rows.append({"kind": Kind.MOVE, "a": source, "result": result, "since": since, "until": until})

    def make_true(self, source: int) -> int:
        result = self.cells()
        self.rows.append({"kind": Kind.GRANT_ALWAYS, "a": source, "result": result, "until": NEVER})
        return result

    def op(
        self, op: Op, sources: Sequence[int], result: int, since: int = 0, until: int = NEVER, offset: int = 0
    ) -> None:
        """`offset` is added to an address."""
        self.origins[len(self.rows)] = op, sources
        opcode = self._means.get(op.opcode, op.opcode)
        kind, type = self._kinds.get(opcode, Kind.UNCOMPILED), op.operands[0].type if op.operands else ""
        terms = _terms(op, kind, sources)
        if op.size and kind in _IN_BYTES:
            kind = _IN_BYTES[kind]
        elif max(bits(op.type), *(bits(x.type) for x in op.operands), 0) > 64 and kind not in _CARRYING:
            kind = Kind.UNCOMPILED
        elif self.keeps_origins and opcode in ("constant", "mov") and is_pointer(type) and is_pointer(op.type):
            kind, terms = Kind.PHI, [{"cell": sources[0]}]  # a phi copies both halves of a cell
        code, outcomes = _CODES.get(opcode, (Code.COPY, ""))
        row = {"kind": kind, "code": code, "outcomes": sum(1 << OUTCOMES.index(each) for each in outcomes)}
        row |= {"width": min(bits(type), 64), "to": bits(op.type), "float_bits": bits(type) * is_float(type)}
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
        """Fire the op that a loop has asked for."""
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
        row["fired"] += valid if op.type else all(flag for _, flag in inputs)

    def fired(self) -> dict[str, int]:
        """How often each opcode has fired with a true predicate, the most frequent first."""
        counts, total = self.path.ops["fired"].tolist(), Counter[str]()
        for index, (op, _) in self.origins.items():
            total[op.opcode] += counts[index]
        return dict((+total).most_common())


def _first_three(op: Op, kind: Kind, sources: Sequence[int]) -> Sequence[int]:
    """Those that an op lacks are a true 0, which is cell 0, but for a phi's."""
    if kind in (Kind.STRICT_PHI, Kind.STRICT_PHI_START):
        return [*sources, FALSE_CELL][:2]
    return sources[:2] if op.opcode == "gep" else sources[:3]


def _terms(op: Op, kind: Kind, sources: Sequence[int]) -> list[dict[str, int]]:
    if kind == Kind.PHI:
        return [{"cell": cell} for cell in sources]
    if kind not in (Kind.ADDRESS, Kind.LOAD, Kind.STORE):
        return []
    return address_rows(op, sources)


def address_rows(op: Op, sources: Sequence[int]) -> list[dict[str, int]]:
    """The rows of TERM that add up to the address of a gep, a load or a store."""
    terms = zip(address_terms(op), sources[1:] if op.opcode.startswith("store") else sources, strict=True)
    return [{"cell": cell, "width": min(bits(x.type), 64), "stride": stride % 2**32} for (x, stride), cell in terms]
