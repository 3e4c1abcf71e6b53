"""`gather(L)`: the terms that one iteration adds to a total are gathered first, and then added at once.

    for i:                         ->   for i:
      if a[i] > 0: s += a[i]              t = a[i] > 0 ? a[i] : 0
      for j: s += b[i][j]                 for j: t += b[i][j]
                                          s += t

The same goes for products, bitwise ops, minima and maxima of integers. The recurrence is then a single op, whatever
branches and loops the terms come from, so the loop can be unrolled into a tree, jammed or run as lanes.

A *flag*, as in `if a[i] < 0: s = 1`, is only ever set to one fixed value. The loop gathers whether that has happened,
by `or`, and the value is chosen after it.
"""

from collections.abc import Hashable, Iterator, Set
from dataclasses import dataclass, replace
from typing import Self

from mapper.ir.nest import Guarded, Item, Loop, Nest, drained, loops_of, named, ops_of, substituted
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import is_integer
from mapper.loops.counters import step_of
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.reassociate import Grouping, identity
from mapper.loops.reductions import Extremum, extremum_of, gathering_opcode
from mapper.loops.schedule import Variant


@dataclass(frozen=True)
class _Chain:
    """The ops through which a phi passes on the way to its next value."""

    phi: Op
    members: frozenset[int]  # their ids
    joins: dict[int, Operand]  # by the id of each member that takes in a term, that term
    extremum: Extremum | None
    opcode: str  # that which joins the phi with all its terms, unless it is an extremum
    neutral: Const
    setting: Operand | None = None  # the value that a flag is set to


@dataclass(frozen=True)
class Gather(LoopPrimitive):
    name = "gather"
    saying = "reductions gathered"
    enables_more = True

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return (cls(loop.label) for loop in reversed(list(loops_of(nest.body))))

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if next(_chains(loop, variant), None) is None:
            return "it carries no flag, and no total that only gathers terms and does so in several steps"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        emit, after = variant.nest.builder(), list[Item]()
        for chain in list(_chains(loop, variant)):
            loop = _gathered(loop, chain, emit)
            if chain.setting:
                loop = _with_flag_chosen_after(loop, chain.phi, chain.setting, emit)
                after += drained(emit, loop.guard)
        yield loop
        yield from after


def _chains(loop: Loop, variant: Variant) -> Iterator[_Chain]:
    emit, outliving = variant.nest.builder(), variant.nest.outliving(loop)
    for phi in loop.phis:
        last = phi.operands[1]
        if step_of(phi, emit) or not isinstance(last, Ref) or not loop.varies(last):
            continue
        members = _following_from(phi, loop)
        is_private = members.isdisjoint(outliving - {last.id}) and not _is_read_otherwise(members, phi, loop)
        if not is_private or last.id not in members:
            continue
        chain = _chain(phi, members, loop, emit, variant.grouping)
        if chain and not _is_one_step(chain, loop):
            yield chain
        elif phi.id not in outliving and (flag := _flag(phi, members, loop)):
            yield flag


def _is_one_step(chain: _Chain, loop: Loop) -> bool:
    """Say whether just one op takes in a term, joins it with the phi itself, and always gives the next value."""
    joins = [loop.defined[id] for id in chain.joins]
    chooses = any(loop.defined[id].opcode in ("sel", "phi") for id in chain.members - chain.joins.keys())
    return len(joins) == 1 and not chooses and chain.phi.ref in joins[0].operands


def _following_from(phi: Op, loop: Loop) -> frozenset[int]:
    """Give the ids of the ops and inner phis whose values depend on a phi, within one iteration of its loop."""
    found, own = {phi.id}, {each.id for each in loop.phis}
    for op in loop.defined.values():
        if op.id not in own and any(ref.id in found for ref in op.refs):
            found.add(op.id)
    return frozenset(found - {phi.id})


def _is_read_otherwise(members: frozenset[int], phi: Op, loop: Loop) -> bool:
    """Say whether the chain steers anything, or goes into another value that is carried."""
    reads: list[Operand] = [each.operands[1] for each in loop.phis if each is not phi]
    for each in loops_of([loop]):
        reads += [*each.again, *(condition for item in each.body for condition in item.guard)]
        reads += [inner.operands[1] for inner in each.phis if each is not loop and inner.id not in members]
    return any(isinstance(read, Ref) and (read.id in members or read.id == phi.id) for read in reads)


