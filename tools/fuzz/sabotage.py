"""Turning one legality test off, to see that the random cases notice."""

from functools import cached_property
from unittest.mock import patch

from mapper.analysis.arrays import Arrays
from mapper.analysis.context import Analyses
from mapper.analysis.relation import DependenceRelation


class _NoDependences(DependenceRelation):
    def distance(self, *_):
        return None


class _NoSharing(Arrays):
    def can_touch(self, *_):
        return False


class _Blind(Analyses):
    @cached_property
    def dependences(self):
        return _NoDependences(self.closed_forms, self.arrays)


class _Unwritten(Analyses):
    @cached_property
    def arrays(self):
        return _NoSharing(self.code)


_PATCHES = {
    "jam": ("loops.skew", _Blind),
    "distribute": ("loops.primitives.distribute", _Blind),
    "interchange": ("loops.primitives.interchange", _Blind),
    "fusion": ("loops.primitives.fuse", _Blind),
    "carry": ("loops.primitives.carry", _Blind),
    "promote": ("loops.primitives.promote", _Blind),
    "forward": ("loops.cleanup.forward", _Blind),
    "slide": ("loops.primitives.slide", _Unwritten),
    "order": ("analysis.distances", _Blind),
}
TESTS = tuple(_PATCHES)


def without(test):
    module, stand_in = _PATCHES[test]
    return patch(f"mapper.{module}.analyses_of", stand_in)
