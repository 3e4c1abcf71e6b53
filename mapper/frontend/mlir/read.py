"""Read a kernel from MLIR text: a function, one of its tasks, or the graph of its `neura.kernel`.

A function that is one dataflow graph needs no handler for loops, memrefs or tasks, so those are imported on use.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from mapper.frontend.kernel import Kernel, choose_function
from mapper.frontend.mlir import counters, fused, loop_control, scalars
from mapper.frontend.mlir.flow import Values
from mapper.frontend.mlir.graph import Dataflow, GraphReader
from mapper.frontend.mlir.neura_syntax import DataType
from mapper.frontend.mlir.neura_types import is_unsigned
from mapper.frontend.mlir.operations import arguments, segments, text_of
from mapper.frontend.mlir.reader import Handler, Reader
from mapper.frontend.mlir.refusals import refuse_modes
from mapper.frontend.mlir.shapes import store
from mapper.frontend.mlir.text import Module, parse_mlir
from mapper.frontend.mlir.types import Types, layout_of
from mapper.ir.cfg import Function
from mapper.ir.declared import Interface, Pointer, scalar
from mapper.ir.graph import Graph
from mapper.ir.ops import Arg, Operand, Signature
from mapper.ir.types import BYTE_POINTER, F32, VOID, WORD_BYTES
from mapper.support.errors import InputError

_IMMEDIATE = frozenset({"arith.constant", "neura.constant", "memref.get_global", "memref.cast", "taskflow.channel"})


def read_mlir(
    text: str, wanted: str | None, memory_base: int, keep_graph: bool = False, single_precision: bool = False
) -> Kernel:
    module = parse_mlir(text, wanted)
    function, task = _chosen(module)
    module.refuse_twin(module.functions[function.sym_name.data])
    refuse_modes(task or function, module.lines)
    was_fused = fused.take_apart(module, module.root)
    kept = _kept_kernel(module, task or function) if keep_graph else None
    with module.at(kept or task or function):
        types = Types.within(module.root, module.resources)
        types = replace(types, double=F32) if single_precision and types.counts_bytes else types
        entry = _Entry(module, function, kept or task, text_of(task, "task_name") if task else "", memory_base, types)
        if kept:
            code: Function | Graph = entry.kept_graph(kept)
        else:
            code = entry.task(task) if task else entry.function(keep_graph)
    reader, parameters, attributes = entry.reader, entry.reader.parameters, entry.reader.ops.attributes
    code = parameters.settled(code) if isinstance(code, Function) else parameters.settled(code).renumbered()
    notes = [*parameters.notes(), *reader.statics.notes(), *dict.fromkeys(reader.notes)]
    notes += _neura_meanings(task or function, reader.types)
    if was_fused:
        notes.append("Each fused_op is mapped as the ops that it holds.")
    for line in sorted(reader.assertions & {op.line for op in parameters.untested}):
        notes.append(f"The cf.assert of line {line} is left out: it tests a value that the kernel is not given.")
    if (image := code.signature.image).base != memory_base:
        notes.append(f"The file gives the place of the kernel's own words, so they lie from word {image.base}.")
    return Kernel(code, (*notes, *attributes.notes()), attributes.latencies, interface=entry.interface())


@cache
def _handlers() -> dict[str, Handler]:
    from mapper.frontend.mlir import memrefs, structured, tasks

    return scalars.HANDLERS | memrefs.HANDLERS | structured.HANDLERS | tasks.HANDLERS


def _chosen(module: Module) -> tuple[FuncOp, Operation | None]:
    """Give the function to read, and its task if one is asked for, as `Task_0` or as `function::Task_0`."""
    functions, wanted = module.functions, module.wanted
    named = [(f, op) for f in functions.values() for op in f.walk() if op.name == "taskflow.task"]
    by_name = {f"{f.sym_name.data}::{text_of(op, 'task_name')}": (f, op) for f, op in named}
    if wanted is not None and wanted not in functions:
        matches = [name for name in by_name if wanted in (name, name.rpartition("::")[2])]
        if len(matches) > 1:
            raise InputError(f"several tasks are called '{wanted}' ({', '.join(matches)})")
        if matches:
            return by_name[matches[0]]
    try:
        return functions[choose_function(functions, wanted)], None
    except InputError as error:
        known = ", ".join(dict.fromkeys(text_of(op, "task_name") for _, op in named))
        raise InputError(f"{error.cause} (its tasks are {known})" if known else error.cause) from None


def _kept_kernel(module: Module, root: Operation) -> Operation | None:
    kernels = []
    for op in (op for op in root.walk() if op.name == "neura.kernel"):
        from mapper.frontend.mlir.tasks import is_dataflow

        with module.at(op):
            if is_dataflow(op):
                kernels.append(op)
    if len(kernels) > 1:
        names = ", ".join(text_of(op, "task_name") for op in root.walk() if op.name == "taskflow.task")
        advice = f"choose a task with --function ({names})" if "," in names else "leave out --keep-graph"
        raise InputError(f"--keep-graph keeps one graph, but here is a second; {advice}", line=module.lines[kernels[1]])
    return kernels[0] if kernels else None


def _neura_meanings(function: Operation, types: Types) -> Iterator[str]:
    """Say where Neura's ops may mean something else than the source that they were made from."""
    ops = list(function.walk())
    names = {op.name for op in ops if not any(is_unsigned(value.type) for value in op.results)}
    if "neura.gep" in names:
        yield "Neura IR has no strides, so the index of a gep counts elements of one word each."
    if names & {"neura.div", "neura.rem"}:
        yield "Neura IR has no signedness, so div and rem are signed."
    elements = (layout.element for value in arguments(function) if (layout := layout_of(value.type)))
    if not types.counts_bytes and any(scalar(types.of(element)).size != WORD_BYTES for element in elements):
        yield "In Neura IR each element of a memref takes one word, whatever its type."


