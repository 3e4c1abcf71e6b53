"""A load of a word that was just loaded or stored takes that value, and a store that is overwritten unseen goes."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property

from mapper.analysis.addresses import Addresses
from mapper.analysis.overlap import alike, members, overlapping, sharing_an_array
from mapper.analysis.polyhedra import Polyhedra
from mapper.analysis.thresholds import implies
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Op, Operand
from mapper.support.deadline import checkpoint

_TESTED_PAIRS = 8000  # questions about one graph; each takes a millisecond, and the rest are taken to meet


def forward(nest: Nest) -> Nest:
    return replace(nest, body=_Forwarder(nest).run(nest.body))


class _Forwarder:
    """Sets of accesses are as in `overlap`."""

    def __init__(self, nest: Nest) -> None:
        self.ops, addresses = nest.by_id, Addresses(nest)
        accesses = [op for op in self.ops.values() if is_access(op)]
        self.place = {op.id: place for place, op in enumerate(accesses)}
        self.sharing = sharing_an_array(accesses, addresses)
        self.meeting = overlapping(accesses, addresses)
        self.same = alike([word_of(addresses, op) for op in accesses])
        self.nest, self.tests = nest, 0
        self.items: dict[int, Guarded] = {}  # by place

    def run(self, items: Iterable[Item]) -> tuple[Item, ...]:
        result: list[Item] = []
        known = 0  # accesses whose word has not changed since
        unseen = 0  # stores whose word has not been read since
        doubted = stores = 0  # those that a store may have changed since, and the stores so far
        dead: set[int] = set()
        for item in items:
            checkpoint()
            if isinstance(item, Loop):
                for op in filter(is_access, item.defined.values()):
                    unseen &= ~self.sharing[self.place[op.id]]
                    known &= ~self.sharing[self.place[op.id]] if _writes(op) else known
                    doubted &= ~self.sharing[self.place[op.id]] if _writes(op) else doubted
                item = replace(item, body=self.run(item.body))
            elif (place := self.place.get(item.op.id)) is not None:
                self.items[place] = item
                meets, same = self.meeting[place] & self.sharing[place], self.same[place] & self.sharing[place]
                if _writes(item.op):
                    for earlier in members(unseen & same):
                        if implies(self.ops, self.items[earlier].guard, item.guard):
                            dead.add(self.items[earlier].op.id)
                            unseen ^= 1 << earlier
                    doubted, stores = doubted | known & meets, stores | 1 << place
                    known, unseen = known & ~meets | 1 << place, unseen | 1 << place
                elif value := self._value_among(
                    known & same or self._untouched(doubted & same, stores & meets, place), item.guard
                ):
                    item = Guarded(Op(item.op.id, "mov", (value,), item.op.type, item.op.line), item.guard)
                else:
                    known, unseen = known | 1 << place, unseen & ~meets
            result.append(item)
        return tuple(item for item in result if isinstance(item, Loop) or item.op.id not in dead)

    def _untouched(self, accesses: int, stores: int, place: int) -> int:
        """Those of the accesses since which, by the loops' bounds, none of the stores can have hit this load's word."""
        load = self.items[place].op
        for store in sorted(members(stores & (-(accesses & -accesses) << 1)), reverse=True) if accesses else ():
            self.tests += 1
            if self.tests > _TESTED_PAIRS or self._can_hit(self.items[store].op, load):
                return accesses >> store << store
        return accesses

    def _can_hit(self, store: Op, load: Op) -> bool:
        depth = len(self._test.values.places[load.id].loops)
        return not self._test.lie_apart(store, load) and self._test.may_depend(store, load, depth)

    @cached_property
    def _test(self) -> Polyhedra:
        return Polyhedra(self.nest)

    def _value_among(self, accesses: int, guard: Guard) -> Operand | None:
        """That of the first access that is sure to have run if the guard holds."""
        earlier = (self.items[place] for place in members(accesses))
        return next((_value(item.op) for item in earlier if implies(self.ops, guard, item.guard)), None)


def word_of(addresses: Addresses, access: Op) -> Hashable:
    """Equal for accesses of one array that always touch the same word, with values of the same type."""
    if access.opcode == "memset":
        return access.id
    address = addresses.address(access)
    return _value(access).type, access.size, address.constant, frozenset(address.terms.items())


def _value(access: Op) -> Operand:
    return access.operands[0] if _writes(access) else access.ref


def _writes(op: Op) -> bool:
    return OPCODES[op.opcode].writes
