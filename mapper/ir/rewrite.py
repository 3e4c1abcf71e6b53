"""Replacing ops one at a time, in whichever form holds them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Protocol, Self, TypeVar

from mapper.ir.opcodes import OPCODES, evaluate, has_effect, is_pure
from mapper.ir.ops import Const, Op, Operand, Ref, Signature, const
from mapper.ir.quotes import Spot
from mapper.ir.requirements import Kind
from mapper.ir.types import I1, I32, VOID, Type, bits
from mapper.support.deadline import checkpoint


class Builder:
    """A builder makes ops with fresh ids, and remembers each so that rules can look at what they are given."""

    def __init__(self, first_id: int = 0) -> None:
        self.next_id = first_id
        self.known: dict[int, Op] = {}
        self.made: list[Op] = []
        self.line = 0
        self.stage = 0
        self._also: tuple[int, tuple[Spot, ...]] = 0, ()  # a line, and the further spots that go with it

    def follow(self, line: int, also: tuple[Spot, ...]) -> None:
        """Say that new ops come from these places in the source, until they get another line."""
        self.line, self._also = line, (line, also)

    @property
    def also(self) -> tuple[Spot, ...]:
        return self._also[1] if self._also[0] == self.line else ()

    def __call__(self, opcode: str, *operands: Operand | int, type: Type | None = None) -> Operand:
        """Emit an op, or give its value if that is constant.

        A plain number takes the type of the first operand that has one, not counting the condition of a `sel`. Failing
        that, it takes `type`, or else i32.
        """
        values = operands[1:] if opcode == "sel" else operands
        common = next((x.type for x in values if not isinstance(x, int)), type or I32)
        typed = tuple([const(x, common) if isinstance(x, int) else x for x in operands])
        if type is None:
            type = _result_type(opcode, common)
        op = self._new(opcode, typed, type)
        if opcode == "constant":
            return self.add(op)
        return folded(op) or self.add(op)

    def element(self, pointer: Operand, index: Operand | int, stride: int = 1) -> Operand:
        """Emit the address that lies `index * stride` units after `pointer`. The index is signed."""
        offset = const(index, I32) if isinstance(index, int) else index
        if not stride or offset == Const(0, offset.type):
            return pointer
        op = replace(self._new("gep", (pointer, offset), pointer.type), strides=(stride,))
        return folded(op) or self.add(op)

    def load(self, pointer: Operand, type: Type, size: int, align: int) -> Operand:
        """Emit a load of `size` bytes through a byte pointer."""
        return self.add(replace(self._new("load", (pointer,), type), size=size, align=align))

    def store(self, value: Operand, pointer: Operand, size: int, align: int) -> None:
        """Emit a store of `size` bytes through a byte pointer. A narrower value is extended with zeros."""
        self.add(replace(self._new("store", (value, pointer), VOID), size=size, align=align))

    def convert(self, value: Operand, type: Type) -> Operand:
        """Emit the same bits as another type, cut short or extended with zeros."""
        if value.type == type:
            return value
        if bits(value.type) == bits(type):
            return self("cast_bitcast", value, type=type)
        value = self.convert(value, f"i{bits(value.type)}")
        resized = self("zext" if bits(type) > bits(value.type) else "cast_trunc", value, type=f"i{bits(type)}")
        return self.convert(resized, type)

    def _new(self, opcode: str, operands: tuple[Operand, ...], type: Type) -> Op:
        return Op(self.fresh_id(), opcode, operands, type, self.line, stage=self.stage, also=self.also)

    def fresh_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def add(self, op: Op) -> Operand:
        checkpoint()
        self.known[op.id] = op
        self.made.append(op)
        return op.ref

    def source(self, operand: Operand, *opcodes: str) -> Op | None:
        """Give the op of this iteration that makes `operand`, if it has one of the opcodes or none is listed."""
        op = self.known.get(operand.id) if isinstance(operand, Ref) and not operand.distance else None
        return op if op and (not opcodes or op.opcode in opcodes) else None


def _result_type(opcode: str, operand_type: Type) -> Type:
    if "cmp_" in opcode or opcode == "not":
        return I1
    return operand_type if OPCODES[opcode].yields else VOID


def folded(op: Op) -> Const | None:
    """Give the value of a pure op on constants, or None for any other op."""
    if op.refs:
        return None
    constants = [x for x in op.operands if isinstance(x, Const)]
    if len(constants) < len(op.operands) or not is_pure(op) or op.opcode == "in_array":
        return None
    try:
        value = evaluate(op, [x.value for x in constants])
    except ZeroDivisionError:
        return None
    if op.opcode == "sel":
        return constants[1] if constants[0].value else constants[2]
    return Const(value, op.type, constants[0].symbol if op.opcode in ("gep", "constant", "byte_address") else "")


# A rule gives the operand that stands for an op from now on, or the op changed in place, or None to keep it.
Rule = Callable[[Op, Builder], Operand | Op | None]


class Rewritable(Protocol):
    """A function, a nest or a graph."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def signature(self) -> Signature: ...

    @property
    def by_id(self) -> dict[int, Op]: ...

    def rewritten(self, rule: Rule) -> Self: ...

    def without_dead_ops(self) -> Self: ...


