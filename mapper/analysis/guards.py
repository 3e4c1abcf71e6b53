"""What holds of a wide value where an op reads it: the tests that it has passed, and its use as a subscript."""

from collections import defaultdict
from collections.abc import Iterator

from mapper.analysis.indices import is_wide
from mapper.ir.cfg import Block, Function
from mapper.ir.loops import Dominators
from mapper.ir.opcodes import MIRRORED, NEGATED, address_terms, is_access
from mapper.ir.ops import Const, Op, Operand, Ref

Edge = tuple[int, int]
_SMALL = 2**12  # the largest addend or factor that leaves an index about as large as it was


class Guards:
    """The comparisons and accesses of a function that say something about its wide values."""

    def __init__(self, function: Function) -> None:
        self.function, self.dominators = function, Dominators.of(function)
        self.homes = {op.id: block for block in function.blocks for op in block.ops}
        self._accessed_in: dict[Operand, set[int]] = defaultdict(set)
        self._tests: dict[Operand, list[tuple[Edge, str, Operand]]] = defaultdict(list)
        for access in filter(is_access, function.ops):
            self._note_subscripts(access)
        for block in function.blocks:
            self._note_test(block)

    def is_subscript(self, value: Operand, user: Op) -> bool:
        """Say whether memory is accessed near this index whenever `user` runs."""
        place = self.homes[user.id].label
        return any(self.dominators.dominates(block, place) for block in self._accessed_in.get(value, ()))

    def tests(self, value: Operand, user: Op) -> Iterator[tuple[str, Operand]]:
        """Give each comparison of the value that is true on every way to `user`, as its opcode and other operand."""
        home = self.homes[user.id]
        ways = [(home.label, None)] if user.opcode != "phi" else self._edges_with(value, user)
        for (source, target), opcode, other in self._tests.get(value, ()):
            is_only_way = self.function.by_label[target].predecessors == (source,)
            if all(
                way == (source, target) or (is_only_way and self.dominators.dominates(target, way[0])) for way in ways
            ):
                yield opcode, other

    def _edges_with(self, value: Operand, phi: Op) -> list[tuple[int, int | None]]:
        """Give the edges over which a phi gets this value."""
        home = self.homes[phi.id]
        return [(source, home.label) for source, x in zip(home.predecessors, phi.operands, strict=True) if x == value]

    def _made(self, value: Operand) -> Op | None:
        return self.function.by_id[value.id] if isinstance(value, Ref) else None

    def _note_subscripts(self, access: Op) -> None:
        waiting = [term for term, _ in address_terms(access)]
        while waiting:
            value = waiting.pop()
            op = self._made(value)
            if is_wide(value.type):
                self._accessed_in[value].add(self.homes[access.id].label)
            if op and op.opcode == "gep":
                waiting += op.operands
            elif op and _moves_little(op):
                waiting.append(op.operands[0])

    def _note_test(self, block: Block) -> None:
        test = self._made(block.terminator.operands[0]) if block.terminator.opcode == "cond_br" else None
        if test and test.opcode in NEGATED and is_wide(test.operands[0].type):
            a, b = test.operands
            for target, opcode in zip(block.successors, (test.opcode, NEGATED[test.opcode]), strict=True):
                self._tests[a].append(((block.label, target), opcode, b))
                self._tests[b].append(((block.label, target), MIRRORED[opcode], a))


def _moves_little(op: Op) -> bool:
    """Say whether an op's first operand is about as small as its result."""
    if op.opcode not in ("add", "sub", "mul", "shl") or not isinstance(amount := op.operands[1], Const):
        return False
    return is_wide(op.type) and 0 < abs(amount.signed) <= (12 if op.opcode == "shl" else _SMALL)
