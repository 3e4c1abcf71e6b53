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


# A primitive's test stands in the file of its name, and asks the dependence relation. These are the others.
_ELSEWHERE = {
    "jam": ("loops.skew", _Blind),
    "lanes": ("loops.independence", _Blind),
    "collapse": ("loops.independence", _Blind),
    "slide": ("loops.primitives.slide", _Unwritten),
    "forward": ("loops.cleanup.forward", _Blind),
    "order": ("analysis.distances", _Blind),
}
TESTS = ("distribute", "interchange", "fuse", "carry", "promote", "fission", *_ELSEWHERE)


def without(test):
    module, stand_in = _ELSEWHERE.get(test, (f"loops.primitives.{test}", _Blind))
    return patch(f"mapper.{module}.analyses_of", stand_in)
