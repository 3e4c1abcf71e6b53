"""The handlers of Taskflow's ops and of `neura.kernel`. Tasks run one after another, as they are written."""

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from mapper.frontend.mlir import counters, fused, memrefs, structured
from mapper.frontend.mlir.arithmetic import EXTENDED
from mapper.frontend.mlir.flow import LoopRange, Values
from mapper.frontend.mlir.graph import Dataflow, GraphReader
from mapper.frontend.mlir.graph_loop import as_loop
from mapper.frontend.mlir.operations import counted, definer, segments, text_of
from mapper.frontend.mlir.reader import Handler, Reader
from mapper.frontend.mlir.scalars import DATAFLOW_ONLY, SCALARS
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Arg, Const, Operand, Ref
from mapper.support import limits
from mapper.support.errors import InputError

Leaf = Callable[[SSAValue], Operand]

_RENUMBERED = "Neura fuses kernels without renumbering their inputs, so they are numbered anew by their order."
_OF_KERNELS = ("accelerator", "dataflow_mode", "mapping_info")
_PURE = {f"neura.{name}" for name, opcode in OPCODES.items() if opcode.meaning} | {"neura.icmp", "neura.data_mov"}
COMPUTED = frozenset({*SCALARS, *EXTENDED, *memrefs.VIEWS, *structured.MAPS, *_PURE, "taskflow.channel"})


def body_of(op: Operation) -> tuple[Region, Block]:
    (region,) = counted(op, op.regions, 1, "regions")
    return region, counted(op, list(region.blocks)[:1], 1, "blocks")[0]


def is_dataflow(kernel: Operation) -> bool:
    region, block = body_of(kernel)
    has_gates = any(op.name.startswith(DATAFLOW_ONLY) for op in block.ops)
    return len(region.blocks) == 1 and (has_gates or bool(text_of(kernel, "dataflow_mode")))


def compute_early(
    reader: Reader, value: SSAValue, leaf: Leaf, computed: frozenset[str] = COMPUTED, depth: int = 0
) -> Operand:
    """Compute a value before its op's turn. `leaf` gives the values that no op among `computed` makes."""
    limits.enforce("the length of the chain of ops that this one needs first", depth, limits.NESTING, reader.emit.line)
    origin, seen = value, set()
    while origin not in reader.values and origin not in seen and (earlier := _passed_on(origin)):
        seen.add(origin)
        origin = earlier
    if origin not in reader.values and (op := definer(origin, *computed)):
        for operand in op.operands:
            compute_early(reader, operand, leaf, computed, depth + 1)
        reader.run(op)
    elif origin not in reader.values:
        reader.values[origin] = leaf(origin)
    reader.values[value] = reader.values[origin]
    return reader.values[value]


def dataflow_parts(
    reader: Reader, op: Operation, inputs: Values, starts: Values, outside: Leaf, stand_in: Callable[[Operand], Operand]
) -> list[Dataflow]:
    """Read a kernel in the dataflow form as one graph, or as one for each kernel that it was fused from."""
    _, block = body_of(op)
    reader.bind(block.args, inputs + starts, "the kernel takes")
    inputs, starts = [*map(stand_in, inputs)], [*map(stand_in, starts)]
    values: dict[SSAValue, Operand] = dict(zip(block.args, inputs + starts, strict=True))
    nests = counters.kernel_nests(op, block)
    for counter in (level[0] for nest in nests for level in nest if level[0].parent is not block):
        values |= {x: stand_in(outside(x)) for x in counters.bounds(counter) if isinstance(x, SSAValue)}
    groups, graphs, first_id = fused.parts(block, nests), [], 0
    if len(groups) > 1:
        reader.notes.append(_RENUMBERED)
    named = zip(fused.names(groups, fused.INPUT, inputs), fused.names(groups, fused.START, starts), strict=True)
    for group, nest, (given, first) in zip(groups, nests or [[]], named, strict=True):
        with reader.naming(reader.ops.named | given | first):
            part = GraphReader(reader, values, first_id)
            graphs.append(part.read(group, nest, bool(op.results)))
        first_id = part.emit.next_id
    return graphs


def _passed_on(value: SSAValue) -> SSAValue | None:
    """Give the value that a task takes as this argument, or gives back unchanged as this result."""
    if isinstance(block := value.owner, Block):
        task, position = block.parent_op(), block.args.index(value)
        if task and task.name == "taskflow.task" and position < len(task.operands):
            return task.operands[position]
    elif (task := definer(value, "taskflow.task")) and (last := body_of(task)[1].last_op):
        position = task.results.index(value)
        if position < len(last.operands) and isinstance(last.operands[position].owner, Block):
            return last.operands[position]
    return None


