"""How the addresses of a graph change from pass to pass."""

from collections.abc import Hashable

from mapper.analysis.addresses import ZERO, Addresses, Sum
from mapper.ir.graph import Graph
from mapper.ir.opcodes import PHIS, carriers, is_pure
from mapper.ir.ops import Arg, Op, Ref
from mapper.support.deadline import checkpoint

PASS = "pass"  # the unknown that counts the passes


class Evolution:
    def __init__(self, graph: Graph, addresses: Addresses) -> None:
        self.graph, self.addresses = graph, addresses
        self._fixed = self._invariants()
        self._once = self._first_pass_only()
        self._zeros = self._trailing_zeros()

    def address(self, access: Op) -> Sum:
        """With each counter as its start plus its step times the pass."""
        checkpoint()
        address = self.addresses.address(access)
        total = Sum(address.constant, {})
        for unknown, factor in address.terms.items():
            total = total.plus(self._counter(unknown) or self._aligned(unknown), factor)
        return total

    def _counter(self, unknown: Hashable) -> Sum | None:
        phi = self.graph.by_id[unknown.id] if isinstance(unknown, Ref) and not unknown.distance else None
        if phi is None or phi.opcode not in PHIS or sorted(ref.distance for ref in phi.refs) != [0, 1]:
            return None
        start, back = sorted(phi.refs, key=lambda ref: ref.distance)
        step = self.addresses.value(Ref(back.id, back.type)).plus(Sum(0, {unknown: 1}), -1)
        if start.id not in self._once or step.terms:
            return None
        first = self.addresses.value(start)
        is_known = all(map(self.is_fixed, first.terms))
        return (first if is_known else Sum(0, {("start", phi.id): 1})).plus(Sum(0, {PASS: 1}), step.constant)

    def _aligned(self, unknown: Hashable) -> Sum:
        """An unknown that is always a multiple of 4 is 4 times another."""
        zeros = self._zeros.get(unknown.id, 0) if isinstance(unknown, Ref) else 0
        return ZERO.plus(Sum(0, {unknown: 1}), 1 << min(zeros, 16))

    def is_fixed(self, unknown: Hashable) -> bool:
        if isinstance(unknown, Ref):
            return unknown.id in self._fixed
        return isinstance(unknown, Arg) or (isinstance(unknown, tuple) and unknown[0] == "start")

    def _invariants(self) -> set[int]:
        found: set[int] = set()
        for op in self.graph.ops:
            is_grant = op.opcode.startswith("grant")
            inputs = [x for x in op.operands[: 1 if is_grant else None] if isinstance(x, Ref)]
            if (is_grant or is_pure(op)) and all(ref.id in found and not ref.distance for ref in inputs):
                found.add(op.id)
        return found

    def _first_pass_only(self) -> set[int]:
        found: set[int] = set()
        for op in self.graph.ops:
            once = [isinstance(x, Ref) and not x.distance and x.id in found for x in op.operands]
            if op.opcode == "grant_once" or any(once[n] for n in carriers(op)) or (op.opcode in PHIS and all(once)):
                found.add(op.id)
        return found

    def _trailing_zeros(self) -> dict[int, int]:
        """For phis and selects. Optimistic: it starts from all zeros and falls until it holds."""
        merges = [op for op in self.graph.ops if op.opcode in PHIS or op.opcode == "sel"]
        zeros = {op.id: 32 for op in merges}

        def of(value: Sum) -> int:
            terms = (low_zeros(f) + (zeros.get(u.id, 0) if isinstance(u, Ref) else 0) for u, f in value.terms.items())
            return min([low_zeros(value.constant), *terms])

        changed = True
        while changed:
            checkpoint()
            changed = False
            for op in merges:
                inputs = (Ref(x.id, x.type) if isinstance(x, Ref) else x for x in op.operands[op.opcode == "sel" :])
                if (count := min(of(self.addresses.value(operand)) for operand in inputs)) < zeros[op.id]:
                    zeros[op.id], changed = count, True
        return zeros


def low_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 32
