"""Settings of the whole process that make a command start and end sooner. The library makes none of them."""

import atexit
import gc
import os
import sys
from functools import cache


@cache
def spare_needless_work() -> None:
    """Turn off what Python and the libraries would do in vain for a command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # mapper does no linear algebra, so more threads would only spin
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # to find them, it would read every package's metadata
    sys.setdlopenflags(os.RTLD_LAZY)  # most functions of OR-Tools are never called, and need not be linked
    gc.set_threshold(300_000)  # imports and models make many objects, and hardly any garbage
    atexit.register(gc.freeze)  # or else Python searches all objects for garbage, several times, as it ends
