"""A load of a word that was just loaded or stored takes that value, and a store that is overwritten unseen goes."""

from collections.abc import Iterable
from dataclasses import replace

from mapper.dfg.analysis.addresses import Addresses
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.support.deadline import checkpoint


def forward(nest: Nest, may_alias: bool) -> Nest:
    forwarder = _Forwarder(Addresses(nest.by_id, may_alias))
    return replace(nest, body=forwarder.run(nest.body))


class _Forwarder:
    def __init__(self, addresses: Addresses) -> None:
        self.addresses = addresses

    def run(self, items: Iterable[Item]) -> tuple[Item, ...]:
        result: list[Item] = []
        known: list[Guarded] = []  # accesses whose word has not changed since
        unseen: list[Guarded] = []  # stores whose word has not been read since
        for item in items:
            checkpoint()
            if isinstance(item, Loop):
                inside = [op for op in ops_of([item]) if is_access(op)]
                known = [
                    k
                    for k in known
                    if not any(_writes(op) and self.addresses.share_an_array(k.op, op) for op in inside)
                ]
                unseen = [s for s in unseen if not any(self.addresses.share_an_array(s.op, op) for op in inside)]
                item = replace(item, body=self.run(item.body))
            elif OPCODES[item.op.opcode].reads:
                source = next((k for k in known if self._same(k, item) and self._implies(item.guard, k.guard)), None)
                if source:
                    item = Guarded(Op(item.op.id, "mov", (_value(source.op),), item.op.type, item.op.line), item.guard)
                else:
                    known.append(item)
                    unseen = [s for s in unseen if not self.addresses.can_meet_now(s.op, item.op)]
            elif _writes(item.op):
                dead = [s for s in unseen if self._same(s, item) and self._implies(s.guard, item.guard)]
                result = [each for each in result if not any(each is store for store in dead)] if dead else result
                known = [k for k in known if not self.addresses.can_meet_now(k.op, item.op)] + [item]
                unseen.append(item)
            result.append(item)
        return tuple(result)

    def _implies(self, given: Guard, wanted: Guard) -> bool:
        """A test that `k <= n`, as in an unrolled loop, implies those with a smaller k."""
        known = [test for condition in given if (test := self._threshold(condition))]
        tests = (self._threshold(condition) for condition in wanted if condition not in given)
        return all(test and any(value == test[1] and least >= test[0] for least, value in known) for test in tests)

    def _threshold(self, condition: Operand) -> tuple[int, Operand] | None:
        op = self.addresses.ops[condition.id] if isinstance(condition, Ref) else None
        if op and op.opcode == "icmp_ule" and isinstance(op.operands[0], Const):
            return op.operands[0].value, op.operands[1]
        return None

    def _same(self, first: Guarded, second: Guarded) -> bool:
        return is_same_word(self.addresses, first.op, second.op)


def is_same_word(addresses: Addresses, first: Op, second: Op) -> bool:
    return (
        "memset" not in (first.opcode, second.opcode)
        and _value(first).type == _value(second).type
        and addresses.address(first) == addresses.address(second)
        and addresses.share_an_array(first, second)
    )


def _value(access: Op) -> Operand:
    return access.operands[0] if _writes(access) else access.ref


def _writes(op: Op) -> bool:
    return OPCODES[op.opcode].writes
