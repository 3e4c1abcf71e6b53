"""Settings of the whole process that make a command start and end sooner. The library makes none of them."""

import atexit
import dataclasses
import gc
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

Method = Callable[..., Any]


@cache
def spare_needless_work() -> None:
    """Turn off what Python and the libraries would do in vain for a command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # mapper does no linear algebra, so more threads would only spin
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # to find them, it would read every package's metadata
    sys.setdlopenflags(os.RTLD_LAZY)  # most functions of OR-Tools are never called, and need not be linked
    gc.set_threshold(300_000)  # imports and models make many objects, and hardly any garbage
    atexit.register(gc.freeze)  # or else Python searches all objects for garbage, several times, as it ends
    if sys.version_info < (3, 13):  # later versions compile a dataclass's methods together, which is quicker
        internals = vars(dataclasses)
        internals["_create_fn"] = partial(_compiled_on_use, internals["_create_fn"])


def _compiled_on_use(compile_now: Callable[..., Method], name: str, *source: Any, **scope: Any) -> Method:
    """Give a dataclass's method, such as `__eq__`, as a stand-in that compiles it at the first call and then makes way.

    mapper and xDSL have hundreds of dataclasses, and most of their methods are never called. `__init__` is compiled at
    once, since it bears the class's signature.
    """
    if name == "__init__":
        return compile_now(name, *source, **scope)
    method: Method | None = None

    def stand_in(self: object, *arguments: object) -> Any:
        nonlocal method
        method = method or compile_now(name, *source, **scope)
        for owner in type(self).__mro__:
            if vars(owner).get(name) is stand_in:
                setattr(owner, name, method)
        return method(self, *arguments)

    stand_in.__name__ = name
    return stand_in