class _Entry:
    """The function, task or graph that is mapped, with its arguments and its results."""

    def __init__(
        self, module: Module, function: FuncOp, part: Operation | None, name: str, memory_base: int, types: Types
    ) -> None:
        self.source, self.name, self.is_whole = function, name or function.sym_name.data, not name
        outputs = [x.type for x in part.results if not layout_of(x.type)] if part else function.function_type.outputs
        self.outputs = [each for each in outputs if types.of(each)]
        self.result = types.of(self.outputs[0]) if len(self.outputs) == 1 else VOID
        self.reader = reader = Reader(module, types, self.result, memory_base, _handlers)
        reader.emit.line = module.lines.get(part or function, 0)
        reader.calls.append(function.sym_name.data)
        reader.statics.restore(function)
        self.arguments = list(function.body.blocks[0].args) if self.is_whole else []
        declared = [self._declare(value) for value in self.arguments]
        reader.ops.unsigned = {x for x, value in zip(declared, self.arguments, strict=True) if is_unsigned(value.type)}
        for n, (value, argument) in enumerate(zip(self.arguments, declared, strict=True)):
            given = reader.shapes.given(reader.emit, argument, value.type, f"argument {n}")
            reader.values[value] = reader.ops.named[f"%arg{n}"] = given
        self.places = [  # the arguments through which several results are stored
            reader.parameters.further(types.pointer, Pointer(types.declared(type)), f"the address for result {n}")
            for n, type in enumerate(self.outputs)
        ]

    def interface(self) -> Interface | None:
        """Give the declared types. They count bytes, so a kernel that counts words has none."""
        if not self.reader.types.counts_bytes:
            return None
        return self.reader.parameters.interface(self.reader.types.declared(self.outputs[0]) if self.result else None)

    def function(self, keep_graph: bool) -> Function | Graph:
        reader, block = self.reader, self.source.body.blocks[0]
        if not self._is_dataflow(keep_graph):
            given = [reader.values[value] for value in self.arguments]
            reader.blocks(self.source.body, given, lambda _, values: self._leave(values))
            return reader.emit.finish(self._signature())
        self._refuse_layouts(self.arguments)
        nests = counters.kernel_nests(self.source, block)
        graphs, first_id = [], 0
        for group, nest in zip(fused.parts(block, nests), nests or [[]], strict=True):
            part = GraphReader(reader, reader.values, first_id)
            graphs.append(part.read(group, nest, bool(self.outputs)))
            first_id = part.emit.next_id
        if keep_graph or not (nests or len(self.outputs) > 1):
            return self._graph(graphs)
        from mapper.frontend.mlir.graph_loop import as_loop

        self._leave([value for graph in graphs for value in as_loop(reader.emit, graph, {})])
        return reader.emit.finish(self._signature())

    def task(self, task: Operation) -> Function:
        from mapper.frontend.mlir import tasks

        reader = self.reader
        for value in task.operands[: len(tasks.body_of(task)[1].args)]:
            tasks.compute_early(reader, value, self._argument)
        reader.run(task)
        self._leave([reader.values[value] for value in task.results if not layout_of(value.type)])
        return reader.emit.finish(self._signature())

    def kept_graph(self, kernel: Operation) -> Graph:
        from mapper.frontend.mlir import tasks

        reader = self.reader
        outside = partial(tasks.compute_early, reader, leaf=self._argument, computed=_IMMEDIATE)
        self._refuse_layouts(kernel.operands)
        inputs, starts = ([*map(outside, group)] for group in segments(kernel, list(kernel.operands), 2))
        reader.notes.append(f"--keep-graph maps the neura.kernel of line {reader.emit.line} alone, as Neura does.")
        return self._graph(tasks.dataflow_parts(reader, kernel, inputs, starts, outside, lambda value: value))

    def _is_dataflow(self, keep_graph: bool) -> bool:
        """Say whether the function is a graph. Predicated values among branches or loop_controls are not one yet."""
        body = self.source.body
        ops = list(body.blocks[0].ops)
        is_predicated = any(isinstance(value.type, DataType) for op in ops for value in op.results)
        if not is_predicated or len(body.blocks) > 1 or any(op.regions for op in ops):
            return False
        has_gates = any(op.name.startswith(scalars.DATAFLOW_ONLY) for op in ops)
        return keep_graph or has_gates or not any(op.name == loop_control.NAME for op in ops)

    def _argument(self, value: SSAValue) -> Operand:
        """Make an argument for a value that is defined outside of the part that is mapped."""
        reader, owner = self.reader, value.owner
        line = reader.module.lines.get(owner.parent_op() or self.source if isinstance(owner, Block) else owner, 0)
        name = f"%{reader.module.names[value]}" if value in reader.module.names else "the value"
        name = f"{name} of line {line}"
        if owner is self.source.body.blocks[0]:
            name = f"the function's argument {owner.args.index(value)}"
        return reader.shapes.given(reader.emit, self._declare(value, name), value.type, name)

    def _declare(self, value: SSAValue, meaning: str = "") -> Arg:
        """Declare an argument. A name such as `%3` or `%arg3` would be taken for a position, so it is dropped."""
        types, name = self.reader.types, self.reader.module.names.get(value, "")
        if name.removeprefix("arg").isdigit():
            name = ""
        return self.reader.parameters.declare(types.of(value.type), types.declared(value.type), name, meaning)

    def _refuse_layouts(self, values: Sequence[SSAValue]) -> None:
        for value in values:
            if (layout := layout_of(value.type)) and not layout.is_plain:
                raise InputError(f"a memref with a layout of its own ({value.type}) cannot be mapped as a graph")

    def _leave(self, values: Values) -> None:
        """Return the values. If there are several, each is stored through an argument of its own."""
        reader = self.reader
        if len(values) == len(self.outputs):
            for n, (value, kind) in enumerate(zip(values, self.outputs, strict=True)):
                if layout_of(kind):
                    values[n] = reader.shapes.sent(reader.emit, value, kind)[0]
                    reader.notes.append("An array is returned as the address of its first element.")
        if len(self.outputs) > 1:
            if [x.type for x in values] != [*map(reader.types.of, self.outputs)]:
                raise InputError(f"the function returns ({', '.join(map(str, self.outputs))}), but is given others")
            for value, place in zip(values, self.places, strict=True):
                store(reader.emit, value, place, reader.types.size(value.type))
            values = []
        reader.emit.leave(values)

    def _graph(self, graphs: Sequence[Dataflow]) -> Graph:
        if len(self.outputs) > 1:
            raise InputError("a graph that is kept returns at most one value; leave out --keep-graph")
        if not (ops := tuple(op for graph in graphs for op in graph.ops)):
            raise InputError("the function has no op to map")
        for op in ops:
            if any(each.type == BYTE_POINTER for each in (op, *op.operands)):
                raise InputError("a pointer that counts bytes cannot stand in the dataflow form", line=op.line)
        return Graph(self._signature(), ops)

    def _signature(self) -> Signature:
        return Signature(self.name, (), self.result, self.reader.statics.image.finish())
