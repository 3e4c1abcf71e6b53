"""Walk the regions of a function, op by op. What an op does is left to its handler."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from xdsl.ir import Block, Operation, Region, SSAValue

from mapper.frontend.mlir.flow import Flow, Values
from mapper.frontend.mlir.loop_control import Controlled, bounds_of, nested_loops
from mapper.frontend.mlir.neura_ops import OpReader
from mapper.frontend.mlir.operations import attributes_of, listed, looked_up, segments, split, text_of
from mapper.frontend.mlir.parameters import Parameters
from mapper.frontend.mlir.refusals import unknown_op
from mapper.frontend.mlir.shapes import Shapes
from mapper.frontend.mlir.statics import Statics
from mapper.frontend.mlir.text import Module
from mapper.frontend.mlir.types import Types
from mapper.ir.ops import TRUE, Operand, const
from mapper.ir.types import BYTE_POINTER, I1, POINTER, Type, is_pointer
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph
from mapper.support.errors import InputError

Handler = Callable[["Reader", Operation], Sequence[Operand] | None]  # gives the op's results, if they are values
Handlers = Callable[[], Mapping[str, Handler]]  # gives them by the name of an op, or of a whole dialect
Leave = Callable[[Operation, Values], None]

_BRANCHES = ("neura.br", "neura.cond_br", "cf.br", "cf.cond_br", "cf.switch", "llvm.br", "llvm.cond_br")
# The attributes of standard ops: those that are read, and those that only allow or repeat something.
_KEYS = """
    alignment callee case_operand_segments case_values cases condition counter_id counter_type fastmath fastmathFlags
    global_name isExact lowerBoundMap lowerBoundsGroups lowerBoundsMap map msg name nontemporal operandSegmentSizes
    operand_segment_sizes overflowFlags predicate reassociation reductions resultSegmentSizes static_offsets
    static_output_shape static_sizes static_strides step steps task_name unsignedCmp upperBoundMap upperBoundsGroups
    upperBoundsMap value restrict writable read_only roundingmode
