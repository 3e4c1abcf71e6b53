"""Imported only by the process that forks workers, so that each of them starts with the compiled code loaded."""

import gc
from contextlib import suppress

from mapper.heuristic.cache import HEURISTIC
from mapper.sim.loops.cache import LOOPS

gc.set_threshold(50_000)  # imports and models make many objects, and hardly any garbage
for cache in (HEURISTIC, LOOPS):
    with suppress(Exception):  # the worker that needs it tries again, and reports the fault
        if cache.is_full:
            cache.load()
