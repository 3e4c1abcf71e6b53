"""Take the masks and sign extensions off a narrow value that a loop carries, so that it is seen to be a reduction.

    s = (s & 255) + x                     ->   s = s + x                   only the low bits of s are ever read
    m = sext x < sext m ? x : m           ->   m = sext x < m ? sext x : m
    f = (f != 0 | t) != 0                 ->   f = f | t                   f is 0 or 1 throughout

A target that has only words spells every `char`, `short` and `bool` in the form on the left.
A value that is read whole after its loop gets its mask there, so that the loop itself can do without.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from mapper.ir.nest import Guarded, Item, Loop, Nest, conditions_of, drained, loops_of, named, substituted
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.ranges import Range, local_range
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits
from mapper.loops.cleanup.short_circuits import without_short_circuits
from mapper.loops.cleanup.signs import sign_extension
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import step_of

_WORD_BITS = bits(I32)
_BITWISE = ("and", "or", "xor")
_CARRYING_UPWARDS = ("add", "sub", "mul", "phi", *_BITWISE)  # no bit of their result depends on a higher one


class _Extension(NamedTuple):
    """A word that is the low `width` bits of `source`."""

    source: Operand
    width: int
    is_signed: bool

    @property
    def values(self) -> Range:
        least = -(1 << self.width - 1) if self.is_signed else 0
        return Range(least, least + (1 << self.width) - 1)

    def of(self, emit: Builder, value: Operand) -> Operand:
        """Emit the same extension of another value."""
        masked, sign = emit("and", value, (1 << self.width) - 1), 1 << self.width - 1
        return emit("add", emit("xor", masked, sign), -sign) if self.is_signed else masked


def widen_totals(nest: Nest) -> Nest:
    """Each step reads the nest anew, since it may rely on masks that the step before has dropped or added."""
    nest = without_short_circuits(nest).without_dead_ops()
    for id in [phi.id for loop in loops_of(nest.body) for phi in loop.phis]:
        nest = _with_mask_after_loop(nest, id)
    demands = _demanded_bits(nest)
    nest = cleaned(_on_carried_values(nest, lambda op, emit: _for_low_bits(op, demands[op.id], emit)))
    for phi in [phi for loop in loops_of(nest.body) for phi in loop.phis]:
        nest = _with_extended_candidates(nest, phi.id)
    return _on_carried_values(nest, _if_idle)


def _extension(op: Op | None, emit: Builder) -> _Extension | None:
    if op is None or op.type != I32:
        return None
    if signed := sign_extension(emit, op):
        return _Extension(signed.source, signed.width, is_signed=True)
    mask = op.operands[1] if op.opcode == "and" else None
    if isinstance(mask, Const) and mask.signed > 0 and not mask.value & (mask.value + 1):
        return _Extension(op.operands[0], mask.value.bit_length(), is_signed=False)
    return None


def _with_mask_after_loop(nest: Nest, id: int) -> Nest:
    """If the phi with this id is narrow and its last value is read whole, extend that once more after the loop.

    This changes no value. It is done only if the loop then needs just the low bits.
    """
    emit, phi = nest.builder(), nest.by_id[id]
    loop = next(each for each in loops_of(nest.body) if phi in each.phis)
    last = next((item.op for item in loop.ops if item.op.ref == phi.operands[1] and not item.guard), None)
    extension = _form_of(last.ref, emit) if last else None
    if last is None or extension is None or last.id not in nest.outliving(loop):
        return nest
    inside = replace(last, id=emit.fresh_id())
    body = (replace(item, op=inside) if isinstance(item, Guarded) and item.op is last else item for item in loop.body)
    renamed = substituted([replace(loop, body=tuple(body))], {last.id: inside.ref})
    emit.line = last.line
    named(emit, last, extension.of(emit, inside.ref))
    changed = nest.replacing(loop, [*renamed, *drained(emit, loop.guard)])
    has_gained = _demanded_bits(changed)[id] <= extension.width < _demanded_bits(nest)[last.id]
    return changed if has_gained else nest


def _form_of(value: Operand, emit: Builder) -> _Extension | None:
    """Give an extension that makes a value, or one of those that it is chosen from, and that would change none."""
    ways = _made_of(value, emit, ("phi", "sel"), Range(0, 0))
    for end in (each for each, op in ways.items() if op is None):
        extension = _extension(emit.source(end), emit)
        if extension and not any(_misfits(ways, extension.values, emit)):
            return extension
    return None


def _on_carried_values(nest: Nest, change: Callable[[Op, Builder], Op | None]) -> Nest:
    """Offer a change to each op that follows from a phi which is no counter. It sees the others as they were."""
    emit = nest.builder()
    carried, changed = set[int](), dict[int, Op]()
    for op in nest.by_id.values():
        if op.opcode == "phi" and step_of(op, emit) is None:
            carried.add(op.id)
        elif is_pure(op) and any(ref.id in carried for ref in op.refs):
            carried.add(op.id)
            if simpler := change(op, emit):
                changed[op.id] = simpler
    return nest.rewritten(lambda op, _: changed.get(op.id)) if changed else nest


def _for_low_bits(op: Op, demand: int, emit: Builder) -> Op | None:
    """Give a simpler op that is right in so many low bits.

    A mask that keeps them goes. A flip of the highest becomes a sum, which cancels the rest of a sign extension.
    """
    extension = _extension(op, emit)
    if extension and demand <= extension.width:
        return replace(op, opcode="mov", operands=(extension.source,))
    flip = op.operands[1] if op.opcode == "xor" and op.type == I32 else None
    if isinstance(flip, Const) and flip.value.bit_count() == 1 and demand <= flip.value.bit_length() < _WORD_BITS:
        return replace(op, opcode="add")
    return None


def _if_idle(op: Op, emit: Builder) -> Op | None:
    """Give a `mov` for an op that extends a value, or turns it into 0 or 1, if the value always has that form."""
    extension = _extension(op, emit)
    test = emit.source(op.operands[0], "icmp_ne") if op.opcode == "zext" and op.type == I32 else None
    if test and test.operands[1] == Const(0, I32):
        extension = _Extension(test.operands[0], 1, is_signed=False)
    if extension is None:
        return None
    ops = _made_of(extension.source, emit, ("phi", "sel", *_BITWISE), extension.values)
    is_idle = not any(_misfits(ops, extension.values, emit))
    return replace(op, opcode="mov", operands=(extension.source,)) if is_idle else None


def _made_of(value: Operand, emit: Builder, opcodes: tuple[str, ...], values: Range) -> dict[Operand, Op | None]:
    """Follow a value back through ops of these kinds, as far as it is not known to be one of `values`.

    Give each value on the way with its op, or with None where the way ends.
    """
    found: dict[Operand, Op | None] = {}
    waiting = [value]
    while waiting:
        if (each := waiting.pop()) not in found:
            op = None if local_range(emit.known, each).within(values) else emit.source(each, *opcodes)
            found[each] = op
            waiting += _data(op) if op else ()
    return found


def _misfits(ops: Mapping[Operand, Op | None], values: Range, emit: Builder) -> Iterator[Operand]:
    """Give the ends of those ways that may lie outside `values`."""
    return (each for each, op in ops.items() if op is None and not local_range(emit.known, each).within(values))


def _data(op: Op) -> tuple[Operand, ...]:
    return op.operands[1:] if op.opcode == "sel" else op.operands


def _with_extended_candidates(nest: Nest, id: int) -> Nest:
    """If the phi with this id is a narrow minimum or maximum, let it choose among values that are extended already."""
    emit, phi = nest.builder(), nest.by_id[id]
    extension = _as_compared(phi, emit)
    if extension is None:
        return nest
    ops = _made_of(phi.ref, emit, ("phi", "sel"), extension.values)
    misfits = set(_misfits(ops, extension.values, emit))
    readers = {op.id: op for op in ops.values() if op and not misfits.isdisjoint(_data(op))}
    demands = _demanded_bits(nest) if readers else {}
    has_computed_next = any(op.opcode == "phi" and op.operands[1] in misfits for op in readers.values())
    if not readers or has_computed_next or any(demands[each] > extension.width for each in readers):
        return nest

    def extended(value: Operand, emit: Builder) -> Operand:
        return extension.of(emit, value) if value in misfits else value

    def with_extended_firsts(loop: Loop, _: int) -> Iterator[Item]:
        emit.line = loop.line
        phis = [x.reading((extended(x.operands[0], emit), x.operands[1])) if x.id in readers else x for x in loop.phis]
        yield from drained(emit, loop.guard)
        yield replace(loop, phis=tuple(phis))

    def rule(op: Op, emit: Builder) -> Op | None:
        if op.opcode != "sel" or op.id not in readers:
            return None
        return op.reading((op.operands[0], *(extended(each, emit) for each in _data(op))))

    return nest.with_loops(with_extended_firsts).rewritten(rule)


def _as_compared(phi: Op, emit: Builder) -> _Extension | None:
    """Give the extension of a phi that an ordering reads, in order to choose that phi's next value."""
    select = emit.source(phi.operands[1], "sel")
    while select:
        test = emit.source(select.operands[0], "icmp_slt", "icmp_sle", "icmp_ult", "icmp_ule")
        for operand in test.operands if test else ():
            extension = _extension(emit.source(operand), emit)
            if extension and extension.source == phi.ref:
                return extension
        select = emit.source(select.operands[1], "sel") or emit.source(select.operands[2], "sel")
    return None


