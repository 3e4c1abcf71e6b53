"""Find the arithmetic that a kernel's addresses and trip counts rest on. The requirement `no_overflow` covers it.

It is whatever reaches an address, or a test of a counter that ends a loop, through nothing but sums, products, shifts
to the left, resizes and choices. So a hash that is masked before it indexes a table is free to wrap.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.loops import natural_loops
from mapper.ir.opcodes import COPIES, PHIS, RESIZES, address_terms, is_access
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.types import ADDRESSABLE_WORDS, BYTE_POINTER, I1, WORD_BYTES, bits
from mapper.support.digraph import Digraph

_ARITHMETIC = frozenset({"add", "sub", "mul", "shl"})
_CARRYING = PHIS | COPIES | RESIZES | {"sel", "gep", "in_array"}
_STEPPING = _CARRYING | {"add", "sub"}

_SIGNED_WORD = range(-(2**31), 2**31)

OpFilter = Callable[[Op], bool]


@dataclass(frozen=True)
class Indexing:
    """The ops that must not overflow, and the operands that must lie in a range."""

    arithmetic: frozenset[int] = frozenset()  # the ids of the add, sub, mul and shl ops
    # Where the operands that make an address are to lie, by the id of the op that reads each and its position there.
    ranges: Mapping[tuple[int, int], range] = field(default_factory=dict)


def indexing_of(code: Function | Graph) -> Indexing:
    ops = code.by_id
    accesses = [op for op in ops.values() if is_access(op)]
    roots = [operand for access in accesses for operand, _ in address_terms(access)]
    if isinstance(code, Function):
        roots += [operand for test in _tests_of_counters(code) for operand in test.operands]
    found = [ops[id] for id in _sources(ops, roots, _is_linear)]
    ranges = {(op.id, position): _SIGNED_WORD for op in (*accesses, *found) for position in _narrowed(ops, op)}
    for gep in (op for op in found if op.opcode == "gep" and op.type == BYTE_POINTER):
        ranges |= _steps(gep)
    return Indexing(frozenset(op.id for op in found if op.opcode in _ARITHMETIC), ranges)


def _steps(gep: Op) -> dict[tuple[int, int], range]:
    """Bound the pointer and each step of a gep by the size of the memory.

    An address that counts bytes would wrap sooner than one that counts words.
    """
    ranges = {}
    for position, (operand, stride) in enumerate(address_terms(gep)):
        most = ADDRESSABLE_WORDS * WORD_BYTES // max(abs(stride), 1)
        if bits(operand.type) >= 32 and not isinstance(operand, Const):
            ranges[gep.id, position] = range(-most, most + 1)
    return ranges


def _data(op: Op) -> tuple[Operand, ...]:
    """Give the operands that are values, and not conditions."""
    if op.opcode == "sel":
        return op.operands[1:]
    return op.operands[:1] if op.opcode == "grant_predicate" else op.operands


def _is_linear(op: Op) -> bool:
    if op.opcode in RESIZES and bits(op.operands[0].type) < 32:
        return False
    return op.opcode in _CARRYING | _ARITHMETIC and bits(op.type) >= 32


def _sources(ops: Mapping[int, Op], values: Iterable[Operand], is_followed: OpFilter) -> set[int]:
    """Give the ids of the ops that reach these values, searching back only through ops that `is_followed` accepts."""
    waiting, found = list(values), set[int]()
    while waiting:
        value = waiting.pop()
        if isinstance(value, Ref) and value.id not in found and is_followed(ops[value.id]):
            found.add(value.id)
            waiting += _data(ops[value.id])
    return found


def _narrowed(ops: Mapping[int, Op], op: Op) -> list[int]:
    """Give the positions at which the op uses a value of over 32 bits as an index.

    Truncating an argument or a loaded value does not count, since that is how two fields that came as one are parted.
    """
    wide = [position for position, operand in enumerate(op.operands) if bits(operand.type) > 32]
    if op.opcode == "gep" or is_access(op):
        first_index = len(op.operands) - len(address_terms(op)) + 1
        return [position for position in wide if position >= first_index]
    is_computed = any(ops[ref.id].opcode in _ARITHMETIC | PHIS for ref in op.refs)
    return wide if op.opcode in RESIZES and bits(op.type) == 32 and is_computed else []


def _tests_of_counters(function: Function) -> Iterator[Op]:
    """Yield the comparisons that decide whether a loop with a counter ends, and that read some loop's counter."""
    ops, blocks = function.by_id, function.by_label
    flow = Digraph.of({block.label: block.successors for block in function.blocks})
    counters, conditions = set[int](), list[Operand]()
    for header, (_, body) in natural_loops(flow, function.blocks[0].label).items():
        inside = {op.id for label in body for op in blocks[label].ops}
        if own := [phi.id for phi in blocks[header].phis if _is_counter(ops, phi, inside)]:
            counters.update(own)
            exits = [blocks[label] for label in body if not body.issuperset(blocks[label].successors)]
            conditions += [operand for block in exits for operand in block.terminator.operands]
    for test in _comparisons(ops, conditions):
        if not counters.isdisjoint(_sources(ops, test.operands, _is_linear)):
            yield test


def _is_counter(ops: Mapping[int, Op], phi: Op, loop: set[int]) -> bool:
    """Say whether a source iteration of the loop can get the phi's next value by adding to its last."""
    return phi.id in _sources(ops, phi.operands, lambda op: op.id in loop and op.opcode in _STEPPING and _is_linear(op))


def _comparisons(ops: Mapping[int, Op], conditions: Iterable[Operand]) -> Iterator[Op]:
    """Yield the comparisons of integers that these conditions are made of."""
    waiting, seen = list(conditions), set[int]()
    while waiting:
        value = waiting.pop()
        if isinstance(value, Ref) and value.type == I1 and value.id not in seen:
            seen.add(value.id)
            waiting += ops[value.id].operands
            if ops[value.id].opcode.startswith("icmp"):
                yield ops[value.id]
