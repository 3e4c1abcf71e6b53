"""What a user should know about a result, beside its figures."""

from collections.abc import Iterator

from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES, is_access
from mapper.machine.array import Array
from mapper.result.options import Options
from mapper.targets import BACKENDS, TARGETS
from mapper.targets.backend import MappedKernel


def notes_on(graph: Graph, array: Array, options: Options) -> Iterator[str]:
    target = TARGETS[options.target]
    if foreign := sorted({op.opcode for op in graph.ops if not OPCODES[op.opcode].in_neura}):
        yield f"Neura's own tools do not read these ops: {', '.join(foreign)}."
    if array.far_links:
        outcome = "their ports are written TILE_x_y" if target.far_links else "they are left unused"
        yield (
            "The instruction YAML cannot spell links between tiles that are not neighbours, "
            f"such as those that close a torus or a ring, so {outcome}."
        )
    yield from BACKENDS[target.name].notes(MappedKernel(array, (graph,)))
    yield from _stalls(graph, array)


def _stalls(graph: Graph, array: Array) -> Iterator[str]:
    accesses = {op.id for op in graph.ops if is_access(op)}
    if array.memory and accesses and accesses.isdisjoint(reservation.op for reservation in graph.reservations):
        yield "A schedule leaves no room for its accesses, so it stalls. None with room was found to be as fast."
    elif array.memory and graph.scheduled_latency:
        yield (
            f"A schedule gives its accesses fewer slots than their {array.memory.latency} cycles, so it stalls for the "
            "rest. None with full room was found to be as fast."
        )
