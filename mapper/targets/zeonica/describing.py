"""An array as a Zeonica device, and the two files that tell Zeonica of it."""

import yaml

from mapper.ir.opcodes import spelling
from mapper.ir.types import WORD_BYTES
from mapper.machine.array import Array, Memory
from mapper.targets.backend import MappedKernel
from mapper.targets.zeonica.device import UNDELAYED, USUAL_DEPTH, Device, Latencies

SPEC, LATENCIES = "arch_spec.yaml", "op_latency.yaml"


def files_of(kernel: MappedKernel) -> dict[str, str]:
    """Give the text of the files that tell Zeonica of the array, by name."""
    return device_files(kernel.array, device_of(kernel))


def notes_on(kernel: MappedKernel) -> list[str]:
    if not _latencies_of(kernel):
        return []
    return [f"Zeonica's op latencies are in {LATENCIES}, which it reads from $ZEONICA_OPERATION_LATENCY_FILE."]


def device_files(array: Array, device: Device) -> dict[str, str]:
    """Give the text of the device's files, by name. There is a latency file only if some op is slow."""
    files = {SPEC: _spec_yaml(array, device)}
    if device.latencies:
        files[LATENCIES] = _latencies_yaml(device.latencies)
    return files


def device_of(kernel: MappedKernel) -> Device:
    """Give the device that the kernel was mapped for.

    A stored result that was mapped with no memory in mind keeps the one that it came with: a bank for each tile.
    """
    array = kernel.array
    memory, depth = array.memory or Memory(array.rows * array.columns, 1), _buffer_depth(array)
    return Device(memory, incoming=depth, outgoing=depth, latencies=_latencies_of(kernel))


def _buffer_depth(array: Array) -> int:
    """Give the depth of each of a link's two buffers.

    A schedule has up to one token under way on a link for each cycle of the link's latency. On Zeonica they all wait
    in its buffers. If they fit, the tiles can always fire in the order of the schedule, so they cannot deadlock.
    """
    return max([USUAL_DEPTH, *(link.latency for link in array.links.values())])


def _latencies_of(kernel: MappedKernel) -> Latencies:
    """Give the latencies of the kernel's slow ops."""
    opcodes = sorted({op.opcode for graph in kernel.graphs for op in graph.ops})
    cycles = {spelling(opcode): kernel.array.timing(opcode).cycles for opcode in opcodes}
    return Latencies({name: count for name, count in cycles.items() if count > 1 and name not in UNDELAYED})


def _spec_yaml(array: Array, device: Device) -> str:
    """Write `arch_spec.yaml`. It asks for a shared memory, since Zeonica's default, a private one, loses stores."""
    assert device.memory
    registers = max(kind.registers for kind in array.tiles.values())
    interleave = ""
    if device.memory.interleave != WORD_BYTES:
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
{interleave}    port_incoming_buffer_depth: {device.incoming}
    port_outgoing_buffer_depth: {device.outgoing}
"""


def _latencies_yaml(latencies: Latencies) -> str:
    return yaml.safe_dump({"default_latency": latencies.default, "opcodes": dict(latencies.opcodes)})
