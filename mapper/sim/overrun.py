"""Arrays lie side by side, so a kernel that runs over the end of one meets the next, and no run stops it."""

from collections.abc import Iterator

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.sim.interpret import Watch, run_reference
from mapper.sim.layout import Layout
from mapper.support.errors import SimulationError

_FAR = 2**30  # a word that has no array near it


def overruns(source: Function | Graph, inputs: Layout, limit: int, watch: Watch = lambda _: None) -> Iterator[str]:
    """A note for each array that is too short. The kernel runs within `limit` on `inputs` as they are laid out."""
    for index, (places, _, _) in inputs.arrays.items():
        words = [_FAR if number == index else word for number, word in enumerate(inputs.words)]
        memory = inputs.memory | {_FAR + offset: inputs.memory[place] for offset, place in enumerate(places)}
        try:
            run_reference(source, words, memory, limit, watch=watch)
        except SimulationError:
            yield f"the kernel reaches outside argument {index}, whose length is {len(places)}; give a longer array"
