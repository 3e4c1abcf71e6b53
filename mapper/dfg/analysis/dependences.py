"""The fewest passes between two accesses that can touch the same word."""

from collections.abc import Hashable

from mapper.dfg.analysis.addresses import ZERO, Addresses, Sum
from mapper.ir.graph import Graph
from mapper.ir.opcodes import PHIS, carriers, is_pure
from mapper.ir.ops import Arg, Op, Ref

_PASS = "pass"
_FARTHEST = 8  # a longer distance is ordered as this one, which costs nothing and keeps routes short


class Dependences:
    def __init__(self, graph: Graph, may_alias: bool) -> None:
        self.graph, self.addresses = graph, Addresses(graph.by_id, may_alias)
        self._fixed = self._invariants()
        self._once = self._first_pass_only()
        self._zeros = self._trailing_zeros()
        self._cache: dict[int, Sum] = {}

    def distance(self, first: Op, second: Op, least: int) -> int | None:
        """In one array: the least d >= `least` for which `second` can meet `first` of d passes before, or None."""
        ours, theirs = self._address(first), self._address(second)
        difference = theirs.minus(ours)
        if least == 0 and difference.can_be_zero:
            return 0
        step = theirs.terms.get(_PASS, 0)
        varying = {u: factor for u, factor in theirs.terms.items() if not self._is_fixed(u) and u != _PASS}
        if not difference.terms and not varying:
            passes, rest = divmod(-difference.constant, step) if step else (1, difference.constant)
            return min(passes, _FARTHEST) if passes > 0 and not rest else None
        later = Sum(0, {("later", unknown): factor for unknown, factor in (varying | {_PASS: step}).items()})
        return 1 if difference.plus(later).can_be_zero else None

    def _address(self, access: Op) -> Sum:
        """With each counter as its start plus its step times the pass."""
        if access.id not in self._cache:
            address = self.addresses.address(access)
            total = Sum(address.constant, {})
            for unknown, factor in address.terms.items():
                total = total.plus(self._counter(unknown) or self._aligned(unknown), factor)
            self._cache[access.id] = total
        return self._cache[access.id]

    def _counter(self, unknown: Hashable) -> Sum | None:
        phi = self.graph.by_id[unknown.id] if isinstance(unknown, Ref) and not unknown.distance else None
        if phi is None or phi.opcode not in PHIS or sorted(ref.distance for ref in phi.refs) != [0, 1]:
            return None
        start, back = sorted(phi.refs, key=lambda ref: ref.distance)
        step = self.addresses.value(Ref(back.id, back.type)).plus(Sum(0, {unknown: 1}), -1)
        if start.id not in self._once or step.terms:
            return None
        first = self.addresses.value(start)
        is_known = all(map(self._is_fixed, first.terms))
        return (first if is_known else Sum(0, {("start", phi.id): 1})).plus(Sum(0, {_PASS: 1}), step.constant)

    def _aligned(self, unknown: Hashable) -> Sum:
        """An unknown that is always a multiple of 4 is 4 times another."""
        zeros = self._zeros.get(unknown.id, 0) if isinstance(unknown, Ref) else 0
        return ZERO.plus(Sum(0, {unknown: 1}), 1 << min(zeros, 16))

    def _is_fixed(self, unknown: Hashable) -> bool:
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
            terms = (_low_zeros(f) + (zeros.get(u.id, 0) if isinstance(u, Ref) else 0) for u, f in value.terms.items())
            return min([_low_zeros(value.constant), *terms])

        changed = True
        while changed:
            changed = False
            for op in merges:
                inputs = (Ref(x.id, x.type) if isinstance(x, Ref) else x for x in op.operands[op.opcode == "sel" :])
                if (count := min(of(self.addresses.value(operand)) for operand in inputs)) < zeros[op.id]:
                    zeros[op.id], changed = count, True
        return zeros


def _low_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 32
