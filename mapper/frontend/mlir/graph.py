"""Read Neura's dataflow form: one block of predicated ops, with a reserve and a ctrl_mov for each back edge."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, SSAValue

from mapper.frontend.dataflow import in_dependence_order
from mapper.frontend.mlir import counters, loop_control
from mapper.frontend.mlir.neura_ops import added
from mapper.frontend.mlir.operations import definer, looked_up, text_of
from mapper.frontend.mlir.reader import Reader
from mapper.frontend.mlir.scalars import SCALARS, scalar
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, VOID, is_integer
from mapper.support.errors import InputError


@dataclass(frozen=True)
class Dataflow:
    """Ops in dependence order. A counter's first operand is its level."""

    ops: tuple[Op, ...]
    levels: list[list[Operand]]  # the bounds and the step of each level of its counters
    returns: list[list[int]]  # the ids of the returns that fire together, one for each result


class GraphReader:
    """Reads the ops of one graph, which may use each other in any order."""

    def __init__(self, reader: Reader, outside: dict[SSAValue, Operand], first_id: int = 0) -> None:
        """`outside` holds the block's arguments, and the bounds of the task's counters."""
        self.reader, self.values, self.emit = reader, dict(outside), Builder(first_id)
        self.aliases: dict[int, Operand] = {}  # what a data_mov or a reserve stands for
        self.returns: list[list[int]] = []

    def read(self, body: Sequence[Operation], nest: counters.Nest, gives_value: bool) -> Dataflow:
        self.gives_value = gives_value
        for op in body:
            with self.reader.at(op):
                self.values |= {x: Ref(self.emit.fresh_id(), self.reader.types.of(x.type)) for x in op.results}
        self.inner = self._inner_loops([op for op in body if op.name == loop_control.NAME])
        self.levels = {counter: n for n, level in enumerate(nest) for counter in level}
        for op in body:
            with self.reader.at(op):
                self.emit.line = self.reader.emit.line
                self._op(op)
        levels = [self._bounds(level[0]) for level in nest]
        ops = [op.reading(self._resolved(x, op.line) for x in op.operands) for op in self.emit.made]
        ops = [self._counting(op, levels) if op.opcode == "counter" else self._shaped(op) for op in ops]
        return Dataflow(in_dependence_order(ops), levels, self.returns)

    def _op(self, source: Operation) -> None:
        reader, emit, operands = self.reader, self.emit, looked_up(source, source.operands, self.values)
        results = [ref for value in source.results if isinstance(ref := self.values[value], Ref)]
        match source.name, operands, results:
            case "neura.yield", [_, *_], _:
                raise InputError("a kernel gives its value by neura.return_value, not by neura.yield")
            case ("neura.reserve" | "neura.yield", _, _) | ("neura.return" | "func.return", [], []):
                pass  # the older syntax gave a void return no trigger
            case "neura.data_mov", [value], [result]:
                self.aliases[result.id] = value
            case "neura.ctrl_mov", [Ref() as value, Ref() as reserve], []:
                if reserve.id in self.aliases or not definer(source.operands[1], "neura.reserve"):
                    raise InputError("a ctrl_mov feeds a reserve, and is the only one to feed it")
                self.aliases[reserve.id] = value._replace(distance=1)
            case ("neura.return" | "func.return", [_], []) | ("neura.return_value", [_, _, *_], []):
                opcode = "return_value" if self.gives_value else "return_void"
                self.returns.append([emit.fresh_id() for _ in operands])
                for id, value in zip(self.returns[-1], operands, strict=True):
                    emit.add(Op(id, opcode, (value,), VOID, emit.line))
            case loop_control.NAME, [parent, *routed], [index, valid]:
                bounds = loop_control.bounds_of(source, routed, reader.ops, emit)
                self._loop_control(source, parent, bounds, index, valid)
                return
            case "neura.counter", _, [result]:
                emit.add(Op(result.id, "counter", (const(self.levels[source], I32),), result.type, emit.line))
                reader.ops.note_unread(source, counters.ATTRIBUTES, emit.line)
                return
            case "llvm.mlir.addressof", [], [result]:
                self.aliases[result.id] = self._routed(reader.statics.address_of(text_of(source, "global_name")))
                reader.note_unread(source)
                return
            case name, _, [result] if name in SCALARS:
                self.aliases[result.id] = self._routed(scalar(emit, reader.types, source, operands))
                reader.note_unread(source)
                return
            case name, _, _ if not name.startswith("neura."):
                raise InputError(f"'{name}' is not a Neura op, so it cannot stand in the dataflow form")
            case _:
                op = reader.ops.read(source, results[0].id if results else emit.fresh_id(), operands, emit.line)
                if (value := added(emit, source, op)) != op.ref:
                    self.aliases[op.id] = value
                if op.opcode.startswith("return"):
                    self.returns.append([op.id])
                return
        reader.ops.note_unread(source, (), emit.line)

    def _bounds(self, counter: Operation) -> list[Operand]:
        with self.reader.at(counter):
            type = self.reader.types.of(counter.results[0].type) if counter.results else ""
            found = [
                self.reader.ops.constant(each, type)
                if isinstance(each, Attribute)
                else self._resolved(looked_up(counter, [each], self.values)[0], self.reader.emit.line)
                for each in counters.bounds(counter)
            ]
            step = self._immediate(found[2])
            if not all(is_integer(x.type) for x in found) or (isinstance(step, Const) and step.signed < 1):
                raise InputError("a counter counts in integers, and by a positive step")
            return found

    def _counting(self, op: Op, levels: list[list[Operand]]) -> Op:
        """Give a counter the bounds of its whole nest. Those of other levels add no edge, if they are constant."""
        (own,) = op.operands
        bounds = [x if const(n, I32) == own else self._immediate(x) for n, level in enumerate(levels) for x in level]
        return op.reading([own, *bounds])

    def _shaped(self, op: Op) -> Op:
        return self.reader.ops.with_global_shape(op, self._immediate(op.operands[0])) if op.opcode == "gep" else op

    def _routed(self, operand: Operand) -> Operand:
        return operand if isinstance(operand, Ref) else self.emit("constant", operand)

    def _immediate(self, operand: Operand) -> Operand:
        made = self.emit.source(operand, "constant")
        return made.operands[0] if made and not made.refs else operand

    def _inner_loops(self, controls: list[Operation]) -> dict[Operation, Operation]:
        inner: dict[Operation, Operation] = {}
        for control in controls:
            parent = _origin(control.operands[0]) if control.operands else None
            if parent and parent.name == loop_control.NAME and inner.setdefault(parent, control) is not control:
                cause = "two loop_controls under one have lost their order in the dataflow form; give an earlier stage"
                raise InputError(cause, line=self.reader.module.lines[control])
        return inner

    def _loop_control(
        self, source: Operation, parent: Operand, bounds: loop_control.Bounds, index: Ref, valid: Ref
    ) -> None:
        """Expand it into plain ops. Its valid bit is false in one more iteration, in which an outer loop steps."""
        emit, origin = self.emit, _origin(source.operands[0])
        following = Ref(emit.fresh_id(), index.type)
        back, outer = following._replace(distance=1), origin.name if origin else "neura.constant"
        if outer in ("neura.grant_always", "neura.constant", "arith.constant", loop_control.NAME):
            counter = emit("phi_start", emit("grant_once", bounds.start), back)
            counter = emit("grant_predicate", counter, parent) if outer == loop_control.NAME else counter
        else:  # under a loop of phis, it starts in each iteration in which its parent holds
            counter = emit("phi", back, emit("grant_predicate", self._routed(bounds.start), parent))
        self.aliases[valid.id] = within = emit(bounds.test, counter, bounds.end)
        self.aliases[index.id] = current = emit("grant_predicate", counter, within)
        step = emit(bounds.advance, current, bounds.step)
        if (inner := self.inner.get(source)) and len(inner.results) == 2:
            step = emit("sel", looked_up(inner, inner.results, self.values)[1], current, step)
        if outer == loop_control.NAME:
            step = emit("phi", step, emit("grant_predicate", self._routed(bounds.start), emit("not", within)))
        self.aliases[following.id] = step

    def _resolved(self, operand: Operand, line: int) -> Operand:
        """Follow the aliases to the op that gives a value, and add up their distances."""
        for _ in range(len(self.aliases) + 1):
            if not isinstance(operand, Ref) or operand.id in self.emit.known:
                return operand
            if operand.id not in self.aliases:
                break
            alias = self.aliases[operand.id]
            operand = alias._replace(distance=alias.distance + operand.distance) if isinstance(alias, Ref) else alias
        raise InputError("this op reads a reserve that no op feeds, so its value is undefined", line=line)


def _origin(value: SSAValue) -> Operation | None:
    """Give the op that makes the value, before any data_mov."""
    seen = set()
    while (move := definer(value, "neura.data_mov")) and move.operands and move not in seen:
        seen.add(move)
        value = move.operands[0]
    return value.owner if isinstance(value.owner, Operation) else None
