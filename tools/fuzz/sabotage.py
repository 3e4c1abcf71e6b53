"""Turning one legality test off, to see that the random cases notice."""

from unittest.mock import patch

from mapper.analysis.addresses import Addresses
from mapper.analysis.polyhedra import Polyhedra


class _Blind(Polyhedra):
    def least(self, *_):
        return None


class _Unwritten(Addresses):
    def can_touch(self, *_):
        return False


_PATCHES = {
    "jam": ("tiling.freedom.Polyhedra", _Blind),
    "distribute": ("loops.distribute.Polyhedra", _Blind),
    "interchange": ("loops.interchange.Polyhedra", _Blind),
    "fusion": ("loops.fusion.Polyhedra", _Blind),
    "carry": ("loops.carry.Polyhedra", _Blind),
    "promote": ("loops.promote.Polyhedra", _Blind),
    "forward": ("loops.forward.Polyhedra", _Blind),
    "slide": ("loops.slide.Addresses", _Unwritten),
    "order": ("analysis.distances.Polyhedra", _Blind),
}
TESTS = tuple(_PATCHES)


def without(test):
    name, stand_in = _PATCHES[test]
    return patch(f"mapper.dfg.{name}", stand_in)
