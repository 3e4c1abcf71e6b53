"""Tell the 64-bit pointers that are addresses from those that may be any bits.

An address has 32 bits here. But an optimiser may load a union as a pointer, whatever member it holds. So a long pointer
that is loaded or made of an integer stays an i64 while it is only moved, and becomes an address where it is followed.
"""

from mapper.frontend.llvm.routine import Routine
from mapper.support.digraph import Digraph


def merged_bits(routine: Routine) -> set[str]:
    """Find the phis and selects of pointers that may get such bits. One that a loop steps is an address."""
    pointers = {each.name: each for each in routine.instructions if each.type == "ptr"}
    derived = (each for each in pointers.values() if each.opcode in ("phi", "select", "freeze", "getelementptr"))
    uses = Digraph(edges=((x.text, each.name) for each in derived for x in each.operands if x.type == "ptr"))
    steps = {name for name, each in pointers.items() if each.opcode == "getelementptr"}
    stepped = [name for cycle in uses.strong_components() if cycle & steps for name in cycle]
    made = {name for name, each in pointers.items() if each.opcode in ("load", "inttoptr", "extractvalue")}
    sources = [name for name in uses if name in made or name.startswith("ptr inttoptr")]
    return uses.reachable(sources, avoiding=stepped)