Code = TypeVar("Code", bound=Rewritable)


def relaxing(code: Code, *facts: Kind) -> Code:
    """Give the same code, of which the optimiser may no longer assume these facts."""
    signature = replace(code.signature, relaxed=code.signature.relaxed.union(facts))
    return replace(code, signature=signature)


def trusting(code: Code, lines: Iterable[int]) -> Code:
    """Give the same code, which now rests on the requirement `in_bounds` for the subscripts on these lines."""
    signature = replace(code.signature, trusted_lines=code.signature.trusted_lines.union(lines))
    return replace(code, signature=signature)


class Rewriter:
    """A rewriter applies a rule to ops in order, and redirects the readers of those that the rule replaces."""

    def __init__(self, ids: Iterable[int], rule: Rule) -> None:
        """`ids` are those of all ops in the code. New ops get higher ones."""
        checkpoint()
        self.emit = Builder(max(ids, default=0) + 1)
        self.rule = rule
        self.replaced: dict[int, Operand] = {}

    def run(self, ops: Iterable[Op]) -> list[Op]:
        """Give the ops that take the place of these. One that nothing has changed stays the very same object."""
        emit, rule, replaced = self.emit, self.rule, self.replaced
        emit.made = []
        for op in ops:
            if replaced:
                op = self._resolved(op)
            emit.follow(op.line, op.also)
            emit.stage = op.stage
            outcome = rule(op, emit) or op
            if isinstance(outcome, Op):
                emit.known[outcome.id] = outcome
                emit.made.append(outcome)
                if outcome.type != op.type:
                    replaced[op.id] = outcome.ref
            else:
                replaced[op.id] = outcome
        return emit.made

    def patch(self, ops: Iterable[Op]) -> tuple[Op, ...]:
        """Bring up to date the operands that were used before they were replaced: those of back edges."""
        return tuple(map(self._resolved, ops) if self.replaced else ops)

    def resolve(self, operand: Operand) -> Operand:
        while isinstance(operand, Ref) and (new := self.replaced.get(operand.id)):
            if isinstance(new, Ref) and operand.distance:
                new = Ref(new.id, new.type, new.distance + operand.distance)
            if isinstance(new, Ref) and new.id == operand.id:
                return new
            operand = new
        return operand

    def _resolved(self, op: Op) -> Op:
        for ref in op.refs:
            if ref.id in self.replaced:
                return op.reading(map(self.resolve, op.operands))
        return op


def needed(ops: Mapping[int, Op], roots: Iterable[Operand] = ()) -> set[int]:
    """Give the ids of the ops that an effect, or one of `roots`, depends on."""
    waiting = [op.id for op in ops.values() if has_effect(op)] + [x.id for x in roots if isinstance(x, Ref)]
    live = set(waiting)
    while waiting:
        for ref in ops[waiting.pop()].refs:
            if ref.id not in live:
                live.add(ref.id)
                waiting.append(ref.id)
    return live