def _demanded_bits(nest: Nest) -> dict[int, int]:
    """Count for each value, by its id, the low bits that can make a difference to the kernel's results."""
    demands: dict[int, int] = defaultdict(int)
    conditions = (*conditions_of(nest.body), *(each for loop in loops_of(nest.body) for each in loop.again))
    demands.update({each.id: _WORD_BITS for each in conditions if isinstance(each, Ref)})
    waiting = list(nest.by_id.values())
    while waiting:
        op = waiting.pop()
        for position, operand in enumerate(op.operands):
            demand = _demand_on(op, position, demands[op.id])
            if isinstance(operand, Ref) and demand > demands[operand.id]:
                demands[operand.id] = demand
                waiting.append(nest.by_id[operand.id])
    return demands


def _demand_on(op: Op, position: int, demand: int) -> int:
    """Count the low bits of an operand that matter, if so many of the op's own do."""
    if op.opcode == "store" and op.size and position == 0:
        return 8 * op.size
    if op.type != I32:
        return _WORD_BITS
    if op.opcode == "and" and isinstance(mask := op.operands[1], Const):
        return min(demand, mask.value.bit_length())
    is_chosen = op.opcode == "sel" and position > 0
    return demand if is_chosen or op.opcode in (*_CARRYING_UPWARDS, "mov") else _WORD_BITS
