"""An array as a Zeonica device, and the two files that tell Zeonica of it."""

from collections.abc import Iterable

import yaml

from mapper.ir.opcodes import spelling
from mapper.ir.ops import Op
from mapper.ir.types import WORD_BYTES
from mapper.machine.array import Array, Memory
from mapper.result.result import Result
from mapper.sim.device import UNDELAYED, USUAL_DEPTH, Device, Latencies

SPEC, LATENCIES = "arch_spec.yaml", "op_latency.yaml"


def device_of(result: Result) -> Device:
    """A stored result that was mapped with no memory in mind keeps the one it came with: a bank for each tile."""
    array, ops = result.array, (op for part in result.configurations for op in part.graph.ops)
    memory, depth = array.memory or Memory(array.rows * array.columns, 1), _buffer_depth(array)
    return Device(memory, incoming=depth, outgoing=depth, latencies=latencies_of(array, ops))


def _buffer_depth(array: Array) -> int:
    """The depth of each of a link's two buffers.

    A schedule has up to one token under way on a link for each cycle of the link's latency. On Zeonica they all wait
    in its buffers. If they fit, the tiles can always fire in the order of the schedule, so they cannot deadlock.
    """
    return max([USUAL_DEPTH, *(link.latency for link in array.links.values())])


def latencies_of(array: Array, ops: Iterable[Op]) -> Latencies:
    cycles = {spelling(opcode): array.timing(opcode).cycles for opcode in sorted({op.opcode for op in ops})}
    return Latencies({name: count for name, count in cycles.items() if count > 1 and name not in UNDELAYED})


def spec_yaml(array: Array, device: Device) -> str:
    """Zeonica's default memory is private to each tile, which would lose stores."""
    assert device.memory
    registers = max(kind.registers for kind in array.tiles.values())
    interleave = f"    shared_memory_bank_interleave_bytes: {device.memory.interleave}\n"
    return f"""cgra_defaults:
  rows: {array.rows}
  columns: {array.columns}
tile_defaults:
  num_registers: {max(registers, 1)}
simulator:
  execution_model: "serial"
  execution_policy: "in_order_dataflow"
  enable_fifo_model: false
  device:
    memory_mode: "shared"
    shared_memory_model: "{"ideal" if device.is_ideal else "banked"}"
    shared_memory_banks: {device.memory.banks}
    shared_memory_base_latency: {device.memory.latency}
{interleave * (device.memory.interleave != WORD_BYTES)}    port_incoming_buffer_depth: {device.incoming}
    port_outgoing_buffer_depth: {device.outgoing}
"""


def latencies_yaml(latencies: Latencies) -> str:
    return yaml.safe_dump({"default_latency": latencies.default, "opcodes": dict(latencies.opcodes)})
