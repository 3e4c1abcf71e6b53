"""Detect a kernel that runs over the end of an array.

Arrays lie side by side, so such a kernel meets the next array or its own words, and no run stops there. The probes of
the reference run see it, since they know which argument each pointer derives from.
"""

from collections.abc import Iterator

from mapper.sim.layout import ArgumentLayout, overlap
from mapper.sim.probes import Probes
from mapper.support.errors import InputError


def overruns(inputs: ArgumentLayout, probes: Probes) -> Iterator[str]:
    """Give a note for each array that is too short."""
    for index, array in inputs.arrays.items():
        reach = probes.reach(index)
        if reach and (reach[0] not in array.places or reach[-1] not in array.places):
            yield f"the kernel reaches outside argument {index}, whose length is {array.length}; give a longer array"


def refuse_overlap(inputs: ArgumentLayout, probes: Probes) -> None:
    """Refuse an argument through which the kernel reaches its own words, unless the user has put it there."""
    own = probes.own
    reaching = [index for index in range(probes.arguments) if probes.reaches_own(index)]
    if inputs.holds_own or not reaching:
        return
    index = reaching[0]
    which = f"argument {index}, from word {probes.reach(index)[0]},"
    if index in inputs.arrays:
        raise InputError(f"{which} is too short: through it the kernel reaches its own words, {own[0]} to {own[-1]}")
    raise overlap(f"{which} reaches into", inputs.own)