def _task(reader: Reader, op: Operation) -> Values:
    region, block = body_of(op)
    return reader.region(region, reader.operands(op, op.operands[: len(block.args)]))


def _late(_: SSAValue) -> Operand:
    raise InputError("a counter's bounds must be known before its loop starts")


def _span(reader: Reader, nest: counters.Nest, level: counters.Level, indices: Values) -> LoopRange:
    _bind_counters(reader, nest, indices)
    with reader.at(counter := level[0]):
        bounds, type = counters.bounds(counter), reader.types.of(counter.results[0].type)
        known = partial(compute_early, reader, leaf=_late)
        values = [reader.ops.constant(x, type) if isinstance(x, Attribute) else known(x) for x in bounds]
    return LoopRange(values[0], values[1], values[2])


def _bind_counters(reader: Reader, nest: counters.Nest, indices: Values) -> None:
    """Give the counters of the outer levels their indices."""
    for level, index in zip(nest, indices, strict=False):
        reader.values |= {value: index for counter in level for value in counter.results}


def _repeated(reader: Reader, op: Operation, nest: counters.Nest, inputs: Sequence[SSAValue], starts: Values) -> Values:
    """Run the body at each point of the nest. Its results are those of the last point."""
    region, block = body_of(op)
    passed = zip(block.args, inputs, strict=False)
    reader.values |= {inner: reader.values[outer] for inner, outer in passed if outer in reader.values}
    known = {f"{fused.INPUT}{n}": reader.values[value] for n, value in enumerate(inputs) if value in reader.values}
    kinds = [value.type for value in (*block.args[len(inputs) :], *op.results)]
    # The nest carries the iteration arguments, and then the results, which need a first value too.
    firsts = [
        starts[n] if n < len(starts) and starts[n].type == type else Const(0, type)
        for n, type in enumerate(reader.types.of(x.type) for x in op.results)
    ]

    def body(indices: Values, carried: Values) -> Values:
        _bind_counters(reader, nest, indices)
        names = {f"{fused.INPUT}{n}": value for n, value in enumerate(reader.operands(op, inputs))}
        names |= {f"{fused.START}{n}": value for n, value in enumerate(carried[: len(starts)])}
        with reader.naming(reader.ops.named | names):
            return reader.region(region, list(names.values()))

    counted(op, starts, len(block.args[len(inputs) :]), "first values")
    with reader.naming(reader.ops.named | known):
        ends = reader.emit.nest([partial(_span, reader, nest, level) for level in nest], starts + firsts, kinds, body)
    return ends[len(ends) - len(op.results) :] if len(ends) in (len(kinds), len(op.results)) else ends


def _hyperblock(reader: Reader, op: Operation) -> Values:
    indices, starts = segments(op, list(op.operands), 2)
    return _repeated(reader, op, counters.hyperblock_nest(op), indices, reader.operands(op, starts))


def _kernel(reader: Reader, op: Operation) -> Values:
    inputs, starts = segments(op, list(op.operands), 2)
    reader.ops.note_unread(op, _OF_KERNELS, reader.emit.line)
    if not is_dataflow(op):
        nests = counters.kernel_nests(op, body_of(op)[1])
        if len(nests) > 1:
            raise InputError("this kernel has several nests of counters, and it is lost which one repeats each op")
        return _repeated(reader, op, nests[0] if nests else [], inputs, reader.operands(op, starts))
    for operand in reader.operands(op):
        reader.shapes.refuse_gaps(operand)
    actual: dict[Operand, Operand] = {}

    def stand_in(value: Operand) -> Operand:
        """Give a placeholder for a value from outside, since a reference in a graph is to an op of that graph."""
        if isinstance(value, Ref):
            actual[placeholder := Arg(-1 - value.id, value.type)] = value
            return placeholder
        return value

    outside = partial(compute_early, reader, leaf=_late)
    graphs = dataflow_parts(reader, op, reader.operands(op, inputs), reader.operands(op, starts), outside, stand_in)
    return [value for graph in graphs for value in as_loop(reader.emit, graph, actual)]


def _counter(reader: Reader, op: Operation) -> None:
    parent = op.parent_op()
    if parent is None or parent.name != "neura.kernel" or op.parent is not body_of(parent)[1]:
        raise InputError("a neura.counter belongs in the first block of a neura.kernel")
    reader.ops.note_unread(op, counters.ATTRIBUTES, reader.emit.line)


HANDLERS: dict[str, Handler] = {
    "taskflow.task": _task,
    "taskflow.channel": lambda reader, op: reader.operands(op),
    "taskflow.counter": lambda _reader, _op: None,
    "taskflow.hyperblock": _hyperblock,
    "neura.kernel": _kernel,
    "neura.counter": _counter,
}
