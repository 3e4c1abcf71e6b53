"""Turning one legality test off, to see that the random cases notice."""

from contextlib import ExitStack, contextmanager
from functools import cached_property
from unittest.mock import patch

from mapper.analysis import context
from mapper.analysis.arrays import Arrays
from mapper.analysis.context import Analyses
from mapper.analysis.relation import DependenceRelation


class _NoDependences(DependenceRelation):
    def distance(self, *_):
        return None


class _NoSharing(Arrays):
    def can_touch(self, *_):
        return False


class _SharingByAddress(Arrays):
    def may_share(self, first, second):
        return first.operands[-1] == second.operands[-1]


class _Blind(Analyses):
    @cached_property
    def dependences(self):
        return _NoDependences(self.closed_forms, self.arrays)


class _Unwritten(Analyses):
    @cached_property
    def arrays(self):
        return _NoSharing(self.code)


class _Undisturbed(Analyses):
    @cached_property
    def arrays(self):
        return _SharingByAddress(self.code)


_AFFINE = {"loops.affine.part.dependences_of": lambda *_: []}
_OF_UPDATES = {"loops.indexed_updates.analyses_of": _Undisturbed}

# For each test, the names in `mapper` that it rests on, and what stands in for them.
TESTS = {
    "anticipate": {"loops.primitives.anticipate.analyses_of": _Unwritten},
    "block": _AFFINE,
    "bypass": _OF_UPDATES,
    "carry": {"loops.primitives.carry.analyses_of": _Blind},
    "collapse": {"loops.primitives.collapse.carried_dependence": lambda *_: None},
    "demote": {"loops.primitives.demote.analyses_of": _Blind},
    "distribute": {"loops.primitives.distribute.analyses_of": _Blind},
    "fission": {"loops.primitives.fission.analyses_of": _Blind},
    "forward": {"loops.cleanup.forward.analyses_of": _Blind},
    "fuse": {"loops.primitives.fuse.analyses_of": _Blind, **_AFFINE},
    "gather": {
        "loops.primitives.gather._is_read_otherwise": lambda *_: False,
        "loops.primitives.gather._only_chooses": lambda *_: True,
    },
    "interchange": {"loops.primitives.interchange.analyses_of": _Blind, **_AFFINE},
    "jam": {"loops.skew.analyses_of": _Blind},
    "lanes": {"loops.primitives.lanes.carried_dependence": lambda *_: None},
    "order": {"analysis.distances.analyses_of": _Blind},
    "privatise": _OF_UPDATES,
    "promote": {"loops.primitives.promote.analyses_of": _Blind},
    "reorder": _AFFINE,
    "slide": {"loops.primitives.slide.analyses_of": _Unwritten},
}


@contextmanager
def without(test):
    """Turn a test off. What is remembered of each nest is forgotten before and after."""
    with ExitStack() as stack:
        for name, stand_in in TESTS[test].items():
            stack.enter_context(patch(f"mapper.{name}", stand_in))
        context._shared.cache_clear()
        stack.callback(context._shared.cache_clear)
        yield
