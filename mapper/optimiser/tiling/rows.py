"""A note for a nest that cannot be tiled because an argument might take it past the end of a row."""

from collections.abc import Iterator

from mapper.analysis.polynomials import constant_of, slope
from mapper.ir.nest import Loop, ops_of
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Arg
from mapper.loops.primitives.jam import shape_of
from mapper.optimiser.tiling.space import TilingSpace


def advice_on_rows(space: TilingSpace) -> Iterator[str]:
    if "apart" in space.nest.signature.relaxed or space.request.unroll:
        return
    lengths = {
        index
        for label, loop in space.loops.items()
        if (own := set(_row_lengths(loop, space))) and shape_of(loop, space.nest) and space.skew(label, 2) is None
        for index in own
    }
    if lengths:
        flags = " ".join(f"--arg {index}=VALUE" for index in sorted(lengths))
        yield (
            "An argument says how far a loop goes along rows of a fixed length. The rows might then overlap, so the "
            f"loop around it is not jammed. With {flags} the length is known, and the kernel may be much faster."
        )


def _row_lengths(outer: Loop, space: TilingSpace) -> Iterator[int]:
    """The arguments that bound `j` in a store to `a[i * N + j]`, where this loop counts `i`."""
    values = space.test.values
    for store in (op for op in ops_of([outer]) if OPCODES[op.opcode].writes):
        address, loops = values.address(store) or {}, values.places[store.id].loops
        down = constant_of(slope(address, values.atom(outer)))
        for inner in loops[len(values.loop_places[outer.identity].loops) + 1 :]:
            across, extent = constant_of(slope(address, values.atom(inner))), values.extent(inner)
            if down and across and extent and abs(down) > abs(across):
                things = (values.atoms[atom] for monomial in extent.left for atom in monomial)
                yield from (thing.index for thing in things if isinstance(thing, Arg))