def _chain(phi: Op, members: frozenset[int], loop: Loop, emit: Builder, grouping: Grouping) -> _Chain | None:
    """Check that every member joins the total with a term in the same way, or only chooses between totals."""
    totals = {phi.ref, *(loop.defined[id].ref for id in members if loop.defined[id].type == phi.type)}
    joins: dict[int, Operand] = {}
    kinds: set[Hashable] = set()
    tests, extremum = set[Operand](), None
    for op in (loop.defined[id] for id in sorted(members)):
        own = [operand for operand in op.operands if operand in totals]
        found = extremum_of(op, own[0], emit) if len(own) == 1 else None
        if found:
            extremum, joins[op.id] = found
            kinds.add((extremum.is_minimum, extremum.is_signed))
            tests.add(op.operands[0])
        elif len(own) == 1 and (opcode := gathering_opcode(op, own[0], grouping)):
            kinds.add(opcode)
            joins[op.id] = next(operand for operand in op.operands if operand != own[0])
    for op in (loop.defined[id] for id in members - joins.keys()):
        if op.ref not in tests and not _only_chooses(op, totals, members):
            return None
    if len(kinds) != 1:
        return None
    if extremum:
        return _Chain(phi, members, joins, extremum, "", extremum.identity(phi.type))
    (gathering,) = map(str, kinds)
    opcodes = {loop.defined[id].opcode for id in joins}
    if "fsub" in opcodes and len(opcodes) > 1:
        return None
    opcode = opcodes.pop() if len(opcodes) == 1 else gathering
    return _Chain(phi, members, joins, None, opcode, identity(gathering, phi.type))


def _flag(phi: Op, members: frozenset[int], loop: Loop) -> _Chain | None:
    """Check that every member only chooses between the flag as it is and one value that the loop does not change."""
    ops = [loop.defined[id] for id in members]
    totals: set[Operand] = {phi.ref, *(op.ref for op in ops)}
    settings = {each for op in ops if op.opcode == "sel" for each in op.operands[1:]} - totals
    if len(settings) != 1 or any(map(loop.varies, settings)) or not is_integer(phi.type):
        return None
    if not all(_only_chooses(op, totals | settings if op.opcode == "sel" else totals, members) for op in ops):
        return None
    return _Chain(phi, members, {}, None, "or", const(0, phi.type), settings.pop())


def _only_chooses(op: Op, totals: Set[Operand], members: frozenset[int]) -> bool:
    if op.opcode in ("phi", "mov"):
        return totals >= set(op.operands)
    condition = op.operands[0]
    is_steered_by_others = not isinstance(condition, Ref) or condition.id not in members
    return op.opcode == "sel" and is_steered_by_others and totals >= set(op.operands[1:])


def _gathered(loop: Loop, chain: _Chain, emit: Builder) -> Loop:
    """Let the chain start from the neutral value, and join the phi with its result."""
    phi = chain.phi
    last = next(op for op in loop.defined.values() if op.ref == phi.operands[1])
    guard = next(item.guard for item in loop.body if last.id in (op.id for op in ops_of([item])))
    terms = Ref(emit.fresh_id(), phi.type)  # what the chain now gives; the total takes over the id of its last op

    def rewritten(op: Op) -> Op:
        op = _on_terms_alone(op, chain)
        return replace(op, id=terms.id) if op.id == last.id else op

    def changed(item: Item) -> Item:
        if isinstance(item, Loop):
            return replace(item, phis=tuple(map(rewritten, item.phis)), body=tuple(map(changed, item.body)))
        return Guarded(rewritten(item.op), item.guard)

    body = substituted(map(changed, loop.body), {phi.id: chain.neutral, last.id: terms})
    emit.line = last.line
    total = chain.extremum.chosen(emit, [phi.ref], [terms])[0] if chain.extremum else emit(chain.opcode, phi.ref, terms)
    named(emit, last, total)
    return replace(loop, body=(*body, *drained(emit, guard)))


def _on_terms_alone(op: Op, chain: _Chain) -> Op:
    """Give the form that an op takes when its chain gathers only the terms of one iteration, without the total."""
    if chain.setting and op.id in chain.members and op.opcode == "sel":  # a flag only records that it was set
        choices = (const(1, op.type) if each == chain.setting else each for each in op.operands[1:])
        return op.reading((op.operands[0], *choices))
    if op.id not in chain.joins:
        return op
    negates_its_term = op.opcode == "sub" and chain.opcode != "sub"
    if chain.phi.ref in op.operands and not negates_its_term:  # the first term has nothing to be joined with
        return replace(op, opcode="mov", operands=(chain.joins[op.id],))
    if op.opcode == chain.opcode and op.opcode in ("sub", "fsub"):  # the terms are added up, and then subtracted
        return replace(op, opcode=op.opcode.replace("sub", "add"))
    return op


def _with_flag_chosen_after(loop: Loop, phi: Op, setting: Operand, emit: Builder) -> Loop:
    """Let a gathered flag start from 0. Emit the ops after the loop that give its value, under the id that it had."""
    first, last = phi.operands
    assert isinstance(last, Ref)
    was_set = Ref(emit.fresh_id(), phi.type)
    named(emit, loop.defined[last.id], emit("sel", emit("icmp_ne", was_set, 0), setting, first))
    phis = (each.reading((const(0, phi.type), was_set)) if each.id == phi.id else each for each in loop.phis)
    *body, joining = loop.body  # `_gathered` has put that op last
    assert isinstance(joining, Guarded)
    return replace(loop, phis=tuple(phis), body=(*body, Guarded(replace(joining.op, id=was_set.id), joining.guard)))
