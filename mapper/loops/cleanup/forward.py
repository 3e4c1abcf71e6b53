"""Store-to-load forwarding, and the removal of dead stores.

A load of a word that was just loaded or stored takes that value. A store goes if it is overwritten before it can be
read.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mapper.analysis.context import analyses_of
from mapper.analysis.overlap import members, overlapping, same_word, sharing_an_array
from mapper.analysis.relation import MOST_QUESTIONS
from mapper.analysis.thresholds import implies
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Op, Operand
from mapper.support.deadline import checkpoint


def forward(nest: Nest) -> Nest:
    return replace(nest, body=_Forwarder(nest).body(nest.body))


@dataclass
class _History:
    """What has happened so far in one body. Sets of accesses are as in `overlap.py`."""

    outside: int  # accesses before the loops around the body, whose words those leave alone
    around: Guard  # the guards of those loops
    current: int = 0  # accesses whose word has not changed since
    doubtful: int = 0  # those whose word a store has changed since, unless the loops' bounds rule that out
    stores: int = 0
    unread: int = 0  # stores whose word has not been read since
    dead: set[int] = field(default_factory=set)  # the ids of the stores that can go
    widened: dict[int, Guarded] = field(default_factory=dict)  # by id, the loads that now have weaker guards


class _Forwarder:
    def __init__(self, nest: Nest) -> None:
        self.ops, self.analyses = nest.by_id, analyses_of(nest)
        accesses = [op for op in self.ops.values() if is_access(op)]
        self.index = {op.id: index for index, op in enumerate(accesses)}
        self.sharing = sharing_an_array(accesses, self.analyses.arrays)
        self.overlapping = overlapping(accesses, self.analyses.values)
        self.same = same_word(accesses, self.analyses.values)
        self.items: dict[int, Guarded] = {}  # by index, the accesses that have been passed
        self.questions = 0

    def body(self, items: Iterable[Item], outside: int = 0, around: Guard = ()) -> tuple[Item, ...]:
        """`outside` are the accesses before the body's loop whose words it leaves alone, and `around` holds in it."""
        history, result = _History(outside, around), list[Item]()
        for item in items:
            checkpoint()
            if isinstance(item, Loop):
                self._pass_loop(item, history)
                item = replace(
                    item, body=self.body(item.body, history.outside | history.current, (*around, *item.guard))
                )
            elif is_access(item.op):
                self.items[self.index[item.op.id]] = item
                item = self._store(item, history) if _writes(item.op) else self._load(item, history)
            result.append(item)
        kept = (item for item in result if isinstance(item, Loop) or item.op.id not in history.dead)
        return tuple(item if isinstance(item, Loop) else history.widened.get(item.op.id, item) for item in kept)

    def _pass_loop(self, loop: Loop, history: _History) -> None:
        for op in filter(is_access, loop.defined.values()):
            untouched = ~self.sharing[self.index[op.id]]
            history.unread &= untouched | self._not_read_by(op, history.unread & ~untouched)
            if _writes(op):
                history.current &= untouched
                history.doubtful &= untouched

    def _not_read_by(self, access: Op, stores: int) -> int:
        """Give those of some stores before a loop that are overwritten later, and that an access in it cannot read."""
        relation, found = self.analyses.dependences, 0
        for index in (each for each in members(stores) if self.same[each] >> each + 1):
            store = self.items[index].op
            self.questions += 1
            if _writes(access) or (
                self.questions <= MOST_QUESTIONS
                and not relation.may_depend(store, access, len(relation.values.loops_around(store)))
            ):
                found |= 1 << index
        return found

    def _store(self, store: Guarded, history: _History) -> Guarded:
        index = self.index[store.op.id]
        met, same = self._met_and_same(index)
        for earlier in members(history.unread & same):
            if implies(self.ops, self.items[earlier].guard, store.guard):
                history.dead.add(self.items[earlier].op.id)
                history.unread &= ~(1 << earlier)
        history.doubtful |= history.current & met
        history.current = (history.current & ~met) | 1 << index
        history.stores |= 1 << index
        history.unread |= 1 << index
        return store

    def _load(self, load: Guarded, history: _History) -> Guarded:
        index = self.index[load.op.id]
        met, same = self._met_and_same(index)
        sources = history.current & same or self._still_current(history.doubtful & same, history.stores & met, load.op)
        value = self._value_among(sources, load.guard)
        if value is None and load.guard:  # a load without a guard is hoisted instead
            value = self._value_among(history.outside & same, (*history.around, *load.guard))
        if value is None:
            value = self._widened_for(load, sources & ~history.stores, history)
        if value:
            return Guarded(Op(load.op.id, "mov", (value,), load.op.type, load.op.line), load.guard)
        history.current |= 1 << index
        history.unread &= ~met
        return load

    def _widened_for(self, load: Guarded, earlier_loads: int, history: _History) -> Operand | None:
        """Let an earlier load through the same pointer serve this one too, by dropping the conditions that this lacks.

        In a jammed triangle, each copy loads what the one before does, and a little more.
        """
        for index in members(earlier_loads):
            earlier = self.items[index]
            if earlier.op.operands == load.op.operands and set(load.guard) <= set(earlier.guard):
                op = replace(earlier.op, independence=())  # that was known only of the words which it used to read
                self.items[index] = history.widened[op.id] = Guarded(op, load.guard)
                return earlier.op.ref
        return None

    def _met_and_same(self, index: int) -> tuple[int, int]:
        """Give the accesses that may touch a byte of this one, and those that are sure to touch the same bytes."""
        return self.overlapping[index] & self.sharing[index], self.same[index] & self.sharing[index]

    def _still_current(self, accesses: int, stores: int, load: Op) -> int:
        """Give those of the accesses that still hold the load's word, since no later one of the stores can hit it.

        This asks the dependence relation, which knows the loops' bounds.
        """
        if not accesses:
            return 0
        first = next(members(accesses))
        for store in sorted((each for each in members(stores) if each > first), reverse=True):
            self.questions += 1
            if self.questions > MOST_QUESTIONS or self._can_hit(self.items[store].op, load):
                return accesses >> store << store  # those from this store on
        return accesses

    def _can_hit(self, store: Op, load: Op) -> bool:
        relation = self.analyses.dependences
        depth = len(relation.values.loops_around(load))
        return not relation.lie_apart(store, load) and relation.may_depend(store, load, depth)

    def _value_among(self, accesses: int, guard: Guard) -> Operand | None:
        """Give the value of the first access that is sure to have run if the guard holds."""
        for item in (self.items[index] for index in members(accesses)):
            if implies(self.ops, guard, item.guard):
                return item.op.operands[0] if _writes(item.op) else item.op.ref
        return None


def _writes(op: Op) -> bool:
    return OPCODES[op.opcode].writes
