"""Testing a program's requirements on some arguments, by one reference run of its source."""

from collections.abc import Collection, Iterator, Sequence

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES
from mapper.ir.requirements import MOST_STEPS, WORD_RANGE, Requirement
from mapper.ir.types import BYTE_POINTER, WORD_BYTES, bits, is_integer, signed, wrap
from mapper.sim.indexing import Indexing, indexing_of
from mapper.sim.probes import OWN, Probes


def probes_for(source: Function | Graph, requirements: Sequence[Requirement], bound: Collection[int]) -> Probes:
    """Choose what the reference run must watch. `bound` are the arguments that were bound when mapping."""
    image = source.signature.image
    indexing = indexing_of(source) if Requirement("no_overflow") in requirements else Indexing()
    loaded = dict.fromkeys(_wide_loads(source), WORD_RANGE) if Requirement("fits_word") in requirements else {}
    return Probes(
        arguments=len(source.signature.parameters),
        own=range(image.base, image.base + len(image.words)),
        groups=_groups(requirements, bound),
        arrays=[name for each in requirements if each.kind == "apart" for name in each.arrays],
        on_word={name for each in requirements if each.kind == "on_word" for name in each.arrays},
        lines={each.line for each in requirements if each.kind == "in_bounds"},
        exact=indexing.arithmetic,
        indices=indexing.ranges,
        loaded=loaded,
    )


def failures(
    source: Function | Graph, requirements: Sequence[Requirement], arguments: Sequence[int], probes: Probes, steps: int
) -> Iterator[Requirement]:
    """Give each requirement that fails, once the source has run for `steps` under the probes of `probes_for`."""
    types = source.signature.parameters
    for requirement in requirements:
        given = [(wrap(arguments[index], types[index]), types[index]) for index in requirement.arguments]
        match requirement.kind:
            case "apart":
                fails = probes.groups_meet()
            case "on_word":
                fails = bool(probes.off_word()) or any(
                    type == BYTE_POINTER and word % WORD_BYTES for word, type in given
                )
            case "aligned":
                fails = bool(probes.misaligned())
            case "fits_word" if given:
                fails = any(signed(word, type) not in WORD_RANGE for word, type in given)
            case "fits_word":
                fails = bool(probes.out_of_range())
            case "no_overflow":
                fails = steps >= MOST_STEPS or bool(probes.overflowed())
            case "in_bounds":
                fails = any(op.line == requirement.line for op in probes.out_of_bounds())
            case "assertion":
                fails = False  # a run does not get past one that fails
        if fails:
            yield requirement


def _groups(requirements: Sequence[Requirement], bound: Collection[int]) -> dict[int, int]:
    """Number the origins that are to be apart.

    Bound arguments that are not listed share a number, since the optimiser has compared their addresses exactly.
    """
    apart = [each for each in requirements if each.kind == "apart"]
    if not apart:
        return {}
    listed = {index for each in apart for index in each.arguments}
    return {OWN: 1} | dict.fromkeys(bound, 2) | {index: 3 + index for index in listed}


def _wide_loads(source: Function | Graph) -> Iterator[int]:
    """Yield the ids of the loads that take an integer of over 32 bits from a single word."""
    for op in source.ops:
        if OPCODES[op.opcode].reads and not op.size and is_integer(op.type) and bits(op.type) > 32:
            yield op.id