"""
_STANDARD = frozenset(_KEYS.split())


def ends_region(op: Operation) -> bool:
    return op.name.endswith((".yield", ".return")) or op.name == "scf.condition"


def _kind(type: Type) -> Type:
    """Give the type by which values are compared. All pointers that count words are alike."""
    return POINTER if is_pointer(type) and type != BYTE_POINTER else type


class Reader:
    """Holds all that the handlers share: the builder of blocks, each value so far, and the kernel's memory."""

    def __init__(self, module: Module, types: Types, result: Type, base: int, handlers: Handlers) -> None:
        self.module, self.types, self.handlers = module, types, handlers
        self.parameters = Parameters()
        self.statics = Statics(module, types, self.parameters, base)
        self.shapes = Shapes(types, self.parameters)
        self.emit = Flow(result, self.shapes)
        self.ops = OpReader(types, self.statics)
        self.values: dict[SSAValue, Operand] = {}
        self.notes: list[str] = []
        self.calls: list[str] = []  # the functions that are being inlined
        self.assertions: set[int] = set()  # the lines of the `cf.assert` ops
        # Polygeist's `memref<?x...>` is a pointer of C, whose first subscript may be negative.
        self.has_c_pointers = any(op.name.startswith("polygeist.") for op in module.root.walk())
        self._steps = self._depth = 0

    @contextmanager
    def at(self, op: Operation) -> Iterator[None]:
        """Give this op's line to the ops that are made, and the errors that are raised, inside the `with` block."""
        outer = self.emit.line
        with self.module.at(op) as self.emit.line:
            yield
        self.emit.line = outer

    @contextmanager
    def naming(self, names: dict[str, Operand]) -> Iterator[None]:
        outer, self.ops.named = self.ops.named, names
        yield
        self.ops.named = outer

    def operands(self, op: Operation, chosen: Sequence[SSAValue] | None = None) -> Values:
        return looked_up(op, op.operands if chosen is None else chosen, self.values)

    def bind(self, names: Sequence[SSAValue], values: Sequence[Operand], what: str) -> None:
        wanted, given = [self.types.of(name.type) for name in names], [value.type for value in values]
        if list(map(_kind, wanted)) != list(map(_kind, given)):
            raise InputError(f"{what} ({', '.join(wanted)}), but is given ({', '.join(given)})")
        self.values.update(zip(names, values, strict=True))

    def run(self, op: Operation) -> None:
        checkpoint()
        self._steps += 1
        limits.enforce("the number of ops, with each call inlined,", self._steps, limits.INSTRUCTIONS, self.emit.line)
        with self.at(op):
            handler = self.handlers().get(op.name) or self.handlers().get(op.name.partition(".")[0])
            if ends_region(op) or op.name in _BRANCHES:
                raise InputError(f"{op.name} must be the last op of its block")
            if handler is None:
                raise InputError(unknown_op(op.name, self.handlers()))
            if not op.name.startswith("neura."):
                self.note_unread(op)
            if (results := handler(self, op)) is None:
                return
            if op.name.startswith("neura.") and not op.regions:  # Neura's constants need not have their own type
                self.values.update(zip(op.results, results, strict=True))
            else:
                self.bind(op.results, results, f"{op.name} gives")

    def note_unread(self, op: Operation) -> None:
        """Account for the attributes of an op that no handler of Neura's ops reads."""
        if op.name.startswith("neura."):
            self.ops.note_unread(op, (), self.emit.line)
            return
        for key in attributes_of(op):
            if key not in _STANDARD:
                self.ops.attributes.note_unread(key, (), self.module.lines.get(op, 0))

    def region(self, region: Region, arguments: Sequence[Operand] = ()) -> Values:
        """Inline a region, and give what it yields."""
        if len(region.blocks) < 2:
            ops = self._entered(region, arguments)
            last = ops.pop() if ops and ends_region(ops[-1]) else None
            self._run_all(nested_loops(ops, self.module.at))
            return self._yielded(last) if last else []
        ends: list[tuple[int, Values]] = []

        def leave(op: Operation, values: Values) -> None:
            if not ends:
                ends.append(self.emit.join([value.type for value in op.operands[: len(values)]]))
            self.emit.jump(*self.emit.to(ends[0][0], values))

        self.blocks(region, arguments, leave)
        if not ends:
            raise InputError("this op's region never ends")
        self.emit.enter(ends[0][0])
        return ends[0][1]

    def blocks(self, region: Region, arguments: Sequence[Operand], leave: Leave) -> None:
        """Inline a region of any number of blocks, and call `leave` for each op that ends it."""
        self._entered(region, arguments)
        entry, *rest = region.blocks
        labels = {}
        for block in rest:
            with self.at(block.first_op or region.parent or self.module.root):
                labels[block], parameters = self.emit.join([value.type for value in block.args])
            self.values.update(zip(block.args, parameters, strict=True))
        flow = Digraph([entry], ((x, y) for x in region.blocks for op in x.ops for y in op.successors if y in labels))
        cycles = {block for part in flow.strong_components() if len(part) > 1 for block in part}
        for block in reversed(flow.postorder([entry])):
            if block is not entry:
                self.emit.enter(labels[block])
            outer = self.emit.loops
            if block in cycles or flow.has_edge(block, block):
                self.emit.loops += 1
            self._run_all(nested_loops(list(block.ops)[:-1], self.module.at))
            self.emit.loops = outer
            with self.at(last := block.last_op or region.parent or self.module.root):
                if ends_region(last):
                    leave(last, self._yielded(last))
                else:
                    self._branch(last, labels)

    def _entered(self, region: Region, arguments: Sequence[Operand]) -> list[Operation]:
        first = region.first_block
        self.bind(first.args if first else (), arguments, "the region takes")
        return list(first.ops) if first else []

    def _run_all(self, items: Sequence[Operation | Controlled]) -> None:
        self._depth += 1
        limits.enforce("the nesting depth, with each call inlined,", self._depth, limits.NESTING, self.emit.line)
        for item in items:
            if isinstance(item, Controlled):
                self._controlled(item)
            else:
                self.run(item)
        self._depth -= 1

    def _controlled(self, loop: Controlled) -> None:
        with self.at(op := loop.control):
            parent, *routed = self.operands(op)
            span, origin = bounds_of(op, routed, self.ops, self.emit).counting_up(self.emit)

            def body(counter: Operand, _: Values) -> Values:
                self.bind(op.results, [self.emit("sub", origin, counter) if origin else counter, TRUE], "it gives")
                self._run_all(loop.body)
                return []

            self.emit.choose(parent, [], lambda: self.emit.count(span, [], [], body), [])

    def _yielded(self, op: Operation) -> Values:
        """Give what a return or a yield gives. A void one of Neura's has a trigger, which only a graph needs."""
        with self.at(op):
            self.note_unread(op)
            if text_of(op, "yield_type") == "void":
                return segments(op, self.operands(op), 2)[0]
            return [] if text_of(op, "return_type") == "void" else self.operands(op)

    def _branch(self, op: Operation, labels: dict[Block, int]) -> None:
        emit, operands = self.emit, self.operands(op)
        self.note_unread(op)
        if any(successor not in labels for successor in op.successors):
            raise InputError("a branch must lead to a block of this function other than the first")
        match op.name.partition(".")[2] if op.name in _BRANCHES else "", [labels[each] for each in op.successors]:
            case "br", [label]:
                emit.jump(*emit.to(label, operands))
            case "cond_br", [first, second] if operands and operands[0].type == I1:
                _, taken, otherwise = segments(op, operands, 3) if len(operands) > 1 else ([], [], [])
                emit.branch(operands[0], emit.to(first, taken), emit.to(second, otherwise))
            case "switch", [default, *targets] if operands:
                _, otherwise, rest = segments(op, operands, 3)
                cases = listed(op, "case_values") if targets else []
                groups = split(rest, listed(op, "case_operand_segments"))
                if not len(cases) == len(groups) == len(targets):
                    raise InputError("a switch has a value and a block for each case")
                for case, target, values in zip(cases, targets, groups, strict=True):
                    is_it, following = emit("icmp_eq", operands[0], const(case, operands[0].type)), emit.join()[0]
                    emit.branch(is_it, emit.to(target, values), emit.to(following))
                    emit.enter(following)
                emit.jump(*emit.to(default, otherwise))
            case _:
                raise InputError(f"a block ends with a branch on an i1, a jump or a return, not this {op.name}")
