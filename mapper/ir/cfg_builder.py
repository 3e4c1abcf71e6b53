"""Building a `Function` from blocks that pass arguments, and refusing those that are not well formed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mapper.ir.cfg import Block, Function
from mapper.ir.loops import Dominators
from mapper.ir.ops import Op, Operand, Ref, Signature
from mapper.ir.rewrite import Builder
from mapper.ir.types import VOID, Type
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph
from mapper.support.errors import InputError

Jump = tuple[int, Sequence[Operand]]  # a block's label, and the values for its parameters


@dataclass
class _Draft:
    parameters: list[Op] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    jumps: list[Jump] = field(default_factory=list)


class CfgBuilder(Builder):
    """Ops go to the block last entered. Every return goes through one exit block."""

    def __init__(self, result: Type) -> None:
        super().__init__()
        self._drafts: list[_Draft] = []
        entry, _ = self.block([])
        self._exit, returned = self.block([result] if result else [])
        self.enter(self._exit)
        self("return", *returned)
        self.enter(entry)

    def block(self, types: Sequence[Type]) -> tuple[int, list[Operand]]:
        """Add a block, and give its label and its parameters."""
        limits.enforce("the number of blocks", len(self._drafts), limits.BLOCKS, self.line)
        parameters = [Op(self.fresh_id(), "phi", (), type, self.line, also=self.also) for type in types]
        self._drafts.append(_Draft(parameters))
        return len(self._drafts) - 1, [parameter.ref for parameter in parameters]

    def enter(self, label: int) -> None:
        self._current = self._drafts[label]
        self.made = self._current.ops

    def add(self, op: Op) -> Operand:
        checkpoint()
        limits.enforce("the number of ops", len(self.known), limits.OPS, self.line)
        return super().add(op)

    def jump(self, label: int, arguments: Sequence[Operand]) -> None:
        self._end("br", [], [(label, arguments)])

    def branch(self, condition: Operand, taken: Jump, otherwise: Jump) -> None:
        if taken[0] != otherwise[0]:
            self._end("cond_br", [condition], [taken, otherwise])
            return
        detour, _ = self.block([])  # a phi tells its inputs apart by the block that they come from
        self._end("cond_br", [condition], [(detour, []), otherwise])
        self.enter(detour)
        self.jump(*taken)

    def leave(self, values: Sequence[Operand]) -> None:
        self.jump(self._exit, values)

    def finish(self, signature: Signature) -> Function:
        """Give the function, with its reachable blocks in reverse postorder."""
        flow = Digraph([0], ((n, jump[0]) for n, draft in enumerate(self._drafts) for jump in reversed(draft.jumps)))
        order = flow.postorder([0])[::-1]
        if self._exit not in order:
            raise InputError(f"'{signature.name}' never returns", line=self.line)
        incoming: dict[int, dict[int, Sequence[Operand]]] = defaultdict(dict)
        for label in order:
            for target, arguments in self._drafts[label].jumps:
                incoming[target][label] = arguments
        function = Function(signature, tuple(self._finished(label, incoming[label]) for label in order))
        _verify(function)
        return function

    def _end(self, opcode: str, operands: list[Operand], jumps: list[Jump]) -> None:
        for label, arguments in jumps:
            wanted = [parameter.type for parameter in self._drafts[label].parameters]
            if (given := [argument.type for argument in arguments]) != wanted:
                what = "the function returns" if label == self._exit else "the block takes"
                raise InputError(f"{what} ({', '.join(wanted)}), but is given ({', '.join(given)})", line=self.line)
        self(opcode, *operands, type=VOID)
        self._current.jumps = jumps

    def _finished(self, label: int, incoming: dict[int, Sequence[Operand]]) -> Block:
        draft = self._drafts[label]
        phis = (phi.reading(values[n] for values in incoming.values()) for n, phi in enumerate(draft.parameters))
        return Block(label, (*phis, *draft.ops), tuple(incoming), tuple(target for target, _ in draft.jumps))


def _verify(function: Function) -> None:
    """Refuse irreducible control flow, and any read that its definition does not dominate."""
    dominators = Dominators.of(function)
    position = {block.label: index for index, block in enumerate(function.blocks)}
    home = {op.id: block.label for block in function.blocks for op in block.ops}
    for block in function.blocks:
        checkpoint()
        for target in block.successors:
            if position[target] <= position[block.label] and not dominators.dominates(target, block.label):
                cause = "irreducible control flow: this branch closes a loop that has more than one entry"
                raise InputError(cause, line=block.terminator.line)
        for op in block.ops:
            for index, operand in enumerate(op.operands):
                place = block.predecessors[index] if op.opcode == "phi" else block.label
                if isinstance(operand, Ref) and not dominators.dominates(home.get(operand.id, -1), place):
                    raise InputError(f"a value is undefined on some path to this {op.opcode}", line=op.line)
