"""A note for a nest that cannot be tiled because an argument might take it past the end of a row."""

from collections.abc import Iterator

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Loop, Nest, ops_of
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Arg
from mapper.loops.jam_shape import Shape, shape_of
from mapper.optimiser.tiling.space import TilingSpace


def advice_on_rows(space: TilingSpace) -> Iterator[str]:
    if "apart" in space.nest.signature.relaxed or space.request.unroll:
        return
    arguments: set[int] = set()
    for label, loop in space.loops.items():
        lengths = set(_row_lengths(loop, space.nest))
        if lengths and isinstance(shape_of(loop, space.nest), Shape) and space.skew(label, 2) is None:
            arguments |= lengths
    if arguments:
        flags = " ".join(f"--arg {index}=VALUE" for index in sorted(arguments))
        yield (
            "An argument says how far a loop goes along rows of a fixed length. The rows might then overlap, so the "
            f"loop around it is not jammed. With {flags} the length is known, and the kernel may be much faster."
        )


def _row_lengths(outer: Loop, nest: Nest) -> Iterator[int]:
    """Give the arguments that bound `j` in a store to `a[i * N + j]`, where this loop counts `i`."""
    values = analyses_of(nest).closed_forms
    for store in (op for op in ops_of([outer]) if OPCODES[op.opcode].writes):
        if (address := values.address(store)) is None:
            continue
        down = address.slope(values.atom(outer)).as_number
        for inner in values.loops_around(store)[len(values.loops_around(outer)) + 1 :]:
            across, extent = address.slope(values.atom(inner)).as_number, values.extent(inner)
            if down and across and extent and abs(down) > abs(across):
                things = (values.things[atom] for atom in extent.left.atoms)
                yield from (thing.index for thing in things if isinstance(thing, Arg))
